// A case has a mode of its own. The desk's switch, or a deploy of `mode: "draft"`, makes it a draft for as long as that lasts.

export type Mode = "live" | "draft";

export interface OwnMode {
  /** In `draft`, nothing reaches the customer and no write runs without a person. */
  mode: Mode;
  /**
   * - `provisional`: the agent's function chose it before the customer had written, and chooses again when they do.
   * - `exception`: someone chose it while the agent's own mode was `draft`, so that does not overrule it.
   */
  is?: "provisional" | "exception";
}

export interface ModeState {
  /** The mode that is in force. */
  mode: Mode;
  ownMode: OwnMode;
  /** What makes the case a draft whatever its own mode is. */
  draftedBy?: "desk" | "deploy";
}

export function modeUnder(own: OwnMode, isDeskDraft: boolean, isAgentDraft: boolean): ModeState {
  // An exception is to one deploy of draft mode, and not to the next.
  const ownMode = own.is === "exception" && !isAgentDraft ? { mode: own.mode } : own;
  const isOverruled = isAgentDraft && own.mode === "live" && own.is !== "exception";
  const draftedBy = isDeskDraft ? "desk" : isOverruled ? "deploy" : undefined;
  return { mode: draftedBy ? "draft" : own.mode, ownMode, draftedBy };
}

/** Whether a person sent this message of the agent's. Formats 1 and 2 do not say, but a case kept its mode then. */
export function isFromDraft({ mode }: ModeState, { wasDraft }: { wasDraft?: true }): boolean {
  return wasDraft ?? mode === "draft";
}
