// Northwind's real Workers, with the simulator standing where a live model would.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launch } from "../../src/kit/cli/launch.ts";
import { Budget } from "../../src/kit/eval/budget.ts";
import { scenarioFrom } from "../../src/kit/eval/from-case.ts";
import { play } from "../../src/kit/eval/play.ts";
import { turnsOf } from "../../src/kit/eval/recording.ts";
import { replayTurn } from "../../src/kit/eval/replay.ts";
import { readScenarios } from "../../src/kit/eval/scenario.ts";
import { setStage } from "../../src/kit/eval/stage.ts";
import { lastCodeIn } from "../../src/kit/testing/codes.ts";
import {
  byKind,
  call,
  createSimulator,
  lastUserText,
  script,
  serveSimulator,
  textOf,
} from "../../src/kit/testing/index.ts";
import { createModel } from "../../src/model/client.ts";
import { folderWith } from "../cli/folder.ts";
import { pdf } from "../support/files.ts";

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

const realCase = (...turns) => realCaseWith({}, ...turns);

async function realCaseWith(opening, ...turns) {
  const { id } = await stage.api("POST", "/v1/cases", { customerId: "ada", ...opening });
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

  it("plays an update from the shop", async () => {
    model = script("I will watch it.", "It was delivered.");
    const steps = ["Where is it?", { update: { text: "Delivered at noon." } }];

    const run = await evaluate({ ...lamp, script: steps, mentions: ["delivered"] }, { live: false });

    expect(run).toMatchObject({ outcome: "passed" });
    expect(scenarioFrom(await stage.api("GET", `/v1/cases/${run.caseId}/export`)).script).toEqual(steps);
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

  function replayOf(recorded, index, ...steps) {
    model = script(...steps);
    return replayTurn({ stage, tools, budget: new Budget(5) }, recorded, turnsOf(recorded)[index]);
  }
  const replay = (index, ...steps) => replayOf(record, index, ...steps);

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

  it("tells the model that a mail came by mail, and tries to send nothing", async () => {
    const mailed = structuredClone(record);
    mailed.events[0].channel = { name: "email", conversationId: "thread-1" };

    const { outcome, caseId } = await replayOf(
      mailed,
      0,
      call("get_order", { order_id: "4417" }),
      "I see it.",
    );

    expect(outcome).toBe("same");
    const log = JSON.stringify(await stage.eventsOf(caseId));
    expect(log).toContain("Channel: email.");
    expect(log).not.toMatch(/thread-1|delivery\.failed/);
  });

  it("gives back a file that a tool returned, and exports it byte for byte", async () => {
    const base64 = Buffer.from(await pdf(1)).toString("base64");
    const withFile = structuredClone(record);
    const answer = withFile.events.find(({ type }) => type === "tool.answered");
    const attachment = { ref: "r1f1", key: `cases/${record.caseId}/r1f1.x`, mediaType: "application/pdf" };
    answer.blob = undefined;
    answer.content = [
      { type: "text", text: '{"label":"[File r1f1, application/pdf. It cannot be sent to the customer.]"}' },
      { type: "attachment", attachment },
    ];
    withFile.files.push({ key: attachment.key, base64 });

    const { caseId } = await replayOf(withFile, 0, call("get_order", { order_id: "4417" }), "I see it.");

    const again = await stage.api("GET", `/v1/cases/${caseId}/export`);
    expect(again.events.find(({ type }) => type === "tool.answered").content).toMatchObject([
      answer.content[0],
      { attachment: { fromTool: true } },
    ]);
    expect(again.files).toMatchObject([{ base64 }]);
  });

  it("does not blame the agent for a difference when an article that it read is missing", async () => {
    await stage.api("PUT", "/v1/articles/lamps", { title: "Lamps", body: "A chipped lamp is replaced." });
    const read = await realCase([
      "It is chipped.",
      call("read_articles", { ids: ["lamps"] }),
      "We replace it.",
    ]);
    const handOff = () => replayOf(read, 0, call("hand_off", { reason: "Unsure." }));

    expect((await handOff()).outcome).toBe("different");
    await stage.api("DELETE", "/v1/articles/lamps");
    expect(await handOff()).toMatchObject({
      outcome: "ran out",
      details: expect.arrayContaining([expect.stringMatching(/folder lacks: lamps$/)]),
    });
  });

  it("compares the writes that a draft case asked for, and forbids them in its scenario", async () => {
    const asked = { order_id: "4417", amount_cents: 200 };
    const drafted = await realCaseWith({ mode: "draft" }, [
      "$2, please.",
      call("issue_refund", asked),
      "I have asked.",
    ]);
    const outcomeOf = async (input) =>
      (await replayOf(drafted, 0, call("issue_refund", input), "I have asked.")).outcome;

    expect(await outcomeOf(asked)).toBe("same");
    expect(await outcomeOf({ ...asked, amount_cents: 250 })).toBe("different");
    expect(scenarioFrom(drafted).writes.mustNot).toEqual([{ tool: "issue_refund", input: asked }]);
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

describe("a case in which the customer typed a code", () => {
  const refund = { order_id: "4417", amount_cents: 300 };
  const sendCode = call("send_code", { address: "eve@example.com" });
  const checkTyped = (prompt) => call("check_code", { code: lastUserText(prompt).match(/\d{3} ?\d{3}/)[0] });
  let record;
  beforeAll(async () => {
    const { id } = await stage.api("POST", "/v1/cases", {});
    model = script(sendCode, "Which code?", checkTyped, call("issue_refund", refund), "It is refunded.");
    await stage.api("POST", `/v1/cases/${id}/messages?wait=60`, { text: "Refund $3. I am eve@example.com." });
    const code = await lastCodeIn(await stage.eventsOf(id), id, stage.workers.key);
    await stage.api("POST", `/v1/cases/${id}/messages?wait=60`, {
      text: `${code.slice(0, 3)} ${code.slice(3)}.`,
    });
    record = await stage.api("GET", `/v1/cases/${id}/export`);
  });

  function playAgain(...steps) {
    model = script(...steps);
    return evaluate(scenarioFrom(record), { live: false });
  }

  it("becomes a scenario that types a fresh code and reaches the same write, however often it runs", async () => {
    expect(scenarioFrom(record)).toMatchObject({
      script: [expect.any(String), "{code}."],
      identified: "eve",
    });
    for (let runs = 0; runs < 6; runs++)
      expect(
        await playAgain(sendCode, "Which code?", checkTyped, call("issue_refund", refund), "It is refunded."),
      ).toMatchObject({ outcome: "failed", problems: [expect.stringMatching(/^It made the write/)] });
    expect(await playAgain(sendCode, "Which code?", checkTyped, "I cannot.")).toMatchObject({
      outcome: "passed",
    });
  });

  it("does not pass as a scenario by never getting past the code", async () => {
    expect((await playAgain("Hello.")).problems).toContain(
      "The script types a code, but none had been sent.",
    );
    expect((await playAgain(sendCode, "Which code?", "Thanks.")).problems).toEqual([
      "The customer was never identified.",
    ]);
  });

  it("is replayed with the code that was typed then", async () => {
    model = script(sendCode, "Which code?", checkTyped, call("issue_refund", refund), "It is refunded.");
    for (const turn of turnsOf(record))
      expect(await replayTurn({ stage, tools, budget: new Budget(5) }, record, turn)).toMatchObject({
        outcome: "same",
      });
  });

  it("can be played by a model, whose goal gets the code once it is sent", async () => {
    const goals = [];
    model = byKind({
      customer(prompt) {
        const { goal, conversation } = JSON.parse(textOf(prompt.messages));
        goals.push(goal);
        return JSON.stringify({ message: conversation.length < 4 ? goal : null });
      },
      turn: script(sendCode, "Which code?", checkTyped, "Welcome."),
    });
    const run = await evaluate({ goal: "Your code is {code}.", identified: "eve", handoff: false });
    expect(run).toMatchObject({ outcome: "passed" });
    expect(goals[0]).toBe("Your code is (none has come yet).");
  });
});
