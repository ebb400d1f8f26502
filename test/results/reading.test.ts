// How many calls a large result costs the customer, in a running case.
import { expect, it } from "vitest";
import { call, defineTool, lastResults, useDesk } from "../support/desk.ts";
import { orderLines } from "./documents.ts";

const desk = useDesk();
const order = (count = 212) => JSON.stringify({ lines: orderLines({}, 1, count) });
const getOrder = defineTool({
  name: "get_order",
  description: "Read an order.",
  input: { type: "object" },
  effect: "read",
  run: ({ lines }) => order(lines),
});
const lastOutput = (prompt) => lastResults(prompt).at(-1).output;

async function openCase(settings = {}) {
  await desk.deploy({ tools: [getOrder, { ...getOrder, name: "get_other" }], ...settings });
  const ada = await desk.openCase({ customerId: "ada" });
  /** Has the model make one call, and gives what it was shown. */
  const shown = async (name, input = {}, said = "Go on.") => {
    let output = "";
    desk.script(call(name, input), (prompt) => {
      output = lastOutput(prompt);
      return "Done.";
    });
    await ada.says(said);
    return output;
  };
  const pointer = async (name = "get_order", input = {}) => JSON.parse(await shown(name, input)).ref;
  return { shown, pointer };
}

it("gives a whole result in one call, and after two such reads makes no more pointers for that tool", async () => {
  const { shown, pointer } = await openCase();
  const first = await pointer();
  // The same result twice is one read.
  for (const _ of [1, 2]) expect(await shown("read_result", { ref: first, whole: true })).toBe(order());
  await shown("read_result", { ref: await pointer(), whole: true });
  expect(await shown("get_order")).toBe(order());
  expect(await pointer("get_other")).toMatch(/^r\d+$/);
  expect(await pointer("get_order", { lines: 2_000 })).toMatch(/^r\d+$/);
});

it("takes paging from start to end for a whole read, but not a search or a look at the last page", async () => {
  const { shown, pointer } = await openCase();
  for (const _ of [1, 2]) {
    const ref = await pointer();
    await shown("read_result", { ref, search: "lamp" });
    await shown("read_result", { ref, cursor: String(order().length - 50) });
  }
  for (const _ of [1, 2]) {
    const ref = await pointer();
    expect(ref).toMatch(/^r\d+$/);
    for (let cursor = "0"; cursor; )
      cursor = JSON.parse(await shown("read_result", { ref, cursor })).next_cursor;
  }
  expect(await shown("get_order")).toBe(order());
});

it("gives a large page when the whole would not fit the window", async () => {
  const { shown, pointer } = await openCase({ limits: { windowTokens: 40_000 } });
  const ref = await pointer("get_order", { lines: 2_000 });
  const { content, next_cursor: cursor } = JSON.parse(await shown("read_result", { ref, whole: true }));
  expect(content.length).toBeGreaterThan(20_000);
  expect(content).toBe(order(2_000).slice(0, Number(cursor)));
});

it("shows the row that the customer named a message ago, or that the call names", async () => {
  const { shown } = await openCase();
  expect(await shown("get_order")).not.toContain("SKU-10420");
  expect(await shown("get_order", { about: "SKU-10630" })).toContain("SKU-10630");
  await shown("read_notes", {}, "One thing is missing: sku-10420.");
  expect(await shown("get_order", {}, "Can you look?")).toContain("SKU-10420");
});
