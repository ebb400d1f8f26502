import { type Client, createClient } from "caseboard/client";
import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { useListener } from "./hooks/listener.ts";

const STORED = "caseboard.credential";
export const TIMEOUT_MS = 15_000;

export interface Credential {
  token: string;
  /** The project's own login gave this token to that person, and gives another when it runs out. */
  vouchedName?: string;
}

export interface Connection {
  /** For a stream, which has no end. Everything else goes through `ask`. */
  client: Client;
  /** Runs `work`, and stops its requests when the time is up, so that nothing is sent after the user gave up. */
  ask<Answer>(work: (client: Client) => Promise<Answer>, timeoutMs?: number): Promise<Answer>;
  token(): string;
}

/** All that a signed-in screen needs. */
export interface Desk extends Connection {
  name: string;
  isSupervisor: boolean;
  scripted: boolean;
  /** What screens keep for when they are opened again. It goes when the person signs out. */
  memory: Map<string, unknown>;
}

export const DeskContext = createContext<Desk>(undefined as never);

export function useDesk(): Desk {
  return useContext(DeskContext);
}

/** Every tab shares it, so signing out of one signs out of all. */
export function keep(credential: Credential | undefined): void {
  if (credential) localStorage.setItem(STORED, JSON.stringify(credential));
  else localStorage.removeItem(STORED);
  dispatchEvent(new Event("storage"));
}

export function isKept(credential: Credential): boolean {
  return localStorage.getItem(STORED) === JSON.stringify(credential);
}

export function useCredential(): Credential | undefined {
  const stored = useListener(window, "storage", () => localStorage.getItem(STORED));
  return useMemo(() => (stored ? JSON.parse(stored) : undefined), [stored]);
}

/** Takes a bare token, a whole Authorization header, or the link that `caseboard dev` prints. */
export function credentialIn(text: string): Credential {
  const link = new URLSearchParams(text.trim().split("#")[1]);
  const token = link.get("token") ?? text.trim().replace(/^Bearer\s+/i, "");
  return { token };
}

export function takeTokenFromAddress(): void {
  if (!location.hash.startsWith("#token=")) return;
  const credential = credentialIn(location.hash);
  history.replaceState(null, "", location.pathname);
  keep(credential);
}

/** Asks the project's own login who is here. It answers nothing if there is none, or it does not know them. */
export async function vouchedToken(): Promise<Credential | undefined> {
  // A login proxy answers with a redirect once its own session has ended.
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch("/console/session", { method: "POST", redirect: "manual", signal });
  if (response.status >= 500) throw new Error((await response.json()).detail);
  const answer = response.ok ? await response.json() : undefined;
  return answer?.token ? { token: answer.token, vouchedName: answer.name } : undefined;
}

export class TimedOut extends Error {}

export function connect(credential: Credential, onRefused: () => void): Connection {
  let { token } = credential;

  async function renew(): Promise<string> {
    const vouched = await vouchedToken();
    // Someone else may have logged in since, and must not act from a screen that has the first one's drafts.
    if (vouched && vouched.vouchedName === credential.vouchedName) token = vouched.token;
    else onRefused();
    return token;
  }

  function clientUntil(deadline?: AbortSignal): Client {
    return createClient({
      token,
      refreshToken: credential.vouchedName ? renew : undefined,
      async fetch(input, init) {
        const response = await fetch(input, { ...init, signal: deadline ?? init?.signal });
        if (response.status === 401 && !credential.vouchedName) onRefused();
        return response;
      },
    });
  }

  function ask<Answer>(work: (client: Client) => Promise<Answer>, timeoutMs = TIMEOUT_MS): Promise<Answer> {
    const stop = new AbortController();
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new TimedOut());
        stop.abort();
      }, timeoutMs);
      Promise.resolve(clientUntil(stop.signal))
        .then(work)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  return { client: clientUntil(), ask, token: () => token };
}
