import type { CallToolResult } from "@modelcontextprotocol/client";
import { canonical, isFields } from "../../core/json.ts";
import { ToolError } from "../../define/tool.ts";

/** What a tool of the agent's own would have returned, or thrown. */
export function outputOf({ content = [], structuredContent: data, isError }: CallToolResult): unknown {
  const texts = content.map(textOf);
  if (isError) {
    throw new ToolError(
      texts.join("\n").trim() || JSON.stringify(data) || "The tool failed and gave no reason.",
    );
  }
  if (data === undefined) return texts.join("\n");
  const wrapped = isFields(data) && Object.keys(data).length === 1 ? data.result : undefined;
  const copies = copiesOf(data, texts.length);
  const text = texts.filter((each) => !isAmong(copies, each)).join("\n");
  // A document inside a string could not be queried.
  if (!text && typeof wrapped === "string" && /^\s*[[{<]|\n/.test(wrapped)) return wrapped;
  // Parsing has rounded the long integers of the structured copy.
  if (!text && texts.some((each) => /[:,[]\s*-?\d{16}/.test(each))) return texts.join("\n");
  if (!text) return data;
  // The fields stay at the top level, where a rule's `until` looks for them.
  return isFields(data) && !("_text" in data) ? { ...data, _text: text } : { data, _text: text };
}

/** Servers send structured content a second time as text: whole, without a `result` wrapper, or an item a block. */
function copiesOf(data: unknown, blocks: number): Set<string> {
  if (!isFields(data) || !("result" in data)) return new Set([canonical(data)]);
  const items = Array.isArray(data.result) && data.result.length === blocks ? data.result : [];
  return new Set([data, data.result, ...items].map(canonical));
}

function isAmong(copies: Set<string>, text: string): boolean {
  if (copies.has(JSON.stringify(text))) return true;
  try {
    return copies.has(canonical(JSON.parse(text)));
  } catch {
    return false;
  }
}

function textOf(block: CallToolResult["content"][number]): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[${block.name}](${block.uri})`;
    case "resource":
      return "text" in block.resource
        ? block.resource.text
        : `[Binary file not shown: ${block.resource.uri}]`;
    default:
      return `[${block.mimeType} not shown]`;
  }
}
