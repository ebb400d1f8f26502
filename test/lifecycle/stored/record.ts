// Plays a short case and writes all that it stored to a folder named after the log's format.
// Run it when LOG_FORMAT rises. A folder that a release has shipped with is never written again.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { SqlValue } from "../../../src/core/ports.ts";
import { call } from "../../../src/kit/testing/index.ts";
import { LOG_FORMAT } from "../../../src/log/events.ts";
import { startPuppetDesk } from "../../support/puppet/desk.ts";
import { blobsOf, inCase, inD1, OURS, type Query, rowsOf } from "../storage.ts";
import { agent } from "./agent.ts";

const folder = join(import.meta.dirname, `format-${LOG_FORMAT}`);

const literal = (value: SqlValue) =>
  typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);

/** One statement a line, in the order that they can be run. */
async function dump(query: Query, withSchema: boolean): Promise<string> {
  const schema = withSchema ? await query(`SELECT sql FROM sqlite_master WHERE ${OURS}`) : [];
  const inserts = Object.entries(await rowsOf(query)).flatMap(([table, rows]) =>
    rows.map((row) => {
      const columns = Object.keys(row).map((name) => `"${name}"`);
      return `INSERT INTO ${table} (${columns.join(", ")}) VALUES (${Object.values(row).map(literal).join(", ")})`;
    }),
  );
  return [...schema.map(({ sql }) => sql), ...inserts].map((statement) => `${statement};\n`).join("");
}

const desk = await startPuppetDesk({ agent });
try {
  const ada = await desk.openCase({ customerId: "ada" });
  desk.script(
    call("get_order", { order_id: "4417" }),
    call("write_note", { key: "lamp", text: "Line 27 is the cracked one.", scope: "customer" }),
    "I can see the lamp on line 27.",
    "I am sorry to hear it.",
    call("issue_refund", { order_id: "4417" }),
    "A colleague is checking the refund.",
  );
  await ada.says("My lamp from order 4417 arrived cracked.");
  await ada.rule({
    text: "Do not refund order 4300.",
    guard: { tool: "issue_refund", where: { order_id: "4300" } },
  });
  await ada.says("It was a present for Zoë 🎁.");
  await ada.compact();
  await ada.says("Please refund it.");
  while ((await desk.sql(ada.id, "SELECT name FROM jobs")).length > 0) await sleep(20);

  const turns = desk.simulator.calls.filter(({ kind }) => kind === "turn");
  const files = {
    "case.json": `${JSON.stringify({ id: ada.id, storedAt: desk.now() }, null, 2)}\n`,
    "object.sql": await dump(inCase(desk, ada.id), true),
    // D1's tables come from the migrations, so a later one has to keep these columns or rewrite this file's rows.
    "d1.sql": await dump(inD1(desk), false),
    "requests.jsonl": turns
      .map(({ request }) => `${JSON.stringify({ ...request, stream: undefined })}\n`)
      .join(""),
    ...Object.fromEntries(Object.entries(await blobsOf(desk)).map(([key, text]) => [`r2/${key}`, text])),
  };
  await rm(folder, { recursive: true, force: true });
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text);
  }
  console.log(`Wrote ${Object.keys(files).length} files to ${folder}`);
} finally {
  await desk.stop();
}
