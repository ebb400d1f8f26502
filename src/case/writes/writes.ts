import { TryLater } from "../../core/errors.ts";
import { canonical, type Fields, isFields, sha256 } from "../../core/json.ts";
import type { Rule } from "../../core/rule.ts";
import { messageOf } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import { isToolError, type Tool } from "../../define/tool.ts";
import type { Answer } from "../../log/events.ts";
import { agentHasCase, type Call } from "../../log/state.ts";
import { defaultKey, unspelled } from "../../rules/business-key.ts";
import { type Explained, judge, type Write } from "../../rules/judge.ts";
import { type Claim, rivalsOf, rivalsOfTaken, takeClaim } from "../../store/claims.ts";
import { finish, isOpen, saying } from "../calls/answers.ts";
import { consultToolGuard, contextFor, failure, idempotencyKey, invoke, refusal } from "../calls/invoke.ts";
import { releasesOf, toolGuardAsks } from "../calls/reads.ts";
import { present } from "../calls/results.ts";
import type { Engine } from "../engine.ts";
import { askForApproval, declareUnknown, isWaived, releaseClaim } from "./approvals.ts";
import { claimWhileWaiting, waitingConcerns } from "./waiting-writes.ts";

// Where money moves. In order: the tool's guard, the rules, the claim on the business key, the intent
// in the log, the rules once more, and then, with no await in between, the tool.

const MAX_SENDS = 3;

interface Attempt extends Write {
  call: Call;
  tools: Tool[];
  /** A hash of the tool and its business key. */
  key: string;
  /** Reasons to ask that do not come from the rules. */
  concerns: Explained[];
}

/** What keeps a write from being sent: an answer for the model, or reasons to ask a person. */
type Obstacle = Answer | { concerns: Explained[]; rules: Rule[] };

export async function runWrite(engine: Engine, call: Call, tool: Tool, tools: Tool[]): Promise<void> {
  if (call.started) return sendAgain(engine, call, tool, tools, call.started);
  const attempt = await prepare(engine, call, tool, tools).catch((error: unknown) =>
    failure(engine, call, error),
  );
  if ("outcome" in attempt) return finish(engine, call, attempt);

  let obstacle: Obstacle | undefined;
  let rules: Rule[] = [];
  try {
    obstacle = await claim(engine, attempt);
    if (!obstacle) rules = await logIntent(engine, attempt);
    obstacle ??= obstacleTo(engine, attempt, rules);
  } catch (error) {
    obstacle = { ...failure(engine, call, error), ...refusal("the standing rules could not be read.") };
  }
  if (!obstacle) return send(engine, attempt, rules, 1);

  if ("outcome" in obstacle) finish(engine, call, obstacle);
  else askForApproval(engine, call, obstacle.concerns, attempt.facts, obstacle.rules);
  if (!tool.repeatable)
    await Promise.all([releaseClaim(engine, call.ref), claimWhileWaiting(engine, call, attempt.key)]);
}

async function prepare(engine: Engine, call: Call, tool: Tool, tools: Tool[]): Promise<Attempt | Answer> {
  const signal = engine.journal.agentSignal;
  const parsed = await tool.parse(call.input);
  const { decision, reason } = await consultToolGuard(engine, call, tool, parsed, signal);
  if (decision === "deny") return refusal(reason);
  const found = tool.facts && (await invoke(engine, call, tool, "facts", parsed, signal));
  // As the log will hold them, so that a retry after a crash is judged on the same values.
  const facts: Fields = isFields(found)
    ? JSON.parse(JSON.stringify(found, (_, item) => (typeof item === "bigint" ? String(item) : item)))
    : {};
  const key = tool.key
    ? await within(engine.platform.clock, tool.timeoutMs, signal, () => tool.key?.(parsed))
    : defaultKey(tool, call.input, parsed);
  const concerns = decision === "ask" ? [toolGuardAsks(reason)] : [];
  return {
    call,
    tool,
    tools,
    input: call.input,
    parsed,
    facts,
    concerns,
    key: await sha256(canonical([tool.name, unspelled(key)])),
  };
}

function obstacleTo({ journal }: Engine, attempt: Attempt, rules: Rule[]): Obstacle | undefined {
  const { state } = journal;
  const { call } = attempt;
  if (!agentHasCase(state) || !isOpen(state, call))
    return saying("cancelled", "Cancelled: the case went to a person. Nothing was done.");
  const { refusedBy, concerns: asked } = judge(rules, attempt, attempt.tools);
  if (refusedBy.length > 0)
    return refusal(
      `a staff rule holds this: ${refusedBy.map(({ text }) => JSON.stringify(text)).join(" and ")}`,
    );
  const unread = state.inbox.some((item) => item.kind === "message" && item.author === "customer");
  if (unread && call.toolUseId && !call.started) {
    return saying(
      "cancelled",
      "Cancelled: the customer wrote again first. Nothing was done. Read their message, and call again if this is still right.",
    );
  }
  const concerns = [...attempt.concerns, ...asked];
  return isWaived(call, concerns) ? undefined : { concerns, rules };
}

/** Takes the business key, unless the write is held or repeats another. */
async function claim(engine: Engine, attempt: Attempt): Promise<Obstacle | undefined> {
  const { platform, journal } = engine;
  const { call, tool, key } = attempt;
  const [rules, waiting] = await Promise.all([
    engine.rules.fresh(),
    tool.repeatable ? [] : waitingConcerns(engine, call, key),
  ]);
  attempt.concerns.push(...waiting);
  const obstacle = obstacleTo(engine, attempt, rules);
  if (tool.repeatable || (obstacle && "outcome" in obstacle)) return obstacle;

  const { caseId, customerId = null } = journal.state;
  const mine: Claim = {
    id: idempotencyKey(caseId, call.ref),
    key,
    caseId,
    customerId,
    at: platform.clock.now(),
  };
  const waived = waivedRepeats(call);
  const rivals = await (obstacle ? rivalsOf(platform.db, mine) : takeClaim(platform.db, mine, waived));
  for (const rival of rivals) {
    attempt.concerns.push({
      concern: { kind: "repeat", claimId: rival.id },
      reason: `The same write was already made, or tried, in the last day (case ${rival.caseId}).`,
    });
  }
  return obstacleTo(engine, attempt, rules);
}

/** Returns the rules as they stand once the intent is safe on disk. */
async function logIntent(
  { platform, journal, budget, rules }: Engine,
  { call, facts }: Attempt,
): Promise<Rule[]> {
  await budget.admit();
  // A takeover has answered the call by now, or else it will leave the call alone.
  if (isOpen(journal.state, call)) journal.commit([{ type: "write.started", ref: call.ref, facts }]);
  await platform.sync();
  return rules.fresh();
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
      // A write that learns whose case this is must not slip past that customer's holds, or repeat their write.
      context.identify = async (customerId) => {
        await identify(customerId);
        const rivals = await rivalsOfTaken(
          platform.db,
          context.idempotencyKey,
          journal.state.customerId ?? null,
        );
        if (rivals.some(({ id }) => !waivedRepeats(call).includes(id)))
          throw new Error("The same write was already made, or tried, for this customer in the last day.");
        if (obstacleTo(engine, { ...attempt, call: started }, await engine.rules.fresh()))
          throw new Error("A rule for this customer holds the write.");
      };
      return platform.runTool(tool, "run", parsed, context);
    });
  } catch (error) {
    // On a later send, "nothing happened" says nothing about the earlier one.
    if (isToolError(error) && sends === 1) {
      finish(engine, call, failure(engine, call, error));
      return releaseClaim(engine, call.ref);
    }
    if (tool.idempotent && !isToolError(error) && sends < MAX_SENDS) throw new TryLater(messageOf(error));
    return declareUnknown(engine, started, messageOf(error));
  }
  finish(engine, call, {
    ...(await present(engine, call.ref, tool, value)),
    ...releasesOf(rules, call, parsed, value),
  });
}

/** After a crash, a time-out or a throw. The tool's guard is not asked again: it might see the first send and say no. */
async function sendAgain(
  engine: Engine,
  call: Call,
  tool: Tool,
  tools: Tool[],
  { attempts, facts }: NonNullable<Call["started"]>,
): Promise<void> {
  if (!tool.idempotent || attempts >= MAX_SENDS)
    return declareUnknown(engine, call, "The case restarted while this write was running.");
  const attempt: Attempt = {
    call,
    tool,
    tools,
    input: call.input,
    parsed: await tool.parse(call.input),
    facts,
    concerns: [],
    key: "",
  };
  const rules = await logIntent(engine, attempt);
  if (obstacleTo(engine, attempt, rules))
    return declareUnknown(
      engine,
      call,
      "It got no answer, and a rule or a takeover now stops it from being sent again.",
    );
  return send(engine, attempt, rules, attempts + 1);
}

function waivedRepeats({ waived = [] }: Call): string[] {
  return waived.flatMap((concern) => (concern.kind === "repeat" ? [concern.claimId] : []));
}
