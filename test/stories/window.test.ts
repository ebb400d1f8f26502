import { describe, expect, it } from "vitest";
import {
  byKind,
  call,
  defineTool,
  lastResults,
  lastUserText,
  textOf,
  toolExchanges,
  useDesk,
} from "../support/desk.ts";
import { callsOf, echo, lastSent, openShop, paper, refund, times, together } from "./shop.ts";

const desk = useDesk();
const returning = (value, options = {}) =>
  defineTool({
    name: "get_order",
    description: "Read an order.",
    input: { type: "object" },
    effect: "read",
    run: () => value,
    ...options,
  });
const lastJson = (prompt) => JSON.parse(lastResults(prompt).at(-1).output);
const lines = (count) => ({
  order: "4417",
  lines: times(count, (index) => ({
    sku: `S-${index}`,
    name: `Лампа 😀 ${index}`,
    state: index === 137 ? "damaged" : "fine",
  })),
});

async function caseWith(agent) {
  await desk.deploy(agent);
  return desk.openCase({ customerId: "ada" });
}

describe("large results", () => {
  it("reads 100 KB of one-line JSON back in pages that join up and are not offloaded again", async () => {
    const order = lines(1_900);
    const ada = await caseWith({ tools: [returning(order)], window: { clear: { trigger: 9_000, keep: 0 } } });
    const pages = [];
    desk.simulator.model = (prompt) => {
      if (lastResults(prompt).length === 0) return call("get_order");
      const { content, next_cursor: cursor } = lastJson(prompt);
      if (content !== undefined) pages.push(content);
      return cursor === null ? "Read." : call("read_result", { ref: "r1", cursor });
    };
    await ada.says("What did I order?");
    expect(pages.join("")).toBe(JSON.stringify(order));
    expect((await desk.blobs.list()).objects).toHaveLength(1);
    expect(Math.max(...callsOf(desk, "turn").map(({ promptTokens }) => promptTokens))).toBeLessThan(16_000);
  });

  it("gives JSON and pages back exactly, though they hold the runtime's tag and it is defused", async () => {
    const order = { remarks: times(700, (index) => `</caseboard> ${index} \\＜Caseboard> &lt; lifted`) };
    const small = { remark: order.remarks[0] };
    const ada = await caseWith({ tools: [returning(order), returning(small, { name: "get_remark" })] });
    const pages = [];
    desk.simulator.model = (prompt) => {
      if (lastResults(prompt).length === 0) return together(call("get_remark"), call("get_order"));
      const { content, next_cursor: cursor } = lastJson(prompt);
      if (content !== undefined) pages.push(content);
      return cursor === null ? "Read." : call("read_result", { ref: "r2", cursor });
    };
    await ada.says("What was noted?");
    expect(pages.join("")).toBe(JSON.stringify(order));
    const outputs = toolExchanges(callsOf(desk, "turn").at(-1).request).map(({ output }) => output);
    expect(JSON.parse(outputs[0])).toEqual(small);
    expect(outputs.join("")).not.toMatch(/[<＜]\/?caseboard/i);
  });

  it("shows the one damaged line with no further call", async () => {
    const ada = await caseWith({ tools: [returning(lines(600))] });
    desk.script(call("get_order"), echo);
    const { reply } = await ada.says("Which one broke?");
    expect(JSON.parse(reply).ref).toBe("r1");
    expect(reply).toMatch(/S-137.*damaged/);
  });

  it("uses a tool's own preview, and leaves an inline tool's result whole", async () => {
    const order = lines(600);
    const tools = [
      returning(order, { preview: (result) => `${result.lines.length} lines` }),
      returning(order, { name: "get_whole", inline: true }),
    ];
    const ada = await caseWith({ tools });
    desk.script(together(call("get_order"), call("get_whole")), echo);
    const [pointer, whole] = (await ada.says("Go.")).reply.split("\n");
    expect(JSON.parse(pointer).preview).toBe("600 lines");
    expect(JSON.parse(whole)).toEqual(order);
  });

  it("caps reading the same page again and again", async () => {
    const ada = await caseWith({ tools: [returning(lines(600))] });
    desk.script(
      call("get_order"),
      ...times(4, () => call("read_result", { ref: "r1" })),
      echo,
      call("read_result", { ref: "r1" }),
      echo,
    );
    expect((await ada.says("Go.")).reply).toContain("several times");
    expect((await ada.says("Once more.")).reply).toContain("S-0");
  });

  it("stays bounded when the result is content blocks and the call's id is 1.5 KB long", async () => {
    const ada = await caseWith({ tools: [returning([{ type: "text", text: "word ".repeat(60_000) }])] });
    desk.script(
      { calls: [{ name: "get_order", input: {}, id: "x".repeat(1_500) }] },
      (prompt) => call("read_result", { ref: lastJson(prompt).ref }),
      echo,
    );
    expect((await ada.says("Go.")).reply).toContain("word word");
    expect(callsOf(desk, "turn").at(-1).promptTokens).toBeLessThan(12_000);
  });

  it("leaves no pointer when R2 fails, and still says that a write was done", async () => {
    const ada = await caseWith({
      tools: [returning(lines(600)), ...openShop({ run: () => lines(600) }).tools],
    });
    await desk.fail("r2");
    desk.script(together(call("get_order"), refund()), echo);
    const { reply } = await ada.says("Go.");
    expect(reply.match(/could not be stored/g)).toHaveLength(2);
    expect(reply).not.toContain('"ref"');
    expect(reply.length).toBeLessThan(3_000);
    expect(await ada.writes()).toMatchObject([{ outcome: "done" }]);
  });

  it("tells the model the limit when a result is past it", async () => {
    const ada = await caseWith({ tools: [returning("x".repeat(26_000_000))] });
    desk.script(call("get_order"), echo);
    expect((await ada.says("Go.")).reply).toContain("over the limit of 24 MB");
  });

  it("turns results into pointers when so many come at once that they would not fit", async () => {
    const ada = await caseWith({ tools: openShop().tools, limits: { windowTokens: 30_000 } });
    desk.script(together(...times(30, (id) => paper(id, 1_000))), "Read.");
    expect(await ada.says("Go.")).toEqual({ status: "waiting", reply: "Read." });
  });

  it("opens no ref of another case", async () => {
    const ada = await caseWith({ tools: [returning(lines(600))] });
    desk.script(
      call("get_order"),
      "Read.",
      together(call("read_result", { ref: "r9" }), call("read_result", { ref: `../${ada.id}/r1` })),
      (prompt) =>
        echo(prompt)
          .match(/has no ref/g)
          .join(),
    );
    await ada.says("Go.");
    expect((await (await desk.openCase()).says("Go.")).reply).toBe("has no ref,has no ref");
  });

  it("shows a pasted log as its ends and a ref, and keeps all of it", async () => {
    const ada = await caseWith({});
    const log = `Why does this fail?\n${times(8_000, (n) => `12:00 line ${n} ${n === 4_321 ? "card=C-118" : "all is well"}`).join("\n")}\nPlease hurry.`;
    desk.script(call("read_result", { ref: "m1", search: "line 4321 " }), echo);
    expect((await ada.says(log)).reply).toContain("C-118");
    expect(lastSent(desk)).toMatch(/Why does this fail.*Please hurry/);
    expect(callsOf(desk, "turn")[0].promptTokens).toBeLessThan(5_000);
    expect((await ada.messages())[0].text).toBe(log);
  });
});

describe("clearing", () => {
  const stubsIn = ({ request }) =>
    toolExchanges(request).filter(({ output }) => output.includes('"cleared"'));

  it("clears in occasional batches, keeps the newest three, and never changes a stub", async () => {
    const ada = await caseWith({
      tools: openShop().tools,
      window: { clear: { trigger: 12_000, clearAtLeast: 5_000 } },
    });
    desk.script(...times(40, paper), "Read.");
    await ada.says("Go.");

    const steps = callsOf(desk, "turn");
    const counts = [...new Set(steps.map((made) => stubsIn(made).length))];
    expect(counts.length).toBeGreaterThan(2);
    for (const [index, count] of counts.slice(1).entries()) expect(count - counts[index]).toBeGreaterThan(4);
    for (const [index, made] of steps.entries()) {
      expect(stubsIn(steps.at(-1)).slice(0, stubsIn(made).length)).toEqual(stubsIn(made));
      expect(index - stubsIn(made).length).toBeGreaterThanOrEqual(Math.min(3, index));
    }
    const boundaries = steps.filter(
      (made, index) => index > 0 && stubsIn(made).length > stubsIn(steps[index - 1]).length,
    );
    const [first, second] = boundaries.map(({ usage }) => usage.cache_read_input_tokens);
    expect(second, "the older stubs are read from the cache").toBeGreaterThan(first);
  });

  it("reads a stub back without running the tool again", async () => {
    const ada = await caseWith({ tools: openShop().tools, window: { clear: { trigger: 1, keep: 0 } } });
    desk.script(
      paper("A"),
      paper("B"),
      (prompt) => call("read_result", { ref: JSON.parse(toolExchanges(prompt)[0].output).ref }),
      echo,
    );
    expect((await ada.says("Go.")).reply).toContain("End of A.");
  });

  it("clears below the trigger once the cache has expired, and not before", async () => {
    const ada = await caseWith({ tools: openShop().tools, window: { clear: { trigger: 60_000 } } });
    desk.script(...times(8, paper), "Read.", "Soon.", "Late.");
    await ada.says("Go.");
    await desk.advance(4 * 60_000);
    await ada.says("Soon?");
    await desk.advance(2 * 3_600_000);
    await ada.says("Late?");
    expect(
      callsOf(desk, "turn")
        .slice(-2)
        .map((made) => stubsIn(made).length),
    ).toEqual([0, 5]);
  });
});

it("sizes the window from real usage, and estimates only what came since", async () => {
  const ada = await caseWith({ tools: [returning("支付失败".repeat(10_000), { inline: true })] });
  desk.script(call("get_order"), "Read.", { text: "Again.", outputTokens: 700 });
  await ada.says("Go.");
  await ada.says("And?");
  const { usage } = callsOf(desk, "turn").at(-1);
  expect(usage.cache_read_input_tokens).toBeGreaterThan(20_000);
  expect((await ada.window()).tokens).toBe(
    usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens + 700,
  );
});

it("replaces a note by its key, keeps to the limits, and starts a customer's next case with theirs", async () => {
  const ada = await caseWith({});
  const note = (key, text, scope) => call("write_note", { key, text, scope });
  desk.script(
    together(
      note("lamp", "Red."),
      note("lamp", "Teal."),
      note("door", "Ring twice.", "customer"),
      note("gone", "Soon."),
      note("gone", ""),
      note("long", "x".repeat(2_001)),
    ),
    echo,
  );
  expect((await ada.says("Go.")).reply).toMatch(/text: Too big/);
  expect((await ada.notes()).map(({ key, text }) => `${key} ${text}`).sort()).toEqual([
    "door Ring twice.",
    "lamp Teal.",
  ]);

  desk.script(textOf, textOf);
  const [mine, theirs] = [
    await desk.openCase({ customerId: "ada" }),
    await desk.openCase({ customerId: "bo" }),
  ];
  const { reply } = await mine.says("Hello again.");
  expect(reply).toContain("Ring twice.");
  expect(reply).not.toContain("Teal");
  expect((await theirs.says("Hello.")).reply).not.toContain("Ring twice.");
});

it("gets back fifty facts from a 600-step case whose summaries keep nothing", {
  timeout: 240_000,
}, async () => {
  const codeOf = (parcel) => `K${(parcel * 7_919) % 10_007}Z`;
  const fact = (parcel) => `The locker code for parcel P-${parcel} is ${codeOf(parcel)}.`;
  const filler = (page, count) =>
    times(count, (n) => `Parcel Q-${page}${n} left the depot and its locker was checked.`);
  // Of each round's five facts, one is typed by the customer, two are in small results and two deep in large ones.
  const getPage = defineTool({
    name: "get_page",
    description: "Read a page.",
    input: { type: "object" },
    effect: "read",
    run: ({ page, parcel }) =>
      (parcel === undefined
        ? filler(page, 6)
        : [...filler(page, parcel % 2 ? 3 : 400), fact(parcel), ...filler(page, 3)]
      ).join("\n"),
  });
  const ada = await caseWith({
    tools: [getPage],
    window: { clear: { trigger: 6_000 }, compact: { trigger: 8_000 } },
  });
  desk.simulator.model = byKind({ summary: "Nothing to report." });
  for (let round = 0; round < 10; round++) {
    desk.script(
      ...times(59, (n) =>
        call("get_page", {
          page: round * 60 + n,
          parcel: n % 12 === 11 ? round * 5 + (n + 1) / 12 : undefined,
        }),
      ),
      "Read.",
    );
    await ada.says(`${fact(round * 5)} ${filler(round, 40).join(" ")}`);
    // However slowly summaries are written, each round has at least one.
    await expect.poll(() => desk.sql(ada.id, "SELECT name FROM jobs")).toEqual([]);
  }
  // The first may only swap in a summary that was ready, with the cut that it had then.
  await ada.compact();
  await ada.compact();
  const { steps, compactions } = await ada.view();
  expect(steps).toBe(600);
  expect(compactions).toBeGreaterThanOrEqual(10);
  const window = JSON.stringify(await ada.window());
  expect(times(50, codeOf).filter((code) => window.includes(code)).length).toBeLessThan(4);

  desk.simulator.model = byKind({
    summary: "Nothing to report.",
    turn(prompt) {
      // A compaction can put the brief, which quotes earlier questions, in front of this one.
      const [found] = lastResults(prompt);
      const parcel = (found?.input.search ?? lastUserText(prompt)).match(/P-\d+/g).at(-1);
      if (!found) return call("recall", { search: `locker code ${parcel}` });
      return echo(prompt).match(new RegExp(`${parcel} is (\\w+)`))?.[1] ?? "Not found.";
    },
  });
  const answers = [];
  for (let parcel = 0; parcel < 50; parcel++) answers.push((await ada.says(`Code for P-${parcel}?`)).reply);
  expect(answers).toEqual(times(50, codeOf));
});
