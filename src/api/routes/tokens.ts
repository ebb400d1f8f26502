import { z } from "@hono/zod-openapi";
import type { Handler } from "hono";
import { caseById, noneIfGone } from "../../case/api.ts";
import type { Env } from "../../core/env.ts";
import { Rejection } from "../../core/errors.ts";
import { HOUR_MS } from "../../core/limits.ts";
import type { Runtime } from "../../define/runtime.ts";
import { SIMULATED } from "../../model/connection.ts";
import { listCases } from "../../store/cases.ts";
import { type Before, database, refuseIfBehind, sureDatabase } from "../../store/database.ts";
import { findPerson, listPeople, type PersonRow, revoke } from "../../store/people.ts";
import { mint, nameOf, sign, vouchedFor } from "../auth.ts";
import { id, name, optional } from "../fields.ts";
import { CUSTOMER_TOKEN_MS, MAX_TOKEN_MS, SUPERVISOR_TOKEN_MS } from "../limits.ts";
import { pageOf } from "../paging.ts";
import { iso } from "../present.ts";
import { type ApiEnv, route } from "../route.ts";
import * as shapes from "../shapes.ts";

const MAX_PEOPLE_LISTED = 500;
const FREED_AT_ONCE = 50;
/** It is short, so that someone who is removed from the company's login soon loses the console too. */
const VOUCHED_TOKEN_MS = HOUR_MS / 4;

function presentPerson({ name, role, signedInAt, revokedAt, revokedBy }: PersonRow): shapes.Person {
  return { name, role, signedInAt: iso(signedInAt), revokedAt: iso(revokedAt), revokedBy };
}

async function freeCases(env: Env, assignee: string, by: string, before?: Before): Promise<number> {
  const page = await listCases(database(env), { assignee, before, limit: FREED_AT_ONCE });
  await Promise.all(page.map(({ id }) => caseById(env, id).free(assignee, by).catch(noneIfGone)));
  return page.length + (page.length < FREED_AT_ONCE ? 0 : await freeCases(env, assignee, by, page.at(-1)));
}

/**
 * Gives the console a token for whoever `authenticate` recognises. It lives under /console, so that a login
 * proxy such as Cloudflare Access has one path to protect, and leaves customers and webhooks alone.
 */
export function consoleSignIn(runtime: Runtime): Handler<ApiEnv> {
  return async (c) => {
    c.header("Cache-Control", "no-store");
    const person = await vouchedFor(runtime, c.env, c.req.raw);
    if (!person) return c.json({ token: null });
    return c.json({ ...person, ...(await mint(c.env, person, runtime.clock.now(), VOUCHED_TOKEN_MS)) });
  };
}

export const tokenRoutes = [
  route({
    method: "post",
    path: "/v1/tokens",
    access: "service",
    summary: "Mint a token for one case's customer, or for a member of the team",
    description: "A customer's needs `caseId` and lasts an hour. The others need `name` and last eight.",
    body: z.object({
      role: z.enum(["customer", "staff", "supervisor"]),
      caseId: optional(id),
      name: optional(name),
      ttlSeconds: optional(
        z
          .int()
          .min(1)
          .max(MAX_TOKEN_MS / 1_000),
      ),
    }),
    example: { role: "supervisor", name: "Sam" },
    returns: shapes.token,
    async handle({ env, runtime, body: { role, caseId, name, ttlSeconds } }) {
      const now = runtime.clock.now();
      const lifeMs = ttlSeconds && ttlSeconds * 1_000;
      if (role !== "customer") {
        if (!name) throw new Rejection(422, "A token for a member of the team needs a name.", "name");
        return mint(env, { role, name }, now, lifeMs ?? SUPERVISOR_TOKEN_MS);
      }
      if (!caseId) throw new Rejection(422, "A customer's token needs a caseId.", "caseId");
      await caseById(env, caseId).view();
      return mint(env, { role, caseId }, now, lifeMs ?? CUSTOMER_TOKEN_MS);
    },
  }),
  route({
    method: "get",
    path: "/v1/session",
    access: "anyone signed in",
    summary: "Say whose credential this is",
    returns: shapes.session,
    handle: async ({ env, caller }) => ({
      ...caller,
      expiresAt: iso(caller.expiresAt),
      scripted: "name" in caller ? env.ANTHROPIC_API_KEY === SIMULATED : undefined,
    }),
  }),
  route({
    method: "get",
    path: "/v1/staff",
    access: "staff",
    summary: "List the team: those who have been given a token or a link and not removed, the latest first",
    returns: pageOf(shapes.person),
    async handle({ env }) {
      const people = await listPeople(database(env), MAX_PEOPLE_LISTED);
      return { items: people.map(presentPerson), nextCursor: null };
    },
  }),
  route({
    method: "post",
    path: "/v1/staff",
    access: "supervisor",
    summary: "Add a colleague",
    description:
      "`link` signs them in to the console until they are removed or revoked. It is not stored, so hand it over now. For someone who is on the team already this gives another link, and a change of role ends their earlier tokens.",
    body: z.strictObject({ name, role: shapes.person.shape.role }),
    example: { name: "Kim", role: "staff" },
    status: 201,
    returns: shapes.addedPerson,
    async handle({ c, env, runtime, caller, body }) {
      const [db, now] = [sureDatabase(env), runtime.clock.now()];
      const known = await findPerson(db, body.name);
      // A token holds its role. The revocation is dated before the new link, so that the list does not show it as current.
      if (known && known.role !== body.role) await revoke(db, body.name, nameOf(caller), now - 1);
      return { ...body, link: new URL(`/console/#token=${await sign(env, body, now)}`, c.req.url).href };
    },
  }),
  route({
    method: "delete",
    path: "/v1/staff/{name}",
    access: "supervisor",
    summary: "Remove a colleague",
    description:
      "Their link, tokens and streams end. Their cases become nobody's, and each that the agent does not have joins the queue. If this fails half way, ask again.",
    returns: shapes.person.extend({ freedCases: z.int() }),
    async handle({ env, runtime, caller, params }) {
      const removed = await revoke(database(env), params.name, nameOf(caller), runtime.clock.now(), true);
      if (!removed) throw new Rejection(404, "Nobody of that name is on the team.");
      const freedCases = await freeCases(env, removed.name, nameOf(caller));
      await refuseIfBehind(env);
      return { ...presentPerson(removed), freedCases };
    },
  }),
  route({
    method: "delete",
    path: "/v1/staff/{name}/tokens",
    access: "supervisor",
    summary: "Revoke all of one person's tokens",
    description:
      "This ends their link too, and leaves them their cases. A token that is minted for them afterwards works.",
    returns: shapes.person,
    async handle({ env, runtime, caller, params }) {
      const revoked = await revoke(database(env), params.name, nameOf(caller), runtime.clock.now());
      if (!revoked) throw new Rejection(404, "Nobody of that name has been given a token.");
      return presentPerson(revoked);
    },
  }),
];
