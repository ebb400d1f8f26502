import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";

const DIGEST_CHARS = 16;

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, DIGEST_CHARS);
}

/**
 * A signature carries what it vouches for, so it stays valid after the simulator restarts, as a real one would.
 * It detects changes to a block, but it is not secret and could be forged.
 */
export function seal(purpose: string, claims: object): string {
  const json = JSON.stringify(claims);
  return Buffer.from(digest(purpose + json) + json).toString("base64");
}

export function unseal<Claims>(purpose: string, signature: string): Claims | undefined {
  const bytes = Buffer.from(signature, "base64");
  const text = bytes.toString();
  const json = text.slice(DIGEST_CHARS);
  const intact = text.startsWith(digest(purpose + json)) && bytes.toString("base64") === signature;
  return intact ? JSON.parse(json) : undefined;
}
