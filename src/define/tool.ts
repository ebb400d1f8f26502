import { z } from "zod";
import type { Env } from "../core/env.ts";
import { describeIssues } from "../core/errors.ts";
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

type Awaitable<T> = T | Promise<T>;

interface Behaviour<Input> {
  name: string;
  description: string;
  effect: "read" | "write";
  /** The backend honours `idempotencyKey`, so a write whose outcome is unknown may be sent again. */
  idempotent?: boolean;
  /** The same write twice in a day is ordinary, and needs no approval. */
  repeatable?: boolean;
  /** Keep the definition out of the window until `find_tools` returns it. */
  deferred?: boolean;
  /** Never turn the result into a pointer. */
  inline?: boolean;
  timeoutMs?: number;
  /** The fields that `facts` returns, if its source does not show them, so that a misspelt one is rejected. */
  factNames?: readonly string[];
  /** What makes two writes the same business action. By default, the whole input. */
  key?(input: Input): Awaitable<unknown>;
  /** What the model sees of a result that became a pointer, in place of the built-in preview. */
  preview?(result: never): Awaitable<unknown>;
  guard?(input: Input, context: ToolContext): Awaitable<GuardVerdict>;
  /** Values that rules can compare and that the approval card shows, such as an order's total. */
  facts?(input: Input, context: ToolContext): Awaitable<object>;
  run(input: Input, context: ToolContext): unknown;
}

export interface Tool extends Behaviour<unknown>, ToolInput {
  timeoutMs: number;
}

export const BUILT_IN_NAMES = [
  "read_result",
  "recall",
  "write_note",
  "read_notes",
  "find_tools",
  "delegate",
  "hand_off",
] as const;
export type BuiltInName = (typeof BUILT_IN_NAMES)[number];

export const callable = z.custom<() => unknown>(
  (value) => typeof value === "function",
  "Expected a function",
);

/** What may be said of any tool, whether it is defined here or on an MCP server. */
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
  key: callable.optional(),
  preview: callable.optional(),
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

export function defineTool<Input extends z.core.$ZodType>(
  tool: Behaviour<z.output<Input>> & { input: Input },
): Tool;
export function defineTool<Input = Fields>(tool: Behaviour<Input> & { input: JsonSchema }): Tool;
export function defineTool(tool: Behaviour<unknown> & { input: z.core.$ZodType | JsonSchema }): Tool {
  const checked = definition.safeParse(tool);
  if (!checked.success) throw new Error(`Tool ${tool?.name}: ${describeIssues(checked.error)}`);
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
