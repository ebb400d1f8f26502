// Stored events in an older format are brought up to date as they are read.

import type { Fields } from "../core/json.ts";
import type { Sql } from "../core/ports.ts";
import { STANDARD_CHANNEL } from "../define/channel.ts";
import type { Actor, Concern, HelpdeskTimes, ResultTraits } from "../log/events.ts";
import { Marks } from "./marks.ts";

const TRAITS: Record<string, ResultTraits> = {
  read_result: { isCopy: true },
  recall: { isCopy: true },
  read_notes: { isCopy: true },
  find_tools: { isCopy: true, staysWhole: true },
};

/** Each of these brings an event from one format to the next. The first takes format 1. */
const STEPS = [fromFormat1, fromFormat2];

export function upgraded(event: Fields, format: number, sql: Sql): Fields {
  return STEPS.slice(format - 1).reduce((older, step) => step(older, sql), event);
}

function fromFormat2(event: Fields, sql: Sql): Fields {
  switch (event.type) {
    case "approval.requested": {
      const approval = event.approval as Fields;
      return approval.businessKey ? { ...event, approval: { ...approval, isWrite: true } } : event;
    }
    case "delivery.failed": {
      // The webhook carries replies only for a case whose channel it is. For any other, it has copies.
      const isCopy = event.destination === "WEBHOOK_URL" && channelName(sql) !== STANDARD_CHANNEL;
      // A long message goes on in another table, so its row may not be whole JSON.
      const query = `SELECT ref FROM events WHERE seq = ? AND type = 'message.created'
        AND body NOT LIKE '%"author":"customer"%'`;
      return isCopy
        ? event
        : { ...event, reply: sql.all<{ ref: string }>(query, Number(event.eventSeq))[0]?.ref };
    }
    default:
      return event;
  }
}

/** Format 1 kept two facts in marks beside the log. Nothing changes those marks now, so this is repeatable. */
function fromFormat1(event: Fields, sql: Sql): Fields {
  const marks = new Marks(sql);
  switch (event.type) {
    case "case.opened": {
      const heard = marks.get<HelpdeskTimes>("hands");
      return heard ? { ...event, helpdesk: { ...heard, resolvedAt: heard.resolvedAt ?? 0 } } : event;
    }
    case "attachment.stored":
      return marks.get(`unsent:${event.ref}`) ? { ...event, byStaff: true } : event;
    case "message.created":
      return event.author === "agent" && !followsModelReply(event, sql)
        ? { ...event, purpose: "handoff" }
        : event;
    case "tool.answered":
      // Format 1 did not record whether a call was a write, so a refused read counts as one too.
      return {
        ...event,
        ...TRAITS[String(event.tool)],
        ...(event.outcome === "refused" && { isWrite: true }),
      };
    case "summary.drafted": {
      const { draft, ...rest } = event;
      return { ...rest, partial: draft };
    }
    case "approval.requested":
    case "write.unknown": {
      const { grounds, ...approval } = event.approval as Fields & { grounds: string[] };
      return { ...event, approval: { ...approval, isWrite: true, concerns: grounds.flatMap(concernsIn) } };
    }
    case "case.handed_off":
    case "case.resumed":
    case "case.closed":
      return typeof event.by === "string" ? { ...event, by: actorCalled(event.by, sql) } : event;
    default:
      return event;
  }
}

/** Format 1 logged a reply straight after the model's answer. The agent's only other message was the handoff line. */
function followsModelReply({ seq }: Fields, sql: Sql): boolean {
  return sql.all("SELECT 1 FROM events WHERE seq = ? AND type = 'model.replied'", Number(seq) - 1).length > 0;
}

function channelName(sql: Sql): string | null | undefined {
  const query = "SELECT body ->> '$.channel.name' AS channel FROM events WHERE seq = 1";
  return sql.all<{ channel: string | null }>(query)[0]?.channel;
}

function actorCalled(name: string, sql: Sql): Actor {
  if (channelName(sql) === name) return { via: "channel", name };
  return { via: name === "idle" ? "runtime" : "api", name };
}

function concernsIn(ground: string): Concern[] {
  const [, kind, rest = ""] = ground.match(/^(\w+):(.*)$/s) ?? [];
  if (kind === "guard") return [{ kind, reason: rest }];
  if (kind === "duplicate") return [{ kind: "earlier", claimId: rest }];
  const [, id = "", version] = rest.match(/^(.*?)@(\d+):/s) ?? [];
  return kind === "rule" ? [{ kind, id, version: Number(version) }] : [];
}
