// Measures deferral and tool search on a folder that holds catalogue.json and queries.jsonl.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../src/core/env.ts";
import type { Fields } from "../src/core/json.ts";
import { systemClock } from "../src/core/ports.ts";
import { defineAgent } from "../src/define/agent.ts";
import { defineTool, type Tool } from "../src/define/tool.ts";
import { adaptSchema } from "../src/tools/mcp/schema.ts";
import { findTools } from "../src/tools/search.ts";
import { loadToolbox } from "../src/tools/toolbox.ts";
import { estimateTokens } from "../src/window/tokens.ts";

const REQUIRED_FOUND = 0.9;
const REQUIRED_SAVING = 0.95;
const GITHUB_QUERIES = join(import.meta.dirname, "../test/tools/github-queries.jsonl");

interface Query {
  query: string;
  tool: string;
}

const folder = process.argv.slice(2).find((argument) => !argument.startsWith("--"));
const source = [folder ?? "", join(folder ?? "", "tool-schemas")].find((each) =>
  ["catalogue.json", "queries.jsonl"].every((file) => existsSync(join(each, file))),
);
if (!folder || !source) {
  console.error("Usage: check-catalogue.ts DIR [--misses]\nDIR holds catalogue.json and queries.jsonl.");
  process.exit(2);
}

const catalogue: { name: string; description: string; input_schema: Fields }[] = JSON.parse(
  readFileSync(join(source, "catalogue.json"), "utf8"),
);
const tools = catalogue.map(({ name, description, input_schema }) =>
  defineTool({ name, description, input: adaptSchema(input_schema).schema, effect: "read", run: () => null }),
);
const toolbox = await loadToolbox(defineAgent({ instructions: "Help.", tools }), {} as Env, systemClock);

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const tokensOf = (some: Tool[]): number =>
  estimateTokens(
    JSON.stringify(
      some.map(({ name, description, schema }) => ({ name, description, input_schema: schema })),
    ),
  );

/** Prints how the queries of a file fare, and returns the share found in the first five. */
function measure(label: string, file: string): number {
  const lines = readFileSync(file, "utf8").trim().split(/\s*\n/);
  const ranks = lines.map((line) => {
    const { query, tool }: Query = JSON.parse(line);
    const found = findTools(toolbox, query).map(({ name }) => name);
    if (!found.includes(tool) && process.argv.includes("--misses")) {
      console.log(`  missed ${tool} for "${query}": ${found.join(", ")}`);
    }
    return found.indexOf(tool);
  });
  const share = (within: number): number =>
    ranks.filter((at) => at >= 0 && at < within).length / ranks.length;
  console.log(
    `${label} (${ranks.length}): first ${percent(share(1))}, in the first five ${percent(share(5))}`,
  );
  return share(5);
}

const before = tokensOf(tools);
const after = tokensOf(toolbox.tools.filter(({ deferred }) => !deferred)) + estimateTokens(toolbox.kinds);
const saving = 1 - after / before;
console.log(`Kinds: ${toolbox.kinds}`);
console.log(
  `${tools.length} tools, built-ins aside: about ${before} tokens loaded, ${after} deferred, ${percent(saving)} fewer`,
);
const found = measure("The folder's queries", join(source, "queries.jsonl"));
if (tools.some(({ name }) => name === "create_pull_request")) {
  measure("Model-labelled paraphrases for the GitHub tools", GITHUB_QUERIES);
}
if (found < REQUIRED_FOUND || saving < REQUIRED_SAVING) {
  console.error(`Expected ${percent(REQUIRED_FOUND)} found and ${percent(REQUIRED_SAVING)} fewer tokens.`);
  process.exitCode = 1;
}
