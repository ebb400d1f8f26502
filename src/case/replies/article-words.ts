// The words and addresses of articles, for the checks on a reply.
import { within } from "../../core/within.ts";
import { libraryOf } from "../../knowledge/remote.ts";
import { type ArticleText, articleTextsIn } from "../../log/content.ts";
import type { Logged } from "../../log/events.ts";
import type { Engine } from "../engine.ts";

const LOOKUP_MS = 2_000;

/** All that the case or its subagents have seen of staff-only articles, whether or not it is still in the window. */
export function staffArticlesSeen({ journal: { state, log } }: Engine): ArticleText[] {
  return (state.staffArticleRefs ?? [])
    .map((ref) => log.find(ref))
    .flatMap((event) =>
      event?.type === "articles.changed"
        ? (event.nowForStaff ?? [])
        : articlesShownBy(event).filter(({ audience }) => audience === "staff"),
    );
}

export function articlesShownBy(event: Logged | undefined): ArticleText[] {
  return event?.type === "tool.answered" || event?.type === "subagent.read"
    ? articleTextsIn(event.content)
    : [];
}

/** The public articles that are most like a reply. Their words may be sent even if this case has not read them. */
export async function publicArticlesLike({ platform, journal }: Engine, reply: string): Promise<string[]> {
  if (!platform.agent().knowledge) return [];
  const asking = () => libraryOf(platform.env).publicTextsLike(reply);
  return within(platform.clock, LOOKUP_MS, journal.agentSignal, asking).catch(() => []);
}
