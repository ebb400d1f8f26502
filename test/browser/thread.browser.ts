// What the thread shows besides plain messages, and the articles that replies come from.
import { expect, it } from "vitest";
import { follow, inspect, link, press, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");

async function watching(...messages) {
  const ada = await site.openCase({ customerId: "ada" });
  for (const text of messages) await ada.says(text);
  const sam = await site.at(`case?id=${ada.id}`);
  return { ada, sam, thread: sam.getByRole("region", { name: "Conversation" }) };
}

it("shows the agent's Markdown as the customer sees it, and people's words as typed", async () => {
  const { sam, thread } = await watching("say Two **steps**:\n\n1. Pack it\n2. Post it");
  await sees(thread.locator(".agent strong"), /^steps$/);
  expect(await thread.locator(".agent .bubble li").allInnerTexts()).toEqual(["Pack it", "Post it"]);
  await sees(thread.locator(".customer"), "Two **steps**");
  await sam.getByLabel("Reply to the customer").fill("It is *free*.");
  await sam.keyboard.press("Control+Enter");
  await sees(thread.locator(".staff"), "It is *free*.");
});

it("shows a reply that a check stopped, a follow-up, news from the shop and a rating", async () => {
  const { ada, sam, thread } = await watching("invent a link", "call follow_up");
  await sees(thread.locator(".unsent"), "Stopped by a check.");
  await sees(thread.locator(".unsent .bubble"), "made-up.example");
  await sees(thread, /The agent will follow up on .*Ask the carrier/);
  await site.api("POST", `${ada.path}/updates`, { text: "Delivered.", data: { tracking_number: "1Z" } });
  await sees(thread, "Delivered.; tracking number 1Z");
  await site.api("POST", `${ada.path}/rating`, { score: 4, comment: "Quick." }, ada.token);
  await sees(thread, "rated this 4 out of 5");
  await inspect(sam, "thread");
  await press(sam, "Cancel it");
  await sees(thread, "A follow-up was cancelled by Sam");
  expect((await ada.view()).followUps).toEqual([]);
});

it("leads from a reply's source to its article, and searches the articles", async () => {
  await site.api("PUT", "/v1/articles/returns", {
    title: "Returns",
    body: "You have **30 days** to return a lamp.",
  });
  await site.api("PUT", "/v1/articles/fraud", {
    title: "Fraud checks",
    body: "Ring the bank.",
    audience: "staff",
  });
  const { sam, thread } = await watching("call search_articles", "call read_articles");
  await follow(thread, "Returns");
  await sees(sam.locator("article strong"), "30 days");
  await inspect(sam, "article");

  await follow(sam, "Articles");
  await link(sam, /Fraud checks.*Staff only/).waitFor();
  await sam.getByLabel("Search articles").fill("LAMPS");
  await sam.keyboard.press("Enter");
  await expect.poll(() => sam.locator(".cases strong").allInnerTexts()).toEqual(["Returns"]);
  await inspect(sam, "articles");
});

it("says on every screen that the model is failing", async () => {
  const { sam } = await watching();
  const problems = ["The model has been failing since 10:00: it is overloaded."];
  await sam.route("**/health", (route) => route.fulfill({ status: 503, json: { problems } }));
  await sam.reload();
  await sees(sam.getByRole("alert"), problems[0]);
  await follow(sam, "Rules");
  await sees(sam.getByRole("alert"), problems[0]);
  await site.expectProblems(/status of 503/);
});

it("offers to resume all the cases that a failing model stopped", async () => {
  const { sam } = await watching();
  const overview = await site.api("GET", "/v1/overview");
  let stalled = 143;
  await sam.route("**/v1/overview", (route) => route.fulfill({ json: { ...overview, stalled } }));
  await sam.reload();
  const banner = sam.getByRole("complementary", { name: "Warnings" });
  await sees(banner, "143 cases went to people because the model failed");
  await inspect(sam, "stalled");
  // No case of this desk has really stopped, which is also what the desk says when people have taken them all.
  await press(sam, "Resume all");
  await sees(banner, "they stay with people");
  stalled = 0;
  await sam.getByRole("button", { name: "Resume all" }).waitFor({ state: "detached" });
});
