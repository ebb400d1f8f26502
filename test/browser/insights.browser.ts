import { expect, it } from "vitest";
import { follow, inspect, link, press, sees, useSite } from "./support.ts";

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

  await follow(panel(page, "Handoffs"), /The agent asked for a person/);
  await page.getByRole("heading", { name: "Handoffs: The agent asked for a person" }).waitFor();
  await expect.poll(() => subjectsIn(page)).toEqual(["Passed on"]);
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
