// What a recorded request needs before the simulator can take it.
import {
  type MessagesRequest,
  MODELS,
  type ModelSpec,
  type Simulator,
} from "../../src/kit/simulator/index.ts";
import { BETA } from "../../src/kit/simulator/parse.ts";

const haiku = MODELS["claude-haiku-4-5"];
const claude4: ModelSpec = { ...haiku, minCachedTokens: 1024, toolPromptTokens: 315 };
const claude45: ModelSpec = { ...haiku, minCachedTokens: 1024, toolReferences: true };
const claude46: ModelSpec = {
  ...claude45,
  windowTokens: 1_000_000,
  thinking: ["disabled", "enabled", "adaptive"],
  efforts: ["low", "medium", "high", "max"],
  keepsThinking: true,
  compaction: true,
};
const claude48: ModelSpec = { ...MODELS["claude-sonnet-5"], systemMessages: true };

/** The recordings predate the simulator's models. Prices play no part here. */
export const EARLIER_MODELS: Record<string, ModelSpec> = {
  "claude-3-7-sonnet-latest": claude4,
  "claude-3-7-sonnet-20250219": claude4,
  "claude-sonnet-4-0": claude4,
  "claude-sonnet-4-20250514": claude4,
  "claude-sonnet-4-5": claude45,
  "claude-sonnet-4-5-20250929": claude45,
  "claude-sonnet-4-6": claude46,
  "claude-opus-4-6": claude46,
  "claude-opus-4-7": { ...claude48, toolPromptTokens: 675 },
  "claude-opus-4-8": claude48,
  "claude-opus-5": claude48,
};

export function post(
  simulator: Simulator,
  endpoint: string,
  body: object,
  headers: object = {},
): Promise<Response> {
  return simulator.fetch(
    new Request(`http://simulator/v1/${endpoint.replace(/^\/?v1\//, "")}`, {
      method: "POST",
      headers: { "x-api-key": "test", "anthropic-version": "2023-06-01", ...headers },
      body: JSON.stringify(body),
    }),
  );
}

export function betasFor(request: MessagesRequest): string[] {
  const sent = JSON.stringify(request);
  const needs = {
    [BETA.thresholdCompaction]: /"type":"compact(_20260112|ion)"/,
    [BETA.clearing]: /"type":"clear_(tool_uses|thinking)_/,
    [BETA.toolChanges]: /"type":"tool_(addition|removal)"/,
  };
  return Object.keys(needs).filter((beta) => needs[beta]?.test(sent));
}
