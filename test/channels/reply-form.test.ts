import { expect, it } from "vitest";
import { textsFor } from "../../src/case/delivery/reply-form.ts";

const form = (text: string, replyForm = {}, sources = []) =>
  textsFor({ author: "agent", text, sources }, replyForm).map((part) => part.text);

it("gives plain text that keeps lists, columns and the addresses of links", () => {
  const reply =
    "## Refund\n\nIt is **done**, see [the policy](https://shop.example/r).\n\n- Lamp\n- Rug & mat\n\n| Item | Price |\n|---|---|\n| Lamp | $4 |";
  expect(form(reply, { format: "plain" })).toEqual([
    "Refund\n\nIt is done, see the policy (https://shop.example/r).\n\n- Lamp\n- Rug & mat\n\nItem   Price\nLamp   $4",
  ]);
});

it.for([
  "2 * 3 * 4 < 25",
  "order_id_1 and <ada>",
  "Line one\nLine two",
  "About ~5 days, or ~7 abroad, 3~5 or 6~8",
  "https://shop.example/a_b_c?x=1&y=2",
  "ada@example.com",
  "It is 20*30*40 cm, and ~~$9~~ $7",
  "Cards **** 4242 and ****1881",
])("leaves %j as it is in plain text", (text) => expect(form(text, { format: "plain" })).toEqual([text]));

it("gives HTML in which markup, scripts and images are inert", () => {
  const [html] = form(
    '<img src=x onerror=alert(1)> [a](javascript:alert(1)) ![b](https://x.example/"p.png)',
    { format: "html" },
  );
  expect(html).toBe(
    '<p>&lt;img src=x onerror=alert(1)&gt; [a](javascript:alert(1)) <a href="https://x.example/&quot;p.png">b</a></p>',
  );
});

it("ends with a link to each source that has an address and is not linked already", () => {
  const sources = [
    { title: "Returns [EU] *new*", url: "https://shop.example/returns_(eu)" },
    { title: "Internal", url: null },
    { title: "Shipping", url: "https://shop.example/ship" },
  ];
  expect(form("See https://shop.example/ship", { format: "plain" }, sources)).toEqual([
    "See https://shop.example/ship\n\nReturns [EU] *new* (https://shop.example/returns_(eu))",
  ]);
});

it.for(["The lamp is on its way. ".repeat(90), "灯🙂".repeat(700), "{{a}} ".repeat(400)])(
  "cuts a long reply into parts that fit, and loses nothing (%#)",
  (text) => {
    const parts = form(text, { maxBytes: 1_000 });
    expect(parts.join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
    for (const part of parts) {
      expect(Buffer.byteLength(part.replaceAll("{{", "{\u200b{"))).toBeLessThanOrEqual(1_000);
      expect(part).toMatch(/(way\.|灯|🙂|\}\})$/u);
    }
  },
);

it("sends text that is nested too deeply for Markdown as it is", () => {
  const text = `${">".repeat(20_000)} Hello`;
  expect(form(text, { format: "plain" })).toEqual([text]);
});
