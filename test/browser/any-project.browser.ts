import { expect, it } from "vitest";
import { markup } from "./project/markup.ts";
import { button, follow, goTo, inspect, link, photo, press, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");

const { openCase } = site;

/** With every fold open, the markup from each source is there as text, and none of it as an element. */
async function expectAsText(page, sources) {
  await expect
    .poll(async () => {
      await page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true");
      const text = await page.locator("body").innerText();
      return sources.filter((source) => !text.includes(markup(source)));
    })
    .toEqual([]);
  expect(await page.locator("body .injected, body script").count()).toBe(0);
}

it("has none of Northwind's buttons, and no banner unless the model is scripted", async () => {
  const desk = await site.open(`/console/#token=${await site.token()}`);
  await sees(desk, "The model is scripted.");
  await desk.route("**/v1/session", (route) => route.fulfill({ json: { role: "supervisor", name: "Sam" } }));
  await desk.reload();
  await sees(desk, "No cases yet");
  expect(await desk.locator(".banner").count()).toBe(0);
  expect(await desk.getByRole("button").allInnerTexts()).toEqual([
    "Draft all replies",
    "Stop all writes",
    "Sign out",
    "Find",
  ]);
});

it("shows markup from customers, staff, tools and models as text, on every screen", async () => {
  const { id, token, says, view } = await openCase({
    customerId: markup("customer"),
    subject: markup("subject"),
    metadata: { [markup("key")]: markup("metadata") },
  });
  const desk = await site.signIn({ name: markup("name") });
  await expectAsText(desk, ["name", "subject", "customer"]);
  await goTo(desk, `case?id=${id}`);
  await sees(desk, "Nobody has written yet.");

  const { buffer } = await photo(desk, "");
  const upload = `${site.url}/v1/cases/${id}/attachments?name=${encodeURIComponent(markup("file"))}`;
  await fetch(upload, { method: "POST", headers: { authorization: `Bearer ${token}` }, body: buffer });
  const slowly = { text: `slowly ${markup("message")}`, attachments: ["a1"] };
  await Promise.all([
    site.api("POST", `/v1/cases/${id}/messages?wait=240`, slowly),
    sees(desk, "Agent, writing…"),
  ]);

  await says("call look load stumble cancel write_note");
  await says("call delegate");
  await desk.getByLabel("Tell the agent").fill(markup("rule"));
  await press(desk, "Place rule");
  await sees(desk, "Proposed:");
  await says("call pay");
  const approval = ["reason", "input", "fact", "fact name", "rule", "name"];
  const calls = ["result", "tool error", "refusal", "task", "answer", "claim"];
  await expectAsText(desk, [
    "subject",
    "customer",
    "key",
    "metadata",
    "message",
    "file",
    "reply",
    "note",
    "proposal",
    ...approval,
    ...calls,
  ]);
  await inspect(desk, "markup");
  await press(desk, "r6t: the subagent's transcript");
  await sees(desk.getByRole("dialog"), markup("task"));
  await expectAsText(desk, []);
  await desk.keyboard.press("Escape");
  await desk.getByRole("button", { name: /^r2: all/ }).click();
  await sees(desk.getByRole("dialog"), `Row 50: ${markup("row")}`);
  await expectAsText(desk, []);
  await desk.keyboard.press("Escape");

  await follow(desk, "Approvals");
  await expectAsText(desk, approval);
  await sees(desk, "Facts, as they are now");
  await press(desk, "Deny");
  await sees(desk, "Denied by");
  await expect.poll(view).toMatchObject({ status: "waiting" });
  await follow(desk, "Rules");
  await expectAsText(desk, ["rule", "proposal", "name", "customer"]);
  await goTo(desk, `board?id=${id}&step=6`);
  await expectAsText(desk, [
    "instructions",
    "description",
    "message",
    "aside",
    "reply",
    "result",
    "row",
    "rule",
  ]);
  await press(desk, "Compact now");
  await follow(desk, /compacted/i);
  await sees(desk, "<img class=injected src=x>summary");
  await expectAsText(desk, ["message", "input", "rule"]);

  await follow(desk, "Conversation");
  await says("call hand_off");
  await desk.getByRole("region", { name: "Handoff" }).waitFor();
  await desk.getByLabel("Reply to the customer").fill(markup("staff"));
  await press(desk, "Send");
  await expectAsText(desk, ["handoff", "staff"]);
});

it("says why a subagent stopped without an answer", async () => {
  const { id, says } = await openCase();
  await says("ask in vain");
  const desk = await site.signIn();
  await goTo(desk, `case?id=${id}`);
  await desk.locator("summary", { hasText: "Subagent" }).click();
  await sees(desk, "The subagent stopped early. The model declined.");
  await inspect(desk, "case-subagent-stopped");
});

it("keeps an unknown write before a person, even on a closed case, until it is settled", async () => {
  const { id, says } = await openCase({ subject: "A parcel" });
  await says("call ship");
  await site.api("POST", `/v1/cases/${id}/close`);
  const desk = await site.signIn();
  await follow(desk.getByRole("region", { name: "Needs a person" }), /A parcel.*1 card to decide/);
  await sees(desk, "This write was sent, and no answer came.");
  await inspect(desk, "unknown-write");
  await expectAsText(desk, ["fault"]);
  await press(desk, "It did not happen");
  await sees(desk, "Found not to have happened by Sam");
  await expect.poll(() => site.api("GET", `/v1/approvals?caseId=${id}`)).toMatchObject({ items: [] });
});

it("counts what needs a person in the title of a hidden tab, and reads nothing else there", async () => {
  async function handOff(needsPerson) {
    await site.api("POST", `${(await openCase()).path}/handoff`);
    await expect.poll(() => site.api("GET", "/v1/overview")).toMatchObject({ needsPerson });
  }
  await handOff(1);
  const desk = await site.signIn();
  await desk.clock.install();
  await desk.addInitScript("Object.defineProperty(document, 'hidden', { value: true })");
  await desk.reload();
  await expect.poll(() => desk.title()).toMatch(/^\(1\) Inbox/);
  await desk.waitForLoadState("networkidle");

  const asked = new Set();
  desk.on("request", (request) => asked.add(new URL(request.url()).pathname));
  await handOff(2);
  await desk.clock.fastForward(30_000);
  await expect.poll(() => desk.title()).toMatch(/^\(2\) Inbox/);
  expect(asked).toEqual(new Set(["/v1/overview"]));
});

it("finds a case by the id in a helpdesk's note, and from there its customer's other cases", async () => {
  const { id } = await openCase({ customerId: "bo & co", subject: "The second" });
  await openCase({ customerId: "bo & co", subject: "The first" });
  const desk = await site.signIn();
  await desk.getByLabel("Search cases").fill(`${id}.p1.`);
  await desk.keyboard.press("Enter");
  await desk.getByRole("heading", { name: "The second" }).waitFor();
  await follow(desk, "bo & co");
  await expect.poll(() => desk.locator(".cases strong").allInnerTexts()).toEqual(["The first", "The second"]);
  await inspect(desk, "inbox-customer");
  await follow(desk, "Needs a person");
  await desk.getByRole("region", { name: "Needs a person" }).waitFor();
});

it("says when the token expires, keeps the reply being typed, and never stores the service key", async () => {
  const { id, token } = await openCase({ subject: "A slow reply" });
  const brief = await site.token({ ttlSeconds: 1 });
  const desk = await site.signIn();
  await goTo(desk, `case?id=${id}`);
  await desk.getByLabel("Reply to the customer").fill("Half a sentence");
  // Swapped on the way, so that the test does not race the token's lifetime.
  await desk.route("**/v1/**", (route) => route.continue({ headers: { authorization: `Bearer ${brief}` } }));
  await sees(desk, "Your token has expired");
  await desk.unrouteAll({ behavior: "wait" });
  await site.expectProblems(/status of 401/);
  await inspect(desk, "sign-in");

  await desk.getByLabel("token or service key").fill(token);
  await desk.keyboard.press("Enter");
  await sees(desk, "That is a customer's token.");
  await desk.getByLabel("token or service key").fill(` ${site.key} `);
  await desk.keyboard.press("Enter");
  await desk.getByLabel("Your name").fill("Sam");
  await desk.keyboard.press("Enter");
  expect(await desk.getByLabel("Reply to the customer").inputValue()).toBe("Half a sentence");
  await press(desk, "Send");
  await sees(desk, "Staff Sam");
  await expect.poll(() => desk.getByLabel("Reply to the customer").inputValue()).toBe("");
  expect(await desk.evaluate("JSON.stringify([localStorage, sessionStorage])")).not.toContain(site.key);
  await press(desk, "Sign out");
  expect(await desk.evaluate("localStorage.length")).toBe(0);
});

it("says when the server is out of reach, and when a case is missing or erased", async () => {
  const { id } = await openCase({ subject: "Soon gone" });
  const desk = await site.signIn();
  await link(desk, "Soon gone").waitFor();
  await desk.context().setOffline(true);
  await sees(desk, "The server cannot be reached.");
  await inspect(desk, "inbox-offline");
  await desk.context().setOffline(false);
  await desk.getByRole("alert").first().waitFor({ state: "detached" });

  await link(desk, "Soon gone").press("Enter");
  await sees(desk, "Nobody has written yet.");
  await follow(desk, /^Board$/);
  await sees(desk, "The model has not been called yet.");
  await site.api("DELETE", `/v1/cases/${id}`);
  await sees(desk, "This case was erased.");
  await goTo(desk, "case?id=nothing");
  await sees(desk, "There is no such case.");
  await site.expectProblems(/ERR_INTERNET_DISCONNECTED|status of 404/);
});

const LONG_CASE_STEPS = Number(process.env.LONG_CASE_STEPS ?? 300);

it("draws only the end of a long case, and reaches any step of it", {
  timeout: LONG_CASE_STEPS * 1_000,
}, async () => {
  const { id, says } = await openCase({ subject: "A long case" });
  await says(`loop ${LONG_CASE_STEPS - 1}`);
  await expect
    .poll(() => site.api("GET", `/v1/cases/${id}`), { timeout: LONG_CASE_STEPS * 500, interval: 1_000 })
    .toMatchObject({ status: "waiting" });
  const desk = await site.signIn();
  await follow(desk, "A long case");
  await sees(desk, markup("reply"));
  expect(await desk.locator(".items > li").count()).toBe(150);
  await desk.getByRole("button", { name: /^Show earlier/ }).click();
  await expect.poll(() => desk.locator(".items > li").count()).toBe(300);

  await goTo(desk, `board?id=${id}&step=200`);
  await button(desk, "Save the request as JSON").waitFor();
  await sees(desk, `Step 200 of ${LONG_CASE_STEPS.toLocaleString("en-US")}`);
  await inspect(desk, "board-long");
  await desk.getByLabel(/Also list \d+ clearings/).check();
  await link(desk, /results cleared/)
    .last()
    .waitFor();
  await desk.locator(".u-over").first().scrollIntoViewIfNeeded();
  const { x, y, width } = await desk.locator(".u-over").first().boundingBox();
  await desk.mouse.move(x + 1, y + 100);
  await desk.mouse.down();
  await desk.mouse.move(x + width / 10, y + 100, { steps: 4 });
  await desk.mouse.up();
  await button(desk, "Show all steps").waitFor();
  expect(desk.url()).toContain("step=200");
  await desk.mouse.click(x + width / 2, y + 100);
  await expect.poll(() => Number(/step=(\d+)/.exec(desk.url())[1]) / LONG_CASE_STEPS).toBeCloseTo(0.05, 1);
});
