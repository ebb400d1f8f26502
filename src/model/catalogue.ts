import type Anthropic from "@anthropic-ai/sdk";
import { HOUR_WRITE_PRICE, WRITE_PRICE } from "../log/cache.ts";
import type { Usage } from "../log/content.ts";
import { addUsage, NO_USAGE } from "../log/content.ts";
import { OLDER_TOKENIZER_SCALE } from "../window/tokens.ts";

/** Dollars for a million tokens. */
interface Prices {
  input: number;
  output: number;
  cacheRead: number;
}

export interface ModelFacts {
  prices: Prices;
  /** Prices for a prompt of more than 100,000 tokens, where they differ. */
  longPrices?: Prices;
  windowTokens: number;
  outputTokens: number;
  adaptiveThinking: boolean;
  systemMessages: boolean;
  toolReferences: boolean;
  nativeCompaction: boolean;
  tokenScale: number;
}

function current(input: number, output: number, cacheRead: number): ModelFacts {
  const abilities = {
    adaptiveThinking: true,
    systemMessages: true,
    toolReferences: true,
    nativeCompaction: true,
  };
  return {
    prices: { input, output, cacheRead },
    windowTokens: 1_000_000,
    outputTokens: 128_000,
    tokenScale: 1,
    ...abilities,
  };
}

/** Describes a model that has none of the optional features. */
function plain(input: number, output: number, cacheRead: number): ModelFacts {
  const abilities = {
    adaptiveThinking: false,
    systemMessages: false,
    toolReferences: false,
    nativeCompaction: false,
  };
  return { ...current(input, output, cacheRead), windowTokens: 200_000, outputTokens: 64_000, ...abilities };
}

const MODELS: Record<string, ModelFacts> = {
  "claude-sonnet-5-6": current(2, 10, 0.1),
  "claude-sonnet-5-5": current(2, 10, 0.1),
  "claude-opus-5-6": current(4, 20, 0.2),
  "claude-opus-5-5": current(4, 20, 0.2),
  "claude-fable-5-2": current(8, 40, 0.2),
  "claude-haiku-5-5": {
    ...current(0.1, 0.5, 0.01),
    longPrices: { input: 0.5, output: 2.5, cacheRead: 0.05 },
  },
  "claude-haiku-4-5": { ...plain(1, 5, 0.1), tokenScale: OLDER_TOKENIZER_SCALE },
};

/**
 * A model that is not listed gets the highest prices, so that the spend limit is reached too early and never
 * too late.
 */
const UNLISTED = plain(8, 40, 0.8);

export function factsAbout(model: string): ModelFacts {
  return MODELS[model.replace(/-\d{8}$/, "")] ?? UNLISTED;
}

type Counted = Pick<Anthropic.Beta.BetaUsage, "input_tokens" | "output_tokens"> &
  Partial<
    Pick<
      Anthropic.Beta.BetaUsage,
      "cache_read_input_tokens" | "cache_creation_input_tokens" | "cache_creation"
    >
  >;

function promptTokens(usage: Counted): number {
  return usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
}

/** Adds up the iterations, because the API's top-level usage leaves out the cost of compaction. */
export function billed(model: string, usage: Anthropic.Beta.BetaUsage): Usage {
  const passes: Counted[] = usage.iterations?.length ? usage.iterations : [usage];
  return passes.map((pass) => priced(factsAbout(model), pass)).reduce(addUsage, NO_USAGE);
}

/**
 * The API may make several passes in one request. The window's size is the input of the last one that wrote the
 * reply.
 */
export function sizeOf(usage: Anthropic.Beta.BetaUsage): { windowTokens: number; replyTokens: number } {
  const last: Counted = usage.iterations?.findLast((pass) => pass.type === "message") ?? usage;
  return { windowTokens: promptTokens(last), replyTokens: last.output_tokens };
}

function priced(facts: ModelFacts, pass: Counted): Usage {
  const prices = (promptTokens(pass) > 100_000 && facts.longPrices) || facts.prices;
  const { input_tokens: inputTokens, output_tokens: outputTokens } = pass;
  const cacheReadTokens = pass.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = pass.cache_creation_input_tokens ?? 0;
  const hourTokens = pass.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const asInput = inputTokens + WRITE_PRICE * (cacheWriteTokens - hourTokens) + HOUR_WRITE_PRICE * hourTokens;
  const dollars =
    (asInput * prices.input + cacheReadTokens * prices.cacheRead + outputTokens * prices.output) / 1e6;
  return { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, dollars };
}
