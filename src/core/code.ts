// The six digits by which someone proves that they read a customer's mail or SMS.

import { sha256 } from "./json.ts";

export const CODE_DIGITS = 6;

/** People type a code with spaces, or in wide digits. */
export const digitsOf = (typed: string): string => typed.normalize("NFKC").replace(/\D/g, "");

/** One code of one case, and whom it proves. */
export interface Challenge {
  caseId: string;
  /** The call that sent it. */
  ref: string;
  customerId?: string;
}

/**
 * A code is worked out from the service key and never stored. Staff who read the log therefore cannot use it, and a
 * call that is repeated after a crash sends the same one.
 */
export async function codeFor(
  serviceKey: string | undefined,
  { caseId, ref, customerId }: Challenge,
): Promise<string> {
  if (!serviceKey?.trim()) throw new Error("CASEBOARD_KEY is not set, so no code can be made.");
  const hash = await sha256(JSON.stringify(["caseboard codes", serviceKey.trim(), caseId, ref, customerId]));
  return String(BigInt(`0x${hash}`)).slice(-CODE_DIGITS);
}
