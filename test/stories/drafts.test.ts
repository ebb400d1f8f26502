import { describe, expect, it } from "vitest";
import { call, gate, useDesk } from "../support/desk.ts";
import { callsOf, lastSent, openShop, refund } from "./shop.ts";

const desk = useDesk();
const DRAFT = "I am sorry about the lamp. We will send you a new one this week.";
const EDITED = "I am sorry about the lamp. We will send you a new one today.";

async function adaWithDraft(agent = {}, ...steps) {
  const shop = openShop();
  await desk.deploy({ tools: shop.tools, mode: "draft", ...agent });
  const ada = await desk.openCase({ customerId: "ada" });
  desk.script(...(steps.length > 0 ? steps : [DRAFT]));
  const settled = await ada.says("My lamp is broken.");
  return { ...shop, ada, settled, card: (await ada.approvals()).at(-1) };
}

const decide = (card, body, options?) => desk.api("POST", `/v1/approvals/${card.id}`, body, options);
const told = async (ada) =>
  (await ada.messages()).filter(({ author }) => author !== "customer").map(({ text }) => text);
const fates = async (ada) => (await ada.events("approval.decided")).flatMap(({ draft }) => draft ?? []);

describe("a draft", () => {
  it("waits as a card, out of the customer's sight, until any member of staff sends it", async () => {
    const { ada, card, settled } = await adaWithDraft();
    expect(settled).toEqual({ status: "needs_approval", reply: null });
    expect(card).toMatchObject({ kind: "reply", text: DRAFT, expiresAt: null });
    expect(JSON.stringify(await desk.list(`/v1/cases/${ada.id}/events`, ada))).not.toContain("sorry");
    expect((await decide(card, { decision: "approve" }, ada)).status).toBe(403);

    const { token } = await desk.ok("POST", "/v1/tokens", { role: "staff", name: "Kim" });
    for (const _ of ["a click", "a second click"])
      expect((await decide(card, { decision: "approve" }, { token })).body.status).toBe("waiting");
    expect([await told(ada), await fates(ada)]).toEqual([[DRAFT], ["as_written"]]);
  });

  it("is sent as a person edited it, and the model learns what was really said", async () => {
    const { ada, card } = await adaWithDraft({}, DRAFT, "You are welcome.");
    await decide(card, { decision: "approve", text: EDITED });
    expect((await decide(card, { decision: "approve", text: EDITED })).status).toBe(200);
    expect((await decide(card, { decision: "approve" })).status).toBe(409);
    expect([await told(ada), await fates(ada)]).toEqual([[EDITED], ["edited"]]);
    await ada.says("Thanks.");
    expect(lastSent(desk)).toMatch(/edited your last reply.*The customer was told.*new one today.*Thanks/);
  });

  it("is discarded in silence, or written again if the person says why", async () => {
    const { ada, card } = await adaWithDraft({}, DRAFT, EDITED);
    await decide(card, { decision: "deny", reason: "We ship today." });
    await ada.settled();
    expect(lastSent(desk)).toMatch(/not sent.*We ship today/);
    const [second] = await ada.approvals();
    expect(second.text).toBe(EDITED);
    expect((await decide(second, { decision: "deny" })).body.status).toBe("waiting");
    expect([await told(ada), await fates(ada)]).toEqual([[], ["discarded", "discarded"]]);
  });

  it("leaves its customer in the queue when it is discarded, until a person answers", async () => {
    const { ada, card } = await adaWithDraft();
    const queue = async () => (await desk.ok("GET", "/v1/cases?needsPerson=true")).items.map(({ id }) => id);
    const { waitingSince } = await ada.view();
    await decide(card, { decision: "deny" });
    expect(await ada.view()).toMatchObject({ status: "waiting", waitingSince });
    await expect.poll(() => desk.sql(ada.id, "SELECT name FROM jobs")).toEqual([]);
    expect(await queue()).toContain(ada.id);
    await ada.staffSays("I have rung you about this.");
    await expect.poll(queue).not.toContain(ada.id);
  });

  it("is kept when the decision makes no sense", async () => {
    const { ada, card } = await adaWithDraft();
    for (const body of [
      { decision: "approve", text: " " },
      { decision: "deny", text: EDITED },
      { decision: "happened" },
    ])
      expect((await decide(card, body)).status).toBe(422);
    expect(await ada.approvals()).toHaveLength(1);
  });

  it("is replaced when the customer writes again, and the model may not then fall silent", async () => {
    const { ada, card } = await adaWithDraft({}, DRAFT, call("no_reply", { reason: "Only thanks." }), EDITED);
    await ada.says("Thanks in advance.");
    expect((await decide(card, { decision: "approve" })).status).toBe(409);
    expect(await ada.approvals()).toMatchObject([{ text: EDITED }]);
    expect([await told(ada), await fates(ada)]).toEqual([[], ["replaced"]]);
    expect(lastSent(desk)).toMatch(/Your last reply was not sent.*Thanks in advance/);
  });

  it.each([
    ["the customer", (ada) => ada.sends("And the shade."), [EDITED]],
    ["a colleague", (ada) => ada.staffSays("On it."), []],
  ])("never becomes a card if %s writes while the model does", async (_, interrupt, drafts) => {
    await desk.deploy({ mode: "draft" });
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => DRAFT), EDITED);
    const ada = await desk.openCase({ message: "My lamp is broken." });
    await thinking.reached;
    await interrupt(ada);
    thinking.open();
    await ada.settled();
    desk.script("Anything else?");
    await ada.says("Thanks.");
    expect((await ada.events("approval.requested")).map(({ approval }) => approval.text)).toEqual([
      ...drafts,
      "Anything else?",
    ]);
  });

  it("may repeat a link that a person gave, in their reason or their edit", async () => {
    const [claim, track] = ["Claim at https://maker.example/warranty.", "See https://carrier.example/1."];
    const { ada, card } = await adaWithDraft({}, DRAFT, claim, track);
    await decide(card, { decision: "deny", reason: "Needs the link, https://maker.example/warranty" });
    await ada.settled();
    await decide((await ada.approvals())[0], { decision: "approve", text: `${claim} ${track}` });
    await ada.says("Which link was for tracking?");
    expect(await ada.approvals()).toMatchObject([{ text: track }]);
    expect(await ada.events("reply.rejected")).toEqual([]);
  });

  it("is checked like any reply", async () => {
    const { card } = await adaWithDraft({}, "See https://made-up.example.", DRAFT);
    expect(card.text).toBe(DRAFT);
  });
});

describe("a draft case", () => {
  it.each([
    [`${DRAFT.replace(". ", ".\n\n")}\n`, "as_written"],
    [`Hi Ada! ${EDITED}`, "edited"],
    ["Could you send me a photo of the lamp?", "discarded"],
  ])("stays with the agent when staff reply themselves: %j", async (text, fate) => {
    const { ada } = await adaWithDraft({}, DRAFT, "Thank you.");
    await ada.staffSays(text);
    expect([(await ada.view()).status, await fates(ada)]).toEqual(["waiting", [fate]]);
    await ada.says("Here it is.");
    expect(lastSent(desk)).toMatch(/was not sent.*A colleague wrote to the customer.*Here it is/);
    expect(await ada.approvals()).toMatchObject([{ text: "Thank you." }]);
  });

  it("runs no write without a supervisor, and drafts again once it has run", async () => {
    const { ada, refunds } = await adaWithDraft({}, refund(), "It is being checked.", "It is refunded.");
    const [write] = await ada.approvals();
    expect(write).toMatchObject({ kind: "approval", reason: expect.stringContaining("draft mode") });
    const { token } = await desk.ok("POST", "/v1/tokens", { role: "staff", name: "Kim" });
    expect((await decide(write, { decision: "approve" }, { token })).status).toBe(403);
    expect(refunds).toEqual([]);
    await ada.decide(write.id, "approve");
    await ada.settled();
    expect(refunds).toHaveLength(1);
    expect(await ada.approvals()).toMatchObject([{ text: "It is refunded." }]);
    expect(await told(ada)).toEqual([]);
  });

  it("leaves the agent's words at a handoff for a person to send", async () => {
    const message = "Eine Kollegin meldet sich.";
    const { ada, card, settled } = await adaWithDraft({}, call("hand_off", { reason: "Stuck.", message }));
    expect([settled, await told(ada)]).toEqual([{ status: "handed_off", reply: null }, []]);
    await ada.decide(card.id, "approve");
    expect((await ada.messages()).at(-1)).toMatchObject({ text: message, purpose: "handoff" });
  });

  it.each(["handOff", "close"])(
    "tells the customer nothing at a %s, which ends its cards",
    async (action) => {
      const { ada } = await adaWithDraft({}, refund(), DRAFT);
      await ada[action]();
      expect([await told(ada), await ada.approvals()]).toEqual([[], []]);
    },
  );
});

describe("the mode", () => {
  const modeOf = async (opening) => (await (await desk.openCase(opening)).view()).mode;

  it("comes from the request, or else from the agent, and is draft if that fails", async () => {
    await desk.deploy({ mode: ({ metadata }) => metadata.plan.mode });
    expect(await modeOf({ metadata: { plan: { mode: "live" } } })).toBe("live");
    expect(await modeOf({ metadata: { plan: { mode: "live" } }, mode: "draft" })).toBe("draft");
    expect(await modeOf({ metadata: { plan: { mode: "Live!" } } })).toBe("draft");
    expect(await modeOf({})).toBe("draft");
    expect((await desk.api("POST", "/v1/cases", { mode: "shadow" })).status).toBe(422);
  });

  it("stays with a case through a deploy", async () => {
    const { ada } = await adaWithDraft({}, DRAFT, EDITED);
    await desk.deploy({ mode: "live" });
    expect(await ada.says("Hello?")).toEqual({ status: "needs_approval", reply: null });
    expect(callsOf(desk, "turn")).toHaveLength(2);
  });
});
