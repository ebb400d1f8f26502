import { describe, expect, it } from "vitest";
import { surroundingsOf } from "../../src/case/rehearsal.ts";
import { rehearsalId } from "../../src/core/rehearsal.ts";
import { defineAgent } from "../../src/define/agent.ts";
import { playbackOf, turnsOf } from "../../src/kit/eval/recording.ts";
import { labelOf } from "../../src/log/label.ts";

const recordOf = (...events) => ({
  files: [],
  events: events.map((event, index) => ({ ...event, seq: index + 1, at: index })),
});

describe("a recorded turn", () => {
  const [read, step] = [{ type: "inbox.read" }, { type: "model.replied" }];
  const status = (status) => ({ type: "status.changed", status });

  it.each([
    ["nothing else happens", [read, step], [undefined]],
    ["a person answers in a draft case", [read, { type: "message.created", author: "staff" }], [/person/]],
    ["the fallback model takes over", [read, { type: "model.failed" }, step], [/failed/]],
    [
      "an earlier reply bounces",
      [read, { type: "case.handed_off", reason: "undeliverable" }],
      [/undeliverable/],
    ],
    ["the shop sends an update", [read, step, { type: "update.created" }, read, step], [/new/, undefined]],
    ["the model is back after an outage", [step], [/earlier turn/]],
  ])("is compared, or listed with the reason why not, when %s", (_, events, flaws) => {
    const turns = turnsOf(recordOf(status("working"), ...events, status("waiting")));

    expect(turns.map(({ flaw }) => flaw)).toEqual(flaws.map((flaw) => flaw && expect.stringMatching(flaw)));
  });
});

describe("a subagent's recorded read", () => {
  function answerTo(cue, recorded, part) {
    const read = {
      type: "subagent.read",
      label: labelOf({ ...cue, input: recorded }),
      outcome: "done",
      content: [part],
    };
    return playbackOf(recordOf(read), { afterSeq: 0, throughSeq: 1 })({ effect: "read", ...cue });
  }

  it("does not answer another call that starts with the same 200 characters", () => {
    const ask = (query, recorded) =>
      answerTo(
        { tool: "find", hook: "run", input: { query } },
        { query: recorded },
        { type: "text", text: "Found." },
      );

    expect(ask("lamp", "lamp")).toMatchObject({ value: "Found." });
    expect(ask(`${"x".repeat(200)}a`, `${"x".repeat(200)}b`)).toBeUndefined();
  });

  it("answers the project's own search with the articles that it listed", () => {
    const input = { search: "returns" };
    const listing = { type: "text", text: "returns | Returns", listed: [{ key: "returns" }] };

    expect(answerTo({ tool: "search_articles", hook: "search", input }, input, listing)).toEqual({
      value: [{ id: "returns" }],
    });
  });
});

it("a rehearsal has no fallback model, and does not run the project's own search unless it is told to", async () => {
  const agent = defineAgent({
    instructions: "Help.",
    fallbackModel: "claude-haiku-4-5",
    knowledge: { search: () => [] },
  });
  const rehearsed = surroundingsOf({ agent: () => agent }, {}, rehearsalId(), undefined).agent();

  expect(rehearsed.fallbackModel).toBeUndefined();
  await expect(async () => rehearsed.knowledge.search("returns", {})).rejects.toThrow("no tool runs");
});
