// Sends each kind of request that the runtime makes to the real API, and fails if one is rejected or never sent.
// It also measures the checker of replies.
import { parseArgs } from "node:util";
import { createSimulator, type Desk, serveSimulator, startDesk } from "caseboard/testing";
import scriptedModel from "../../examples/northwind/scripted-model.ts";
import { messageOf } from "../../src/core/text.ts";
import { defineAgent } from "../../src/define/agent.ts";
import { isOnThisMachine } from "../../src/kit/cli/secrets.ts";
import { readSettings } from "../../src/kit/cli/settings.ts";
import { judgeWords, nextMessage } from "../../src/kit/eval/players.ts";
import { createModel } from "../../src/model/client.ts";
import { score, verdictsOf } from "./checker/measure.ts";
import { questions } from "./checker/requests.ts";
import { acceptedOfKind, isRejected, KINDS } from "./kinds.ts";
import { type Exchange, type Relay, startRelay } from "./relay.ts";
import { SCENES, type Scene } from "./scenes.ts";

const DOLLARS_A_SCENE = 3;

let failures = 0;
let dollars = 0;
function judge(isGood: boolean, line: string): void {
  if (!isGood) failures++;
  console.log(`${isGood ? "ok  " : "FAIL"}  ${line}`);
}

async function play(desk: Desk, { name, settings, play }: Scene, customerId: string): Promise<void> {
  await desk.ok("PUT", "/test/settings", { ...settings, limits: { dollarsPerCase: DOLLARS_A_SCENE } });
  const customer = await desk.openCase({ customerId });
  await play({ desk, customer, customerId }).then(
    (remark) => judge(true, remark ? `${name} (${remark})` : name),
    (error) => judge(false, `${name}: ${messageOf(error)}`),
  );
  dollars += (await customer.view()).usage?.dollars ?? 0;
}

async function playAll(relay: Relay, apiKey: string): Promise<void> {
  const vars = { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: relay.url };
  const desk = await startDesk({ config: "test/live/wrangler.toml", vars });
  try {
    for (const [index, scene] of SCENES.entries()) {
      await play(desk, scene, `live-${index}`);
      // With a bad key or no connection, the other scenes would only say the same. A 400 is about one request.
      if (!(await relay.exchanges()).some(({ status }) => status === 200 || status === 400)) return;
    }
  } finally {
    await desk.stop();
  }
}

/** The two requests that `caseboard eval` makes itself. */
async function playCustomerAndJudge(relay: Relay, apiKey: string): Promise<void> {
  const { model: judgeModel, helperModel: customerModel } = defineAgent({ instructions: "Help.", tools: [] });
  const model = createModel({ apiKey, baseUrl: relay.url });
  const players = { model, judgeModel, customerModel, spent: (more) => (dollars += more) };
  const lines = [{ author: "agent", text: "I am sorry about the lamp. How can I help?" }];
  await Promise.all([
    nextMessage(players, "live", { goal: "You want a refund for order 4417." }, lines),
    judgeWords(players, "live", ["The agent apologises."], lines),
  ]).then(
    () => judge(true, "an evaluation's customer and judge"),
    (error) => judge(false, messageOf(error)),
  );
}

async function measureChecker(relay: Relay, apiKey: string): Promise<void> {
  const asked = await questions();
  const passed = await verdictsOf(
    createModel({ apiKey, baseUrl: relay.url }),
    asked,
    (more) => (dollars += more),
  );
  const { meetsAims, shares, errors } = score(asked, passed);
  // The scripted checker knows one kind of false claim, so a rehearsal shows only that every request is answered.
  if (rehearse) return judge(Object.keys(passed).length === asked.length, `scripted, ${shares}`);
  judge(meetsAims, shares);
  if (Object.keys(passed).length > 0) for (const error of errors) console.log(error);
}

function judgeTraffic(exchanges: Exchange[]): void {
  for (const [kind, tests] of Object.entries(KINDS)) {
    const accepted = acceptedOfKind(exchanges, tests);
    judge(
      accepted > 0,
      `${kind}: ${accepted > 0 ? `${accepted} accepted` : "never sent, or never accepted"}`,
    );
  }
  const rejected = exchanges.filter(isRejected);
  judge(rejected.length === 0, `${rejected.length} of ${exchanges.length} requests were rejected`);
  const errors = rejected.map(
    ({ kind, status, answer }) => `      ${kind}, ${status}: ${answer.trim().slice(-400)}`,
  );
  for (const error of new Set(errors)) console.log(error);
}

const { rehearse } = parseArgs({ options: { rehearse: { type: "boolean" } } }).values;
const PLAYED = {
  customer: '{"message":"A refund, please."}',
  judge: '{"verdicts":[{"why":"It does.","holds":true}]}',
};
const model = (prompt) => PLAYED[prompt.kind] ?? scriptedModel(prompt);
const simulator = rehearse ? await serveSimulator(createSimulator({ model })) : undefined;
const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseUrl } = simulator
  ? { ANTHROPIC_API_KEY: "simulated", ANTHROPIC_BASE_URL: simulator.url }
  : await readSettings(process.cwd(), process.env);
if (!apiKey) {
  console.error("Not run, and not passed: there is no ANTHROPIC_API_KEY in the environment or in .dev.vars.");
  console.error("`npm run test:live -- --rehearse` plays the same scenes against the simulator.");
  process.exit(1);
}

const upstream = baseUrl || "https://api.anthropic.com";
const label = isOnThisMachine(upstream)
  ? "NOT LIVE: against a server on this machine"
  : `Live: against ${new URL(upstream).host}`;
console.log(`${label}.\n`);
const relay = await startRelay(upstream);
try {
  await playAll(relay, apiKey);
  await playCustomerAndJudge(relay, apiKey);
  await measureChecker(relay, apiKey);
  console.log();
  judgeTraffic(await relay.exchanges());
} finally {
  await Promise.all([relay.close(), simulator?.close()]);
}
console.log(`\n${label}. ${failures === 0 ? "Passed" : `${failures} failed`}, at $${dollars.toFixed(2)}.`);
process.exitCode = failures === 0 ? 0 : 1;
