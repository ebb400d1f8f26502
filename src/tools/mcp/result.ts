import type { CallToolResult } from "@modelcontextprotocol/client";
import { canonical, isFields, jsonIn } from "../../core/json.ts";
import { ToolError } from "../../define/tool.ts";

type Block = CallToolResult["content"][number];

const LONG_INTEGER = /[:,[]\s*-?\d{16}/;

/** What a tool of the agent's own would have returned, or thrown. */
export function outputOf({ content = [], ...result }: CallToolResult): unknown {
  const files = content.flatMap((block) => fileIn(block) ?? []);
  const output = dataOf({ ...result, content: content.filter((block) => base64In(block) === undefined) });
  if (files.length === 0) return output;
  if (output === "") return files;
  // The fields stay at the top level, where a rule's `until` looks for them.
  const fields = typeof output === "string" && !LONG_INTEGER.test(output) ? jsonIn(output) : output;
  return isFields(fields) ? { ...fields, _files: files } : { data: output, _files: files };
}

function base64In(block: Block): string | undefined {
  if (block.type === "image") return block.data;
  return block.type === "resource" && "blob" in block.resource ? block.resource.blob : undefined;
}

function fileIn(block: Block): Uint8Array | undefined {
  const data = base64In(block);
  return data === undefined ? undefined : Uint8Array.fromBase64(data);
}

function dataOf({ content, structuredContent: data, isError }: CallToolResult): unknown {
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
  if (!text && texts.some((each) => LONG_INTEGER.test(each))) return texts.join("\n");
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
  return copies.has(JSON.stringify(text)) || copies.has(canonical(jsonIn(text)));
}

function textOf(block: Block): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[${block.name}](${block.uri})`;
    case "resource":
      return "text" in block.resource ? block.resource.text : "";
    default:
      return `[${block.mimeType} not shown]`;
  }
}
