import { afterAll, beforeAll, expect, it } from "vitest";
import { call, startDesk } from "../support/desk.ts";
import { together } from "./shop.ts";

let desk;
beforeAll(async () => {
  desk = await startDesk({ config: [`${import.meta.dirname}/returning/wrangler.toml`] });
});
afterAll(() => desk?.stop());

async function answersTo(what) {
  const ada = await desk.openCase();
  ada.script(together(call("read", { what }), call("write", { what })), "Noted.");
  await ada.says("Please help.");
  return ada.events("tool.answered");
}

it.each([
  ["a declined response", /402/],
  ["an error", /Card declined/],
  ["an error in an object", /Card declined/],
  ["an iterator", /iterator/],
  ["an async iterator", /iterator/],
  ["a stream", /stream/],
  ["a promise in an object", /await/],
])("takes %s for a failed read and an unknown write, and tells only staff why", async (what, cause) => {
  const answers = await answersTo(what);
  const fault = expect.stringMatching(cause);
  expect(answers).toMatchObject([
    { outcome: "failed", fault },
    { outcome: "unknown", fault },
  ]);
  expect(JSON.stringify(answers.map(({ content }) => content))).not.toMatch(cause);
});

it("takes a plain result for what it is", async () => {
  expect(await answersTo("a plain result")).toMatchObject([{ outcome: "done" }, { outcome: "done" }]);
});
