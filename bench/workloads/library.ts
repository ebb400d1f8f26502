import { createClient } from "../../src/client/index.ts";
import { sendArticles } from "../../src/kit/sync/sync.ts";
import { withDesk } from "../runtimes/caseboard.ts";
import { count, type Options, type Sheet } from "../sheet.ts";
import { helpCentreIn } from "./knowledge.ts";
import { quantile } from "./quantile.ts";

const ARTICLES = 10_000;

/** How long a search takes in a large library. Copies of one help centre make each word match many articles. */
export async function library(sheet: Sheet, { dataFolder }: Options): Promise<void> {
  const { articles, tasks } = helpCentreIn(dataFolder as string);
  const copies = Array.from({ length: ARTICLES }, (_, index) => {
    const { title = "", body = "" } = articles[index % articles.length] ?? {};
    return { id: `${index}`, file: `${index}.md`, title, body, url: null, audience: "customer" as const };
  });
  await withDesk(async (desk) => {
    const client = createClient({ url: desk.url, token: desk.key });
    const timed = async (work: () => Promise<unknown>): Promise<number> => {
      const start = performance.now();
      await work();
      return performance.now() - start;
    };
    const loadMs = await timed(() => sendArticles(client, copies));
    const times: number[] = [];
    for (const search of tasks.flatMap(({ queries }) => queries))
      times.push(await timed(() => client.articles({ search })));
    sheet.table([
      ["Articles", "Seconds to load", "Searches", "p50, ms", "p99, ms"],
      [ARTICLES, loadMs / 1_000, times.length, quantile(times, 0.5), quantile(times, 0.99)].map(count),
    ]);
  });
}
