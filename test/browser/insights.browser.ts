import { expect, it } from "vitest";
import { button, follow, inspect, link, press, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");
const panel = (page, name) => page.getByRole("region", { name, exact: true });
const subjectsIn = (page) => page.locator(".cases strong").allInnerTexts();

it("shows what became of the cases, and leads from each number to its cases", async () => {
  const page = await site.at("insights", "Kim", "staff");
  await sees(page, "No case opened in these days.");

  const solved = await site.openCase({ subject: "Solved" });
  await solved.says("say It is on its way.");
  await site.api("POST", `${solved.path}/rating`, { score: 4 }, solved.token);
  await site.api("POST", `${solved.path}/close`);
  await (await site.openCase({ subject: "Passed on" })).says("call hand_off");
  // The screen reads its numbers only once a minute, so they have to be counted before it opens.
  await expect
    .poll(() => site.api("GET", "/v1/stats"))
    .toMatchObject({ cases: 2, resolvedByAgent: 1, handedOff: 1 });
  await page.reload();
  await link(panel(page, "Ratings"), "4.0 out of 5, from 1 case").waitFor();
  await page.getByText("The same by day, as a table").click();
  await inspect(page, "insights");

  await follow(panel(page, "Why a person was needed"), /The agent asked for a person/);
  await page
    .getByRole("heading", { name: "Why a person was needed: The agent asked for a person" })
    .waitFor();
  await expect.poll(() => subjectsIn(page)).toEqual(["Passed on"]);
  await sees(page, "1 case opened");
  await inspect(page, "insights-cases");
  await page.goBack();

  // The last bar is today's.
  await panel(page, "What became of the cases").locator(".bars > div").last().click();
  await page.locator("[aria-current]", { hasText: "Today" }).waitFor();
  await follow(panel(page, "What became of the cases"), /Resolved by the agent alone/);
  await expect.poll(() => subjectsIn(page)).toEqual(["Solved"]);

  await follow(page, "← Insights");
  await page.getByLabel("Opened from").fill("2020-01-01");
  await page.getByLabel("to", { exact: true }).fill("2020-01-31");
  await press(page, "Show");
  await sees(page, "No case opened in these days.");
});

/** The agent searches in vain, and a person may then answer. */
async function gap(answer?) {
  const customer = await site.openCase({ customerId: "ada" });
  await customer.says("call search_articles");
  if (answer) await site.api("POST", `${customer.path}/messages`, { text: answer }, await site.token());
  return customer;
}

const suggested = (length) =>
  expect.poll(async () => (await site.api("GET", "/v1/suggestions")).items).toHaveLength(length);

it("lists a gap with its cases, and lets a supervisor mark it done and take that back", async () => {
  await Promise.all([gap(), gap()]);
  const kim = await site.at("insights", "Kim", "staff");
  await follow(panel(kim, "Gaps in the help centre"), "2 cases");
  await expect.poll(() => subjectsIn(kim)).toHaveLength(2);
  await kim.goBack();
  await link(kim, "2 cases").last().waitFor();
  expect(await button(kim, "Mark done").count()).toBe(0);

  const sam = await site.at("articles");
  await press(sam, "Mark done");
  await sees(sam, "Marked done.");
  expect((await site.api("GET", "/v1/article-gaps")).items).toEqual([]);
  await press(sam, "Undo");
  await link(sam, "2 cases").waitFor();
  expect((await site.api("GET", "/v1/article-gaps")).items).toMatchObject([{ count: 2 }]);
});

it("has a suggestion's blank filled in before it is published, and tells a colleague who is too late", async () => {
  await gap("Airships fly on Mondays, Ada.");
  await suggested(1);
  const [sam, pat] = [await site.at("articles"), await site.at("articles", "Pat")];
  await sees(panel(pat, "Suggestions"), "Airships fly on Mondays, […].");
  expect(await button(pat, "Publish").count()).toBe(0);
  expect(await pat.locator(".injected").count()).toBe(0);
  await inspect(pat, "suggestions");

  await press(sam, "Edit or try it");
  await press(sam.getByRole("form", { name: "Article" }), "Publish");
  await sees(sam.getByRole("alert"), "Fill in or take out");
  await sam.getByRole("textbox", { name: "Text" }).fill("Airships fly on Mondays.");
  await inspect(sam, "suggestion-editor");
  await press(sam, "Publish");
  await button(sam, "Delete").waitFor();
  await sees(sam.locator("article"), "Airships fly on Mondays.");
  expect((await site.api("GET", "/v1/article-gaps")).items).toEqual([]);

  await press(pat, "Edit or try it");
  await sees(pat, "This suggestion has been decided");
  await site.expectProblems(/status of 422/);
  // After a failed try, the editor asks whether the article was saved after all.
  await site.expectProblems(/status of 404/);
});

it("publishes a change from a corrected draft at one click, and dismisses another suggestion", async () => {
  await site.api("PUT", "/v1/articles/returns", { title: "Returns", body: "You have 30 days." });
  const bo = await site.openCase({ mode: "draft" });
  await bo.says("call read_articles");
  const [draft] = (await site.api("GET", `/v1/approvals?caseId=${bo.id}`)).items;
  await site.api("POST", `/v1/approvals/${draft.id}`, { decision: "approve", text: "60 days" });
  await gap("Balloons are extra.");
  await suggested(2);

  const sam = await site.at("insights");
  const row = (text) => panel(sam, "Suggestions").getByRole("listitem").filter({ hasText: text });
  await press(row("Balloons"), "Dismiss");
  await press(sam.getByRole("dialog"), "Dismiss");
  await row("Balloons").waitFor({ state: "detached" });
  await sees(row("60 days"), "In place of: 30 days");
  await press(row("60 days"), "Publish");
  await sees(sam.locator("article"), "You have 60 days.");
  await suggested(0);
});
