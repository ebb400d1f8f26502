// Proposed articles. They live beside the articles, in the library's object.
import type { Sql } from "../core/ports.ts";

const TABLES = [
  `CREATE TABLE IF NOT EXISTS proposals (case_id TEXT NOT NULL, ref TEXT NOT NULL, id TEXT NOT NULL, subject TEXT NOT NULL,
    at INTEGER NOT NULL, content TEXT, PRIMARY KEY (case_id, ref))`,
  "CREATE INDEX IF NOT EXISTS open_proposals ON proposals (subject, at) WHERE content IS NOT NULL",
];

/** Stands where code took out what may be a customer's own. */
export const BLANK_MARK = "[…]";

export interface Content {
  /** What customers ask, in general words. */
  question: string;
  title: string;
  /** A new article's body, or the new words of a change. */
  text: string;
  /** The article to change, and the words that `text` takes the place of. With none, it goes at the end. */
  change?: { articleId: string; replaces: string };
  /** The topic of the gap that it fills. Without one, it came from a corrected draft. */
  gap?: string;
}

/** What the helper made of one lesson in one case. It holds nothing from any other case, so it can go with its own. */
export interface Proposal {
  caseId: string;
  ref: string;
  /** It changes with the content, so nobody can publish words that they have not seen. */
  id: string;
  /** Proposals with the same subject are one suggestion. */
  subject: string;
  at: number;
  content: Content;
}

export interface Suggestion extends Pick<Proposal, "id" | "at" | "content"> {
  caseIds: string[];
}

type Row = Pick<Proposal, "id" | "at"> & { content: string; caseIds: string };

export class Suggestions {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
    for (const table of TABLES) sql.all(table);
  }

  /** A proposal that has been decided keeps its row without its content, so that it is not made again. */
  propose({ caseId, ref, id, subject, at, content }: Proposal): void {
    const upsert = `INSERT INTO proposals VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET (id, subject, at, content) = (excluded.id, excluded.subject, excluded.at, excluded.content) WHERE content IS NOT NULL`;
    this.#sql.all(upsert, caseId, ref, id, subject, at, JSON.stringify(content));
  }

  /** Those from the most cases first. Each has the words of its newest proposal, which SQLite takes from the row with the `max`. */
  list(limit: number): Suggestion[] {
    const query = `SELECT id, max(at) AS at, content, json_group_array(DISTINCT case_id) AS caseIds FROM proposals
      WHERE content IS NOT NULL GROUP BY subject ORDER BY count(DISTINCT case_id) DESC, at DESC LIMIT ?`;
    return this.#sql
      .all<Row>(query, limit)
      .map((row) => ({ ...row, content: JSON.parse(row.content), caseIds: JSON.parse(row.caseIds) }));
  }

  get(id: string): Content | undefined {
    const [row] = this.#sql.all<Row>("SELECT content FROM proposals WHERE id = ?", id);
    return row?.content ? JSON.parse(row.content) : undefined;
  }

  /** Ends the whole suggestion that this proposal is part of. */
  end(id: string): void {
    const itsSubject = "subject = (SELECT subject FROM proposals WHERE id = ?)";
    this.#sql.all(`UPDATE proposals SET content = NULL WHERE content IS NOT NULL AND ${itsSubject}`, id);
  }

  forget(caseId: string): void {
    this.#sql.all("DELETE FROM proposals WHERE case_id = ?", caseId);
  }
}

/** The article's body with the change made. It is undefined unless the words to replace stand there exactly once. */
export function changed(body: string, replaces: string, text: string): string | undefined {
  if (!replaces) return body.includes(text) ? body : `${body}\n\n${text}`;
  const parts = body.split(replaces);
  return parts.length === 2 ? parts.join(text) : undefined;
}
