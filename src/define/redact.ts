import { mapStrings } from "../core/json.ts";
import { maskCards, maskData } from "../text/cards/mask.ts";
import type { Agent } from "./agent.ts";

type Redactor = Pick<Agent, "redact" | "notCards">;

/** Makes a text fit to store: masks its card numbers, and then runs the agent's `redact` on it. */
export function redact(agent: Redactor, text: string): Promise<string> {
  return runHook(agent, maskCards(text, agent.notCards));
}

/** Does what `redact` does, to every string in JSON data. */
export async function redactData<Data>(agent: Redactor, data: Data): Promise<Data> {
  const masked = maskData(data, agent.notCards);
  if (!agent.redact || masked === undefined) return masked;
  const redacted = new Map<string, string>();
  for (const text of stringsIn(masked)) redacted.set(text, await runHook(agent, text));
  return mapStrings(masked, (text) => redacted.get(text) as string);
}

function stringsIn(data: unknown): string[] {
  if (typeof data === "string") return [data];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(stringsIn) : [];
}

/** If the hook fails, so does the request, since storing the text as it came would leak what the hook removes. */
async function runHook({ redact: hook }: Redactor, text: string): Promise<string> {
  if (!hook || text === "") return text;
  const result: unknown = await hook(text);
  if (typeof result !== "string") throw new TypeError("The agent's redact must return a string.");
  return result.toWellFormed();
}
