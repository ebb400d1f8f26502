import { asBlocks, type Part, partsOf } from "./blocks.ts";
import { CLEARED_RESULT } from "./clearing.ts";
import type { BlockOf } from "./schema.ts";
import type { Message, Prompt, Reply, ScriptedModel } from "./types.ts";

/** A tool call that the model can still see, with its result. */
export interface ToolExchange {
  id: string;
  name: string;
  input: Record<string, unknown>;
  /** The result's text. A tool reference reads as the tool's name. */
  output: string;
  isError: boolean;
  /** The server cleared the result. */
  cleared: boolean;
}

/** All that can be read in a prompt (system prompt included), a message or a block: calls and results too. */
export function textOf(source: Prompt | Message | Message[] | Part | undefined): string {
  if (source === undefined) return "";
  if (Array.isArray(source)) return lines(source.map(textOf));
  if ("messages" in source) return lines([source.system, textOf(source.messages)]);
  if ("role" in source) return lines(asBlocks(source.content).map(textOf));
  switch (source.type) {
    case "text":
      return source.text;
    case "compaction":
      return source.content ?? "";
    case "document":
      return source.source.type === "text" ? source.source.data : "";
    case "search_result":
      return lines([source.source, source.title, ...source.content.map(textOf)]);
    case "tool_reference":
      return source.tool_name;
    case "tool_use":
    case "server_tool_use":
      return `${source.name} ${JSON.stringify(source.input)}`;
    default:
      return lines(partsOf(source).map(textOf));
  }
}

function lines(texts: string[]): string {
  return texts.filter(Boolean).join("\n");
}

/** The text blocks of the newest user message that has any. Tool results are left out. */
export function lastUserText({ messages }: Pick<Prompt, "messages">): string {
  const said = messages.findLast(
    ({ role, content }) => role === "user" && content.some(({ type }) => type === "text"),
  );
  return lines(said?.content.filter(({ type }) => type === "text").map(textOf) ?? []);
}

/** Every answered call in view, oldest first. */
export function toolExchanges({ messages }: Pick<Prompt, "messages">): ToolExchange[] {
  const calls = new Map<string, BlockOf<"tool_use">>();
  const exchanges: ToolExchange[] = [];
  for (const block of messages.flatMap(({ content }) => content)) {
    if (block.type === "tool_use") calls.set(block.id, block);
    if (block.type !== "tool_result") continue;
    const call = calls.get(block.tool_use_id);
    if (!call) continue;
    const { id, name, input } = call;
    const output = textOf(block);
    exchanges.push({
      id,
      name,
      input,
      output,
      isError: block.is_error ?? false,
      cleared: output === CLEARED_RESULT,
    });
  }
  return exchanges;
}

/** The results of the model's latest reply: none if it made no calls. */
export function lastResults({ messages }: Pick<Prompt, "messages">): ToolExchange[] {
  const lastUser = messages.findLastIndex(({ role }) => role === "user");
  return toolExchanges({ messages: messages.slice(Math.max(0, lastUser - 1)) });
}

/** The helper's calls that a script need not expect: a check passes, and nothing is suggested. */
export const UNSCRIPTED: Record<string, string> = { check: '{"ok":true}', suggestion: '{"suggestion":null}' };
const checkers = new WeakSet<ScriptedModel>();

/**
 * Passes every check of a reply and suggests nothing, unless the model was made by `byKind` with a reply for those.
 * A model that is a plain function would otherwise take them for turns.
 */
export function passingChecks(model: ScriptedModel): ScriptedModel {
  return (prompt) => (!checkers.has(model) && UNSCRIPTED[prompt.kind ?? "turn"]) || model(prompt);
}

/** Plays one step for each turn call (or call of no kind), and passes checks. Any other call, or one too many, is an error. */
export function script(...steps: (Reply | ScriptedModel)[]): ScriptedModel {
  let played = 0;
  return (prompt) => {
    const unscripted = UNSCRIPTED[prompt.kind ?? "turn"];
    if (unscripted) return unscripted;
    if ((prompt.kind ?? "turn") !== "turn")
      throw new Error(`The script has no reply for a ${prompt.kind} call.`);
    const step = steps[played++];
    if (step === undefined) throw new Error(`The script ended after ${steps.length} steps.`);
    return typeof step === "function" ? step(prompt) : step;
  };
}

/** Routes each call by its kind: `byKind({ turn: script(…), summary: "Ada wants a refund." })`. Checks pass by default. */
export function byKind(models: Record<string, Reply | ScriptedModel>): ScriptedModel {
  const routed: ScriptedModel = (prompt) => {
    const model = models[prompt.kind ?? "turn"] ?? UNSCRIPTED[prompt.kind ?? "turn"];
    if (model === undefined) throw new Error(`The script has no reply for a ${prompt.kind} call.`);
    return typeof model === "function" ? model(prompt) : model;
  };
  checkers.add(routed);
  return routed;
}
