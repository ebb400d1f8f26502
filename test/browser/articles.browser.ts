// A lead improves the help centre with no engineer: from a gap to a published article, and back.
import { beforeAll, expect, it } from "vitest";
import { button, follow, goTo, inspect, link, loseAnswers, press, say, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");

const text = (page) => page.getByLabel("Text", { exact: true });
const region = (page, name) => page.getByRole("region", { name, exact: true });
const dialog = (page) => page.getByRole("dialog");

beforeAll(async () => {
  for (let shelf = 0; shelf < 300; shelf += 20) {
    const numbers = Array.from({ length: 20 }, (_, index) => shelf + index);
    const care = (n) => ({ title: `Care of lamp ${n}`, body: "Dust it weekly.", file: `care/${n}.md` });
    await Promise.all(numbers.map((n) => site.api("PUT", `/v1/articles/care-${n}`, care(n))));
  }
});

/** A shop's page with the chat box, for one customer. */
async function chatBox(customerId) {
  const page = await site.open("/console/");
  await page.route("**/support/session", async (route) =>
    route.fulfill({ json: await site.api("POST", "/v1/chats", { customerId }) }),
  );
  await page.route("**/shop", (route) =>
    route.fulfill({
      contentType: "text/html",
      body: '<script src="/widget.js"></script><caseboard-chat src="/support/session"></caseboard-chat>',
    }),
  );
  await page.goto(`${site.url}/shop`);
  const replies = page.locator("[role=log] .agent:not(.writing)");
  return async (question) => {
    await page.getByLabel("Message").waitFor();
    const before = await replies.count();
    await say(page, question);
    await expect.poll(() => replies.count()).toBe(before + 1);
    return replies.last().innerText();
  };
}

it("takes a lead from an unanswered question to a right answer in the same chat, and back", async () => {
  const question = "Do you deliver to Norway?";
  const ask = await chatBox("ada");
  expect(await ask(question)).not.toContain("nine days");

  const sam = await site.at("articles");
  await link(sam, "Write an article").waitFor();
  await inspect(sam, "articles-many");
  await follow(sam, "Write an article");
  await sam.getByLabel("Title").fill("We deliver to Norway");
  await text(sam).fill("A parcel reaches Norway in **nine days**.");
  await sees(region(sam, "Preview").locator("strong"), "nine days");

  await press(sam, "Try it");
  await sees(region(sam, "With your change"), "nine days");
  expect(await region(sam, "Today").innerText()).not.toContain("nine days");
  await inspect(sam, "article-tried");
  expect((await site.api("GET", "/v1/cases")).items).toHaveLength(1);
  expect(await ask(question)).not.toContain("nine days");

  await press(sam, "Publish");
  await sees(region(sam, "History"), "Written by Sam");
  expect(await ask(question)).toContain("A parcel reaches Norway in nine days.");

  await press(sam, "Undo");
  await press(dialog(sam), "Undo");
  await sees(sam, "This article is deleted");
  expect((await site.api("GET", "/v1/article-gaps")).items).toMatchObject([{ question }]);
  expect(await ask(question)).not.toContain("nine days");
  const [{ id }] = (await site.api("GET", "/v1/cases")).items;
  expect(JSON.stringify(await site.api("GET", `/v1/cases/${id}/window`))).toContain("has been withdrawn");
});

it("keeps each gap's typing apart, and takes a lost answer for no colleague's change", async () => {
  const [paper, rugs] = ["articles?edit=new&gap=gift+paper", "articles?edit=new&gap=rugs"];
  const sam = await site.at(paper);
  await sam.getByLabel("Title").fill("Gift paper");
  await text(sam).fill("It costs $4.");
  await goTo(sam, rugs);
  await expect.poll(() => text(sam).inputValue()).toBe("");

  await goTo(sam, paper);
  await loseAnswers(sam, "**/v1/article-gaps");
  await press(sam, "Publish");
  await sees(sam, "This text is published.");
  await sees(sam, "It may have gone through");
  await site.expectProblems(/ERR_FAILED/);
  await sam.unrouteAll();
  await press(sam, "Publish");
  await sees(region(sam, "History"), "Written by Sam");
  expect((await site.api("GET", "/v1/articles?search=gift")).items).toHaveLength(1);
});

it("reads the list again by itself once the network is back", async () => {
  const sam = await site.signIn();
  await sam.context().setOffline(true);
  await sam.evaluate("location.hash = '#/articles'");
  await expect.poll(() => sam.getByText("cannot be reached").count()).toBe(3);
  await site.expectProblems(/ERR_INTERNET_DISCONNECTED/);
  await sam.context().setOffline(false);
  await sees(sam, "Care of lamp 0");
});

it("warns of a sync, and keeps typing through a reload, a failed save and a colleague's edit", async () => {
  const [sam, kim] = [await site.at("articles?id=care-7"), await site.at("articles?id=care-7", "Kim")];
  for (const page of [sam, kim]) {
    await press(page, "Edit");
    await sees(page.getByRole("note"), "care/7.md");
  }
  await text(sam).fill("Dust it daily.");
  await sam.reload();
  await sam.route("**/v1/articles/*", (route) => route.fulfill({ status: 503, json: {} }));
  await press(sam, "Publish");
  await sees(sam, "The server is having trouble");
  await site.expectProblems(/status of 503/);
  await sam.unrouteAll();

  await text(kim).fill("Dust it weekly.\n\nNever use water.");
  await press(kim, "Publish");
  await sees(sam.getByRole("alert"), "Changed by Kim");
  await sees(sam.locator("ins"), "Never use water.");
  expect(await button(sam, "Publish").isDisabled()).toBe(true);
  expect(await text(sam).inputValue()).toBe("Dust it daily.");
  await inspect(sam, "article-overtaken");
  await text(sam).fill("Dust it daily.\n\nNever use water.");
  await press(sam, "I have read the change");
  await press(sam, "Publish");
  await sees(region(kim, "History"), "Changed by Sam");

  await press(kim, "Delete");
  await sees(dialog(kim), "the next sync can bring it back");
  await inspect(kim, "article-delete");
  await press(dialog(kim), "Delete");
  await follow(sam, "Articles");
  await sees(kim, "This article is deleted");
  await sam.getByText("Recent changes").click();
  await follow(sam.getByRole("listitem").filter({ hasText: "Deleted by Kim" }), "Care of lamp 7");
  await press(sam, "Undo");
  await press(dialog(sam), "Undo");
  await sees(sam.locator("article"), "Dust it daily.");
  await region(sam, "History").getByText("Changed by Sam").click();
  await inspect(sam, "article-history");

  const tim = await site.at("articles?id=care-7", "Tim", "staff");
  await sees(region(tim, "History"), "Written by a sync");
  expect(await tim.getByRole("main").getByRole("button").count()).toBe(0);
});

it("tries guidance on a real question without placing it, and runs no write", async () => {
  const ada = await site.openCase({ customerId: "ada" });
  await ada.says("Refund $90 on 4417");
  const sam = await site.at("rules");
  await sam.getByLabel("Tell the agent").fill("Offer a voucher first.");
  await sam.getByText("Try it first").click();
  await sam.getByLabel("Pick a real question").selectOption({ label: "Refund $90 on 4417" });
  await sees(sam, "Asked as the customer of");
  await sam.getByLabel("A customer's question").press("Control+Enter");
  await sees(region(sam, "With your change"), "Refund: order id 4417");
  await inspect(sam, "guidance-tried");
  expect((await site.api("GET", "/v1/rules")).items).toEqual([]);
  expect((await site.api("GET", "/v1/approvals")).items).toHaveLength(1);
});
