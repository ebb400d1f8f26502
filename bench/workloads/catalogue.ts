import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Fields } from "../../src/core/json.ts";
import type { Tool } from "../../src/define/tool.ts";
import { defineTool } from "../../src/define/tool.ts";
import { lastResults, lastUserText } from "../../src/kit/simulator/index.ts";
import { adaptSchema } from "../../src/tools/mcp/schema.ts";
import type { PuppetDesk } from "../../test/support/puppet/desk.ts";
import { withDesk } from "../runtimes/caseboard.ts";
import { count, type Options, percent, type Sheet } from "../sheet.ts";

const FIRST = 5;

interface Definition {
  name: string;
  description: string;
  input_schema: Fields;
}

async function firstRequestTokens(desk: PuppetDesk, tools: Tool[]): Promise<number> {
  await desk.deploy({ tools });
  desk.script("Hello.");
  await (await desk.openCase()).says("Hello.");
  return desk.simulator.calls.findLast(({ kind }) => kind === "turn")?.promptTokens as number;
}

/** A large catalogue, deferred: what the first request saves, and whether the model can still find its tool. */
export async function catalogue(sheet: Sheet, { dataFolder }: Options): Promise<void> {
  const read = (file: string): string =>
    readFileSync(join(dataFolder as string, "tool-schemas", file), "utf8");
  const definitions: Definition[] = JSON.parse(read("catalogue.json"));
  const queries: { query: string; tool: string }[] = read("queries.jsonl")
    .trim()
    .split(/\s*\n/)
    .map((line) => JSON.parse(line));
  const toolsThat = (deferred: boolean): Tool[] =>
    definitions.map(({ name, description, input_schema: schema }) =>
      defineTool({
        name,
        description,
        input: adaptSchema(schema).schema,
        effect: "read",
        deferred,
        run: () => null,
      }),
    );

  await withDesk(async (desk) => {
    const bare = await firstRequestTokens(desk, []);
    const loaded = (await firstRequestTokens(desk, toolsThat(false))) - bare;
    const deferred = (await firstRequestTokens(desk, toolsThat(true))) - bare;
    sheet.progress(`${count(loaded)} definition tokens loaded, ${count(deferred)} deferred`);

    desk.simulator.model = (prompt) => {
      const [found] = lastResults(prompt);
      return found?.output ?? { calls: [{ name: "find_tools", input: { search: lastUserText(prompt) } }] };
    };
    let hits = 0;
    for (const { query, tool } of queries) {
      const { reply } = await (await desk.openCase()).says(query);
      if (reply?.split("\n").slice(0, FIRST).includes(tool)) hits++;
    }

    sheet.figure("definition tokens, loaded", loaded);
    sheet.figure("definition tokens, deferred", deferred);
    sheet.figure("queries answered", hits);
    sheet.table([
      ["Tools", "Tokens, loaded", "Tokens, deferred", "Queries", "Found in the first five"],
      [...[definitions.length, loaded, deferred, queries.length].map(count), percent(hits / queries.length)],
    ]);
    sheet.atLeast("fewer definition tokens", 1 - deferred / loaded, 0.95);
    sheet.atLeast("right tool in the first five", hits / queries.length, 0.9);
  });
}
