import { HTTPException } from "hono/http-exception";
import { timingSafeEqual } from "hono/utils/buffer";
import { errors, jwtVerify, SignJWT } from "jose";
import type { Env } from "../core/env.ts";

export type Holder = { role: "customer"; caseId: string } | { role: "supervisor"; name: string };
export type Caller = (Holder & { expiresAt: number }) | { role: "service"; expiresAt: null };

/** Who may use a route. `case` admits staff, and also the customer of the case that the path names. */
export type Access = "service" | "staff" | "case" | "anyone signed in";

export const ROLES: Record<Access, Caller["role"][]> = {
  service: ["service"],
  staff: ["service", "supervisor"],
  case: ["service", "supervisor", "customer"],
  "anyone signed in": ["service", "supervisor", "customer"],
};

export function authorise(caller: Caller, access: Access, caseId: string | undefined): void {
  if (!ROLES[access].includes(caller.role)) {
    throw new HTTPException(403, { message: `A ${caller.role}'s token cannot use this route.` });
  }
  if (access === "case" && caller.role === "customer" && caller.caseId !== caseId) {
    throw new HTTPException(403, { message: "This token is for another case." });
  }
}

/** How staff are named in the log and in a rule's history. */
export function nameOf(caller: Caller): string {
  return caller.role === "supervisor" ? caller.name : caller.role;
}

const unauthorised = (message: string): HTTPException => new HTTPException(401, { message });

function serviceKey(env: Env): string {
  const key = env.CASEBOARD_KEY?.trim();
  if (!key) throw unauthorised("CASEBOARD_KEY is not set on the Worker, so every request is refused.");
  return key;
}

/** The signing key is derived from the service key, so changing the service key revokes every token. */
async function signingKey(env: Env): Promise<Uint8Array> {
  const seed = new TextEncoder().encode(`caseboard tokens\n${serviceKey(env)}`);
  return new Uint8Array(await crypto.subtle.digest("SHA-256", seed));
}

export async function mint(
  env: Env,
  holder: Holder,
  until: number,
): Promise<{ token: string; expiresAt: string }> {
  const seconds = Math.ceil(until / 1_000);
  const token = await new SignJWT({ holder })
    .setProtectedHeader({ alg: "HS256" })
    .setExpirationTime(seconds)
    .sign(await signingKey(env));
  return { token, expiresAt: new Date(seconds * 1_000).toISOString() };
}

export async function authenticate(env: Env, header: string | undefined, now: number): Promise<Caller> {
  const key = serviceKey(env);
  const credential = header?.match(/^Bearer +(\S.*)$/i)?.[1];
  if (!credential) throw unauthorised("Send the service key or a token, as Authorization: Bearer <secret>.");
  if (await timingSafeEqual(key, credential)) return { role: "service", expiresAt: null };
  try {
    const { payload } = await jwtVerify<{ holder: Holder; exp: number }>(credential, await signingKey(env), {
      algorithms: ["HS256"],
      requiredClaims: ["exp", "holder"],
      currentDate: new Date(now),
    });
    return { ...payload.holder, expiresAt: payload.exp * 1_000 };
  } catch (error) {
    if (error instanceof errors.JWTExpired) throw unauthorised("The token has expired.");
    throw unauthorised("That is neither the service key nor a token made with it.");
  }
}
