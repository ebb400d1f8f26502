import { readFile } from "node:fs/promises";
import { expect, it } from "vitest";
import { HOLD } from "../../examples/northwind/driving-case.ts";
import { button, follow, inspect, link, photo, press, say, sees, useSite } from "./support.ts";

const site = useSite(".");

/** A customer's chat page, and the supervisor's console open at that case. */
async function chatAndDesk(opening) {
  const desk = await site.signIn();
  const [chat] = await Promise.all([desk.waitForEvent("popup"), press(desk, "Chat as a customer")]);
  await say(chat, opening);
  await follow(desk, opening);
  const [{ id, customerId }] = (await site.api("GET", "/v1/cases?limit=1")).items;
  const refunds = async () => (await site.api("GET", `/shop/customers/${customerId}/refunds`)).items;
  return { chat, desk, id, refunds };
}

it("signs in from the link, takes the token out of the address, and starts empty", async () => {
  const desk = await site.signIn();
  expect(desk.url()).toBe(`${site.url}/console/`);
  await sees(desk, "The model is scripted.");
  await sees(desk, "No cases yet");
  await inspect(desk, "inbox-empty");
  await desk.reload();
  await follow(desk, "Approvals");
  await sees(desk, "No card is waiting");
});

it("plays the driving case at one click, and shows what the model saw when it was refused", async () => {
  const desk = await site.signIn();
  await press(desk, "Play the driving case");
  await desk.getByText("The shop's ledger has one refund.").waitFor({ timeout: 180_000 });
  const [{ id }] = (await site.api("GET", "/v1/cases")).items;
  const { usage, steps } = await site.api("GET", `/v1/cases/${id}`);
  await sees(desk, `Step ${steps} of ${steps}`);
  const cost = async () => Number((await desk.locator(".total").first().innerText()).slice(1));
  await expect.poll(cost).toBeCloseTo(usage.dollars, 2);
  await inspect(desk, "board-played");

  await desk.reload();
  await follow(desk, /issue_refund Refused/);
  const refusedAt = Number(/step=(\d+)/.exec(await desk.evaluate("location.hash"))[1]);
  const selected = desk.getByRole("region", { name: "Selected step" });
  await sees(selected, `Step ${refusedAt}`);
  await sees(selected, `rule: ${HOLD}`);
  const [download] = await Promise.all([
    desk.waitForEvent("download"),
    press(desk, "Save the request as JSON"),
  ]);
  const { request } = await site.api("GET", `/v1/cases/${id}/window?at=${refusedAt}`);
  expect(JSON.parse(await readFile(await download.path(), "utf8"))).toEqual(request);
  await inspect(desk, "board");

  await link(desk, /compacted/i)
    .last()
    .click();
  const compaction = desk.getByRole("region", { name: "Selected edit" });
  await sees(compaction, "customer: Order 4417 has arrived");
  await sees(compaction, /It dropped \d+ messages? and \d+ results/);
  await compaction.getByText("The whole brief").click();
  expect(await compaction.locator("pre").innerText()).not.toContain("address check");
  await sees(compaction, HOLD);
  const { request: before } = await site.api("GET", `/v1/cases/${id}/window?at=${refusedAt - 1}`);
  const callsIn = ({ messages }) => messages.flatMap(({ content }) => content).flatMap(({ id }) => id ?? []);
  const gone = callsIn(before).filter((call) => !callsIn(request).includes(call));
  expect(
    await compaction
      .locator(".refs")
      .getByRole("button", { name: /^(r|m\d+p)\d+$/ })
      .count(),
  ).toBe(gone.length);
  await inspect(desk, "board-compaction");

  await press(compaction.locator("pre"), "r1");
  const dialog = desk.getByRole("dialog");
  await press(dialog, "Next page");
  await sees(dialog, "Page 2");
  await dialog.getByLabel("What to find").fill("damaged");
  await desk.keyboard.press("Enter");
  await sees(dialog, "Glass shade cracked");
  await inspect(desk, "ref");
  await desk.keyboard.press("Escape");
  await expect.poll(() => desk.evaluate("document.activeElement.textContent")).toBe("r1");

  const plot = desk.locator(".u-over").first();
  const { width } = await plot.boundingBox();
  await plot.click({ position: { x: (width * 4.5) / steps, y: 100 } });
  await sees(selected.getByRole("heading"), /^Step 5\b/);
  await desk.getByRole("slider").press("ArrowRight");
  await sees(selected.getByRole("heading"), /^Step 6\b/);
  const frame = desk.locator(".chart").first();
  const insetPx = (await plot.boundingBox()).x - (await frame.boundingBox()).x;
  await frame.click({ position: { x: insetPx + (width * (refusedAt - 1)) / steps, y: 10 } });
  await sees(compaction, "What left");

  await link(desk, /Rule: .* Released/).waitFor();

  await follow(desk, "Conversation");
  await desk.locator("summary", { hasText: "Subagent" }).click();
  await sees(desk, "Quote found in its source");
  await inspect(desk, "case-subagent");
});

it("holds a refund that a supervisor forbade in plain words, until the address is checked", async () => {
  const { chat, desk, refunds } = await chatAndDesk("Order 4417 has arrived, and the lamp is broken.");
  await sees(chat, "is recorded as damaged");
  await sees(desk, "Damage on order 4417, line 137");
  await chat.getByLabel("Attach a photo").setInputFiles(await photo(chat, "lamp.png"));
  await say(chat, "Here it is.");
  await sees(chat, "I have kept your file");
  for (const page of [chat, desk])
    await expect.poll(() => page.getByAltText("lamp.png").evaluate((image) => image.naturalWidth)).toBe(240);

  await desk.getByLabel("Tell the agent").fill(HOLD);
  await desk.keyboard.press("Control+Enter");
  await sees(desk, "Proposed: Refuse “issue refund” when order id is 4417.");
  await sees(
    desk,
    "Released when “check address” answers that verified is true, in a call where order id is 4417.",
  );
  await inspect(desk, "case");
  await press(desk, "Confirm guard");
  await sees(desk.locator(".rule .badge"), "Enforced");

  for (const [question, answer] of [
    ["What do the delivery papers say?", "bear you out"],
    ["How was it packed?", "packed better"],
  ]) {
    await say(chat, question);
    await sees(chat, answer);
  }
  await follow(desk, /^Board$/);
  await press(desk, "Compact now");
  await link(desk, /compacted/i).waitFor();
  await say(chat, "Now please refund the lamp.");
  await sees(chat, "no money has moved");
  await link(desk, /issue_refund Refused/).waitFor();
  expect(await refunds()).toEqual([]);

  await say(chat, "Please check the address, then, and refund it.");
  await link(desk, /issue_refund Done/).waitFor();
  expect(await refunds()).toMatchObject([{ amount_cents: 8_900 }]);
  await follow(desk, "Conversation");
  await sees(desk, "That result released a rule");
  await sees(desk, "No rule is in force.");

  await chat.reload();
  await sees(chat, "I have refunded");
  expect(chat.url()).toBe(`${site.url}/northwind/`);
  await inspect(chat, "chat");
});

it("puts a large refund on top of the inbox, and pays it once when it is approved", async () => {
  const { chat, desk, refunds } = await chatAndDesk("Please refund $600 on order 4417.");
  await sees(chat, "A colleague is checking this");
  await button(desk, "Approve").waitFor();
  await inspect(desk, "case-approval");
  await follow(desk, "Inbox");
  await sees(desk.getByRole("region", { name: "Needs a person" }), "1 card to decide");
  await inspect(desk, "inbox");

  await follow(desk, "Approvals");
  for (const text of [
    "Please refund $600",
    "above the agent's refund limit",
    "Issue refund: 600.00",
    "Total",
  ])
    await sees(desk, text);
  await inspect(desk, "approvals");
  expect(await refunds()).toEqual([]);
  await press(desk, "Approve", { clickCount: 2 });
  await sees(chat, "A colleague approved it");
  await sees(desk, "It was done.");
  expect(await refunds()).toMatchObject([{ amount_cents: 60_000 }]);
});

it("lets a supervisor take over, reply, resume and close, and empties the chat of an erased case", async () => {
  const { chat, desk, id } = await chatAndDesk("Hello there.");
  for (const page of [chat, desk]) await sees(page, "I can look up your orders");
  await press(desk, "Take over");
  await sees(chat, "Waiting for someone from our team.");
  await sees(desk, "With Sam");
  await desk.getByLabel("Reply to the customer").fill("This is Sam. I have your case.");
  await desk.keyboard.press("Control+Enter");
  await sees(chat, "This is Sam.");
  await say(chat, "Where is order 4417?");
  await sees(desk.locator(".customer"), "Where is order 4417?");
  await inspect(desk, "case-taken-over");
  expect(await chat.getByText("was delivered").count()).toBe(0);

  await press(desk, "Resume the agent");
  await sees(desk, "Sam gave the case back");
  // The question that Sam left open is the agent's to answer now.
  for (const page of [chat, desk]) await sees(page, "was delivered");
  await sees(desk, "Waiting for the customer");
  await press(desk, "Close case");
  await sees(chat, "This conversation is closed.");

  // Its list of the case's rules could be on its way, and be answered with a 410.
  await desk.close();
  await site.api("DELETE", `/v1/cases/${id}`);
  await sees(chat, "This chat has ended.");
  expect(await chat.locator(".message").count()).toBe(0);
});

it("tells the driving case line by line, and can be stopped", async () => {
  const desk = await site.signIn();
  await desk.emulateMedia({ reducedMotion: "no-preference" });
  await desk.reload();
  await press(desk, "Play the driving case");
  await sees(desk.locator(".narration"), /^Agent:/);
  await press(desk, "Stop");
  await button(desk, "Play the driving case").waitFor();
  expect(await desk.getByRole("alert").count()).toBe(0);
  expect(await desk.locator(".narration").innerText()).toBe("");
});

it("opens a chat for nobody but staff, and serves its pages under a strict policy", async () => {
  const { id, token } = await site.api("POST", "/demo/chats");
  const open = (headers) => fetch(`${site.url}/demo/chats`, { method: "POST", headers });
  expect((await open({})).status).toBe(401);
  expect((await open({ authorization: `Bearer ${token}` })).status).toBe(403);
  await sees(await site.open("/northwind/"), "Start a chat from the console");
  await site.expectProblems(/status of 401/);
  const forged = { cookie: `northwind_visitor=${encodeURIComponent(JSON.stringify({ caseId: id }))}` };
  expect((await fetch(`${site.url}/northwind/session`, { method: "POST", headers: forged })).status).toBe(
    401,
  );

  for (const path of ["/console", "/console/", "/northwind/"]) {
    const policy = (await fetch(site.url + path)).headers.get("content-security-policy");
    expect(policy, path).toMatch(/default-src 'none'; script-src 'self'; style-src 'self';/);
    expect(policy, path).not.toContain("unsafe");
  }
});

// This comes last, because the customers who were on their way when it stopped go on writing.
it("lets staff chat as a visitor who has not signed in, in one case", async () => {
  const desk = await site.signIn();
  const [chat] = await Promise.all([desk.waitForEvent("popup"), press(desk, "Chat as a visitor")]);
  await say(chat, "What is your returns policy?");
  await chat.locator("[role=log] .agent").waitFor();
  await chat.reload();
  await sees(chat, "What is your returns policy?");
  expect((await site.api("GET", "/v1/cases")).items).toMatchObject([{ customerId: null }]);
});

it("fills the desk at one click, after a sign-in by key", async () => {
  const desk = await site.open("/console/");
  await desk.getByLabel(/service key/).fill(site.key);
  await press(desk, "Sign in");
  await desk.getByLabel(/Your name/).fill("Sam");
  await press(desk, "Sign in");
  await press(desk, "Fill the desk");
  await sees(desk, /\d+ of 200 made-up customers/);
  await link(desk, /Waiting for a person/)
    .first()
    .waitFor();
  await link(desk, /card to decide/)
    .first()
    .waitFor();
  await expect.poll(async () => (await site.api("GET", "/v1/suggestions")).items).not.toEqual([]);
  await sees(desk, /([5-9]|\d\d)0 of 200 made-up customers/);
  await press(desk, "Stop");
  await button(desk, "Fill the desk").waitFor();
  const { days, ratings, drafts } = await site.api("GET", "/v1/stats");
  expect(Math.min(days.length, ratings.cases)).toBeGreaterThan(3);
  expect(drafts.as_written).toBeGreaterThan(0);
  expect((await site.api("GET", "/v1/article-gaps")).items).not.toEqual([]);
  await inspect(desk, "inbox-filled");
  const staff = { authorization: `Bearer ${await site.token({ name: "Tim", role: "staff" })}` };
  expect((await fetch(`${site.url}/demo/visitors/1`, { method: "POST", headers: staff })).status).toBe(403);
});
