import { describe, expect, it } from "vitest";
import { POINTER_TOKENS, pointerTo } from "../../src/results/preview/pointer.ts";
import { estimateTokens } from "../../src/window/tokens.ts";
import { asciiJson, ODD_SKU, orderLines, random, times } from "./documents.ts";

function pointer(document: unknown, options?: { preview: unknown }) {
  const text = pointerTo("r12", typeof document === "string" ? document : JSON.stringify(document), options);
  expect(estimateTokens(text)).toBeLessThanOrEqual(POINTER_TOKENS);
  expect(JSON.parse(text)).toMatchObject({ ref: "r12", next_cursor: "0" });
  expect(text).not.toMatch(/\\ud[89a-f]/);
  return text;
}

type Lines = ReturnType<typeof orderLines>;
const fieldsOf = (line: object, write: (key: string, value: unknown) => string) =>
  Object.entries(line)
    .flatMap(([key, value]) => (value === undefined ? [] : write(key, value)))
    .join("");
const LAYOUTS: Record<string, (lines: Lines) => unknown> = {
  "an order": (lines) => ({ order_id: "4417", lines, total_cents: 99 }),
  "a bare array": (lines) => lines,
  "indented JSON": (lines) => `\ufeff${JSON.stringify({ data: { order: { lines } } }, null, 2)}\n`,
  NDJSON: (lines) => lines.map((line) => JSON.stringify(line)).join("\r\n"),
  "a map by id": (lines) => Object.fromEntries(lines.map(({ sku, ...line }) => [sku, line])),
  "arrays in rows": (lines) => times(53, (n) => ({ carton: n, lines: lines.slice(n * 4, n * 4 + 4) })),
  "two shipments": (lines) => [{ lines: lines.slice(0, 100) }, { lines: lines.slice(100) }],
  "JSON in a string": (lines) => ({ type: "text", text: JSON.stringify(lines) }),
  "the last of many fields": (lines) => ({ ...Object.fromEntries(times(90, (n) => [`f${n}`, n])), lines }),
  CSV: (lines) =>
    [Object.keys(lines[0] ?? {}), ...lines.map(Object.values)].map((row) => row.join(",")).join("\n"),
  "CSV with line breaks in its cells": (lines) =>
    [
      ["to", ...Object.keys(lines[0] ?? {})],
      ...lines.map((line) => ['"1 Mill Rd,\nDerby"', ...Object.values(line)]),
    ].join("\r\n"),
  "one line of XML": (lines) =>
    `<?xml version="1.0"?><order>${lines.map((line) => `<item>${fieldsOf(line, (key, value) => `<${key}>${value}</${key}>`)}</item>`).join("")}</order>`,
  "an HTML table": (lines) =>
    `<html><body><table>${lines.map((line) => `<tr>${fieldsOf(line, (_, value) => `<td>${value}</td>`)}</tr>`).join("\n")}</table></body></html>`,
};
const ODDITIES: Record<string, Record<string, unknown>> = {
  "a rare value": { status: "damaged" },
  "a rare key": { claim: "C-118" },
  "a missing key": { depot: undefined },
  "a null": { price_cents: null },
  "an outlier": { price_cents: 480_000 },
  "a negative amount": { price_cents: -700 },
  "a rare word": { remark: "left at door crushed" },
  "a short delivery": { ordered: 5, received: 4 },
};

describe.each(Object.entries(LAYOUTS))("in %s", (_, layout) => {
  it.each(Object.entries(ODDITIES))("shows the one line of 212 that has %s", (_, odd) => {
    for (const seed of [1, 2]) expect(pointer(layout(orderLines(odd, seed)))).toContain(ODD_SKU);
  });
});

it("gives an order's own fields, its size, its first rows and its counts", () => {
  const { preview } = JSON.parse(pointer(LAYOUTS["an order"]?.(orderLines({ status: "damaged" }))));
  expect(preview).toMatchObject({ order_id: "4417", total_cents: 99, lines: { rows: 212 } });
  expect(preview.lines.first.map((row: unknown[]) => row[preview.lines.columns.indexOf("line")])).toEqual([
    1, 2, 3,
  ]);
  expect(preview.lines.counts.status).toEqual({ delivered: 211, damaged: 1 });
  expect(Object.keys(preview.lines.rare)).toEqual(["[137]"]);
});

it("calls no row rare when none is", () => {
  for (let seed = 1; seed <= 20; seed++) expect(pointer(orderLines({}, seed))).not.toContain('"rare"');
});

it("keeps the odd field of a row with eighty of them", () => {
  const row = (n: number) => times(80, (f) => [`field_${f}`, n === 60 && f === 71 ? "torn" : "fine"]);
  expect(pointer(times(100, (n) => Object.fromEntries(row(n))))).toContain('"field_71":"torn"');
});

it("shows the head, the tail and the rare lines of a log", () => {
  const { int, pick } = random(3);
  const log = times(
    3_000,
    (n) => `10:${int(10, 59)}:00 INFO ${pick(["scan", "sort"])} parcel ${n} 200 took=${int(5, 60)}ms`,
  );
  log[900] = "10:15:00 ERROR belt jammed at parcel 900";
  log[1_500] = "10:25:00 INFO scan parcel 1500 503 took=20ms";
  log[2_100] = "10:35:00 INFO sort parcel 2100 200 took=90000ms";
  const { preview } = JSON.parse(pointer(`${log.join("\n")}\n`));
  expect(preview).toMatchObject({ lines: 3_000, head: log.slice(0, 3).join("\n"), tail: log.at(-1) });
  expect(preview.rare).toEqual({ "line 901": log[900], "line 1501": log[1_500], "line 2101": log[2_100] });
});

it("gives the size of each table in a document of several with bulky rows", () => {
  const table = (count: number) => times(count, (n) => ({ id: n, lines: orderLines({}, n, 6) }));
  expect(
    JSON.parse(pointer({ open: table(30), shipped: table(50), returned: table(9) })).preview,
  ).toMatchObject({
    open: { rows: 30, first: expect.any(Array) },
    shipped: { rows: 50 },
    returned: { rows: 9 },
  });
});

it("shows the whole record of a rare line in indented text", () => {
  const yaml = times(400, (n) => `- sku: S-${n}\n  qty: 2\n  state: ${n === 137 ? "damaged" : "delivered"}`);
  expect(Object.values(JSON.parse(pointer(yaml.join("\n"))).preview.rare)).toEqual([yaml[137]]);
});

it("shows what a page says, and not its styles", () => {
  const sections = times(
    9,
    (n) => `<h2 id="s${n}">Part ${n}</h2><p>${"Ask us &amp; wait. ".repeat(150)}</p>`,
  );
  const page = `<!DOCTYPE html><html><head><title>Returns</title><style>${"p{margin:0}".repeat(400)}</style></head><body>${sections.join("")}</body></html>`;
  const { preview } = JSON.parse(pointer(page));
  expect(preview.head).toMatch(/^Returns\n## Part 0\nAsk us & wait/);
  expect(preview.headings).toEqual(times(9, (n) => `## Part ${n}`));
});

it.each([
  [
    "a list that counts past Roman numerals",
    `<div><ol type="I" start="10000"><li>lamp</ol>${" and".repeat(9_000)}`,
  ],
  ["very long tag names", `<${"p".repeat(39_000)} is="lamp"/>`.repeat(6)],
])("previews markup with %s", (_, text) => {
  expect(pointer(text)).toContain("lamp");
});

it("spends a wide row on the columns that differ, and tells the others once", () => {
  const unused = Object.fromEntries(times(40, (f) => [`unused_${f}`, null]));
  const { preview } = JSON.parse(
    pointer(times(90, (n) => ({ ...unused, currency: "eur", id: `ch_${n}`, to: `T${n}` }))),
  );
  expect(preview).toMatchObject({ columns: ["id", "to"], in_every_row: { currency: "eur" } });
});

it("lists the headings of an article", () => {
  const article = ["# Policy", "## Returns", "## Refunds"].join(`\n${"Ask us first. ".repeat(200)}\n`);
  expect(JSON.parse(pointer(article)).preview.headings).toEqual(["# Policy", "## Returns", "## Refunds"]);
});

it.each([
  [
    "an article with a table in it",
    "# Fees\nWe charge these.\n\n| Item | Fee |\n|---|---|\n| Card | $5 |\n| Limit | $900 |\n\nAsk us.",
  ],
  ["a list with amounts", "## Limits\n- Keep $10,000 in it\n- Send at most $5,000\n- Take out $1,000"],
  ["sentences with commas", times(90, (n) => `Dear team, my order ${n} is late.`).join("\n")],
])("reads %s as text, and adds nothing up", (_, text) => {
  expect(JSON.parse(pointer(text)).preview).toMatchObject({ lines: text.split("\n").length });
});

it("keeps every digit of a long id", () => {
  const text = `[${times(300, (n) => `{"id":9007199254740993${n},"state":"open"}`).join()}]`;
  expect(pointer(text)).toContain("90071992547409931");
});

it("spells out escaped Russian", () => {
  expect(pointer(asciiJson(orderLines({ status: "повреждён" })))).toContain("повреждён");
});

it.each<[string, unknown]>([
  ["nothing", ""],
  ["only white space", " \n".repeat(20_000)],
  ["one long line of Chinese", "订单损坏".repeat(20_000)],
  ["emoji", { note: "📦".repeat(30_000) }],
  ["control characters", "\u0001\u0002".repeat(20_000)],
  ["20,000 nested arrays", "[".repeat(20_000) + "]".repeat(20_000)],
  ["5,000 nested objects", `${'{"a":'.repeat(5_000)}1${"}".repeat(5_000)}`],
  ["5,000 fields", Object.fromEntries(times(5_000, (n) => [`setting_${n}`, n % 2 === 0]))],
  ["enormous keys", Object.fromEntries(times(9, (n) => [`${n}键`.repeat(5_000), { n }]))],
  ["thirty tables", Object.fromEntries(times(30, (n) => [`t${n}`, orderLines({}, n, 20 + n)]))],
  ["an enormous number", "7".repeat(50_000)],
  ["JSON that was cut off", JSON.stringify(orderLines()).slice(0, -40)],
  ["a log that opens with a bracket", "[2026-12-31 10:00] started\n".repeat(900)],
])("stays within its budget for %s", (_, document) => {
  pointer(document);
});

it("shows a tool's own preview, and bounds it too", () => {
  const lines = orderLines({ status: "damaged" });
  expect(JSON.parse(pointer(lines, { preview: { damaged: [138] } })).preview).toEqual({ damaged: [138] });
  expect(pointer("x", { preview: lines })).toContain(ODD_SKU);
});

describe("the rows that the conversation names", () => {
  const lines = orderLines({ status: "damaged" });
  // Each word is common, and only this row has both.
  for (const line of lines) line.name = line.name.replace("Oak lamp", "Oak stool");
  lines[60].name = "Oak lamp";

  it.each(Object.entries(LAYOUTS))("are shown in %s", (_, layout) => {
    expect(pointer(layout(lines))).not.toContain("SKU-10420");
    for (const about of ["Where is sku-10420?", "It is 10420, I think", "My oak lamp is late"])
      expect(pointer(layout(lines), { about }), about).toContain("SKU-10420");
  });

  it("are shown with all their fields, however wide the table is", () => {
    const row = (n: number) => ({
      id: `K${1_000 + n}`,
      ...Object.fromEntries(times(20, (f) => [`bay_${f}`, (n * f) % 97])),
      last: `end-${n}`,
    });
    for (const n of [1, 60])
      expect(pointer(times(90, row), { about: `K${1_000 + n}` })).toContain(`"end-${n}"`);
  });

  it("are none when the words are in many rows or in none", () => {
    expect(pointer(lines, { about: "Hello, 2 of my 3 things were not delivered to Leeds" })).not.toContain(
      "mentioned",
    );
  });

  it("are found by an amount in another spelling, and in a log", () => {
    const payments = times(300, (n) => `P-${n};${1_000 + n * 3},90`);
    expect(pointer(`id;Betrag\n${payments.join("\n")}`, { about: "I paid €1,450.90" })).toContain("P-150");
    const log = times(900, (n) => `scanned parcel PX${7_000 + n} at the depot`).join("\n");
    expect(pointer(log, { about: "px7450 is lost" })).toContain('"line 451"');
  });
});

it("shows the keys of nested rows, however little room there is", () => {
  const wide = Object.fromEntries(times(9, (f) => [`field_${f}`, `some words ${f}`]));
  const orders = times(80, (n) => ({
    id: n,
    shipment: { parcels: [{ items: orderLines({}, n, 4) }] },
    ...wide,
  }));
  expect(pointer(orders)).toMatch(/sku.*ordered.*price_cents/);
});

it("names a field that the first rows lack, however many rows have it", () => {
  const parcels = times(249, (n) => ({
    id: `P${n}`,
    to: { town: "Cork", ...(n > 8 && { eircode: `T${n}` }) },
    ...(n > 8 && { refund: n }),
  }));
  expect(pointer(parcels)).toMatch(/eircode\(in 240\).*refund\(in 240\)/);
});

it("shows a wide record's plain values before its parts, and names the parts that it leaves out", () => {
  const address = Object.fromEntries(times(13, (f) => [`line_${f}`, `some words for line ${f}`]));
  const addresses = Object.fromEntries(times(14, (n) => [`address_${n}`, address]));
  const shown = pointer({ id: "shp_1", ...addresses, label: "QUJD".repeat(3_000), state: "returned" });
  for (const word of ['"state":"returned"', ...Object.keys(addresses)]) expect(shown).toContain(word);
});

it("shows an export's rows as its own lines, and adds nothing up", () => {
  const rows = times(300, (n) => `P-${n};"Müller; Zoë";1,50`);
  const shown = pointer(["Id;Name;Betrag", ...rows].join("\n"));
  expect(JSON.parse(shown).preview).toEqual({
    rows: 300,
    columns: ["Id", "Name", "Betrag"],
    first: rows.slice(0, 3),
  });
});
