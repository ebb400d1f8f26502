// Holds the simulator, and the runtime's client, against recorded exchanges with the real Messages API.
// It is given a folder that holds exchanges/*.json and token-counts.jsonl.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Exchange } from "./recordings/exchange.ts";
import { replay } from "./recordings/replay.ts";
import { compareStreams, readWithClient } from "./recordings/responses.ts";
import { reportTokenCounts } from "./recordings/token-counts.ts";
import { printNotes, printTallies } from "./recordings/verdicts.ts";

const folder = process.argv[2];
if (!folder) {
  console.error("Usage: check-recordings.ts DIR");
  process.exit(2);
}
const exchanges: Exchange[] = readdirSync(join(folder, "exchanges"))
  .sort()
  .map((file) => ({
    ...JSON.parse(readFileSync(join(folder, "exchanges", file), "utf8")),
    name: file.replace(/\.json$/, ""),
  }));
assert.ok(exchanges.length > 0, `No recordings in ${folder}/exchanges.`);

for (const steps of Map.groupBy(exchanges, ({ name }) => name.replace(/\.\d+$/, "")).values())
  await replay(steps);
for (const exchange of exchanges) {
  await compareStreams(exchange);
  await readWithClient(exchange);
}

console.log(
  `${exchanges.length} exchanges. Requests are sent under API version 2023-06-01, which still has temperature.`,
);
printTallies();
await reportTokenCounts(join(folder, "token-counts.jsonl"));
console.log();
printNotes();
