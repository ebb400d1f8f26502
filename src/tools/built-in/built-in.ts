import type { z } from "zod";
import type { Env } from "../../core/env.ts";
import type { Fields } from "../../core/json.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import type { Clock, Sql } from "../../core/ports.ts";
import type { Agent, BuiltInName } from "../../define/agent.ts";
import type { Awaitable, Tool, ToolContext } from "../../define/tool.ts";
import { defineTool } from "../../define/tool.ts";
import type { Attachment, Part } from "../../log/content.ts";
import type { Answer, CaseEvent, ResultTraits } from "../../log/events.ts";
import type { Call, CaseState } from "../../log/state.ts";
import type { Source } from "../../results/read/source.ts";
import type { Archive } from "../../results/recall/passages.ts";
import type { Database } from "../../store/database.ts";
import type { Toolbox } from "../toolbox.ts";

/** How the engine treats a built-in tool. The engine asks these, and never the tool's name. */
export interface Traits {
  /** It changes the case, so it never runs beside another call. */
  runsAlone?: true;
  /** Its result tells the model nothing new, so words beside the call are the reply once it has succeeded. */
  closesTurn?: true;
  /** It may identify the customer, so it goes before the other calls of its step. */
  identifies?: true;
  /** How many of its calls may run side by side. */
  atOnce?(agent: Agent): number;
  /** The engine waits for it to end, and does not give it up at a time limit or a takeover. */
  isSeenThrough?: true;
  /** A subagent may call it too. */
  forSubagents?: true;
  /** It leaves out what the window holds already, so the API must not clear its results behind the runtime's back. */
  tracksWindow?: true;
  /** The input with which it is worth calling for a customer's message before the model is asked, if there is one. */
  foresee?(text: string, workbench: Workbench): Promise<Fields | undefined>;
  /** The model cites its results. */
  isCited?: true;
  /** Whether this deployment has a use for it. By default, it has. */
  isOffered?(deployment: { agent: Agent; needsToolSearch: boolean }): boolean;
  result?: ResultTraits;
}

/** The case, as a built-in tool may use it during one call. */
export interface Workbench {
  readonly agent: Agent;
  readonly env: Env;
  readonly db: Database;
  /** The case's own storage. It throws once the case is erased, so that nothing is put back. */
  readonly sql: Sql;
  readonly state: CaseState;
  readonly now: number;
  readonly clock: Clock;
  readonly call: Call;
  readonly toolbox: Toolbox;
  readonly archive: Archive;
  readonly pageTokens: number;
  /** The most that this call may add to the window. */
  readonly roomTokens: number;
  /** The results that the caller has in its window. A subagent has a window of its own. */
  readonly shown: Part[];
  /** Aborted when the call is given up. */
  readonly signal: AbortSignal;
  readonly erasureSignal: AbortSignal;
  sourceOf(ref: string): Source | undefined;
  /** Only a file that the customer may see, or that a tool returned. */
  attachmentOf(ref: string): Attachment | undefined;
  /** Shows a value as the result of a project's tool is shown: whole, or as a pointer. */
  present(value: unknown): Promise<Answer>;
  /** It says whether the call was still waiting. */
  withdraw(ref: string): boolean;
  /** Calls a function of the project's, within the call budget and a time limit. */
  callProject<Result>(work: (context: Omit<ToolContext, "identify">) => Awaitable<Result>): Promise<Result>;
  identify: ToolContext["identify"];
  runSubagent(task: string, refs: string[]): Promise<Answer>;
}

export interface BuiltInAnswer extends Answer {
  /** These are committed together with the answer. */
  events?: CaseEvent[];
  /** Once the call is answered, the case goes to a person for this reason. */
  handOffFor?: string;
}

export interface BuiltIn extends Omit<Tool, "run"> {
  name: BuiltInName;
  traits: Traits;
  run(input: unknown, workbench: Workbench): Promise<BuiltInAnswer>;
}

/** Every case pays for a built-in's description and schema in every request, so keep them short. */
export function defineBuiltIn<Input extends z.ZodObject>({
  traits = {},
  run,
  ...definition
}: {
  name: BuiltInName;
  description: string;
  input: Input;
  traits?: Traits;
  timeoutMs?: number;
  run(input: z.output<Input>, workbench: Workbench): Promise<BuiltInAnswer>;
}): BuiltIn {
  // Rules hold only a project's writes, so to them every built-in is a read.
  const tool = defineTool({ timeoutMs: 2 * MINUTE_MS, ...definition, effect: "read", run() {} });
  return { ...tool, name: definition.name, traits, run };
}

export function done(content: Part[] | string): Answer {
  return {
    outcome: "done",
    content: typeof content === "string" ? [{ type: "text", text: content }] : content,
  };
}
