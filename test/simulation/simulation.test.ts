import { beforeAll, describe, expect, it } from "vitest";
import { failuresOf, firstSeeds, runCampaign, unexercised, withBug } from "./campaign.ts";
import { EVERY_HANDOFF, EVERY_STAFF_ACTION } from "./coverage.ts";
import { BUGS } from "./planted.ts";
import type { Outcome } from "./thread.ts";

describe("the simulation", { timeout: 600_000 }, () => {
  let faults: Outcome[];
  let people: Outcome[];

  beforeAll(async () => {
    faults = await runCampaign({ plot: "faults", seeds: firstSeeds(200) });
    people = await runCampaign({ plot: "people", seeds: firstSeeds(160) });
  }, 900_000);

  it("keeps the promises through 200 runs of crashes, outages and deploys", () => {
    expect(failuresOf("faults", faults)).toEqual([]);
    expect(
      unexercised(faults, [
        "crashes that lost writes",
        "fault repeated alarm",
        "fault d1 applied but reported failed",
        "fault r2 error",
        "fault model 429",
        "fault model cut stream",
        "fault stop at max_tokens",
        "summaries invented",
        "messages in mid-turn",
        "log attachment.stored",
        "log epoch.started clearing",
        "log epoch.started compaction",
        "log epoch.started deploy",
        "log subagent.read done",
        "log write.unknown",
        "log case.resumed",
        "writes sent again",
        "cases erased",
        "windows replayed",
        "drafts streamed",
        "hard limits checked",
        "fault long outage of the model",
        "fault model silent",
        "customers told of a delay",
        "follow-ups kept",
        "log update.created",
      ]),
    ).toEqual([]);
  });

  it("leaves no customer waiting on nobody, while cases change hands and the helpdesk fails", () => {
    expect(failuresOf("people", people)).toEqual([]);
    expect(
      unexercised(people, [
        "debts left to the queue",
        "fault helpdesk is down",
        "fault helpdesk refuses",
        "fault helpdesk fails after",
        "moves mendHelpdesk",
        "log approval.decided cancelled",
        "log approval.decided expired",
        "log reply.skipped",
      ]),
    ).toEqual([]);
  });

  it("reaches every reason for a handoff, and everything that staff can do", async () => {
    const outages = await runCampaign({ plot: "outages", seeds: firstSeeds(10) });
    expect(failuresOf("outages", outages)).toEqual([]);
    expect(
      unexercised([...faults, ...people, ...outages], [...EVERY_HANDOFF, ...EVERY_STAFF_ACTION]),
    ).toEqual([]);
  });

  it("plays a seed the same way whatever ran before it", async () => {
    const play = (seeds: number[]) => runCampaign({ plot: "faults", seeds, threads: 1 });
    const [forward, backward] = await Promise.all([play(firstSeeds(6)), play(firstSeeds(6).reverse())]);

    expect(backward).toEqual(forward);
    expect(new Set(forward.map(({ fingerprint }) => fingerprint)).size).toBe(6);
  });

  it.each(["a skipped guard", "a message dropped in mid-turn"])("catches %s", async (name) => {
    const bug = BUGS[name];
    const outcomes = await runCampaign({ plot: bug.plot, seeds: firstSeeds(200), bug, threads: 1 });

    expect(bug.breaks).toContain(outcomes.at(-1).violation?.check);
  });
});

// Hunting them all takes minutes, and this says at once which one a change has left without its place.
it.each(Object.entries(BUGS))("can still plant %s", async (_, bug) => {
  await expect(withBug(bug)).resolves.toBeTypeOf("string");
});
