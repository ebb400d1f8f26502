// A write that a rule refused is still wanted. When nothing holds it any more, the agent is woken to take it up.

import type { Env } from "../../core/env.ts";
import type { Fields } from "../../core/json.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import type { Rule, SeenRule } from "../../core/rule.ts";
import { seen } from "../../core/rule.ts";
import type { CaseEvent, HeldWrite, Hold } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import { agentHasCase } from "../../log/state.ts";
import { judge } from "../../rules/judge.ts";
import { casesHeldBy } from "../../store/claims.ts";
import { database } from "../../store/database.ts";
import { changeRule } from "../../store/rules.ts";
import { caseById } from "../api.ts";
import { labelOf } from "../calls/answers.ts";
import type { Engine } from "../engine.ts";
import type { Job } from "../scheduler.ts";
import { toolboxOf } from "../turn/setup.ts";

/** Staff often release one rule in order to place another, so the agent waits this long before it acts. */
const SWAP_MS = 5_000;
/** If more cases than this wait on a rule, the sweep tells the others of its end. */
const CASES_TOLD_AT_ONCE = 100;

export function holdBy(rules: Rule[], facts: Fields): Hold {
  return { rules: rules.map((rule) => ({ ...seen(rule), expiresAt: rule.expiresAt })), facts };
}

const stands =
  (rules: Rule[]) =>
  (held: SeenRule): boolean =>
    rules.some(({ id, version }) => id === held.id && version === held.version);

export function holdsMayHaveChanged({ journal }: Engine): void {
  if (journal.state.held.length > 0) journal.commit([{ type: "holds.changed" }]);
}

export async function noticeEndedHolds(engine: Engine): Promise<void> {
  const rules = await engine.rules.fresh();
  if (!engine.journal.state.held.every((write) => write.rules.every(stands(rules))))
    holdsMayHaveChanged(engine);
}

/** Tells the cases that wait on these rules that they have changed. It never throws, since the sweep does the same. */
export async function tellWaitingCases(env: Env, ruleIds: string[], except?: string): Promise<void> {
  try {
    const waiting = await casesHeldBy(database(env.DB), ruleIds, CASES_TOLD_AT_ONCE);
    const caseIds = [...new Set([...waiting.values()].flat())].filter((caseId) => caseId !== except);
    await Promise.allSettled(caseIds.map((caseId) => caseById(env, caseId).rulesChanged()));
  } catch (error) {
    report("warn", "rule.untold", traceOf(error));
  }
}

/** Releases the rules whose `until` a call has met. */
export async function releaseRules(engine: Engine): Promise<void> {
  const { platform, journal, rules } = engine;
  const { releases, caseId } = journal.state;
  const ids = releases.map(({ id }) => id);
  for (const rule of releases) {
    const at = platform.clock.now();
    await changeRule(platform.db, rule, { action: "released", by: "until", at, change: { releasedAt: at } });
  }
  rules.invalidate();
  journal.commit([{ type: "rules.released", ids }]);
  holdsMayHaveChanged(engine);
  await tellWaitingCases(platform.env, ids, caseId);
}

export const holdsJob: Job = {
  name: "holds",
  maxAttempts: Number.POSITIVE_INFINITY,
  giveUp() {},

  dueAt({ journal: { state } }) {
    // A turn that is under way learns of the change by itself.
    if (state.status === "working" || state.held.length === 0) return undefined;
    const expiries = state.held.flatMap(({ rules }) => rules.map(({ expiresAt }) => expiresAt));
    const times = [state.holdsChangedAt ?? null, ...expiries].filter((at) => at !== null);
    return times.length > 0 ? Math.min(...times) + SWAP_MS : undefined;
  },

  async run(engine) {
    const { platform, journal } = engine;
    const { tools } = await toolboxOf(engine);
    const rules = await engine.rules.fresh();
    if ((holdsJob.dueAt(engine) ?? Number.POSITIVE_INFINITY) > platform.clock.now()) return;

    const { state } = journal;
    const held: HeldWrite[] = [];
    const wakes: CaseEvent[] = [];
    for (const write of state.held) {
      const tool = tools.find(({ name }) => name === write.tool);
      const refusing = tool ? judge(rules, { ...write, tool }, tools).refusedBy : [];
      const holding = rules.filter((rule) => refusing.includes(rule) || write.rules.some(stands([rule])));
      if (holding.length > 0) held.push({ ...write, ...holdBy(holding, write.facts) });
      else if (agentHasCase(state) && !hasHeard(state, write))
        wakes.push(wakeFor(write, platform.clock.now()));
    }
    journal.commit([{ type: "holds.reviewed", held }, ...wakes]);
  },
};

/** Whether the model has answered a request since the rules ended, and so has been told of that already. */
function hasHeard({ announced, lastCall }: CaseState, { rules }: HeldWrite): boolean {
  return lastCall?.tokens !== undefined && !announced.some(({ id }) => rules.some((rule) => rule.id === id));
}

function wakeFor(write: HeldWrite, now: number): CaseEvent {
  const text = `Staff no longer hold ${write.ref} ${labelOf(write)}, which was refused ${ageOf(now - write.at)} ago. \
If it is still wanted and still right, call it again and tell the customer the outcome. \
If it may be out of date, look it up or ask the customer first.`;
  return { type: "notice.queued", text, needsReply: true };
}

function ageOf(ms: number): string {
  const [unit, unitMs] =
    ms >= 2 * DAY_MS ? ["day", DAY_MS] : ms >= 2 * HOUR_MS ? ["hour", HOUR_MS] : ["minute", MINUTE_MS];
  return Math.round(ms / unitMs).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}
