import { openedIn } from "../content.ts";
import type { Logged } from "../events.ts";
import type { ArticlesState, CaseState } from "../state.ts";

const REMEMBERED_SECTIONS = 200;

export function foldArticles({ articlesRead }: CaseState, event: Logged): Partial<ArticlesState> | undefined {
  if (event.type === "articles.changed")
    return { articlesRead: articlesRead?.filter(({ id }) => !event.ids.includes(id)) };
  const opened = event.type === "tool.answered" ? openedIn(event.content) : [];
  if (opened.length === 0) return undefined;
  const others = (articlesRead ?? []).filter(({ key }) => !opened.some((again) => again.key === key));
  return { articlesRead: [...others, ...opened].slice(-REMEMBERED_SECTIONS) };
}
