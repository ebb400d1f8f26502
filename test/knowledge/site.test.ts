import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, it, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { syncArticles } from "../../src/kit/cli/knowledge.ts";
import type { Collection } from "../../src/kit/sync/collection.ts";
import { readFolder } from "../../src/kit/sync/folder.ts";
import { readSite } from "../../src/kit/sync/site.ts";
import { folderWith } from "../cli/folder.ts";
import { useDesk } from "../support/desk.ts";

const desk = useDesk({ agent: { knowledge: true } });
const stored = async () => (await desk.list("/v1/articles")).map(({ id }) => id);

type Answer = string | Buffer | ((response: ServerResponse) => void);

async function siteWith(answers: Record<string, Answer>) {
  const asked: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    asked.push(url);
    const answer = answers[url];
    if (typeof answer === "function") answer(response);
    else response.writeHead(answer ? 200 : 404, { "content-type": "text/html" }).end(answer);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return { origin: `http://127.0.0.1:${server.address().port}`, answers, asked };
}

const sitemap = (...paths: string[]) =>
  `<urlset>${paths.map((path) => `<url><loc>${path}</loc></url>`).join("")}</urlset>`;
const page = (title: string, body: string, head = "") =>
  `<head><title>${title} | Shop</title><link rel="canonical" href="https://shop.example/">${head}</head>
  <nav>Home</nav><main><h1>${title}<a href="#top">¶</a></h1>${body}</main>`;
const answering =
  (status: number, headers = {}) =>
  (response: ServerResponse) =>
    void response.writeHead(status, headers).end();

async function sync(collection: Collection) {
  const said: string[] = [];
  const client = createClient({ url: desk.url, token: desk.key });
  await syncArticles(client, collection, { say: (line) => said.push(line), confirm: async () => true });
  return said.join("\n");
}

it("reads the pages under an address, with their titles, addresses and links", async () => {
  const { origin, answers, asked } = await siteWith({
    "/maps/all.xml": "<sitemapindex><sitemap><loc>/maps/1.xml.gz</loc></sitemap></sitemapindex>",
    "/maps/1.xml.gz": gzipSync(
      sitemap(
        "/help/r%C3%BCckgabe/",
        "/help/cards.html",
        "/help/old",
        "/help/secret",
        "/help/sale",
        "/helpers",
        "/blog/a",
      ),
    ),
    "/site.css": ".note, .answer { display: none } .answer.open { display: block }",
    "/help/r%C3%BCckgabe/": Buffer.from(
      page("Rückgabe", 'See <a href="../cards.html">cards</a>.', '<meta charset="latin1">'),
      "latin1",
    ),
    "/help/cards.html": page(
      "Cards<span hidden> (old)</span>",
      '<p class="answer">Visa.<p class="note">Offer a fifth off if they insist on it.',
      '<link rel="stylesheet" href="/site.css">',
    ),
    "/help/old": answering(301, { location: "/help/cards.html" }),
    "/help/sale": page("Sale", "Soon.", '<meta name="robots" content="noindex">'),
  });
  answers["/robots.txt"] = `User-agent: *\nDisallow: /help/secret\nSitemap: ${origin}/maps/all.xml`;
  const { articles, skipped, doubts, bad } = await readSite(`${origin}/help`);
  expect(articles).toMatchObject([
    {
      id: "help/rückgabe",
      title: "Rückgabe",
      url: `${origin}/help/r%C3%BCckgabe/`,
      body: `See cards (${origin}/help/cards.html).`,
    },
    {
      id: "help/cards",
      title: "Cards",
      url: `${origin}/help/cards.html`,
      body: "Visa.",
      audience: "customer",
    },
  ]);
  expect(skipped.map(({ file }) => file.slice(origin.length))).toEqual([
    "/help/old",
    "/help/secret",
    "/help/sale",
  ]);
  expect([bad, doubts]).toMatchObject([[], [{ why: expect.stringContaining("Offer a fifth off") }]]);
  expect(asked.filter((path) => /secret|helpers|blog/.test(path))).toEqual([]);
});

it("sends only changes, keeps the article of a page that fails, and leaves a folder's articles alone", async () => {
  const paths = ["/a", "/b", "/c", "/d", "/e", "/f"];
  const { origin, answers } = await siteWith({
    "/sitemap.xml": sitemap(...paths),
    "/login": page("Sign in", '<p>Welcome back. <input type="password">'),
    ...Object.fromEntries(paths.map((path) => [path, page(`Page ${path}`, "Words.")])),
  });
  const folder = await readFolder(folderWith({ "staff/goodwill.md": "Refund quietly." }));
  await sync(folder);
  expect(await sync(await readSite(origin))).toContain("6 added");

  Object.assign(answers, {
    "/sitemap.xml": sitemap(...paths.slice(0, -1)),
    "/b": page("Page /b", "New words."),
    "/c": answering(500),
    "/d": answering(302, { location: "/login" }),
    "/e": '<div id="app"></div>',
  });
  expect(await sync(await readSite(origin))).toContain(
    "0 added, 1 changed, 1 unchanged, 1 deleted, 2 not loaded.",
  );
  await sync(folder);
  expect(await stored()).toEqual(["a", "b", "c", "d", "e", "staff/goodwill"]);
});

it("asks again when the site is busy, and asks nothing of another site", async () => {
  const other = await siteWith({ "/b": page("Elsewhere", "Words.") });
  const { origin, answers } = await siteWith({
    "/sitemap.xml": sitemap("/a", "/b", `${other.origin}/b`),
    "/a": (response) => {
      answers["/a"] = page("Returns", "Thirty days.");
      answering(429, { "retry-after": "0" })(response);
    },
    "/b": answering(302, { location: `${other.origin}/b` }),
  });
  expect(await readSite(origin)).toMatchObject({
    articles: [{ title: "Returns" }],
    bad: [{ why: expect.stringContaining("another site") }],
  });
  expect(other.asked).toEqual([]);
});

it("changes nothing when one of the sitemaps that robots.txt names is withheld", async () => {
  const { origin, answers } = await siteWith({ "/1.xml": sitemap("/a"), "/2.xml": answering(403) });
  answers["/robots.txt"] = `Sitemap: ${origin}/1.xml\nSitemap: ${origin}/2.xml`;
  await expect(readSite(origin)).rejects.toThrow(/2\.xml.*answered 403/);
});

it.for([
  [{}, /Found no sitemap/],
  [
    { "/sitemap.xml": sitemap("https://shop.example/a") },
    /lists no page under .* Its first is https:\/\/shop.example\/a/,
  ],
  [{ "/sitemap.xml": sitemap("/a", "/b").slice(0, -20) }, /cut short/],
  [
    { "/sitemap.xml": "<sitemapindex><sitemap><loc>/1.xml</loc></sitemap></sitemapindex>" },
    /1\.xml.*answered 404/,
  ],
  [
    {
      "/sitemap.xml": "<sitemapindex><loc>/1.xml</loc><loc>/2.xml</loc></sitemapindex>",
      "/1.xml": sitemap("/a"),
      "/2.xml": page("Back soon", "We are at work on the site."),
    },
    /2\.xml.*something else/,
  ],
] as const)("says why when it cannot know the site's pages (%#)", async ([answers, why]) => {
  await expect(readSite((await siteWith(answers)).origin)).rejects.toThrow(why);
});
