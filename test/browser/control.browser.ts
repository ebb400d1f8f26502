import { afterEach, expect, it } from "vitest";
import { button, follow, goTo, inspect, press, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");
afterEach(() => site.api("PATCH", "/v1/desk", { mode: null, hours: null }));

it("adds a colleague, who works by their link until they are removed and their case is freed", async () => {
  const ada = await site.openCase({ customerId: "ada", subject: "A broken lamp" });
  const sam = await site.at("team");
  await sam.getByLabel("Name").fill("Noor Ali");
  await press(sam, "Make their link");
  const link = await sam.getByLabel("The link").inputValue();
  await inspect(sam, "link");
  await press(sam, "Close");

  const noor = await site.open(link.replace(site.url, ""));
  await noor.getByRole("heading", { name: "Inbox" }).waitFor();
  await goTo(noor, `case?id=${ada.id}`);
  await noor.getByLabel("Reply to the customer").fill("I will find out.");
  await noor.keyboard.press("Control+Enter");
  await expect.poll(ada.view).toMatchObject({ assignee: "Noor Ali", waitingSince: null });

  await inspect(sam, "team");
  const row = sam.getByRole("listitem").filter({ hasText: "Noor Ali" });
  await press(row, "Remove");
  await press(sam, "Remove them");
  await row.waitFor({ state: "detached" });
  await sees(noor, "was revoked");
  await site.expectProblems(/status of 401/);
  await sees(await site.open(link.replace(site.url, "")), "was revoked");
  expect(await ada.view()).toMatchObject({ assignee: null, waitingSince: expect.any(String) });
  await follow(sam, "Inbox");
  await follow(sam, /A broken lamp/);
  await sees(sam, "Sam removed the colleague who had this case");
});

it("lets staff make every case a draft, or one, and only a supervisor undo that", async () => {
  const ada = await site.openCase({ customerId: "ada" });
  const [tim, sam] = [await site.at(`case?id=${ada.id}`, "Tim", "staff"), await site.at("rules")];
  await press(tim, "Draft all replies");
  await press(tim, "Make them drafts now");
  await sees(sam, "Every case is a draft. Tim switched this on");
  expect((await ada.says("say Hello.")).reply).toBeNull();
  await tim.getByLabel("The draft").waitFor();
  expect(await button(tim, "Switch it off").count()).toBe(0);
  await inspect(tim, "switched");
  await press(sam, "Switch it off");
  await press(sam, "Let it answer");

  await press(tim, "Make it a draft");
  await press(tim, "Draft its replies");
  await goTo(sam, `case?id=${ada.id}`);
  await sees(sam, "Tim set the case to draft");
  await inspect(sam, "case-mode");
  await press(sam, "Go live");
  await press(sam, "Let it go live");
  await sees(tim, "Sam set the case to live");
  expect((await ada.says("say Again.")).reply).toBe("Again.");
});

it("sets the opening hours, which staff can read", async () => {
  const [sam, tim] = [await site.at("team"), await site.at("team", "Tim", "staff")];
  await press(sam, "Set the hours");
  await sam.getByLabel("Time zone").selectOption("Europe/Berlin");
  await sam.getByLabel("Fri until").fill("13:30");
  await press(sam, "Mon: remove this shift");
  await press(sam, "Closed on: add a date");
  await sam.getByLabel("Closed on date").fill("2040-12-25");
  await inspect(sam, "hours");
  await press(sam, "Save the hours");
  await sees(tim, "09:00-13:30");
  await inspect(tim, "hours-read");
  expect((await site.api("GET", "/v1/desk")).hours).toMatchObject({
    timeZone: "Europe/Berlin",
    week: { mon: [], tue: ["09:00-17:00"] },
    closedOn: ["2040-12-25"],
  });
});

it("keeps a card through a stop, and approves it for another amount", async () => {
  const ada = await site.openCase({ customerId: "ada" });
  await ada.says("Refund $147 on 4417");
  const sam = await site.at(`case?id=${ada.id}`);
  await press(sam, "Stop all writes");
  await press(sam, "Stop them now");
  await sees(sam, "it cannot be approved until that ends");
  await press(sam, "Lift the stop");
  await press(sam, "Let writes run again");

  await press(sam, "Change it first");
  await sam.getByLabel("Amount").fill("lots");
  await sees(sam, "is not a number");
  await sam.getByLabel("Amount").fill("$49");
  await sam.reload();
  await sees(sam, "Amount: $147.00 → $49.00");
  await inspect(sam, "changing");
  await press(sam, "Approve");
  await sees(sam.locator(".fate"), /Changed and approved by Sam.*It was done/);
  await inspect(sam, "changed");
  expect((await ada.events("tool.answered")).at(-1).label).toContain('"amount_cents":4900');
});

it("shows a settled card's own facts, and not today's", async () => {
  const ada = await site.openCase({ customerId: "ada" });
  await ada.says("Refund $10 on growing");
  const [{ approval }] = await ada.events("approval.requested");
  const sam = await site.at(`case?id=${ada.id}`);
  await sees(sam, "Facts, as they are now");
  await press(sam, "Deny");
  const facts = sam.getByRole("heading", { name: "Facts, when it was asked" }).locator("..");
  expect(await facts.innerText()).toContain(`$${approval.facts.total_cents / 100}.00`);
});
