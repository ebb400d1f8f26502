// An action always shows what came of it, and acts only on what was seen. The races have two browsers at once.
import { afterEach, expect, it } from "vitest";
import { aimAt, button, delayNext, inspect, link, loseAnswers, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");
const REPLY = "Reply to the customer";

afterEach(async () => {
  for (const { id } of (await site.api("GET", "/v1/cases")).items)
    await site.api("DELETE", `/v1/cases/${id}`);
  for (const { id } of (await site.api("GET", "/v1/rules?inForce=true")).items)
    await site.api("DELETE", `/v1/rules/${id}`);
});

async function asks(customerId, ...messages) {
  const customer = await site.openCase({ customerId });
  for (const text of messages) await customer.says(text);
  const paid = async () => (await customer.events("write.started")).length;
  return { ...customer, paid, screen: `case?id=${customer.id}` };
}

const both = (hash) => Promise.all([site.at(hash, "Sam"), site.at(hash, "Kim")]);

it("keeps a card that a colleague decides where it is, so that a click on its way pays nobody else", async () => {
  const [ada, bo] = [
    await asks("ada", "Refund $60 on 1", "Refund $8000 on 3"),
    await asks("bo", "Refund $9000 on 2"),
  ];
  const [sam, kim] = await both("approvals");
  await sees(sam, "Refund: $60.00 for ada");
  await inspect(sam, "approvals-two-cases");
  const click = await aimAt(button(sam, "Approve"));
  await button(kim, "Deny").click();
  await sees(sam, "Denied by Kim");
  await click();

  await button(kim, "Next card").press("Enter");
  await button(kim, "Deny").click();
  await link(sam, /ada.*Settled/).waitFor();
  await click();
  await sees(sam, "Refund: $60.00 for ada");
  expect([await ada.paid(), await bo.paid()]).toEqual([0, 0]);

  await button(sam, "Next case").click();
  await sees(sam, "Refund: $9,000.00 for bo");
  await button(sam, "Approve").dblclick();
  await sees(sam, /Approved by Sam.*It was done/);
  expect(await bo.paid()).toBe(1);
});

it("tells someone who denies just after a colleague approves who did what, and goes on saying so", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const [sam, kim] = await both("approvals");
  const denial = await delayNext(sam, "POST", "**/v1/approvals/*");
  await button(sam, "Deny").click();
  await denial.reached;
  await button(kim, "Approve").click();
  await sees(kim, "It was done.");
  denial.release();
  await link(sam, /Settled/).waitFor();
  await sees(sam, "Your decision came too late");
  await sees(sam, /Approved by Kim.*It was done/);
  await inspect(sam, "card-too-late");
  site.expectProblems(/status of 409/);
  expect(await ada.paid()).toBe(1);
});

it("shows the real outcome of an approval: declined by the shop, or refused by a newer hold", async () => {
  const ada = await asks("ada", "Refund $60 on declined", "Refund $70 on 2");
  const sam = await site.at(ada.screen);
  await button(sam, "Approve").click();
  await sees(sam, "But it failed, and nothing was done.");
  await sees(sam.locator(".fate"), "The card has expired.");
  await button(sam, "Next card").click();
  const approval = await delayNext(sam, "POST", "**/v1/approvals/*");
  await button(sam, "Approve").click();
  await site.api("POST", `${ada.path}/rules`, { text: "Suspected fraud.", guard: { tool: "refund" } });
  approval.release();
  await sees(sam, "But it was refused, and nothing was done.");
  await sees(sam.locator(".fate"), "Suspected fraud.");
  await inspect(sam, "card-refused");
});

it("does not approve past a customer's last word, and then shows it, an earlier denial and a newer rule", async () => {
  const ada = await asks("ada", "Refund $150 on 7");
  const sam = await site.at(ada.screen);
  await sam.getByLabel("Reason").fill("It is past the return window.");
  await button(sam, "Deny").click();
  await sees(sam, "Waiting for the customer");
  expect(await ada.events("approval.decided")).toMatchObject([{ reason: "It is past the return window." }]);
  await ada.says("Refund $100 on 7");
  await button(sam, "Next card").click();
  const card = sam.getByRole("region", { name: "Cards" });
  await sees(card, /Denied by Sam.*amount \$150\.00/);
  await sees(card, "It is past the return window.");

  const approval = await delayNext(sam, "POST", "**/v1/approvals/*");
  await button(sam, "Approve").click();
  await approval.reached;
  await ada.says("No, stop!");
  await site.api("POST", `${ada.path}/rules`, {
    text: "Ring her first.",
    guard: { tool: "refund", effect: "approve" },
  });
  approval.release();
  await sees(card.getByRole("alert"), "The customer has written since");
  await sees(card, "“No, stop!”");
  await sees(card, "Ring her first.");
  await inspect(sam, "card-background");
  site.expectProblems(/status of 409/);
  expect(await ada.paid()).toBe(0);
});

it("shows a card's facts as they are now, and marks what moved after an approval", async () => {
  const sam = await site.at((await asks("ada", "Refund $60 on growing")).screen);
  await sees(sam, "Total: $1.00 → $2.00");
  await button(sam, "Approve").click();
  await sees(sam, "It has a new card.");
  await button(sam, "Next card").click();
  await sees(sam, "Total: $1.00 → $3.00");
});

it("leaves a case with the first of two people who take it over, however close their clicks", async () => {
  const ada = await asks("ada", "Hello");
  const [sam, kim] = await both(ada.screen);
  const click = await aimAt(button(kim, "Take over"));
  await button(sam, "Take over").click();
  await sees(kim, "With Sam");
  await click();
  await sees(kim, "Sam has this case.");
  expect(await ada.view()).toMatchObject({ status: "handed_off", assignee: "Sam" });

  await button(sam, "Resume the agent").click();
  await sees(kim, "Waiting for the customer");
  const takeover = await delayNext(sam, "POST", "**/handoff*");
  await button(sam, "Take over").click();
  await takeover.reached;
  await button(kim, "Take over").click();
  await sees(kim, "With Kim");
  takeover.release();
  await sees(sam.getByRole("alert"), "Kim took this case over just before that");
  site.expectProblems(/status of 409/);
  expect(await ada.view()).toMatchObject({ status: "handed_off", assignee: "Kim" });
});

it("does not close over a message unseen, warns of one that was, and answers it on reopening", async () => {
  const ada = await asks("ada", "Hello");
  const sam = await site.at(ada.screen);
  await button(sam, "Take over").click();
  await sees(sam, "With Sam");
  const closing = await delayNext(sam, "POST", "**/close*");
  await button(sam, "Close case").click();
  await closing.reached;
  await ada.says("say It is on its way.");
  closing.release();
  await sees(sam.getByRole("alert"), "The customer wrote just before that");
  site.expectProblems(/status of 409/);

  await button(sam, "Close case").click();
  await sees(sam.getByRole("dialog"), "has not been answered");
  await inspect(sam, "close-warning");
  await button(sam, "Close anyway").click();
  await button(sam, "Reopen").click();
  await expect.poll(async () => (await ada.events("model.replied")).length).toBe(2);
});

it("names the cards that a close, a takeover or a first reply would cancel, before it does", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const sam = await site.at(ada.screen);
  await sam.getByLabel(REPLY).fill("I will look.");
  for (const action of ["Close case", "Take over", "Send"]) {
    await button(sam, action).click();
    await sees(sam.getByRole("dialog"), "Refund: order id 1, amount $60.00");
    await button(sam, "Cancel").click();
  }
  expect((await ada.view()).pendingApprovals).toBe(1);
  await button(sam, "Send").click();
  await button(sam, "Send anyway").click();
  await sees(sam.locator(".fate"), "Cancelled");
});

it("sends one reply and places one rule when the answers are lost, even across a reload", async () => {
  const ada = await asks("ada", "Hello");
  const sam = await site.at(ada.screen);
  await loseAnswers(sam, /\/v1\/(rules|cases\/\w+\/messages)/);
  await sam.getByLabel(REPLY).fill("Once.");
  await button(sam, "Send").click();
  await sam.getByLabel("Tell the agent").fill("No refunds.");
  await button(sam, "Place rule").click();
  await expect.poll(() => sam.getByText("Trying again will not do it twice.").count()).toBe(2);
  await sam.unrouteAll({ behavior: "wait" });
  site.expectProblems(/ERR_FAILED/);

  await sam.reload();
  await button(sam, "Place rule").click();
  await sees(sam, "Placed for this customer");
  await sam.getByLabel(REPLY).fill("Once, and mended.");
  await button(sam, "Send").click();
  await sees(sam, "Your first try did arrive");
  site.expectProblems(/status of 422/);
  expect((await ada.events("message.created")).filter(({ author }) => author === "staff")).toHaveLength(1);
  expect((await site.api("GET", `${ada.path}/rules?inForce=true`)).items).toHaveLength(1);
});

it("gives up on a Send that hangs, and keeps the draft for its author alone", async () => {
  const ada = await asks("ada", "Hello");
  const desk = await site.at(ada.screen);
  await desk.clock.install();
  await desk.route("**/messages*", () => {});
  await desk.getByLabel(REPLY).fill("Half a thought");
  await button(desk, "Send").click();
  await button(desk, "Sending…").waitFor();
  await desk.clock.fastForward(16_000);
  await sees(desk.locator(".reply"), "did not answer in time");
  expect(await desk.getByLabel(REPLY).isEditable()).toBe(true);
  await desk.reload();
  expect(await desk.getByLabel(REPLY).inputValue()).toBe("Half a thought");

  for (const [name, draft] of [
    ["Kim", ""],
    ["Sam", "Half a thought"],
  ]) {
    await button(desk, "Sign out").click();
    await desk.getByLabel("token or service key").fill(await site.token({ name }));
    await desk.keyboard.press("Enter");
    expect(await desk.getByLabel(REPLY).inputValue()).toBe(draft);
  }
  await site.api("DELETE", ada.path);
  await sees(desk, "This case was erased.");
  expect(await desk.evaluate("JSON.stringify(localStorage)")).not.toContain("Half a thought");
});

it("shows a colleague's change before an edit or a release, and loses neither person's work", async () => {
  const { id } = await site.api("POST", "/v1/rules", { text: "Hold refunds.", guard: { tool: "refund" } });
  const [sam, kim] = await both("rules");
  await button(sam, "Edit").click();
  await sam.getByLabel("The rule, in words").fill("Hold refunds, please.");
  await button(kim, "Edit").click();
  await kim.getByRole("checkbox", { name: "Pay" }).check();
  await button(kim, "Save").click();
  await sees(sam.getByRole("alert"), "Edited by Kim");
  await inspect(sam, "rule-conflict");
  await button(sam, "I have read the change").click();

  await button(kim, "Release").click();
  const release = await delayNext(kim, "DELETE", "**/v1/rules/*");
  await button(kim, "Release for good").click();
  await release.reached;
  await button(sam, "Save").click();
  await button(sam, "Edit").waitFor();
  release.release();
  await sees(kim.getByRole("dialog"), "Edited by Sam");
  await expect.poll(() => site.problems.join()).toMatch(/409/);
  site.expectProblems(/status of 409/);
  expect(await site.api("GET", `/v1/rules/${id}`)).toMatchObject({
    state: "enforced",
    text: "Hold refunds, please.",
    guard: { tool: ["refund", "pay"] },
  });
  await button(kim, "I have read the change").click();
  await button(kim, "Release for good").click();
  await sees(sam.locator(".rule .badge"), "Released");
});

it("ignores a click on a button that slid under a resting pointer", async () => {
  const place = (text) => site.api("POST", "/v1/rules", { text, guard: { tool: "refund" } });
  await place("The old rule.");
  const sam = await site.at("rules");
  await button(sam, "Release").hover();
  // The click is made in the page, as soon as the other button arrives, so that the test does not race a clock.
  await sam.evaluate(() => {
    const click = ({ target }) => target.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
    document.addEventListener(
      "pointerenter",
      (event) =>
        event.target.textContent === "Release" &&
        event.target.tagName === "BUTTON" &&
        setTimeout(click, 0, { target: event.target }),
      true,
    );
  });
  await place("The new rule.");
  await sees(sam, "The page moved just as you clicked");
  expect(await sam.getByRole("dialog").count()).toBe(0);
});
