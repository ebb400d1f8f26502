import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { defineTool, type Tool } from "../../src/define/tool.ts";
import { lastResults, type Prompt, type Reply } from "../../src/kit/simulator/index.ts";
import { specOf } from "../../src/kit/simulator/models.ts";
import { blockTokens } from "../../src/kit/simulator/tokens.ts";
import type { PuppetDesk } from "../../test/support/puppet/desk.ts";
import { withDesk } from "../runtimes/caseboard.ts";
import { count, dollars, type Options, percent, type Sheet } from "../sheet.ts";

const BASELINE_HITS = 10;
const OUTPUT_TOKENS = 100;
/** The defaults of the rank_bm25 package, which τ-Knowledge uses. */
const BM25 = { k1: 1.5, b: 0.75, epsilon: 0.25 };

interface Article {
  id: string;
  title: string;
  body: string;
}

interface Task {
  queries: string[];
  required: string[];
}

interface Played {
  found: number;
  required: number;
  /** Of every search and read, as the simulator counts the results. */
  tokens: number;
  dollars: number;
}

/** The usual search tool: the ten best whole articles, by BM25 over words split at spaces. */
function wholeArticleSearch(articles: Article[]): Tool {
  const wordsOf = (text: string): string[] => text.toLowerCase().split(/\s+/);
  const bags = articles.map(({ title, body }) => {
    const words = wordsOf(`${title} ${body}`);
    return { length: words.length, uses: Map.groupBy(words, (word) => word) };
  });
  const meanLength = bags.reduce((sum, { length }) => sum + length, 0) / bags.length;
  const holders = Map.groupBy(
    bags.flatMap(({ uses }) => [...uses.keys()]),
    (word) => word,
  );
  const rarity = (held: number): number => Math.log((bags.length - held + 0.5) / (held + 0.5));
  const floor =
    (BM25.epsilon * [...holders.values()].reduce((sum, { length }) => sum + rarity(length), 0)) /
    holders.size;
  const score = (search: string, { length, uses }: (typeof bags)[number]): number =>
    wordsOf(search).reduce((sum, word) => {
      const times = uses.get(word)?.length ?? 0;
      const weight = rarity(holders.get(word)?.length ?? 0);
      const damping = BM25.k1 * (1 - BM25.b + (BM25.b * length) / meanLength);
      return sum + ((weight < 0 ? floor : weight) * times * (BM25.k1 + 1)) / (times + damping);
    }, 0);
  return defineTool({
    name: "search_articles",
    description: "Search the help centre.",
    input: z.object({ search: z.string() }),
    effect: "read",
    inline: true,
    run: ({ search }) =>
      bags
        .map((bag, index) => ({ ...(articles[index] as Article), score: score(search, bag) }))
        .sort((one, other) => other.score - one.score)
        .slice(0, BASELINE_HITS)
        .map(({ id, title, body }) => `${id}\n${title}\n${body}`)
        .join("\n\n"),
  });
}

/** Runs the queries in order, then reads the required articles that they showed. Found means seen in full. */
async function play(desk: PuppetDesk, { queries, required }: Task, articles: Article[]): Promise<Played> {
  const left = [...queries];
  const asked = new Set<string>();
  let seen = "";
  let tokens = 0;
  const squeezed = (text: string): string => text.replace(/\s+/g, "");
  const isRead = (id: string): boolean =>
    seen.includes(id) && seen.includes(squeezed((articles.find((each) => each.id === id) as Article).body));
  const step = (prompt: Prompt): Reply => {
    seen += lastResults(prompt)
      .map(({ output }) => squeezed(output))
      .join("");
    for (const block of prompt.messages.at(-1)?.content ?? [])
      if (block.type === "tool_result") tokens += blockTokens(block, specOf(prompt.request.model));
    const search = left.shift();
    if (search)
      return { calls: [{ name: "search_articles", input: { search } }], outputTokens: OUTPUT_TOKENS };
    const ids = required.filter((id) => seen.includes(id) && !isRead(id));
    if (ids.length === 0 || asked.has(ids.join()))
      return { text: "Here is your answer.", outputTokens: OUTPUT_TOKENS };
    asked.add(ids.join());
    return { calls: [{ name: "read_articles", input: { ids } }], outputTokens: OUTPUT_TOKENS };
  };
  const handle = await desk.openCase();
  handle.script(...Array.from({ length: queries.length + required.length + 1 }, () => step));
  await handle.says("Hello, I have a question.");
  const calls = desk.simulator.calls.filter(({ caseId }) => caseId === handle.id);
  return {
    found: required.filter(isRead).length,
    required: required.length,
    tokens,
    dollars: calls.reduce((sum, call) => sum + call.dollars, 0),
  };
}

function summed(runs: Played[]): { share: number; tokens: number; dollars: number } {
  const total = (field: keyof Played): number => runs.reduce((sum, run) => sum + run[field], 0);
  return {
    share: total("found") / total("required"),
    tokens: total("tokens") / runs.length,
    dollars: total("dollars") / runs.length,
  };
}

export function helpCentreIn(dataFolder: string): { articles: Article[]; tasks: Task[] } {
  const read = <Line>(file: string): Line[] =>
    readFileSync(join(dataFolder, "help-centre", file), "utf8")
      .trim()
      .split(/\s*\n/)
      .map((line) => JSON.parse(line));
  return { articles: read("articles.jsonl"), tasks: read("tasks.jsonl") };
}

/** A real help centre: how many of the articles that a task needs are found, and for how many tokens. */
export async function knowledge(sheet: Sheet, { dataFolder }: Options): Promise<void> {
  const { articles, tasks } = helpCentreIn(dataFolder as string);

  await withDesk(async (desk) => {
    const playAll = async (): Promise<Played[]> => {
      const runs: Played[] = [];
      for (const task of tasks) runs.push(await play(desk, task, articles));
      return runs;
    };
    for (const { id, title, body } of articles) {
      const audience = /^Internal:|\(Internal\)/.test(title) ? "staff" : "customer";
      await desk.ok("PUT", `/v1/articles/${encodeURIComponent(id)}`, { title, body, audience });
    }
    sheet.progress(`${articles.length} articles loaded`);
    await desk.deploy({ knowledge: true });
    const own = summed(await playAll());
    await desk.deploy({ tools: [wholeArticleSearch(articles)], window: { clear: false, compact: false } });
    const baseline = summed(await playAll());

    const rows = { Baseline: baseline, Caseboard: own };
    sheet.table([
      ["", "Required articles found", "Tokens of results a task", "Cost a task"],
      ...Object.entries(rows).map(([name, row]) => [
        name,
        percent(row.share),
        count(row.tokens),
        dollars(row.dollars),
      ]),
    ]);
    for (const [name, { share, tokens }] of Object.entries({ Caseboard: own, baseline })) {
      sheet.figure(`${name}, share found`, share);
      sheet.figure(`${name}, tokens a task`, tokens);
    }
    sheet.atLeast("required articles found", own.share, 0.86);
    sheet.atMost("tokens against the baseline", own.tokens / baseline.tokens, 0.3);
  });
}
