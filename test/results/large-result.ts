// Run by memory.test.ts under a capped heap. Puts a 20 MB result through every reader and prints what they said.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { Readable } from "node:stream";
import { pointerTo } from "../../src/results/preview/pointer.ts";
import { contains } from "../../src/results/read/quote.ts";
import { readResult } from "../../src/results/read/read.ts";
import type { Source } from "../../src/results/read/source.ts";
import { archivedCase } from "./sqlite.ts";

const [file = "", ...queries] = process.argv.slice(2);
const { size } = statSync(file);
const source: Source = {
  bytes: size,
  stream: async (start = 0, length = size) =>
    Readable.toWeb(createReadStream(file, { start, end: start + length - 1 })) as ReadableStream,
};
const theCase = archivedCase();
theCase.add(source);

const steps: Record<string, () => unknown> = {
  pointer: () => pointerTo("r0", readFileSync(file, "utf8")),
  page: () => readResult(source, { cursor: String(size - 100) }, 2_000),
  search: () => readResult(source, { search: "РАЗБИТ" }, 2_000),
  quote: () => contains(source, "разбит"),
  recall: async () => JSON.stringify(await theCase.recall("разбита")),
  queries: () => Promise.all(queries.map((query) => readResult(source, { query }, 2_000).catch(String))),
};
const said: Record<string, unknown> = {};
for (const [name, step] of Object.entries(steps)) said[name] = await step();
console.log(JSON.stringify(said));
