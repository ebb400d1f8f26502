import { z } from "@hono/zod-openapi";
import { wordsToFind } from "../../case/lifecycle/search-words.ts";
import { Rejection } from "../../core/errors.ts";
import type { Rule } from "../../core/rule.ts";
import { topicOf } from "../../knowledge/terms.ts";
import { type CaseFilter, countQueue, listCases, sortedBy } from "../../store/cases.ts";
import { database } from "../../store/database.ts";
import { ALL_TIME, figureWord, type Period } from "../../store/figures.ts";
import { listRules } from "../../store/rules.ts";
import { nameOf } from "../auth.ts";
import { name, timeOrDate } from "../fields.ts";
import { pageOf, tablePage, tablePaging } from "../paging.ts";
import { iso } from "../present.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";
import { figureName } from "../stats.ts";

const MAX_SEARCH_CHARS = 1_000;
/** Each word adds a condition to the SQL query. Later words are ignored, since this many are enough to find a case. */
const MAX_SEARCH_WORDS = 24;
const MAX_SHOP_RULES_READ = 1_000;

const flag = (description: string): z.ZodType<boolean | undefined> =>
  z.stringbool().optional().openapi({ description });

function stopsEverything({ guard }: Rule): boolean {
  const { tool = [], effect = "deny", where = {}, ...narrowing } = guard ?? {};
  return (
    [tool].flat().includes("*") && effect === "deny" && Object.keys({ ...where, ...narrowing }).length === 0
  );
}

/** Applies the dates to when the search was made, as the list of gaps does, so that both count the same cases. */
function searchedFor(
  search: string,
  { since = ALL_TIME.since, until = ALL_TIME.until }: Partial<Period>,
): Partial<CaseFilter> {
  return { gap: { topic: topicOf(search), since, until }, since: undefined, until: undefined };
}

export const queueRoutes = [
  route({
    method: "get",
    path: "/v1/cases",
    access: "staff",
    summary: "List or search cases",
    description: "The newest comes first. With `needsPerson`, the longest wait does.",
    query: z.object({
      search: z.string().max(MAX_SEARCH_CHARS).optional().openapi({
        description:
          "Words that are all in the conversation, the subject, the metadata or the customer's id.",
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
          "Those that made this search of `/v1/article-gaps`. `since` and `until` then date the search.",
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
      const words = wordsToFind(search).slice(0, MAX_SEARCH_WORDS);
      if (words.length === 0 && search.trim()) return { items: [], nextCursor: null };
      const filter = {
        ...which,
        ...(gap !== undefined && searchedFor(gap, which)),
        words: figure ? [...words, figureWord(figure)] : words,
        byActivity: order === "activity",
      };
      const page = await tablePage({ cursor, limit }, async (range) => {
        const rows = await listCases(database(env), { ...filter, ...range });
        // The cursor holds whichever time the list is sorted by.
        return rows.map((row) => ({ id: row.id, createdAt: row[sortedBy(filter)] ?? 0, row }));
      });
      const items = page.items.map(({ row: { wakeAt: _, ...row } }) => ({
        ...row,
        createdAt: iso(row.createdAt),
        updatedAt: iso(row.updatedAt),
        waitingSince: iso(row.waitingSince),
      }));
      return { ...page, items };
    },
  }),
  route({
    method: "get",
    path: "/v1/overview",
    access: "staff",
    summary: "Count what needs a person, and say whether the stop switch is on",
    returns: shapes.overview,
    async handle({ env, runtime, caller }) {
      const db = database(env);
      const [counts, rules] = await Promise.all([
        countQueue(db, nameOf(caller)),
        listRules(db, { scope: "all", inForce: true, limit: MAX_SHOP_RULES_READ }, runtime.clock.now()),
      ]);
      const stoppedBy = rules.filter(stopsEverything).map(({ id, version, text, author, createdAt }) => ({
        id,
        version,
        text,
        author,
        createdAt: iso(createdAt),
      }));
      return { ...counts, stoppedBy };
    },
  }),
];
