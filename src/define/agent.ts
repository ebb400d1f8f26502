import { z } from "zod";
import { checked } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import { DAY_MS, MINUTE_MS } from "../core/limits.ts";
import { isTimeZone } from "../core/time.ts";
import type { HandoffReason } from "../log/handoffs.ts";
import type { Channel, Outlet } from "./channel.ts";
import type { ContextHook, Line, ModeHook, PrefetchHook } from "./hooks.ts";
import { knowledge } from "./knowledge.ts";
import type { McpServer } from "./mcp.ts";
import { effort, type ModelClient, modelDescription } from "./model.ts";
import { type AgentDefinition, ESSENTIAL_TOOLS, type Native, OPTIONAL_TOOLS } from "./settings.ts";
import type { Authenticate } from "./staff.ts";
import { callable, hook, type Tool, type ToolEnv } from "./tool.ts";
import { verify } from "./verify.ts";

/** Each has its file in src/tools/built-in. */
export type BuiltInName = (typeof ESSENTIAL_TOOLS | typeof OPTIONAL_TOOLS)[number];

export const DEFAULT_LINES = {
  handoffMessage: "I am passing this to a colleague, who will reply to you here.",
  cancelledMessage:
    "This case is now closed, and what was waiting for approval has not been done. Write to us again if you still need it.",
  delayMessage: "Sorry, this is taking longer than usual. I have your message, and will reply here.",
};

export function isBuiltInName(name: string): boolean {
  return [...ESSENTIAL_TOOLS, ...OPTIONAL_TOOLS].some((builtIn) => builtIn === name);
}

const positive = z.number().positive();
const whole = z.int().positive();
const text = z.string().regex(/\S/, "Must not be blank");

/** Fills in the trigger. `early` is on by default only when no trigger is named, so a named one is followed exactly. */
function triggeredBy(defaultTokens: number) {
  return <Settings extends { trigger?: number; early?: boolean }>({ trigger, early, ...rest }: Settings) => ({
    trigger: trigger ?? defaultTokens,
    early: early ?? trigger === undefined,
    ...rest,
  });
}

const clear = z
  .strictObject({
    trigger: whole.optional(),
    early: z.boolean().optional(),
    keep: z.int().nonnegative().default(3),
    clearAtLeast: z.int().nonnegative().optional(),
    excludeTools: z.array(z.string()).default([]),
  })
  .transform(triggeredBy(80_000));

const compact = z
  .strictObject({
    trigger: whole.optional(),
    early: z.boolean().optional(),
    keepTokens: z.int().nonnegative().optional(),
    instructions: text.max(8_000).optional(),
  })
  .transform(triggeredBy(100_000));

const native = z.strictObject({
  clear: z.boolean().optional(),
  compact: z.enum(["threshold", "on_demand"]).optional(),
  toolSearch: z.enum(["bm25", "regex"]).optional(),
});

const ALL_NATIVE: Native = { clear: true, compact: "on_demand", toolSearch: "bm25" };

/** Lets the settings be `false`. A union would do that too, but its errors would not name the bad field. */
function orOff<Settings extends z.ZodType>(settings: Settings) {
  return z.preprocess(
    (value: z.input<Settings> | false | undefined) => (value === false ? null : (value ?? {})),
    settings.nullable(),
  );
}

const window = z.strictObject({
  inlineTokens: z.int().min(100).default(4_000),
  clear: orOff(clear).prefault({}),
  compact: orOff(compact).prefault({}),
  native: z
    .preprocess((value: Native | boolean) => (value === true ? ALL_NATIVE : value || {}), native)
    .prefault({}),
});

const DOLLARS_PER_CASE = 10;

const limits = z.strictObject({
  stepsPerTurn: whole.default(100),
  dollarsPerCase: positive.default(DOLLARS_PER_CASE),
  dollarsPerCustomerDay: positive.optional(),
  dollarsPerAnonymousDay: positive.optional(),
  dollarsPerDay: positive.optional(),
  outageMs: positive.default(15 * MINUTE_MS),
  windowTokens: whole.default(200_000),
  subagentsAtOnce: whole.max(12).default(6),
  subagentMs: positive.max(10 * MINUTE_MS).default(3 * MINUTE_MS),
  approvalMs: positive.default(DAY_MS),
  idleCloseMs: positive.default(7 * DAY_MS),
  repliesPerHour: whole.max(1_000).default(30),
});

/** The daily limits rise with `dollarsPerCase`, so that their defaults never stop a single case first. */
function withDailyLimits(given: z.output<typeof limits>) {
  const perCase = Math.max(DOLLARS_PER_CASE, given.dollarsPerCase);
  const { dollarsPerCustomerDay = 2 * perCase, dollarsPerAnonymousDay = 5 * perCase } = given;
  return { ...given, dollarsPerCustomerDay, dollarsPerAnonymousDay };
}

const fromEnv = <Value>() => hook<(env: ToolEnv) => Value>();
const line = <More>() =>
  z.union([text, hook<Line<More>>()], "Expected text that is not blank, or a function");
type Redact = (text: string) => string | Promise<string>;

const isTool = (value: unknown): boolean => isFields(value) && typeof value.parse === "function";

const agent = z
  .strictObject({
    instructions: text,
    tools: z.array(z.custom<Tool>(isTool, "Expected a tool made by defineTool")).default([]),
    builtIns: z.partialRecord(z.enum(OPTIONAL_TOOLS), z.boolean()).default({}),
    knowledge: knowledge.optional(),
    verify: verify.optional(),
    model: text.default("claude-sonnet-5-5"),
    helperModel: text.default("claude-haiku-5-5"),
    fallbackModel: text.optional(),
    models: z.record(z.string(), modelDescription).default({}),
    modelClient: fromEnv<ModelClient>().optional(),
    modelHeaders: fromEnv<Record<string, string>>().optional(),
    effort: effort.optional(),
    context: hook<ContextHook>().optional(),
    prefetch: hook<PrefetchHook>().optional(),
    mode: z
      .union([z.enum(["live", "draft"]), hook<ModeHook>()], 'Expected "live", "draft" or a function')
      .default("live"),
    replies: z.strictObject({ stream: z.boolean().default(false) }).prefault({}),
    handoffMessage: line<{ reason: HandoffReason }>().default(DEFAULT_LINES.handoffMessage),
    cancelledMessage: line().default(DEFAULT_LINES.cancelledMessage),
    delayMessage: line().or(z.literal(false)).default(DEFAULT_LINES.delayMessage),
    timeZone: text.refine(isTimeZone, "Expected a time zone, such as Europe/Berlin").default("UTC"),
    window: window.prefault({}),
    limits: limits.transform(withDailyLimits).prefault({}),
    allowedOrigins: z
      .array(
        z
          .string()
          .refine(
            (origin) => URL.parse(origin)?.origin === origin,
            "Expected an origin, such as https://shop.example",
          ),
      )
      .default([]),
    authenticate: hook<Authenticate>().optional(),
    notCards: z
      .instanceof(RegExp, { error: "Expected a regular expression, such as /^77\\d{14}$/" })
      .optional(),
    redact: hook<Redact>().optional(),
    retentionDays: positive.optional(),
    mcp: fromEnv<McpServer[]>().optional(),
    channels: (
      callable as z.ZodType<(env: ToolEnv) => Outlet[], (env: ToolEnv) => (Channel | Outlet)[]>
    ).optional(),
  } satisfies Record<keyof AgentDefinition, z.ZodType>)
  .superRefine(({ tools, window, mcp }, context) => {
    const reject = (path: PropertyKey[], message: string): void =>
      context.addIssue({ code: "custom", path, message });
    const names = new Set<string>(ESSENTIAL_TOOLS);
    for (const [index, { name }] of tools.entries()) {
      if (names.has(name))
        reject(["tools", index, "name"], `Another tool, or a built-in one, is called ${name}`);
      names.add(name);
    }
    for (const name of window.clear?.excludeTools ?? []) {
      if (!mcp && !names.has(name) && !isBuiltInName(name))
        reject(["window", "clear", "excludeTools"], `No tool is called ${name}`);
    }
    if (window.native.compact === "threshold" && window.compact && window.compact.trigger < 50_000) {
      reject(["window", "compact", "trigger"], "The API's threshold compaction needs at least 50,000");
    }
  });

export type { AgentDefinition, Native };
export type Agent = z.output<typeof agent>;
export type WindowSettings = Agent["window"];

/** Fills in the defaults. A bad definition throws here, so the Worker fails at start and not in a case. */
export function defineAgent(definition: AgentDefinition): Agent {
  return checked(agent, definition satisfies z.input<typeof agent>, "Agent definition");
}
