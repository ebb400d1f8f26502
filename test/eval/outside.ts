// Proves `caseboard eval` and `caseboard replay` on public data, in a new project outside the checkout.
// Usage: npm run check -- evals [--policy NAME]… [--keep]
import assert from "node:assert/strict";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { callsOf, readRecordings } from "../../scripts/replay/recordings.ts";
import { isWrite, repeatedWrites } from "../../scripts/replay/tools.ts";
import { inLanes } from "../../src/kit/eval/stage.ts";
import { attempt, run, whileServing } from "../package/shell.ts";

const { values, positionals } = parseArgs({
  options: {
    policy: { type: "string", multiple: true, default: ["retail-tau2"] },
    keep: { type: "boolean" },
  },
  allowPositionals: true,
});
const data = resolve(positionals[0] ?? assert.fail("Name the folder of support trajectories."));
const project = mkdtempSync(join(tmpdir(), "caseboard-eval-"));

const read = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const save = (path, value) => writeFileSync(join(project, path), JSON.stringify(value));
const caseboard = (...args) => attempt(project, "npx", "--no", "caseboard", ...args);
const listed = (output, pattern) => [...output.matchAll(pattern)].map(([, name]) => name).sort();

function expectStatus({ status, stdout, stderr }, expected) {
  assert.equal(status, expected, stdout.replace(/^\[\d+\/.*\n/gm, "") + stderr);
  console.log(stdout.match(/^(All |\d+ turns).*/m)?.[0]);
}

/** Makes the project the agent in this folder, with its scripted model. */
function become(folder) {
  cpSync(join(import.meta.dirname, folder), join(project, "src"), { recursive: true });
  const manifest = read(project, "package.json");
  save("package.json", { ...manifest, caseboard: { scriptedModel: "src/model.ts" } });
}

function provesTheRetailAgent() {
  become("retail");
  const files = ["retail/db.json", "retail/tasks.json", "tools/retail.json", "policies/retail-tau2.json"];
  for (const file of files) copyFileSync(join(data, file), join(project, "src", file.split("/")[1]));
  const evaluate = (...flags) => caseboard("eval", "src/tasks.json", "--runs", "1", ...flags);
  const tasks = read(data, "retail/tasks.json");

  save("src/sabotage.json", {});
  const clean = evaluate("--save");
  expectStatus(clean, 0);
  assert.equal(listed(clean.stdout, /\] passed (.*)/g).length, tasks.length);

  const kinds = ["skips a write", "changes a write", "adds a write"];
  const writing = tasks.filter((task) =>
    task.evaluation_criteria.actions.some(({ name }) => /^(cancel|exchange|modify|return)_/.test(name)),
  );
  const shuffled = writing.map(({ id }) => [Math.random(), id]).sort(([a], [b]) => a - b);
  const sabotage = Object.fromEntries(shuffled.slice(0, 9).map(([, id], at) => [id, kinds[at % 3]]));
  console.log("Sabotaged:", sabotage);
  save("src/sabotage.json", sabotage);
  const sabotaged = evaluate();
  expectStatus(sabotaged, 1);
  assert.deepEqual(listed(sabotaged.stdout, /^(?:FAILED|BROKEN) tasks (.*)/gm), Object.keys(sabotage).sort());
  assert.doesNotMatch(sabotaged.stdout, /^BROKEN/m);
}

async function exportAll(welcome, conversations, folder) {
  const url = welcome.match(/running at (\S+)/)[1];
  const headers = { authorization: `Bearer ${KEY}` };
  const post = async (path, body) =>
    (await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  await inLanes(conversations, 6, async ({ id, exchanges }) => {
    const opened = await post("/v1/cases", { customerId: id });
    for (const { message } of exchanges) {
      const { status } = await post(`/v1/cases/${opened.id}/messages?wait=60`, { text: message });
      if (status === "handed_off") break;
      assert.equal(status, "waiting", id);
    }
    const exported = await fetch(`${url}/v1/cases/${opened.id}/export`, { headers });
    writeFileSync(join(project, folder, `${id}.json`), await exported.text());
  });
}

async function replaysRecordings(recordings) {
  become("recorded");
  const { policy, instructions, tools } = recordings;
  // The scripted model knows a conversation by the number in front of its first message.
  const conversations = recordings.conversations.map(({ exchanges: [first, ...rest] }, id) => ({
    id: String(id),
    exchanges: [{ ...first, message: `(${id}) ${first.message}` }, ...rest],
  }));
  const repeated = repeatedWrites(recordings);
  const definitions = tools.map(({ input_schema: input, ...tool }) => ({
    ...tool,
    input,
    effect: isWrite(tool.name) ? "write" : "read",
    repeatable: repeated.has(tool.name),
  }));
  const steps = conversations.map(({ exchanges }) => exchanges.flatMap(({ steps }) => steps));
  save("src/setup.json", { instructions, definitions });
  save("src/steps.json", steps);
  save("src/backend.json", conversations.map(callsOf));
  mkdirSync(join(project, policy));
  await whileServing(project, (welcome) => exportAll(welcome, conversations, policy));

  // With an empty backend, any real tool that ran would fail and change its turn.
  save("src/backend.json", []);
  const same = caseboard("replay", policy, "--parallel", "6");
  expectStatus(same, 0);
  assert.match(same.stdout, /^(\d+) turns: \1 same\./m);

  const writes = steps.flatMap((own, id) =>
    own.flatMap(({ calls }) =>
      calls.filter((call) => isWrite(call.name) && !call.failed).map((call) => ({ id, call })),
    ),
  );
  const { id, call } = writes[Math.floor(Math.random() * writes.length)];
  const field = Object.keys(call.input).find((name) => typeof call.input[name] === "string");
  call.input[field] += "9";
  console.log(`Planted: another ${field} for ${call.name} in conversation ${id}.`);
  save("src/steps.json", steps);
  const others = conversations.filter((other) => other.id !== String(id)).slice(0, 4);
  const planted = caseboard(
    "replay",
    ...[id, ...others.map(({ id }) => id)].map((id) => `${policy}/${id}.json`),
  );
  expectStatus(planted, 1);
  assert.deepEqual(listed(planted.stdout, /^(?:DIFFERENT|RAN OUT|BROKEN) (.*), turn/gm), [
    `${policy}/${id}.json`,
  ]);
  assert.match(
    planted.stdout,
    new RegExp(`^  (New write|No longer|Recorded, and not made by then): ${call.name} `, "m"),
  );
}

const KEY = crypto.randomUUID();
try {
  const checkout = resolve(import.meta.dirname, "../..");
  const tarball = run(checkout, "npm", "pack", "--pack-destination", project).trim().split("\n").at(-1);
  run(project, "npm", "install", `./${tarball}`);
  run(project, "npx", "--no", "caseboard", "init");
  run(project, "npm", "install");
  writeFileSync(join(project, ".dev.vars"), `CASEBOARD_KEY=${KEY}\n`);
  expectStatus(caseboard("eval", "--save", "--baseline", "first.json"), 0);
  const trial = caseboard(
    "eval",
    "--baseline",
    "first.json",
    "--model",
    "claude-haiku-5-5",
    "--effort",
    "low",
  );
  expectStatus(trial, 0);
  assert.match(
    trial.stdout,
    /With claude-haiku-5-5 at low effort, 100% of runs passed.* for 0\.[01]\d of its cost/,
  );
  provesTheRetailAgent();
  const chosen = readRecordings(data).filter(({ policy }) => values.policy.includes(policy));
  assert.equal(chosen.length, values.policy.length, "A policy has no recordings.");
  for (const recordings of chosen) await replaysRecordings(recordings);
  console.log("Passed.");
} finally {
  if (values.keep) console.log(`Kept ${project}`);
  else rmSync(project, { recursive: true, force: true });
}
