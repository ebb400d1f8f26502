import { TryLater } from "../../core/errors.ts";
import { canonical, type Fields, isFields, sha256 } from "../../core/json.ts";
import type { Rule } from "../../core/rule.ts";
import { messageOf } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import { isToolError, type Tool } from "../../define/tool.ts";
import { agentHasCase, type Call } from "../../log/state.ts";
import { defaultKey, unspelled } from "../../rules/business-key.ts";
import { type Ground, judge, type Write } from "../../rules/judge.ts";
import { type Claim, rivalsOf, rivalsOfTaken, takeClaim } from "../../store/claims.ts";
import { type Ending, finish, isOpen, saying } from "../calls/answers.ts";
import { consultGuard, contextFor, failure, idempotencyKey, invoke, refusal } from "../calls/invoke.ts";
import { guardGround, releasesOf } from "../calls/reads.ts";
import { present } from "../calls/results.ts";
import type { Desk } from "../journal.ts";
import { askForApproval, DUPLICATE, declareUnknown, isWaived, releaseClaim } from "./approvals.ts";
import { claimWhileWaiting, waitingGrounds } from "./waiting-writes.ts";

// Where money moves. In order: the tool's guard, the rules, the claim on the business key, the intent
// in the log, the rules once more, and then, with no await in between, the tool.

const MAX_SENDS = 3;

interface Attempt extends Write {
  call: Call;
  tools: Tool[];
  /** A hash of the tool and its business key. */
  key: string;
  /** Reasons to ask that do not come from the rules. */
  grounds: Ground[];
}

/** What keeps a write from being sent: an answer for the model, or reasons to ask a person. */
type Obstacle = Ending | { grounds: Ground[]; rules: Rule[] };

export async function runWrite(desk: Desk, call: Call, tool: Tool, tools: Tool[]): Promise<void> {
  if (call.started) return sendAgain(desk, call, tool, tools, call.started);
  const attempt = await prepare(desk, call, tool, tools).catch((error: unknown) =>
    failure(desk, call, error),
  );
  if ("outcome" in attempt) return finish(desk, call, attempt);

  let obstacle: Obstacle | undefined;
  let rules: Rule[] = [];
  try {
    obstacle = await claim(desk, attempt);
    if (!obstacle) rules = await logIntent(desk, attempt);
    obstacle ??= obstacleTo(desk, attempt, rules);
  } catch (error) {
    obstacle = { ...failure(desk, call, error), ...refusal("the standing rules could not be read.") };
  }
  if (!obstacle) return send(desk, attempt, rules, 1);

  if ("outcome" in obstacle) finish(desk, call, obstacle);
  else askForApproval(desk, call, obstacle.grounds, attempt.facts, obstacle.rules);
  if (!tool.repeatable)
    await Promise.all([releaseClaim(desk, call.ref), claimWhileWaiting(desk, call, attempt.key)]);
}

async function prepare(desk: Desk, call: Call, tool: Tool, tools: Tool[]): Promise<Attempt | Ending> {
  const signal = desk.agentSignal;
  const parsed = await tool.parse(call.input);
  const { decision, reason } = await consultGuard(desk, call, tool, parsed, signal);
  if (decision === "deny") return refusal(reason);
  const found =
    tool.facts && (await invoke(desk, call, tool, signal, (context) => tool.facts?.(parsed, context)));
  // As the log will hold them, so that a retry after a crash is judged on the same values.
  const facts: Fields = isFields(found)
    ? JSON.parse(JSON.stringify(found, (_, item) => (typeof item === "bigint" ? String(item) : item)))
    : {};
  const key = tool.key
    ? await within(desk.world.clock, tool.timeoutMs, signal, () => tool.key?.(parsed))
    : defaultKey(tool, call.input, parsed);
  const grounds = decision === "ask" ? [guardGround(reason)] : [];
  return {
    call,
    tool,
    tools,
    input: call.input,
    parsed,
    facts,
    grounds,
    key: await sha256(canonical([tool.name, unspelled(key)])),
  };
}

function obstacleTo(desk: Desk, attempt: Attempt, rules: Rule[]): Obstacle | undefined {
  const { state } = desk;
  const { call } = attempt;
  if (!agentHasCase(state) || !isOpen(state, call))
    return saying("cancelled", "Cancelled: the case went to a person. Nothing was done.");
  const { refusedBy, grounds: asked } = judge(rules, attempt, attempt.tools);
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
  const grounds = [...attempt.grounds, ...asked];
  return isWaived(call, grounds) ? undefined : { grounds, rules };
}

/** Takes the business key, unless the write is held or repeats another. */
async function claim(desk: Desk, attempt: Attempt): Promise<Obstacle | undefined> {
  const { call, tool, key } = attempt;
  const [rules, waiting] = await Promise.all([
    desk.rules.fresh(),
    tool.repeatable ? [] : waitingGrounds(desk, call, key),
  ]);
  attempt.grounds.push(...waiting);
  const obstacle = obstacleTo(desk, attempt, rules);
  if (tool.repeatable || (obstacle && "outcome" in obstacle)) return obstacle;

  const { caseId, customerId = null } = desk.state;
  const mine: Claim = { id: idempotencyKey(caseId, call.ref), key, caseId, customerId, at: desk.now };
  const waived = (call.waived ?? [])
    .filter((id) => id.startsWith(DUPLICATE))
    .map((id) => id.slice(DUPLICATE.length));
  const rivals = await (obstacle ? rivalsOf(desk.world.db, mine) : takeClaim(desk.world.db, mine, waived));
  for (const rival of rivals) {
    attempt.grounds.push({
      id: DUPLICATE + rival.id,
      reason: `The same write was already made, or tried, in the last day (case ${rival.caseId}).`,
    });
  }
  return obstacleTo(desk, attempt, rules);
}

/** Returns the rules as they stand once the intent is safe on disk. */
async function logIntent(desk: Desk, { call, facts }: Attempt): Promise<Rule[]> {
  await desk.admit();
  // A takeover has answered the call by now, or else it will leave the call alone.
  if (isOpen(desk.state, call)) desk.commit([{ type: "write.started", ref: call.ref, facts }]);
  await desk.world.sync();
  return desk.rules.fresh();
}

async function send(desk: Desk, attempt: Attempt, rules: Rule[], sends: number): Promise<void> {
  const { call, tool, parsed, facts } = attempt;
  const started = { ...call, started: { attempts: sends, facts } };
  let value: unknown;
  try {
    value = await within(desk.world.clock, tool.timeoutMs, desk.erasureSignal, (signal) => {
      const context = contextFor(desk, started, signal);
      const { identify } = context;
      // A write that learns whose case this is must not slip past that customer's holds, or repeat their write.
      context.identify = async (customerId) => {
        await identify(customerId);
        const rivals = await rivalsOfTaken(
          desk.world.db,
          context.idempotencyKey,
          desk.state.customerId ?? null,
        );
        if (rivals.some(({ id }) => !call.waived?.includes(DUPLICATE + id)))
          throw new Error("The same write was already made, or tried, for this customer in the last day.");
        if (obstacleTo(desk, { ...attempt, call: started }, await desk.rules.fresh()))
          throw new Error("A rule for this customer holds the write.");
      };
      return tool.run(parsed, context);
    });
  } catch (error) {
    // On a later send, "nothing happened" says nothing about the earlier one.
    if (isToolError(error) && sends === 1) {
      finish(desk, call, failure(desk, call, error));
      return releaseClaim(desk, call.ref);
    }
    if (tool.idempotent && !isToolError(error) && sends < MAX_SENDS) throw new TryLater(messageOf(error));
    return declareUnknown(desk, started, messageOf(error));
  }
  finish(desk, call, {
    ...(await present(desk, call.ref, tool, value)),
    ...releasesOf(rules, call, parsed, value),
  });
}

/** After a crash, a time-out or a throw. The tool's guard is not asked again: it might see the first send and say no. */
async function sendAgain(
  desk: Desk,
  call: Call,
  tool: Tool,
  tools: Tool[],
  { attempts, facts }: NonNullable<Call["started"]>,
): Promise<void> {
  if (!tool.idempotent || attempts >= MAX_SENDS)
    return declareUnknown(desk, call, "The case restarted while this write was running.");
  const attempt: Attempt = {
    call,
    tool,
    tools,
    input: call.input,
    parsed: await tool.parse(call.input),
    facts,
    grounds: [],
    key: "",
  };
  const rules = await logIntent(desk, attempt);
  if (obstacleTo(desk, attempt, rules))
    return declareUnknown(
      desk,
      call,
      "It got no answer, and a rule or a takeover now stops it from being sent again.",
    );
  return send(desk, attempt, rules, attempts + 1);
}
