import type { Rule } from "../../core/rule.ts";
import type { Tool } from "../../define/tool.ts";
import type { ToolAnswered } from "../../log/events.ts";
import type { Call } from "../../log/state.ts";
import { type Ground, releasedBy } from "../../rules/judge.ts";
import type { Desk } from "../journal.ts";
import { isWaived } from "../writes/approvals.ts";
import type { Ending } from "./answers.ts";
import { consultGuard, failure, invoke, refusal } from "./invoke.ts";
import { present } from "./results.ts";

export function guardGround(reason: string): Ground {
  return { id: `guard:${reason}`, reason };
}

/** `rules` were read before the call started, so a check that began before a hold cannot release it. */
export function releasesOf(
  rules: Rule[],
  { tool, input }: Call,
  parsed: unknown,
  value: unknown,
): Pick<ToolAnswered, "releases"> {
  const result = (): unknown => {
    try {
      return typeof value === "string" ? JSON.parse(value) : value;
    } catch {
      return value;
    }
  };
  // A rule names the fields as the model gives them, and the schema may rename or respell them.
  const met = new Set([input, parsed].flatMap((form) => releasedBy(rules, tool, form, result)));
  const releases = [...met].map(({ id, version }) => ({ id, version }));
  return releases.length > 0 ? { releases } : {};
}

/** Runs one of the project's read tools, for the agent or a subagent. A Ground means that its guard wants a person. */
export async function runRead(
  desk: Desk,
  call: Call,
  tool: Tool,
  signal: AbortSignal,
): Promise<Ending | Ground> {
  try {
    const parsed = await tool.parse(call.input);
    const { decision, reason } = await consultGuard(desk, call, tool, parsed, signal);
    if (decision === "deny") return refusal(reason);
    if (decision === "ask" && !isWaived(call, [guardGround(reason)])) return guardGround(reason);
    const rules = (await desk.rules.recent()) ?? [];
    const value = await invoke(desk, call, tool, signal, (context) => tool.run(parsed, context));
    return { ...(await present(desk, call.ref, tool, value)), ...releasesOf(rules, call, parsed, value) };
  } catch (error) {
    return failure(desk, call, error);
  }
}
