import { search as jmespath } from "@jmespath-community/jmespath";
import { describe, expect, it } from "vitest";
import { ToolError } from "../../src/core/errors.ts";
import { pointerTo } from "../../src/results/preview/pointer.ts";
import { contains } from "../../src/results/read/quote.ts";
import { type ReadRequest, readResult } from "../../src/results/read/read.ts";
import { type Source, textSource } from "../../src/results/read/source.ts";
import { estimateTokens } from "../../src/window/tokens.ts";
import { asciiJson, ODD_SKU, orderLines, times } from "./documents.ts";

const order = { order_id: "4417", lines: orderLines({ status: "damaged", remark: 'Коробка "помята", всё' }) };
const orderText = JSON.stringify(order);

const read = async (text: string, request: ReadRequest) =>
  JSON.parse(await readResult(textSource(text), request, 2_000));

/** Follows the cursor, and nothing but the cursor, to the end. */
async function allPages(source: Source, first: ReadRequest, pageTokens: number) {
  const contents: string[] = [];
  for (let request = first; ; ) {
    const text = await readResult(source, request, pageTokens);
    expect(estimateTokens(text)).toBeLessThanOrEqual(pageTokens);
    const page = JSON.parse(text);
    expect(page.content.isWellFormed()).toBe(true);
    contents.push(page.content);
    if (page.next_cursor === null) return contents;
    request = { cursor: page.next_cursor };
  }
}

/** Arrives a few bytes at a time, cutting through characters as a network does. */
function trickling(text: string, chunkBytes: number): Source {
  const bytes = new TextEncoder().encode(text);
  const pieces = times(Math.ceil(bytes.length / chunkBytes), (n) =>
    bytes.slice(n * chunkBytes, (n + 1) * chunkBytes),
  );
  return { bytes: bytes.length, stream: async () => ReadableStream.from(pieces) };
}

describe("pages", () => {
  it.each([
    ["one line of JSON", orderText],
    ["mixed scripts and byte order marks", '\ufeffё📦订"\\\n\u0001'.repeat(2_000)],
    ["spaces", " ".repeat(9_000)],
    ["nothing", ""],
  ])("of %s join up to the original", async (_, text) => {
    for (const pageTokens of [101, 2_000]) {
      expect((await allPages(textSource(text), {}, pageTokens)).join("")).toBe(text);
    }
  });

  it("read only their own range", async () => {
    const source = textSource(orderText);
    const ranges: unknown[] = [];
    const stream: Source["stream"] = (...range) => {
      ranges.push(range);
      return source.stream(...range);
    };
    await readResult({ ...source, stream }, { cursor: "9000", search: "", query: "" }, 500);
    expect(ranges).toEqual([[9_000, expect.toSatisfy((bytes) => bytes <= 2_000)]]);
  });

  it.each(["next", "-1", "1", "999", "5:query:@"])("refuse the cursor %s", async (cursor) => {
    const reading = read("ёж", { cursor });
    await expect(reading).rejects.toThrow(/next_cursor/);
    await expect(reading).rejects.toBeInstanceOf(ToolError);
  });
});

describe("search", () => {
  const row = `lines[137]: ${JSON.stringify(order.lines[137])}`;

  it.each(["DAMAGED", "коробка", '"помята", все', '"status": "damaged"', `damaged ${ODD_SKU}`])(
    "for %s gives the whole row and its path, however the JSON is written",
    async (search) => {
      for (const text of [orderText, JSON.stringify(order, null, 2), asciiJson(order)]) {
        expect(await read(text, { search })).toMatchObject({ content: row, matches: 1, next_cursor: null });
      }
    },
  );

  it("gives the row under a matching key", async () => {
    const text = JSON.stringify({
      items: Object.fromEntries(order.lines.map(({ sku, line }) => [sku, { line }])),
    });
    expect((await read(text, { search: "10959" })).content).toBe(`items."${ODD_SKU}": {"line":138}`);
  });

  it("gives a line of text with its number and its neighbours", async () => {
    const log = times(5_000, (n) => (n === 4_000 ? "包裹已损坏 (a+b)*" : `scan ${n}`)).join("\r\n");
    expect((await read(log, { search: "损坏 (A+b)*" })).content).toBe(
      "line 4001: 包裹已损坏 (a+b)*\n  above: scan 3999\n  below: scan 4001",
    );
  });

  it.each([
    ["YAML", "\n", (n, state) => `  - sku: S-${n}\n    name: lamp\n    qty: 2\n    state: ${state}`],
    ["paragraphs", "\n\n", (n, state) => `Sku: S-${n}\nName: lamp\nQty: 2\nState: ${state}`],
  ])("gives the whole record in %s, and nothing of the next", async (_, gap, record) => {
    const records = times(300, (n) => record(n, n === 137 ? "damaged" : "delivered"));
    for (const search of ["damaged", "S-137", "lamp damaged"]) {
      const { content } = await read(`lines:${gap}${records.join(gap)}`, { search });
      expect(content.replace(/^line \d+: /, "")).toBe(records[137]);
    }
  });

  it.each(["muller", "MÜLLER", "istanbul", "o'neil", "Zoë"])("for %s overlooks accents", async (search) => {
    const people = [{ name: "Zoe Müller-O’Neil", city: "İstanbul" }];
    for (const text of [JSON.stringify(people), asciiJson(people)]) {
      expect((await read(text, { search })).matches).toBe(1);
    }
  });

  it("gives an excerpt of a very long string", async () => {
    const text = JSON.stringify({ body: `${"lorem ".repeat(30_000)}code Z-9 ${"ipsum ".repeat(9_000)}` });
    expect((await read(text, { search: "z-9" })).content).toMatch(
      /^body, line 1: ….{100,400}Z-9.{200,500}…$/,
    );
  });

  it("pages through every matching row once, wherever the stream is cut", async () => {
    const lines = orderLines({}, 4, 600).map((line) => ({ ...line, name: "ёлка ёлка" }));
    const source = trickling(lines.map((line) => JSON.stringify(line)).join("\n"), 997);
    const found = (await allPages(source, { search: "ЁЛКА" }, 3_000)).flatMap((page) => page.split("\n"));
    expect(found.map((match) => JSON.parse(match.slice(match.indexOf("{"))))).toEqual(lines);
  });

  it("starts from the top when given a page's cursor", async () => {
    expect((await read(orderText, { search: "SKU-10000", cursor: "9000" })).matches).toBe(1);
  });

  it("gives up at once on a long Russian phrase that almost matches", async () => {
    const phrase = "посылка пришла вовремя и совершенно целой, спасибо большое вашему водителю";
    expect((await read(`${phrase} Ивану`, { search: `${phrase} Петру` })).matches).toBe(0);
  });

  it("stops counting a search that matches everywhere", async () => {
    expect(await read("ok\n".repeat(5_000), { search: "ok" })).toMatchObject({
      matches: "over 1000",
      next_cursor: "20:search:ok",
    });
  });

  it("says when nothing matches", async () => {
    expect(await read(orderText, { search: ".*" })).toMatchObject({
      content: "",
      matches: 0,
      next_cursor: null,
    });
  });
});

describe("query", () => {
  const large = {
    lines: orderLines({ status: "damaged" }, 2, 2_000),
    stock: Object.fromEntries(times(15_000, (n) => [`k${n}`, { bins: [n, n % 3] }])),
  };
  const largeSource = textSource(JSON.stringify(large));

  it.each([
    "lines[?status=='damaged']",
    "lines[?ordered > `8`].sku | [-1]",
    "lines[1990:].{s: sku, n: line}",
    "lines[::-700].line",
    "{n: length(lines), sum: sum(lines[*].price_cents), none: stock.missing.bins}",
    "[length(lines[?depot=='Derby']) > `5`, lines[5000]]",
    "max_by(lines, &price_cents).sku",
    "stock.*.bins[] | length(@)",
    "length(stock.*.bins[] | [?@ == `0`])",
    "keys(stock)[14000]",
    "lines[?line == $.stock.k7.bins[0]].sku",
    "let $n = `9` in lines[?line == $n].sku",
  ])("%s on a document walked row by row agrees with the library", async (query) => {
    const pages = await allPages(largeSource, { query }, 100_000);
    expect(pages.join("")).toBe(JSON.stringify(jmespath(large, query)));
  });

  const payments = [
    { id: "4417", on: "2026-10-30", amount: "9.50", tries: 1, paid: true, memo: "" },
    {
      id: "4418",
      on: "2026-11-02",
      amount: "120.00",
      tries: 12,
      paid: false,
      memo: 'Late, said "Bo"\ntwice',
    },
    { id: "4419", on: "", amount: "", tries: 3, paid: true, memo: "gift" },
  ];
  const cell = (value: unknown) =>
    /[,"]/.test(`${value}`) ? `"${`${value}`.replaceAll('"', '""')}"` : value;
  const csv = `\ufeff${[Object.keys(payments[0]), ...payments.map(Object.values)].map((row) => row.map(cell)).join("\r\n")}\r\n`;

  it.each([
    ["[?on < '2026-11-01'].id", ["4417"]],
    ["[?amount > `10`].id", ["4418"]],
    ["[?tries > 2.5 && tries != '12'].id", ["4419"]],
    ["[?id == `4418`].memo", [payments[1].memo]],
    ["[?id = '4418'].id", ["4418"]],
    ["[?paid == false].id", ["4418"]],
    ['[?memo != "gift"].id', ["4417", "4418"]],
    ['[?"id" == "id"] | length(@)', 3],
    ["[?contains(memo, \"Late\") || contains(on, 'x = 1')].id", ["4418"]],
    ["sum([].amount)", 129.5],
    ["max_by(@, &amount).id", "4418"],
    ["sort_by(@, &tries)[].id", ["4417", "4419", "4418"]],
    ["max([].on)", "2026-11-02"],
  ])("%s answers what was meant, in JSON and in CSV", async (query, meant) => {
    for (const text of [JSON.stringify(payments), csv]) {
      expect(JSON.parse((await read(text, { query })).content)).toEqual(meant);
    }
  });

  it("gives an outline of an answer that is too large, and says how to get less", async () => {
    const { content, note, next_cursor } = await read(orderText, { query: "lines[?ordered > 1]" });
    const rows = order.lines.filter(({ ordered }) => ordered > 1);
    expect(JSON.parse(content)).toMatchObject({ rows: rows.length, columns: Object.keys(rows[0]) });
    expect([note, next_cursor]).toEqual([expect.stringMatching(/only its outline.*\[0:20\]/), null]);
  });

  it("tells apart ids that differ beyond 2^53, in NDJSON", async () => {
    const text = '{"id":9007199254740992,"n":1}\n{"id":9007199254740993,"n":2}\n';
    expect((await read(text, { query: "[?id==`9007199254740993`]" })).content).toBe(
      '[{"id":"9007199254740993","n":2}]',
    );
  });

  it.each([
    [orderText, "lines[?", /not valid JMESPath/],
    [orderText, "sum(lines)", /Pick one of its fields/],
    [orderText, "join(lines)", /query failed/],
    [orderText, `@${"|[@,@]".repeat(40)}|to_string(@)`, /24 MB/],
    [orderText, "pad_left('a', `500000000`)", /24 MB/],
    ['{"lines":[1,2,]}', "lines", /malformed \(Unexpected token/],
    ["plain text", "lines", /Use search/],
  ])("explains a query that cannot be answered (%#)", async (text, query, message) => {
    await expect(read(text, { query })).rejects.toThrow(message);
  });
});

describe("a quote", () => {
  const text = asciiJson({
    pad: "x ".repeat(9_000),
    note: 'Водитель: "box was\nwet" at C:\\new',
    refund: 100,
  });

  it.each(['Водитель: "box was wet"', '\\"box was\\nwet\\"', '"refund": 100', "at C:\\new", "at C:\\\\new"])(
    "%s is found, though the stream cuts through it",
    async (quote) => expect(await contains(trickling(text, 61), quote)).toBe(true),
  );

  it.each(["box was dry", "BOX was", "box wet", '"refund": 1 00', "boxwas", "b.x", " ", ""])(
    "%j is not",
    async (quote) => expect(await contains(textSource(text), quote)).toBe(false),
  );

  it.each([
    ["refund of 490", "a refund of 4900", false],
    ["refund of 490", "a refund of 490.50", false],
    ["50 was refunded", "12.50 was refunded", false],
    ["50 was refunded", "-50 was refunded", false],
    ["refund of 490", "a refund of 4900, then a refund of 490.", true],
    ["118 was opened", "C-118 was opened", true],
    ["refund of 490", "a refund of 490", true],
  ])("%j against %j must hold its numbers whole", async (quote, said, found) => {
    for (const chunkBytes of [1, 7, 500]) {
      expect(await contains(trickling(`${"so ".repeat(40)}${said}`, chunkBytes), quote)).toBe(found);
    }
  });

  it("may be a long stretch of JSON", async () => {
    const quote = JSON.stringify(order.lines.slice(100, 140), null, 1).slice(1, -1);
    expect(await contains(textSource(orderText), quote)).toBe(true);
  });
});

it("reads large JSON as lines when its one fault is far inside", async () => {
  const rows = times(20_000, (n) => (n === 19_000 ? '{"id":oops}' : `{"id":"parcel-${n}"}`));
  const text = `{"rows":[${rows.join(",\n")}]}`;
  const read = (request: object) => readResult(textSource(text), request, 2_000);
  expect(JSON.parse(pointerTo("r1", text)).preview).toMatchObject({ lines: 20_000 });
  expect(await read({ search: "parcel-19500" })).toContain("line 19501");
  await expect(read({ query: "rows[0]" })).rejects.toThrow("is malformed");
});
