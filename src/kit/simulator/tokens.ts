import { type Part, partsOf } from "./blocks.ts";
import { imageTokens, pdfTokens } from "./media.ts";
import { type ModelSpec, specOf } from "./models.ts";
import type { Tool } from "./schema.ts";

/** Framing, in tokens. Taken from recorded usage, except the last three, which are guesses. */
export const OVERHEAD = {
  reply: 3,
  message: 4,
  toolDefinition: 14,
  toolUse: 30,
  toolResult: 16,
  forcedTool: 90,
  outputFormat: 140,
  thinkingBudget: 28,
  summary: 90,
  searchTool: 160,
  memoryTool: 1000,
  searchResult: 20,
  citableBlock: 4,
};

const NON_ASCII = /[^\0-\x7f]/;

/** Tokens for one UTF-16 unit beyond ASCII: alphabets such as Cyrillic, then CJK, then halves of emoji. */
function weightOf(unit: number): number {
  if (unit < 0x800) return 0.6;
  return unit >= 0xd800 && unit <= 0xdfff ? 1.25 : 1.1;
}

/** The simulator's own count, kept apart from the runtime's estimate so that each can catch the other out. */
export function countTokens(text: string, model: string | ModelSpec = "claude-sonnet-5-5"): number {
  let ascii = text.length;
  let others = 0;
  if (NON_ASCII.test(text)) {
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      if (unit < 0x80) continue;
      ascii -= 1;
      others += weightOf(unit);
    }
  }
  return Math.ceil(ascii / specOf(model).charsPerToken + others);
}

export function toolTokens(tool: Tool, spec: ModelSpec): number {
  if (!("input_schema" in tool)) return tool.name === "memory" ? OVERHEAD.memoryTool : OVERHEAD.searchTool;
  const { name, description, input_schema, input_examples } = tool;
  const definition = JSON.stringify({ name, description, input_schema, input_examples });
  return OVERHEAD.toolDefinition + countTokens(definition, spec);
}

/** Leaves out the definitions that a block loads, and thinking, whose size only its signature knows. */
export function blockTokens(block: Part, spec: ModelSpec): number {
  switch (block.type) {
    case "text":
      return countTokens(block.text, spec);
    case "image":
      return imageTokens(block);
    case "document": {
      const { source, title, context } = block;
      const body = source.type === "text" ? countTokens(source.data, spec) : pdfTokens(source.data);
      return body + countTokens((title ?? "") + (context ?? ""), spec);
    }
    case "tool_use":
    case "server_tool_use":
      return OVERHEAD.toolUse + countTokens(block.name + JSON.stringify(block.input), spec);
    case "tool_result":
    case "tool_search_tool_result":
      return partsOf(block).reduce((sum, part) => sum + blockTokens(part, spec), OVERHEAD.toolResult);
    case "search_result":
      return block.content.reduce(
        (sum, part) => sum + OVERHEAD.citableBlock + blockTokens(part, spec),
        OVERHEAD.searchResult + countTokens(block.source + block.title, spec),
      );
    case "compaction":
      return OVERHEAD.summary + countTokens(block.content ?? "", spec);
    default:
      return 0;
  }
}
