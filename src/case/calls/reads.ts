import { jsonIn } from "../../core/json.ts";
import type { Rule } from "../../core/rule.ts";
import type { Tool } from "../../define/tool.ts";
import type { Answer, ToolAnswered } from "../../log/events.ts";
import { inWords, labelOf } from "../../log/label.ts";
import type { Call } from "../../log/state.ts";
import { MAX_RESULT_BYTES } from "../../results/preview/pointer.ts";
import { mayRun } from "../../rules/approved.ts";
import { type Explained, releasedBy } from "../../rules/judge.ts";
import { nearlyMeets } from "../../rules/values.ts";
import { sum } from "../../window/size.ts";
import type { Engine } from "../engine.ts";
import { roomForResult } from "../memory.ts";
import { consultToolGuard, failure, invoke, refusal } from "./invoke.ts";
import { present } from "./results.ts";
import { checkReturned } from "./returned.ts";

export function toolGuardAsks(reason: string): Explained {
  return { concern: { kind: "guard", reason }, reason };
}

/**
 * `rules` were read before the call started, so a check that began before a hold cannot release it. Nor can a check that
 * passed for another spelling of what the rule names. Only a person can say that the two are the same, so staff are told.
 */
export function releasesOf(
  { journal }: Engine,
  rules: Rule[],
  call: Call,
  parsed: unknown,
  value: unknown,
): Pick<ToolAnswered, "releases"> {
  const result = (): unknown => (typeof value === "string" ? (jsonIn(value) ?? value) : value);
  // A rule names the fields as the model gives them, and the schema may rename or respell them.
  const metBy = (isSame?: typeof nearlyMeets): Set<Rule> =>
    new Set([call.input, parsed].flatMap((form) => releasedBy(rules, call.tool, form, result, isSame)));
  const met = metBy();
  for (const { text } of metBy(nearlyMeets).difference(met)) {
    const alert = `This check passed, but a value is not spelled exactly as its rule has it: ${inWords(labelOf(call))}
If it is the check that was meant, release the rule, which still holds: ${text}`;
    journal.commit([{ type: "staff.alerted", text: alert }]);
  }
  const releases = [...met].map(({ id, version }) => ({ id, version }));
  return releases.length > 0 ? { releases } : {};
}

/** Runs one of the project's read tools, for the agent, a subagent or `prefetch`. It gives a concern if the tool's guard asks for a person. */
export async function runRead(
  engine: Engine,
  call: Call,
  tool: Tool,
  signal: AbortSignal,
  onValue?: (value: unknown) => void,
): Promise<Answer | Explained> {
  try {
    const parsed = await tool.parse(call.input);
    const [{ decision, reason }, rules = []] = await Promise.all([
      consultToolGuard(engine, call, tool, parsed, signal),
      engine.rules.recent(),
    ]);
    if (decision === "deny") return refusal(reason);
    if (
      decision === "ask" &&
      !mayRun(call.approved, { facts: {}, concerns: [toolGuardAsks(reason).concern] })
    )
      return toolGuardAsks(reason);
    return await readWithRoom(engine, call, tool, parsed, rules, signal, onValue);
  } catch (error) {
    return failure(engine, call, error);
  }
}

/** Runs the tool once the isolate has room for its result, and holds that room until the result is stored. */
async function readWithRoom(
  engine: Engine,
  call: Call,
  tool: Tool,
  parsed: unknown,
  rules: Rule[],
  signal: AbortSignal,
  onValue?: (value: unknown) => void,
): Promise<Answer> {
  const room = await roomForResult(engine, tool, signal);
  let answer: Answer | undefined;
  try {
    const value = await invoke(engine, call, tool, "run", parsed, signal);
    room.arrived();
    checkReturned(value);
    onValue?.(value);
    answer = await present(engine, call.ref, tool, value);
    return { ...answer, ...releasesOf(engine, rules, call, parsed, value) };
  } finally {
    room.leave(answer && bytesOf(answer));
  }
}

/** A result that could not be shown or stored is taken to have been as large as any may be. */
function bytesOf({ outcome, blob, content }: Answer): number {
  if (outcome !== "done") return MAX_RESULT_BYTES;
  return (
    (blob?.bytes ?? 0) + sum(content, (part) => (part.type === "attachment" ? part.attachment.bytes : 0))
  );
}
