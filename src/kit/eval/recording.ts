// An exported case as a replay reads it: its turns, and what its tools answered.

import { z } from "zod";
import { checked } from "../../core/errors.ts";
import type { Fields } from "../../core/json.ts";
import { isFields, jsonIn, mapStrings } from "../../core/json.ts";
import { isPrefetched } from "../../core/prefetch-ref.ts";
import type { Cue, Direction } from "../../core/rehearsal.ts";
import type { Rule } from "../../core/rule.ts";
import { allow, ask, deny } from "../../define/tool.ts";
import { listedIn, openedIn, textOf } from "../../log/content.ts";
import type { Logged, ToolAnswered } from "../../log/events.ts";
import { LOG_FORMAT } from "../../log/events.ts";
import { HANDOFFS } from "../../log/handoffs.ts";
import { isSameCall } from "../../log/state.ts";
import type { CaseRecord } from "../../services/export.ts";
import { endOf } from "../../services/export.ts";
import type { Made } from "./deeds.ts";
import { breakdownIn, callCardsIn, callsIn, eventsOfType, proofIn, provenCodeIn } from "./deeds.ts";
import { readJson } from "./files.ts";

const list = z.array(z.looseObject({}));
const exported = z.looseObject({
  format: z.literal(LOG_FORMAT, "It was exported by another release. Export it again"),
  caseId: z.string(),
  notes: list,
  rules: list,
  events: z.array(z.looseObject({ type: z.string(), seq: z.int(), at: z.number() })).min(1),
  files: z.array(z.looseObject({ key: z.string() })),
});

export function readRecord(path: string): CaseRecord {
  const content = readJson(path);
  const notCase = `${path} is not a case from GET /v1/cases/:id/export`;
  // curl saves a refusal under the file's name too.
  if (isFields(content) && "detail" in content)
    throw new Error(`${notCase}, but a refusal: ${content.detail}`);
  return checked(exported, content, notCase) as unknown as CaseRecord;
}

export interface Turn {
  /** The replay starts after this event, and the recorded turn ends with the other. */
  afterSeq: number;
  throughSeq: number;
  at: number;
  /** Why it cannot be compared, if it cannot. */
  flaw?: string;
}

function isNews(event: Logged): boolean {
  if (event.type === "message.created") return event.author === "customer";
  if (event.type === "approval.decided") return event.by !== undefined;
  return event.type === "update.created" || (event.type === "follow_up.ended" && event.how === "due");
}

function flawIn(turn: Logged[]): string | undefined {
  const reasons = eventsOfType(turn, "case.handed_off").map(({ reason }) => reason);
  const wasEnded = turn.some(
    (event) => event.type === "case.closed" || (event.type === "message.created" && event.author === "staff"),
  );
  if (wasEnded || reasons.some((reason) => HANDOFFS[reason].cause === "person")) return "a person ended it";
  if (breakdownIn(turn) || turn.some(({ type }) => type === "model.failed"))
    return "the model or the runtime failed in it";
  const outside = reasons.find((reason) => HANDOFFS[reason].cause === "outside");
  return outside && `it ended in a handoff for ${outside}`;
}

/**
 * A turn is a stretch in which the case was working. It is replayed from where the model read the last news in it.
 * Any steps before that are listed as a turn with a flaw, so that the report leaves nothing out.
 */
export function turnsOf({ events }: CaseRecord): Turn[] {
  const statuses = eventsOfType(events, "status.changed");
  return statuses.flatMap(({ status, seq, at }, index): Turn[] => {
    if (status !== "working") return [];
    const end = statuses[index + 1];
    const throughSeq = end?.seq ?? events.length;
    const stretch = events.slice(seq, throughSeq);
    const lastNews = stretch.findLast(isNews);
    const read = stretch.find((event) => event.type === "inbox.read" && event.seq > (lastNews?.seq ?? 0));
    const afterSeq = read ? read.seq - 1 : throughSeq;
    const turns: Turn[] = [];
    if (events.slice(seq, afterSeq).some(({ type }) => type === "model.replied")) {
      const flaw = lastNews
        ? "something new came while the agent was working"
        : "it went on from an earlier turn";
      turns.push({ afterSeq: seq, throughSeq: afterSeq, at, flaw });
    }
    if (read) {
      const flaw = end
        ? flawIn(events.slice(afterSeq, throughSeq))
        : "it had not ended when the case was exported";
      turns.push({ afterSeq, throughSeq, at: read.at, flaw });
    }
    return turns;
  });
}

/** A replay has another key than the recording had, so it is told the code that turned out to be right. */
function withProvenCode(events: Logged[]): Logged[] {
  const request = eventsOfType(events, "code.requested").at(-1);
  return request ? events.with(request.seq - 1, { ...request, recorded: provenCodeIn(events) }) : events;
}

/** The case as it stood just before a turn, under a new id. Its rules get new ids too, and apply to it alone. */
export function recordBefore(record: CaseRecord, turn: Turn, caseId: string): CaseRecord {
  // The model is told the channel's name, so the name stays. The link to the real conversation does not.
  const events = withProvenCode(record.events)
    .slice(0, turn.afterSeq)
    .map((event) =>
      event.type === "case.opened" && event.channel
        ? { ...event, channel: { name: event.channel.name, conversationId: record.caseId } }
        : event,
    );
  const log = JSON.stringify(events);
  const rules = record.rules
    .filter((rule) => rule.createdAt <= turn.at && turn.at < endOf(rule))
    .map((rule): Rule => ({ ...rule, scope: "case", caseId, releasedAt: null }));
  const before: CaseRecord = {
    caseId,
    events,
    rules,
    notes: record.notes.filter(({ updatedAt }) => updatedAt <= turn.at),
    files: record.files.filter(({ key }) => log.includes(key)),
  };
  const ruleIds = new Set(rules.map(({ id }) => id));
  return mapStrings(before, (text) =>
    ruleIds.has(text) ? `${text}_${caseId}` : text.replace(record.caseId, caseId),
  );
}

/** What a tool returned, as near as the log shows it. */
export function resultOf(
  { files }: CaseRecord,
  { blob, content }: Pick<ToolAnswered, "blob" | "content">,
): unknown {
  const file = blob && files.find(({ key }) => key === blob.key);
  return parsed(file && "text" in file ? file.text : textOf(content));
}

/** The photos and PDFs that a tool returned, each with the line that stands for it in the result. */
function filesOf(record: CaseRecord, answer: Pick<ToolAnswered, "blob" | "content">): [string, string][] {
  return answer.content.flatMap((part): [string, string][] => {
    if (part.type !== "attachment") return [];
    const { key, ref } = part.attachment;
    const file = record.files.find((each) => each.key === key);
    const standIn = JSON.stringify(resultOf(record, answer)).match(`\\[File ${ref}, [^\\]]*\\]`)?.[0];
    if (!file || !standIn) return [];
    return [[standIn, "text" in file ? Buffer.from(file.text).toString("base64") : file.base64]];
  });
}

function parsed(text: string): unknown {
  const value = jsonIn(text);
  // A long integer would not survive being parsed.
  return typeof value === "object" && JSON.stringify(value) === text ? value : text;
}

const wasRun = ({ answer }: Made): boolean => ["done", "failed", "unknown"].includes(answer.outcome);

/** Answers for the project's tools from the recording. It gives undefined where the recording has no answer. */
export function playbackOf(record: CaseRecord, turn: Turn): (cue: Cue) => Direction | undefined {
  const events = record.events.slice(0, turn.throughSeq);
  const calls = callsIn(events);
  const cards = callCardsIn(events);
  const [opened] = eventsOfType(events, "case.opened");
  const [identified] = eventsOfType(events, "customer.identified");
  const proof = proofIn(events);
  const used = new Set<Made>();

  return ({ tool, effect, hook, input, isPrefetch }) => {
    if (hook === "search" && isPrefetch) {
      const read = calls.filter(({ ref, answer }) => isPrefetched(ref) && answer.seq > turn.afterSeq);
      return {
        value: read.flatMap(({ answer }) => openedIn(answer.content)).map(({ key }) => ({ id: key })),
      };
    }
    if (hook === "context") {
      const loaded = eventsOfType(events, "context.loaded").findLast(
        ({ customerId }) => customerId === input,
      );
      if (loaded?.failed) return { error: "The hook failed in the recording.", isCertain: true };
      return { value: loaded?.text && parsed(loaded.text) };
    }
    // The guard, which is asked next, repeats a refusal of either kind.
    if (hook === "owner") return { value: (identified ?? opened)?.customerId };
    const asked = { tool, input: input as Fields };
    const alike = calls.filter((call) => isSameCall(call, asked));
    const inTurn = alike.filter(({ answer }) => answer.seq > turn.afterSeq);
    // A read from an earlier turn is the best that is known. What an earlier write returned says nothing of a new one.
    const call =
      inTurn.find((one) => !used.has(one) && (hook !== "run" || wasRun(one))) ??
      (effect === "read" ? alike.at(-1) : undefined);
    const card = cards.find(({ ref }) => ref === call?.ref);
    // A subagent's read is logged by its label alone. A label that was cut short could be another call's.
    const whole = `${tool} ${JSON.stringify(input)}`;
    const answer =
      call?.answer ?? eventsOfType(events, "subagent.read").findLast(({ label }) => label === whole);

    if (hook === "facts") {
      const started = eventsOfType(events, "write.started").find(({ ref }) => ref === call?.ref);
      return { value: (started ?? card ?? answer?.hold)?.facts ?? {} };
    }
    if (hook === "guard") {
      const asking = card?.concerns.find((concern) => concern.kind === "guard");
      const reason =
        answer?.outcome === "refused" &&
        !answer.hold &&
        textOf(answer.content).match(/^Refused: (.*)\nNothing was done/s)?.[1];
      return { value: reason ? deny(reason) : asking ? ask(asking.reason) : allow() };
    }
    if (call) used.add(call);
    if (hook === "find")
      return (
        call && {
          value: eventsOfType(events, "code.requested").find(({ ref }) => ref === call.ref)?.customerId,
        }
      );
    if (answer?.outcome === "done" && hook === "search")
      return { value: listedIn(answer.content).map(({ key }) => ({ id: key })) };
    if (answer?.outcome === "done")
      return {
        value: resultOf(record, answer),
        files: filesOf(record, answer),
        identify: call && call.ref === proof?.ref ? identified?.customerId : undefined,
      };
    if (answer?.outcome !== "failed" && answer?.outcome !== "unknown") return undefined;
    return { error: answer.fault ?? textOf(answer.content), isCertain: answer.fault === undefined };
  };
}
