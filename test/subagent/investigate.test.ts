import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createSimulator, lastResults, lastUserText, textOf } from "../../src/kit/simulator/index.ts";
import { createModel } from "../../src/model/client.ts";
import { investigate, MAX_ATTEMPTS, MAX_STEPS, WINDOW_TOKENS } from "../../src/subagent/investigate.ts";
import { WRAP_UP } from "../../src/subagent/prompt.ts";
import { MAX_CALLS_A_STEP } from "../../src/subagent/reads.ts";
import { manualClock } from "../tools/support.ts";

const DEADLINE_MS = 60_000;
const never = () => new Promise(() => {});
const schema = (name, more = {}) => ({
  name,
  description: `Reads the ${name}.`,
  input_schema: { type: "object" },
  ...more,
});
const calling = (...names) => ({ calls: names.map((name) => ({ name, input: { order: 4417 } })) });
const reporting = (input, name = "report") => ({ calls: [{ name, input }] });
const readsUntilTold = (prompt) =>
  lastUserText(prompt) === WRAP_UP ? reporting({ answer: "So far, nothing." }) : calling("papers");

/** The last reply repeats. Every request of every test must be one that the API would take. */
function subagent(replies, assignment = {}) {
  const prompts = [];
  const simulator = createSimulator({
    model(prompt) {
      const reply = replies[Math.min(prompts.push(prompt), replies.length) - 1];
      return typeof reply === "function" ? reply(prompt) : reply;
    },
  });
  const clock = manualClock();
  const line = {
    mayCall: vi.fn(async () => true),
    spent: vi.fn(async () => {}),
    callTool: vi.fn(async () => ({ ref: "r8", text: "Carton C-118 arrived crushed.", isError: false })),
  };
  const model = createModel({
    apiKey: "test",
    fetch: (url, init) => simulator.fetch(new Request(url, init)),
  });
  const given = {
    caseId: "c1",
    task: "Was order 4417 damaged?",
    refs: ["r2"],
    model: "claude-haiku-5-5",
    tools: [schema("papers"), schema("photos")],
    rules: [],
    deadlineMs: DEADLINE_MS,
    ...assignment,
  };
  onTestFinished(() => {
    expect(simulator.calls.filter(({ rejected }) => rejected).map(({ error }) => error)).toEqual([]);
    expect(clock.timers.size).toBe(0);
  });
  return { simulator, prompts, line, clock, run: () => investigate(given, line, model, clock) };
}

describe("an investigation", () => {
  it.each(["", "\n"])("carries on after the blank text %j before a thinking block", async (text) => {
    const thinking = { type: "thinking", thinking: "", signature: "" };
    const content = [thinking, { type: "text", text }, thinking];
    const { run } = subagent([
      { content, ...calling("papers") },
      calling("photos"),
      reporting({ answer: "Yes." }),
    ]);
    expect(await run()).toMatchObject({ answer: "Yes.", stopped: undefined });
  });

  it("reads through the case, quotes by ref, and accounts for every call", async () => {
    const quoting = (prompt) => {
      const [, ref, quote] = lastResults(prompt)[0].output.match(/^ref: (\w+)\n(.*)/);
      return reporting({ answer: "Yes.", findings: [{ claim: "Crushed.", quote, ref }] });
    };
    const { run, line, simulator } = subagent([calling("papers"), calling("photos"), quoting]);
    const report = await run();
    expect(report).toMatchObject({
      answer: "Yes.",
      findings: [{ quote: "Carton C-118 arrived crushed.", ref: "r8" }],
      stopped: undefined,
    });
    expect(line.callTool).toHaveBeenCalledWith("papers", '{"order":4417}');
    expect(JSON.parse(report.transcript).messages).toHaveLength(6);
    const billed = line.spent.mock.calls.map(([usage]) => expect.closeTo(usage.dollars, 9));
    expect(simulator.calls.map(({ dollars }) => dollars)).toEqual(billed);
    const last = simulator.calls.at(-1);
    expect(last).toMatchObject({ kind: "subagent", caseId: "c1" });
    expect(last.request.messages[1].content[0].type).toBe("thinking");
    expect(last.usage.cache_read_input_tokens).toBeGreaterThan(0.8 * last.promptTokens);
  });

  it("puts staff rules in the system prompt, and the task nowhere near it", async () => {
    const { run, prompts } = subagent(["No."], { rules: ["Do not open the medical file."] });
    expect(await run()).toMatchObject({ answer: "No.", findings: [] });
    expect(prompts[0].system).toContain("Do not open the medical file.");
    expect(prompts[0].system).not.toContain("4417");
    expect(textOf(prompts[0].messages)).toMatch(/4417.*r2/s);
  });

  it("runs a step's reads side by side, up to a limit", async () => {
    const { run, line, prompts } = subagent([calling(...Array(50).fill("papers")), "Done."]);
    const allStarted = Promise.withResolvers();
    line.callTool.mockImplementation(() => {
      if (line.callTool.mock.calls.length === MAX_CALLS_A_STEP) allStarted.resolve({ ref: "r1", text: "" });
      return allStarted.promise;
    });
    await run();
    expect(lastResults(prompts[1]).filter(({ isError }) => isError)).toHaveLength(50 - MAX_CALLS_A_STEP);
  });

  it("cannot delegate or write, and survives a callback that fails", async () => {
    const { run, line, prompts } = subagent([calling("delegate", "issue_refund", "papers"), "Done."]);
    line.callTool.mockRejectedValue(new Error("Network connection lost."));
    expect((await run()).answer).toBe("Done.");
    expect(line.callTool).toHaveBeenCalledOnce();
    expect(lastResults(prompts[1]).map(({ isError }) => isError)).toEqual([true, true, true]);
  });

  it("recovers from an empty reply and a malformed report", async () => {
    const { run, prompts } = subagent([
      { text: " " },
      reporting({ findings: 3 }),
      reporting({ answer: "Yes." }),
    ]);
    expect((await run()).answer).toBe("Yes.");
    expect(lastResults(prompts[2])[0].output).toMatch(/Invalid input. answer/);
  });

  it("leaves the name `report` to a tool of the agent's", async () => {
    const replies = [calling("report"), reporting({ answer: "Yes." }, "final_report")];
    const { run, line } = subagent(replies, { tools: [schema("report")] });
    expect((await run()).answer).toBe("Yes.");
    expect(line.callTool).toHaveBeenCalledOnce();
  });

  it("searches for deferred tools, or has them loaded on a model that cannot", async () => {
    const tools = [schema("papers", { deferred: true })];
    const sees = ({ tools }) => tools.some(({ name }) => name === "papers");
    const searching = subagent([{ search: "papers" }, calling("papers"), "Done."], { tools });
    expect((await searching.run()).answer).toBe("Done.");
    expect(searching.prompts.map(sees)).toEqual([false, true, true]);
    const older = subagent([calling("papers"), "Done."], { tools, model: "claude-haiku-4-5" });
    await older.run();
    expect(older.prompts.map(sees)).toEqual([true, true]);
  });
});

describe("its limits", () => {
  it("is told to report at the last step, and stopped if it will not", async () => {
    const willing = subagent([readsUntilTold]);
    expect(await willing.run()).toMatchObject({
      answer: "So far, nothing.",
      stopped: expect.stringContaining("steps"),
    });
    const stubborn = subagent([calling("papers")]);
    expect((await stubborn.run()).stopped).toContain("steps");
    expect(stubborn.simulator.calls).toHaveLength(MAX_STEPS);
  });

  it("reports when its window fills, however large the results", async () => {
    const { run, line, simulator } = subagent([readsUntilTold]);
    line.callTool.mockResolvedValue({ ref: "r1", text: "pallet 12 ".repeat(100_000), isError: false });
    expect(await run()).toMatchObject({ answer: "So far, nothing.", stopped: "Its window filled up." });
    expect(simulator.calls.at(-1).promptTokens).toBeLessThan(1.5 * WINDOW_TOKENS);
  });

  it("makes no call once the case says no", async () => {
    const { run, line, simulator } = subagent([calling("papers")]);
    line.mayCall.mockResolvedValueOnce(true).mockResolvedValue(false);
    expect((await run()).stopped).toContain("budget");
    expect(simulator.calls).toHaveLength(1);
  });

  it("reports while there is still time", async () => {
    const slowly = () => clock.advance(0.85 * DEADLINE_MS) ?? calling("papers");
    const { run, clock } = subagent([slowly, readsUntilTold]);
    expect(await run()).toMatchObject({ answer: "So far, nothing.", stopped: "It ran short of time." });
  });

  it.each(["mayCall", "spent", "callTool"])(
    "ends by its deadline when %s never answers",
    async (callback) => {
      const { run, line, clock } = subagent([calling("papers")]);
      line[callback].mockImplementation(() => clock.advance(DEADLINE_MS) ?? never());
      expect((await run()).stopped).toBe("It ran out of time.");
    },
  );

  it("cuts off a stalled stream before the deadline, and still reports its cost", async () => {
    const { run, line, clock, simulator } = subagent(["Yes."]);
    simulator.inject({ stream: "stall" });
    const report = run();
    await expect.poll(() => simulator.calls[0]?.status).toBe(200);
    await new Promise(setImmediate);
    clock.advance(DEADLINE_MS - 1);
    expect((await report).stopped).toBe("It ran out of time.");
    expect(line.spent.mock.calls[0][0].dollars).toBeGreaterThan(0);
  });
});

describe("a model that fails", () => {
  it("is retried after a wait, with the broken stream paid for and the budget asked again", async () => {
    const { run, line, clock, simulator } = subagent(["Yes."]);
    simulator.inject({ stream: "cut" });
    const report = run();
    await expect.poll(() => clock.timers.size).toBe(3);
    clock.advance(1_000);
    expect((await report).answer).toBe("Yes.");
    expect(line.spent).toHaveBeenCalledTimes(2);
    expect(line.mayCall).toHaveBeenCalledTimes(2);
  });

  it.each([
    [{ status: 529, retryAfterMs: 0 }, MAX_ATTEMPTS],
    [{ status: 429, retryAfterMs: 2 * DEADLINE_MS }, 1],
    [{ status: 401 }, 1],
  ])("is given up on after %o", async (fault, attempts) => {
    const { run, clock, simulator } = subagent(["Yes."]);
    simulator.inject(fault, { times: 99 });
    const ticking = setInterval(() => clock.advance(1), 1);
    const { stopped } = await run().finally(() => clearInterval(ticking));
    expect(stopped).toContain(String(fault.status));
    expect(simulator.calls).toHaveLength(attempts);
  });

  it.each([
    ["max_tokens", /too long/, 2],
    ["refusal", /declined/, 1],
    ["model_context_window_exceeded", /window/, 1],
    ["schema_enforcement_failed", /schema_enforcement_failed/, 1],
  ])("has none of its calls run after %s", async (stopReason, reason, requests) => {
    const { run, line, simulator } = subagent([{ text: "Half a", ...calling("papers"), stopReason }]);
    expect(await run()).toMatchObject({ answer: "", stopped: expect.stringMatching(reason) });
    expect(line.callTool).not.toHaveBeenCalled();
    expect(simulator.calls).toHaveLength(requests);
  });

  it("carries on after a paused turn", async () => {
    const { run } = subagent([{ text: "Looking.", stopReason: "pause_turn" }, calling("papers"), "Yes."]);
    expect(await run()).toMatchObject({ answer: "Yes.", stopped: undefined });
  });
});
