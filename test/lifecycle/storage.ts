import type { SqlValue } from "../../src/core/ports.ts";
import type { PuppetDesk } from "../support/puppet/desk.ts";

type Row = Record<string, SqlValue>;
export type Query = (sql: string) => Promise<Row[]>;

export const inCase =
  (desk: PuppetDesk, caseId: string): Query =>
  (sql) =>
    desk.sql(caseId, sql);

export const inD1 =
  (desk: PuppetDesk): Query =>
  async (sql) =>
    (await desk.db.prepare(sql).all<Row>()).results;

/** All but the platform's own. */
export const OURS = "name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'";

/** Every row, by table. Empty tables are left out. */
export async function rowsOf(query: Query): Promise<Record<string, Row[]>> {
  const tables = await query(`SELECT name FROM sqlite_master WHERE type = 'table' AND ${OURS}`);
  const all = await Promise.all(
    tables.map(async ({ name }) => [name, await query(`SELECT * FROM "${name}"`)] as const),
  );
  return Object.fromEntries(all.filter(([, rows]) => rows.length > 0));
}

/** The text of every object, by key. */
export async function blobsOf({ blobs }: PuppetDesk): Promise<Record<string, string>> {
  const { objects } = await blobs.list();
  return Object.fromEntries(
    await Promise.all(objects.map(async ({ key }) => [key, await (await blobs.get(key))?.text()])),
  );
}

/** A search index keeps its words in bytes. */
const asText = (value: unknown): string =>
  JSON.stringify(value, (_, item) =>
    item instanceof ArrayBuffer ||
    ArrayBuffer.isView(item) ||
    (Array.isArray(item) && item.length > 0 && item.every(Number.isInteger))
      ? Buffer.from(item as never).toString("latin1")
      : item,
  );

/** Every row of an object, with its bytes made readable on the way out of it. */
async function rowsOfObject(desk: PuppetDesk, name: string): Promise<Record<string, Row[]>> {
  const query = inCase(desk, name);
  const tables = await query(`SELECT name FROM sqlite_master WHERE type = 'table' AND ${OURS}`);
  const rows: Record<string, Row[]> = {};
  for (const table of tables.map(({ name }) => name)) {
    const columns = (await query(`SELECT name FROM pragma_table_info('${table}')`)).map(
      ({ name }) => `"${name}"`,
    );
    const cells = await query(
      `SELECT ${columns.map((column) => `hex(${column}) AS ${column}`)} FROM "${table}"`,
    );
    rows[`${table}`] = cells.map((row) =>
      Object.fromEntries(
        Object.entries(row).map(([column, hex]) => [column, Buffer.from(`${hex}`, "hex").toString()]),
      ),
    );
  }
  return rows;
}

/** What each GET route answers about these cases. The routes come from the API's own description. */
async function answersAbout(desk: PuppetDesk, caseIds: string[]): Promise<Record<string, unknown>> {
  const { paths } = await desk.ok("GET", "/openapi.json");
  const token = await desk.supervisorToken();
  const answers: Record<string, unknown> = {};
  for (const path of Object.keys(paths).filter((each) => paths[each].get && each.startsWith("/v1/"))) {
    const filled = path.startsWith("/v1/cases/{id}") ? caseIds.map((id) => path.replace("{id}", id)) : [path];
    for (const url of filled.filter((each) => !each.includes("{")))
      answers[url] = (await desk.api("GET", url, undefined, { token })).body;
  }
  return answers;
}

/** Where the words can be found. It names no object, table or route, so a store that is added later is searched too. */
export async function placesWith(
  desk: PuppetDesk,
  words: RegExp,
  ...cases: { id: string }[]
): Promise<string[]> {
  const ids = cases.map(({ id }) => id);
  const stores: [string, Record<string, unknown>][] = [
    ["d1", await rowsOf(inD1(desk))],
    ["r2", await blobsOf(desk)],
    ["api", await answersAbout(desk, ids)],
  ];
  for (const name of await desk.objects())
    stores.push([ids.includes(name) ? "case" : name, await rowsOfObject(desk, name)]);
  const found = stores.flatMap(([store, parts]) =>
    Object.entries(parts).flatMap(([part, value]) => (words.test(asText(value)) ? `${store} ${part}` : [])),
  );
  return [...new Set(found)];
}

/** Notes all that D1 holds. The function that it gives puts D1 back to that, as Time Travel would. */
export async function bookmark(desk: PuppetDesk): Promise<() => Promise<void>> {
  const { db } = desk;
  const names = await inD1(desk)(`SELECT name FROM sqlite_master WHERE type = 'table' AND ${OURS}`);
  const tables = await db.batch<Row>(names.map(({ name }) => db.prepare(`SELECT * FROM "${name}"`)));
  const statements = names.flatMap(({ name }, at) => [
    db.prepare(`DELETE FROM "${name}"`),
    ...(tables[at]?.results ?? [])
      .map(Object.values)
      .map((values) => db.prepare(`INSERT INTO "${name}" VALUES (${values.map(() => "?")})`).bind(...values)),
  ]);
  return async () => void (await db.batch(statements));
}
