import { z } from "zod";
import type { Env } from "../core/env.ts";
import { checked } from "../core/errors.ts";
import type { JsonSchema } from "../core/json.ts";
import { type Fields, isFields } from "../core/json.ts";
import { MINUTE_MS } from "../core/limits.ts";
import { fromJsonSchema, fromZod, type ToolInput } from "./tool-input.ts";

export { isToolError, ToolError } from "../core/errors.ts";

/** Add a project's own bindings with `declare module "caseboard" { interface ToolEnv { … } }`. */
export interface ToolEnv extends Env {}

export interface ToolContext {
  env: ToolEnv;
  caseId: string;
  /** Undefined until the case is identified. */
  customerId: string | undefined;
  /** What the case was opened with. Only the service key can set it, and the model does not see it. */
  metadata: Fields;
  /** The same on every attempt at one call. Pass it to the backend. */
  idempotencyKey: string;
  /** Pass it to `fetch`, so that a call which times out is stopped. */
  signal: AbortSignal;
  /** Ties an anonymous case to a customer, once. Their rules and notes apply from then on. */
  identify(customerId: string): Promise<void>;
}

export interface GuardVerdict {
  decision: "allow" | "deny" | "ask";
  reason?: string;
}

export const allow = (): GuardVerdict => ({ decision: "allow" });
export const deny = (reason: string): GuardVerdict => ({ decision: "deny", reason });
export const ask = (reason: string): GuardVerdict => ({ decision: "ask", reason });

export type Awaitable<T> = T | Promise<T>;

/** A customer's id, or nothing if there is no such customer. */
export type Whose = Awaitable<string | number | null | undefined>;

interface Behaviour<Input, Result, Facts> {
  /** Up to 64 letters, digits, `_` or `-`. */
  name: string;
  description: string;
  /** Keep the definition out of the window until `find_tools` returns it. */
  deferred?: boolean;
  /** Show the model a large result whole, as long as it takes at most half the window. */
  inline?: boolean;
  /** For each of the tool's functions. By default 30 s, and at most ten minutes. */
  timeoutMs?: number;
  /** The fields that `facts` returns. With them, a rule that misspells one is rejected when it is placed. */
  factNames?: readonly FactName<NoInfer<Facts>>[];
  /** The facts that may change between a card and its write. A change in any other brings a new card. */
  volatileFacts?: readonly FactName<NoInfer<Facts>>[];
  /** Whose thing the input names. Anyone else is refused before the guard, the facts, any card and the run. */
  owner?(input: Input, context: ToolContext & { customerId: string }): Whose;
  /** Gives `allow()`, `deny(reason)` or `ask(reason)` before each call. If it throws, the tool does not run. */
  guard?(input: Input, context: ToolContext): Awaitable<GuardVerdict>;
  /** Values that rules can compare and that the approval card shows, such as an order's total. */
  facts?(input: Input, context: ToolContext): Awaitable<Facts>;
  /** Returns JSON, text or bytes, up to 24 MB. Throw a `ToolError` only when you are sure that nothing happened. */
  run(input: Input, context: ToolContext): Result;
  /** What the model sees of a result that became a pointer, in place of the built-in preview. It has 5 s. */
  preview?(result: Awaited<Result>): Awaitable<unknown>;
}

/** A field of what `facts` returns, or a dotted path that starts with one. If that type has no known fields, any name passes. */
type FactName<Facts> = [KeyOf<Facts>] extends [never] ? string : KeyOf<Facts> | `${KeyOf<Facts>}.${string}`;
type KeyOf<Facts> = Facts extends unknown ? keyof Facts & string : never;

interface WriteOptions<Input> {
  /** The backend honours `idempotencyKey`, so a write whose outcome is unknown may be sent again. */
  idempotent?: boolean;
  /** The same write twice in a day is ordinary, and needs no approval. */
  repeatable?: boolean;
  /** What makes two writes the same business action. By default, the whole input. */
  key?(input: Input): Awaitable<unknown>;
}

type Effect<Input> = { effect: "read" } | ({ effect: "write" } & WriteOptions<Input>);

export interface Tool extends Behaviour<unknown, unknown, object>, WriteOptions<unknown>, ToolInput {
  effect: "read" | "write";
  timeoutMs: number;
}

export const callable = z.custom<() => unknown>(
  (value) => typeof value === "function",
  "Expected a function",
);

/** The schema of a setting that is a function. Only its being a function is checked, and its type is taken on trust. */
export const hook = <Hook>(): z.ZodType<Hook, Hook> => callable as z.ZodType as z.ZodType<Hook, Hook>;

/** The optional fields of any tool, whether it is defined here or on an MCP server. */
export const toolOptions = {
  idempotent: z.boolean().optional(),
  repeatable: z.boolean().optional(),
  deferred: z.boolean().optional(),
  inline: z.boolean().optional(),
  timeoutMs: z
    .number()
    .positive()
    .max(10 * MINUTE_MS)
    .optional(),
  factNames: z.array(z.string()).optional(),
  volatileFacts: z.array(z.string()).optional(),
  key: callable.optional(),
  preview: callable.optional(),
  owner: callable.optional(),
  guard: callable.optional(),
  facts: callable.optional(),
};

const definition = z.strictObject({
  name: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/, "Use 1 to 64 letters, digits, _ or -"),
  description: z.string(),
  input: z.custom(isFields, "Expected a zod object or a JSON Schema"),
  effect: z.enum(["read", "write"]),
  run: callable,
  ...toolOptions,
});

// biome-ignore lint/suspicious/noExplicitAny: naming the input's type makes TypeScript stop inferring the others.
type Unchecked = any;

export function defineTool<Input extends z.core.$ZodType, Result = Unchecked, Facts extends object = object>(
  tool: Behaviour<z.output<Input>, Result, Facts> & Effect<z.output<Input>> & { input: Input },
): Tool;
export function defineTool<Input = Fields, Result = Unchecked, Facts extends object = object>(
  tool: Behaviour<Input, Result, Facts> & Effect<Input> & { input: JsonSchema },
): Tool;
export function defineTool(
  tool: Behaviour<unknown, unknown, object> & Effect<unknown> & { input: z.core.$ZodType | JsonSchema },
): Tool {
  checked(definition, tool, `Tool ${tool?.name}`);
  const { input, ...behaviour } = tool;
  if ("_def" in input && !("_zod" in input))
    throw new Error(`Tool ${tool.name}: input: Expected zod 4, not 3`);
  const { schema, parse } = input instanceof z.core.$ZodType ? fromZod(input) : fromJsonSchema(input);
  if (schema.type !== "object" || schema.oneOf || schema.anyOf || schema.allOf) {
    throw new Error(`Tool ${tool.name}: input: The API takes only a plain object schema at the top level`);
  }
  const { $schema: _, ...sent } = schema;
  return { ...behaviour, timeoutMs: tool.timeoutMs ?? 30_000, schema: sent, parse };
}
