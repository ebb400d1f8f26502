import { within } from "../../core/within.ts";
import { libraryOf } from "../../knowledge/remote.ts";
import { parseKey } from "../../knowledge/sections.ts";
import type { Engine } from "../engine.ts";
import { articlesShownBy } from "../replies/article-words.ts";

const CHECK_MS = 2_000;

/**
 * Before the model reads a new message, tells it which of the articles that it has read have changed since. Their old
 * text stays in the window, because taking it out would lose the cache. If one is now for staff only, the checks on a
 * reply guard its old text from here on.
 */
export async function queueChangedArticles({ platform, journal }: Engine): Promise<void> {
  const { inbox, articlesRead = [] } = journal.state;
  if (inbox.length === 0 || articlesRead.length === 0) return;
  const asking = () => libraryOf(platform.env).cards(articlesRead.map(({ id }) => id));
  // If the library does not answer, the customer is answered all the same, and the next message asks again.
  const cards = await within(platform.clock, CHECK_MS, journal.agentSignal, asking).catch(() => undefined);
  if (!cards) return;
  const versions = new Map(cards.map(({ id, version }) => [id, version]));
  const ids = [
    ...new Set(articlesRead.filter(({ id, version }) => versions.get(id) !== version).map(({ id }) => id)),
  ];
  if (ids.length === 0) return;
  const lines = ids.map((id) =>
    versions.has(id)
      ? `The article ${JSON.stringify(id)} has changed since you read it. Read it again before you rely on it.`
      : `The article ${JSON.stringify(id)} has been withdrawn. Do not rely on it.`,
  );
  const staffIds = cards
    .filter(({ id, audience }) => ids.includes(id) && audience === "staff")
    .map(({ id }) => id);
  const results = staffIds.length > 0 ? journal.log.since(0, ["tool.answered", "subagent.read"]) : [];
  const nowForStaff = Iterator.from(results)
    .flatMap(articlesShownBy)
    .filter(({ key, audience }) => staffIds.includes(parseKey(key).id) && audience === "customer")
    .toArray();
  journal.commit([
    {
      type: "articles.changed",
      ids,
      ...(nowForStaff.length > 0 && { nowForStaff, ref: `changed${journal.state.seq}` }),
    },
    { type: "notice.queued", text: lines.join("\n"), background: true },
  ]);
}
