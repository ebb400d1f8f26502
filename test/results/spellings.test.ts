// One table, written in many ways, must give one answer. The expected figures come from integers of cents.
import { expect, it } from "vitest";
import { ask, previewOf } from "./asking.ts";
import { random, times } from "./documents.ts";

const SEEDS = 300;
const NAMES = ["Order", "Payee", "Date", "Amount"];
const PAYEES = ["Shell", 'Bo "B&B" Inn', "Müller, Zoë", "Aldi; Süd", "Total Wine", "<Post>", "a|b"];

const spelled = (locale: string, options: Intl.NumberFormatOptions) => {
  const format = new Intl.NumberFormat(locale, { minimumFractionDigits: 2, ...options });
  return (cents: number) => format.format(cents / 100);
};
const AMOUNTS = [
  (cents: number) => cents / 100,
  spelled("en-US", { style: "currency", currency: "USD", currencySign: "accounting" }),
  ...[
    "en-US",
    "en-IN",
    "de-DE",
    "de-CH",
    "fr-FR",
    "nl-NL",
    "sv-SE",
    "pt-BR",
    "ru-RU",
    "pl-PL",
    "ja-JP",
  ].flatMap((locale) => [
    spelled(locale, {}),
    spelled(locale, { useGrouping: false }),
    spelled(locale, { style: "currency", currency: "EUR" }),
    spelled(locale, { style: "currency", currency: "BRL", currencyDisplay: "code" }),
  ]),
];
const DATES = [
  (date: Date) => date.toISOString(),
  (date: Date) => date.toUTCString(),
  (date: Date) => date.getTime() / 1000,
  ...["en-US", "en-GB", "de-DE", "fr-FR", "es-ES", "it-IT", "nl-NL", "ru-RU"].flatMap((locale) =>
    [
      { dateStyle: "short" },
      { dateStyle: "medium" },
      { dateStyle: "long" },
      { dateStyle: "short", timeStyle: "short" },
    ].map((style) => new Intl.DateTimeFormat(locale, { ...style, timeZone: "UTC" }).format),
  ),
];

type Dice = ReturnType<typeof random>;
const escaped = (cell: unknown) => String(cell).replace(/[<>&"'ü]/g, (char) => `&#${char.charCodeAt(0)};`);
const records = (rows: unknown[][]) =>
  rows.map((row) => Object.fromEntries(NAMES.map((name, at) => [name, row[at]])));

const FORMATS = {
  csv(rows: unknown[][], total: unknown, { pick }: Dice) {
    const [delimiter, quotesAll] = [pick([",", ";", "\t", "|"]), pick([true, false])];
    const cell = (value: unknown) =>
      quotesAll || `${value}`.includes(delimiter) || `${value}`.includes('"')
        ? `"${`${value}`.replaceAll('"', '""')}"`
        : value;
    const above = pick([
      [],
      [["Statement"], []],
      [["Account", "DE02 1203"], ["Holder:", "Ada"], []],
      [["Card statement", "", "", ""]],
    ]);
    const below = pick([
      [],
      [NAMES],
      [["Total", "", "", total]],
      [[], ["", "", "Summe", total]],
      [[], ["End of report"]],
    ]);
    const text = [...above, NAMES, ...rows, ...below]
      .map((row) => row.map(cell).join(delimiter))
      .join(pick(["\n", "\r\n", "\r"]));
    return pick(["", "\ufeff", `sep=${delimiter}\n`]) + text + pick(["", "\n"]);
  },
  json: (rows: unknown[][], _: unknown, { pick }: Dice) => JSON.stringify(records(rows), null, pick([0, 2])),
  ndjson: (rows: unknown[][]) =>
    records(rows)
      .map((row) => JSON.stringify(row))
      .join("\n"),
  xml(rows: unknown[][], total: unknown, { pick }: Dice) {
    const write = pick([
      (row: unknown[]) => `<Row ${NAMES.map((name, at) => `${name}='${escaped(row[at])}'`).join(" ")}/>`,
      (row: unknown[]) =>
        `<s:Row>${NAMES.map((name, at) => `<s:${name}><![CDATA[${row[at]}]]></s:${name}>`).join("\n")}</s:Row>`,
    ]);
    return `<?xml version="1.0"?><Doc><Sum><Amount>${total}</Amount></Sum>${rows.map(write).join("")}</Doc>`;
  },
  html(rows: unknown[][], total: unknown, { pick }: Dice) {
    const line = (row: unknown[], tag = "td") =>
      `<tr>${row.map((cell) => `<${tag}>${escaped(cell)}</${tag}>`).join("")}</tr>`;
    const foot = pick([
      "",
      `<tfoot>${line(["", "", "", total])}</tfoot>`,
      `<tr><td colspan=3>Total<td>${total}`,
    ]);
    return `<html><h1>Statement</h1><table>${line(NAMES, "th")}${rows.map((row) => line(row)).join("\n")}${foot}</table></html>`;
  },
};

it("gives the same figures for a table however it is written", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const dice = random(seed * 7_919);
    const { int, pick } = dice;
    // The first day is past the twelfth, since a table that never shows its order of day and month has no one answer.
    const payments = times(int(3, 25), (n) => ({
      id: `ORD-${100 + n}`,
      payee: pick(PAYEES),
      date: new Date(Date.UTC(2026, int(0, 11), n === 0 ? int(13, 28) : int(1, 28), int(0, 23))),
      cents: pick([1, 1, -1]) * (int(1, pick([90, 9_000, 400_000])) * 32 + n),
    }));
    const all = payments.map(({ cents }) => cents);
    const sum = all.reduce((a, b) => a + b);
    const [amount, date, format] = [
      pick(AMOUNTS),
      pick(DATES),
      pick([...Object.values(FORMATS), FORMATS.csv, FORMATS.csv]),
    ];
    const text = format(
      payments.map((each) => [each.id, each.payee, date(each.date), amount(each.cents)]),
      amount(sum),
      dice,
    );

    const query =
      "[length(@), sum([].amount), min([].amount), max_by(@, &amount).order, length([?amount > 50]), [?date >= '2026-07-01'].order, [].payee]";
    expect(await ask(text, query).catch(String), `seed ${seed}: ${text}`).toEqual([
      payments.length,
      sum / 100,
      Math.min(...all) / 100,
      payments[all.indexOf(Math.max(...all))].id,
      all.filter((cents) => cents > 5_000).length,
      payments.filter((each) => each.date.getUTCMonth() >= 6).map(({ id }) => id),
      payments.map(({ payee }) => payee),
    ]);
    // Very short JSON is shown whole.
    if (text.length > 800) expect(previewOf(text).rows, `seed ${seed}`).toBe(payments.length);
  }
});
