// The spans are read from workerd itself, through a streaming tail Worker, so the platform's own are among them.
import { expect, it } from "vitest";
import { tool } from "../lifecycle/support.ts";
import { byKind, call, useDesk } from "../support/desk.ts";

/** In all that a customer, a supervisor, a tool or a model says. */
const MARK = "xyzzy";
const desk = useDesk({ traces: true });

const tools = [
  tool("look_up", () => `${MARK} lives here`),
  tool("broken", () => Promise.reject(new Error(MARK))),
  tool("refund", () => MARK, { effect: "write" }),
];

function spans() {
  const lines = desk.logs.filter(({ level }) => level === "trace");
  const all = lines
    .filter(({ type }) => type === "spanOpen")
    .map(({ spanId, name, within }) => {
      const own = lines.filter((line) => line.within === spanId);
      const attributes = own.flatMap(({ type, info }) => (type === "attributes" ? info : []));
      return {
        spanId,
        within,
        name,
        isClosed: own.some(({ type }) => type === "spanClose"),
        ...Object.fromEntries(attributes.map(({ name, value }) => [name, value])),
      };
    });
  return all
    .filter((span) => span["gen_ai.operation.name"])
    .map((span) => ({ ...span, parent: all.find(({ spanId }) => spanId === span.within)?.name }));
}
const named = (name) => spans().filter((span) => span.name === name);
const endedTurns = () => named("invoke_agent agent").filter(({ isClosed }) => isClosed).length;

it("gives each turn one span, with its model calls, tools and subagents under it", async () => {
  await desk.deploy({ tools });
  const { model, helperModel } = await desk.ok("GET", "/v1/agent");
  let subagentSteps = 0;
  desk.simulator.model = byKind({ subagent: () => (subagentSteps++ ? "Found." : call("look_up")) });
  const ada = await desk.openCase({ customerId: "ada" });
  await ada.rule({ text: "No refunds.", guard: { tool: "refund" } });
  ada.script(
    call("broken"),
    call("refund"),
    call("delegate", { task: "Look." }),
    "I cannot refund it.",
    "Goodbye.",
  );
  await ada.says("Refund me.");
  await ada.says("Bye.");
  await expect.poll(endedTurns).toBe(2);

  const inTurn = { parent: "invoke_agent agent", isClosed: true, "gen_ai.conversation.id": ada.id };
  const steps = await ada.events("model.replied");
  expect(named(`chat ${model}`)).toMatchObject(
    steps.map(({ usage, windowTokens }) => ({
      ...inTurn,
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "anthropic",
      "gen_ai.request.model": model,
      "gen_ai.usage.input_tokens": windowTokens,
      "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
      "gen_ai.usage.output_tokens": usage.outputTokens,
      "caseboard.dollars": usage.dollars,
    })),
  );
  expect(named("execute_tool broken")).toMatchObject([
    { ...inTurn, "gen_ai.tool.name": "broken", "gen_ai.tool.call.id": "r1", "error.type": "failed" },
  ]);
  expect(named("execute_tool refund")).toMatchObject([{ ...inTurn, "caseboard.outcome": "refused" }]);
  expect(named("invoke_agent subagent")).toMatchObject([{ parent: "execute_tool delegate", isClosed: true }]);
  expect(named("execute_tool look_up")).toMatchObject([{ "caseboard.outcome": "done", isClosed: true }]);
  const helperCalls = () => named(`chat ${helperModel}`).map((span) => span["caseboard.call"]);
  await expect.poll(() => helperCalls().sort()).toEqual(["check", "check", "subagent", "subagent"]);

  const durationMs = expect.any(Number);
  expect(desk.logs).toEqual(
    expect.arrayContaining(
      [
        { event: "model.replied", model, durationMs },
        { event: "model.helped", kind: "subagent", model: helperModel, durationMs },
        { event: "tool.answered", tool: "refund", outcome: "refused", durationMs },
      ].map((line) => expect.objectContaining({ caseId: ada.id, ...line })),
    ),
  );
});

it("puts nobody's words in any span, even when the model and the tools fail", async () => {
  await desk.deploy({ tools });
  desk.simulator.model = byKind({ rule: MARK, subagent: MARK });
  const ada = await desk.openCase({ customerId: MARK, subject: MARK, metadata: { name: MARK } });
  await ada.rule({ text: MARK });
  desk.simulator.inject({ status: 529, message: MARK, retryAfterMs: 1 }, { kind: "turn" });
  const calls = [
    ...["look_up", "broken", MARK].map((name) => ({ name, input: { said: MARK } })),
    { name: "write_note", input: { key: MARK, text: MARK } },
    { name: "recall", input: { search: MARK } },
    { name: "delegate", input: { task: MARK } },
  ];
  ada.script({ text: MARK, calls }, MARK);
  await ada.says(MARK);
  await expect.poll(() => named("execute_tool delegate")).toMatchObject([{ isClosed: true }]);
  await expect.poll(() => spans().filter(({ isClosed }) => !isClosed)).toEqual([]);

  expect(spans()).toContainEqual(
    expect.objectContaining({ "caseboard.call": "turn", "error.type": "passing" }),
  );
  expect(named("execute_tool unknown")).toHaveLength(1);
  expect(desk.logs.filter((line) => JSON.stringify(line).includes(MARK))).toEqual([]);
});
