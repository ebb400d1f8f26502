import { caseById } from "../case/api.ts";
import type { Env } from "../core/env.ts";
import { DAY_MS, dayOf, MINUTE_MS } from "../core/limits.ts";
import { report, traceOf, withoutText } from "../core/report.ts";
import type { Runtime } from "../define/runtime.ts";
import { casesToRespell, longClosedCases, overdueCases } from "../store/cases.ts";
import { casesWithEndedHolds, deleteSpentClaims } from "../store/claims.ts";
import { forgetOldCodes } from "../store/codes.ts";
import { database } from "../store/database.ts";
import { forgetErasedCustomers, unfinishedErasures } from "../store/erasure.ts";
import { forgetMailCountsBefore } from "../store/mail-counts.ts";
import { rulesAwaitingProposal } from "../store/rules.ts";
import { forgetSpendingBefore } from "../store/usage.ts";
import { eraseCustomer } from "./erase-customer.ts";
import { rulebook } from "./rulebook.ts";

const OVERDUE_MS = 2 * MINUTE_MS;
const MAX_OVERDUE = 500;
const MAX_PAST_RETENTION = 200;
const MAX_RESPELLED = 500;
const MAX_PROPOSALS = 10;
const MAX_ERASURES = 5;
const MAX_UNHELD = 200;
const MAX_SPENT_CLAIMS = 5_000;

/** The cron's work. The platform gives up on an alarm after six retries, and on `waitUntil` after thirty seconds. */
export async function sweep(runtime: Runtime, env: Env): Promise<void> {
  const db = database(env);
  const before = runtime.clock.now() - OVERDUE_MS;
  const { retentionDays } = runtime.agent();
  const [overdue, pastRetention, misspelled, rules, erasures, unheld] = await Promise.all([
    overdueCases(db, before, MAX_OVERDUE),
    // A case that closed before retention was set, or shortened, has no alarm for it.
    retentionDays ? longClosedCases(db, before - retentionDays * DAY_MS, MAX_PAST_RETENTION) : [],
    casesToRespell(db, MAX_RESPELLED),
    rulesAwaitingProposal(db, before, MAX_PROPOSALS),
    unfinishedErasures(db, MAX_ERASURES),
    casesWithEndedHolds(db, MAX_UNHELD),
    deleteSpentClaims(db, before, MAX_SPENT_CLAIMS),
    forgetErasedCustomers(db, before - DAY_MS),
    forgetSpendingBefore(db, dayOf(before)),
    forgetMailCountsBefore(db, dayOf(before)),
    forgetOldCodes(db, before),
  ]).catch((error: unknown) => {
    throw withoutText(error, "sweep.failed");
  });

  let failed = 0;
  const attempt = (work: Promise<unknown>, caseId?: string): Promise<unknown> =>
    work.catch((error: unknown) => {
      failed++;
      report("warn", "sweep.failed", { caseId, ...traceOf(error) });
    });
  const caseIds = new Set([...overdue, ...pastRetention, ...misspelled].map(({ id }) => id));
  await Promise.all([
    ...[...caseIds].map((id) => attempt(caseById(env, id).wake(), id)),
    ...unheld.map(({ id }) => attempt(caseById(env, id).rulesChanged(), id)),
    ...rules.map(({ id }) => rulebook(runtime, env).propose(id)),
    ...erasures.map(({ customerId }) => attempt(eraseCustomer(runtime, env, customerId))),
  ]);
  report(failed > 0 ? "warn" : "info", "sweep", {
    cases: caseIds.size,
    rules: rules.length,
    erasures: erasures.length,
    failed,
  });
}
