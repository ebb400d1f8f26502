// The articles and their full-text index, in the SQLite of one Durable Object.
// They are not in D1, because D1 cannot export a database that has a full-text table.
import type { Sql } from "../core/ports.ts";
import type { Audience } from "../log/articles.ts";
import { type Dump, dumpOf, loadDump } from "../store/dump.ts";
import type { GapMark } from "../store/gaps.ts";
import { type Language, stemsOf } from "../text/stems.ts";
import { SPELLING, wordsOf } from "../text/words.ts";
import { type Article, type Card, NO_VERSION, type Signature } from "./article.ts";
import { isClose } from "./closeness.ts";
import { languageOf } from "./languages.ts";
import { passageOf, sentencesOf } from "./passage.ts";
import { keyOf, parseKey, sectionsOf } from "./sections.ts";
import { partsOf, type Query, queryOf, respellingsIn, STEMMED } from "./terms.ts";
import { type Version, Versions, type VersionsQuery } from "./versions.ts";

const TABLES = [
  `CREATE TABLE IF NOT EXISTS articles (id TEXT PRIMARY KEY, title TEXT NOT NULL, url TEXT, audience TEXT NOT NULL, file TEXT,
    version TEXT NOT NULL, updated_at INTEGER NOT NULL, updated_by TEXT NOT NULL, language TEXT NOT NULL, sections INTEGER NOT NULL)`,
  "CREATE INDEX IF NOT EXISTS articles_by_language ON articles (language)",
  `CREATE TABLE IF NOT EXISTS sections (row INTEGER PRIMARY KEY, id TEXT NOT NULL, section INTEGER NOT NULL,
    heading TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (id, section))`,
  // The words arrive split and stemmed, so the tokenizer has only to part them at spaces.
  "CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, body, extra, content='', contentless_delete=1, tokenize='ascii')",
  // The articles up to and including `through_id` are indexed in this spelling. Those after it may not be.
  "CREATE TABLE IF NOT EXISTS respelled (spelling INTEGER PRIMARY KEY, through_id TEXT NOT NULL)",
  // If an article filled the gap, `version_before` is what that article was until then.
  "CREATE TABLE IF NOT EXISTS gap_marks (topic TEXT PRIMARY KEY, at INTEGER NOT NULL, article_id TEXT, version_before TEXT)",
];

const CARD = "id, title, url, audience, file, version, updated_at AS updatedAt, updated_by AS updatedBy";
const PAGE = "id, title, url, audience, version, language, sections, section, heading, text";
/**
 * A word of the title counts four times. With weights under 1, a word that is repeated goes on adding to the score for
 * longer. `extra` holds the words of the id, other spellings, and the parts of compounds.
 */
const SCORE = "-bm25(terms, 2.0, 0.5, 0.5)";

/** A word that only begins alike may be another word, so it ranks below the word itself. */
const FORM_WEIGHT = 0.3;

export const MAX_HITS = 22;
/** No match below this rank is listed, however many of those above it the caller has seen. */
export const MAX_RANK = 50;
/** A match that scores under this share of the best one is dropped, since it has only a common word of the search. */
const MIN_SHARE_OF_BEST = 0.15;
/** This keeps the sections of one long article from filling the list of hits. */
const MAX_SECTIONS_PER_ARTICLE = 3;
/** The best few matches get a passage, and the rest only their titles. If one is left out because the model has seen it, the model is told. */
const LEADING_HITS = 3;
const PASSAGE_CHARS = 360;
const MAX_CONSIDERED = 1_000;
const MAX_COMPARED_SENTENCES = 20;
/** One request's share of the platform's CPU time. */
const MAX_RESPELLED_SECTIONS = 2_000;
/** Sorts after every id. */
const LAST_ID = "\u{10FFFF}";

/** One section of an article. */
export interface Page extends Pick<Card, "id" | "title" | "url" | "audience" | "version"> {
  /** From 1, of `sections`. */
  section: number;
  sections: number;
  heading: string;
  text: string;
}

export interface Hit extends Omit<Page, "text"> {
  passage: string;
}

export interface Found {
  hits: Hit[];
  /** The keys of the best matches that are not among `hits`, because the caller has them already. */
  repeated: string[];
}

/** The version of each section that the caller has been shown, by its key. */
export type Known = [key: string, version: string][];

type Row = Page & { language: Language };
type Scored = { row: number; score: number };

export class Library {
  readonly #sql: Sql;
  readonly #versions: Versions;

  constructor(sql: Sql) {
    this.#sql = sql;
    for (const table of TABLES) sql.all(table);
    this.#versions = new Versions(sql);
    this.#respell();
  }

  /**
   * It returns what is stored afterwards. Nothing changes if the article is already so, or if the stored one is not at
   * `ifVersion`.
   */
  put(article: Article, ifVersion?: string): Card | undefined {
    const [stored] = this.cards([article.id]);
    const isSame = stored?.version === article.version && stored.file === article.file;
    if (isSame || (ifVersion && ifVersion !== (stored?.version ?? NO_VERSION))) return stored;
    this.#change({ ...article, action: stored ? "changed" : "created" });
    return this.cards([article.id])[0];
  }

  /** It returns the article as it was. One that is not at `ifVersion` stays. */
  delete(id: string, by: Signature, ifVersion?: string): Card | undefined {
    const [stored] = this.cards([id]);
    if (stored && (ifVersion ?? stored.version) === stored.version)
      this.#change({ ...stored, ...by, action: "deleted", file: null, version: NO_VERSION, body: null });
    return stored;
  }

  /** Forgets all but the article's present text, and returns the one version that is left. */
  purge(id: string, by: Signature): Version | undefined {
    const newest = this.#newest(id);
    if (newest) this.#change({ ...newest, ...by, action: "purged" });
    return this.#newest(id);
  }

  versions(query: VersionsQuery): Version[] {
    return this.#versions.list(query);
  }

  /** A time of 0 takes the mark away. With `articleId`, the mark rests on that article's last change. */
  markGap(topic: string, at: number, articleId?: string): void {
    const before = articleId && this.#versions.list({ id: articleId, limit: 2 })[1];
    const values = [topic, at, articleId ?? null, before ? before.version : null];
    this.#sql.all("INSERT OR REPLACE INTO gap_marks VALUES (?, ?, ?, ?)", ...values);
  }

  /** By topic. A mark is undone while its article is deleted, or is back as it was. */
  gapMarks(): Record<string, GapMark> {
    const query = `SELECT topic, at, (SELECT iif(version IN (?, version_before), updatedAt, NULL) FROM versions
      WHERE id = article_id ORDER BY seq DESC LIMIT 1) AS undoneAt FROM gap_marks`;
    const rows = this.#sql.all<{ topic: string; at: number; undoneAt: number | null }>(query, NO_VERSION);
    return Object.fromEntries(
      rows.map(({ topic, at, undoneAt }) => [topic, undoneAt ? { undoneAt } : { at }]),
    );
  }

  dump(cursor?: string): Dump {
    return dumpOf(this.#sql, cursor);
  }

  /** A backup has no full-text index, so after its last page the articles are indexed again. */
  load(dump: Dump): void {
    loadDump(this.#sql, dump);
    if (dump.next) return;
    this.#sql.all("DELETE FROM respelled");
    while (this.#respell());
  }

  syncedFrom(id: string): string | null {
    return this.#versions.syncedFrom(id);
  }

  /**
   * What a method would answer if this article were saved. The article is indexed, so that it ranks as it really would,
   * and then rolled back. All of that is synchronous, so no other request sees it.
   */
  supposing(article: Article, method: keyof Library, args: unknown[]): unknown {
    const rollback = new Error("The article is not to be saved.");
    let answer: unknown;
    try {
      this.#sql.transaction(() => {
        this.#store(article);
        answer = Reflect.apply(this[method], this, args);
        throw rollback;
      });
    } catch (error) {
      if (error !== rollback) throw error;
    }
    return answer;
  }

  get(id: string): Article | undefined {
    const [card] = this.cards([id]);
    const sections = this.#sql.all<Page>("SELECT text FROM sections WHERE id = ? ORDER BY section", id);
    return card && { ...card, body: sections.map(({ text }) => text).join("") };
  }

  cards(ids: string[]): Card[] {
    const query = `SELECT ${CARD} FROM articles WHERE id IN (SELECT value FROM json_each(?))`;
    return this.#sql.all(query, JSON.stringify(ids));
  }

  /** In the order of their ids. */
  list({ after = "", audience, limit }: { after?: string; audience?: Audience; limit: number }): Card[] {
    const query = `SELECT ${CARD} FROM articles WHERE id > ? AND audience = coalesce(?, audience) ORDER BY id LIMIT ?`;
    return this.#sql.all(query, after, audience ?? null, limit);
  }

  /** One entry for each key. An id alone gives the first section, and the headings of all if there are several. */
  read(keys: string[]): ((Page & { contents?: string[] }) | undefined)[] {
    return keys.map((key) => {
      const { id, section } = parseKey(key);
      const page = this.#page("id = ? AND section = ?", id, section ?? 1);
      if (!page || page.sections === 1 || section !== undefined) return page;
      const all = this.#sql.all<Page>("SELECT heading FROM sections WHERE id = ? ORDER BY section", id);
      return { ...page, contents: all.map(({ heading }) => heading) };
    });
  }

  /** The best matches by BM25 that the caller has not been shown. The first `quoted` matches have a passage. */
  search(search: string, known: Known, { limit = MAX_HITS, quoted = LEADING_HITS } = {}): Found {
    this.#respell();
    const query = this.#queryOf(search);
    if (!query) return { hits: [], repeated: [] };
    const ranked = this.#ranked(query);
    const least = (ranked[0]?.score ?? 0) * MIN_SHARE_OF_BEST;
    // In a small library a word that half of the articles hold scores nothing, so the first few always stay.
    const good = ranked.filter(({ score }, rank) => score >= least || rank < 2 * LEADING_HITS);
    const pages = good.values().map(({ row }) => this.#page("row = ?", row) as Row);
    return choose(pages, query, known, limit, quoted);
  }

  /** Gives hits in the same form as `search`, for articles that a project's own search has ranked. */
  describe(search: string, keys: string[], known: Known): Found {
    const query = this.#queryOf(search);
    const pages = keys.values().flatMap((key) => {
      const { id, section } = parseKey(key);
      const page = this.#page("id = ? AND section = ?", id, section ?? this.#bestSection(id, query));
      return page ? [page] : [];
    });
    return choose(pages, query, known, MAX_HITS, LEADING_HITS);
  }

  /** Those of these sections that are plainly about a customer's message, in the same order. */
  closeTo(message: string, keys: string[]): Page[] {
    return keys.flatMap((key) => {
      const { id, section = 1 } = parseKey(key);
      const page = this.#page("id = ? AND section = ?", id, section);
      return page && isClose(message, page) ? [page] : [];
    });
  }

  /** The title, address and text of the customers' articles that best match each sentence of `text`. */
  publicTextsLike(text: string): string[] {
    const best = `SELECT row FROM terms JOIN sections ON row = terms.rowid JOIN articles USING (id)
      WHERE terms MATCH ? AND audience = 'customer' ORDER BY ${SCORE} DESC LIMIT ${LEADING_HITS}`;
    const rows = sentencesOf(text)
      .slice(0, MAX_COMPARED_SENTENCES)
      .flatMap((sentence) => this.#queryOf(sentence) ?? [])
      .flatMap(({ match }) => this.#sql.all<{ row: number }>(best, match).map(({ row }) => row));
    return [...new Set(rows)]
      .map((row) => this.#page("row = ?", row) as Row)
      .map(({ title, url, text }) => [title, url, text].join("\n"));
  }

  #change(next: Omit<Version, "seq">): void {
    this.#sql.transaction(() => {
      this.#versions.add(next);
      if (next.body === null) this.#remove(next.id);
      else this.#store({ ...next, body: next.body });
    });
  }

  #newest(id: string): Version | undefined {
    return this.#versions.list({ id, limit: 1 })[0];
  }

  #remove(id: string): void {
    this.#sql.all("DELETE FROM terms WHERE rowid IN (SELECT row FROM sections WHERE id = ?)", id);
    this.#sql.all("DELETE FROM sections WHERE id = ?", id);
    this.#sql.all("DELETE FROM articles WHERE id = ?", id);
  }

  /** Stores an article's sections, with their words. It returns how many there are. */
  #store({ body, ...card }: Article): number {
    const { id, title, url, audience, file, version, updatedAt, updatedBy } = card;
    const sections = sectionsOf(body).map((section) => ({ ...section, words: wordsOf(section.text) }));
    const { language, isSure } = languageOf([...wordsOf(title), ...sections.flatMap(({ words }) => words)]);
    this.#remove(id);
    const values = [id, title, url, audience, file, version, updatedAt, updatedBy, language, sections.length];
    this.#sql.all("INSERT INTO articles VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values);
    for (const [index, { heading, text, words }] of sections.entries()) {
      const named = wordsOf(`${title} ${heading}`);
      const others = [...wordsOf(id), ...respellingsIn(`${title} ${text}`)];
      const extra = [...stemsOf(others, language), ...partsOf(language, [...named, ...words])];
      if (isSure) extra.push(STEMMED);
      this.#sql.all("INSERT INTO sections VALUES (NULL, ?, ?, ?, ?)", id, index + 1, heading, text);
      this.#sql.all(
        "INSERT INTO terms (rowid, title, body, extra) VALUES ((SELECT max(row) FROM sections), ?, ?, ?)",
        ...[stemsOf(named, language), stemsOf(words, language), extra].map((terms) => terms.join(" ")),
      );
    }
    return sections.length;
  }

  /**
   * Stores again the articles that an earlier release indexed. A large library takes several requests, and until an
   * article's turn comes, it is found as it was before. It says whether any are left.
   */
  #respell(): boolean {
    const progress = "SELECT through_id AS id FROM respelled WHERE spelling = ?";
    let after = this.#sql.all<Card>(progress, SPELLING)[0]?.id ?? "";
    if (after === LAST_ID) return false;
    this.#sql.transaction(() => {
      for (let sections = 0; after !== LAST_ID && sections < MAX_RESPELLED_SECTIONS; ) {
        after = this.list({ after, limit: 1 })[0]?.id ?? LAST_ID;
        const article = this.get(after);
        if (article) sections += this.#store(article);
      }
      this.#sql.all("INSERT OR REPLACE INTO respelled VALUES (?, ?)", SPELLING, after);
    });
    return after !== LAST_ID;
  }

  /** The sections that match, the best first. Each has the better of its scores by stems and by forms. */
  #ranked({ match, forms }: Query): Scored[] {
    const best = `SELECT rowid AS row, ? * ${SCORE} AS score FROM terms WHERE terms MATCH ? ORDER BY score DESC LIMIT ?`;
    const scored = [
      ...this.#sql.all<Scored>(best, 1, match, MAX_CONSIDERED),
      ...(forms ? this.#sql.all<Scored>(best, FORM_WEIGHT, forms, MAX_CONSIDERED) : []),
    ].sort((one, other) => other.score - one.score);
    return [...Map.groupBy(scored, ({ row }) => row).values()].map(([first]) => first as Scored);
  }

  #bestSection(id: string, query: Query | undefined): number {
    if (!query || !this.#page("id = ? AND section = 2", id)) return 1;
    const best = `SELECT section FROM terms JOIN sections ON row = terms.rowid
      WHERE terms MATCH ? AND id = ? ORDER BY ${SCORE} DESC LIMIT 1`;
    return this.#sql.all<Page>(best, query.match, id)[0]?.section ?? 1;
  }

  #queryOf(search: string): Query | undefined {
    const languages = this.#sql
      .all<Row>("SELECT DISTINCT language FROM articles")
      .map(({ language }) => language);
    return queryOf(search, languages);
  }

  #page(where: string, ...values: (string | number)[]): Row | undefined {
    return this.#sql.all<Row>(
      `SELECT ${PAGE} FROM sections JOIN articles USING (id) WHERE ${where}`,
      ...values,
    )[0];
  }
}

function choose(
  ranked: Iterable<Row>,
  query: Query | undefined,
  known: Known,
  limit: number,
  quoted: number,
): Found {
  const versions = new Map(known);
  const found: Found = { hits: [], repeated: [] };
  let rank = 0;
  for (const row of ranked) {
    const { text: _, language: __, ...hit } = row;
    // What the caller has seen still takes its place, or a second search would be filled with ever worse matches.
    if (rank >= Math.max(MAX_RANK, limit)) break;
    const leads = rank++ < LEADING_HITS;
    if (versions.get(keyOf(hit)) === hit.version) {
      if (leads) found.repeated.push(keyOf(hit));
    } else if (found.hits.filter(({ id }) => id === hit.id).length < MAX_SECTIONS_PER_ARTICLE) {
      found.hits.push({ ...hit, passage: rank <= quoted ? passageOf(row, query, PASSAGE_CHARS) : "" });
      if (found.hits.length === limit) break;
    }
  }
  return found;
}
