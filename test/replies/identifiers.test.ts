import { describe, expect, it } from "vitest";
import { unseenAmounts, unseenIdentifiers, unseenLookalikes } from "../../src/case/replies/identifiers.ts";

const SEEN = [
  JSON.stringify({
    order: "#W2378156",
    number: 4417,
    note: "Code:\nLOYAL15",
    tracking: "1Z999AA10123456784",
    booking: "4NQLHD",
    card: "credit_card_9513926",
    iban: "DE89370400440532013000",
    phones: ["+15551232002", "030 1234567", "01.23.45.67.89"],
    mail: "Ada.Byron@mail.example",
    total_cents: 113_613,
  }),
  "رقم الطرد ٩٠٣١٧",
  "注文番号は５５８２０１です。The rate is 16.99%, and the fee $1,200.",
];

describe("an identifier", () => {
  it.each([
    "Order W2378156, order **#w2378156** or just 2378156.",
    "Order 4417 has code LOYAL15, and the card ending in 3926.",
    "Track 1Z999AA10123456784 for booking 4NQLHD.",
    "Pay into DE89 3704 0044 0532 0130 00.",
    "Ring (555) 123-2002, +1 555 123 2002, 555-123-2002 24 hours a day, +49 (0)30 1234567 or 01 23 45 67 89.",
    "Ring 1-555-123-2002, 1.555.123.2002 or 030/1234567.",
    "I wrote to ada.byron@mail.example, that is a***n@mail.example.",
    "Ihr LOYAL15-Gutschein zur Bestellung W2378156—danke.",
    "Your parcel is 90317.",
    "ご注文558201を確認しました。",
  ])("that the case has seen passes, however it is set: %s", (reply) => {
    expect(unseenIdentifiers(reply, SEEN)).toEqual([]);
  });

  it.each([
    "W2378157",
    "W237815",
    "X2378156",
    "LOYAL20",
    "1Z999AA10123456785",
    "7NQLHD",
    "RMA-2027-0012",
    "9f3k2b7",
    "558210",
    "555-123-2020",
    "(556) 123-2002",
    "+44 20 7946 0958",
    "+4930999999",
    "01.23.45.67.98",
    "byron@mail.example",
    "ada.byron@mail.example.org",
  ])("is new: %s", (id) => {
    expect(unseenIdentifiers(`It is ${id}. Or see **${id}**!`, SEEN)).toEqual([id]);
  });

  it.each([
    "order 4471",
    "#4471",
    "order number 4471",
    "order **4471**",
    "**Order number:** `4471`",
    "the number is: 4471",
    "order 44710 that",
    "parcel 44712 that",
    "ending in 4471",
    "https://shop.example/track?n=4471000",
  ])("is new in: %s", (words) => {
    expect(unseenIdentifiers(`It is ${words}.`, SEEN)).toEqual([expect.stringContaining("4471")]);
  });

  it.each(["20OFF", "save20", "FREESHIP"])("is new when it is called a code: %s", (code) => {
    expect(unseenIdentifiers(`Use code **${code}**. The code is valid today.`, SEEN)).toEqual([code]);
  });

  it.each([
    "We are open 10AM-6PM from 12.03.27-15.03.27, and the flight on 02-JAN-2027 or 15JAN27 takes 2h15min.",
    "That is Rs. 12499, 12499 zł, 12499 kr or Rp 1.250.000.000, for 120*60*75 cm.",
    "That is $12345.67, 12345 EUR, USD 23456, EUR49000, ¥15000, 15000円, 1 234 567 890 € or 12500 points.",
    "Between 2027-03-02 10:00 and 15.05.2027-20.05.2027, or at 2027-03-02T10:00:00Z.",
    "It takes 5-7 days, or 1000-2000 hours in 2026-2027, for 100.00-200.00.",
    "A 512GB, 1080p, 120x60x75cm, 1500-piece set with a 30-day guarantee and +1000 points.",
    "Item 2378156 (1500 pieces).",
  ])("is not a figure, a date or a size: %s", (reply) => {
    expect(unseenIdentifiers(reply, SEEN)).toEqual([]);
  });
});

describe.each(["COVID-19", "FY2027", "Q3-2027", "10000-15000", "10000–15000"])(
  "%s may be an everyday word",
  (word) => {
    it("so it is left to the second model", () => {
      expect(unseenIdentifiers(`That depends on ${word}.`, SEEN)).toEqual([]);
      expect(unseenLookalikes(`That depends on ${word}.`, SEEN)).toEqual([word]);
      expect(unseenLookalikes(`That depends on ${word}.`, [word])).toEqual([]);
    });

    it("unless the reply calls it a code", () => {
      expect(unseenIdentifiers(`Use code **${word}**.`, SEEN)).not.toEqual([]);
    });
  },
);

describe("an amount", () => {
  it("is found in any notation, and in cents", () => {
    expect(unseenAmounts("$1,136.13 or 1.136,13 € at 16,99 %, and 1200.00 USD.", SEEN)).toEqual([]);
  });

  it("is named when it stands nowhere", () => {
    expect(unseenAmounts("$1,163.13 at 12.99% in 3 days.", SEEN)).toEqual(["$1,163.13", "12.99%"]);
  });
});
