// An action always shows what came of it, and acts only on what was seen. The races have two browsers at once.
import { expect, it } from "vitest";
import {
  aimAt,
  button,
  delayNext,
  goTo,
  inspect,
  link,
  loseAnswers,
  press,
  sees,
  useSite,
} from "./support.ts";

const site = useSite("test/browser/project");
const REPLY = "Reply to the customer";

async function asks(customerId, ...messages) {
  const customer = await site.openCase({ customerId });
  for (const text of messages) await customer.says(text);
  const paid = async () => (await customer.events("write.started")).length;
  return { ...customer, paid, screen: `case?id=${customer.id}` };
}

const both = (hash) => Promise.all([site.at(hash, "Sam"), site.at(hash, "Kim")]);
/** A card reads its facts as it opens. That read would be refused if somebody decided the card first. */
const readCard = (...pages) => Promise.all(pages.map((page) => sees(page, "Facts, as they are now")));

it("keeps a card that a colleague decides where it is, so that a click on its way pays nobody else", async () => {
  const [ada, bo] = [
    await asks("ada", "Refund $60 on 1", "Refund $8000 on 3"),
    await asks("bo", "Refund $9000 on 2"),
  ];
  const [sam, kim] = await both("approvals");
  await sees(sam, "Refund: $60.00 for ada");
  await readCard(sam, kim);
  await inspect(sam, "approvals-two-cases");
  const click = await aimAt(button(sam, "Approve"));
  await press(kim, "Deny");
  await sees(sam, "Denied by Kim");
  await click();

  await press(kim, "Next card");
  await readCard(kim);
  await press(kim, "Deny");
  await link(sam, /ada.*Settled/).waitFor();
  await click();
  await sees(sam, "Refund: $60.00 for ada");
  expect([await ada.paid(), await bo.paid()]).toEqual([0, 0]);

  await press(sam, "Next case");
  await sees(sam, "Refund: $9,000.00 for bo");
  await readCard(sam);
  await press(sam, "Approve", { clickCount: 2 });
  await sees(sam, /Approved by Sam.*It was done/);
  expect(await bo.paid()).toBe(1);
});

it("tells someone who denies just after a colleague approves who did what, and goes on saying so", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const [sam, kim] = await both("approvals");
  await readCard(sam, kim);
  const denial = await delayNext(sam, "POST", "**/v1/approvals/*");
  await press(sam, "Deny");
  await denial.reached;
  await press(kim, "Approve");
  await sees(kim, "It was done.");
  denial.release();
  await link(sam, /Settled/).waitFor();
  await sees(sam, "Your decision came too late");
  await sees(sam, /Approved by Kim.*It was done/);
  await inspect(sam, "card-too-late");
  await site.expectProblems(/status of 409/);
  expect(await ada.paid()).toBe(1);
});

it("shows the real outcome of an approval: declined by the shop, or kept waiting by a newer hold", async () => {
  const ada = await asks("ada", "Refund $60 on declined", "Refund $70 on 2");
  const sam = await site.at(ada.screen);
  await readCard(sam);
  await press(sam, "Approve");
  await sees(sam, "But it failed, and nothing was done.");
  await sees(sam.locator(".fate"), "The card has expired.");
  await press(sam, "Next card");
  const approval = await delayNext(sam, "POST", "**/v1/approvals/*");
  await readCard(sam);
  await press(sam, "Approve");
  await approval.reached;
  await site.api("POST", `${ada.path}/rules`, { text: "Suspected fraud.", guard: { tool: "refund" } });
  approval.release();
  await sees(sam.getByRole("alert"), /The card is still waiting.*Suspected fraud/);
  await sees(sam, "it cannot be approved until that ends");
  await site.expectProblems(/status of 409/);
  await inspect(sam, "card-refused");
});

it("does not approve past a customer's last word, and then shows it, an earlier denial and a newer rule", async () => {
  const ada = await asks("ada", "Refund $150 on 7");
  const sam = await site.at(ada.screen);
  await readCard(sam);
  await sam.getByLabel("Reason").fill("It is past the return window.");
  await press(sam, "Deny");
  await sees(sam, "Waiting for the customer");
  expect(await ada.events("approval.decided")).toMatchObject([{ reason: "It is past the return window." }]);
  await ada.says("Refund $100 on 7");
  await sam.reload();
  await sees(sam.locator(".timeline"), "Denied by Sam: “It is past the return window.”");
  const card = sam.getByRole("region", { name: "Cards" });
  await sees(card, /Denied by Sam.*amount \$150\.00/);
  await sees(card, "It is past the return window.");

  const approval = await delayNext(sam, "POST", "**/v1/approvals/*");
  await press(sam, "Approve");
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
  await site.expectProblems(/status of 409/);
  expect(await ada.paid()).toBe(0);
});

it("shows a card's facts as they are now, and marks what moved after an approval", async () => {
  const sam = await site.at((await asks("ada", "Refund $60 on growing")).screen);
  await sees(sam, "Total: $1.00 → $2.00");
  await sees(sam, "Parcel value: $0.10 → $0.20");
  await press(sam, "Approve");
  await sees(sam, "It has a new card.");
  await press(sam, "Next card");
  await sees(sam, "Total: $1.00 → $3.00");
});

it("leaves a case with the first of two people who take it over, however close their clicks", async () => {
  const ada = await asks("ada", "Hello");
  const [sam, kim] = await both(ada.screen);
  const click = await aimAt(button(kim, "Take over"));
  await press(sam, "Take over");
  await sees(kim, "With Sam");
  await click();
  await sees(kim, "Sam has this case.");
  expect(await ada.view()).toMatchObject({ status: "handed_off", assignee: "Sam" });

  await press(sam, "Resume the agent");
  await sees(kim, "Waiting for the customer");
  const takeover = await delayNext(sam, "POST", "**/handoff*");
  await press(sam, "Take over");
  await takeover.reached;
  await press(kim, "Take over");
  await sees(kim, "With Kim");
  takeover.release();
  await sees(sam.getByRole("alert"), "Kim took this case over just before that");
  await site.expectProblems(/status of 409/);
  expect(await ada.view()).toMatchObject({ status: "handed_off", assignee: "Kim" });
});

it("does not close over a message unseen, warns of one that was, and reopens for whoever asks", async () => {
  const ada = await asks("ada", "Hello");
  const sam = await site.at(ada.screen);
  await sam.getByLabel(REPLY).fill("Hello, I am Sam.");
  await press(sam, "Send");
  await sees(sam, "With Sam");
  const closing = await delayNext(sam, "POST", "**/close*");
  await press(sam, "Close case");
  await closing.reached;
  await ada.says("say It is on its way.");
  closing.release();
  await sees(sam.getByRole("alert"), "The customer wrote just before that");
  await sees(sam.locator(".customer"), "It is on its way.");
  await site.expectProblems(/status of 409/);

  await press(sam, "Close case");
  await sees(sam.getByRole("dialog"), "has not been answered");
  await inspect(sam, "close-warning");
  await press(sam, "Close anyway");
  await press(sam, "Reopen");
  await sees(sam.getByRole("region", { name: "Handoff" }), "Sam reopened the case.");
  expect(await ada.view()).toMatchObject({ status: "handed_off", assignee: "Sam" });
  await press(sam, "Resume the agent");
  await expect.poll(async () => (await ada.events("model.replied")).length).toBe(2);
});

it("warns before closing a case whose customer was promised a colleague", async () => {
  const ada = await asks("ada", "Hello");
  const sam = await site.at(ada.screen);
  await press(sam, "Take over");
  await sees(sam.getByLabel("Owed to the customer"), "Nobody has written to the customer");
  await inspect(sam, "owed");
  await press(sam, "Close case");
  await sees(sam.getByRole("dialog"), "Nobody has written to the customer");
  await press(sam, "Cancel");
  await sam.getByLabel(REPLY).fill("Here I am.");
  await press(sam, "Send");
  await sam.getByLabel("Owed to the customer").waitFor({ state: "detached" });
  await press(sam, "Close case");
  await expect.poll(async () => (await ada.view()).status).toBe("closed");
});

it("names the cards that a close, a takeover or a first reply would cancel, before it does", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const sam = await site.at(ada.screen);
  await readCard(sam);
  await sam.getByLabel(REPLY).fill("I will look.");
  for (const action of ["Close case", "Take over", "Send"]) {
    await press(sam, action);
    await sees(sam.getByRole("dialog"), "Refund: order id 1, amount $60.00");
    await press(sam, "Cancel");
  }
  expect((await ada.view()).pendingApprovals).toBe(1);
  await press(sam, "Send");
  await press(sam, "Send anyway");
  await sees(sam.locator(".fate"), "Cancelled");
});

it("does not act from a dialog once the case behind it has changed", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const [sam, kim] = await both(ada.screen);
  const dialog = sam.getByRole("dialog");
  async function interrupt(action, confirmation, change) {
    await press(sam, action);
    await button(dialog, confirmation).waitFor();
    await change();
    await sees(dialog, "The case has changed since you opened this.");
    expect(await button(dialog, confirmation).isDisabled()).toBe(true);
    expect(await dialog.innerText()).not.toMatch(/will not be done|has not been answered/);
    await press(dialog, "Close");
  }
  await readCard(sam, kim);
  await interrupt("Close case", "Close anyway", () => press(kim, "Approve"));
  for (const desk of [sam, kim]) await sees(desk, "Waiting for the customer");
  await interrupt("Assign", "Me", () => press(kim, "Take over"));

  await ada.says("say It is on its way.");
  for (const desk of [sam, kim]) await sees(desk.locator(".customer"), "It is on its way.");
  await interrupt("Close case", "Close anyway", () => press(kim, "Resume the agent"));
  await sees(sam.locator(".agent"), "It is on its way.");
  await sees(sam, "Waiting for the customer");
  await press(sam, "Close case");
  await button(sam, "Reopen").waitFor();
});

it("offers no card until it knows which fields are money", async () => {
  const sam = await site.at((await asks("ada", "Refund $60 on 1")).screen);
  await sam.route("**/v1/tools*", (route) => route.abort());
  await sam.reload();
  const cards = sam.getByRole("region", { name: "Cards" });
  await sees(cards, "The server cannot be reached.");
  expect(await button(cards, "Approve").count()).toBe(0);
  await sam.unrouteAll({ behavior: "wait" });
  await button(cards, "Approve").waitFor();
  await site.expectProblems(/ERR_FAILED/);
});

it("says that a decision has arrived while the case's stream is silent", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const sam = await site.signIn();
  // The page gets the history, and then nothing more.
  await sam.evaluate(() => {
    const { fetch } = window;
    let text = "";
    function transform(chunk, stream) {
      if (!/event: ready\n.*\n\n/s.test(text)) stream.enqueue(chunk);
      text += new TextDecoder().decode(chunk);
    }
    window.fetch = async (url, init) => {
      const answer = await fetch(url, init);
      if (!url.includes("/events")) return answer;
      return new Response(answer.body.pipeThrough(new TransformStream({ transform })), answer);
    };
  });
  await goTo(sam, ada.screen);
  await readCard(sam);
  await press(sam, "Deny");
  await sees(sam, "Your decision has arrived.");
  await expect.poll(ada.view).toMatchObject({ pendingApprovals: 0 });
});

it("sends one reply and places one rule when the answers are lost, even across a reload", async () => {
  const ada = await asks("ada", "Hello");
  const sam = await site.at(ada.screen);
  await loseAnswers(sam, /\/v1\/(rules|cases\/\w+\/messages)/);
  await sam.getByLabel(REPLY).fill("Once.");
  await press(sam, "Send");
  await sam.getByRole("region", { name: "Handoff" }).waitFor();
  await sam.getByLabel("Tell the agent").fill("No refunds.");
  await press(sam, "Place rule");
  await expect.poll(() => sam.getByText("Trying again will not do it twice.").count()).toBe(2);
  await sam.unrouteAll({ behavior: "wait" });
  await site.expectProblems(/ERR_FAILED/);

  await sam.reload();
  await press(sam, "Place rule");
  await sees(sam, "Placed for this customer");
  await sam.getByLabel(REPLY).fill("Once, and mended.");
  await press(sam, "Send");
  await sees(sam, "Your first try did arrive");
  await site.expectProblems(/status of 422/);
  expect((await ada.events("message.created")).filter(({ author }) => author === "staff")).toHaveLength(1);
  expect((await site.api("GET", `${ada.path}/rules?inForce=true`)).items).toHaveLength(1);
});

it("gives up on a Send that hangs, and keeps the draft for its author alone", async () => {
  const ada = await asks("ada", "Hello");
  const desk = await site.at(ada.screen);
  await desk.clock.install();
  await desk.route("**/messages*", () => {});
  await desk.getByLabel(REPLY).fill("Half a thought");
  await press(desk, "Send");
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
    await press(desk, "Sign out");
    await desk.getByLabel("token or service key").fill(await site.token({ name }));
    await desk.keyboard.press("Enter");
    expect(await desk.getByLabel(REPLY).inputValue()).toBe(draft);
  }
  await site.api("DELETE", ada.path);
  await sees(desk, "This case was erased.");
  expect(await desk.evaluate("JSON.stringify(localStorage)")).not.toContain("Half a thought");
});

it("tells of a Send that fails after its case was left, and keeps what is typed during a slow one", async () => {
  const ada = await asks("ada", "Where is my lamp?");
  const sam = await site.at(ada.screen);
  async function sendAndLeave() {
    const sending = await delayNext(sam, "POST", "**/messages*");
    await press(sam, "Send");
    await sending.reached;
    await goTo(sam, "inbox");
    return sending;
  }
  await sam.getByLabel(REPLY).fill("I will look.");
  const crossed = await sendAndLeave();
  await ada.says("Never mind.");
  crossed.release();
  await sees(sam, /Your reply in .Where is my lamp\?. did not go through. The customer wrote/);
  await site.expectProblems(/status of 409/);
  await sam.reload();
  await inspect(sam, "unsent");
  await link(sam.getByRole("alert"), "Where is my lamp?").click();

  const slow = await sendAndLeave();
  await goTo(sam, ada.screen);
  await button(sam, "Sending…").waitFor();
  await sam.getByLabel(REPLY).fill("I will look. Found it.");
  slow.release();
  await expect.poll(() => sam.getByLabel(REPLY).inputValue()).toBe("Found it.");
  await press(sam, "Send");
  await expect
    .poll(() => sam.locator(".staff .bubble").allInnerTexts())
    .toEqual(["I will look.", "Found it."]);
  expect(await sam.getByRole("alert").count()).toBe(0);
});

it("tells of a decision that was still on its way at a reload, and keeps a reason that was not used", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const sam = await site.at(ada.screen);
  await readCard(sam);
  await sam.clock.install();
  await sam.getByLabel("Reason").fill("She kept the lamp.");
  const denial = await delayNext(sam, "POST", "**/v1/approvals/*");
  await press(sam, "Deny");
  await denial.reached;
  await site.api("POST", `/v1/approvals/${ada.id}.p1`, { decision: "deny" });
  await sam.reload();
  await sees(sam, "Your reason, which was not used");
  await sees(sam, "She kept the lamp.");
  await sam.clock.fastForward(16_000);
  await sees(sam, /Your decision in .* may not have gone through/);
});

it("shows a colleague's change before an edit or a release, and loses neither person's work", async () => {
  const { id } = await site.api("POST", "/v1/rules", { text: "Hold refunds.", guard: { tool: "refund" } });
  const [sam, kim] = await both("rules");
  await press(sam, "Edit");
  await sam.getByLabel("The rule, in words").fill("Hold refunds, please.");
  await press(kim, "Edit");
  await kim.getByRole("checkbox", { name: "Pay" }).check();
  await press(kim, "Save");
  await sees(sam.getByRole("alert"), "Edited by Kim");
  await inspect(sam, "rule-conflict");
  await press(sam, "I have read the change");
  await sam.getByLabel("The guard still fits the new words").check();

  await sees(kim.locator(".rule .effect"), "“pay”");
  await press(kim, "Release");
  const release = await delayNext(kim, "DELETE", "**/v1/rules/*");
  await press(kim, "Release for good");
  await release.reached;
  await press(sam, "Save");
  await button(sam, "Edit").waitFor();
  release.release();
  await sees(kim.getByRole("dialog"), "Edited by Sam");
  await kim.getByRole("dialog").locator(".notice.bad").waitFor();
  await site.expectProblems(/status of 409/);
  expect(await site.api("GET", `/v1/rules/${id}`)).toMatchObject({
    state: "enforced",
    text: "Hold refunds, please.",
    guard: { tool: ["refund", "pay"] },
  });
  await press(kim, "I have read the change");
  await press(kim, "Release for good");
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
        event.target.addEventListener("pointerenter", click, { once: true }),
      true,
    );
  });
  await place("The new rule.");
  await sees(sam, "The page moved just as you clicked");
  expect(await sam.getByRole("dialog").count()).toBe(0);
});

it("ignores a touch on a button that has just moved, and takes the next", async () => {
  const ada = await asks("ada", "Refund $60 on 1");
  const sam = await site.open(`/console/#token=${await site.token()}`, { hasTouch: true });
  await sam.getByRole("heading", { name: "Inbox" }).waitFor();
  await goTo(sam, ada.screen);
  await readCard(sam);
  await sam.waitForTimeout(700);
  // The touch is made in the page, as soon as the customer's words push the button down, so as not to race a clock.
  await button(sam, "Approve").evaluate((approve) => {
    const { top } = approve.getBoundingClientRect();
    const watcher = new MutationObserver(() => {
      if (approve.getBoundingClientRect().top < top + 20) return;
      watcher.disconnect();
      approve.dispatchEvent(new PointerEvent("pointerenter", { pointerType: "touch" }));
      approve.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
    });
    watcher.observe(document.body, { subtree: true, childList: true });
  });
  await ada.says("Wait, not that one.");
  await sees(sam, "The page moved just as you clicked");
  expect(await ada.paid()).toBe(0);
  await sam.waitForTimeout(700);
  await button(sam, "Approve").tap();
  await sees(sam, /Approved by Sam/);
});

it("lets a supervisor redact a password, which then leaves a colleague's screen too", async () => {
  const ada = await asks("ada", "My password is hunter2 and I forgot it", "Here is my whole life story");
  const [sam, kim] = await Promise.all([site.at(ada.screen), site.at(ada.screen, "Kim", "staff")]);
  await sees(kim, "hunter2");
  expect(await button(kim, "Redact").count()).toBe(0);

  await press(sam, "Redact");
  await sam.getByLabel("The words").fill("hunter3");
  await press(sam, "Redact for good");
  await sees(sam, "This case does not hold those words");
  await sam.getByLabel("The words").fill("hunter2");
  await inspect(sam, "redact");
  await press(sam, "Redact for good");
  await sees(kim, "My password is [redacted] and I forgot it");
  await sees(kim, "Sam redacted some words");

  await press(sam, "Redact");
  await sam.getByLabel("What to take out").selectOption("m3");
  await press(sam, "Redact for good");
  await sees(kim, "Sam redacted m3");
  for (const page of [sam, kim]) await expect.poll(() => page.content()).not.toMatch(/hunter2|life story/);
  await inspect(sam, "redacted");
});
