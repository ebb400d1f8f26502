import { clip, messageOf } from "../core/text.ts";
import type { Block } from "../log/content.ts";
import { estimateTokens } from "../window/tokens.ts";
import type { Assignment, CaseLine } from "./assignment.ts";

export const MAX_CALLS_A_STEP = 12;
/**
 * The results of one step share this many tokens. They get fewer when the window is nearly full, down to the
 * minimum.
 */
const MAX_STEP_TOKENS = 48_000;
const MIN_STEP_TOKENS = 8_000;

export type Call = Extract<Block, { type: "tool_use" }>;

export function refusal({ id }: Call, text: string): Block {
  return { type: "tool_result", tool_use_id: id, is_error: true, content: [{ type: "text", text }] };
}

/** Runs one step's calls side by side, and answers every one of them. */
export function read(
  calls: Call[],
  { tools }: Assignment,
  line: CaseLine,
  roomTokens: number,
): Promise<Block[]> {
  const stepTokens = Math.max(MIN_STEP_TOKENS, Math.min(MAX_STEP_TOKENS, roomTokens));
  const shareTokens = stepTokens / Math.min(calls.length, MAX_CALLS_A_STEP);
  return Promise.all(
    calls.map(async (call, at): Promise<Block> => {
      if (at >= MAX_CALLS_A_STEP) return refusal(call, `Not run: at most ${MAX_CALLS_A_STEP} calls at once.`);
      if (!tools.some(({ name }) => name === call.name)) {
        return refusal(call, `Not run: you have no tool called ${clip(call.name, 64)}.`);
      }
      try {
        const { ref, text, isError } = await line.callTool(call.name, JSON.stringify(call.input));
        const shown = text.trim() ? shorten(text, shareTokens) : "(empty)";
        if (isError) return refusal(call, shown);
        const content = [`ref: ${ref}`, shown].map((each) => ({ type: "text" as const, text: each }));
        return { type: "tool_result", tool_use_id: call.id, content };
      } catch (error) {
        return refusal(call, `The call failed: ${messageOf(error)}`);
      }
    }),
  );
}

function shorten(text: string, maxTokens: number): string {
  const tokens = estimateTokens(text);
  if (tokens <= maxTokens) return text.toWellFormed();
  return `${clip(text, Math.floor((text.length * maxTokens) / tokens))}\n[Cut short. read_result has the rest.]`;
}
