// Asks the shop's site which case this visitor may open.
import { backOff, CaseboardError, mayPass } from "../src/client/http.ts";

const ANSWER_MS = 15_000;

export interface Session {
  /** Where the Worker is. */
  url: string;
  caseId: string;
  token: string;
}

/** The address that hands out a session, or a function that fetches one. */
export type SessionSource = string | (() => unknown);

/** Null when the script was loaded as a module, or bundled into one. */
export const SCRIPT_URL = (document.currentScript as HTMLScriptElement | null)?.src || null;

export async function fetchSession(source: SessionSource): Promise<Session> {
  const answer = typeof source === "string" ? await post(source) : await source();
  // `id` is the name in the answer to POST /v1/cases, which a site may pass on as it is.
  const { id, caseId = id, token, url } = Object(answer);
  if (typeof caseId !== "string" || typeof token !== "string") {
    const detail = `<caseboard-chat> expected {url, caseId, token} as JSON from ${source}.`;
    console.error(detail);
    throw new CaseboardError(new Response(null, { status: 400 }), { detail });
  }
  return { caseId, token, url: url ?? new URL(SCRIPT_URL ?? location.href).origin };
}

/** A POST, because no cache on the way may keep one customer's token for the next. */
async function post(address: string): Promise<unknown> {
  const signal = AbortSignal.timeout(ANSWER_MS);
  const response = await fetch(address, { method: "POST", credentials: "include", signal });
  if (!response.ok) throw new CaseboardError(response);
  const text = await response.text();
  return response.redirected && text.trimStart().startsWith("<") ? signedOut() : parsed(text);
}

/** Most sites answer a visitor who is not signed in with a redirect to their sign-in page. */
function signedOut(): never {
  throw new CaseboardError(new Response(null, { status: 401 }));
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Keeps asking until the site answers or refuses, or `signal` ends the wait. */
export async function awaitSession(source: SessionSource, signal: AbortSignal): Promise<Session> {
  for (let failures = 0; ; failures++) {
    try {
      return await fetchSession(source);
    } catch (error) {
      if (!mayPass(error)) throw error;
      await backOff(failures, error, signal);
      signal.throwIfAborted();
    }
  }
}
