import { expect, it } from "vitest";
import { present } from "../../src/case/calls/results.ts";
import { defineAgent } from "../../src/define/agent.ts";
import { textOf } from "../../src/log/content.ts";
import { BLANK } from "../../src/log/state.ts";

// These values cannot cross the story harness, which carries JSON.
const engine = {
  platform: { agent: () => defineAgent({ instructions: "Help." }) },
  journal: { state: BLANK },
};
const shown = async (value, effect = "read") => {
  const { outcome, content } = await present(engine, "r1", { effect }, value);
  return `${outcome}: ${textOf(content)}`;
};

it("shows what is in a Map or a Set", async () => {
  expect(await shown(new Map([["4417", new Set(["lamp"])]]))).toBe('done: {"4417":["lamp"]}');
});

it("does not pass off an unread Response as an empty result", async () => {
  expect(await shown(new Response("[]"))).toMatch(/^failed: .*neither JSON nor text/);
});

it("takes a write that returns nothing as done", async () => {
  expect(await shown(undefined, "write")).toBe("done: (no output)");
});
