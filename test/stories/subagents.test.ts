import { expect, it } from "vitest";
import { byKind, call, defineTool, deny, gate, lastResults, textOf, useDesk } from "../support/desk.ts";
import { callsOf, echo, HOLD, lastSent, openShop, paper, refund, times, together } from "./shop.ts";

const desk = useDesk();
const delegate = (task = "Look into it.", refs = undefined) => call("delegate", { task, refs });
const report = (answer, findings = []) => call("report", { answer, findings });
const step = (prompt) => prompt.messages.filter(({ role }) => role === "assistant").length;

async function adaWith(subagent, agent = {}) {
  const shop = openShop();
  await desk.deploy({ tools: shop.tools, ...agent });
  desk.simulator.model = byKind({ subagent });
  return { ...shop, ada: await desk.openCase({ customerId: "ada" }) };
}

it("reads in its own window, and code checks each quote against its source", async () => {
  const { ada } = await adaWith((prompt) => {
    if (step(prompt) === 0) return paper("SUPPLIER");
    const [ref] = textOf(prompt.messages[2]).match(/r\d+s\d+/);
    if (step(prompt) === 1) return call("read_result", { ref: "r1", query: "'the supplier admits fault'" });
    return report("The carton was checked.", [
      { claim: "It ends there.", quote: "End of SUPPLIER.", ref },
      { claim: "From the parent's ref.", quote: "End of PARENT.", ref: "r1" },
      { claim: "Made up.", quote: "the supplier admits fault", ref: "r1" },
    ]);
  });
  desk.script(paper("PARENT"), delegate("Who is at fault?", ["r1"]), echo);
  const { findings } = JSON.parse((await ada.says("My secret is plum.")).reply);
  expect(findings.map(({ quote_found }) => quote_found)).toEqual([true, true, false]);
  expect(JSON.stringify(callsOf(desk, "subagent")[0].request)).not.toContain("plum");
  expect(lastSent(desk)).not.toContain("Paper SUPPLIER");
  expect((await desk.ok("GET", `/v1/cases/${ada.id}/results/r2t`)).content).toContain("Who is at fault?");
  const dollars = desk.simulator.calls.reduce((total, made) => total + made.dollars, 0);
  expect((await ada.view()).usage.dollars).toBeCloseTo(dollars, 9);
});

it("cannot write, delegate or get past a guard, and is told the case's rules", async () => {
  const secret = defineTool({
    name: "get_secret",
    description: "Secret.",
    input: { type: "object" },
    effect: "read",
    guard: () => deny("Not hers."),
    run: () => "swordfish",
  });
  const tries = together(refund("12"), delegate(), call("hand_off", { reason: "No." }), call("get_secret"));
  const { ada, refunds, tools } = await adaWith((prompt) =>
    step(prompt) === 0
      ? tries
      : report(`${lastResults(prompt).filter(({ isError }) => isError).length} refused`),
  );
  await desk.deploy({ tools: [secret, ...tools] });
  await ada.rule(HOLD);
  desk.script(delegate(), echo);
  expect(await ada.says("Go.")).toMatchObject({
    status: "waiting",
    reply: expect.stringContaining("4 refused"),
  });
  expect(refunds).toEqual([]);
  expect(
    callsOf(desk, "subagent").map(({ request }) => JSON.stringify(request.system).includes(HOLD.text)),
  ).toEqual([true, true]);
});

it("runs six at once and twenty-four a turn when asked for fifty", async () => {
  const all = gate();
  let running = 0;
  let most = 0;
  const { ada } = await adaWith(async () => {
    most = Math.max(most, ++running);
    if (running === 6) all.open();
    await all.wait();
    running--;
    return report("Nothing.");
  });
  desk.script(
    together(...times(50, (n) => delegate(`Task ${n}`))),
    (prompt) => `${lastResults(prompt).filter(({ isError }) => isError).length} refused`,
  );
  expect((await ada.says("Go.")).reply).toBe("26 refused");
  expect([most, callsOf(desk, "subagent").length]).toEqual([6, 24]);
});

it("stops when the case's budget is spent", async () => {
  const { ada } = await adaWith(() => ({ ...paper("A"), outputTokens: 4_000 }), {
    limits: { dollarsPerCase: 0.012 },
  });
  desk.script(delegate());
  expect(await ada.says("Go.")).toMatchObject({ status: "handed_off" });
  expect((await ada.view()).usage.dollars).toBeLessThan(0.015);
  expect(callsOf(desk, "subagent").length).toBeGreaterThan(1);
});

it("gives the parent an error by the deadline when the child never answers", async () => {
  const { ada } = await adaWith(() => gate().wait(), { limits: { subagentMs: 300 } });
  desk.script(delegate(), (prompt) => `Error: ${lastResults(prompt)[0].isError}`);
  expect((await ada.says("Go.")).reply).toBe("Error: true");
});
