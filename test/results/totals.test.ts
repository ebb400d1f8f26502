// Which lines of an export are rows. None is removed on a hunch: where a line could be either, both figures are given.
import { describe, expect, it } from "vitest";
import { ask, previewOf, read } from "./asking.ts";
import { random, times } from "./documents.ts";

const lines = (...all: string[]) => all.join("\n");
const FIGURES = "[length(@), sum([].Amount), max([].Amount)]";
const ORDERS = ["Order,Amount", "A-1,10.00", "A-2,20.00"];
const html = (rows: string) => `<table><tr><th>Order<th>Item<th>Amount${rows}</table>`;
const TWO_ROWS = "<tr><td>A<td>a<td>10.00<tr><td>B<td>b<td>20.00";

/** The answer, and the one that the note gives for the other reading. */
async function bothWays(table: unknown, query: string) {
  const { content, note = "" } = await read(table, { query });
  return [content, /the answer is (\S+)\.(?: |$)/.exec(note)?.[1]].map((json) => json && JSON.parse(json));
}

describe("a line that is known to be no row", () => {
  it.each([
    ["Total,30", lines(...ORDERS, "Total,30.00")],
    ["Total,30", lines("Order,Amount", "Total,30.00", "A,10.00", "B,20.00")],
    ["Summe:", lines("Order;Amount", "A;10,00", "B;20,00", "", "Summe:;30,00")],
    ["2 orders", lines(...ORDERS, "Total (2 orders),30.00")],
    [
      "Subtotal",
      lines("Order,Amount", "A,10.00", "Subtotal,10.00", "B,20.00", "Subtotal,20.00", "Grand total,30.00"),
    ],
    ["Total for May", lines("Order,Item,Amount", "A,a,10.00", "B,b,20.00", "Total for May,,30.00")],
    ["Order,Amount", lines(...ORDERS, "Order,Amount")],
    ["Account", lines("Account:,12345", "", ...ORDERS)],
    [
      "**Total**",
      lines("| Id | Amount |", "|---|--:|", "| A | 10 |", "| B \\| C | **20** |", "| **Total** | **30** |"),
    ],
    ["All", html(`${TWO_ROWS}<tfoot><tr><td>All<td><td>30.00</tfoot>`)],
    ["99", html(`<tr hidden><td>T<td>t<td>99${TWO_ROWS}`)],
    ["2026-02-01", html(`<tr><td colspan=3>2026-02-01${TWO_ROWS}`)],
  ])("is not counted, and is named and can be found: %s (%#)", async (words, table) => {
    const { content, note } = await read(table, { query: FIGURES });
    expect(content).toBe("[2,30,20]");
    expect(note).toMatch(/^Not rows, and not counted/);
    expect(note).toContain(words);
    expect(previewOf(table)).toMatchObject({ rows: 2, outside: expect.stringContaining(words) });
    expect(await ask(table, "join(' ', outside)")).toContain(words);
    expect((await read(table, { search: words })).content).toContain(words);
  });
});

describe("a line that may be a total", () => {
  it.each([
    ["has no label", [...ORDERS, ",30.00"], 60, 30],
    ["has a label that is not known", ["Item,Amount", "Tea,1.20", "Jam,2.35", "Yhteensä,3.55"], 7.1, 3.55],
    ["has a label and does not add up", ["Item,Amount", "Tea,10", "Jam,20", "Total,33"], 63, 30],
    [
      "is a cent off",
      ["Item,Note,Amount", "Tea,a,10.33", "Jam,b,20.33", "Jumlah,,30.67", "Rye,d,1"],
      62.33,
      31.66,
    ],
    [
      "comes twice",
      ["Item,Amount", "Tea,10", "Jam,20", "Jumlah,30", "Oil,5", "Rye,15", "Jumlah,20"],
      100,
      50,
    ],
    [
      "lacks the date that rows have",
      ["Text,Date,Amount", "Alkusaldo,,500", "a,2026-01-02,10", "b,2026-01-03,25"],
      535,
      35,
    ],
    ["lacks the id that rows have", ["Order,Amount", "Opening balance,500", ...ORDERS.slice(1)], 530, 30],
    [
      "is the tax below a subtotal",
      ["Item,Qty,Amount", "A,1,10", "B,1,20", "Subtotal,,30", "Tax,,3", "Total,,33"],
      33,
      30,
    ],
    [
      "is a payment to Total",
      ["Payee,Date,Amount", "Shell,2026-01-02,45", "Total,2026-01-03,45", "Aldi,2026-01-04,1"],
      91,
      46,
    ],
    [
      "pays out the rows above",
      ["Date,Text,Amount", "2026-01-02,a,1.20", "2026-01-03,b,2.35", "2026-01-04,Sweep,3.55"],
      7.1,
      3.55,
    ],
    ["is of a customer called Sum", ["Name,City,Amount", "Ada,Cork,10", "Kim Sum,,20", "Bo,Graz,5"], 35, 15],
  ])("and %s is counted, and the other figure is given", async (_, table, counted, without) => {
    expect(await bothWays(lines(...table), "sum([].Amount)")).toEqual([counted, without]);
    expect(previewOf(lines(...table))).toHaveProperty("may_not_be_rows");
  });

  it("leaves the right figure as one of the two, under any label and in any export", async () => {
    const names = ["Date", "Ref", "Text", "Amount"];
    const formats = [
      (rows) => rows.map((row) => row.join()).join("\n"),
      (rows) => rows.map((row) => row.join("\t")).join("\r\n"),
      (rows) => rows.map((row) => `| ${row.join(" | ")} |`).join("\n"),
      (rows) => `<table>${rows.map((row) => `<tr><td>${row.join("<td>")}`).join("")}</table>`,
    ];
    for (let seed = 1; seed <= 200; seed++) {
      const { int, pick } = random(seed * 7_919);
      const groups = times(int(2, 6), () => times(int(2, 8), () => pick([1, 1, -1]) * int(101, 40_000)));
      const [label, at, place] = [
        pick(["Összesen", "Σύνολο", "المجموع", "I alt"]),
        int(0, 2),
        pick(["above", "below", "nowhere"]),
      ];
      const rows = groups.flatMap((group, month) => {
        const own = group.map((cents, n) => [
          `2026-0${month + 1}-${10 + n}`,
          `R-${month}${n}`,
          pick(["Shell", "Aldi", ""]),
          (cents / 100).toFixed(2),
        ]);
        const total = [
          ...times(3, (n) => (n === at ? label : "")),
          (group.reduce((a, b) => a + b) / 100).toFixed(2),
        ];
        return { above: [total, ...own], below: [...own, total], nowhere: own }[place];
      });
      const text = pick(formats)([names, ...rows]);
      const all = groups.flat();
      const [counted, without] = await bothWays(text, "[length(@), sum([].Amount)]");
      expect(place === "nowhere" ? counted : without, `seed ${seed}: ${text}`).toEqual([
        all.length,
        all.reduce((a, b) => a + b) / 100,
      ]);
    }
  });
});

it.each([
  lines("id,name", "1,Ada", "2,Bo", "3,Cy"),
  lines("Order,Amount", "A-1,9.99", "A-2,19.98", "A-3,29.97"),
  lines(
    "Date,Debit,Credit",
    "2026-01-02,,100",
    "2026-01-03,1.50,",
    "2026-01-04,2.50,",
    "2026-01-05,7,",
    "2026-01-06,,100",
  ),
])("raises no doubt about rows that add up by chance (%#)", async (table) => {
  expect(await read(table, { query: "length(@)" })).not.toHaveProperty("note");
});

it("takes every row of JSON for a row, even one that equals the sum of the others", async () => {
  const items = times(300, (n) => ({ type: "item", sku: `S${n}`, cents: 100 + n }));
  const all = [
    ...items,
    { type: "refund", sku: null, cents: items.reduce((sum, { cents }) => sum + cents, 0) },
  ];
  expect(await ask(all, "[length([?type=='refund']), length(@)]")).toEqual([1, 301]);
  expect(previewOf(all).rows).toBe(301);
  expect((await read(all, { query: "sum([].cents)" })).note).toMatch(
    /\[300\].cents equals all the others.*item = 74850.*refund = 74850/,
  );
});

describe("a ragged table", () => {
  const statement = (second: (n: number) => string) =>
    lines(
      "Account;DE02 1203 0000",
      "Holder;Ada Byron",
      "Period;01.01.2026;31.01.2026",
      "",
      "Date;Payee;Amount;Balance",
      ...times(20, (n) => `${10 + n}.01.2026;Shop ${n};-${n + 1},50;${900 - n * 7},00\n${second(n)}`),
    );

  it.each([
    (n: number) => `;Ref R${n}x`,
    (n: number) => `Ref R${n}x`,
    (n: number) => `;Ref R${n}x;;`,
    (n: number) => `;Ref R${n}x;${9_000 + n}`,
    (n: number) => `${10 + n}.01.2026;Ref R${n}x`,
  ])("keeps a second, shorter line with the row above it (%#)", async (second) => {
    const table = statement(second);
    expect(await ask(table, "sum([].Amount)")).toBe(-220);
    expect(await bothWays(table, "length(@)")).toEqual([20, 40]);
    expect(await ask(table, "[?contains(continued, 'R7x')].Payee")).toEqual(["Shop 7"]);
    expect(previewOf(table).rows).toBe(20);
    expect((await read(table, { search: "R7x" })).content).toBe(
      `line 5: Date;Payee;Amount;Balance\nline 20: 17.01.2026;Shop 7;-8,50;851,00\n${second(7)}`,
    );
  });

  it.each([
    ["a remark", ["", "Made on 3 May 2026"], "length(@)", 2, 3],
    ["another table", ["", "Fee,Charge", "Post,4.00"], "sum([].Amount)", 30, 34],
  ])("does not count %s below it, and gives the other figure", async (_, below, query, figure, other) => {
    expect(await bothWays(lines(...ORDERS, ...below), query)).toEqual([figure, other]);
  });

  it("does not count a line of units, and gives the other figure", async () => {
    expect(await bothWays(lines("Order,Amount", ",EUR", ...ORDERS.slice(1)), "length(@)")).toEqual([2, 3]);
  });

  it("counts a row that only lacks its last cells", async () => {
    expect(
      await ask(lines("Name,Amount,Note", "Ada,10,x", "Bo,5", "Cy", "Di,15,y", "Ed,0,z"), FIGURES),
    ).toEqual([5, 30, 15]);
  });

  it("counts once an amount that spans two rows", async () => {
    expect(await ask(html("<tr><td rowspan=2>7<td>a<td rowspan=2>30<tr><td>b"), FIGURES)).toEqual([
      2, 30, 30,
    ]);
  });
});
