import { Buffer } from "node:buffer";
import { type Entry, partsOf, pathOf, toolChangesOf } from "./blocks.ts";
import { reject } from "./errors.ts";
import { BETA } from "./parse.ts";
import type { Block, Tool } from "./schema.ts";
import { requireBeta, type Submission } from "./settings.ts";

const MAX_DEFERRED_TOOLS = 10_000;
const MAX_CHANGEABLE_TOOLS = 10_000;
const MAX_CHANGEABLE_TOOL_BYTES = 4_194_304;

/** Every tool that the request defines, in `tools` or inline, by name. */
export type Catalogue = Map<string, Tool>;

export function checkTools(submission: Submission, entries: Entry[]): Catalogue {
  const { body, spec } = submission;
  const tools = body.tools ?? [];
  const catalogue: Catalogue = new Map(tools.map((tool) => [tool.name, tool]));
  if (catalogue.size < tools.length) reject("tools: Tool names must be unique.");
  for (const [i, tool] of tools.entries()) checkDefinition(tool, `tools.${i}`);

  const deferred = tools.filter((tool) => tool.defer_loading).length;
  if (!spec.toolReferences && (deferred > 0 || tools.some(isSearchTool))) {
    reject("tools: this model does not support `defer_loading` or tool search");
  }
  if (deferred > 0 && deferred === tools.length) {
    reject("At least one tool must have defer_loading=false. All tools cannot be deferred.");
  }
  if (deferred > MAX_DEFERRED_TOOLS) reject(`tools: at most ${MAX_DEFERRED_TOOLS} tools may be deferred`);

  const choice = body.tool_choice;
  if (choice?.type === "any" && tools.length === 0) reject("tool_choice: `any` requires tools");
  if (choice?.type === "tool" && !catalogue.has(choice.name)) {
    reject(`Tool '${choice.name}' not found in provided tools`);
  }
  for (const entry of entries) {
    checkChanges(submission, entry, catalogue);
    for (const part of partsOf(entry.block)) {
      if (part.type !== "tool_reference") continue;
      if (!spec.toolReferences)
        reject(`${pathOf(entry)}: this model does not support \`tool_reference\` blocks`);
      if (!catalogue.has(part.tool_name)) {
        reject(`Tool reference '${part.tool_name}' not found in available tools`);
      }
    }
  }
  if (entries.some(({ block }) => toolChangesOf(block).length > 0)) checkCatalogueSize(catalogue);
  return catalogue;
}

function checkCatalogueSize(catalogue: Catalogue): void {
  const bytes = Buffer.byteLength(JSON.stringify([...catalogue.values()]));
  if (catalogue.size > MAX_CHANGEABLE_TOOLS || bytes > MAX_CHANGEABLE_TOOL_BYTES) {
    reject("tools: too many tools, or too large, for tool changes", "available_tools_limit_exceeded");
  }
}

function checkDefinition(tool: Tool, path: string): void {
  if (tool.defer_loading && tool.cache_control) {
    reject(`${path}: a tool with defer_loading=true cannot have cache_control`);
  }
  if ("input_schema" in tool && ["oneOf", "allOf", "anyOf"].some((key) => key in tool.input_schema)) {
    reject(
      `${path}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
    );
  }
}

function checkChanges(submission: Submission, entry: Entry, catalogue: Catalogue): void {
  for (const { tool } of toolChangesOf(entry.block)) {
    const path = pathOf(entry);
    if (tool.type === "tool_reference") {
      requireBeta(submission, path, BETA.toolChanges, BETA.inlineTools);
      if (!catalogue.has(tool.name))
        reject(`${path}: no tool is named '${tool.name}'`, "tool_reference_unresolved");
      continue;
    }
    const { definition } = tool;
    requireBeta(submission, path, BETA.inlineTools);
    checkDefinition(definition, path);
    const earlier = catalogue.get(definition.name);
    if (earlier && (earlier.type ?? "custom") !== (definition.type ?? "custom")) {
      reject(`${path}: another kind of tool is named '${definition.name}'`, "tool_name_conflict");
    }
    if (!earlier) catalogue.set(definition.name, definition);
  }
}

export function isSearchTool(tool: Tool): boolean {
  return tool.type?.startsWith("tool_search_tool") ?? false;
}

/** The definitions that the API expands where this block stands. */
export function toolsLoadedBy(block: Block, catalogue: Catalogue): Tool[] {
  const loaded: (Tool | undefined)[] = [];
  for (const part of partsOf(block)) {
    if (part.type === "tool_reference") loaded.push(catalogue.get(part.tool_name));
  }
  for (const { type, tool } of toolChangesOf(block)) {
    if (type === "tool_addition")
      loaded.push("definition" in tool ? tool.definition : catalogue.get(tool.name));
  }
  return loaded.filter((tool) => tool !== undefined);
}

export function loadedTools({ body }: Submission): Tool[] {
  return body.tools?.filter((tool) => !tool.defer_loading) ?? [];
}

/**
 * A tool is unloaded once its reference is cleared or summarised. Anthropic does not document this case, so the
 * simulator takes the stricter reading.
 */
export function visibleTools(loaded: Tool[], entries: Entry[], catalogue: Catalogue): Tool[] {
  const visible = new Map(loaded.map((tool) => [tool.name, tool]));
  for (const { block } of entries) {
    for (const step of block.type === "compaction" ? toolChangesOf(block) : [block]) {
      if (step.type === "tool_removal") visible.delete(step.tool.name);
      for (const tool of toolsLoadedBy(step, catalogue)) visible.set(tool.name, tool);
    }
  }
  return [...visible.values()];
}
