// What goes to `WEBHOOK_URL`, signed as Standard Webhooks specifies.

import { Webhook } from "standardwebhooks";
import { publicApprovalId } from "../../core/approval-id.ts";
import { STANDARD_CHANNEL } from "../../define/channel.ts";
import type { Logged } from "../../log/events.ts";
import { OUTBOUND } from "../../log/events.ts";
import type { Engine } from "../engine.ts";
import { unusedId } from "../restored.ts";
import { asRaised } from "../writes/cards.ts";
import type { Destination } from "./destinations.ts";
import { deliveryOf, mayStillSay } from "./destinations.ts";

export const webhook: Destination = {
  name: "outbox.webhook",
  types: OUTBOUND,
  isInUse: ({ platform: { env } }) => Boolean(env.WEBHOOK_URL && env.WEBHOOK_SECRET),
  label: () => "WEBHOOK_URL",

  parcels(engine, event) {
    const isItsChannel = engine.journal.state.channel?.name === STANDARD_CHANNEL;
    const message = isItsChannel && event.type === "message.created" ? event : undefined;
    if (message?.fromChannel) return [];
    // The receiver is told only when the agent takes a case back by itself, which nobody else would tell it.
    if (event.type === "case.resumed" && event.by.via !== "runtime") return [];
    // The receiver may close the ticket on hearing this, and the ticket is a person's.
    if (event.type === "case.closed" && event.withPerson && engine.journal.state.channel) return [];
    return [
      {
        isReply: message !== undefined && message.author !== "customer",
        // The receiver knows a repeat by its webhook-id.
        isRepeatable: true,
        isWanted: () => !message || mayStillSay(engine.journal.state, message),
        // The specification has a sender retry every status but 410.
        send: async (signal) =>
          deliveryOf(await postEvent(engine, event, signal), (status) => status === 410),
      },
    ];
  },
};

function postEvent({ platform, journal }: Engine, event: Logged, signal: AbortSignal): Promise<Response> {
  const { state } = journal;
  const { WEBHOOK_URL = "", WEBHOOK_SECRET = "" } = platform.env;
  const { caseId, customerId = null, channel } = state;
  const { type, seq, at } = event;
  const about = {
    caseId,
    seq,
    customerId,
    channel: channel?.name ?? null,
    conversationId: channel?.conversationId ?? null,
  };
  const data = { source: "caseboard", ...about, ...detailsOf(caseId, event) };
  const body = JSON.stringify({ type, timestamp: new Date(at).toISOString(), data });
  const id = unusedId(journal, `${caseId}_${seq}`);
  // The receiver compares this with its own clock, so it is the real time.
  const now = new Date();
  return fetch(WEBHOOK_URL, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1_000)),
      "webhook-signature": new Webhook(WEBHOOK_SECRET).sign(id, now, body),
    },
    body,
    redirect: "manual",
    signal,
  });
}

function detailsOf(caseId: string, event: Logged): object {
  switch (event.type) {
    case "message.created": {
      const { ref, author, name, text, sources } = event;
      const attachments = event.attachments?.map(({ ref, name, mediaType, bytes }) => ({
        ref,
        name,
        mediaType,
        bytes,
      }));
      return { ref, author, name, text, attachments, sources };
    }
    case "approval.requested":
    case "write.unknown": {
      const { id, kind, text, tool, input, facts, reason, expiresAt } = asRaised(event.approval);
      const expiry = expiresAt === null ? null : new Date(expiresAt).toISOString();
      return {
        approval: {
          id: publicApprovalId(caseId, id),
          kind,
          text,
          tool,
          input,
          facts,
          reason,
          expiresAt: expiry,
        },
      };
    }
    case "approval.decided": {
      const { id, decision, by, reason, input, draft } = event;
      return { approval: { id: publicApprovalId(caseId, id) }, decision, by, reason, input, draft };
    }
    case "case.handed_off":
      return {
        reason: event.reason,
        kind: event.kind,
        detail: event.detail,
        by: event.by?.name,
        brief: event.brief,
      };
    case "staff.alerted":
      return { text: event.text };
    case "case.closed":
      return { by: event.by.name };
    case "case.rated":
      return { score: event.score, comment: event.comment ?? null };
    default:
      return {};
  }
}
