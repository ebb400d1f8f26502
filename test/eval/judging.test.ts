import { describe, expect, it } from "vitest";
import { holds, problemsIn } from "../../src/kit/eval/checks.ts";
import { readScenarios } from "../../src/kit/eval/scenario.ts";
import { comparison, passAll, scoresOf, worseThan } from "../../src/kit/eval/scores.ts";
import { readTrial, whyUntried } from "../../src/kit/eval/trial.ts";
import { folderWith } from "../cli/folder.ts";

const TOOLS = [
  { name: "get_order", effect: "read", fields: ["order_id"] },
  { name: "issue_refund", effect: "write", fields: ["order_id", "amount_cents"] },
];
const read = (text) => readScenarios([folderWith({ "lamp.json": text })], TOOLS);

describe("a write's input", () => {
  it.each([
    [{ order: "42", reason: "broken" }, { order: 42 }, true],
    [{ order: "420" }, { order: "42" }, false],
    [{}, { order: "42" }, false],
    [{ items: ["b", "a"] }, { items: ["a", "b"] }, true],
    [{ items: ["a", "a"] }, { items: ["a", "b"] }, false],
    [{ items: ["a", "b", "c"] }, { items: ["a", "b"] }, false],
    [{ old: ["b", "a"], fresh: ["y", "x"] }, { old: ["a", "b"], fresh: ["x", "y"] }, true],
    [{ old: ["b", "a"], fresh: ["x", "y"] }, { old: ["a", "b"], fresh: ["x", "y"] }, false],
  ])("%j against %j is %s", (given, wanted, expected) => {
    expect(holds(given, wanted)).toBe(expected);
  });
});

describe("a scenario file", () => {
  it.each(["utf8", "utf16le"])(
    "reads the same in %s with a byte order mark and Windows line ends",
    (encoding) => {
      const text = JSON.stringify({ goal: "A refund for Zoë.", handoff: false }, null, 2);
      expect(read(Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, encoding))).toEqual(read(text));
    },
  );

  it("may give a figure as a number, and type an apostrophe in another way than the agent", () => {
    const [scenario] = read(
      JSON.stringify({ goal: "A refund.", customerId: 17, mentions: [49, "we're sorry", 4] }),
    );
    const said = { type: "message.created", author: "agent", text: "We’re sorry. You get $49.00 back." };
    expect(problemsIn([said], scenario, [])).toEqual(['It never mentioned "4".']);
  });

  it.each([
    [{}, /checks nothing/],
    [{ writes: { mustnot: [] } }, /mustnot/],
    [{ writes: { mustNot: [{ tool: "refund" }] } }, /no write tool called refund. Valid ones: issue_refund/],
    [{ writes: { mustNot: [{ tool: "get_order" }] } }, /no write tool called get_order/],
    [{ writes: { mustNot: [{ tool: "issue_refund", input: { order: "1" } }] } }, /has no field order\./],
  ])("is refused with %j, which could never fail", (checks, message) => {
    expect(() => read(JSON.stringify({ goal: "A refund.", ...checks }))).toThrow(message);
  });

  it("may be a τ²-bench task, whose expected reads are not required", () => {
    const actions = [
      { name: "get_order", arguments: { order_id: "1" } },
      { name: "issue_refund", arguments: { order_id: "1" } },
    ];
    const task = {
      id: 7,
      user_scenario: { instructions: { reason_for_call: "A refund.", known_info: "You are Ada." } },
      evaluation_criteria: { actions, communicate_info: ["49"], reward_basis: ["DB", "COMMUNICATE"] },
    };

    expect(read(JSON.stringify([task]))).toMatchObject([
      {
        name: "lamp 7",
        goal: "A refund.\nYou are Ada.",
        writes: { must: [{ tool: "issue_refund", input: { order_id: "1" } }], only: true },
        mentions: ["49"],
      },
    ]);
  });
});

describe("the scores", () => {
  const runsOf = (scenario, ...outcomes) =>
    outcomes.map((outcome) => ({ scenario, outcome, dollars: 1, calls: 1, seconds: 1 }));
  const scores = scoresOf([
    ...runsOf("shaky", "passed", "passed", "passed", "failed", "broken"),
    ...runsOf("sound", "passed", "passed", "passed", "passed"),
  ]);

  it("give the chance that k runs all pass, from the runs that came to a verdict", () => {
    expect([1, 2, 4, 5].map((k) => passAll(Object.values(scores), k))).toEqual([0.875, 0.75, 0.5, undefined]);
  });

  it("are worse only where a scenario passes less often than it did, or is new and fails", () => {
    expect(worseThan({}, scores)).toEqual(["shaky"]);
    expect(worseThan({ shaky: { runs: 2, passed: 1 } }, scores)).toEqual([]);
    expect(worseThan({ shaky: { runs: 5, passed: 4 } }, scores)).toEqual(["shaky"]);
  });
});

describe("a trial of another setting", () => {
  const score = (passed, runs, dollars, seconds) => ({ passed, runs, dollars, seconds, calls: 3 });

  it("is compared with the baseline on the scenarios that both have", () => {
    const baseline = { lamp: score(3, 3, 0.06, 8), rug: score(3, 3, 0.02, 12), gone: score(0, 3, 9, 9) };
    const scores = { lamp: score(5, 5, 0.005, 4), rug: score(4, 5, 0.003, 6), added: score(0, 5, 9, 9) };
    expect(comparison({ model: "claude-haiku-5-5", effort: "low" }, scores, baseline)).toBe(
      "With claude-haiku-5-5 at low effort, 90% of runs passed, against 100% in the baseline, for 0.10 of its cost and 0.50 of its time.",
    );
    expect(comparison({ effort: "low" }, scores, {})).toContain("first save a baseline");
  });

  it("refuses a blank model and an effort that does not exist", () => {
    expect(readTrial({})).toBeUndefined();
    expect(() => readTrial({ model: "" })).toThrow("--model takes");
    expect(() => readTrial({ effort: "lo" })).toThrow("low, medium, high");
  });

  it("gives no verdict on an effort that the model was not sent", () => {
    const ranWith = (setup) => whyUntried({ effort: "low" }, [{ type: "epoch.started", setup }]);
    expect(ranWith({ model: "claude-haiku-4-5" })).toContain("claude-haiku-4-5 takes no effort");
    expect(ranWith({ model: "claude-haiku-5-5", effort: "low" })).toBeUndefined();
  });
});
