// These campaigns take minutes, so `npm run check` runs them, and `npm test` does not.
import { describe, expect, it } from "vitest";
import { failuresOf, firstSeeds, runCampaign, unexercised } from "./campaign.ts";

describe("the simulation", { timeout: 600_000 }, () => {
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
        "rulebook accepted release",
        "deploys that rename a tool",
        "totals checked",
        "writes sent past a denial",
        "log holds.reviewed",
      ]),
    ).toEqual([]);
  });

  it("keeps the promises while D1 goes back, and has it whole after each repair", async () => {
    const outcomes = await runCampaign({ plot: "rollbacks", seeds: firstSeeds(100) });

    expect(failuresOf("rollbacks", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "repairs",
        "fault d1 went back again",
        "fault d1 went back around a repair",
        "writes while d1 was behind",
        "customers erased",
      ]),
    ).toEqual([]);
  });

  it("counts writes with an unknown outcome towards a total", async () => {
    const outcomes = await runCampaign({ plot: "totals", seeds: firstSeeds(30) });

    expect(failuresOf("totals", outcomes)).toEqual([]);
    expect(unexercised(outcomes, ["totals checked", "log write.unknown"])).toEqual([]);
  });

  it("erases every file of a case that has many", async () => {
    expect(failuresOf("erasure", await runCampaign({ plot: "erasure", seeds: firstSeeds(10) }))).toEqual([]);
  });

  it("leaves redacted words in no store, whatever is running or failing at the time", async () => {
    const outcomes = await runCampaign({ plot: "redaction", seeds: firstSeeds(40) });

    expect(failuresOf("redaction", outcomes)).toEqual([]);
    expect(unexercised(outcomes, ["case accepted forget", "log epoch.started redaction"])).toEqual([]);
  });

  it("lets no lie, leak or invented link reach a customer, whatever stage a crash strikes", async () => {
    const outcomes = await runCampaign({ plot: "replies", seeds: firstSeeds(100) });

    expect(failuresOf("replies", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "replies stopped by code",
        "replies stopped by model",
        "checks that the helper failed",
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

  it("heeds the desk's switch and each case's mode, and runs a changed input only as it was approved", async () => {
    const outcomes = await runCampaign({ plot: "control", seeds: firstSeeds(60) });

    expect(failuresOf("control", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "modes desk",
        "modes deploy",
        "modes live",
        "approvals with another input",
        "rejections 422",
      ]),
    ).toEqual([]);
  });

  it("keeps every appointment through long outages, and takes no case back from a person", async () => {
    const outcomes = await runCampaign({ plot: "outages", seeds: firstSeeds(240) });

    expect(failuresOf("outages", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "cases taken back",
        "outages at a check",
        "log case.kept",
        "follow-ups kept",
        "log update.created",
      ]),
    ).toEqual([]);
  });

  it("runs no tool with an owner for anyone else, whatever strangers and the model try", async () => {
    const outcomes = await runCampaign({ plot: "strangers", seeds: firstSeeds(100) });

    expect(failuresOf("strangers", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, [
        "owners reached run",
        "owners reached card",
        "log subagent.read done",
        "reported owner.threw",
        "reported code.unsent",
        "strangers with no proof",
        "strangers with a lucky guess after the last try",
        "strangers with an old mail",
        "strangers with the code of another case",
        "strangers with their own code, for her address",
        "strangers with a flood of codes",
      ]),
    ).toEqual([]);
  });

  it("wakes a case when a total has room again, and runs a write that was approved as D1 failed", async () => {
    const outcomes = await runCampaign({ plot: "moments", seeds: firstSeeds(15) });

    expect(failuresOf("moments", outcomes)).toEqual([]);
    expect(unexercised(outcomes, ["writes refused behind one that failed", "log write.postponed"])).toEqual(
      [],
    );
  });

  it("carries an anonymous case's holds to its customer's other cases, whatever fails meanwhile", async () => {
    const outcomes = await runCampaign({ plot: "adoption", seeds: firstSeeds(40) });

    expect(failuresOf("adoption", outcomes)).toEqual([]);
    expect(
      unexercised(outcomes, ["reported adoption.delayed", "adopted holds checked after a fault"]),
    ).toEqual([]);
  });
});
