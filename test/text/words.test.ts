import { expect, it } from "vitest";
import { stemsOf } from "../../src/text/stems.ts";
import { fold, namesApart, pairedWordsOf, SPELLING, wordsOf } from "../../src/text/words.ts";

it.each([
  ["Płatności", "platnosci"],
  ["Größe", "GROSSE"],
  ["Smørrebrød", "smorrebrod"],
  ["cœur", "coeur"],
  ["Đơn hàng", "don hang"],
  ["İADE alırız", "iade aliriz"],
  ["ΑΡΙΘΜΟΣ", "αριθμός"],
  ["счёт", "счет"],
  ["re\u00adfu\u200bnd", "ｒｅｆｕｎｄ"],
])("%s is typed as %s too", (one, other) => {
  expect(fold(one)).toBe(fold(other));
});

it("keeps the marks that make another letter", () => {
  expect(wordsOf("мой मूल्य が")).toEqual(["мой", "मूल्य", "が"]);
});

it("gives a script without spaces in pairs, and takes names apart", () => {
  expect(pairedWordsOf("VIP配送时间, 退")).toEqual(["vip", "配送", "送时", "时间", "退"]);
  expect(wordsOf(namesApart("getURLList_v2"))).toEqual(["get", "url", "list", "v2"]);
});

// If this fails, stored indexes no longer match their searches. Raise SPELLING, and then note the new words here.
it("spells words as the stored indexes have them", () => {
  const words = stemsOf(
    wordsOf("Deliveries, Płatności, Straße, þæøđıə, посылок, Επιστροφές, طَلَب, 退货 C-118"),
  );
  expect([SPELLING, words.join(" ")]).toEqual([
    2,
    "deliveri platnosci strass thaeodia посылк επιστροφεσ طلب 退 货 c 118",
  ]);
});
