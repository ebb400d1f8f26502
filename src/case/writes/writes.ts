// This is where money moves. In order: the tool's guard, the rules and the key's history, the claim, the intent in
// the log, the rules once more, and then, with no await in between, the tool.

import type { BusinessKey, Claim } from "../../core/claim.ts";
import { claimId } from "../../core/claim.ts";
import { isToolError, TryLater } from "../../core/errors.ts";
import { asStored, canonical, isFields } from "../../core/json.ts";
import type { Rule } from "../../core/rule.ts";
import { messageOf } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import type { Tool } from "../../define/tool.ts";
import type { Answer, Approval, CaseEvent, Hold } from "../../log/events.ts";
import { HANDOFFS } from "../../log/handoffs.ts";
import { describeSender, strangersIn } from "../../log/senders.ts";
import type { Call, CaseState, ClaimChange } from "../../log/state.ts";
import { agentHasCase, isSameCall } from "../../log/state.ts";
import { definitionOf, mayRun } from "../../rules/approved.ts";
import { claimsOn, concernAbout, isUnsettled, obstructs, pastOf } from "../../rules/history.ts";
import type { Explained } from "../../rules/judge.ts";
import { judge } from "../../rules/judge.ts";
import type { Write } from "../../rules/matching.ts";
import type { History } from "../../rules/totals.ts";
import { readClaims, takeClaim } from "../../store/claims.ts";
import { finish, isOpen, saying } from "../calls/answers.ts";
import { consultToolGuard, contextFor, failure, invoke, refusal, signalFor } from "../calls/invoke.ts";
import { releasesOf, toolGuardAsks } from "../calls/reads.ts";
import { present } from "../calls/results.ts";
import { checkReturned } from "../calls/returned.ts";
import type { Engine } from "../engine.ts";
import { reopenForStaff } from "../people/handoff.ts";
import { mayBeMadeSince } from "../restored.ts";
import { watchForDelay } from "../turn/outage.ts";
import type { Question } from "./approvals.ts";
import { askForApproval, cardFor, declareUnknown } from "./approvals.ts";
import { historyFor, lookupFor, shareClaims, totalsOn } from "./claims.ts";
import { holdBy } from "./holds.ts";
import { keyOf, withTodaysKeys } from "./keys.ts";

const MAX_SENDS = 3;
const IN_DRAFT_MODE: Explained = {
  concern: { kind: "draft" },
  reason: "The case is in draft mode, so every write needs approval.",
};

interface Attempt extends Write {
  call: Call;
  tools: Tool[];
  /** What the tool's own guard wants a person for. */
  asked: Explained[];
  /** It is absent only when a write that started in format 1 is sent again. */
  businessKey?: BusinessKey;
  definition: string;
  /** The card that was up for this very call when the attempt began. */
  card?: Approval;
}

/** What a write is judged against. The claims include all that these rules need. */
interface Evidence {
  rules: Rule[];
  claims: Claim[];
}

/** What keeps a write from being sent: an answer for the model, or a question for a person. */
type Obstacle = Answer | Question;

export async function runWrite(engine: Engine, call: Call, tool: Tool, tools: Tool[]): Promise<void> {
  if (call.started) return sendAgain(engine, call, tool, tools, call.started);
  const attempt = await prepare(engine, call, tool, tools).catch((error: unknown) =>
    failure(engine, call, error),
  );
  if ("outcome" in attempt) return finish(engine, call, { ...attempt, isWrite: true });

  let obstacle: Obstacle | undefined;
  let evidence: Evidence = { rules: [], claims: [] };
  const cancelDelay = watchForDelay(engine);
  try {
    // Looking before claiming keeps a write that cannot run from standing in the way of one that can.
    obstacle = obstacleTo(engine, attempt, await gather(engine, attempt, "look"));
    if (!obstacle) evidence = await gather(engine, attempt, "claim");
    obstacle ??= obstacleTo(engine, attempt, evidence);
    if (!obstacle) evidence = await logIntent(engine, attempt, evidence);
    obstacle ??= obstacleTo(engine, attempt, evidence);
  } catch (error) {
    // A person has decided on this write, so it waits for D1. Nothing was sent, whatever intent is in the log.
    if (call.approved) {
      engine.journal.commit([{ type: "write.postponed", ref: call.ref }]);
      throw new TryLater(`The standing rules and earlier writes could not be checked: ${messageOf(error)}`);
    }
    obstacle = {
      ...failure(engine, call, error),
      ...refusal("the standing rules and earlier writes could not be checked."),
    };
  } finally {
    cancelDelay();
  }
  if (!obstacle) return send(engine, attempt, evidence.rules, 1);
  if ("outcome" in obstacle) finish(engine, call, { ...obstacle, isWrite: true });
  else askForApproval(engine, call, obstacle);
}

async function prepare(engine: Engine, call: Call, tool: Tool, tools: Tool[]): Promise<Attempt | Answer> {
  const { journal } = engine;
  const signal = signalFor(engine, call);
  const card = cardFor(journal.state, call);
  if (!call.approved && journal.state.calls.some((other) => other.approved && isSameCall(other, call)))
    return saying(
      "cancelled",
      "A person has approved this very call, and it runs next. You will be told the outcome.",
    );
  const parsed = await tool.parse(call.input);
  const { decision, reason } = await consultToolGuard(engine, call, tool, parsed, signal);
  if (decision === "deny") return refusal(reason);
  const found = tool.facts && (await invoke(engine, call, tool, "facts", parsed, signal));
  checkReturned(found);
  return {
    call,
    tool,
    tools,
    card,
    input: call.input,
    parsed,
    facts: isFields(found) ? asStored(found) : {},
    asked: decision === "ask" ? [toolGuardAsks(reason)] : [],
    businessKey: await keyOf(engine, tool, call.input, parsed, signal),
    definition: await definitionOf(tool),
  };
}

/** Reads the rules and the history from D1. With `claim`, the write is marked as running in the same transaction. */
async function gather(engine: Engine, attempt: Attempt, how: "look" | "claim"): Promise<Evidence> {
  const { platform, journal } = engine;
  const { call, tool, tools, businessKey, input, parsed, facts } = attempt;
  await shareClaims(engine);
  const rules = await engine.rules.fresh();
  const lookup = lookupFor(engine, businessKey ? [businessKey] : [], totalsOn(tool, rules), tools);
  if (!businessKey) return { rules, claims: await readClaims(platform.db, lookup) };
  const write = { ...businessKey, tool: tool.name, values: { input, parsed: asStored(parsed), facts } };
  const running: ClaimChange = {
    ref: call.ref,
    state: "running",
    seq: journal.state.seq,
    at: platform.clock.now(),
    write,
  };
  // If a takeover has answered the call, nothing would ever settle a claim that was taken now.
  const claims = await (how === "claim" && isOpen(journal.state, call)
    ? takeClaim(platform.db, running, lookup)
    : readClaims(platform.db, lookup));
  return {
    rules,
    claims: await withTodaysKeys(engine, { ...attempt, businessKey }, historyFor(engine, call.ref, claims)),
  };
}

/** Gives the evidence as it stands once the intent is safe on disk. */
async function logIntent(engine: Engine, attempt: Attempt, before: Evidence): Promise<Evidence> {
  const { platform, journal, budget } = engine;
  const { call, tool, facts, card, businessKey, definition } = attempt;
  await budget.admit();
  // A takeover cancels a call that has not started. Once the intent is logged, a takeover leaves the call to this code.
  if (isOpen(journal.state, call) && !wasJustDecided(journal.state, attempt)) {
    // Whatever the card was raised for no longer stands in the way, so nobody may approve it as well.
    const closed: CaseEvent[] = card
      ? [{ type: "approval.decided", id: card.id, decision: "superseded" }]
      : [];
    journal.commit([...closed, { type: "write.started", ref: call.ref, facts, businessKey, definition }]);
  }
  await platform.sync();
  for (let evidence = before; ; evidence = await gather(engine, attempt, "look")) {
    const rules = await engine.rules.fresh();
    // A total that was placed just now needs claims that have not been read.
    if (canonical(totalsOn(tool, rules)) === canonical(totalsOn(tool, evidence.rules)))
      return { ...evidence, rules };
  }
}

/** Whether a person decided on this very call while it was being checked. */
function wasJustDecided(state: CaseState, { call, card }: Attempt): boolean {
  const hasStarted = state.calls.some(({ ref, started }) => ref === call.ref && started);
  return card !== undefined && !hasStarted && !state.approvals.some(({ id }) => id === card.id);
}

/** An approved call may also run in a case that went to people without anyone taking it over. */
function mayAct(state: CaseState, call: Call): boolean {
  const { closedAt, handoff } = state;
  const isUntaken = closedAt === undefined && !(handoff && HANDOFFS[handoff.reason].cancelsCards);
  return isOpen(state, call) && (call.approved ? isUntaken : agentHasCase(state));
}

/** The writes that may yet come to nothing, if a total would not refuse this one without them. */
function writesAhead(rules: Rule[], attempt: Attempt, history: History): Hold["behind"] {
  const settled = { ...history, claims: history.claims.filter((claim) => !isUnsettled(claim)) };
  if (judge(rules, attempt, attempt.tools, settled).refusedBy.length > 0) return undefined;
  return { claimIds: history.claims.filter(isUnsettled).map(({ id }) => id), lookAt: history.now };
}

/** Nobody can tell which mail a write comes of, so one mail from a stranger puts every write before a person. */
function aboutStrangers(state: CaseState): Explained[] {
  const strangers = strangersIn(state);
  if (strangers.length === 0) return [];
  const reason = `Mail in this case came from ${strangers.map(describeSender).join(" and ")}, who may not be the customer. Check that the customer asked for this.`;
  return [{ concern: { kind: "sender", addresses: strangers.map(({ address }) => address) }, reason }];
}

function aboutRestores(engine: Engine, rules: Rule[]): Explained[] {
  const reason = engine.rules.isD1Behind
    ? "D1 is behind, so every write needs approval until caseboard repair has rebuilt it."
    : mayBeMadeSince(engine.journal, rules) &&
      "This case was restored from a backup, at which it had work to come. Check that this has not been done since.";
  return reason ? [{ concern: { kind: "behind" }, reason }] : [];
}

function obstacleTo(engine: Engine, attempt: Attempt, { rules, claims }: Evidence): Obstacle | undefined {
  const { state } = engine.journal;
  const { call, tool, tools, facts, businessKey, definition, card } = attempt;
  if (!mayAct(state, call))
    return saying("cancelled", "Cancelled: the case went to a person. Nothing was done.");
  if (wasJustDecided(state, attempt))
    return saying("cancelled", "The approval of this very call has just been settled. You will be told how.");

  const history = historyFor(engine, call.ref, claims);
  const verdict = judge(rules, attempt, tools, history);
  // The model has the rules in its system prompt. In a result, their words would outlive their release.
  if (verdict.refusedBy.length > 0)
    return {
      ...refusal("a standing rule from staff holds this. You will be told if the hold ends."),
      hold: holdBy(verdict.refusedBy, facts, writesAhead(rules, attempt, history)),
    };
  const unread = state.inbox.some((item) => item.kind === "message" && item.author === "customer");
  if (unread && !call.approved && !call.started) {
    return saying(
      "cancelled",
      "Cancelled: the customer wrote again first. Nothing was done. Read their message, and call again if this is still right.",
    );
  }

  // An approved call does not wait for other cards, or two cards for one write would each wait for the other.
  const isItsOwnWait = ({ id, state: now }: Claim): boolean =>
    now === "waiting" &&
    (call.approved !== undefined || (card !== undefined && id === claimId(state.caseId, card.ref)));
  const onKey = businessKey ? claimsOn(businessKey, history, tools) : [];
  // A customer who is kept waiting by a hold or a card often asks again in another case, and still wants the write
  // once. So even a repeatable write needs a person if it may have been made during the wait.
  const wasHeld = state.retaken.some((write) => isSameCall(write, call));
  const waitedSince = (call.approved ?? card)?.requestedAt ?? Number.POSITIVE_INFINITY;
  const mayRepeat = ({ caseId, at }: Claim): boolean =>
    tool.repeatable === true && !wasHeld && (caseId === state.caseId || at < waitedSince);
  const earlier = onKey.filter(
    (claim) => obstructs(claim, mayRepeat(claim), history.now) && !isItsOwnWait(claim),
  );
  const { timeZone } = engine.platform.agent();
  const concerns = [
    ...attempt.asked,
    ...(state.mode === "draft" && !call.approved ? [IN_DRAFT_MODE] : []),
    ...aboutStrangers(state),
    ...aboutRestores(engine, rules),
    ...earlier.map((claim) => concernAbout(claim, attempt, history, timeZone)),
    ...verdict.concerns,
  ];
  const showing = { facts, definition, volatileFacts: tool.volatileFacts };
  if (mayRun(call.approved, { ...showing, concerns: concerns.map(({ concern }) => concern) }))
    return undefined;
  return { ...showing, concerns, rules, businessKey, past: pastOf(earlier, history) };
}

async function send(engine: Engine, attempt: Attempt, rules: Rule[], sends: number): Promise<void> {
  const { platform, journal } = engine;
  const { call, tool, parsed, facts } = attempt;
  const started = { ...call, started: { attempts: sends, facts } };
  let value: unknown;
  try {
    value = await within(platform.clock, tool.timeoutMs, journal.erasureSignal, (signal) => {
      const context = contextFor(engine, started, signal);
      const { identify } = context;
      // A write that learns whose case this is gets judged again, as that customer's.
      context.identify = async (customerId) => {
        await identify(customerId);
        const theirs = { ...attempt, call: started };
        if (obstacleTo(engine, theirs, await gather(engine, theirs, "claim")))
          throw new Error("The write identified a customer whose rules or earlier writes hold it.");
      };
      return platform.runTool(tool, "run", parsed, context, call.input);
    });
    checkReturned(value);
  } catch (error) {
    // On a later send, "nothing happened" says nothing about the earlier one.
    if (isToolError(error) && sends === 1) {
      if (call.approved)
        reopenForStaff(engine, "A write that was approved failed after the case was closed.");
      return finish(engine, call, { ...failure(engine, call, error), isWrite: true });
    }
    if (tool.idempotent && !isToolError(error) && sends < MAX_SENDS) throw new TryLater(messageOf(error));
    return declareUnknown(engine, started, messageOf(error));
  }
  finish(engine, call, {
    ...(await present(engine, call.ref, tool, value)),
    ...releasesOf(engine, rules, call, parsed, value),
    isWrite: true,
  });
}

/** After a crash, a time-out or a throw. The tool's guard is not asked again: it might see the first send and say no. */
async function sendAgain(
  engine: Engine,
  call: Call,
  tool: Tool,
  tools: Tool[],
  { attempts, facts, businessKey, definition }: NonNullable<Call["started"]>,
): Promise<void> {
  if (!tool.idempotent || attempts >= MAX_SENDS)
    return declareUnknown(engine, call, "The case restarted while this write was running.");
  const parsed = await tool.parse(call.input);
  const attempt: Attempt = {
    call,
    tool,
    tools,
    input: call.input,
    parsed,
    facts,
    asked: [],
    businessKey,
    definition: await definitionOf(tool),
  };
  if (definition !== undefined && definition !== attempt.definition)
    return declareUnknown(engine, call, "It got no answer, and its tool has changed since.");
  const evidence = await logIntent(engine, attempt, await gather(engine, attempt, "look"));
  if (obstacleTo(engine, attempt, evidence))
    return declareUnknown(
      engine,
      call,
      "It got no answer, and a rule, another write, draft mode or a takeover now stops it from being sent again.",
    );
  return send(engine, attempt, evidence.rules, attempts + 1);
}
