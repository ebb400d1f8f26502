// Keeps the case's claims in D1 in step with its log, and reads the history that a write is judged against.

import type { BusinessKey, Claim } from "../../core/claim.ts";
import { claimId } from "../../core/claim.ts";
import { HOUR_MS, REPEAT_MS } from "../../core/limits.ts";
import { isRehearsal } from "../../core/rehearsal.ts";
import type { Guard, Rule } from "../../core/rule.ts";
import type { Tool } from "../../define/tool.ts";
import { covered, writesAmong } from "../../rules/fields.ts";
import { guardsOf } from "../../rules/judge.ts";
import type { History } from "../../rules/totals.ts";
import type { Lookup } from "../../store/claims.ts";
import { changeClaims } from "../../store/claims.ts";
import type { Engine } from "../engine.ts";
import type { Job } from "../scheduler.ts";
import { noticeEndedHolds } from "./holds.ts";

const CHANGES_AT_ONCE = 40;

/** Until this has run, other cases see a write as still running or waiting, which errs toward asking a person. */
export async function shareClaims(engine: Engine): Promise<void> {
  const { platform, journal } = engine;
  while (journal.state.unshared.length > 0) {
    const { state } = journal;
    const throughSeq = (state.unshared[CHANGES_AT_ONCE] ?? state).seq;
    const changes = state.unshared.filter(({ seq }) => seq <= throughSeq);
    await changeClaims(platform.db, state, changes);
    // A rule that ended before now could not find this case among those that wait on it.
    if (changes.some(({ heldBy }) => heldBy)) await noticeEndedHolds(engine);
    journal.commit([{ type: "claims.shared", throughSeq }]);
  }
}

export const claimsJob: Job = {
  name: "claims",
  maxAttempts: Number.POSITIVE_INFINITY,
  dueAt: ({ journal }) => (journal.state.unshared.length > 0 ? 0 : undefined),
  run: shareClaims,
  giveUp() {},
};

/** The claims to read for these business keys, and for the totals among the rules that cover this tool. */
export function lookupFor(
  { platform, journal }: Engine,
  keys: BusinessKey[],
  totals: Guard[] = [],
  tools: Tool[] = [],
): Lookup {
  const { caseId, customerId } = journal.state;
  const now = platform.clock.now();
  const startOf = (guards: Guard[]): number =>
    now - Math.max(0, ...guards.map(({ total }) => total?.hours ?? 0)) * HOUR_MS;
  const wide = totals.filter(({ total }) => total?.per === "shop" || customerId === undefined);
  const exceptTools = writesAmong(tools)
    .filter((tool) => wide.every((guard) => covered(guard, [tool]).length === 0))
    .map(({ name }) => name);
  return {
    caseId,
    customerId,
    since: Math.min(now - REPEAT_MS, startOf(totals)),
    subjects: keys.filter(({ isShared }) => isShared).map(({ subject }) => subject),
    everyone: wide.length > 0 ? { since: startOf(wide), exceptTools } : undefined,
  };
}

export function totalsOn(tool: Tool, rules: Rule[]): Guard[] {
  return rules.flatMap(guardsOf).filter((guard) => guard.total && covered(guard, [tool]).length > 0);
}

/** The history as the call with this ref sees it. */
export function historyFor({ platform, journal }: Engine, ref: string, claims: Claim[]): History {
  const { caseId, customerId } = journal.state;
  const others = claims.filter(
    (claim) =>
      claim.id !== claimId(caseId, ref) &&
      (claim.caseId === caseId || ![caseId, claim.caseId].some(isRehearsal)),
  );
  return { claims: others, caseId, customerId, now: platform.clock.now() };
}
