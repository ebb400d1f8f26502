import { DatabaseSync } from "node:sqlite";
import { describe, expect, it } from "vitest";
import { Library, MAX_HITS } from "../../src/knowledge/library.ts";
import { sectionsOf } from "../../src/knowledge/sections.ts";
import { estimateTokens } from "../../src/window/tokens.ts";
import { manual } from "./articles.ts";

function libraryOf(articles: Record<string, [title: string, body: string]>) {
  const database = new DatabaseSync(":memory:");
  const library = new Library({
    all: (query, ...values) => database.prepare(query).all(...values) as never,
    transaction: (work) => work(),
  });
  const put = (id: string, title: string, body: string) =>
    library.put({
      id,
      title,
      body,
      url: null,
      audience: "customer",
      file: null,
      version: body,
      updatedAt: 0,
      updatedBy: "",
    });
  for (const [id, [title, body]] of Object.entries(articles)) put(id, title, body);
  return { library, put, ids: (search: string) => library.search(search, []).hits.map(({ id }) => id) };
}

describe("one library in four languages", () => {
  const { library, ids } = libraryOf({
    e1: ["Returning an item", "You can return anything within 30 days. We refund the card that paid."],
    e2: [
      "Delivery times",
      "Parcels are delivered in three days. Error E-4417 means that the address is wrong.",
    ],
    d1: [
      "Rücksendungen",
      "Sie können die Ware innerhalb von 30 Tagen an uns schicken. Das Etikett ist im Paket.",
    ],
    d2: ["Versandkosten", "Wir berechnen für die Lieferung in eine andere Straße 4,90 Euro."],
    d3: ["Garantie", "Die Dauer der Garantie ist zwei Jahre für alle Geräte."],
    r1: ["Возврат товара", "Вы можете вернуть товар в течение 30 дней. Деньги придут на счёт."],
    r2: ["Отслеживание посылок", "Номер для отслеживания приходит в письме."],
    z1: ["退货政策", "收到商品后三十天内可以申请退货。退款将原路返回。"],
    z2: ["配送时间", "订单通常在三个工作日内送达，VIP会员次日达。"],
  });

  it.each([
    ["how do I get refunded for returns?", "e1"],
    ["e4417 OR e-4417", "e2"],
    ["Rücksendung", "d1"],
    ["ruecksendung", "d1"],
    ["RUCKSENDUNGEN", "d1"],
    ["Rücksendung".normalize("NFD"), "d1"],
    ["Was kostet der Versand?", "d2"],
    ["Strasse", "d2"],
    ["Garantiedauer", "d3"],
    ["Gerät", "d3"],
    ["как оформить возврат товаров", "r1"],
    ["счет", "r1"],
    ["где моя посылка", "r2"],
    ["我想退货怎么办", "z1"],
    ["退款", "z1"],
    ["vip配送要多久", "z2"],
  ])("answers %s with %s", (search, id) => {
    expect(ids(search)[0]).toBe(id);
  });

  it("shows the sentence that matched", () => {
    const passage = (search: string) => library.search(search, []).hits[0]?.passage;
    expect(passage("refunds")).toBe("…We refund the card that paid.");
    expect(passage("Etiketten")).toBe("…Das Etikett ist im Paket.");
    expect(passage("退款")).toBe("…退款将原路返回。");
  });

  it("finds nothing for words that no article has, whatever filler stands around them", () => {
    for (const search of ["what is the gift wrap?", "wie ist die Geschenkverpackung", "礼品包装", "?!", ""])
      expect(ids(search), search).toEqual([]);
  });

  it("takes the operators of FTS5 for words", () => {
    expect(ids('"refund* NOT NEAR( {title}: ^ -')).toEqual(["e1"]);
  });
});

it.each([
  ["Wi-Fi", "wifi"],
  ["E-Mail", "Email"],
  ["E-104", "e104"],
  ["iPhone 15", "iphone15"],
])("%s and %s find each other, and the sentence that holds them", (one, other) => {
  for (const [written, search] of [
    [one, other],
    [other, one],
  ]) {
    const { library } = libraryOf({
      a: ["Help", `Welcome. Ask us about ${written}.`],
      b: ["Rugs", "Shake them."],
    });
    expect(library.search(search, []).hits).toMatchObject([
      { id: "a", passage: `…Ask us about ${written}.` },
    ]);
  }
});

describe("a search", () => {
  const lamps = Object.fromEntries(
    Array.from({ length: 30 }, (_, n) => [
      `lamp-${n}`,
      [`Lamp ${n}`, "How to clean it."] as [string, string],
    ]),
  );

  it("passes over what the caller has, unless that has changed since", () => {
    const { library, put } = libraryOf(lamps);
    const first = library.search("lamp 7", []).hits;
    expect(first[0]?.id).toBe("lamp-7");
    const known = library.search("clean", []).hits.map(({ id, version }): [string, string] => [id, version]);
    const second = library.search("clean", known);
    expect([known.length, second.hits.length, second.repeated.length]).toEqual([MAX_HITS, 30 - MAX_HITS, 3]);
    put(known[0][0], "Lamp", "How to clean it now.");
    expect(library.search("clean", known).hits.map(({ id }) => id)).toContain(known[0][0]);
  });

  it("forgets the old words of an edited article, and all of a deleted one", () => {
    const { library, put, ids } = libraryOf({ a: ["Bulbs", "Halogen only."], b: ["Shades", "Linen."] });
    put("b", "Shades", "Paper.");
    library.delete("a");
    expect([ids("linen"), ids("paper"), ids("halogen")]).toEqual([[], ["b"], []]);
  });

  it("shows a sentence whole when its paragraph is wrapped, and an item without its number", () => {
    const body = "# Care\nDust it. Unplug the\nlamp first.\n\n1. Wait.\n2. Wipe the shade.";
    const { library } = libraryOf({ a: ["Care", body] });
    const passage = (search: string) => library.search(search, []).hits[0]?.passage;
    expect([passage("first"), passage("shade")]).toEqual([
      "…Unplug the lamp first. Wait. Wipe the shade.",
      "…Wipe the shade.",
    ]);
  });

  it.each([
    ["Bulbs fail.", "Bulbs fail."],
    ["Bulbs fail. One. Two. Unless they are ours.", "Bulbs fail. One. Two.…"],
    ["Only in March. Bulbs are free.", "…Bulbs are free."],
    ["- Bulbs,\n- but not shades", "Bulbs, but not shades"],
  ])("marks a passage of %j only if it leaves something out", (body, passage) => {
    expect(libraryOf({ a: ["Care", body] }).library.search("bulbs", []).hits).toMatchObject([{ passage }]);
  });

  it("shows the match in a sentence that is too long to show whole", () => {
    const { library } = libraryOf({
      a: ["Terms", `${"word ".repeat(300)}the dimmer hums ${"word ".repeat(300)}`],
    });
    expect(library.search("dimmer", []).hits[0]?.passage).toMatch(/^….*the dimmer hums.*…$/);
  });
});

describe("a long article", () => {
  it.each([
    ["headings", manual()],
    ["only paragraphs", "A paragraph of some length.\n\n".repeat(2_000)],
    ["one line", "word ".repeat(20_000)],
    ["no spaces", "灯😀".repeat(10_000)],
  ])("with %s is cut into small sections that lose nothing", (_, body) => {
    const texts = sectionsOf(body).map(({ text }) => text);
    expect(texts.join("")).toBe(body);
    expect(texts.every((text) => text.isWellFormed() && estimateTokens(text) <= 2_000)).toBe(true);
  });

  it("is found by section, and by no more than three", () => {
    const { library } = libraryOf({ manual: ["Lamp manual", manual()] });
    expect(library.search("flicker", []).hits).toMatchObject([{ section: 7, heading: "Chapter 7" }]);
    expect(library.search("lamp", []).hits).toHaveLength(3);
    expect(library.describe("flicker", ["manual", "unknown"], []).hits).toMatchObject([{ section: 7 }]);
    expect(library.get("manual")?.body).toBe(manual());
  });
});
