// `caseboard eval` and `caseboard replay` play cases that must touch nothing real. Such a case is a rehearsal.
// Its id says so, and it stays one wherever its stored state is opened later.

const PREFIX = "rehearsal_";
const TRIAL_PREFIX = `${PREFIX}trial_`;

/** The id also carries how far the case's clock is behind, so that a replay runs at the recorded time. */
export function rehearsalId(behindMs = 0): string {
  return `${PREFIX}${crypto.randomUUID().slice(0, 18)}_${Math.max(0, Math.round(behindMs))}`;
}

/** Rehearsals of one customer run side by side, so each keeps its notes and its writes' history to itself. */
export function isRehearsal(caseId: string): boolean {
  return caseId.startsWith(PREFIX);
}

/** A trial is a rehearsal on a live desk. It answers one question, with real reads and no write, and is then erased. */
export function trialId(): string {
  return rehearsalId().replace(PREFIX, TRIAL_PREFIX);
}

export function isTrial(caseId: string): boolean {
  return caseId.startsWith(TRIAL_PREFIX);
}

export function behindMsOf(caseId: string): number {
  return Number(caseId.split("_").at(-1)) || 0;
}

/** A rehearsal is about to call a function of the project's, and asks the command what to do. */
export interface Cue {
  /** The model did not ask for it, so the turn can go on without it. */
  isPrefetch?: boolean;
  caseId: string;
  tool: string;
  effect: "read" | "write";
  hook: "owner" | "guard" | "facts" | "run" | "context" | "search" | "find";
  /** As the model gave it. For the agent's `context` hook, it is the customer's id. */
  input: unknown;
}

export type Direction =
  | { run: true }
  /** `files` gives, in base64, the bytes for which some of the strings in `value` stand. */
  | { value: unknown; files?: [standIn: string, base64: string][]; identify?: string }
  /** If it is not certain that nothing happened, the outcome of a write is unknown. */
  | { error: string; isCertain: boolean };
