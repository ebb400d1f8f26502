import { listedIn, openedIn } from "../content.ts";
import type { Logged } from "../events.ts";
import type { ArticlesState, CaseState } from "../state.ts";

const REMEMBERED_SECTIONS = 200;

export function foldArticles(state: CaseState, event: Logged): Partial<ArticlesState> | undefined {
  const { articlesRead = [], staffArticleRefs = [] } = state;
  if (event.type === "articles.changed")
    return {
      articlesRead: articlesRead.filter(({ id }) => !event.ids.includes(id)),
      ...(event.ref && { staffArticleRefs: [...staffArticleRefs, event.ref] }),
    };
  if (event.type !== "tool.answered" && event.type !== "subagent.read") return undefined;
  const opened = openedIn(event.content);
  const hasStaffText = [...opened, ...listedIn(event.content)].some(({ audience }) => audience === "staff");
  const others = articlesRead.filter(({ key }) => !opened.some((again) => again.key === key));
  return {
    ...(hasStaffText && { staffArticleRefs: [...staffArticleRefs, event.ref] }),
    // What only a subagent has read cannot be cited.
    ...(opened.length > 0 &&
      event.type === "tool.answered" && { articlesRead: [...others, ...opened].slice(-REMEMBERED_SECTIONS) }),
  };
}
