import type Anthropic from "@anthropic-ai/sdk";
import type { ModelDescriptions } from "../define/model.ts";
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

/** Describes a model that thinks, but is sent none of the newer features. */
function older(input: number, output: number, cacheRead: number): ModelFacts {
  const abilities = { systemMessages: false, toolReferences: false, nativeCompaction: false };
  return { ...current(input, output, cacheRead), windowTokens: 200_000, outputTokens: 64_000, ...abilities };
}

const MODELS = new Map<string, ModelFacts>(
  Object.entries({
    "claude-sonnet-5-6": current(2, 10, 0.1),
    "claude-sonnet-5-5": current(2, 10, 0.1),
    "claude-sonnet-5": older(2, 10, 0.2),
    "claude-opus-5-6": current(4, 20, 0.2),
    "claude-opus-5-5": current(4, 20, 0.2),
    "claude-opus-5": current(5, 25, 0.5),
    "claude-fable-5-2": current(8, 40, 0.2),
    "claude-fable-5-1": current(10, 50, 0.25),
    "claude-fable-5": current(10, 50, 1),
    "claude-haiku-5-5": {
      ...current(0.1, 0.5, 0.01),
      longPrices: { input: 0.5, output: 2.5, cacheRead: 0.05 },
    },
    "claude-haiku-4-5": { ...older(1, 5, 0.1), adaptiveThinking: false, tokenScale: OLDER_TOKENIZER_SCALE },
  }),
);

const dearest = (price: keyof Prices): number =>
  Math.max(...[...MODELS.values()].map(({ prices }) => prices[price]));

/** Bedrock, Vertex and gateways put a prefix before a model's name, and a date or a version after it. */
export function plainName(model: string): string {
  return model.replace(/^.*[./](?=claude-)/, "").replace(/([-@]\d{8})?(-v\d+(:\d+)?)?$/, "");
}

/**
 * A model that is not listed gets the highest listed prices, so that a spending limit is reached early. Every
 * Claude since version 4.6 takes adaptive thinking and an effort.
 */
function guessAbout(name: string): ModelFacts {
  const [, major = 0, minor = 0] = name.match(/^claude-[a-z]+-(\d+)(?:-(\d+))?/) ?? [];
  const adaptiveThinking = Number(major) > 4 || (Number(major) === 4 && Number(minor) >= 6);
  return { ...older(dearest("input"), dearest("output"), dearest("cacheRead")), adaptiveThinking };
}

export function isListed(model: string): boolean {
  return MODELS.has(plainName(model));
}

/** What the agent says of a model comes first, then the list, and then a guess from its name. */
export function factsAbout(model: string, descriptions: ModelDescriptions = {}): ModelFacts {
  const { like = model, ...described } = descriptions[model] ?? {};
  const known = MODELS.get(plainName(like)) ?? guessAbout(plainName(like));
  const given = Object.entries(described).filter(([, value]) => value !== undefined);
  return { ...known, ...(described.prices && { longPrices: undefined }), ...Object.fromEntries(given) };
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
export function billed(
  model: string,
  usage: Anthropic.Beta.BetaUsage,
  descriptions?: ModelDescriptions,
): Usage {
  const passes: Counted[] = usage.iterations?.length ? usage.iterations : [usage];
  return passes.map((pass) => priced(factsAbout(model, descriptions), pass)).reduce(addUsage, NO_USAGE);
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
