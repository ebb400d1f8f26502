// Asks the helper model whether the log bears a reply out.

import { report, traceOf } from "../../core/report.ts";
import type { Rule, SeenRule } from "../../core/rule.ts";
import { clip, messageOf } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import { textOf } from "../../log/content.ts";
import type { CaseState } from "../../log/state.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { ModelFailure } from "../../model/client.ts";
import type { Engine } from "../engine.ts";
import { checkRequest, type Evidence, readVerdict, type Verdict } from "./model-check.ts";
import { rulesEverSeen } from "./provenance.ts";

/** A customer is waiting, and a check takes a second or two. */
const CHECK_MS = 15_000;
/** A longer reply may not fit the helper model's window, and checking only a part would prove nothing. */
const MAX_REPLY_CHARS = 200_000;
const WRITE_RESULTS = 8;
const LOOKUPS = 4;
const RESULT_CHARS = 1_000;
const MESSAGE_CHARS = 1_500;
const RULES_CHARS = 12_000;
const NOTES_CHARS = 4_000;

/** An agent that has no write tool cannot have done, or failed to do, anything. */
export function needsModelCheck({ setup, attempts }: CaseState): boolean {
  return (setup?.writes?.length ?? 0) > 0 || attempts.length > 0;
}

/** Gives the verdict, or else why there is none. */
export async function askChecker(
  engine: Engine,
  reply: string,
  rules: SeenRule[],
  signal: AbortSignal,
): Promise<Verdict | { unavailable: string }> {
  const { platform, journal } = engine;
  const { caseId } = journal.state;
  if (reply.length > MAX_REPLY_CHARS) return { unavailable: "The reply is too long to check." };
  const model = platform.agent().helperModel;
  const request = checkRequest(reply, evidenceOf(engine, rules), {
    model,
    takesEffort: factsAbout(model, platform.agent().models).adaptiveThinking,
  });
  const unavailable = (error: unknown): { unavailable: string } => {
    if (!signal.aborted) report("warn", "check.unavailable", { caseId, ...traceOf(error) });
    return { unavailable: messageOf(error) };
  };
  const result = await within(platform.clock, CHECK_MS, signal, (own) =>
    platform.model(request, { kind: "check", caseId, signal: own }),
  ).catch((error: unknown) =>
    error instanceof ModelFailure ? error : new ModelFailure("passing", messageOf(error)),
  );
  if (result.usage) journal.commit([{ type: "model.spent", kind: "check", usage: result.usage }]);
  if (result instanceof ModelFailure) return unavailable(result);
  try {
    return readVerdict(textOf(result.content));
  } catch {
    return unavailable(new Error(`The check gave no verdict, and stopped at ${result.stopReason}.`));
  }
}

function evidenceOf({ journal }: Engine, rules: SeenRule[]): Evidence {
  const { state, log } = journal;
  const { attempts, window } = state;
  const resultOf = (ref: string): string | undefined => {
    const event = log.find(ref);
    return event?.type === "tool.answered" ? bothEnds(textOf(event.content), RESULT_CHARS) : undefined;
  };
  const thisTurn = window.slice(window.findLastIndex((entry) => entry.kind === "reply" && entry.sent) + 1);
  const isHandingOff = state.handOffFor !== undefined;
  // At a handoff, the last result is that of the handoff itself.
  const lookups = thisTurn
    .slice(0, isHandingOff ? -1 : undefined)
    .filter((entry) => entry.kind === "result")
    .filter(({ ref, isError }) => !isError && !attempts.some((write) => write.ref === ref));
  const released = rulesEverSeen(state, rules).slice(rules.length);
  return {
    writes: attempts.map(({ ref, label, outcome }, index) => ({
      call: label,
      outcome,
      result: outcome === "done" && index >= attempts.length - WRITE_RESULTS ? resultOf(ref) : undefined,
    })),
    staff_rules: closestRules(rules),
    staff_notes: fitting(
      [...state.privateNotes.toReversed(), ...released.toReversed().map(({ text }) => text)],
      NOTES_CHARS,
    ),
    lookups: lookups
      .slice(-LOOKUPS)
      .map(({ label, parts }) => ({ call: label, result: bothEnds(textOf(parts), RESULT_CHARS) })),
    news: state.news,
    handing_off: isHandingOff || undefined,
    last_sent: state.lastSent,
    customer_wrote: state.lastHeard && bothEnds(state.lastHeard, MESSAGE_CHARS),
  };
}

/** A record often has its status at the end, and a message its question. */
function bothEnds(text: string, maxChars: number): string {
  return text.length <= maxChars
    ? text
    : `${clip(text, maxChars / 2)}${text.slice(-maxChars / 2).toWellFormed()}`;
}

/** If there are too many rules to show, those about this case and customer come first. */
function closestRules(rules: (SeenRule & Partial<Rule>)[]): string[] {
  const closest = rules.toSorted((a, b) => Number(a.scope === "all") - Number(b.scope === "all"));
  return fitting(
    closest.map(({ text }) => text),
    RULES_CHARS,
  );
}

/** As many of the first texts as fit. */
function fitting(texts: string[], maxChars: number): string[] {
  let left = maxChars;
  return texts.filter((text) => {
    left -= text.length;
    return left >= 0;
  });
}
