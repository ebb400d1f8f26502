// What a case owes. The turn job, the queue, the warning on Close, idle closing and the statistics all read this one
// list, so nothing can be owed without one of them acting on it. fold/owed.ts says how the list changes.

interface DebtKind {
  /** The customer is waiting on it, so it keeps the case open, and in the queue whenever the agent cannot act. */
  isAwaited: boolean;
  /** The agent may decide that it needs no reply. */
  allowsSilence: boolean;
}

export const DEBT_KINDS = {
  /** The customer wrote. */
  message: { isAwaited: true, allowsSilence: true },
  /** The case went to a person, who has yet to answer. */
  colleague: { isAwaited: true, allowsSilence: true },
  /** A follow-up came due. */
  follow_up: { isAwaited: true, allowsSilence: true },
  /** A hold that refused a write has ended. */
  hold: { isAwaited: true, allowsSilence: true },
  /** The customer has not heard where a write stands. */
  write: { isAwaited: true, allowsSilence: false },
  /** The customer was told that a write was being checked, and it came to nothing. */
  undone: { isAwaited: true, allowsSilence: false },
  /** A reply was written and did not reach the customer. */
  unsent: { isAwaited: true, allowsSilence: false },
  /** Anything else that wakes the agent, such as an update from the shop. */
  news: { isAwaited: false, allowsSilence: true },
} satisfies Record<string, DebtKind>;

/** Debts of one kind at one stage are one entry, so the list stays short however many messages come. */
export interface Debt {
  kind: keyof typeof DEBT_KINDS;
  /**
   * - `unread`: it is in the inbox, so a reply that is already being written does not answer it.
   * - `read`: the turn that is under way is answering it.
   * - `drafted`: the reply to it became a draft. It is a person's from then on, even if they discard the draft.
   * - `set_aside`: a handoff ended its turn. The agent takes it up a moment after it has the case again.
   */
  stage: "unread" | "read" | "drafted" | "set_aside";
  /** When the oldest of them arose. */
  since: number;
}

interface Owing {
  owed: Debt[];
}

export function owes({ owed }: Owing, ...kinds: Debt["kind"][]): boolean {
  return owed.some(({ kind }) => kinds.includes(kind));
}

export function hasDebtAt({ owed }: Owing, ...stages: Debt["stage"][]): boolean {
  return owed.some(({ stage }) => stages.includes(stage));
}

/** Whether the model has something to answer. A turn goes on for as long as this holds. */
export function isTurnDue(state: Owing): boolean {
  return hasDebtAt(state, "unread", "read");
}

export function awaited({ owed }: Owing): Debt[] {
  return owed.filter(({ kind }) => DEBT_KINDS[kind].isAwaited);
}
