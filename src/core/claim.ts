// A claim is one write's row in D1. The claims on a business key are its history, which all cases share.
import type { Fields } from "./json.ts";

/** A `held` write was refused by a rule. A `void` one came to nothing, and only its row is left. */
export type ClaimState =
  "waiting" | "denied" | "withdrawn" | "running" | "done" | "unknown" | "held" | "void";

/** What makes two writes the same action. */
export interface BusinessKey {
  /** A hash of the tool's name and the key. */
  key: string;
  /** A hash of the key alone, which still matches after the tool is renamed. */
  subject: string;
  /** The tool has its own `key`, so it names something in the shop, whoever asks for it. */
  isShared: boolean;
}

/** The values that rules can compare and add up. */
export interface WriteValues {
  /** As the model gave it, and as the tool's schema turned it. A hold on either one holds. */
  input: Fields;
  parsed?: unknown;
  facts: Fields;
}

export interface Claim extends Pick<BusinessKey, "key" | "isShared"> {
  /** The write's idempotency key. */
  id: string;
  caseId: string;
  customerId: string | null;
  state: ClaimState;
  /** These three are null on a claim from release 0.1.0. Its case fills in the last two when it next wakes. */
  subject: string | null;
  tool: string | null;
  values: WriteValues | null;
  /** When it was asked for or sent, and when its state last changed. */
  at: number;
  changedAt: number | null;
  decided: { by?: string; reason?: string } | null;
  heldBy: { id: string; version: number }[] | null;
  /** How far its case's log had come. An update from an earlier point is ignored. */
  seq: number;
  /** It counts as being on a write's key only because today's tool cannot say that it is not. This is never stored. */
  isDoubtful?: true;
}

export function claimId(caseId: string, ref: string): string {
  return `${caseId}.${ref}`;
}
