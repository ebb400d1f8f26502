// The search index of the cases: one row for each different word of each case. It is an ordinary table and not
// FTS5, because D1 cannot export a database that holds a virtual table.
import { eq, type SQL, sql } from "drizzle-orm";
import { sha256 } from "../core/json.ts";
import type { Database } from "./database.ts";
import { cases, caseWords } from "./schema.ts";

/** Counting stops here. A word that so many cases hold does little to tell them apart. */
const COMMON_WORD_CASES = 500;

/** A number that stands for a case in the index, where its id would be most of every row. */
export async function searchKeyOf(caseId: string): Promise<number> {
  return Number.parseInt((await sha256(caseId)).slice(0, 13), 16);
}

export function insertWords(db: Database, row: { createdAt: number; searchKey: number }, words: string[]) {
  const each = sql`json_each(${JSON.stringify(words)})`;
  return db
    .insert(caseWords)
    .select(sql`select value, ${row.createdAt}, ${row.searchKey} from ${each} where true`)
    .onConflictDoNothing();
}

export async function deleteWords(db: Database, caseId: string): Promise<void> {
  await db.delete(caseWords).where(eq(caseWords.searchKey, await searchKeyOf(caseId)));
}

/** Words, the rarest first, each with the number of cases that hold it. */
export type WordCounts = { word: string; holders: number }[];

export function countWords(db: Database, words: string[]): Promise<WordCounts> {
  const counted = sql`select count(*) from (select 1 from ${caseWords} where word = value limit ${COMMON_WORD_CASES})`;
  return db.all(
    sql`select value as word, (${counted}) as holders from json_each(${JSON.stringify(words)}) group by word order by holders`,
  );
}

/** Whether the case in `table` holds the word. */
export function holdsWord(table: typeof cases | typeof caseWords, word: string | SQL): SQL {
  return sql`exists (select 1 from ${caseWords} other where other.word = ${word}
    and other.created_at = ${table.createdAt} and other.search_key = ${table.searchKey})`;
}

/**
 * The parts of a query for the cases that hold only some of the words. A word is worth one point, which the cases that
 * hold it share, so an order number outweighs all of "where is my order". The query starts from the words that are not
 * common, and so does not grow with the shop.
 */
export function partlyHeld(counts: WordCounts): { where: SQL; score: SQL; held: SQL<string> } {
  const rare = counts.filter(({ holders }) => holders < COMMON_WORD_CASES).map(({ word }) => word);
  const each = sql`json_each(${JSON.stringify(counts)})`;
  const held = sql`from ${each} where ${holdsWord(cases, sql`value ->> 'word'`)}`;
  const openings = sql`select created_at from ${caseWords} where word in (select value from json_each(${JSON.stringify(rare)}))`;
  return {
    where: sql`${cases.createdAt} in (${openings}) and (select count(*) ${held}) between 1 and ${counts.length - 1}`,
    score: sql`(select total(1.0 / (value ->> 'holders')) ${held})`,
    held: sql`(select json_group_array(value ->> 'word') ${held})`,
  };
}
