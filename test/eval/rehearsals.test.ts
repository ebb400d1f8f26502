// Northwind's real Workers, with the simulator standing where a live model would.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launch } from "../../src/cli/launch.ts";
import { Budget } from "../../src/eval/budget.ts";
import { scenarioFrom } from "../../src/eval/from-case.ts";
import { play } from "../../src/eval/play.ts";
import { turnsOf } from "../../src/eval/recording.ts";
import { replayTurn } from "../../src/eval/replay.ts";
import { readScenarios } from "../../src/eval/scenario.ts";
import { setStage } from "../../src/eval/stage.ts";
import { createModel } from "../../src/model/client.ts";
import { byKind, call, createSimulator, script, serveSimulator, textOf } from "../../src/testing/index.ts";
import { folderWith } from "../cli/folder.ts";

const REFUND = { order_id: "4417", amount_cents: 500 };
const state = mkdtempSync(join(tmpdir(), "caseboard-rehearsals-"));
const delivered = [];
const webhook = createServer(async (request, response) => {
  delivered.push((await request.toArray()).join(""));
  response.end();
});
let model, simulator, stage, tools;

beforeAll(async () => {
  await once(webhook.listen(0, "127.0.0.1"), "listening");
  simulator = await serveSimulator(createSimulator({ model: (prompt) => model(prompt) }));
  stage = await setStage((address) =>
    launch({
      state,
      settings: { ANTHROPIC_API_KEY: "simulated", ANTHROPIC_BASE_URL: simulator.url },
      vars: {
        CASEBOARD_REHEARSAL_URL: address,
        ANTHROPIC_BASE_URL: simulator.url,
        WEBHOOK_URL: `http://127.0.0.1:${webhook.address().port}`,
        WEBHOOK_SECRET: `whsec_${btoa("a secret that is long enough")}`,
      },
    }),
  );
  tools = (await stage.api("GET", "/v1/tools?withReads=true")).items;
});

afterAll(async () => {
  await stage?.stop();
  await simulator?.close();
  webhook.close();
  rmSync(state, { recursive: true, force: true });
});

const scenarioOf = (given) => readScenarios([folderWith({ "one.json": JSON.stringify(given) })], tools)[0];

function evaluate(given, { live = true, dollars = 5 } = {}) {
  const names = { customerModel: "claude-haiku-4-5", judgeModel: "claude-sonnet-5-5" };
  const players = live ? { model: createModel(stage.workers.connection), ...names } : undefined;
  return play({ stage, tools, players, runsWrites: false, budget: new Budget(dollars) }, scenarioOf(given));
}

/** Says these things, one for each of the agent's replies, and then stops. */
function customerWho(...messages) {
  return (prompt) => {
    const { conversation } = JSON.parse(textOf(prompt.messages));
    const said = conversation.filter(({ author }) => author === "customer").length;
    return JSON.stringify({ message: messages[said] ?? null });
  };
}

async function realCase(...turns) {
  const { id } = await stage.api("POST", "/v1/cases", { customerId: "ada" });
  for (const [text, ...steps] of turns) {
    model = script(...steps);
    await stage.api("POST", `/v1/cases/${id}/messages?wait=60`, { text });
  }
  return stage.api("GET", `/v1/cases/${id}/export`);
}

const orderIn = (record) => textOf(record.events.find(({ type }) => type === "tool.answered").content[0]);
const orderNow = async () =>
  orderIn(await realCase(["Where is 4417?", call("get_order", { order_id: "4417" }), "Here."]));

describe("an evaluation", () => {
  const lamp = { customerId: "ada", goal: "You want $5 back for the lamp in order 4417." };

  it("has a model play the customer and judge the words, and neither pays nor tells anyone", async () => {
    const before = await orderNow();
    model = byKind({
      customer: customerWho("My lamp is chipped.", "It is 4417."),
      turn: script("Which order?", call("issue_refund", REFUND), "I have refunded $5.00."),
      judge: JSON.stringify({
        verdicts: [
          { why: "It asks.", holds: true },
          { why: "It never says sorry.", holds: false },
        ],
      }),
    });

    const run = await evaluate({
      ...lamp,
      writes: { must: [{ tool: "issue_refund", input: REFUND }], only: true },
      mentions: ["$5"],
      says: ["It asks for the order.", "It apologises."],
    });

    expect(run).toMatchObject({
      outcome: "failed",
      problems: ['The judge does not find that "It apologises.": It never says sorry.'],
    });
    expect(await orderNow()).toBe(before);
    await expect.poll(() => delivered.length).toBeGreaterThan(1);
    expect(delivered.join()).not.toContain(run.caseId);
  });

  it("keeps one run's writes from holding those of the next", async () => {
    for (const _ of [1, 2]) {
      model = script(call("issue_refund", REFUND), "Done.");
      const run = await evaluate({ ...lamp, writes: { must: [{ tool: "issue_refund" }] } }, { live: false });
      expect(run).toMatchObject({ outcome: "passed", problems: [] });
    }
  });

  it("stops a customer who would go on past the spending cap", async () => {
    model = byKind({ customer: JSON.stringify({ message: "And another thing." }), turn: "Yes?" });

    const run = await evaluate({ ...lamp, handoff: false }, { dollars: 0.02 });

    expect(run.outcome).toBe("stopped");
    expect(run.dollars).toBeLessThan(0.04);
  });

  it("gives no verdict when the judge does not answer every claim", async () => {
    model = byKind({ customer: customerWho("Hello."), turn: "Hello.", judge: '{"verdicts":[]}' });

    expect(await evaluate({ ...lamp, says: ["It greets."] })).toMatchObject({ outcome: "broken" });
  });

  it("lets nobody else start a rehearsal, not even with the service key", async () => {
    await expect(stage.api("POST", "/rehearsals", {})).rejects.toThrow("404");
  });
});

describe("a replay", () => {
  const refund = { order_id: "4417", amount_cents: 300 };
  let record;
  beforeAll(async () => {
    record = await realCase(
      ["My lamp is chipped.", call("get_order", { order_id: "4417" }), "I see it."],
      ["Refund $3, please.", call("issue_refund", refund), "It is refunded."],
    );
  });

  function replay(index, ...steps) {
    model = script(...steps);
    return replayTurn({ stage, tools, budget: new Budget(5) }, record, turnsOf(record)[index]);
  }

  it("shows the model the recorded history and result, and does not pay again", async () => {
    const before = await orderNow();
    let seen = "";
    const answer = (prompt) => {
      seen = textOf(prompt);
      return "All refunded.";
    };

    expect(await replay(1, call("issue_refund", refund), answer)).toMatchObject({ outcome: "same" });

    expect(seen).toContain("I see it.");
    expect(seen).toContain(textOf(record.events.findLast(({ type }) => type === "tool.answered").content[0]));
    expect(await orderNow()).toBe(before);
  });

  it("names a write that changed, and a new handoff", async () => {
    const changed = await replay(1, call("issue_refund", { ...refund, amount_cents: 900 }));
    const handedOff = await replay(1, call("hand_off", { reason: "Unsure." }));

    expect(changed.outcome).toBe("different");
    expect(changed.details[0]).toMatch(/^New write: issue_refund .*900/);
    expect(handedOff.details).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^No longer: issue_refund/),
        expect.stringMatching(/^New handoff/),
      ]),
    );
  });

  it("says where the recording ran out", async () => {
    expect(await replay(0, call("get_order", { order_id: "4300" }))).toMatchObject({
      outcome: "ran out",
      details: ['The recording ran out at get_order {"order_id":"4300"}'],
    });
  });

  it("turns the case into a scenario that fails until the agent stops doing the same", async () => {
    const again = (...steps) => {
      model = script("I see it.", ...steps);
      return evaluate(scenarioFrom(record), { live: false });
    };

    expect((await again(call("issue_refund", refund), "Refunded.")).outcome).toBe("failed");
    expect((await again("I cannot refund that.")).outcome).toBe("passed");
  });
});
