import { describe, expect, it } from "vitest";
import { readFolder } from "../../src/kit/sync/folder.ts";
import { folderWith } from "../cli/folder.ts";

const read = async (files: Record<string, string | Uint8Array>, baseUrl?: string) =>
  readFolder(folderWith(files), baseUrl);
const only = async (file: string, text: string, baseUrl?: string) => {
  const { articles, bad, skipped } = await read({ [file]: text }, baseUrl);
  return articles[0] ?? bad[0] ?? skipped[0];
};

describe("a Markdown file", () => {
  it.each([
    ["YAML front matter", "---\ntitle: Returns\ntags: [a, b]\n---\nThirty days.\n"],
    ["TOML front matter", '+++\ntitle = "Returns"\ndraft = false\n+++\n\nThirty days.'],
    ["a heading", "# Returns\n\nThirty days."],
    ["an underlined heading", "Returns\n=======\nThirty days."],
    ["the title twice", "---\nTitle: Returns\n---\n# Returns #\nThirty days."],
    ["empty front matter", "---\n---\n# Returns\nThirty days."],
    ["Windows' mark and line ends", "\uFEFF---\r\ntitle: Returns\r\n---\r\n\r\nThirty days.\r\n"],
    ["a note between writers", "<!-- Finance wants\n14 -->\n# Returns\nThirty days."],
    ["a comment above its front matter", "<!-- lint-disable -->\n---\ntitle: Returns\n---\nThirty days."],
    ["Obsidian's comment", "%% Finance wants 14 %%\nThirty days."],
    ["Liquid's comment", "{% comment %}\nFinance wants 14\n{% endcomment %}\nThirty days."],
    ["a comment made of a link", "[//]: # (Finance wants 14)\nThirty days."],
    ["PowerShell's UTF-16", Buffer.from("\uFEFF# Returns\r\nThirty days.", "utf16le")],
    ["markup in its heading", "# <a name=top></a>**[Returns](/returns)** {#returns}\nThirty days."],
    [
      "a picture from Google Docs",
      `Thirty days.\n\n[image1]: <data:image/png;base64,${"A".repeat(600_000)}>`,
    ],
    ["no title but its name", "Thirty days."],
  ])("reads the same with %s", async (_, text) => {
    expect(await only("help/Returns.md", text)).toEqual({
      id: "help/Returns",
      file: "help/Returns.md",
      title: "Returns",
      body: "Thirty days.",
      url: null,
      audience: "customer",
    });
  });

  it("keeps the signs that belong to its heading", async () => {
    expect(await only("a.md", "# Q&amp;A for C#\nx")).toMatchObject({ title: "Q&A for C#" });
  });

  it("keeps its id and title as they are written, and a comment that is in code", async () => {
    expect(await only("a.md", "---\nid: 007\ntitle: 1.10\n---\nPaste `<!-- chat -->`.")).toMatchObject({
      id: "007",
      title: "1.10",
      body: "Paste `<!-- chat -->`.",
    });
  });

  it.each([
    ["a.md", "---\naudience: Staff\n---\nx", "staff"],
    ["a.md", "---\nvisibility: internal\n---\nx", "staff"],
    ["a.md", "---\nprivate: yes\n---\nx", "staff"],
    ["help/Internal/a.md", "x", "staff"],
    ["a.md", "# Internal: Refunds\nx", "staff"],
    ["a.html", '<meta name="audience" content="staff"><p>x', "staff"],
    ["a.md", "---\nstaff_only: true\n---\nx", "staff"],
    ["a.md", "---\npublic: false\n---\nx", "staff"],
    ["a.md", "---\naudience: [Staff only]\n---\nx", "staff"],
    ["a.md", "---\ntags: [refunds, internal]\n---\nx", "staff"],
    ["a.md", "+++\n[params]\ninternal = true\n+++\nx", "staff"],
    ["a.md", "# Refunds\n---\naudience: staff\n---\nx", "staff"],
    ["a.md", "<!-- audience: staff -->\nx", "staff"],
    ["a.md", "---\ntitle: Refunds\n---\n# INTERNAL - Refunds\nx", "staff"],
    ["a.md", "# Refunds\n> **Internal use only.** Do not share.", "staff"],
    ["a.md", "# 【内部】退款\nx", "staff"],
    ["a.html", "<title>Refunds (internal)</title><h1>Refunds</h1><p>x", "staff"],
    ["refunds.internal.md", "# Refunds\nx", "staff"],
    ["02 Staff procedures/a.md", "x", "staff"],
    ["Intern/a.md", "x", "staff"],
    ["Внутренние/a.md", "x", "staff"],
    ["international/a.md", "x", "customer"],
    ["private-label/internal-transfers.md", "Staff will help you.", "customer"],
    ["a.md", "---\ninternal: false\npublic: true\n---\nx", "customer"],
    ["a.md", "Set this:\n```\nprivate: true\n```", "customer"],
    ["a.md", "# Internal transfers\nx", "customer"],
    ["staff/a.md", "---\naudience: customer\n---\nx", "customer"],
  ])("%s holding %j is for %s", async (file, text, audience) => {
    expect(await only(file, text)).toMatchObject({ audience });
  });

  it("is for staff when the folder that is synced is itself the staff's", async () => {
    const { articles } = await readFolder(folderWith({ "a.md": "x" }, "internal"));
    expect(articles).toMatchObject([{ audience: "staff" }]);
  });

  it.each([
    ["billing/my card.md", "x", "https://shop.example/help/billing/my%20card"],
    ["billing/index.md", "x", "https://shop.example/help/billing/"],
    ["a.md", "---\npermalink: /faq/a/\n---\nx", "https://shop.example/faq/a/"],
    ["a.md", "---\nurl: https://other.example/a\n---\nx", "https://other.example/a"],
  ])("%s gets its address", async (file, text, url) => {
    expect(await only(file, text, "https://shop.example/help")).toMatchObject({ url });
  });
});

describe("a web page", () => {
  const text = `<h1>Returns &amp; refunds</h1><p>Thirty <b>days</b>.<p>See <a href="/terms">the terms</a> or
    <a href="https://post.example">the post</a>.<h2 id="navigation">Fees</h2><ul><li>Lamps<li>Rugs</ul>
    <table><tr><th>Size<th>Fee<tr><td><p>Small</p><td>4</table>`;
  const body =
    "Thirty days.\n\nSee the terms (https://shop.example/terms) or the post (https://post.example).\n\n## Fees\n\n- Lamps\n- Rugs\n\n| Size | Fee |\n| Small | 4 |";

  it.each([
    ["a fragment", text],
    [
      "main",
      `<header><h1>Shop</h1></header><main><nav>Home</nav>${text}<script>track()</script></main><p>© Shop`,
    ],
    [
      "an article in main",
      `<main><div class="breadcrumbs">Home</div><p>Sale!</p><article>${text}</article></main>`,
    ],
    ["beside a teaser", `<div>${text}</div><aside><article>Our sale is on.</article></aside>`],
    [
      "only class names",
      `<body class="has-sidebar"><header>Shop</header><div class="navbar">Home</div><div class="has-sidebar">${text}</div><div id="footer">©</div>`,
    ],
  ])("gives its text alone from %s", async (_, html) => {
    const head =
      '<head><title>Returns | Shop</title><link rel="canonical" href="https://shop.example/r"></head>';
    expect(await only("r.html", head + html)).toMatchObject({
      title: "Returns & refunds",
      body,
      url: "https://shop.example/r",
    });
  });

  it("leaves out what the page hides, and keeps what a reader can open", async () => {
    const page = `<style>.page .note, .panel { display: none } .panel.open { display: block }</style>
      <body class="page"><main><p class="note">Offer a fifth off.</p><p hidden>Or a third.</p>
      <div class="panel open"><say>Post: 4.</say></div><div class="panel" role="tabpanel">Courier: 9.</div>
      <button aria-controls="why">Why?</button><p id="why" hidden>It is faster.</p></main>`;
    expect(await only("a.html", page)).toMatchObject({
      body: "<say>Post: 4.</say>\nCourier: 9.\nWhy?\n\nIt is faster.",
    });
  });

  it("keeps an inactive tab under its label, and names any hidden text, however short", async () => {
    const page = `<style>.pane { display: none } .pane.active { display: block }</style><main>
      <ul class="nav nav-tabs"><li><a data-toggle="tab" href="#eu">EU</a><li><a data-toggle="tab" href="#us">US</a></ul>
      <div class="pane active" id="eu">14 days.</div><div class="pane" id="us">30 days.</div>
      <div class="pane">UK: 28 days.</div></main>`;
    expect(await readFolder(folderWith({ "a.html": page }))).toMatchObject({
      articles: [{ body: "#### EU\n\n14 days.\n\n#### US\n\n30 days." }],
      doubts: [{ why: expect.stringContaining("UK: 28 days.") }],
    });
  });

  it("keeps the address and the number that a link leads to", async () => {
    const page = '<a href="mailto:help@shop.example">Write</a> or <a href="tel:+4930123">ring</a>.';
    expect(await only("a.html", page)).toMatchObject({
      body: "Write (help@shop.example) or ring (tel:+4930123).",
    });
  });

  it("keeps every question of a page that has several articles", async () => {
    const page = "<title>FAQ</title><main><article>Why? Because.</article><article>How? So.</article></main>";
    expect(await only("faq.htm", page)).toMatchObject({ title: "FAQ", body: "Why? Because.\nHow? So." });
  });
});

describe("what only a site's generator can know", () => {
  const MISSING = "[A part of the published page is missing here.]";
  const ADVICE = expect.stringContaining("sync the site's address");

  it.each([
    "{% include window.md %}",
    "{{ site.days }}",
    '{{< include "window" >}}',
    "{% if internal %}Offer a fifth off.{% endif %}",
    "{{% note %}}\nOffer a fifth off.\n{{% /note %}}",
    "<Window days={30} />",
    "<StaffOnly>\nOffer a fifth off.\n</StaffOnly>",
    '<p style="display:none">Offer a fifth off.</p>',
    '--8<-- "window.md"',
  ])("is left out of the text, and the file is named: %j", async (tag) => {
    const kept = "Type `{{ name }}` as <First name>. <say>Pack it well.</say>";
    const { articles, doubts } = await read({ "a.md": `# Returns\n${kept}\n\n${tag}\n\nPost it.` });
    expect(articles).toMatchObject([{ body: `${kept}\n\n${MISSING}\n\nPost it.` }]);
    expect(doubts).toEqual([{ file: "a.md", why: ADVICE }]);
  });

  it.each([
    [{ "billing/cards.md": "---\nslug: payment-cards\n---\nVisa." }],
    [{ "02-billing/cards.md": "Visa." }],
    [{ "cards.md": "---\npermalink: /:collection/:name\n---\nVisa." }],
    [{ "a.md": "---\nurl: /help\n---\nOne.", "b.md": "---\nurl: /help\n---\nTwo." }],
  ])("leaves an article without an address: %j", async (files) => {
    const { articles, doubts } = await read(files, "https://shop.example/help");
    expect(articles).toMatchObject(Object.keys(files).map(() => ({ url: null })));
    expect(doubts).toEqual(Object.keys(files).map((file) => ({ file, why: ADVICE })));
  });

  it.each([
    ["360077.html", "<p>Choose Invoices."],
    ["a.md", '---\ntitle: "{{ product }} returns"\n---\nx'],
    ["a.md", "---\nexpiryDate: 2024-01-31\n---\nx"],
    ["a.md", "+++\npublishDate = 2999-01-01\n+++\nx"],
    ["a.md", "---\nhidden: true\n---\nx"],
  ])("keeps %s from being loaded when it holds %j", async (file, text) => {
    expect(await read({ [file]: text })).toMatchObject({ articles: [], skipped: [{ file, why: ADVICE }] });
  });

  it("does not stand in the way of ordinary front matter", async () => {
    const matter =
      'date: 2020-01-01\nexpiryDate: 2999-01-01\nhide: [toc]\nhidden: false\naliases: [\n\t"/a",\n]';
    expect(await read({ "a.md": `---\n${matter}\n---\nx` })).toMatchObject({
      articles: [{ body: "x" }],
      doubts: [],
    });
  });
});

it("names each bad file and why, and reads the rest", async () => {
  const { articles, bad, skipped, others } = await read({
    "good.md": "Fine.",
    "good.html": "<p>Fine too.",
    "broken.md": "---\ntitle: [oops\n---\nx",
    "colon.md": "---\ntitle: Returns: a guide\n---\nx",
    "unclosed.md": "---\naudience: staff\n\nThe secret.",
    "who.md": "---\naudience: stafff\n---\nx",
    "maybe.md": "---\ninternal: ja\n---\nx",
    "good_files/frame.html": "<p>Cookies?",
    "~$good.html": "x",
    "link.md": "---\nurl: javascript:alert(1)\n---\nx",
    "latin1.md": Uint8Array.of(0x52, 0xfc, 0x63, 0x6b),
    "draft.md": "---\ndraft: true\n---\nx",
    "_drafts/sale.md": "x",
    "empty.md": "# Soon\n",
    "photo.png": "x",
    ".git/notes.md": "x",
  });
  expect(articles.map(({ file }) => file)).toEqual(["good.html"]);
  expect(Object.fromEntries(bad.map(({ file, why }) => [file, why]))).toEqual({
    "broken.md": expect.stringContaining("front matter cannot be read"),
    "colon.md": expect.stringMatching(/line 2.*colon in quotes/),
    "good.md": "Its id, good, is also that of good.html.",
    "latin1.md": expect.stringContaining("UTF-8"),
    "link.md": expect.stringContaining("url: Expected an http"),
    "maybe.md": 'Its internal is "ja". Write true or false.',
    "unclosed.md": "Its front matter is never closed.",
    "who.md": 'Its audience is "stafff". Write customer or staff.',
  });
  expect([skipped.map(({ file }) => file), others]).toEqual([["_drafts/sale.md", "draft.md", "empty.md"], 1]);
});
