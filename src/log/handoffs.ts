// Everything that differs between the reasons for which a case goes to a person.

interface Handoff {
  /** When the customer is told. With `if_waiting`, a turn that they know nothing of ends without a word. */
  tells: "always" | "if_waiting" | "never";
  /**
   * When the agent goes on with the turn that the handoff ended.
   * - `by_itself`: it keeps trying, and takes the case back if it succeeds before a person touches it.
   * - `at_once`: as soon as staff give the case back.
   * - `after_pause`: a moment after that, because staff may be about to place a rule or to write.
   */
  resumes: "by_itself" | "at_once" | "after_pause";
  /** What brought it about. A replay can repeat only what happened within the turn. */
  cause: "turn" | "breakdown" | "outside" | "person";
  /** Otherwise the cards stay for whoever takes the case, and a call that they approve still runs. */
  cancelsCards?: true;
  /** Giving the case back gives it a new budget. */
  renewsBudget?: true;
}

const TABLE = {
  agent: { tells: "always", resumes: "after_pause", cause: "turn" },
  staff: { tells: "always", resumes: "at_once", cause: "person", cancelsCards: true },
  step_limit: { tells: "always", resumes: "after_pause", cause: "turn" },
  spend_limit: { tells: "if_waiting", resumes: "after_pause", cause: "outside", renewsBudget: true },
  window_limit: { tells: "always", resumes: "after_pause", cause: "turn" },
  reply_rejected: { tells: "always", resumes: "at_once", cause: "turn" },
  refusal: { tells: "always", resumes: "after_pause", cause: "turn" },
  model_unavailable: { tells: "if_waiting", resumes: "by_itself", cause: "breakdown" },
  approval_expired: { tells: "always", resumes: "after_pause", cause: "outside" },
  fault: { tells: "always", resumes: "at_once", cause: "breakdown" },
  // One more message would fail as the last one did, feed an autoresponder, or reach the wrong person.
  undeliverable: { tells: "never", resumes: "at_once", cause: "outside" },
  reply_limit: { tells: "never", resumes: "at_once", cause: "turn" },
  automatic_mail: { tells: "never", resumes: "at_once", cause: "outside" },
  unproven_sender: { tells: "never", resumes: "at_once", cause: "outside" },
  contact_changed: { tells: "never", resumes: "at_once", cause: "outside", cancelsCards: true },
} satisfies Record<string, Handoff>;

/** What the agent may say of a handoff that it asks for. It reads these names, and nothing else about them. */
export const HANDOFF_KINDS = ["customer_asked", "answer_unknown", "cannot_do", "policy"] as const;
export type HandoffKind = (typeof HANDOFF_KINDS)[number];

export type HandoffReason = keyof typeof TABLE;

export const HANDOFFS: Record<HandoffReason, Handoff> = TABLE;
