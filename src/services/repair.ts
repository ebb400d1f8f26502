import { caseById } from "../case/api.ts";
import type { Env } from "../core/env.ts";
import { Rejection } from "../core/errors.ts";
import { keeperOf, sureDatabase } from "../store/database.ts";
import { recountRetired } from "../store/figures.ts";

const CASES_AT_ONCE = 25;

/** What to tell people while D1 is behind, and nothing while it is not. Asking is also how a quiet desk finds out. */
export async function whyBehind(env: Env): Promise<string | undefined> {
  const { behind } = await keeperOf(env).standing();
  if (!behind) return undefined;
  const [what, remedy] = behind.restoring
    ? ["is being restored from a backup", "If that has stopped, run caseboard restore again."]
    : ["has gone back, or is being rebuilt", "Run caseboard repair."];
  return `D1 is behind: it ${what}. Lists and statistics may be out of date, and every write needs a person. ${remedy}`;
}

/**
 * Has the next few cases write their rows again. The keeper remembers how far that has come, so a repair that is cut
 * off goes on from there, and one that D1 goes back under starts again.
 */
export async function repairSome(env: Env): Promise<{ cases: number; isDone: boolean }> {
  const keeper = keeperOf(env);
  const { behind } = await keeper.standing();
  if (!behind) return { cases: 0, isDone: true };
  if (behind.restoring && !behind.restoring.hasCases)
    throw new Rejection(409, "A restore has not finished. Run caseboard restore again.");
  const ids = await keeper.casesAfter(behind.repairedThrough, CASES_AT_ONCE);
  await Promise.all(ids.map((id) => caseById(env, id).repair()));
  if (ids.length === 0) await recountRetired(sureDatabase(env));
  return { cases: ids.length, isDone: !(await keeper.repaired(behind, ids.at(-1))) };
}
