import { z } from "zod";

const dollars = z.number().nonnegative();

export const effort = z.enum(["low", "medium", "high", "xhigh", "max"]);

export type Effort = z.output<typeof effort>;

/** Describes a model that Caseboard does not list, or lists with other prices. */
export interface ModelDescription {
  /** A listed model, from which everything that is left out here is taken. */
  like?: string;
  /** Dollars for a million tokens. */
  prices?: { input: number; output: number; cacheRead: number };
  windowTokens?: number;
  outputTokens?: number;
  /** It takes `thinking: { type: "adaptive" }` and an effort. */
  adaptiveThinking?: boolean;
  /** It takes system messages in the middle of a conversation. */
  systemMessages?: boolean;
  /** It takes deferred tools. */
  toolReferences?: boolean;
  nativeCompaction?: boolean;
}

export const modelDescription = z.strictObject({
  like: z.string().optional(),
  prices: z.strictObject({ input: dollars.positive(), output: dollars, cacheRead: dollars }).optional(),
  windowTokens: z.int().positive().optional(),
  outputTokens: z.int().positive().optional(),
  adaptiveThinking: z.boolean().optional(),
  systemMessages: z.boolean().optional(),
  toolReferences: z.boolean().optional(),
  nativeCompaction: z.boolean().optional(),
});

export type ModelDescriptions = Record<string, ModelDescription>;

/** A client from one of Anthropic's SDKs. The type is loose, because a project has its own copy of the SDK. */
export interface ModelClient {
  beta: { messages: { stream(request: never, options: never): unknown } };
}
