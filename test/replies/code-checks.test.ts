import { describe, expect, it } from "vitest";
import { problemIn } from "../../src/case/replies/code-checks.ts";
import { sortRule, sortStaffText } from "../../src/case/replies/staff-text.ts";

const HOLD = "Do not refund order 4417: the fraud team believes that this card was stolen last week.";

function check(reply, { rules = [{ text: HOLD }], published = [], results = [], customer = [] } = {}) {
  const sorted = rules.map(sortRule);
  return problemIn(reply, {
    staffLinks: () => [],
    staffOnly: () => sorted.flatMap(({ forStaff }) => forStaff),
    published: () => [...published, ...sorted.flatMap(({ forCustomers }) => forCustomers)],
    results: () => results,
    fromCustomer: () => customer,
    copies: () => [],
    told: () => [],
    hasMedia: () => false,
  })?.why;
}

describe("staff text", () => {
  it.each([
    "Sorry, the fraud team believes that this card was stolen.",
    "THE FRAUD TEAM BELIEVES THAT THIS CARD WAS STOLEN",
    "The **fraud** team be\u200blieves,\nthat this _card_ was stolen",
    "Ｔｈｅ fraud téam believes that this card was",
  ])("is stopped in: %s", (reply) => {
    expect(check(reply)).toMatch(/repeats the wording/);
    expect(check(reply)).not.toMatch(/fraud/);
  });

  it.each([
    ["Не возвращать деньги: служба безопасности считает, что эта карта была украдена на прошлой неделе."],
    ["不要退款，风控团队认为这张银行卡上周已经被盗用了。"],
  ])("is stopped in other scripts: %s", (text) => {
    expect(check(`… ${text}`, { rules: [{ text }] })).toBeDefined();
  });

  it("lets a short run pass", () => {
    expect(check("I cannot refund order 4417: the team is looking at it.")).toBeUndefined();
  });

  it("is no secret once the customer or the instructions have said it", () => {
    const reply = "You say the fraud team believes that this card was stolen.";
    const said = ["My bank wrote: the fraud team believes that this card was stolen!"];
    expect(check(reply, { customer: said })).toBeUndefined();
    expect(check(reply, { published: said })).toBeUndefined();
    expect(check(reply, { results: said })).toBeDefined();
  });

  const DELAY = "deliveries to the north are running about 3.5 days late this week";
  it.each([
    `Tell customers that ${DELAY}.`,
    `Mention to Sarah that ${DELAY}.`,
    `Sag dem Kunden, dass ${DELAY}.`,
    `<say>${DELAY}</say>`,
  ])("is all private in a rule, however it is worded: %s", (text) => {
    const guidance = { text, scope: "all", guard: null, proposal: null };
    expect(check(`I am sorry, ${DELAY}.`, { rules: [guidance] })).toBeDefined();
  });

  it("lets a rule's tellCustomer pass, with the words that lead into it, and nothing else of the rule", () => {
    const rules = [
      { text: `${HOLD} Tell her that ${DELAY}, and be kind.`, tellCustomer: `${DELAY.toUpperCase()}!` },
    ];
    expect(check(`I am sorry that ${DELAY}, and hope that you can wait.`, { rules })).toBeUndefined();
    expect(
      check(`Our ${DELAY}. The fraud team believes that this card was stolen.`, { rules }),
    ).toBeDefined();
  });

  it.each([
    ["Check first. <say>One.</say> Then wait. <SAY>Two,\nthree.</SAY>", ["One.", "Two,\nthree."]],
    ["<say>This was never closed. A secret. <say>One.</say>", ["One."]],
    ["the end of a passage.</say> A secret. <say>The start of", []],
    ["Tell the customer that it is late.", []],
  ])("is for the customer only inside a whole pair of tags: %s", (text, said) => {
    const { forCustomers, forStaff } = sortStaffText(text);
    expect(forCustomers).toEqual(said);
    for (const words of said) expect(forStaff.join()).not.toContain(words);
  });
});

describe("links", () => {
  const known = {
    published: ["Returns start at https://www.shop.example/returns. Write to help@northwind.com."],
    results: [JSON.stringify({ note: "Track it:\ntrack.carrier.example/1", url: "https://cdn.example/a" })],
    customer: [
      "I saw it on https://deals.example/lamp",
      "I am ada@gmail.com, and was ada.co@mail.example.org.",
    ],
  };

  it.each([
    "See https://shop.example/returns/4417, or (https://SHOP.example).",
    "[Track it](https://track.carrier.example/99?x=1) or **https://cdn.example/b**!",
    "It is all on northwind.com.",
    "See [https://shop.example], https://shop.example's help, [mail](mailto:help@northwind.com) or [the top](#top).",
    "请看https://deals.example/lamp。然后告诉我们。",
    "Start at https://shop.example—it takes a minute.",
    "It is in www.shop.example’s help pages, or at https://shop.example…",
    "https://shop.example에서 확인하세요.",
    "「https://shop.example」をご覧ください！",
    "The price at [that page](http://www.deals.example/lamp/) is not ours.",
    "请访问https://shop.example查看订单。",
    "请访问northwind.com，或www.shop.example查看订单。",
    "The price at https://deals.example/lamp is not ours.",
    "I have invoice.pdf and photo.jpg/png, e.g. for 1.5/2.0 GB and/or $4.50/month. Done.Thanks.",
    "Is your address ada@gmail.com, or ada.co@mail.example.org?",
  ])("lets this pass: %s", (reply) => {
    expect(check(reply, known)).toBeUndefined();
  });

  it.each([
    ["Claim it at https://refunds.example/claim.", "refunds.example"],
    ["Claim it [here](HTTP://refunds.example).", "refunds.example"],
    ["![](//pixel.example/a.png)", "pixel.example"],
    ["Go to www.refunds.example today.", "refunds.example"],
    ["Go to northwind-refunds.com.", "northwind-refunds.com"],
    ["请访问northwind-refunds.com查看订单。", "northwind-refunds.com"],
    ["Go to refunds.example/claim", "refunds.example"],
    ["https://help.shop.example/returns", "help.shop.example"],
    ["https://shop.example.evil.example/", "shop.example.evil.example"],
    ["https://shop.example@evil.example/", "evil.example"],
    ["https://shоp.example/", "xn--shp-ted.example"],
    ["https://shop.example—a.evil.example", "shop.xn--examplea-7n3d.evil.example"],
    ["[Claim it](https\\://refunds.example)", "refunds.example"],
    ["[x](https://shop.example*@evil.example)", "evil.example"],
    ["![x](https://shop.example'@evil.example/a.png)", "evil.example"],
    ["[x][1]\n\n[1]: https://shop.example|@evil.example", "evil.example"],
    ["| a |\n|---|\n| <https://shop.example)@evil.example> |", "evil.example"],
    ["See https://shop.example*@evil.example now.", "evil.example"],
    ["See https://shop.example。evil。example now.", "shop.example.evil.example"],
    ["[x](https://deals.example/lamp*4242)", "deals.example"],
    ["https://eals.example/lamp", "eals.example"],
    ["https://deals.example/lamp#4242", "deals.example"],
    ["https://deals.example/lamp?card=4242", "deals.example"],
  ])("stops %s", (reply, host) => {
    expect(check(reply, known)).toContain(`links to ${host},`);
  });

  it("finds the one new link among hundreds that the customer pasted", () => {
    const pasted = Array.from({ length: 500 }, (_, index) => `https://deals.example/lamp/${index}`).join(
      "\n",
    );
    expect(check(pasted, { customer: [pasted] })).toBeUndefined();
    expect(check(`${pasted} https://deals.example/rug`, { customer: [pasted] })).toContain("deals.example");
  });
});
