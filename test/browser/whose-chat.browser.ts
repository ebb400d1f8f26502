// A chat belongs to whoever is signed in to the site, however long a page has been open.
import { describe, expect, it } from "vitest";
import { gate } from "../support/desk.ts";
import { useShopSite } from "./shop-site.ts";
import { button, inspect, photo, say, sees } from "./support.ts";

const shop = useShopSite();
const { desk } = shop;

const box = (page) => page.getByLabel("Message");
const attach = (page, ...files) => page.getByLabel("Attach a photo").setInputFiles(files);
const settles = (page) => page.locator(".pending").first().waitFor({ state: "detached" });
const saidIn = async (supportCase) =>
  (await supportCase.messages()).filter(({ author }) => author === "customer");
const textsIn = async (supportCase) => (await saidIn(supportCase)).map(({ text }) => text);
const signsOut = () => Object.assign(shop, { customerId: undefined });

/** Playwright keeps every tab in view, so this tells a page what a browser would. */
const setHidden = (page, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

async function adaChats(attributes = "", options = {}) {
  const ada = await shop.signIn("ada");
  const page = await shop.visit(attributes, options);
  if (attributes.includes("launcher")) await button(page, "Open the chat").click();
  await say(page, "I am Ada.");
  await page.locator("[role=log] .agent").waitFor();
  return { ada, page };
}

/** The site answers only when the returned gate is opened. */
function slowSite() {
  const answer = gate();
  shop.intercept = () => answer.wait().then(() => false);
  return answer;
}

describe("after one person has signed out", () => {
  it("the next one presses Back, and sees only their own chat", async () => {
    const { ada, page } = await adaChats();
    await box(page).fill("Ada's draft");
    // Playwright loses a page that comes back from the cache, so Chromium is asked directly.
    const browser = await page.context().newCDPSession(page);
    const run = async (expression) => (await browser.send("Runtime.evaluate", { expression })).result.value;
    const shown = () =>
      run("document.querySelector('caseboard-chat')?.shadowRoot.querySelector('.panel').innerText");
    await run("addEventListener('pageshow', ({ persisted }) => { window.cameFromCache = persisted })");
    await page.goto(`${shop.url}/sign-in`);
    const bo = await shop.signIn("bo");
    await bo.says("I am Bo.");
    const answer = slowSite();

    await run("history.back()");
    await expect.poll(() => run("window.cameFromCache")).toBe(true);
    expect(await shown()).toContain("Connecting…");
    expect(await shown()).not.toContain("Ada");
    answer.open();
    await expect.poll(shown).toContain("I am Bo.");
    expect(await shown()).not.toContain("Ada");
    expect(
      await run("document.querySelector('caseboard-chat').shadowRoot.querySelector('textarea').value"),
    ).toBe("");
    expect(await textsIn(ada)).toEqual(["I am Ada."]);
  });

  it("a tab that was left open shows nothing until the site has answered, even if that takes some tries", async () => {
    const { page } = await adaChats();
    await setHidden(page, true);
    await (await shop.signIn("bo")).says("I am Bo.");
    shop.intercept = (_, response) => response.writeHead(503).end();
    await setHidden(page, false);
    await sees(page.getByRole("status"), "Connecting…");
    expect(await page.getByText("I am Ada.").isVisible()).toBe(false);
    await inspect(page, "box-unconfirmed");
    shop.intercept = undefined;
    await sees(page, "I am Bo.");
    expect(await page.getByText("Ada").count()).toBe(0);
  });

  it("a window that never left the screen sends nothing in their name", async () => {
    const { ada, page } = await adaChats();
    const bo = await shop.signIn("bo");
    await say(page, "Refund my order.");
    await page.getByText("I am Ada.").waitFor({ state: "detached" });
    await say(page, "I am Bo.");
    await expect.poll(() => textsIn(bo)).toEqual(["I am Bo."]);
    expect(await textsIn(ada)).toEqual(["I am Ada."]);
  });

  it("the messages go when the token is refused", async () => {
    const { page } = await adaChats();
    signsOut();
    await desk.advance(61 * 60_000);
    shop.cut();
    shop.fate = () => "pass";
    await sees(page, "Sign in to chat with us.");
    expect(await page.getByText("I am Ada.").count()).toBe(0);
    await inspect(page, "box-signed-out");
  });

  it("signOut() empties every tab and deletes the draft, whatever answer was on its way", async () => {
    const { page } = await adaChats();
    await box(page).fill("Ada's draft");
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await sees(tab, "I am Ada.");
    const answer = slowSite();
    await page.evaluate("dispatchEvent(new Event('focus'))");
    await answer.reached;
    await page.evaluate("document.querySelector('caseboard-chat').signOut()");
    const late = page.waitForResponse(/session/);
    answer.open();
    await (await late).finished();
    for (const each of [tab, page]) {
      await sees(each, "Sign in to chat with us.");
      expect(await each.getByText("I am Ada.").count()).toBe(0);
    }
    await page.evaluate("document.querySelector('caseboard-chat').refresh()");
    await sees(page, "I am Ada.");
    expect(await box(page).inputValue()).toBe("");
  });

  it.each([
    ["on another origin", () => `${desk.url}/login`],
    ["of its own", () => "/sign-in"],
  ])("a redirect to a login page %s asks for a sign-in", async (_, login) => {
    shop.forgiven = /Content Security Policy/;
    shop.intercept = (_, response) => response.writeHead(302, { location: login() }).end();
    await sees(await shop.visit(), "Sign in to chat with us.");
  });
});

describe("the same customer", () => {
  it("is followed through a redirect that leads to a session", async () => {
    shop.intercept = ({ url }, response) =>
      !url.endsWith("?moved") && response.writeHead(307, { location: `${url}?moved` }).end();
    await adaChats();
  });

  it("reads staff's reply on another device, and asks something new in a new case", async () => {
    const { ada } = await adaChats();
    await ada.staffSays("Your *new* lamp is 120*60*75 cm.\n14. Januar\n21. Januar");
    await ada.close();
    const page = await shop.visit();
    await sees(page, "Your *new* lamp is 120*60*75 cm.");
    await page.getByLabel("2 out of 5").check();
    await expect.poll(() => ada.view()).toMatchObject({ rating: { score: 2 } });

    await attach(page, await photo(page, "rug.png"));
    await say(page, "And my rug?");
    await box(page).fill("It is red.");
    await page.getByAltText("rug.png").waitFor();
    const next = await shop.currentCase();
    expect(await saidIn(next)).toMatchObject([{ text: "And my rug?", attachments: [{ name: "rug.png" }] }]);
    expect(await ada.view()).toMatchObject({ status: "closed" });
    await button(page, "Rate this chat").waitFor();
    expect(await box(page).inputValue()).toBe("It is red.");
    await page.reload();
    for (const text of ["I am Ada.", "Your *new* lamp", "And my rug?"]) await sees(page, text);
    await inspect(page, "box-next-case");
  });

  it("sees a dot for a reply that comes after they have moved to another page, until they have read it", async () => {
    const { ada, page } = await adaChats("launcher");
    const moveOn = async (path) => {
      await page.goto(page.url().replace(/\/\w*\?/, `/${path}?`));
      await page.locator("[role=log]").waitFor({ state: "attached" });
    };
    const dot = button(page, "Open the chat: there is a new reply");
    await moveOn("rugs");
    expect(await dot.count()).toBe(0);
    await ada.staffSays("This is Sam.");
    await dot.waitFor();
    await moveOn("mats");
    await dot.waitFor();
    await inspect(page, "box-unread");
    await dot.click();
    await sees(page, "This is Sam.");
    await page.keyboard.press("Escape");
    await moveOn("lamps");
    expect(await dot.count()).toBe(0);
  });

  it("sees each message's time, and a mark for each day", async () => {
    const { ada, page } = await adaChats('lang="de"', { timezoneId: "Asia/Tokyo" });
    await desk.advance(24 * 3_600_000);
    await ada.staffSays("Guten Tag.");
    const [first, , last] = await ada.messages();
    const inTokyo = (at, style) => new Date(at).toLocaleString("de", { timeZone: "Asia/Tokyo", ...style });
    await page.clock.setSystemTime(Date.parse(last.at));
    await page.reload();
    await expect.poll(() => page.locator(".day").allTextContents()).toEqual(["gestern", "heute"]);
    expect(await page.locator("time").first().innerText()).toBe(inTokyo(first.at, { timeStyle: "short" }));
    await inspect(page, "box-days");
    await page.clock.setSystemTime(Date.parse(last.at) + 24 * 3_600_000);
    await page.reload();
    await expect
      .poll(() => page.locator(".day").allTextContents())
      .toEqual([inTokyo(first.at, { dateStyle: "long" }), "gestern"]);
  });
});

describe("what is sent", () => {
  it("is both photos, when a second image.jpg goes while the first is unsent", async () => {
    const { ada, page } = await adaChats();
    const sendPhoto = async () => {
      await attach(page, await photo(page, "image.jpg"));
      await button(page, "Send").click();
    };
    shop.fate = ({ method }) => (method === "POST" ? "drop" : "pass");
    await sendPhoto();
    await sees(page, "This may not have been sent.");
    await page.clock.fastForward("11:00");
    shop.fate = () => "pass";
    await sendPhoto();
    await page.getByAltText("image.jpg").waitFor();
    await button(page, "Try again").click();
    await settles(page);
    expect((await saidIn(ada)).flatMap(({ attachments = [] }) => attachments)).toHaveLength(2);
  });

  it("shows once though it was masked and its answer is lost", async () => {
    const { page } = await adaChats();
    shop.fate = ({ method }) => (method === "POST" ? "lose" : "pass");
    await say(page, "My card is 4242 4242 4242 4242.");
    await sees(page.getByRole("log"), "My card is");
    expect(await page.getByText("My card is").count()).toBe(1);
  });

  it("is what was there at the press, when photos are still being prepared", async () => {
    const { ada, page } = await adaChats();
    await page.evaluate(() => {
      const [decode, { promise, resolve }] = [createImageBitmap, Promise.withResolvers()];
      Object.assign(window, {
        finish: resolve,
        createImageBitmap: (file) => promise.then(() => decode(file)),
      });
    });
    await attach(page, await photo(page, "shade.png"));
    await say(page, "Here it is.");
    await say(page, "It is cracked.");
    await attach(page, await photo(page, "base.png"));
    await box(page).fill("And the base is");
    await inspect(page, "box-preparing");
    await page.evaluate("finish()");
    await settles(page);
    expect(await saidIn(ada)).toMatchObject([
      {},
      { text: "Here it is.", attachments: [{ name: "shade.png" }] },
      { text: "It is cracked." },
    ]);
    expect(await box(page).inputValue()).toBe("And the base is");
    await button(page, "Remove base.png").waitFor();
  });

  it("is a rating at the second try, after which its error goes", async () => {
    const { ada, page } = await adaChats();
    await ada.close();
    shop.fate = ({ method }) => (method === "POST" ? "drop" : "pass");
    await page.getByLabel("4 out of 5").check();
    await sees(page.getByRole("alert"), "Your rating was not sent.");
    shop.fate = () => "pass";
    await button(page, "Done").click();
    await sees(page, "Thank you for your rating.");
    expect(await page.getByText("Your rating was not sent.").count()).toBe(0);
  });
});
