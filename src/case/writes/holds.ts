// A write that a hold kept from being made is still wanted, whether the hold refused it or the model obeyed and never
// tried. When the hold ends, the agent is woken to take it up.

import type { ClaimState } from "../../core/claim.ts";
import type { Env } from "../../core/env.ts";
import { canonical, type Fields } from "../../core/json.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import type { Rule, SeenRule } from "../../core/rule.ts";
import { isMereNote, seen, stands } from "../../core/rule.ts";
import type { Tool } from "../../define/tool.ts";
import type { CaseEvent, HeldWrite, Hold, HoldingRule } from "../../log/events.ts";
import { inWords } from "../../log/label.ts";
import type { CaseState } from "../../log/state.ts";
import { isUnsettled } from "../../rules/history.ts";
import { guardsOf, judge } from "../../rules/judge.ts";
import { casesHeldBy, statesOfClaims } from "../../store/claims.ts";
import { database } from "../../store/database.ts";
import { changeRule } from "../../store/rules.ts";
import { caseById } from "../api.ts";
import { labelOf } from "../calls/answers.ts";
import type { Engine } from "../engine.ts";
import { whetherToWrite } from "../messages/follow-ups.ts";
import { alertStaff } from "../people/alert.ts";
import type { Job } from "../scheduler.ts";
import { toolboxOf } from "../turn/setup.ts";

/** Staff often release one rule in order to place another, so the agent waits this long before it acts. */
const SWAP_MS = 5_000;
/** If more cases than this wait on a rule, the sweep tells the others of its end. */
const CASES_TOLD_AT_ONCE = 100;

/** A write behind others is looked at less often the longer it has waited, but never less often than this. */
const LONGEST_LOOK_MS = HOUR_MS;

const holding = (rule: Rule): HoldingRule => ({ ...seen(rule), expiresAt: rule.expiresAt });

export function holdBy(rules: Rule[], facts: Fields, behind?: Hold["behind"]): Hold {
  return { rules: rules.map(holding), facts, behind };
}

/** Whether the model may take the rule as a reason not to try a write. */
function isHold(rule: Rule): boolean {
  return (
    !isMereNote(rule) && (rule.proposal !== null || guardsOf(rule).some(({ effect }) => effect !== "approve"))
  );
}

/** Notes the holds that the next step is taken under. That step also tells the model of any that have ended. */
export function heedHolds({ journal, rules: cache }: Engine): void {
  const rules = cache.last?.filter(isHold).map(holding);
  if (rules && canonical(rules) !== canonical(journal.state.heeded))
    journal.commit([{ type: "holds.heeded", rules }]);
}

export function awaitedRules({ held, heeded }: CaseState): HoldingRule[] {
  return [...held.flatMap(({ rules }) => rules), ...heeded];
}

export function holdsMayHaveChanged({ journal }: Engine): void {
  if (awaitedRules(journal.state).length > 0) journal.commit([{ type: "holds.changed" }]);
}

export async function noticeEndedHolds(engine: Engine): Promise<void> {
  const rules = await engine.rules.fresh();
  if (!awaitedRules(engine.journal.state).every(stands(rules))) holdsMayHaveChanged(engine);
}

/** Tells the cases that wait on these rules that they have changed. It never throws, since the sweep does the same. */
export async function tellWaitingCases(env: Env, ruleIds: string[], except?: string): Promise<void> {
  try {
    const waiting = await casesHeldBy(database(env), ruleIds, CASES_TOLD_AT_ONCE);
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
    if (state.status === "working") return undefined;
    const times = [
      state.holdsChangedAt,
      ...awaitedRules(state).map(({ expiresAt }) => expiresAt),
      ...state.held.map(({ behind }) => behind?.lookAt),
    ].filter((at) => typeof at === "number");
    return times.length > 0 ? Math.min(...times) + SWAP_MS : undefined;
  },

  async run(engine) {
    const { platform, journal } = engine;
    const { tools } = await toolboxOf(engine);
    const before = journal.state.held;
    const ahead = await statesOfClaims(
      platform.db,
      before.flatMap(({ behind }) => behind?.claimIds ?? []),
    );
    const rules = await engine.rules.fresh();
    const { state } = journal;
    const now = platform.clock.now();
    if (state.held !== before || (holdsJob.dueAt(engine) ?? Number.POSITIVE_INFINITY) > now) return;

    const held = state.held.flatMap((write) => stillHeld(write, rules, tools, ahead, now) ?? []);
    const freed = state.held.filter(
      (write) => !held.some(({ ref }) => ref === write.ref) && !hasHeard(state, write),
    );
    journal.commit([
      { type: "holds.reviewed", held, freesWrite: freed.length > 0 || undefined },
      ...freed.flatMap((write) => wakeFor(state, write, now)),
      ...reviewHeeded(engine, state, held, rules),
    ]);
  },
};

/** The write with what holds it now, if anything does. `ahead` has the states of the claims that it waits behind. */
function stillHeld(
  write: HeldWrite,
  rules: Rule[],
  tools: Tool[],
  ahead: Map<string, ClaimState>,
  now: number,
): HeldWrite | undefined {
  const tool = tools.find(({ name }) => name === write.tool);
  const refusing = tool ? judge(rules, { ...write, tool }, tools).refusedBy : [];
  const claims = write.behind?.claimIds.map((id) => ({ id, state: ahead.get(id) ?? "void" })) ?? [];
  const hasRoom = claims.some(({ state }) => state === "void");
  const holders = rules.filter(
    (rule) => refusing.includes(rule) || (!hasRoom && write.rules.some(stands([rule]))),
  );
  if (holders.length === 0) return undefined;
  const claimIds = claims.filter(isUnsettled).map(({ id }) => id);
  const lookAt = now + Math.min((now - write.at) / 2, LONGEST_LOOK_MS);
  return {
    ...write,
    ...holdBy(holders, write.facts, claimIds.length > 0 ? { claimIds, lookAt } : undefined),
  };
}

/**
 * A hold has ended if its words no longer hold anything. One that refused a write wakes the agent through that write,
 * unless the write stays under holds that the agent knew of too.
 */
function reviewHeeded(
  { platform }: Engine,
  { held, heeded }: CaseState,
  left: HeldWrite[],
  rules: Rule[],
): CaseEvent[] {
  const isSame = (a: SeenRule) => (b: SeenRule) => a.id === b.id && a.text === b.text;
  const standing = rules.filter((rule) => isHold(rule) && heeded.some(isSame(rule))).map(holding);
  if (canonical(standing) === canonical(heeded)) return [];
  const staying = left.filter((write) => write.rules.every((rule) => heeded.some(isSame(rule))));
  const moved = held.filter((write) => !staying.some(({ ref }) => ref === write.ref));
  const known = [...standing, ...moved.flatMap((write) => write.rules)];
  const text = `A staff rule that stood during your last turn has ended or changed. If it kept you from doing \
something that the customer asked for, and nothing holds that now, take it up again. \
${whetherToWrite(platform.agent(), "this changes anything for them")}`;
  const wake: CaseEvent[] = heeded.every((rule) => known.some(isSame(rule)))
    ? []
    : [{ type: "notice.queued", text, needsReply: true }];
  return [{ type: "holds.heeded", rules: standing }, ...wake];
}

/** Whether the model has answered a request since the rules ended, and so has been told of that already. */
function hasHeard({ announced, lastCall }: CaseState, { rules }: HeldWrite): boolean {
  return lastCall?.tokens !== undefined && !announced.some(({ id }) => rules.some((rule) => rule.id === id));
}

function wakeFor(state: CaseState, write: HeldWrite, now: number): CaseEvent[] {
  const text = `Staff no longer hold ${write.ref} ${labelOf(write)}, which was refused ${ageOf(now - write.at)} ago. \
If it is still wanted and still right, call it again and tell the customer the outcome. \
If it may be out of date, look it up or ask the customer first.`;
  const alert = `No rule holds this any more, and it has not been done: ${inWords(labelOf(write))}`;
  return [{ type: "notice.queued", text, needsReply: true }, ...alertStaff(state, alert)];
}

function ageOf(ms: number): string {
  const [unit, unitMs] =
    ms >= 2 * DAY_MS ? ["day", DAY_MS] : ms >= 2 * HOUR_MS ? ["hour", HOUR_MS] : ["minute", MINUTE_MS];
  return Math.round(ms / unitMs).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}
