// What the two helpdesks have in common.
import { z } from "zod";
import type { CustomerLookup, NoteFilter, Outgoing } from "../define/channel.ts";
import { lettersOf } from "../text/quotes.ts";

/** How far a helpdesk's clock may run behind ours when we look for a message that we sent. */
const CLOCK_SKEW_MS = 10_000;

export interface HelpdeskOptions {
  /** The helpdesk's address, such as `https://northwind.zendesk.com`. */
  url: string;
  /** The secret that its webhooks are signed with. */
  secret: string;
  /** The last part of the webhook's path, for a second account on the same helpdesk. */
  name?: string;
  customer?: CustomerLookup;
  /** By default every private note by staff is a rule, and so is one that an app writes as a user. */
  isRule?: NoteFilter;
  /** Storage that the helpdesk's attachment links redirect to. Its own origin, and Zendesk's storage, are always allowed. */
  fileOrigins?: string[];
}

export const setting = z.string().trim().min(1);
const address = z.url({ protocol: /^https?$/ });

export const helpdeskSettings = z.object({
  url: address.transform((url) => url.replace(/\/+$/, "")),
  secret: setting,
  fileOrigins: z.array(address).default([]),
});

/** HMAC-SHA256 over a prefix and then the body, compared in constant time. */
export async function isSigned(
  secret: string,
  prefix: string,
  body: Uint8Array,
  signature: () => Uint8Array,
): Promise<boolean> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", new TextEncoder().encode(secret), algorithm, false, [
    "verify",
  ]);
  const signed = await new Blob([prefix, body]).bytes();
  try {
    return await crypto.subtle.verify("HMAC", key, signature(), signed);
  } catch {
    // The header did not decode.
    return false;
  }
}

/** Both helpdesks run what we post through Liquid, where `{{…}}` would print a contact's private fields. */
export function withoutPlaceholders(text: string): string {
  return text.replace(/\{(?=[{%])/g, "{\u200b");
}

export async function answerOf<Schema extends z.ZodType>(
  schema: Schema,
  response: Response,
): Promise<z.output<Schema>> {
  if (response.ok) return schema.parse(await response.json());
  await response.body?.cancel();
  throw new Error(`The helpdesk answered ${response.status}.`);
}

export function isCopyOf(
  message: Outgoing,
  posted: { text?: string; at?: number; isNote: boolean },
): boolean {
  return (
    posted.isNote === (message.type === "note") &&
    (posted.at ?? 0) >= message.at - CLOCK_SKEW_MS &&
    [message.text, message.plain ?? message.text].some(
      (text) => lettersOf(text) === lettersOf(posted.text ?? ""),
    )
  );
}
