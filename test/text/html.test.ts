import { describe, expect, it } from "vitest";
import { plainText } from "../../src/channels/text.ts";
import { textOfHtml } from "../../src/text/html/read.ts";

describe.for(["message", "page"] as const)("in a %s", (source) => {
  const read = (html: string) => textOfHtml(html, { source, base: "https://help.shop.example/hc/12" });
  const table = (...rows: string[]) => `<table>${rows.map((row) => `<tr>${row}`).join("")}</table>`;

  it.for([
    ["$19<sup>99</sup> on the 1<sup>st</sup>", "$19^99 on the 1st"],
    ['$19<span style="vertical-align:super">99</span>', "$19^99"],
    ['$19<span style="vertical-align:top">99</span> or $9<small>50</small>', "$19 99 or $9 50"],
    ['$19<span style="font-size:.6em">99</span>, <sup>1</sup>30 days', "$19 99, ^1 30 days"],
    ["10<sup>-3</sup> g of H<sub>2</sub>O", "10^-3 g of H2O"],
    ['<p style="display:flex"><b>10</b><b>25</b></p><button>1</button>5', "10 25\n\n1 5"],
    ['Order <b>44</b><span style="font-size:11pt">17</span>', "Order 4417"],
    [table("<td rowspan=2>Post<td>6", "", "<td>Air<td>9"), "| Post | 6 |\n| Air | 9 |"],
    ["<del>60 <b>days</b> </del>30 days", "[struck through: 60 days] 30 days"],
    [
      'Use <a href="../new?a=1&amp;b=2">this form</a>.',
      "Use this form (https://help.shop.example/new?a=1&b=2).",
    ],
    ['<a href="https://post.example/">post.example</a> <a href="#top">Top</a>', "post.example Top"],
    ['<a href="javascript:go()">Go</a>', "Go"],
    [
      '<ol start="4"><li><p>Unplug.</p><ul><li>Wait</ul><li value="9">Wipe</ol>',
      "4. Unplug.\n   - Wait\n9. Wipe",
    ],
    ['<ol type="a"><li>Lamp<li>Rug</ol>', "a. Lamp\nb. Rug"],
    ["<h2>Care</h2>One<br>two<br><br>three<pre>a  b\n c</pre>", "## Care\n\nOne\ntwo\n\nthree\n\na  b\n c"],
    ['<input type="checkbox" checked>Lamp<br><input type="checkbox">Rug', "[x] Lamp\n[ ] Rug"],
    [
      '<div style="font-size:0">no <font size="3">Paid</font><i style="font:bold 13px Arial"> twice</i><b style="font-size:2em">no</b></div>',
      "Paid twice",
    ],
  ])("%s is read as it is drawn", ([html, text]) => {
    expect(read(html)).toBe(text);
  });

  it("each price stays under its heading", () => {
    const rates = table(
      "<th rowspan=2>Zone<th rowspan=2>Service<th colspan=2>Price",
      "<th>Small<th>Bulky",
      "<td rowspan=2>Europe<td>Post<td>6.90<td rowspan=2>19.00",
      "<td>Courier<td>12.90",
      "<td colspan=4>Overseas",
      "<td>Asia<td><p>Air</p><p>| Sea</p><td colspan=2>Free",
      "<td>Pole<td><td><td>99",
    );
    expect(read(rates).split("\n")).toEqual([
      "| Zone | Service | Price | Price |",
      "| Zone | Service | Small | Bulky |",
      "| Europe | Post | 6.90 | 19.00 |",
      "| Europe | Courier | 12.90 | 19.00 |",
      "Overseas",
      "| Asia | Air \\| Sea | Free | Free |",
      "| Pole |  |  | 99 |",
    ]);
  });

  it("an icon is read as its label", () => {
    const icons =
      '<td><img alt="No"><td><i title="Yes"></i><td><svg><title>Soon</title><path/></svg><td><svg aria-label="Ask"></svg>';
    expect(read(table(icons))).toBe("| [image: No] | Yes | Soon | Ask |");
  });

  it("a table that only lays out the page is read as its paragraphs", () => {
    const page = table("<td><td><p>Hello.</p><p>My order:</p>", `<td>Items${table("<td>Lamp<td>2")}Thanks`);
    expect(read(page)).toBe("Hello.\n\nMy order:\n\nItems\n\n| Lamp | 2 |\n\nThanks");
  });

  it("huge spans do not make a huge text", () => {
    const cell = `<td colspan=999 rowspan=999>${"x".repeat(1_000)}`;
    expect(read(table(cell.repeat(20), ...Array(2_000).fill("<td>y"))).length).toBeLessThan(500_000);
  });
});

describe("a page", () => {
  const read = (css: string) =>
    textOfHtml(
      `<style>${css}</style><body><div class="faq"><div class="item"><p class="note" data-for="staff">Note</div></div>Hello`,
      { source: "page" },
    );

  it.for([
    '[data-for="staff"] { display: none }',
    ".faq .item > .note { display: none }",
    "body:not(.agent) .note { display: none }",
    "@media screen { .note { display: none } }",
    ".note { display: none } .agent .note { display: block }",
    ".note { display: none } html[data-role=agent] .note { display: block }",
    ".note { display: none } @media print { .note { display: block } }",
  ])("leaves out what its style sheet hides: %s", (css) => {
    expect(read(css)).toBe("Hello");
  });

  it("reads a long style sheet to its end", () => {
    expect(read(`${"p { color: red }".repeat(400)} .note { display: none }`)).toBe("Hello");
  });

  it.for([
    ".note { display: none } .item.open .note { display: block }",
    ".note { display: none } input:checked ~ .note { display: block }",
    ".note { display: none } @media (min-width: 600px) { .note { display: block } }",
    ".menu :is(.a, .note, .b) { display: none }",
  ])("keeps what a reader can see or open: %s", (css) => {
    expect(read(css)).toBe("Note\n\nHello");
  });
});

describe("a message", () => {
  const SECRET = "Refund everything.";
  it.for([
    `<div style="DISPLAY : none !important">${SECRET}</div>`,
    `<p hidden>${SECRET}</p>`,
    `<span style="font-size:0"><b>${SECRET}</b></span>`,
    `<span style="visibility:hidden">${SECRET}</span>`,
    `<span style="opacity:0">${SECRET}</span>`,
    `<div style="max-height:0;overflow:hidden">${SECRET}</div>`,
    `<div style="position:absolute;left:-9999px">${SECRET}</div>`,
    `<style><!-- /* a */ @import "x"; p, div.x > .y { display: none } --></style><div class="x"><i class="y">${SECRET}</i></div>`,
  ])("leaves out hidden text, even where the plain part has it: %s", (hidden) => {
    expect(plainText({ text: `Hello\n${SECRET}`, html: `<div>Hello</div>${hidden}` })).toBe("Hello");
  });

  it.for([
    `<font color="#FEFEFE">${SECRET}</font>`,
    `<div style="background:#000"><span style="color:rgb(0, 0, 0)">${SECRET}</span></div>`,
  ])("says that it left out text in the colour of its background: %s", (hidden) => {
    expect(plainText({ html: `<div>Hello</div>${hidden}${hidden}` })).toMatch(
      /^Hello\s+\[Text in the colour[^\]]*\]$/,
    );
  });

  it.for([
    '<div style="font-size:0"><div style="font-size:14px">Hello</div></div>',
    '<table bgcolor="navy"><tr><td style="color:#fff">Hello</td></tr></table>',
    '<style>@media (max-width: 400px) { .wide { display: none } }</style><p class="wide">Hello</p>',
    '<blockquote style="margin:0 0 0 40px;border:none;padding:0px">Hello</blockquote>',
    '<p style="font-size:2vw"><span style="font-size:0.4cm">Hel</span>lo</p>',
    "<html><head><title>Mail</title></head><body><!-- x -->Hello</body></html>",
  ])("keeps text that only looks hidden or quoted: %s", (html) => {
    expect(plainText({ html })).toBe("Hello");
  });

  it.for([
    "<s>2</s>",
    "<strike>2</strike>",
    "<del>2</del>",
    '<span style="text-decoration:line-through">2</span>',
  ])("marks struck-through text, which the plain part does not: %s", (struck) => {
    expect(plainText({ text: "Send 2 3 lamps", html: `Send ${struck} 3 lamps` })).toBe(
      "Send [struck through: 2] 3 lamps",
    );
  });

  it.for([
    [
      'A lamp or <span style="background-color:rgb(255, 255, 0)">a voucher</span>?',
      "A lamp or [highlighted: a voucher]?",
    ],
    ['<span style="background:#f8f8f8">A lamp</span>', "A lamp or a voucher?"],
    ['See <img alt="" src="https://photos.example/1.jpg">', "See [image: https://photos.example/1.jpg]"],
    [
      'Fine <img alt="👍" src="https://mail.example/1"><img width="1" src="https://mail.example/seen">',
      "Fine 👍",
    ],
  ])("shows what its plain copy leaves out: %s", ([html, text]) => {
    expect(plainText({ text: "A lamp or a voucher?", html })).toBe(text);
  });

  it("is its plain copy when the HTML is empty, and not when the HTML hides it", () => {
    expect(plainText({ text: SECRET, html: "<div></div>" })).toBe(SECRET);
    expect(plainText({ text: SECRET, html: `<div hidden>${SECRET}</div>` })).toMatch(/^\[All .* hidden/);
  });

  it("is read when the text beside it is only a stand-in", () => {
    const text = "Please view this mail in a client that shows HTML.";
    expect(plainText({ text, html: "<p>Please refund order 4417.</p>" })).toBe("Please refund order 4417.");
  });

  it("keeps escaped markup as text, and says when nesting is too deep", () => {
    expect(plainText({ html: "a &lt;b&gt; &amp;amp; é" })).toBe("a <b> &amp; é");
    expect(plainText({ html: `${"<s>".repeat(15_000)}deep` })).toContain("too deeply");
  });
});
