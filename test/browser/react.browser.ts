import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { expect, it } from "vitest";
import { useShopSite } from "./shop-site.ts";
import { button, sees } from "./support.ts";

const shop = useShopSite();
const [, alone] = readFileSync("docs/chat.md", "utf8").match(/```jsx\n(.*?)```/s);
const example = (name) => readFileSync(`examples/chat/${name}`, "utf8");
const withAssistantUi = example("assistant-ui.jsx");

/** Strict mode starts and stops each effect twice. */
const mounted = (code) => `${code}
  import { StrictMode } from "react";
  import { createRoot } from "react-dom/client";
  createRoot(document.querySelector("main")).render(<StrictMode><Support /></StrictMode>);`;

async function visit(contents) {
  const { outputFiles } = await build({
    stdin: { contents, loader: "jsx", resolveDir: process.cwd() },
    jsx: "automatic",
    conditions: ["caseboard-source"],
    bundle: true,
    write: false,
    logLevel: "error",
  });
  shop.script = outputFiles[0].text;
  return shop.visit();
}

async function say(page, text) {
  await page.getByLabel("Message").fill(text);
  await button(page, "Send").click();
}

it.each([
  ["alone", alone],
  ["with assistant-ui", withAssistantUi],
])(
  "the example %s carries a chat with the agent and staff, and drops it for the next customer",
  async (_, example) => {
    const ada = await shop.signIn("ada");
    shop.desk.script("It is on its way.", "The rug too.");
    const page = await visit(mounted(example));
    const log = page.getByRole("log");
    await say(page, "Where is my lamp?");
    await sees(log, "It is on its way.");
    await ada.staffSays("This is <b>Sam</b>.");
    await sees(log, "This is <b>Sam</b>.");
    await ada.close();
    await say(page, "And my rug?");
    await sees(log, "The rug too.");
    expect((await log.innerText()).match(/Where is my lamp|Sam<|And my rug/g)).toEqual([
      "Where is my lamp",
      "Sam<",
      "And my rug",
    ]);
    expect((await shop.currentCase()).id).not.toBe(ada.id);

    await (await shop.signIn("bo")).staffSays("Hello, Bo.");
    await page.evaluate("dispatchEvent(new Event('focus'))");
    await sees(log, "Hello, Bo.");
    expect(await log.innerText()).not.toContain("lamp");
  },
);

it("the example alone offers a failed message again, draws Markdown, and asks for a sign-in", async () => {
  const ada = await shop.signIn("ada");
  shop.desk.script("It is **120*60*75** cm.");
  const page = await visit(mounted(alone));
  shop.fate = ({ method }) => (method === "POST" ? "drop" : "pass");
  await say(page, "How large is it?");
  await button(page, "Try again").waitFor();
  shop.fate = () => "pass";
  await button(page, "Try again").click();
  await sees(page.locator(".agent strong"), "120*60*75");
  expect(await ada.messages()).toHaveLength(2);
  shop.customerId = undefined;
  await page.evaluate("dispatchEvent(new Event('focus'))");
  await sees(page, "Sign in to chat with us.");
});

it("the example without React carries a chat too", async () => {
  const [html] = example("plain.html").split("<script");
  const code = example("plain.js");
  const ada = await shop.signIn("ada");
  const page = await visit(`document.querySelector("main").innerHTML = ${JSON.stringify(html)};${code}`);
  await say(page, "Hello.");
  await sees(page, "agent: Thank you");
  await ada.staffSays("This is Sam.");
  await sees(page, "staff: This is Sam.");
});
