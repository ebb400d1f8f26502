import { createRemoteJWKSet, errors, type JWTPayload, jwtVerify } from "jose";
import { z } from "zod";
import { BadSetting } from "../core/errors.ts";
import { MAX_NAME_CHARS } from "../core/limits.ts";
import type { ToolEnv } from "./tool.ts";

export const person = z.object({
  name: z.string().trim().min(1).max(MAX_NAME_CHARS),
  /** `staff` can do all that a supervisor can, except let money move, loosen a rule or revoke a colleague. */
  role: z.enum(["staff", "supervisor"]),
});

/** A member of the support team. Their name is what the log records, so no two people may share one. */
export type Person = z.infer<typeof person>;

type Answer<Value> = Value | null | undefined | Promise<Value | null | undefined>;

/** Says which member of the team sent a request, from its headers. Null means nobody. */
export type Authenticate = (request: Request, env: ToolEnv) => Answer<Person>;

export interface AccessOptions {
  /** The team's name in Cloudflare Zero Trust, or its whole address. */
  team: string;
  /** The application's audience (AUD) tag. */
  audience: string;
  /** Gives a person their role, or null to keep them out. Without it, all whom Access lets in are `staff`. */
  role?(identity: JWTPayload & { email: string }): Answer<Person["role"]>;
}

/** These mean that the token is bad. Any other failure means that Cloudflare's keys could not be fetched. */
const BAD_TOKEN = [
  errors.JWSInvalid,
  errors.JWTInvalid,
  errors.JWTExpired,
  errors.JWTClaimValidationFailed,
  errors.JWSSignatureVerificationFailed,
  errors.JOSEAlgNotAllowed,
  errors.JWKSNoMatchingKey,
];

/** An `authenticate` that trusts Cloudflare Access. People are named by their e-mail address. */
export function cloudflareAccess({ team, audience, role = () => "staff" }: AccessOptions): Authenticate {
  // With no audience, jose would accept a token for any of the team's applications.
  if (!team?.trim() || !audience?.trim())
    throw new BadSetting("cloudflareAccess needs a team and an audience.");
  const host = team.includes(".") ? team.trim() : `${team.trim()}.cloudflareaccess.com`;
  const issuer = new URL(host.includes("://") ? host : `https://${host}`).origin;
  const keys = createRemoteJWKSet(new URL("/cdn-cgi/access/certs", issuer));

  return async (request) => {
    const token = request.headers.get("Cf-Access-Jwt-Assertion");
    if (!token) return null;
    const expected = { issuer, audience: audience.trim(), algorithms: ["RS256"], requiredClaims: ["exp"] };
    const verified = await jwtVerify(token, keys, expected).catch((error: unknown) => {
      if (!BAD_TOKEN.some((kind) => error instanceof kind)) throw error;
    });
    const email = verified?.payload.email;
    // A service token passes Access too, but it has no address and is not a person.
    if (typeof email !== "string" || !email) return null;
    const given = await role({ ...verified?.payload, email });
    return given ? { name: email, role: given } : null;
  };
}
