// Northwind, with a meter on its D1. Locally a Worker and its cases share one isolate, and so one meter.
import northwind, { SupportCase } from "../northwind/worker.ts";

const blank = () => ({ reads: 0, writes: 0, rowsRead: 0, rowsWritten: 0 });
let used = blank();
let unmetered: (() => Promise<D1Result>) | undefined;

/** A batch is one trip to D1. It is a write if any of its statements wrote a row. */
function record<Results extends D1Result | D1Result[]>(results: Results): Results {
  const metas = [results].flat().map(({ meta }) => meta);
  used[metas.some(({ rows_written }) => rows_written > 0) ? "writes" : "reads"]++;
  for (const meta of metas) {
    used.rowsRead += meta.rows_read;
    used.rowsWritten += meta.rows_written;
  }
  return results;
}

function installMeter(db: D1Database) {
  const probe = db.prepare("SELECT 1");
  const [statement, database] = [probe, db].map(Object.getPrototypeOf);
  const { all } = statement;
  const { batch } = database;
  statement.all = statement.run = function () {
    return all.call(this).then(record);
  };
  // `raw` gives no counts, so its rows are made from those of `all`.
  statement.raw = async function () {
    return (await this.all()).results.map(Object.values);
  };
  database.batch = function (statements) {
    return batch.call(this, statements).then(record);
  };
  return all;
}

export { SupportCase };
export default {
  async fetch(request, env, context) {
    unmetered ??= installMeter(env.DB);
    if (new URL(request.url).pathname !== "/test/meter") return northwind.fetch(request, env, context);
    const reading = used;
    used = blank();
    const { meta } = await unmetered.call(env.DB.prepare("SELECT 1"));
    return Response.json({ ...reading, size: meta.size_after });
  },
};
