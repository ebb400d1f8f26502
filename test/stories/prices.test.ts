import { describe, expect, it } from "vitest";
import { useDesk } from "../support/desk.ts";
import { callsOf, openShop, paper, sent, times } from "./shop.ts";

const desk = useDesk();
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

async function caseWith(window) {
  await desk.deploy({ tools: openShop().tools, window });
  return desk.openCase({ customerId: "ada" });
}

describe("the moment of clearing", () => {
  async function readsPapers(window) {
    const ada = await caseWith(window);
    desk.script(...times(26, (index) => paper(index, 600)), "Read.");
    await ada.says("Go.");
    const calls = callsOf(desk, "turn");
    return {
      cleared: calls.some((made) => sent(made).includes("cleared")),
      dollars: calls.reduce((sum, { dollars }) => sum + dollars, 0),
    };
  }

  it("is below the trigger when that is cheaper, unless the agent names a trigger", async () => {
    const byPrice = await readsPapers({});
    await desk.reset();
    const byTrigger = await readsPapers({ clear: { trigger: 60_000 } });
    expect([byPrice.cleared, byTrigger.cleared]).toEqual([true, false]);
    expect(byPrice.dollars).toBeLessThan(byTrigger.dollars);
  });
});

describe("the moment of compaction", () => {
  async function compactions(compact) {
    const ada = await caseWith({
      clear: { trigger: 12_000, early: true },
      compact: { keepTokens: 2_000, ...compact },
    });
    const talkative = (index) => ({ ...paper(index, 100), text: "Let me look at the next one. ".repeat(45) });
    desk.script(...times(55, talkative), "Read.");
    await ada.says("Go.");
    return (await ada.events("compaction.requested")).length;
  }

  it("is below the trigger when clearing no longer keeps up, unless the agent names a trigger", async () => {
    expect(await compactions({})).toBeGreaterThan(0);
    expect(await compactions({ trigger: 80_000 })).toBe(0);
  });
});

describe("the one-hour cache", () => {
  async function answersAfter(pausesInMinutes, turn = () => ["Yes."]) {
    const ada = await caseWith({});
    const firstCalls = [];
    for (const minutes of [0, ...pausesInMinutes]) {
      await desk.advance(minutes * MINUTE_MS);
      const before = callsOf(desk, "turn").length;
      desk.script(...turn());
      await ada.says("And?");
      firstCalls.push(callsOf(desk, "turn")[before]);
    }
    return {
      ada,
      firstCalls,
      hours: firstCalls.map((made) => JSON.stringify(made.request.messages).includes('"ttl":"1h"')),
    };
  }

  it("starts at the second slow answer in a row, and ends at a quick or a very late one", async () => {
    const { ada, firstCalls, hours } = await answersAfter([20, 20, 20, 1, 20, 20, 120]);
    expect(hours).toEqual([false, false, true, true, false, false, true, false]);
    expect(firstCalls[3].usage.cache_read_input_tokens).toBeGreaterThan(firstCalls[2].promptTokens - 10);
    expect(firstCalls[3].request).toMatchObject((await ada.window(4)).request);
  });

  it("is not used for turns that write more than the window keeps", async () => {
    const { hours } = await answersAfter([20, 20], () => [
      ...times(7, (index) => paper(index, 600)),
      "Read.",
    ]);
    expect(hours).toEqual([false, false, false]);
  });
});

describe("the instructions that all cases share", () => {
  /** What each case's request wrote to the cache for an hour, and read from it. A pause comes before each case. */
  async function casesAfter(...minutes) {
    await desk.deploy({ instructions: "Be brief, warm and exact. ".repeat(200) });
    // The desk's spending is kept by the day, so the cases begin early in one.
    await desk.advance(DAY_MS - (desk.now() % DAY_MS));
    const usages = [];
    for (const [index, pause] of minutes.entries()) {
      await desk.advance(pause * MINUTE_MS);
      const visitor = await desk.openCase({ customerId: `visitor-${index}` });
      desk.script("Hello.");
      await visitor.says(`Good morning from visitor ${index}.`);
      const reported = () => desk.db.prepare("SELECT count(*) AS payers FROM spending").first("payers");
      await expect.poll(reported).toBe(index + 2);
      usages.push(callsOf(desk, "turn").at(-1).usage);
    }
    return usages.map((usage) => ({
      wroteHour: usage.cache_creation.ephemeral_1h_input_tokens > 0,
      read: usage.cache_read_input_tokens > 0,
    }));
  }

  it("stay cached from case to case on a quiet desk", async () => {
    expect(await casesAfter(1, 20, 40, 40)).toEqual([
      { wroteHour: false, read: false },
      { wroteHour: true, read: false },
      { wroteHour: false, read: true },
      { wroteHour: false, read: true },
    ]);
  });

  it("are not kept for an hour on a busy desk", async () => {
    expect((await casesAfter(1, 2, 2)).map(({ wroteHour }) => wroteHour)).toEqual([false, false, false]);
  });

  it("are not kept for an hour on a desk where nobody comes within one", async () => {
    expect(await casesAfter(1, 90, 90)).toEqual(times(3, () => ({ wroteHour: false, read: false })));
  });
});
