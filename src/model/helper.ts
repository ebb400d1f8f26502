// Asks the helper model a question that must not go unanswered. If it fails, it is tried again, and then the main
// model is asked.

import type { Clock } from "../core/ports.ts";
import { messageOf } from "../core/text.ts";
import { Timeout, within } from "../core/within.ts";
import { type ModelRequest, textOf, type Usage } from "../log/content.ts";
import { type Model, type ModelCall, ModelFailure } from "./client.ts";

const RETRY_MS = 300;
/** If the API asks for a longer wait than this, the main model answers sooner. */
const LONGEST_RETRY_MS = 2_000;

/** The request asks for JSON in plain words, because some clouds have no structured output. */
export interface Question<Answer> {
  requestTo(model: string): ModelRequest;
  /** Throws unless the JSON is an answer. */
  read(json: unknown): Answer;
}

/** A model, and how long it has to answer. */
export interface Candidate {
  model: string;
  withinMs: number;
}

export interface Asking {
  send: Model;
  clock: Clock;
  call: ModelCall & { signal: AbortSignal };
  /** Without one, the main model is asked at once. */
  helper: Candidate | undefined;
  main: Candidate;
  onSpent(usage: Usage): unknown;
  onHelperFailure?(model: string, failure: ModelFailure): void;
}

export interface Answered<Answer> {
  answer: Answer;
  model: string;
}

/** Gives the first answer, or else the main model's failure. */
export async function askHelper<Answer>(
  question: Question<Answer>,
  asking: Asking,
): Promise<Answered<Answer> | ModelFailure> {
  const { clock, call, helper, main, onHelperFailure } = asking;
  for (let tries = 1; helper; tries++) {
    const startedAt = clock.now();
    const result = await ask(question, helper, asking);
    if (!(result instanceof ModelFailure) || call.signal.aborted) return result;
    onHelperFailure?.(helper.model, result);
    const waitMs = result.retryAfterMs ?? RETRY_MS;
    const hasTime = waitMs <= LONGEST_RETRY_MS && clock.now() - startedAt < helper.withinMs;
    if (tries > 1 || result.kind !== "passing" || !hasTime) break;
    await new Promise<void>((resolve) => clock.after(waitMs, resolve));
  }
  return ask(question, main, asking);
}

async function ask<Answer>(
  { requestTo, read }: Question<Answer>,
  { model, withinMs }: Candidate,
  { send, clock, call, onSpent }: Asking,
): Promise<Answered<Answer> | ModelFailure> {
  const reply = await within(clock, withinMs, call.signal, (signal) =>
    send(requestTo(model), { ...call, signal }),
  ).catch((error: unknown) => {
    if (error instanceof ModelFailure) return error;
    if (error instanceof Timeout || call.signal.aborted) return new ModelFailure("passing", messageOf(error));
    throw error;
  });
  if (reply.usage) await onSpent(reply.usage);
  if (reply instanceof ModelFailure) return reply;
  if (reply.stopReason !== "end_turn")
    return new ModelFailure("passing", `The model stopped at ${reply.stopReason}.`);
  try {
    return { answer: read(jsonIn(textOf(reply.content))), model };
  } catch (error) {
    const failure = new ModelFailure("passing", messageOf(error));
    failure.why = "Its answer could not be read.";
    return failure;
  }
}

/** A model may put a code fence or a remark around its object. Two objects are no answer, since one may be a quotation. */
export function jsonIn(text: string): unknown {
  return JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
}
