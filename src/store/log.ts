import type { Sql } from "../core/ports.ts";
import { pieces } from "../core/text.ts";
import { type CaseEvent, type EventOf, LOG_FORMAT, type Logged } from "../log/events.ts";
import { apply, fromLaterRelease } from "../log/fold.ts";
import { BLANK, type CaseState } from "../log/state.ts";
import { SNAPSHOT_FORMAT } from "./snapshot-format.ts";
import { upgraded } from "./upgrade.ts";

/** A row may hold 2 MB, and a UTF-16 unit takes up to three bytes. */
const PIECE_CHARS = 500_000;
const PAGE_CHARS = 2_000_000;
const EVENTS_PER_PAGE = 50;
const EVENTS_PER_SNAPSHOT = 64;
/** One old snapshot stays for each stretch this long, to open past steps from. */
const EVENTS_PER_KEPT_SNAPSHOT = 512;

const TABLES = [
  "CREATE TABLE events (seq INTEGER PRIMARY KEY, type TEXT NOT NULL, ref TEXT, chars INTEGER NOT NULL, body TEXT NOT NULL)",
  "CREATE INDEX events_by_ref ON events (ref) WHERE ref IS NOT NULL",
  "CREATE TABLE overflow (seq INTEGER NOT NULL, part INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (seq, part))",
  "CREATE TABLE snapshots (seq INTEGER NOT NULL, part INTEGER NOT NULL, format INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (seq, part))",
];

type Row = { seq: number; chars: number; body: string };

function refOf(event: CaseEvent): string | null {
  if (event.type === "model.replied") return `step${event.step}`;
  if (event.type === "approval.decided") return event.id;
  // These carry the ref of a call, which names the call's answer.
  if (event.type.startsWith("write.") || event.type.startsWith("follow_up.")) return null;
  return ("ref" in event && event.ref) || null;
}

/** A case's events in its own SQLite, and snapshots of their fold. One that another fold wrote is never read. */
export class Log {
  readonly #sql: Sql;
  /** A snapshot would save the next wake much work. */
  #wantsSnapshot = false;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Tables are made when a case opens, so that asking for one that does not exist stores nothing. */
  create(): void {
    for (const statement of TABLES) this.#sql.all(statement);
  }

  exists(): boolean {
    return this.#sql.all("SELECT 1 FROM sqlite_master WHERE name = 'events'").length > 0;
  }

  /** Call it inside a transaction. `state` is the fold with these events in it. */
  append(events: Logged[], state: CaseState): void {
    for (const event of events) this.#insert(event);
    // After a boundary the state is much smaller than the events behind it, so a snapshot pays. It is taken when
    // the turn ends, so that no step waits for it.
    this.#wantsSnapshot ||= state.epoch > 1 && events.some(({ type }) => type === "epoch.started");
    const due = events.some(({ seq }) => seq % EVENTS_PER_SNAPSHOT === 0);
    if (due || (this.#wantsSnapshot && state.status !== "working")) this.#snapshot(state);
  }

  #insert(event: Logged): void {
    // A case that began under one release goes on under the next, so each event names its own format.
    const json = JSON.stringify({ ...event, format: LOG_FORMAT });
    const [body = "", ...rest] = pieces(json, PIECE_CHARS);
    this.#sql.all(
      "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
      event.seq,
      event.type,
      refOf(event),
      json.length,
      body,
    );
    for (const [part, more] of rest.entries())
      this.#sql.all("INSERT INTO overflow VALUES (?, ?, ?)", event.seq, part, more);
  }

  /** Only a redaction does this. Call it inside a transaction. It says how many events `change` gave another for. */
  rewrite(change: (event: Logged) => Logged): number {
    let count = 0;
    for (const event of this.since(0)) {
      const changed = change(event);
      if (changed === event) continue;
      for (const table of ["events", "overflow"])
        this.#sql.all(`DELETE FROM ${table} WHERE seq = ?`, event.seq);
      this.#insert(changed);
      count++;
    }
    this.#sql.all("DELETE FROM snapshots");
    return count;
  }

  #snapshot(state: CaseState): void {
    this.#wantsSnapshot = false;
    const fromSeq = state.seq - (state.seq % EVENTS_PER_KEPT_SNAPSHOT);
    this.#sql.all("DELETE FROM snapshots WHERE seq >= ? OR format != ?", fromSeq, SNAPSHOT_FORMAT);
    for (const [part, body] of pieces(JSON.stringify(state), PIECE_CHARS).entries()) {
      this.#sql.all("INSERT INTO snapshots VALUES (?, ?, ?, ?)", state.seq, part, SNAPSHOT_FORMAT, body);
    }
  }

  /** The state after `throughSeq`, folded from the last snapshot before it. */
  stateAt(throughSeq = Number.MAX_SAFE_INTEGER): CaseState {
    const latest = "SELECT seq FROM snapshots WHERE seq <= ? AND format = ? ORDER BY seq DESC LIMIT 1";
    const parts = this.#sql.all<Row>(
      `SELECT body FROM snapshots WHERE seq = (${latest}) ORDER BY part`,
      throughSeq,
      SNAPSHOT_FORMAT,
    );
    let state: CaseState = parts.length > 0 ? JSON.parse(parts.map(({ body }) => body).join("")) : BLANK;
    for (let more = true; more; ) {
      const page = this.page(state.seq, Math.min(EVENTS_PER_KEPT_SNAPSHOT, throughSeq - state.seq));
      state = page.items.reduce(apply, state);
      more = page.more && state.seq < throughSeq;
    }
    // After a deploy that changed the fold, a long case has just been folded from its start.
    this.#wantsSnapshot ||= parts.length === 0 && state.seq > EVENTS_PER_SNAPSHOT;
    return state;
  }

  /** Bounded in size as well as in count, but never empty while there is more. */
  page(afterSeq: number, limit: number, types?: CaseEvent["type"][]): { items: Logged[]; more: boolean } {
    const [filter, values] = types
      ? ["AND type IN (SELECT value FROM json_each(?))", [JSON.stringify(types)]]
      : ["", []];
    const from = `FROM events WHERE seq > ? ${filter} ORDER BY seq LIMIT ?`;
    const sizes = this.#sql.all<Pick<Row, "chars">>(`SELECT chars ${from}`, afterSeq, ...values, limit + 1);
    let count = 0;
    for (let chars = 0; count < Math.min(limit, sizes.length) && chars < PAGE_CHARS; count++)
      chars += sizes[count]?.chars ?? 0;
    const rows =
      count > 0 ? this.#sql.all<Row>(`SELECT seq, chars, body ${from}`, afterSeq, ...values, count) : [];
    return { items: rows.map((row) => this.#read(row)), more: sizes.length > count };
  }

  /** The events of those types after `afterSeq`, read a page at a time as they are asked for. */
  *since<Type extends CaseEvent["type"]>(
    afterSeq: number,
    types?: Type[],
    pageSize = EVENTS_PER_PAGE,
  ): Generator<EventOf<Type>, undefined> {
    for (let seq = afterSeq, more = true; more; ) {
      const page = this.page(seq, pageSize, types);
      yield* page.items as EventOf<Type>[];
      seq = page.items.at(-1)?.seq ?? seq;
      more = page.more;
    }
  }

  /** The event that a ref names. `step7` is a reply, and an approval's id is its decision. */
  find(ref: string): Logged | undefined {
    const [row] = this.#sql.all<Row>(
      "SELECT seq, chars, body FROM events WHERE ref = ? ORDER BY seq DESC LIMIT 1",
      ref,
    );
    return row && this.#read(row);
  }

  #read({ seq, chars, body }: Row): Logged {
    const rest =
      chars > body.length
        ? this.#sql.all<Row>("SELECT body FROM overflow WHERE seq = ? ORDER BY part", seq)
        : [];
    const { format = 1, ...event } = JSON.parse(body + rest.map((part) => part.body).join(""));
    if (format > LOG_FORMAT) throw fromLaterRelease(`is in format ${format}`);
    const current = upgraded(event, format, this.#sql) as unknown as Logged;
    return current.type === "case.opened" ? { ...current, format } : current;
  }
}
