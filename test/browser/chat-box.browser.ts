import { imageDimensionsFromData } from "image-dimensions";
import sharp from "sharp";
import { describe, expect, it } from "vitest";
import { call } from "../support/desk.ts";
import { cameraPhoto, pdf, sample, tallScreenshot } from "../support/files.ts";
import { markup } from "./project/markup.ts";
import { useShopSite } from "./shop-site.ts";
import { button, inspect, photo, say, sees } from "./support.ts";

const shop = useShopSite();
const { desk } = shop;

const file = (name, mimeType, buffer) => ({ name, mimeType, buffer });
const attach = (page, ...files) => page.getByLabel("Attach a photo").setInputFiles(files);
const box = (page) => page.getByLabel("Message");
const said = async () => (await shop.customer.messages()).filter(({ author }) => author === "customer");
const texts = async () => (await said()).map(({ text }) => text);
const settles = (page) => page.locator(".pending").first().waitFor({ state: "detached" });
const isMessage = ({ method, url }) => method === "POST" && url.endsWith("/messages");

async function storedFile(ref) {
  const headers = { authorization: `Bearer ${desk.key}` };
  return (await fetch(`${desk.url}/v1/cases/${shop.customer.id}/attachments/${ref}`, { headers })).bytes();
}

/** Runs the page's clock on until it shows `text`. */
function inTime(page, text) {
  return expect
    .poll(async () => {
      await page.clock.runFor(2_000);
      return page.getByText(text).count();
    })
    .toBeGreaterThan(0);
}

describe("a reply", () => {
  it("is drawn from its Markdown", async () => {
    desk.script(`## Your order
It is **on its way**, and costs ~$5-~$8 to *return*:

1. Pack the lamp & shade
2. Print the label
   - Use \`RET_44_17\`

| Item | Ordered | Delivered | Price | Refundable until |
|---|---|---|---|---|
| Brass desk lamp | 3 December | 9 December | $89.00 | 8 January |

Write to us
if that fails.`);
    const page = await shop.visit();
    await say(page, "Where is **my** lamp?");
    const reply = page.locator("[role=log] .agent");
    await reply.waitFor();
    expect(await reply.locator("strong").allInnerTexts()).toEqual(["Your order", "on its way"]);
    expect(await reply.locator("ol > li").first().innerText()).toBe("Pack the lamp & shade");
    expect(await reply.locator("ol ul code").innerText()).toBe("RET_44_17");
    expect(await reply.getByRole("cell").count()).toBe(5);
    expect(await reply.innerText()).toMatch(/costs ~\$5-~\$8 to return:.*Write to us\nif that fails/s);
    await sees(page, "Where is **my** lamp?");
    await inspect(page, "box-markdown");
  });

  it("links to its sources, and is not shown while it waits for a person's approval", async () => {
    await desk.deploy({ allowedOrigins: [shop.url], knowledge: true, mode: "draft" });
    shop.customer = await desk.openCase();
    const url = `${shop.url}/help/returns`;
    await desk.ok("PUT", "/v1/articles/returns", { title: "Returns policy", body: "You have 30 days.", url });
    desk.script(call("read_articles", { ids: ["returns"] }), {
      text: "For **30 days**.",
      cites: ["returns"],
    });
    const page = await shop.visit();
    await say(page, "Can I return it?");
    await sees(page.getByRole("status"), "A colleague is checking this for you.");
    expect(await page.getByText("30 days").count()).toBe(0);
    await expect.poll(() => shop.customer.approvals()).toHaveLength(1);
    const [{ id }] = await shop.customer.approvals();
    await shop.customer.decide(id, "approve");
    expect(await page.getByRole("link", { name: "Returns policy" }).getAttribute("href")).toBe(url);
    await inspect(page, "box-sources");
  });

  it("is shown as it is written, where the agent streams", async () => {
    await desk.deploy({ allowedOrigins: [shop.url], replies: { stream: true } });
    desk.script("Your **lamp** is on its way.");
    desk.simulator.inject({ stream: "stall", after: "Your **lamp** is on" });
    const page = await shop.visit();
    await say(page, "Where is it?");
    await sees(page.locator(".writing strong"), "lamp");
    await sees(page.getByRole("status"), "Writing a reply…");
  });

  it("can run nothing and load nothing, whatever it holds", async () => {
    const beacon = `${shop.url}/beacon`;
    await desk.deploy({ allowedOrigins: [shop.url], instructions: `The shop is at ${shop.url}.` });
    const page = await shop.visit();
    await attach(page, await photo(page, markup("file")));
    await say(page, markup("message"));
    await page.locator("[role=log] .agent").waitFor();
    const hostile = [
      markup("inline"),
      `<div><img class=injected src=${beacon}><style>*{display:none}</style></div>`,
      "[one](javascript:alert(1)) [two](JaVa&#x53;cript:alert(1)) [three](data:text/html,x) <javascript:alert(1)>",
      "[four](//127.0.0.1) [five](/logout) [six][ref]",
      "[ref]: vbscript:x",
      `![tracker](${beacon}) [returns](${shop.url}/returns "x\\" onmouseover=\\"alert(1)")`,
      "x".repeat(400),
    ];
    const token = await desk.supervisorToken(markup("name"));
    desk.script(hostile.join("\n\n"));
    await say(page, "And?");
    await sees(page, "x".repeat(400));
    for (const text of [hostile.join("\n\n"), `${">".repeat(15_000)} deep`, "Last."])
      await desk.ok("POST", `/v1/cases/${shop.customer.id}/messages`, { text }, { token });
    await sees(page, "Last.");

    const log = page.getByRole("log");
    for (const source of ["message", "inline", "name"]) await sees(log, markup(source));
    expect(await log.locator(".injected, script, style, [onmouseover]").count()).toBe(0);
    const links = await log.getByRole("link").evaluateAll((all) => all.map(({ href, rel }) => [href, rel]));
    // Each address is a link in the agent's reply, and again in staff's.
    const paths = ["beacon%3E", "beacon", "returns", "beacon", "beacon", "returns"];
    expect(links).toEqual(paths.map((path) => [`${shop.url}/${path}`, "noopener noreferrer"]));
    expect(shop.requests).not.toContain(beacon);
    expect(await page.locator(".scroller").evaluate((all) => all.scrollWidth - all.clientWidth)).toBe(0);
  });
});

describe("a file", () => {
  it("is shrunk or converted on the phone, with no Images binding behind it", async () => {
    const camera = await cameraPhoto({ orientation: 6 });
    expect(camera.length).toBeGreaterThan(7_000_000);
    const page = await shop.visit();
    await attach(
      page,
      file("camera.jpg", "image/jpeg", camera),
      file("page.png", "image/png", await tallScreenshot()),
      file("lamp.HEIC", "", sample("lamp.heic")),
    );
    // Send is pressed before the photos are ready.
    await say(page, "Here they are.");
    await settles(page);
    const [{ attachments }] = await said();
    expect(attachments.map(({ name }) => name)).toEqual(["camera.jpg", "page.jpg", "lamp.jpg"]);
    const [upright, tall, lamp] = await Promise.all(["a1", "a2", "a3"].map(storedFile));
    const { width, height } = imageDimensionsFromData(upright);
    expect(height / width).toBeCloseTo(4 / 3);
    expect(imageDimensionsFromData(tall).width).toBeGreaterThan(550);
    const colourOf = async (bytes) =>
      (await sharp(bytes).stats()).channels.map(({ mean }) => Math.round(mean / 25));
    expect(await colourOf(tall)).toEqual([10, 10, 10]);
    expect(await colourOf(lamp)).toEqual([8, 7, 4]);
    await page.getByAltText("lamp.jpg").waitFor();
    await inspect(page, "box-photos");
  });

  it("can be removed, is named when it is refused, and blocks nothing", async () => {
    const page = await shop.visit();
    await attach(page, file("film.mov", "video/quicktime", Buffer.alloc(6_000_000)));
    await sees(page.getByRole("alert"), "film.mov is too large.");
    const bank = file("bank.pdf", "application/pdf", sample("locked.pdf"));
    await attach(page, await photo(page, "wrong.png"), await photo(page, "lamp.png"), bank);
    await button(page, "Remove bank.pdf").waitFor();
    await button(page, "Remove wrong.png").click();
    await box(page).fill("My statement.");
    await button(page, "Send").click();
    await sees(page.getByRole("alert"), "bank.pdf is locked");
    expect(await box(page).inputValue()).toBe("My statement.");
    await inspect(page, "box-refused");
    await button(page, "Send").click();
    await expect.poll(said).toMatchObject([{ text: "My statement.", attachments: [{ name: "lamp.png" }] }]);
    expect(await page.getByText("bank.pdf").count()).toBe(0);
  });

  it("opens when it is a PDF, from either side", async () => {
    const [page, invoice] = [await shop.visit(), await pdf(2)];
    await attach(page, file("invoice.pdf", "application/pdf", invoice));
    await say(page, "My invoice.");
    await settles(page);
    const token = await desk.supervisorToken("Sam");
    const path = `/v1/cases/${shop.customer.id}`;
    const headers = { authorization: `Bearer ${token}` };
    await fetch(`${desk.url}${path}/attachments?name=label.pdf`, { method: "POST", headers, body: invoice });
    await desk.ok("POST", `${path}/messages`, { attachments: ["a2"] }, { token });
    await button(page, "label.pdf").waitFor();

    const [tab] = await Promise.all([page.waitForEvent("popup"), button(page, "invoice.pdf").click()]);
    await expect.poll(() => tab.url()).toMatch(/^blob:/);
    const hasViewer = () => tab.frames().some((frame) => frame.url().startsWith("chrome-extension://"));
    await expect.poll(hasViewer).toBe(true);
    // Chrome on Android has no viewer of its own, and hands the file to the phone's.
    await page.evaluate("Object.defineProperty(navigator, 'pdfViewerEnabled', { value: false })");
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "label.pdf").click()]);
    expect(download.suggestedFilename()).toBe("label.pdf");
    expect(Buffer.concat(await (await download.createReadStream()).toArray())).toEqual(invoice);
  });
});

describe("on a bad connection", () => {
  async function sendAndLoseTheAnswer(text) {
    const page = await shop.visit();
    await box(page).waitFor();
    await expect.poll(() => page.getByRole("status").innerText()).toBe("");
    shop.cut();
    shop.fate = (request) => (isMessage(request) ? "lose" : "drop");
    await say(page, text);
    await inTime(page, "This may not have been sent.");
    await expect.poll(texts).toEqual([text]);
    return page;
  }

  it.each([
    ["presses Try again", (page) => button(page, "Try again").click()],
    ["types it again", (page) => say(page, "Refund the lamp.")],
    [
      "edits nothing and sends",
      (page) =>
        button(page, "Edit")
          .click()
          .then(() => button(page, "Send").click()),
    ],
    ["reloads", (page) => page.reload()],
  ])("a message that arrived is not doubled when the customer %s", async (what, again) => {
    const page = await sendAndLoseTheAnswer("Refund the lamp.");
    if (what.includes("Try")) await inspect(page, "box-not-sent");
    // The stream stays down at first, so only the key can tell that this is the same message.
    let repeats = 0;
    shop.fate = (request) =>
      what === "reloads" || (isMessage(request) ? ++repeats : repeats) ? "pass" : "drop";
    await again(page);
    await page.locator("[role=log] .agent").waitFor();
    await settles(page);
    expect(await texts()).toEqual(["Refund the lamp."]);
    expect(await page.getByText("Refund the lamp.").count()).toBe(1);
  });

  it("the box stays free, shows progress, times out, and sends all in order once the line is back", async () => {
    const page = await shop.visit();
    await box(page).waitFor();
    shop.fate = ({ method }) => (method === "POST" ? "hold" : "pass");
    await attach(page, await photo(page, "first.png"));
    await say(page, "One.");
    await expect.poll(() => page.getByRole("progressbar").evaluate(({ value }) => value)).toBeGreaterThan(0);
    await say(page, "Two.");
    await attach(page, await photo(page, "second.png"));
    await box(page).fill("Three.");
    await inTime(page, "The connection is slow.");
    await inspect(page, "box-slow");
    await inTime(page, "This may not have been sent.");

    shop.cut();
    await sees(page, "No connection.");
    shop.fate = () => "pass";
    await page.evaluate("dispatchEvent(new Event('online'))");
    await expect.poll(texts).toEqual(["One.", "Two."]);
    await button(page, "Send").click();
    await expect.poll(texts).toEqual(["One.", "Two.", "Three."]);
    const names = (await said()).map(({ attachments }) => attachments?.[0].name);
    expect(names).toEqual(["first.png", undefined, "second.png"]);
    await settles(page);
    expect(await page.getByText(/not have been sent|No connection|fetch/).count()).toBe(0);
  });

  it("an old message that never left waits for the customer", async () => {
    const page = await shop.visit();
    await box(page).waitFor();
    shop.cut();
    await say(page, "Yes, cancel it.");
    await inTime(page, "This may not have been sent.");
    await page.clock.fastForward("01:00:00");
    shop.fate = () => "pass";
    await shop.customer.staffSays("Are you there?");
    await page.reload();
    await sees(page, "Are you there?");
    await sees(page, "This may not have been sent.");
    await say(page, "I am here.");
    await expect.poll(texts).toEqual(["I am here."]);
    await button(page, "Try again").click();
    await expect.poll(texts).toEqual(["I am here.", "Yes, cancel it."]);
  });
});

describe("the chat", () => {
  it("carries on after a reload, in a new tab and after an hour", async () => {
    const page = await shop.visit();
    await say(page, "Hello.");
    await settles(page);
    await box(page).fill("The shade is");
    await attach(page, await photo(page, "shade.png"));
    await button(page, "Remove shade.png").waitFor();
    const tab = await page.context().newPage();
    for (const each of [tab, page]) {
      await each.goto(page.url());
      await sees(each, "Hello.");
      await button(each, "Remove shade.png").waitFor();
      expect(await box(each).inputValue()).toBe("The shade is");
    }
    await desk.advance(61 * 60_000);
    for (const each of [page, tab]) {
      await button(each, "Send").click();
      await each.getByAltText("shade.png").waitFor();
      await settles(each);
    }
    expect(await texts()).toEqual(["Hello.", "The shade is"]);
  });

  it("shows nothing of one customer to the next, and sends nothing in their name", async () => {
    const page = await shop.visit();
    const ada = shop.customer.id;
    await say(page, "I am Ada.");
    await settles(page);
    await box(page).fill("Ada's draft");
    shop.fate = ({ url }) => (url.includes("/events") && url.includes(ada) ? "drop" : "pass");
    shop.customer = await desk.openCase({ customerId: "bo", message: "I am Bo." });
    await desk.advance(61 * 60_000);
    await button(page, "Send").click();
    await sees(page, "I am Bo.");
    expect(await page.getByText("Ada").count()).toBe(0);
    expect(await box(page).inputValue()).toBe("");
    expect(await texts()).toEqual(["I am Bo."]);

    shop.customer = undefined;
    await page.reload();
    await sees(page, "Sign in to chat with us.");
  });

  it("waits for a person until one writes, and asks once for a rating when it is closed", async () => {
    desk.script(call("hand_off", { reason: "Asked for a person." }));
    const page = await shop.visit();
    await say(page, "A person, please.");
    await sees(page.getByRole("status"), "Waiting for someone from our team.");
    await shop.customer.staffSays("This is Sam.");
    await sees(page.getByRole("status"), "You are talking to a member of our team.");
    await shop.customer.close();
    await page.getByLabel("4 out of 5").check();
    await expect.poll(() => shop.customer.view()).toMatchObject({ rating: { score: 4 } });
    await page.getByLabel("Anything to add?").fill("Sam was kind.");
    await inspect(page, "box-rating");
    await button(page, "Send comment").click();
    await sees(page, "Thank you for your rating.");
    expect(await shop.customer.view()).toMatchObject({
      status: "closed",
      rating: { comment: "Sam was kind." },
    });
    await page.reload();
    await sees(page, "Thank you for your rating.");
  });

  it("forgets an erased case, its draft included, and can start another", async () => {
    const page = await shop.visit();
    await say(page, "Forget me.");
    await settles(page);
    await box(page).fill("A draft.");
    await desk.ok("DELETE", `/v1/cases/${shop.customer.id}`);
    await sees(page, "This chat has ended.");
    expect(await page.getByText("Forget me.").count()).toBe(0);
    const keptDrafts = () =>
      new Promise((resolve) => {
        indexedDB.open("caseboard-chat").onsuccess = ({ target }) => {
          const counting = target.result.transaction("drafts").objectStore("drafts").count();
          counting.onsuccess = () => resolve(counting.result);
        };
      });
    await expect.poll(() => page.evaluate(keptDrafts)).toBe(0);
    shop.customer = await desk.openCase();
    await button(page, "Start a new chat").click();
    // Until the site has answered, the old box is there but cannot be seen, and Playwright would type into it.
    await page.locator(".panel:not(.unconfirmed) textarea").waitFor();
    await say(page, "Hello again.");
    await expect.poll(texts).toEqual(["Hello again."]);
  });

  it("opens from a button by keyboard, in the site's own words and colours", async () => {
    const words = {
      title: "الدعم",
      greeting: "مرحبًا. كيف نساعدك؟",
      placeholder: "اكتب رسالة",
      agent: "المساعد",
      rate: "قيّم المحادثة",
    };
    const page = await shop.visit(`launcher dir="rtl" words='${JSON.stringify(words)}'`);
    await page.evaluate(
      "document.body.style.setProperty('--caseboard-accent', 'light-dark(#7a2e8c, #e3b0f0)')",
    );
    const launcher = button(page, "Open the chat");
    expect(await launcher.evaluate((each) => getComputedStyle(each).backgroundColor)).toBe(
      "rgb(122, 46, 140)",
    );
    expect(shop.sessions).toBe(0);
    await launcher.press("Enter");
    await page.getByRole("heading", { name: words.title }).waitFor();
    desk.script("طلبك **في الطريق**.");
    await say(page, "أين طلبي؟");
    await sees(page, words.rate);
    await inspect(page, "box-launcher");
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Open the chat", expanded: false }).waitFor();
    await shop.customer.staffSays("Hello.");
    await button(page, "Open the chat: there is a new reply").waitFor();
    expect(await page.locator(".launcher:focus").count()).toBe(1);
  });
});
