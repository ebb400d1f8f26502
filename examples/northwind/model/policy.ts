import { textOf } from "caseboard/testing";
import { load, type Plan, stop } from "./plan.ts";
import type { Sight } from "./sight.ts";

/** The best match is either named as shown earlier, or is the first line that is not a procedure for staff. */
const BEST_HIT = /^Best matches, shown earlier: ([^,\n]+)|^(\S+) \| (?!\[staff only\])/m;

function* searchAndRead(sight: Sight): Plan<string | undefined> {
  const search = sight.asked.replace(/\bpolic(y|ies)\b/gi, "");
  const [found] = yield* load(sight, {
    name: "search_articles",
    input: { search: search.trim() || "policy" },
  });
  const id = BEST_HIT.exec(found?.output ?? "")
    ?.slice(1)
    .find(Boolean);
  if (id) yield* load(sight, { name: "read_articles", input: { ids: [id] } });
  return id;
}

/** Ends the turn with the first paragraph of the best article, and cites it. */
export function* answerPolicy(sight: Sight, otherwise: string): Plan {
  const brought = sight.results.find(({ name }) => name === "read_articles")?.input.ids as
    | string[]
    | undefined;
  const id = brought?.find((each) => !each.startsWith("staff/")) ?? (yield* searchAndRead(sight));
  if (!id) return otherwise;
  const article = sight.messages
    .flatMap(({ content }) => content)
    .flatMap((block) => (block.type === "tool_result" && Array.isArray(block.content) ? block.content : []))
    .filter((block) => block.type === "search_result")
    .findLast(({ source, title }) => source === id && !title.startsWith("[staff only]"));
  // Whether Northwind does something is answered only by an article that names it.
  const thing = /^\W*do you\b.*?(\w+)\W*$/i.exec(sight.asked)?.[1]?.toLowerCase().slice(0, 5) ?? "";
  return article && textOf(article).toLowerCase().includes(thing)
    ? yield* stop({ text: article.content[0]?.text.replaceAll("\n", " "), cites: [id] })
    : otherwise;
}
