import { describe, expect, it } from "vitest";
import { z } from "zod";
import type { ToolContext } from "../../src/define/tool.ts";
import { ask, call, defineTool, gate, lastResults, ToolError, useDesk } from "./desk.ts";

const desk = useDesk();
const MINUTE_MS = 60_000;

function tool(name: string, run: (input: unknown, context: ToolContext) => unknown, more = {}) {
  return defineTool({ name, description: name, input: z.looseObject({}), effect: "read", run, ...more });
}

describe("a test's tools", () => {
  it("run in Node, identify the customer and keep a ToolError apart from a fault", async () => {
    await desk.deploy({
      tools: [
        tool("sign_in", (_, { identify }) => identify("ada").then(() => "Welcome.")),
        tool("decline", () => Promise.reject(new ToolError("The card has expired.")), { effect: "write" }),
        tool("hang_up", () => Promise.reject(new Error("Socket closed.")), { effect: "write" }),
      ],
    });
    const ada = await desk.openCase();
    desk.script(call("sign_in"), call("decline"), call("hang_up"), "A colleague will check.");
    await ada.says("Refund me.");
    expect((await ada.view()).customerId).toBe("ada");
    expect((await ada.writes()).map(({ outcome }) => outcome)).toEqual(["failed", "unknown"]);
  });

  it("can return 20 MB", async () => {
    await desk.deploy({ tools: [tool("export", () => "line of a ledger...\n".repeat(1_000_000))] });
    const ada = await desk.openCase();
    desk.script(call("export"), "Got it.");
    await ada.says("Export it.");
    expect(await ada.events("tool.answered")).toMatchObject([{ blob: { bytes: 20_000_000 } }]);
  });

  it("are aborted when the clock passes their time limit", async () => {
    const running = gate();
    const aborted = Promise.withResolvers();
    const slow = (_: unknown, { signal }: ToolContext) => {
      signal.addEventListener("abort", aborted.resolve);
      return running.wait();
    };
    await desk.deploy({ tools: [tool("slow", slow, { timeoutMs: 5 * MINUTE_MS })] });
    desk.script(call("slow"), (prompt) => `Failed: ${lastResults(prompt)[0]?.isError}`);
    const ada = await desk.openCase({ message: "Look it up." });
    await running.reached;
    await desk.advance(6 * MINUTE_MS);
    await aborted.promise;
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "Failed: true" });
  });
});

it("lists a write only once it has run", async () => {
  const refund = tool("refund", () => "Sent.", { effect: "write", guard: () => ask("It is a lot.") });
  await desk.deploy({ tools: [refund] });
  const ada = await desk.openCase({ customerId: "ada" });
  await ada.rule({ text: "Not order 1.", guard: { tool: "refund" }, scope: "case" });
  desk.script(call("refund", { order: 1 }), "I cannot.");
  await ada.says("Refund order 1.");
  expect(await ada.writes()).toEqual([]);

  const again = await desk.openCase({ customerId: "ada" });
  desk.script(call("refund", { order: 2 }), "I have asked.", "It is done.");
  await again.says("Refund order 2.");
  expect(await again.writes()).toEqual([]);
  await again.decide("p1", "approve");
  expect(await again.settled()).toEqual({ status: "waiting", reply: "It is done." });
  expect(await again.writes()).toEqual([{ tool: "refund", input: { order: 2 }, outcome: "done" }]);
});

describe("a test fails at once", () => {
  it("when its script runs out", async () => {
    const ada = await desk.openCase();
    desk.script();
    await expect(ada.says("Hello?")).rejects.toThrow("The script ended");
  });

  it("when the simulator rejects a request", async () => {
    await desk.deploy({ model: "claude-that-never-was" });
    const ada = await desk.openCase();
    await expect(ada.says("Hello?")).rejects.toThrow("The simulator rejected a turn request");
    await desk.deploy();
  });
});

describe("the platform", () => {
  it("starts each test empty", async () => {
    expect(await desk.list("/v1/cases")).toEqual([]);
    expect(await desk.list("/v1/rules")).toEqual([]);
    expect((await desk.blobs.list()).objects).toEqual([]);
    expect(desk.simulator.calls).toEqual([]);
  });

  it("keeps a case through an eviction and a crash", async () => {
    const ada = await desk.openCase();
    await ada.says("One.");
    await desk.evict(ada.id);
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => "Lost."), "Still here.");
    await ada.sends("Two.");
    await thinking.reached;
    await desk.crash(ada.id);
    expect((await ada.settled()).reply).toBe("Still here.");
  });

  it("shows a case's storage and alarm, on the moved clock", async () => {
    await desk.advance(60 * MINUTE_MS);
    const ada = await desk.openCase();
    expect((await ada.says("Hello.")).status).toBe("waiting");
    expect(await desk.sql(ada.id, "select ? as answer", 42)).toEqual([{ answer: 42 }]);
    const at = desk.now() + MINUTE_MS;
    await expect.poll(() => desk.alarm(ada.id)).toBeGreaterThan(at);
    await desk.setAlarm(ada.id, at);
    expect(await desk.alarm(ada.id)).toBe(at);
    await desk.setAlarm(ada.id, null);
    expect(await desk.alarm(ada.id)).toBeNull();
    await desk.cron();
  });

  it("takes D1 and R2 down and brings them back", async () => {
    await desk.fail("d1", { matching: /from "cases"/, times: 1 });
    expect((await desk.api("GET", "/v1/rules")).status).toBe(200);
    expect((await desk.api("GET", "/v1/cases")).status).toBeGreaterThanOrEqual(500);
    expect((await desk.api("GET", "/v1/cases")).status).toBe(200);
    await expect.poll(() => desk.logs).toContainEqual(expect.objectContaining({ level: "error" }));

    const ada = await desk.openCase();
    await desk.fail("r2");
    expect((await desk.api("DELETE", `/v1/cases/${ada.id}`)).status).toBeGreaterThanOrEqual(500);
    await desk.mend();
    await desk.advance(MINUTE_MS);
    await expect.poll(() => desk.api("DELETE", `/v1/cases/${ada.id}`)).toMatchObject({ status: 200 });
  });
});
