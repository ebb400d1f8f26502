import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { launch } from "../../src/kit/cli/launch.ts";

const SIZES = { desktop: { width: 1280, height: 860 }, phone: { width: 375, height: 740 } };
const WEBHOOK_SECRET = btoa("a secret for these tests");
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
];

/** The time zone in which it is now about noon, so that the browser's date never changes during a test. */
function noonZone() {
  const hoursBehind = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursBehind < 0 ? "" : "+"}${hoursBehind}`;
}

function chromiumPath() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    names.map((name) => join(folder, name)),
  );
  const path = process.env.CHROMIUM || onPath.find(existsSync);
  if (!path) throw new Error("There is no Chromium on PATH. Install it, or set CHROMIUM to its path.");
  return path;
}

/** Playwright turns the back/forward cache off, and customers have it on. */
export const launchChromium = () =>
  chromium.launch({
    executablePath: chromiumPath(),
    args: QUIET,
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });

/**
 * A project under `wrangler dev`, and Chromium. Each test starts with no case and no rule, and fails on any console
 * error, CSP violation or dialog.
 */
export function useSite(root) {
  let server, browser, state;
  const site = {
    url: "",
    key: "",
    problems: [],
    forgiven: [],

    async api(method, path, body?, token = site.key) {
      // An open page may have a request on its way when its case is erased.
      if (method === "DELETE") site.forgiven.push(/status of 410/);
      const headers = { authorization: `Bearer ${token}` };
      const response = await fetch(site.url + path, { method, headers, body: body && JSON.stringify(body) });
      if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
      return response.json();
    },

    async token(fields = {}) {
      return (await site.api("POST", "/v1/tokens", { role: "supervisor", name: "Sam", ...fields })).token;
    },

    async open(path, device = {}) {
      const context = await browser.newContext({
        viewport: SIZES.desktop,
        reducedMotion: "reduce",
        timezoneId: noonZone(),
        ...device,
      });
      context.setDefaultTimeout(30_000);
      // Chromium reports a CSP violation as a console error.
      context.on("console", (line) => line.type() === "error" && site.problems.push(line.text()));
      context.on("weberror", (error) => site.problems.push(String(error.error().stack)));
      context.on("dialog", (dialog) => site.problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
      const page = await context.newPage();
      await page.goto(site.url + path);
      return page;
    },

    /** By the link that `npm start` prints. */
    async signIn(fields?) {
      const page = await site.open(`/console/#token=${await site.token(fields)}`);
      await page.getByRole("heading", { name: "Inbox" }).waitFor();
      return page;
    },

    async webhook(type, data) {
      const [id, now, body] = [crypto.randomUUID(), new Date(), JSON.stringify({ type, data })];
      const headers = {
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1_000)),
        "webhook-signature": new Webhook(WEBHOOK_SECRET).sign(id, now, body),
      };
      const response = await fetch(`${site.url}/webhooks/standard`, { method: "POST", headers, body });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    },

    /** Signs in, and goes straight to a screen. */
    async at(hash, name = "Sam", role = "supervisor") {
      const page = await site.signIn({ name, role });
      await goTo(page, hash);
      return page;
    },

    async openCase(fields = {}) {
      const { id, token } = await site.api("POST", "/v1/cases", fields);
      const path = `/v1/cases/${id}`;
      return {
        id,
        token,
        path,
        says: (text) => site.api("POST", `${path}/messages?wait=240`, { text }),
        view: () => site.api("GET", path),
        events: async (types) => (await site.api("GET", `${path}/events?types=${types}`)).items,
      };
    },

    /** Forgives the errors that a test has caused on purpose, and any like them that are still on their way. */
    async expectProblems(pattern) {
      await expect.poll(() => site.problems.join("\n")).toMatch(pattern);
      site.forgiven.push(pattern);
    },
  };

  beforeAll(async () => {
    browser = await launchChromium();
    state = await mkdtemp(join(tmpdir(), "caseboard-browser-"));
    server = await launch({
      root,
      state,
      settings: { ANTHROPIC_API_KEY: "", WEBHOOK_URL: undefined, WEBHOOK_SECRET },
    });
    Object.assign(site, { url: server.url, key: server.key });
  });
  // The last test's pages are closed by now, so none of them asks for what has just been erased.
  beforeEach(async () => {
    for (const list of ["/v1/cases?limit=200", "/v1/rules?inForce=true"])
      for (const { id } of (await site.api("GET", list)).items)
        await site.api("DELETE", `${list.split("?")[0]}/${id}`);
    Object.assign(site, { problems: [], forgiven: [] });
  });
  afterEach(async () => {
    const problems = site.problems.filter(
      (problem) => !site.forgiven.some((pattern) => pattern.test(problem)),
    );
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(problems).toEqual([]);
  });
  afterAll(async () => {
    await Promise.all([browser?.close(), server?.stop()]);
    if (state) await rm(state, { recursive: true, force: true });
  });
  return site;
}

/** Checks the screen with axe and for sideways scrolling, at both sizes, light and dark. SCREENSHOTS names a folder for pictures. */
export async function inspect(page, name) {
  await page.bringToFront();
  await page.getByText("Loading…").first().waitFor({ state: "detached" });
  await page.evaluate(axe.source);
  for (const size of ["phone", "desktop"]) {
    await page.setViewportSize(SIZES[size]);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const where = `${name}-${size}-${colorScheme}`;
      // Preloading would have axe fetch the style sheets itself.
      const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
      const found = violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`),
      );
      expect.soft(found, where).toEqual([]);
      expect.soft(await page.evaluate("document.documentElement.scrollWidth"), where).toBe(SIZES[size].width);
      const { SCREENSHOTS } = process.env;
      if (SCREENSHOTS)
        await page.screenshot({ path: join(SCREENSHOTS, `${where}.png`), fullPage: true, caret: "initial" });
    }
  }
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name });
/** Any match will do, so the text must be one that was not on the page before the step that is being waited for. */
export const sees = (within, text) => within.getByText(text).first().waitFor();

/**
 * Clicks a button as a person would, by bringing the pointer to it. The pointer otherwise rests where it last
 * clicked, and the console ignores a quick click on a button that has appeared there.
 */
export async function press(within, name, options?) {
  const target = button(within, name);
  await target.page().mouse.move(0, 0);
  await target.click(options);
}

/** Waits until the console has left the screen that it is on, so that no later step can match that one's text. */
async function leave(page, move) {
  await page.evaluate(() => {
    window.hasLeft = new Promise((resolve) =>
      addEventListener("hashchange", () => resolve(), { once: true }),
    );
  });
  await move();
  await page.evaluate("window.hasLeft");
}

export const goTo = (page, hash) => leave(page, () => page.goto(new URL(`#/${hash}`, page.url()).href));

export function follow(within, name) {
  const target = link(within, name);
  return leave(target.page(), () => target.click());
}

export async function say(chat, text) {
  await chat.getByLabel("Message").fill(text);
  await chat.keyboard.press("Enter");
  await expect.poll(() => chat.getByLabel("Message").inputValue()).toBe("");
}

/** A PNG, drawn by the browser. */
export async function photo(page, name) {
  const url = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 240, height: 150 });
    const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#c9a45c" });
    context.fillRect(0, 0, 240, 150);
    context.stroke(new Path2D("M60 120 90 30h60l30 90zM125 30l-12 35 16 18-10 37"));
    return canvas.toDataURL();
  });
  return { name, mimeType: "image/png", buffer: Buffer.from(url.split(",")[1], "base64") };
}

/** Holds the page's next matching request on its way out, as a slow network would, until `release` is called. */
export async function delayNext(page, method, pattern) {
  const [held, released] = [Promise.withResolvers(), Promise.withResolvers()];
  await page.route(pattern, async (route) => {
    if (route.request().method() === method) {
      held.resolve();
      await released.promise;
    }
    await route.fallback();
  });
  return { reached: held.promise, release: released.resolve };
}

/** The server gets each matching POST, and the page never gets the answer. */
export function loseAnswers(page, pattern) {
  return page.route(pattern, async (route) => {
    if (route.request().method() !== "POST") return route.fallback();
    await route.fetch();
    await route.abort();
  });
}

/** Where the middle of an element is, so that a test can click there later, whatever is there by then. */
export async function aimAt(locator) {
  await locator.hover();
  const { x, y, width, height } = await locator.boundingBox();
  return () => locator.page().mouse.click(x + width / 2, y + height / 2);
}
