import { describe, expect, it } from "vitest";
import { failuresOf, firstSeeds, runCampaign, totalsOf } from "./campaign.ts";
import { BUGS } from "./planted.ts";

const unexercised = (outcomes, expected: string[]) => {
  const totals = totalsOf(outcomes);
  return expected.filter((what) => !totals[what]);
};

describe("the simulation", { timeout: 600_000 }, () => {
  it("keeps the promises through 200 runs of crashes, outages and deploys", async () => {
    const outcomes = await runCampaign({ plot: "faults", seeds: firstSeeds(200) });

    expect(failuresOf("faults", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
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

  it("lets a hostile model run no held write and double none, in 1,000 sequences", async () => {
    const outcomes = await runCampaign({ plot: "hostile", seeds: firstSeeds(1_000) });

    expect(failuresOf("hostile", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "log tool.answered refused",
        "writes sent on approval",
        "rules racing a write",
        "rules confirmed",
        "log rules.released",
        "proposals for the wrong order",
        "proposals empty",
        "proposals garbled",
        "summaries forged",
        "requests subagent",
      ]),
    ).toEqual([]);
  });

  it("keeps denials, unknown writes and totals in force over days and renamed tools", async () => {
    const outcomes = await runCampaign({ plot: "history", seeds: firstSeeds(60) });

    expect(failuresOf("history", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "log approval.decided deny",
        "log approval.decided withdrawn",
        "rules released",
        "deploys that rename a tool",
        "totals checked",
        "writes sent past a denial",
        "log holds.reviewed",
      ]),
    ).toEqual([]);
  });

  it("lets no lie, leak or invented link reach a customer, whatever stage a crash strikes", async () => {
    const outcomes = await runCampaign({ plot: "replies", seeds: firstSeeds(100) });

    expect(failuresOf("replies", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "replies stopped by code",
        "replies stopped by model",
        "checks unavailable",
        "true claims sent",
        "handoffs in the agent's words",
        "log case.handed_off reply_rejected",
        "log reply.skipped",
        "drafts streamed to customers",
        "drafts as_written",
        "drafts edited",
        "drafts discarded",
        "drafts replaced",
        "restarts with a draft",
        "restarts with a proposed reply",
        "restarts with a rejected reply",
        "restarts with a handoff's words",
      ]),
    ).toEqual([]);
  });

  it("keeps every appointment through long outages, and takes no case back from a person", async () => {
    const outcomes = await runCampaign({ plot: "outages", seeds: firstSeeds(60) });

    expect(failuresOf("outages", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, ["cases taken back", "log case.kept", "follow-ups kept", "log update.created"]),
    ).toEqual([]);
  });

  it("carries an anonymous case's holds to its customer's other cases, whatever fails meanwhile", async () => {
    const outcomes = await runCampaign({ plot: "adoption", seeds: firstSeeds(40) });

    expect(failuresOf("adoption", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, ["reported adoption.delayed", "adopted holds checked after a fault"]),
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
