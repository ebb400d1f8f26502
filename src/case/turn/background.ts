// What the model is given to know before it starts: the project's `context`, and the customer's notes and other cases.

import { isRehearsal } from "../../core/rehearsal.ts";
import { report, traceOf } from "../../core/report.ts";
import { clip } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import type { ToolEnv } from "../../define/tool.ts";
import type { CaseEvent } from "../../log/events.ts";
import { refuseIfBehind } from "../../store/database.ts";
import { notesOf } from "../../store/notes.ts";
import { pastOf } from "../../store/past.ts";
import { noteLines, section } from "../../window/brief.ts";
import { contextSection } from "../../window/circumstances.ts";
import { pastInWords } from "../../window/past.ts";
import type { Engine } from "../engine.ts";
import { factsOf } from "../facts.ts";

const CUSTOMER_NOTES_TOKENS = 2_000;
/** The customer waits for the hook, and can be answered without it. */
const CONTEXT_MS = 5_000;
const MAX_CONTEXT_CHARS = 8_000;

const inBackground = (text: string): CaseEvent => ({ type: "notice.queued", text, background: true });

export async function queueCustomer({ platform, journal }: Engine): Promise<void> {
  const { caseId, customerId, notesLoadedFor } = journal.state;
  if (customerId === undefined || customerId === notesLoadedFor) return;
  // If D1 is down the customer is answered all the same, and the next step tries again.
  const found = await Promise.all([
    notesOf(platform.db, journal.state),
    isRehearsal(caseId) ? undefined : pastOf(platform.db, customerId, caseId),
  ]).catch(() => undefined);
  if (!found) return;
  const [notes, others] = found;
  const past = (others && pastInWords(others, platform.clock.now(), platform.agent().timeZone)) || undefined;
  const lines = noteLines(
    notes.filter(({ scope }) => scope === "customer"),
    CUSTOMER_NOTES_TOKENS,
  );
  const notices = [...section("Notes on this customer, as data:", lines), ...(past ? [past] : [])];
  // The log keeps these for good, so they wait too if D1 has gone back to words that were redacted or erased.
  if (notices.length > 0 && (await refuseIfBehind(platform.env).catch(() => true))) return;
  journal.commit([{ type: "notes.loaded", customerId, past }, ...notices.map(inBackground)]);
}

/** Runs the hook before the first step, and again once the customer is known. One that failed runs at the next message. */
export async function queueContext(
  { platform, journal, budget }: Engine,
  signal: AbortSignal,
): Promise<void> {
  const hook = platform.agent().context;
  const { context, customerId, caseId, inbox } = journal.state;
  const isNew = !context || context.customerId !== customerId;
  const isWorthAnotherTry = context?.failed && inbox.some(({ kind }) => kind === "message");
  if (!hook || !(isNew || isWorthAnotherTry)) return;
  const facts = factsOf(journal.state);
  await budget.admit();
  let loaded: { text?: string; failed?: true };
  try {
    const value = await within(platform.clock, CONTEXT_MS, signal, (own) =>
      hook({ ...facts, env: platform.env as ToolEnv, signal: own }),
    );
    loaded = {
      text:
        value === undefined || value === null ? undefined : clip(JSON.stringify(value), MAX_CONTEXT_CHARS),
    };
  } catch (error) {
    if (signal.aborted) return;
    report("warn", "context.failed", { caseId, ...traceOf(error) });
    loaded = { failed: true };
  }
  journal.commit([
    { type: "context.loaded", customerId, ...loaded },
    ...contextSection({ context: loaded }).map(inBackground),
  ]);
}
