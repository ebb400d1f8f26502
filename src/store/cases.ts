import {
  and,
  asc,
  type Column,
  desc,
  eq,
  getTableColumns,
  gte,
  inArray,
  isNotNull,
  isNull,
  lt,
  ne,
  type SQL,
  sql,
} from "drizzle-orm";
import { canonical, sha256 } from "../core/json.ts";
import { isRehearsal } from "../core/rehearsal.ts";
import { nameKey } from "../core/text.ts";
import type { Status } from "../log/events.ts";
import { countsIn, type Figures } from "../log/figures.ts";
import { SPELLING } from "../text/words.ts";
import {
  countWords,
  holdsWord,
  insertWords,
  partlyHeld,
  searchKeyOf,
  type WordCounts,
} from "./case-words.ts";
import type { Database } from "./database.ts";
import { figureWord, recount } from "./figures.ts";
import { casesWithGap, type GapScope } from "./gaps.ts";
import { cases, caseWords, claims, erasedCustomers, notes, rules } from "./schema.ts";

/** A case as the lists show it. */
export type CaseRow = Omit<
  typeof cases.$inferSelect,
  "assigneeKey" | "searchKey" | "spelling" | "figures" | "seq"
>;

export interface CaseFilter {
  customerId?: string;
  status?: Status;
  withApprovals?: boolean;
  needsPerson?: boolean;
  assignee?: string;
  /** A case must hold all of them, spelled as the index spells them. */
  words?: string[];
  /** A case must hold some of these and not all. The best match comes first, and `held` says which it holds. */
  someOf?: WordCounts;
  /** The case is one of those that this open gap counts. */
  gap?: GapScope & { topic: string };
  /** The case was opened at or after `since`, and before `until`. */
  since?: number;
  until?: number;
  /** The latest activity first, in place of the newest case. A list of cases that need a person ignores it. */
  byActivity?: boolean;
  /** The last row of the page before. `createdAt` is the time that the list is sorted by. */
  before?: { createdAt: number; id: string };
  limit: number;
}

/** The time that a list with this filter is sorted by. */
export function sortedBy({
  needsPerson,
  byActivity,
}: Partial<CaseFilter>): "waitingSince" | "updatedAt" | "createdAt" {
  return needsPerson ? "waitingSince" : byActivity ? "updatedAt" : "createdAt";
}

/** SQLite uses no index for a column with a plus before it. That is how a query steers it to a better one. */
const unindexed = (column: Column): SQL => sql`+${column}`;

export async function listCases(
  db: Database,
  filter: CaseFilter,
): Promise<(CaseRow & { held?: string[] })[]> {
  const { customerId, status, withApprovals, needsPerson, assignee, gap, since, until, limit } = filter;
  const {
    assigneeKey: _,
    searchKey: __,
    spelling: ___,
    figures: ____,
    seq: _seq,
    ...columns
  } = getTableColumns(cases);
  const order = sortedBy(filter);
  // SQLite takes one upper bound from an index, so it is given only the nearer of the two.
  const isPastUntil = order === "createdAt" && (filter.before?.createdAt ?? 0) >= (until ?? Infinity);
  const before = isPastUntil ? undefined : filter.before;
  // A search walks the cases of one word and checks each for the others, so it starts from the rarest.
  const { words: given = [] } = filter;
  const words = given.length > 1 ? (await countWords(db, given)).map(({ word }) => word) : given;
  const partly = filter.someOf && partlyHeld(filter.someOf);
  // These filters match few cases, so their index is the one to use, even if the rows must then be sorted.
  const matchesFew =
    customerId !== undefined || assignee !== undefined || gap || withApprovals || needsPerson || partly;
  const [firstWord, ...otherWords] = words;
  const startsFromWord = firstWord !== undefined && !matchesFew;
  const openedAt = startsFromWord ? caseWords.createdAt : cases.createdAt;
  const sortColumn = order === "createdAt" ? openedAt : cases[order];
  const time = assignee === undefined && !gap && !partly ? sql`${sortColumn}` : unindexed(sortColumn);
  const opened = order === "createdAt" ? time : unindexed(openedAt);
  const [direction, beyond] = needsPerson ? [asc, sql`>`] : [desc, sql`<`];

  const filters = and(
    customerId === undefined ? undefined : eq(cases.customerId, customerId),
    assignee === undefined ? undefined : eq(cases.assigneeKey, nameKey(assignee)),
    status && (matchesFew || startsFromWord ? eq(unindexed(cases.status), status) : eq(cases.status, status)),
    gap && inArray(cases.id, casesWithGap(gap)),
    withApprovals ? sql`pending_approvals > 0` : undefined,
    needsPerson === undefined ? undefined : (needsPerson ? isNotNull : isNull)(cases.waitingSince),
    since === undefined ? undefined : gte(opened, since),
    until === undefined ? undefined : lt(before ? unindexed(openedAt) : opened, until),
    before &&
      sql`${time} ${beyond}= ${before.createdAt} and (${time}, ${cases.id}) ${beyond} (${before.createdAt}, ${before.id})`,
    ...(startsFromWord
      ? [eq(caseWords.word, firstWord), ...otherWords.map((word) => holdsWord(caseWords, word))]
      : words.map((word) => holdsWord(cases, word))),
  );
  if (partly) {
    return db
      .select({ ...columns, held: partly.held.mapWith(JSON.parse) })
      .from(cases)
      .where(and(partly.where, filters))
      .orderBy(desc(partly.score), desc(cases.createdAt), cases.id)
      .limit(limit);
  }
  const sameCase = and(eq(cases.createdAt, caseWords.createdAt), eq(cases.searchKey, caseWords.searchKey));
  // A cross join keeps its tables in the order given, so SQLite starts from the word.
  const rows = startsFromWord
    ? db.select(columns).from(caseWords).crossJoin(cases).where(and(sameCase, filters))
    : db.select(columns).from(cases).where(filters);
  return rows.orderBy(direction(time), direction(cases.id)).limit(limit);
}

/** A failing model sent the case to people, and nobody has taken it. */
const IS_STALLED = sql`${cases.handoffReason} = 'model_unavailable' and ${cases.assignee} is null`;

/** How many cases need a person, how many of those are this person's, and how many cards they hold. */
export async function countQueue(
  db: Database,
  name: string,
): Promise<{ needsPerson: number; mine: number; approvals: number; stalled: number }> {
  const counted = await db
    .select({
      needsPerson: sql<number>`count(*)`,
      mine: sql<number>`count(*) filter (where ${cases.assigneeKey} = ${nameKey(name)})`,
      approvals: sql<number>`total(${cases.pendingApprovals})`,
      stalled: sql<number>`count(*) filter (where ${IS_STALLED})`,
    })
    .from(cases)
    .where(isNotNull(cases.waitingSince))
    .get();
  return counted ?? { needsPerson: 0, mine: 0, approvals: 0, stalled: 0 };
}

export function stalledCases(db: Database, limit: number): Promise<{ id: string }[]> {
  const waiting = and(isNotNull(cases.waitingSince), IS_STALLED);
  return db.select({ id: cases.id }).from(cases).where(waiting).orderBy(cases.waitingSince).limit(limit);
}

/**
 * Stores the row, brings the statistics up to date, and adds `words` to the search index. The same statement reads whether the customer was
 * erased, so either their erasure finds this row or the caller learns of the erasure.
 */
export async function indexCase(
  db: Database,
  listed: CaseRow & { seq?: number },
  words: string[],
  figures: Figures,
): Promise<{ customerErasedAt: number | null }> {
  const hash = listed.customerId === null ? null : await sha256(listed.customerId);
  const assigneeKey = listed.assignee && nameKey(listed.assignee);
  const row = {
    ...listed,
    assigneeKey,
    searchKey: await searchKeyOf(listed.id),
    spelling: SPELLING,
    figures: canonical(figures),
  };
  const upsert = db
    .insert(cases)
    .values(row)
    .onConflictDoUpdate({ target: cases.id, set: row })
    .returning({
      customerErasedAt: sql<number | null>`(select at from ${erasedCustomers} where hash = ${hash})`,
    });
  const findable = insertWords(db, row, [...words, ...countsIn(figures).map(figureWord)]);
  const [, , [indexed]] = await db.batch([...recount(db, row, figures), upsert, findable]);
  return indexed ?? { customerErasedAt: null };
}

/** Closed before that time, and with no unknown write left to settle. */
export function longClosedCases(
  db: Database,
  closedBefore: number,
  limit: number,
): Promise<{ id: string }[]> {
  const longAgo = and(lt(cases.createdAt, closedBefore), lt(cases.updatedAt, closedBefore));
  return db
    .select({ id: cases.id })
    .from(cases)
    .where(and(eq(cases.status, "closed"), longAgo, eq(cases.pendingApprovals, 0)))
    .limit(limit);
}

export function overdueCases(db: Database, dueBefore: number, limit: number): Promise<{ id: string }[]> {
  return db
    .select({ id: cases.id })
    .from(cases)
    .where(lt(cases.wakeAt, dueBefore))
    .orderBy(cases.wakeAt)
    .limit(limit);
}

/** The cases whose words an earlier release spelled for the search index, the newest first. */
export function casesToRespell(db: Database, limit: number): Promise<{ id: string }[]> {
  return db
    .select({ id: cases.id })
    .from(cases)
    .where(lt(cases.spelling, SPELLING))
    .orderBy(desc(cases.spelling), desc(cases.createdAt))
    .limit(limit);
}

/** Gives a customer what their case gathered while it was anonymous. */
export async function adopt(db: Database, caseId: string, customerId: string): Promise<void> {
  if (isRehearsal(caseId)) return;
  const theirs = and(eq(notes.caseId, caseId), eq(notes.forCustomer, true));
  const sameKey = sql`${notes.key} in (select ${notes.key} from ${notes} where ${theirs})`;
  await db.batch([
    // A shop-wide rule stays nobody's, or it would be erased with the customer.
    db
      .update(rules)
      .set({ customerId })
      .where(and(eq(rules.caseId, caseId), isNull(rules.customerId), ne(rules.scope, "all"))),
    db
      .update(claims)
      .set({ customerId })
      .where(and(eq(claims.caseId, caseId), isNull(claims.customerId))),
    db.delete(notes).where(and(eq(notes.scope, "customer"), eq(notes.owner, customerId), sameKey)),
    db.update(notes).set({ scope: "customer", owner: customerId, forCustomer: false }).where(theirs),
  ]);
}
