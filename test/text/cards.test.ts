import { describe, expect, it } from "vitest";
import { maskCards, maskData } from "../../src/text/cards/mask.ts";

const VISA = "[card ending 1111]";
const CODE = "[security code]";

/** The digits, with the one that makes them pass the Luhn check. */
function checked(digits) {
  const doubled = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
  const sum = [...digits]
    .reverse()
    .reduce((total, digit, at) => total + (at % 2 ? +digit : doubled[digit]), 0);
  return digits + ((10 - (sum % 10)) % 10);
}
const inFours = (digits) => digits.match(/.{1,4}/g).join(" ");

describe("a card number", () => {
  it.each([
    "4111111111111111",
    "4111 1111 1111 1111",
    "4111-1111-1111-1111",
    "4111.1111.1111.1111",
    "4111/1111/1111/1111",
    "4111 - 1111 - 1111 - 1111",
    "4111  1111  1111  1111",
    "4111 1111-1111 1111",
    "4111\u00a01111\u00a01111\u202f1111",
    "4111–1111–1111–1111",
    "4111\u200b1111\u200b1111\u200b1111",
    "4111 1111\r\n1111 1111",
    "4111 1111\n> 1111 1111",
    "41111111 11111111",
    "4111 11111 111 1111",
    "41 11 11 11 11 11 11 11",
    "４１１１　１１１１　１１１１　１１１１",
    "٤١١١ ١١١١ ١١١١ ١١١١",
  ])("is masked when it is typed as %j", (number) => {
    expect(maskCards(number)).toBe(VISA);
    expect(maskCards(`Please use ${number}, thanks.`)).toBe(`Please use ${VISA}, thanks.`);
  });

  it.each([
    ["5555 5555 5555 4444", "4444"],
    ["2223003122003222", "3222"],
    ["3782 822463 10005", "0005"],
    ["378282246310005", "0005"],
    ["3782 8224 6310 005", "0005"],
    ["6011111111111117", "1117"],
    ["3622 720627 1667", "1667"],
    ["3566002020360505", "0505"],
    ["6205 5000 0000 0000 004", "0004"],
    ["6759649826438453", "8453"],
  ])("is masked for every network: %s", (number, lastFour) => {
    expect(maskCards(`It is ${number}.`)).toBe(`It is [card ending ${lastFour}].`);
  });

  it.each([
    ["card4111111111111111", `card${VISA}`],
    ["My Visa is 4222222222222", "My Visa is [card ending 2222]"],
    ["I paid for the order with 4111111111111111", `I paid for the order with ${VISA}`],
    ["Where is my order? 4111111111111111 was charged.", `Where is my order? ${VISA} was charged.`],
    ["The card for my order: 4111 1111 1111 1111", `The card for my order: ${VISA}`],
    ["4111111111111111.0", `${VISA}.0`],
    ["Refund my order, 4111 1111 1111 1111", `Refund my order, ${VISA}`],
    ["Order 4417 4111111111111111", `Order 4417 ${VISA}`],
    ["Order 4417\n4111 1111 1111 1111", `Order 4417\n${VISA}`],
    ["Order 4417 4111 1111 1111 1111", `Order 4417 ${VISA}`],
    ["The card I used for that order is 4111111111111111", `The card I used for that order is ${VISA}`],
    ["I used this for the transaction: 4111 1111 1111 1111", `I used this for the transaction: ${VISA}`],
    ["2026-12-01 4111 1111 1111 1111 12.50", `2026-12-01 ${VISA} 12.50`],
    ["2026_4111111111111111_1.pdf", `2026_${VISA}_1.pdf`],
    ["4111 1111 1111 1111 5555 5555 5555 4444", `${VISA} [card ending 4444]`],
    ["4111111111111111\n5555555555554444", `${VISA}\n[card ending 4444]`],
    ["1. 4111 1111 1111 1111\n2. 5555 5555 5555 4444", `1. ${VISA}\n2. [card ending 4444]`],
    ["カード番号は4111111111111111です", `カード番号は${VISA}です`],
    ["receipt_4111111111111111.pdf", `receipt_${VISA}.pdf`],
    ["scan-4111-1111-1111-1111.png", `scan-${VISA}.png`],
    ["Charged 4111111111111111 250 dollars", `Charged ${VISA} 250 dollars`],
    ["4111111111111111, 125.50 too much", `${VISA}, 125.50 too much`],
    ["4111111111111111 zip code 1010, order 4417", `${VISA} zip code 1010, order 4417`],
    ["4111111111111111, I want my money back. 250 was taken", `${VISA}, I want my money back. 250 was taken`],
  ])("is found in %j", (text, masked) => expect(maskCards(text)).toBe(masked));
});

it.each([
  "Invoice %s",
  "My order number is #%s.",
  "Tracking number:\n%s",
  "Bestellnummer: %s",
  '{"orderId": %s}',
  "ORD-%s",
  "https://pay.example/?n=%s",
  "Order ID,Amount\n%s,250",
])("masks a card's form whatever it is called, unless the shop declares it: %j", (form) => {
  for (const number of ["4111111111111111", "4111 1111 1111 1111"]) {
    const text = form.replace("%s", number);
    expect(maskCards(text)).toBe(form.replace("%s", VISA));
    expect(maskCards(`${text} ${text} 5555555555554444`, /^41\d{14}$/g)).toBe(
      `${text} ${text} [card ending 4444]`,
    );
  }
});

describe("a security code", () => {
  it.each([
    ["4111 1111 1111 1111 exp 12/28 CVV: 123", `${VISA} exp 12/28 CVV: ${CODE}`],
    ["4111 1111 1111 1111 12/28 123", `${VISA} 12/28 ${CODE}`],
    ["4111 1111 1111 1111 12 28 123", `${VISA} 12 28 ${CODE}`],
    ["4111 1111 1111 1111 123", `${VISA} ${CODE}`],
    ["4111 1111 1111 1111 123 12/28", `${VISA} ${CODE} 12/28`],
    ["4111111111111111, 123, 12/28", `${VISA}, ${CODE}, 12/28`],
    ["4111111111111111|12|2028|123", `${VISA}|12|2028|${CODE}`],
    ["4111111111111111\nexpires 12/2028\n123", `${VISA}\nexpires 12/2028\n${CODE}`],
    ["4111111111111111\nAda Lovelace\n12/28\n123", `${VISA}\nAda Lovelace\n12/28\n${CODE}`],
    ["378282246310005 04/29 1234", `[card ending 0005] 04/29 ${CODE}`],
    [
      "Security code is 123 and the number 4111111111111111",
      `Security code is ${CODE} and the number ${VISA}`,
    ],
    ["4111111111111111, the 3 digits on the back are 123.", `${VISA}, the 3 digits on the back are ${CODE}.`],
    ["4111111111111111 and 123 is the cvc", `${VISA} and ${CODE} is the cvc`],
    ["Karte 4111111111111111, Prüfnummer 123", `Karte ${VISA}, Prüfnummer ${CODE}`],
    ["London SW19 4111 1111 1111 1111", `London SW19 ${VISA}`],
    ["oh and the cvv2 is 123", `oh and the cvv2 is ${CODE}`],
  ])("is masked in %j", (text, masked) => {
    expect(maskCards(text)).toBe(masked);
    expect(maskCards(masked)).toBe(masked);
  });
});

describe("any other number", () => {
  it.each([
    "4111 1111 1111 1112",
    "IMEI 490154203237518",
    "490154203237518",
    "35-209900-176148-1",
    `The SIM card is in ${checked("35693803564380")}`,
    `It says ${checked("402123456712345").replace(/(...)(.{7})/, "$1-$2-")}`,
    `Call +${checked("491511234567")}`,
    "9400 4111 1111 1111 1111 00",
    inFours(`${checked("420123459400111")}89922319742849`),
    "My card was charged, but 9400 4111 1111 1111 1111 00 has not moved",
    "Not to my card but to DE95 4111 1111 1111 1111 00",
    "ES14 2100 4111 1111 1111 1111",
    "DE95 4111 1111 1111 1111 00",
    "0.4111111111111111",
    "4111.111111111111",
    "41111111-1111-1111-8111-111111111111",
    checked("170406720000000"),
    "The security code for the gate is 1234",
    "The card ending 1111 was charged 250.",
  ])("stays as it is: %j", (text) => expect(maskCards(text)).toBe(text));
});

describe("a table", () => {
  it.each([",", ", ", ";", "\t"])("loses its cards and their codes, with %j between cells", (separator) => {
    const table = (card, code) =>
      [
        ["Payments in May", "", "", "", "", ""],
        ["Order ID", "Customer", "Card", "Amount", "Security code", "Note"],
        ["A-17", '"Lovelace, Ada"', card, "250.00", code, `or ${card}`],
      ]
        .map((row) => row.join(separator))
        .join("\r\n");
    expect(maskCards(table("4111111111111111", "123"))).toBe(table(VISA, CODE));
  });
});

it("masks the strings, numbers and keys of data, but not the shop's own", () => {
  expect(
    maskData(
      {
        orderId: "5555555555554444",
        order: { id: 5555555555554444, note: "Paid by 4111111111111111" },
        payment: { number: 4111111111111111, security_code: 123, total: 250 },
        tried: ["4111 1111 1111 1111 12/28 123"],
        "4111111111111111": true,
        cvv: "123",
        door: { code: "1234", open: null },
      },
      /^5555/,
    ),
  ).toEqual({
    orderId: "5555555555554444",
    order: { id: 5555555555554444, note: `Paid by ${VISA}` },
    payment: { number: VISA, security_code: CODE, total: 250 },
    tried: [`${VISA} 12/28 ${CODE}`],
    [VISA]: true,
    cvv: CODE,
    door: { code: "1234", open: null },
  });
});

it("refuses a file of nothing but cards, which would take a Worker's memory to mask", () => {
  expect(() => maskCards("4111111111111111\n".repeat(80_000))).toThrow("too many card numbers");
});
