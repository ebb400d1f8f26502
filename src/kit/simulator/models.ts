import type { Effort, ThinkingType } from "./schema.ts";

export interface TokenUsage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  cache_creation: { ephemeral_5m_input_tokens: number; ephemeral_1h_input_tokens: number };
}

/** Dollars per million tokens. */
export interface Prices {
  input: number;
  output: number;
  write5m: number;
  write1h: number;
  read: number;
}

export interface ModelSpec {
  prices: Prices;
  longPrompt?: { aboveTokens: number; prices: Prices };
  windowTokens: number;
  maxOutputTokens: number;
  minCachedTokens: number;
  charsPerToken: number;
  /** The hidden prompt that comes with defining any tool. */
  toolPromptTokens: number;
  /** The kinds of thinking that the model accepts. The first applies when a request leaves `thinking` out. */
  thinking: [ThinkingType, ...ThinkingType[]];
  efforts: Effort[];
  defaultEffort?: Effort;
  bindsThinking: boolean;
  /** Whether thinking from earlier turns stays in the prompt. */
  keepsThinking: boolean;
  systemMessages: boolean;
  toolReferences: boolean;
  forcedTools: boolean;
  compaction: boolean;
  /** `temperature` and its kin, which also need the 2023 API version. */
  sampling: boolean;
}

function prices(input: number, output: number, read: number): Prices {
  return { input, output, read, write5m: input * 1.25, write1h: input * 2 };
}

const current: Omit<ModelSpec, "prices"> = {
  windowTokens: 1_000_000,
  maxOutputTokens: 128_000,
  minCachedTokens: 512,
  charsPerToken: 2.5,
  // These figures were recorded on Opus 4.8, the newest model with a public count.
  toolPromptTokens: 290,
  thinking: ["adaptive"],
  efforts: ["low", "medium", "high", "xhigh", "max"],
  defaultEffort: "medium",
  bindsThinking: true,
  keepsThinking: true,
  systemMessages: true,
  toolReferences: true,
  forcedTools: false,
  compaction: true,
  sampling: false,
};

const haiku45: ModelSpec = {
  prices: prices(1, 5, 0.1),
  windowTokens: 200_000,
  maxOutputTokens: 64_000,
  minCachedTokens: 4096,
  charsPerToken: 3.6,
  toolPromptTokens: 500,
  thinking: ["disabled", "enabled"],
  efforts: [],
  bindsThinking: false,
  keepsThinking: false,
  systemMessages: false,
  toolReferences: false,
  forcedTools: true,
  compaction: false,
  sampling: true,
};

export const MODELS = {
  "claude-sonnet-5-6": { ...current, prices: prices(2, 10, 0.1) },
  "claude-sonnet-5-5": {
    ...current,
    prices: prices(2, 10, 0.1),
    defaultEffort: "high",
    thinking: ["adaptive", "between_tools"],
  },
  "claude-opus-5-6": { ...current, prices: prices(4, 20, 0.2) },
  "claude-opus-5-5": { ...current, prices: prices(4, 20, 0.2) },
  "claude-fable-5-2": { ...current, prices: prices(8, 40, 0.2), defaultEffort: "high" },
  "claude-haiku-5-5": {
    ...current,
    prices: prices(0.1, 0.5, 0.01),
    longPrompt: { aboveTokens: 100_000, prices: prices(0.5, 2.5, 0.05) },
    thinking: ["adaptive", "disabled"],
    forcedTools: true,
  },
  // This model's prices are assumed to be Sonnet 5.5's at launch, and its cache minimum that of earlier
  // Sonnets.
  "claude-sonnet-5": {
    ...current,
    prices: prices(2, 10, 0.2),
    minCachedTokens: 1024,
    defaultEffort: "high",
    thinking: ["adaptive", "disabled"],
    bindsThinking: false,
    systemMessages: false,
    forcedTools: true,
  },
  "claude-haiku-4-5": haiku45,
  "claude-haiku-4-5-20251001": haiku45,
} satisfies Record<string, ModelSpec>;

export function specOf(model: string | ModelSpec): ModelSpec {
  if (typeof model !== "string") return model;
  if (!Object.hasOwn(MODELS, model)) throw new Error(`The simulator has no model named ${model}.`);
  return MODELS[model as keyof typeof MODELS];
}

export function promptTokensOf(usage: TokenUsage): number {
  return usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
}

/** The price of one iteration. A response's top-level usage leaves compaction out. */
export function dollarsFor(usage: TokenUsage, model: string | ModelSpec): number {
  const { prices, longPrompt } = specOf(model);
  const rate = longPrompt && promptTokensOf(usage) > longPrompt.aboveTokens ? longPrompt.prices : prices;
  const microdollars =
    usage.input_tokens * rate.input +
    usage.output_tokens * rate.output +
    usage.cache_read_input_tokens * rate.read +
    usage.cache_creation.ephemeral_5m_input_tokens * rate.write5m +
    usage.cache_creation.ephemeral_1h_input_tokens * rate.write1h;
  return microdollars / 1e6;
}
