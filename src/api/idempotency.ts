import { and, between, ne } from "drizzle-orm";
import type { Once } from "../case/api.ts";
import { chatOf } from "../core/chat-id.ts";
import type { Env } from "../core/env.ts";
import { keyReused, Rejection } from "../core/errors.ts";
import { canonical, sha256 } from "../core/json.ts";
import { MAX_NAME_CHARS } from "../core/limits.ts";
import { database } from "../store/database.ts";
import { rules } from "../store/schema.ts";
import { maskData } from "../text/cards/mask.ts";
import type { Caller } from "./auth.ts";

export const KEY_HEADER = "Idempotency-Key";

/** The key is hashed with the caller and the path, so nobody can replay or block another's request. */
export async function onceOf(caller: Caller, path: string, key: string, body: unknown): Promise<Once> {
  if (key.length > MAX_NAME_CHARS)
    throw new Rejection(400, `At most ${MAX_NAME_CHARS} characters.`, KEY_HEADER);
  const { expiresAt: _, ...who } = caller;
  // A retry may come with a token for the chat's next case.
  if (who.role === "customer") who.caseId = chatOf(who.caseId);
  // The fingerprint is stored, and a card number has few enough unknown digits to be found from its hash.
  const fingerprint = await sha256(canonical(maskData(body)));
  return { key: await sha256(canonical([who, path, key])), fingerprint };
}

const randomId = (): string => crypto.randomUUID().replaceAll("-", "");

/** A repeated request gets the same id as the first, so a retry finds the case that it opened. */
export function caseIdFor(once: Once | undefined): string {
  return `case_${once?.key.slice(0, 32) ?? randomId()}`;
}

/**
 * The id is made of the idempotency key and the body's fingerprint. The stored rule therefore shows whether a
 * key was used before, and with which body.
 */
export async function ruleIdFor(env: Env, once: Once | undefined): Promise<string> {
  if (!once) return `rule_${randomId()}`;
  const start = `rule_${once.key.slice(0, 20)}`;
  const id = `${start}${once.fingerprint?.slice(0, 12)}`;
  const sameKey = between(rules.id, start, `${start}~`);
  if (await database(env).$count(rules, and(sameKey, ne(rules.id, id)))) throw keyReused();
  return id;
}
