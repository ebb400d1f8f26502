// Every save and deletion of an article. Each has its whole text, so that any can be undone.
import type { Sql } from "../core/ports.ts";
import { type Card, OWN_SEARCH } from "./article.ts";

/** A scheduled sync of a page that always differs would otherwise fill the object. */
export const KEPT_VERSIONS = 100;

const TABLES = [
  `CREATE TABLE IF NOT EXISTS versions (seq INTEGER PRIMARY KEY, action TEXT NOT NULL, id TEXT NOT NULL,
    title TEXT NOT NULL, url TEXT, audience TEXT NOT NULL, file TEXT, version TEXT NOT NULL, updatedAt INTEGER NOT NULL,
    updatedBy TEXT NOT NULL, body TEXT)`,
  "CREATE INDEX IF NOT EXISTS versions_by_id ON versions (id)",
  // The articles of a release that kept no versions get their first.
  `INSERT INTO versions SELECT NULL, 'created', id, title, url, audience, file, version, updated_at, updated_by,
    (SELECT group_concat(text, '' ORDER BY section) FROM sections WHERE sections.id = articles.id)
    FROM articles WHERE NOT EXISTS (SELECT 1 FROM versions) ORDER BY updated_at`,
];

/** An article as one change left it. */
export interface Version extends Card {
  seq: number;
  /** `purged` leaves the article as it is, and forgets its earlier versions. */
  action: "created" | "changed" | "deleted" | "purged";
  /** Null if there is no article after this change. */
  body: string | null;
}

export interface VersionsQuery {
  /** Without it, the versions of all articles. */
  id?: string;
  before?: number;
  limit: number;
}

export class Versions {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
    for (const table of TABLES) sql.all(table);
  }

  add(added: Omit<Version, "seq">): void {
    const { action, id, title, url, audience, file, version, updatedAt, updatedBy, body } = added;
    const values = [action, id, title, url, audience, file, version, updatedAt, updatedBy, body];
    this.#sql.all("INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values);
    const old = "SELECT seq FROM versions WHERE id = ? ORDER BY seq DESC LIMIT -1 OFFSET ?";
    this.#sql.all(`DELETE FROM versions WHERE seq IN (${old})`, id, action === "purged" ? 1 : KEPT_VERSIONS);
  }

  /** The newest first. */
  list({ id, before = Number.MAX_SAFE_INTEGER, limit }: VersionsQuery): Version[] {
    const [which, values] = id === undefined ? ["", []] : ["id = ? AND", [id]];
    const query = `SELECT * FROM versions WHERE ${which} seq < ? ORDER BY seq DESC LIMIT ?`;
    return this.#sql.all(query, ...values, before, limit);
  }

  /** The file, page or search that last supplied the article, even if a person has changed it since. */
  syncedFrom(id: string): string | null {
    const query = `SELECT coalesce(file, updatedBy) AS file FROM versions
      WHERE id = ? AND (file IS NOT NULL OR updatedBy = ?) ORDER BY seq DESC LIMIT 1`;
    return this.#sql.all<Card>(query, id, OWN_SEARCH)[0]?.file ?? null;
  }
}
