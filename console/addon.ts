/** A button that a project adds to the console. An add-on is a module whose default export lists them. */
export interface AddonAction {
  label: string;
  /** Offered only while the simulator plays the model. */
  scriptedOnly?: boolean;
  run(controls: AddonControls): Promise<void>;
}

export interface AddonControls {
  /** The token of the supervisor who is signed in. */
  token: string;
  /** Aborted by the Stop button and by signing out. */
  signal: AbortSignal;
  showBoard(caseId: string): void;
  /** Replaces the line of text in the banner. */
  narrate(text: string): void;
}
