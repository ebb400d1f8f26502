import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonSchema } from "../../src/core/json.ts";

type RecordedTurn =
  | { role: "customer"; text: string }
  | { role: "agent"; text?: string; calls?: { id: string; name: string; input: object }[] }
  | { role: "tool"; id: string; output: string; error?: unknown };

export interface RecordedCall {
  id: string;
  name: string;
  input: object;
  output: string;
  failed: boolean;
}

export interface AgentStep {
  text?: string;
  calls: RecordedCall[];
}

/** A customer's message and the agent's steps, of which the last is a reply. */
interface Exchange {
  message: string;
  steps: AgentStep[];
}

export interface Conversation {
  id: string;
  exchanges: Exchange[];
}

interface ToolDefinition {
  name: string;
  description: string;
  input_schema: JsonSchema;
}

/** The conversations that one agent had. */
export interface Recordings {
  policy: string;
  instructions: string;
  tools: ToolDefinition[];
  conversations: Conversation[];
}

// A turn here starts with a customer and ends in a reply. Many recordings open with the agent's greeting,
// and all stop before its last word, so these two lines are added.
const OPENING = "Hello.";
const CLOSING = "Thank you for contacting us.";

/** τ-bench runs call it, and τ²-bench's definitions no longer list it. */
const THINK: ToolDefinition = {
  name: "think",
  description: "Note a thought. It fetches nothing and changes nothing.",
  input_schema: { type: "object", properties: { thought: { type: "string" } }, required: ["thought"] },
};

export function readRecordings(given: string): Recordings[] {
  const folder = [given, join(given, "support-trajectories")].find((path) =>
    existsSync(join(path, "conversations.jsonl")),
  );
  if (!folder)
    throw new Error(`There is no conversations.jsonl in ${given} or its support-trajectories folder.`);
  const read = (path: string): string => readFileSync(join(folder, path), "utf8");
  const rows: { id: string; policy: string; turns: RecordedTurn[] }[] = read("conversations.jsonl")
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

  return Array.from(
    Map.groupBy(rows, (row) => row.policy),
    ([policy, runs]) => {
      const { domain, text } = JSON.parse(read(`policies/${policy}.json`));
      const tools: ToolDefinition[] = JSON.parse(read(`tools/${domain}.json`));
      const conversations = runs.map(({ id, turns }) => ({ id, exchanges: exchangesOf(turns) }));
      const thinks = conversations.flatMap(callsOf).some(({ name }) => name === THINK.name);
      if (thinks && !tools.some(({ name }) => name === THINK.name)) tools.push(THINK);
      return { policy, instructions: text, tools, conversations };
    },
  );
}

export function callsOf({ exchanges }: Conversation): RecordedCall[] {
  return exchanges.flatMap(({ steps }) => steps.flatMap(({ calls }) => calls));
}

function exchangesOf(turns: RecordedTurn[]): Exchange[] {
  const exchanges: Exchange[] = turns[0]?.role === "customer" ? [] : [{ message: OPENING, steps: [] }];
  for (const [index, turn] of turns.entries()) {
    if (turn.role === "customer") exchanges.push({ message: turn.text, steps: [] });
    if (turn.role !== "agent") continue;
    const calls = (turn.calls ?? []).map((call) => {
      // Ids are reused, so a call's result is the next one with its id.
      const result = turns.slice(index).find((later) => later.role === "tool" && later.id === call.id);
      if (result?.role !== "tool") throw new Error(`The recording has no result for call ${call.id}.`);
      return { ...call, output: result.output, failed: Boolean(result.error) };
    });
    exchanges.at(-1)?.steps.push({ text: turn.text ?? undefined, calls });
  }
  for (const { steps } of exchanges) {
    if (steps.at(-1)?.calls.length !== 0) steps.push({ text: CLOSING, calls: [] });
  }
  return exchanges;
}

/** No recording repeats a call between 5 and 60 times, so this tells the real loops apart with room to spare. */
const LOOP_CALLS = 20;

/** Whether the recorded agent made one call over and over in these steps, always with the same result. */
export function isLoop(steps: AgentStep[]): boolean {
  const calls = steps.flatMap(({ calls }) => calls);
  const alike = Map.groupBy(calls, ({ name, input, output }) => JSON.stringify([name, input, output]));
  return alike.values().some(({ length }) => length >= LOOP_CALLS);
}
