// Replays recorded Claude conversations and predicts the size of each request from the one before it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  estimateTokens,
  MESSAGE_TOKENS,
  OLDER_TOKENIZER_SCALE,
  TOOL_RESULT_TOKENS,
} from "../src/window/tokens.ts";

const TOLERANCE = 0.05;
const REQUIRED_SHARE = 0.95;

interface AgentTurn {
  role: "agent";
  text?: string;
  calls?: { name: string; input: unknown }[];
  usage?: { input_tokens: number; output_tokens: number };
}
type Turn = AgentTurn | { role: "customer"; text: string } | { role: "tool"; output: string };
interface Conversation {
  model: string;
  turns: Turn[];
}
interface Step {
  model: string;
  /** Relative error of the prediction. */
  error: number;
  /** The same, had all earlier thinking been taken to stay in the window. */
  errorKeepingThinking: number;
}

function addedTokens(turn: Turn): number {
  if (turn.role === "tool") return TOOL_RESULT_TOKENS + estimateTokens(turn.output);
  if (turn.role === "customer") return MESSAGE_TOKENS + estimateTokens(turn.text);
  // A call is wrapped much as a result is.
  const calls = (turn.calls ?? []).map(
    (call) => TOOL_RESULT_TOKENS + estimateTokens(call.name + JSON.stringify(call.input)),
  );
  return calls.reduce((sum, tokens) => sum + tokens, MESSAGE_TOKENS + estimateTokens(turn.text ?? ""));
}

function* stepsOf({ model, turns }: Conversation): Generator<Step> {
  // Sonnet 4.5 drops the thinking of a turn when the customer next writes. The recordings omit the blocks,
  // so their size is taken to be the output that the visible reply does not account for.
  const dropsThinking = model.includes("sonnet-4-5");
  let expected: number | undefined;
  let thinking = 0;
  let dropped = 0;
  for (const turn of turns) {
    const added = addedTokens(turn) * OLDER_TOKENIZER_SCALE;
    if (turn.role === "agent" && turn.usage) {
      const { input_tokens: actual, output_tokens: output } = turn.usage;
      if (expected !== undefined) {
        yield {
          model,
          error: (expected - dropped) / actual - 1,
          errorKeepingThinking: expected / actual - 1,
        };
      }
      expected = actual + output;
      dropped = 0;
      if (dropsThinking) thinking += Math.max(0, output - added);
      continue;
    }
    if (expected !== undefined) expected += added;
    if (turn.role === "customer") {
      dropped += thinking;
      thinking = 0;
    }
  }
}

const shareWithin = (errors: number[]): number =>
  errors.filter((error) => Math.abs(error) <= TOLERANCE).length / errors.length;
const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;

function figures(steps: Step[]): Record<string, string | number> {
  const errors = steps.map((step) => Math.abs(step.error)).sort((a, b) => a - b);
  const quantile = (share: number): string => percent(errors[Math.ceil(share * errors.length) - 1] ?? 0);
  return {
    steps: steps.length,
    "within 5%": percent(shareWithin(errors)),
    "median error": quantile(0.5),
    p95: quantile(0.95),
    worst: quantile(1),
    "within 5%, thinking kept": percent(shareWithin(steps.map((step) => step.errorKeepingThinking))),
  };
}

const folder = process.argv[2];
const file = ["support-trajectories/conversations.jsonl", "conversations.jsonl"]
  .map((name) => join(folder ?? "", name))
  .find(existsSync);
if (!folder || !file) {
  console.error("Usage: check-counting.ts DIR, where DIR holds support-trajectories/conversations.jsonl");
  process.exit(2);
}

const steps = readFileSync(file, "utf8")
  .split("\n")
  .filter((line) => line.trim())
  .map((line): Conversation => JSON.parse(line))
  .filter((conversation) => conversation.model.startsWith("claude"))
  .flatMap((conversation) => [...stepsOf(conversation)]);
const groups = [...Map.groupBy(steps, (step) => step.model), ["all", steps] as const];
console.table(Object.fromEntries(groups.map(([name, group]) => [name, figures(group)])));

if (!(shareWithin(steps.map((step) => step.error)) >= REQUIRED_SHARE)) {
  console.error(
    `Fewer than ${percent(REQUIRED_SHARE)} of ${steps.length} steps are within ${percent(TOLERANCE)}.`,
  );
  process.exit(1);
}
