import { DatabaseSync } from "node:sqlite";
import { describe, expect, it } from "vitest";
import type { Sql } from "../../src/core/ports.ts";
import { Library, MAX_HITS } from "../../src/knowledge/library.ts";
import { sectionsOf } from "../../src/knowledge/sections.ts";
import { KEPT_VERSIONS } from "../../src/knowledge/versions.ts";
import { estimateTokens } from "../../src/window/tokens.ts";
import { manual } from "./articles.ts";

function libraryOf(articles: Record<string, [title: string, body: string]>) {
  const database = new DatabaseSync(":memory:");
  const sql: Sql = {
    all: (query, ...values) => database.prepare(query).all(...values) as never,
    transaction: (work) => work(),
  };
  const library = new Library(sql);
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
  return { sql, library, put, ids: (search: string) => library.search(search, []).hits.map(({ id }) => id) };
}

it("gives an earlier release's articles their first version, once", () => {
  const { sql } = libraryOf({ manual: ["Lamp manual", manual()] });
  sql.all("DROP TABLE versions");
  for (const _ of ["upgrade", "restart"])
    expect(new Library(sql).versions({ limit: 9 })).toMatchObject([{ action: "created", body: manual() }]);
});

it("keeps only an article's newest versions", () => {
  const { library, put } = libraryOf({});
  for (let edit = 0; edit <= KEPT_VERSIONS; edit++) put("a", "Bulbs", `Edit ${edit}.`);
  expect(library.versions({ id: "a", limit: 2 * KEPT_VERSIONS }).at(-1).body).toBe("Edit 1.");
});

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

describe("languages that have no stemmer", () => {
  const { library, ids } = libraryOf({
    pl1: ["Zwroty", "Masz na to 30 dni. Koszt przesyłki pokrywamy my."],
    pl2: ["Płatności", "Przyjmujemy karty i przelewy. Ceny są w złotych."],
    pl3: ["Przeszkody", "Kurier nie wejdzie do zamkniętego budynku."],
    cs: ["Zrušení objednávek", "Napište nám do hodiny."],
    tr: ["İade", "Kargonuzu ücretsiz alırız."],
    fi: ["Palautukset", "Tuotteen voi lähettää takaisin."],
    da: ["Køb på nettet", "Vælg en størrelse."],
    el: ["Επιστροφές", "Εντός τριάντα ημερών."],
    uk: ["Повернення замовлень", "Гроші надійдуть за тиждень."],
    en: ["Carpets", "You can ask for a sample of the weave, and it is at your door in a day."],
  });

  it.each([
    ["zwrot", "pl1"],
    ["zwrotów", "pl1"],
    ["przesyłka", "pl1"],
    ["platnosci", "pl2"],
    ["płatność kartą", "pl2"],
    ["cena", "pl2"],
    ["objednávka", "cs"],
    ["iadelerinizi", "tr"],
    ["kargo", "tr"],
    ["palautus", "fi"],
    ["storrelser", "da"],
    ["επιστροφη", "el"],
    ["замовлення", "uk"],
  ])("answers %s with %s", (search, id) => {
    expect(ids(search)[0]).toBe(id);
  });

  it("shows the sentence that holds the other form", () => {
    expect(library.search("przesyłka", []).hits[0]?.passage).toBe("…Koszt przesyłki pokrywamy my.");
  });

  it("does not match by their starts the words of an article that has a stemmer", () => {
    expect(ids("carpenter")).toEqual([]);
  });
});

it("indexes again, over several requests, the articles that an earlier release stored", () => {
  const count = 2_500;
  const { sql, library } = libraryOf(
    Object.fromEntries(
      Array.from({ length: count }, (_, n) => [`a${1000 + n}`, [`Płatności ${n}`, "Karty."]]),
    ),
  );
  const before = library.list({ limit: count });
  for (const statement of [
    "DROP TABLE respelled",
    "DELETE FROM terms",
    "INSERT INTO terms (rowid, title, body, extra) SELECT row, 'płatnosci', 'karti', '' FROM sections",
  ])
    sql.all(statement);
  const holding = (term: string) => sql.all("SELECT 1 FROM terms WHERE terms MATCH ?", term).length;

  const upgraded = new Library(sql);
  expect([holding("platnosci"), holding("karti")]).toEqual([2_000, count]);
  expect(upgraded.search("platnosci 2499", []).hits[0]?.id).toBe("a3499");
  expect([holding("platnosci"), holding("płatnosci")]).toEqual([count, 0]);
  expect(upgraded.list({ limit: count })).toEqual(before);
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
    library.delete("a", { updatedAt: 0, updatedBy: "" });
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
