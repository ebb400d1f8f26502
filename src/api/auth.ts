import { HTTPException } from "hono/http-exception";
import { timingSafeEqual } from "hono/utils/buffer";
import { errors, jwtVerify, SignJWT } from "jose";
import { chatOf } from "../core/chat-id.ts";
import type { Env } from "../core/env.ts";
import { TryLater } from "../core/errors.ts";
import { report, traceOf } from "../core/report.ts";
import type { Runtime } from "../define/runtime.ts";
import { type Person, person } from "../define/staff.ts";
import type { ToolEnv } from "../define/tool.ts";
import { database, sureDatabase } from "../store/database.ts";
import { recordSignIn, revocationsOf } from "../store/people.ts";

export type Holder = { role: "customer"; caseId: string } | Person;
export type Caller = (Holder | { role: "service" }) & { expiresAt: number | null };

/**
 * Who may use a route. `staff` is everyone on the team, and `case` adds the customer of the case in the path,
 * whose token may be for any case of the same chat.
 * A route that approves a write or loosens a rule needs a `supervisor`. A route that speaks for the customer,
 * such as a rating, is `customer`, which keeps the team out.
 */
export type Access = "service" | "supervisor" | "staff" | "customer" | "case" | "anyone signed in";

export const ROLES: Record<Access, Caller["role"][]> = {
  service: ["service"],
  supervisor: ["service", "supervisor"],
  staff: ["service", "supervisor", "staff"],
  customer: ["service", "customer"],
  case: ["service", "supervisor", "staff", "customer"],
  "anyone signed in": ["service", "supervisor", "staff", "customer"],
};

export function authorise(caller: Caller, access: Access, caseId?: string): void {
  if (!ROLES[access].includes(caller.role)) {
    const needed = { service: "the service key", supervisor: "a supervisor", customer: "the customer" }[
      access as string
    ];
    throw new HTTPException(403, { message: `Only ${needed ?? "the support team"} can do this.` });
  }
  if (
    access !== "anyone signed in" &&
    caller.role === "customer" &&
    chatOf(caller.caseId) !== chatOf(caseId ?? "")
  ) {
    throw new HTTPException(403, { message: "This token is for another case." });
  }
}

export function isPerson(caller: Caller): caller is Caller & Person {
  return "name" in caller;
}

/** How the caller is named in the log and in a rule's history. */
export function nameOf(caller: Caller): string {
  return isPerson(caller) ? caller.name : caller.role;
}

const unauthorised = (message: string): HTTPException => new HTTPException(401, { message });

function serviceKey(env: Env): string {
  const key = env.CASEBOARD_KEY?.trim();
  if (!key) throw unauthorised("CASEBOARD_KEY is not set on the Worker, so every request is refused.");
  return key;
}

/** It is derived from the service key, so changing that key revokes every token. */
async function signingKey(env: Env): Promise<Uint8Array> {
  const seed = new TextEncoder().encode(`caseboard tokens\n${serviceKey(env)}`);
  return new Uint8Array(await crypto.subtle.digest("SHA-256", seed));
}

/** A person's token holds the number of times that they had been revoked. It stops working when that number rises. */
type Claims = { holder: Holder; revocations?: number; exp?: number };

/** With no `expiresAt`, which is in seconds, the token lasts until its person is revoked. */
export async function sign(env: Env, holder: Holder, now: number, expiresAt?: number): Promise<string> {
  const revocations = "name" in holder ? await recordSignIn(database(env), holder, now) : undefined;
  return new SignJWT({ holder, revocations, exp: expiresAt } satisfies Claims)
    .setProtectedHeader({ alg: "HS256" })
    .sign(await signingKey(env));
}

export async function mint(
  env: Env,
  holder: Holder,
  now: number,
  lifeMs: number,
): Promise<{ token: string; expiresAt: string }> {
  const seconds = Math.ceil((now + lifeMs) / 1_000);
  return { token: await sign(env, holder, now, seconds), expiresAt: new Date(seconds * 1_000).toISOString() };
}

const lastRead = new Map<string, number>();

/** While D1 is down, this isolate goes by what it last read, so that people can still take cases over. */
async function revocationsNow(env: Env, name: string): Promise<number> {
  try {
    lastRead.set(name, await revocationsOf(sureDatabase(env), name));
  } catch (error) {
    report("warn", "revocations.unread", traceOf(error));
  }
  const revocations = lastRead.get(name);
  if (revocations === undefined) throw new TryLater("The database is down, so this token cannot be checked.");
  return revocations;
}

/** Returns nothing for a credential that this Worker did not sign. */
async function holderOf(env: Env, token: string, now: number): Promise<Caller | undefined> {
  const expected = { algorithms: ["HS256"], requiredClaims: ["holder"], currentDate: new Date(now) };
  const verified = await jwtVerify<Claims>(token, await signingKey(env), expected).catch((error: unknown) => {
    if (error instanceof errors.JWTExpired) throw unauthorised("The token has expired.");
  });
  if (!verified) return undefined;
  const { holder, revocations = 0, exp } = verified.payload;
  if ("name" in holder && revocations < (await revocationsNow(env, holder.name)))
    throw unauthorised("The token was revoked.");
  return { ...holder, expiresAt: exp === undefined ? null : exp * 1_000 };
}

/**
 * Whether another site's page may have made this request. The browser would add its cookies, and the project's
 * `authenticate` may trust those. A bearer token rules that out, since only an allowed origin can send one.
 */
function mayBeForged({ headers, url }: Request): boolean {
  if (/^Bearer /i.test(headers.get("Authorization") ?? "")) return false;
  const site = headers.get("Sec-Fetch-Site");
  if (site) return site !== "same-origin" && site !== "none";
  return headers.has("Origin") && headers.get("Origin") !== new URL(url).origin;
}

/** Asks the project's own `authenticate` who sent the request. */
export async function vouchedFor(runtime: Runtime, env: Env, request: Request): Promise<Person | undefined> {
  const hook = runtime.agent().authenticate;
  if (!hook || mayBeForged(request)) return undefined;
  // The hook gets no body, since the route has yet to read it.
  const { url, method, headers } = request;
  const answer = await hook(new Request(url, { method, headers }), env as ToolEnv);
  if (!answer) return undefined;
  const checked = person.safeParse(answer);
  if (checked.success) return checked.data;
  const message = 'authenticate must return null, or a name and the role "staff" or "supervisor".';
  throw new HTTPException(500, { message });
}

/** The service key comes first, then this Worker's own tokens, and then the project's `authenticate`. */
export async function authenticate(runtime: Runtime, env: Env, request: Request): Promise<Caller> {
  const key = serviceKey(env);
  const credential = request.headers.get("Authorization")?.match(/^Bearer +(\S.*)$/i)?.[1];
  if (credential) {
    if (await timingSafeEqual(key, credential)) return { role: "service", expiresAt: null };
    const holder = await holderOf(env, credential, runtime.clock.now());
    if (holder) return holder;
  }
  const vouched = await vouchedFor(runtime, env, request);
  if (vouched) return { ...vouched, expiresAt: null };
  throw unauthorised(
    credential
      ? "That is neither the service key nor a token made with it."
      : "Send the service key or a token, as Authorization: Bearer <secret>.",
  );
}
