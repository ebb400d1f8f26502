// The search index of the cases: one row for each different word of each case. It is an ordinary table and not
// FTS5, because D1 cannot export a database that holds a virtual table.
import { type SQL, sql } from "drizzle-orm";
import { sha256 } from "../core/json.ts";
import type { Database } from "./database.ts";
import { type cases, caseWords } from "./schema.ts";

/** Counting stops here. Past it, one common word is as good a start for a search as another. */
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

/** A search walks the cases of one word and checks each for the others, so it starts from the rarest. */
export async function rarestFirst(db: Database, words: string[]): Promise<string[]> {
  if (words.length < 2) return words;
  const counted = sql`select count(*) from (select 1 from ${caseWords} where word = value limit ${COMMON_WORD_CASES})`;
  const ranked = await db.all<{ value: string }>(
    sql`select value from json_each(${JSON.stringify(words)}) order by (${counted})`,
  );
  return ranked.map(({ value }) => value);
}

/** Whether the case in `table` holds the word. */
export function holdsWord(table: typeof cases | typeof caseWords, word: string): SQL {
  return sql`exists (select 1 from ${caseWords} other where other.word = ${word}
    and other.created_at = ${table.createdAt} and other.search_key = ${table.searchKey})`;
}
