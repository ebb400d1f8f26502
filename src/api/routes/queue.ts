import { z } from "@hono/zod-openapi";
import { wordsToFind } from "../../case/lifecycle/search-words.ts";
import type { Env } from "../../core/env.ts";
import { Rejection } from "../../core/errors.ts";
import { libraryOf } from "../../knowledge/remote.ts";
import { topicOf } from "../../knowledge/terms.ts";
import { stopsInForce } from "../../services/stops.ts";
import { countWords } from "../../store/case-words.ts";
import { type CaseFilter, countQueue, listCases, sortedBy } from "../../store/cases.ts";
import { database } from "../../store/database.ts";
import { readDesk } from "../../store/desk.ts";
import { ALL_TIME, figureWord, type Period } from "../../store/figures.ts";
import { nameOf } from "../auth.ts";
import { name, timeOrDate } from "../fields.ts";
import { pageOf, tablePage, tablePaging } from "../paging.ts";
import { iso } from "../present.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";
import { figureName } from "../stats.ts";
import { presentDesk } from "./desk.ts";

const MAX_SEARCH_CHARS = 1_000;
/** Each word adds a condition to the SQL query. Later words are ignored, since this many are enough to find a case. */
const MAX_SEARCH_WORDS = 24;

const flag = (description: string): z.ZodType<boolean | undefined> =>
  z.stringbool().optional().openapi({ description });

/** Applies the dates to when the question was asked, as the list of gaps does, so that both count the same cases. */
async function inGap(
  env: Env,
  search: string,
  { since = ALL_TIME.since, until = ALL_TIME.until }: Partial<Period>,
): Promise<Partial<CaseFilter>> {
  const gap = { topic: await topicOf(search), since, until, marks: await libraryOf(env).gapMarks() };
  return { gap, since: undefined, until: undefined };
}

export const queueRoutes = [
  route({
    method: "get",
    path: "/v1/cases",
    access: "staff",
    summary: "List or search cases",
    description:
      "The newest comes first. With `needsPerson`, the longest wait does. The filters combine, and the list can trail a case by a moment.",
    query: z.object({
      search: z
        .string()
        .max(MAX_SEARCH_CHARS)
        .optional()
        .openapi({
          description: `Words from the messages, the names of files, the subject, the metadata's values, or the customer's name, address or id. \
The cases that hold them all come first, and a word that no case holds is passed over. Those that hold only some fill what room the last page has, ranked by how rare their words are.

Letter case, accents, punctuation and the endings of English and Russian words are ignored. Words match whole, so 4417 finds ORD-4417 and not 44170. \
Chinese, Japanese, Korean and Thai match by pairs of characters. The first 2,000 different words of each message are indexed, and tool results and notes are not.`,
        }),
      needsPerson: flag("Those with a card to decide, or with a customer whom a person has yet to answer."),
      withApprovals: flag("Only those with a card to decide, whatever their status."),
      customerId: name.optional(),
      assignee: name.optional(),
      status: shapes.status.optional(),
      since: timeOrDate.optional().openapi({ description: "Opened at or after this time or date." }),
      until: timeOrDate.optional().openapi({ description: "Opened before this time or date." }),
      figure: figureName.optional().openapi({ description: "Those that this figure of `/v1/stats` counts." }),
      gap: z.string().max(MAX_SEARCH_CHARS).optional().openapi({
        description:
          "Those that the gap with this `search` counts in `/v1/article-gaps`. `since` and `until` then date the question.",
      }),
      order: z
        .enum(["activity"])
        .optional()
        .openapi({ description: "With `status`: the latest activity first." }),
      ...tablePaging,
    }),
    returns: pageOf(shapes.listedCase),
    async handle({ env, query: { search = "", figure, gap, order, cursor, limit, ...which } }) {
      if (order && !which.status) throw new Rejection(422, "Ordering by activity needs a status.", "order");
      const db = database(env);
      const typed = new Map([...wordsToFind(search)].slice(0, MAX_SEARCH_WORDS));
      const counts = typed.size > 0 ? await countWords(db, [...typed.keys()]) : [];
      const known = counts.filter(({ holders }) => holders > 0);
      if (known.length === 0 && search.trim()) return { items: [], nextCursor: null };
      const words = known.map(({ word }) => word);
      const filter = {
        ...which,
        ...(gap !== undefined && (await inGap(env, gap, which))),
        words: figure ? [figureWord(figure)] : [],
        byActivity: order === "activity",
      };
      const page = await tablePage({ cursor, limit }, async (range) => {
        const rows = await listCases(db, { ...filter, ...range, words: [...words, ...filter.words] });
        // The cursor holds whichever time the list is sorted by.
        return rows.map((row) => ({ id: row.id, createdAt: row[sortedBy(filter)] ?? 0, row }));
      });
      const room = words.length > 1 ? limit - page.items.length : 0;
      const nearest = room > 0 ? await listCases(db, { ...filter, someOf: known, limit: room }) : [];
      const asTyped = (held: string[], isHeld: boolean): string[] =>
        [...typed].filter(([word]) => held.includes(word) === isHeld).map(([, word]) => word);
      const items = [...page.items.map(({ row }) => row), ...nearest].map(
        ({ wakeAt: _, held = words, ...row }) => ({
          ...row,
          ...(words.length > 0 && { matched: asTyped(held, true), missing: asTyped(held, false) }),
          createdAt: iso(row.createdAt),
          updatedAt: iso(row.updatedAt),
          waitingSince: iso(row.waitingSince),
        }),
      );
      return { ...page, items };
    },
  }),
  route({
    method: "get",
    path: "/v1/overview",
    access: "staff",
    summary: "Count what needs a person, and say which switches are on",
    returns: shapes.overview,
    async handle({ env, runtime, caller }) {
      const db = database(env);
      const [counts, stops, desk] = await Promise.all([
        countQueue(db, nameOf(caller)),
        stopsInForce(db, runtime.clock.now()),
        readDesk(db),
      ]);
      const those = (wanted: boolean): shapes.Overview["stoppedBy"] =>
        stops.flatMap(({ refuses, ...stop }) =>
          refuses === wanted ? { ...stop, createdAt: iso(stop.createdAt) } : [],
        );
      return {
        ...counts,
        stoppedBy: those(true),
        heldBy: those(false),
        desk: presentDesk(desk, runtime.clock.now()),
      };
    },
  }),
];
