import { z } from "zod";

const dollars = z.number().nonnegative();

export const effort = z.enum(["low", "medium", "high", "xhigh", "max"]);

/** Describes a model that Caseboard does not list, or lists with other prices. */
export const modelDescription = z.strictObject({
  /** A listed model, from which everything that is left out here is taken. */
  like: z.string().optional(),
  /** Dollars for a million tokens. */
  prices: z.strictObject({ input: dollars.positive(), output: dollars, cacheRead: dollars }).optional(),
  windowTokens: z.int().positive().optional(),
  outputTokens: z.int().positive().optional(),
  /** It takes `thinking: { type: "adaptive" }` and an effort. */
  adaptiveThinking: z.boolean().optional(),
  /** It takes system messages in the middle of a conversation. */
  systemMessages: z.boolean().optional(),
  /** It takes deferred tools. */
  toolReferences: z.boolean().optional(),
  nativeCompaction: z.boolean().optional(),
});

export type ModelDescription = z.output<typeof modelDescription>;
export type ModelDescriptions = Record<string, ModelDescription>;

/** A client from one of Anthropic's SDKs. The type is loose, because a project has its own copy of the SDK. */
export interface ModelClient {
  beta: { messages: { stream(request: never, options: never): unknown } };
}
