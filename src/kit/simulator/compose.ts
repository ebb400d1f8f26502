import { charBoundary } from "../../core/text.ts";
import type { Accepted } from "./accept.ts";
import { isThinking } from "./blocks.ts";
import { citationOf } from "./citations.ts";
import { conforms } from "./grammar.ts";
import type { Block } from "./schema.ts";
import { searchTools } from "./search.ts";
import { forcesTool, thinkingOptionsOf, thinkingTypeOf } from "./settings.ts";
import { blockTokens, countTokens } from "./tokens.ts";
import type { ReplyParts } from "./types.ts";

const THOUGHT = "Working out the next step from the conversation so far.";
const END_OF_TURN_TOKENS = 3;

export interface Composing {
  request: Accepted;
  addThinking: boolean;
  roomTokens: number;
  newId(prefix: string): string;
}

export interface Composed {
  blocks: Block[];
  tokens: number;
  stopReason: string;
  stopSequence?: string;
}

/** Turns a script's reply into what the API would let through: constrained, cut to size and signed. */
export function compose(reply: ReplyParts, composing: Composing): Composed {
  const { request, roomTokens, newId } = composing;
  const { spec, binding } = request;
  const { blocks: spoken, stopSequence } = untilStopSequence(blocksOf(reply, composing), request);
  const spokenTokens = spoken.reduce(
    (sum, block) => sum + outputTokensOf(block, request),
    END_OF_TURN_TOKENS,
  );
  const paddingTokens = Math.max(0, (reply.outputTokens ?? 0) - spokenTokens);
  const thought = thoughtFor(reply, spoken, composing);

  const blocks: Block[] = [];
  let tokens = 0;
  for (const whole of thought ? [thought, ...spoken] : spoken) {
    const size =
      whole === thought ? paddingTokens || countTokens(THOUGHT, spec) : outputTokensOf(whole, request);
    const left = roomTokens - tokens;
    const block = size > left ? cutShort(whole, left / size) : whole;
    if (block && isThinking(block)) {
      blocks.push(binding.signThinking(block, newId("th"), Math.min(size, left)));
    } else if (block) {
      binding.append("assistant", block);
      blocks.push(block);
    }
    if (size > left) return { blocks, tokens: roomTokens, stopReason: "max_tokens" };
    tokens += size;
  }
  tokens += thought ? 0 : paddingTokens;
  if (tokens > roomTokens) return { blocks, tokens: roomTokens, stopReason: "max_tokens" };
  const stopReason = reply.stopReason ?? (stopSequence ? "stop_sequence" : naturalStop(spoken, request));
  return { blocks, tokens: Math.min(roomTokens, tokens + END_OF_TURN_TOKENS), stopReason, stopSequence };
}

function outputTokensOf(block: Block, { spec }: Accepted): number {
  if (block.type === "tool_search_tool_result") return 0;
  if (isThinking(block)) return countTokens((block.type === "thinking" && block.thinking) || THOUGHT, spec);
  return blockTokens(block, spec);
}

function blocksOf(reply: ReplyParts, { request: { body, entries }, newId }: Composing): Block[] {
  const blocks = [...(reply.content ?? [])] as Block[];
  const citations = reply.cites?.map((source) => citationOf(entries, source));
  if (reply.text) blocks.push({ type: "text", text: reply.text, ...(citations?.length && { citations }) });
  const choice = body.tool_choice;
  if (choice?.type === "none") return blocks.filter(({ type }) => type !== "tool_use");
  if (reply.search !== undefined)
    blocks.push(...searchTools(body.tools ?? [], reply.search, newId("srvtoolu")));
  for (const { id, name, input } of reply.calls?.slice(
    0,
    choice?.disable_parallel_tool_use ? 1 : undefined,
  ) ?? []) {
    // The input goes through JSON, so that it is signed in the form that the client will receive.
    const sent = JSON.parse(JSON.stringify(input));
    blocks.push({
      type: "tool_use",
      id: id ?? newId("toolu"),
      name,
      input: sent,
      caller: { type: "direct" },
    });
  }
  const obeys = (block: Block): boolean =>
    "name" in block && (choice?.type !== "tool" || block.name === choice.name);
  if (forcesTool(body) && !reply.stopReason && !blocks.some(obeys)) {
    throw new Error("The request forces a tool call, and the script did not make it.");
  }
  return blocks;
}

function thoughtFor(
  reply: ReplyParts,
  spoken: Block[],
  { request, addThinking }: Composing,
): Block | undefined {
  const type = thinkingTypeOf(request);
  if (type === "disabled" || spoken.some(isThinking)) return undefined;
  if (reply.redactedThinking) return { type: "redacted_thinking", data: "" };
  if (!addThinking || (spoken.length === 0 && !reply.outputTokens)) return undefined;
  if (type === "between_tools" && !spoken.some((block) => block.type === "tool_use")) return undefined;
  const display = thinkingOptionsOf(request).display ?? (type === "enabled" ? "summarized" : "omitted");
  return { type: "thinking", thinking: display === "omitted" ? "" : THOUGHT, signature: "" };
}

function untilStopSequence(blocks: Block[], { body }: Accepted): { blocks: Block[]; stopSequence?: string } {
  for (const [i, block] of blocks.entries()) {
    if (block.type !== "text") continue;
    const [stopSequence] = (body.stop_sequences ?? [])
      .filter((sequence) => block.text.includes(sequence))
      .sort((a, b) => block.text.indexOf(a) - block.text.indexOf(b));
    if (stopSequence === undefined) continue;
    const text = block.text.slice(0, block.text.indexOf(stopSequence));
    return { blocks: [...blocks.slice(0, i), ...(text ? [{ ...block, text }] : [])], stopSequence };
  }
  return { blocks };
}

/** What is left of a block when `max_tokens` falls inside it. A call keeps its name and loses its input. */
function cutShort(block: Block, share: number): Block | undefined {
  if (share <= 0 || block.type === "server_tool_use") return undefined;
  if (block.type === "tool_use") return { ...block, input: {} };
  if (block.type !== "text") return block;
  const text = block.text.slice(0, charBoundary(block.text, Math.floor(block.text.length * share)));
  return text ? { ...block, text } : undefined;
}

function naturalStop(blocks: Block[], { body, catalogue }: Accepted): string {
  const calls = blocks.filter((block) => block.type === "tool_use");
  for (const { name, input } of calls) {
    const tool = catalogue.get(name);
    if (tool?.strict && "input_schema" in tool && !conforms(JSON.stringify(input), tool.input_schema)) {
      return "schema_enforcement_failed";
    }
  }
  if (calls.length > 0) return "tool_use";
  if (blocks.at(-1)?.type === "tool_search_tool_result") return "pause_turn";
  const format = body.output_config?.format;
  const text = blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
  return format && !conforms(text, format.schema) ? "schema_enforcement_failed" : "end_turn";
}
