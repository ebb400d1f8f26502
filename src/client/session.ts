// Asks the shop's site whose chat this visitor may open.
import { jsonIn } from "../core/json.ts";
import { CaseboardError, withTimeout } from "./http.ts";

const ANSWER_MS = 15_000;

export interface ChatSession {
  /** Where the Worker is. Without it, the page's own origin. */
  url?: string;
  caseId: string;
  token: string;
}

/** The address that hands out a session, or a function that gives one, its `Response`, or null for nobody. */
export type SessionSource = string | (() => unknown);

export function refusal(status: number, detail: string): CaseboardError {
  return new CaseboardError(new Response(null, { status }), { detail });
}

export const signedOut = (): CaseboardError => refusal(401, "Nobody is signed in.");

/** It goes by the status alone, since a site's own function throws the errors of its own HTTP library. */
export function meansSignedOut(error: unknown): boolean {
  return [401, 403].includes(Object(error).status);
}

export function fetchSession(source: SessionSource): Promise<ChatSession> {
  return withTimeout({ timeoutMs: ANSWER_MS }, async (signal) =>
    typeof source === "string" ? askAddress(source, signal) : sessionIn(await source()),
  );
}

/**
 * Most sites answer a visitor who is not signed in with a redirect. If that leads to another origin, following it
 * fails just as a lost connection does. So the first request does not follow, and learns which of the two it is.
 */
async function askAddress(address: string, signal: AbortSignal | undefined): Promise<ChatSession> {
  // A POST, because no cache on the way may keep one customer's token for the next.
  const request = { method: "POST", credentials: "include", signal } as const;
  const response = await fetch(address, { ...request, redirect: "manual" });
  if (String(response.type) !== "opaqueredirect") return sessionIn(response);
  const followed = await fetch(address, request).catch(() => undefined);
  if (followed && followed.status >= 500) throw new CaseboardError(followed);
  return sessionIn(followed ?? null).catch(() => Promise.reject(signedOut()));
}

async function sessionIn(answer: unknown): Promise<ChatSession> {
  if (answer === null) throw signedOut();
  if (answer instanceof Response) {
    if (!answer.ok) throw new CaseboardError(answer);
    return sessionIn(jsonIn(await answer.text()));
  }
  // `id` is the name in the answer to POST /v1/cases, which a site may pass on as it is.
  const { id, caseId = id, token, url } = Object(answer);
  if (typeof caseId === "string" && typeof token === "string") return { url, caseId, token };
  throw refusal(400, "The site's session route must answer with {url, caseId, token} as JSON.");
}
