// Totals whose labels the code has never seen, and columns whose sum would mislead.
import { describe, expect, it } from "vitest";
import { ask, previewOf, read } from "./asking.ts";
import { random, times } from "./documents.ts";

const lines = (...all: string[]) => all.join("\n");
const FIGURES = "[length(@), sum([].Amount), max([].Amount)]";
const NAMES = ["Date", "Ref", "Text", "Amount"];
const LABELS = ["Välisumma", "Összesen", "Σύνολο", "المجموع", "Jumlah", "I alt", "Tổng cộng"];

const FORMATS = [
  (rows) => [NAMES, ...rows].map((row) => row.join()).join("\n"),
  (rows) => [NAMES, ...rows].map((row) => row.join("\t")).join("\r\n"),
  (rows) => [NAMES, NAMES.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n"),
  (rows) => `<table>${[NAMES, ...rows].map((row) => `<tr><td>${row.join("<td>")}`).join("")}</table>`,
  (rows) => JSON.stringify(rows.map((row) => Object.fromEntries(NAMES.map((name, at) => [name, row[at]])))),
  (rows) =>
    `<r>${rows.map((row) => `<o>${NAMES.map((name, at) => `<${name}>${row[at]}</${name}>`).join("")}</o>`).join("")}</r>`,
];

/** Groups of payments. The first has several, so that at least one subtotal is a real sum. */
function statement(seed: number, mostInGroup: number) {
  const dice = random(seed * 7_919);
  const { int, pick } = dice;
  const signs = pick([[1], [1, 1, -1]]);
  let id = 100;
  const groups = times(int(2, 6), (month) =>
    times(int(month === 0 ? 3 : 1, mostInGroup), () => ({
      cents: pick(signs) * int(101, 40_000),
      cells: [`2026-0${month + 1}-${int(10, 28)}`, `R-${id++}`, pick(["Shell", "Aldi", "Post 24", ""])],
    })),
  );
  const all = groups.flat().map(({ cents }) => cents);
  const rowOf = ({ cells, cents }) => [...cells, (cents / 100).toFixed(2)];
  const sum = all.reduce((a, b) => a + b);
  return { dice, groups, rowOf, right: [all.length, sum / 100, Math.max(...all) / 100] };
}

describe("a total under an unknown label", () => {
  it("is left out, above or below its rows and in any format", async () => {
    for (let seed = 1; seed <= 200; seed++) {
      const { dice, groups, rowOf, right } = statement(seed, 8);
      const [label, at, isAbove] = [dice.pick(LABELS), dice.int(0, 2), dice.pick([true, false])];
      const withTotal = (rows, payments) => {
        const cents = payments.reduce((sum, each) => sum + each.cents, 0);
        const total = rowOf({ cents, cells: times(3, (n) => (n === at ? label : "")) });
        return isAbove ? [total, ...rows] : [...rows, total];
      };
      const rows = groups.flatMap((group) => withTotal(group.map(rowOf), group));
      const text = dice.pick(FORMATS)(dice.pick([rows, withTotal(rows, groups.flat())]));
      expect(await ask(text, FIGURES), `seed ${seed}: ${text}`).toEqual(right);
    }
  });

  it("is not seen in a table that has none", async () => {
    for (let seed = 1; seed <= 200; seed++) {
      const { dice, groups, rowOf, right } = statement(seed, 30);
      const text = dice.pick(FORMATS)(groups.flat().map(rowOf));
      expect(await read(text, { query: FIGURES }), `seed ${seed}: ${text}`).toEqual({
        content: JSON.stringify(right),
        next_cursor: null,
      });
    }
  });

  it.each([
    ["has every cell", ["Item,Amount", "Tea,1.20", "Jam,2.35", "Yhteensä,3.55"], 3.55, 7.1],
    ["adds small counts", ["Agent,Amount", "Ada,4", "Bo,3", "Cy,1", "Di,1", "Alle,9"], 9, 18],
    [
      "has a date, each month",
      [
        "Day,Text,Amount",
        "2026-01-02,a,1.20",
        "2026-01-03,b,2.35",
        "2026-01-31,Tammikuu,3.55",
        "2026-02-02,c,4.10",
        "2026-02-03,d,1.15",
        "2026-02-28,Helmikuu,5.25",
      ],
      8.8,
      17.6,
    ],
    [
      "has every cell, twice",
      ["Item,Amount", "Tea,10", "Jam,20", "Jumlah,30", "Oil,5", "Rye,15", "Jumlah,20"],
      50,
      100,
    ],
    [
      "is a trailer record",
      ["Type,Date,Ref,Amount", "D,2026-01-02,R1,10.25", "D,2026-01-03,R2,20.50", "T,,2,30.75"],
      30.75,
      61.5,
    ],
  ])("that %s is left out, and the other answer is given", async (_, table, right, other) => {
    expect(await read(lines(...table), { query: "sum([].Amount)" })).toMatchObject({
      content: String(right),
      note: expect.stringContaining(`It is not counted. Taken the other way, the answer is ${other}.`),
    });
    expect(previewOf(lines(...table))).not.toHaveProperty("totals");
  });

  it("is named when rounding has put it a cent off", async () => {
    const table = lines("Item,Note,Amount", "Tea,a,10.33", "Jam,b,20.33", "Jumlah,,30.67", "Rye,d,1.00");
    expect(await read(table, { query: "sum([].Amount)" })).toMatchObject({
      content: "31.66",
      note: expect.stringContaining("Jumlah"),
    });
  });

  it("is named though it does not add up, when it lacks the date that rows have", async () => {
    const table = lines("Date,Text,Amount", ",Alkusaldo,500", "2026-01-02,a,10", "2026-01-03,b,25");
    expect((await read(table, { query: "sum([].Amount)" })).note).toMatch(/Alkusaldo.*the answer is 35/);
    expect(previewOf(table)).not.toHaveProperty("totals");
  });
});

describe("a real row", () => {
  it.each([
    [
      "pays out the rows above",
      ["Date,Text,Amount", "2026-01-02,a,1.20", "2026-01-03,b,2.35", "2026-01-04,Sweep,3.55"],
      7.1,
      3.55,
    ],
    ["adds up in mid-table", ["Item,Amount", "Tea,50", "Jam,75", "Oil,125", "Rye,5"], 255, 130],
    ["adds up and has an empty cell", ["Order,Note,Amount", "A,x,10", "B,y,20", "C,,30", "D,z,5"], 65, 35],
    ["is of a customer called Sum", ["Name,City,Amount", "Ada,Cork,10", "Kim Sum,,20", "Bo,Graz,5"], 35, 15],
    ["pays a balance", ["Kind,Date,Amount", "Booking,2026-01-02,100", "Balance,2026-02-02,400"], 500, 100],
  ])("that %s is counted, and the other answer is given", async (_, table, right, other) => {
    expect(await read(lines(...table), { query: "sum([].Amount)" })).toMatchObject({
      content: String(right),
      note: expect.stringContaining(`It is counted. Taken the other way, the answer is ${other}.`),
    });
  });

  it.each([
    lines("id,qty,Amount", "1,1,10", "2,1,20", "3,2,30"),
    lines("Order,Amount", "A-1,9.99", "A-2,19.98", "A-3,29.97"),
    lines(
      "id,subject,status",
      "101,Wrong total,open",
      "102,Closing balance,open",
      "103,Previous balance,open",
    ),
  ])("with an id of its own raises no doubt (%#)", async (table) => {
    expect(await read(table, { query: "length(@)" })).toEqual({ content: "3", next_cursor: null });
  });
});

describe("a sum that would mislead", () => {
  const ledger = (name: string, ...cells: string[]) =>
    lines(`Amount,Text,${name}`, ...cells.map((cell, at) => `${["10.25", "4.50", "7.00"][at]},x,${cell}`));

  it.each([
    [ledger("Type", "debit", "credit", "debit"), /Type \(debit, credit\) tells them apart/],
    [ledger("Type", "Sale", "Refund", "Fee"), /Type \(Sale, Refund, Fee\)/],
    [ledger("Flag", "", "CR", ""), /Flag \(CR\)/],
    [ledger("S/H", "S", "H", "S"), /S\/H \(S, H\)/],
    [ledger("isCredit", "false", "true", "false"), /isCredit/],
    [ledger("Egyenleg", "89.75", "94.25", "87.25"), /Egyenleg moves both ways/],
    [ledger("Status", "paid", "failed", "paid"), /Status \(paid, failed\), though some may not count/],
    [ledger("Val", "€", "$", "€"), /several currencies/],
    [
      lines("Pvm,Amount,Laji", "2026-01-02,1.50,Otto", "2026-01-03,9.00,Pano", "2026-01-04,4.00,Otto"),
      /Laji \(Otto, Pano\) may tell debits from credits/,
    ],
    [
      lines("Order,Item,Amount", "#1,a,30.00", "#1,b,30.00", "#2,c,5.50"),
      /same in rows that share their Order/,
    ],
    [lines("Muutos,Amount", "5.00,105.00", "-2.50,102.50", "7.25,109.75"), /is a running balance/],
    [lines("Muutos,Amount", "7.25,109.75", "-2.50,102.50", "5.00,105.00"), /is a running balance/],
  ])("is left out of the preview, and a query says why (%#)", async (table, why) => {
    expect(JSON.stringify(previewOf(table).totals?.Amount ?? {})).not.toContain("sum");
    const told = await read(table, { query: "sum([].Amount)" }).then(({ note }) => note, String);
    expect(told).toMatch(why);
  });

  it("is noticed when an amount is an element with its currency", async () => {
    const entry = (amount, side) => `<Ntry><Amt Ccy="EUR">${amount}</Amt><Ind>${side}</Ind></Ntry>`;
    const xml = `<Stmt>${entry("10.00", "DBIT")}${entry("4.00", "CRDT")}</Stmt>`;
    expect(previewOf(xml).totals).toEqual({ "Amt.text": { min: 4, max: 10 } });
    expect((await read(xml, { query: "sum([].Amt.text)" })).note).toContain("Ind (DBIT, CRDT)");
  });

  it("is noticed in lists and objects inside the rows", async () => {
    const orders = times(6, (n) => ({
      status: n === 2 ? "cancelled" : "paid",
      totals: { gross: n + 0.5 },
      parts: [
        { code: "goods", value: n },
        { code: "grand_total", value: n + 0.5 },
      ],
    }));
    expect((await read(orders, { query: "sum([].totals.gross)" })).note).toContain("cancelled");
    expect((await read(orders, { query: "sum([].parts[].value)" })).note).toContain("may be totals");
  });

  it("needs no remark once the query filters, or when the amounts have signs", async () => {
    const table = ledger("Type", "debit", "credit", "debit");
    expect(await read(table, { query: "sum([?Type=='debit'].Amount)" })).toEqual({
      content: "17.25",
      next_cursor: null,
    });
    expect(previewOf(table.replace("4.50", "-4.50")).totals.Amount.sum).toBe(12.75);
  });

  it("is not given for whole numbers of unknown meaning, or for the price of one", () => {
    const rows = ["48213,80331,9.40011E+21,1,10.00", "48290,10115,9.40012E+21,3,4.00"];
    expect(previewOf(lines("Ticket,PLZ,Tracking,Qty,Price", ...rows)).totals).toEqual({
      Price: { min: 4, max: 10 },
      Qty: { min: 1, max: 3, sum: 4 },
    });
  });
});

describe("the rows", () => {
  const html = (rows: string) => `<table><tr><th>Id<th>Item<th>Amount${rows}</table>`;
  const markdown = (...rows: string[]) => lines("| Id | Amount |", "|---|--:|", ...rows);

  it.each([
    ["a bold total", markdown("| A | 10 |", "| B \\| C | **20** |", "| **Total** | **30** |")],
    ["dots for more", markdown("| A | 10 |", "| ... | ... |", "| B | 20 |")],
    ["a hidden row", html("<tr hidden><td>T<td>t<td>99<tr><td>A<td>a<td>10<tr><td>B<td>b<td>20")],
    ["headings", html("<tr><td>A<td>a<td>10<tr><td colspan=3>2026-02-01<tr><td>B<td>b<td>20")],
    ["one amount for both", html("<tr><td rowspan=2>7<td>a<td rowspan=2>30<tr><td>b")],
    [
      "a header of two lines",
      "<table><tr><th rowspan=2>Id<th colspan=2>Amount<tr><th>Net<th>Gross<tr><td>A<td>10<td>12<tr><td>B<td>20<td>24</table>",
    ],
  ])("of a table with %s are two, and add up to 30", async (_, table) => {
    expect(await ask(table, "[length(@), sum([].Amount)]")).toEqual([2, 30]);
  });

  it.each([
    [lines("id,paid", "A,0", "B,1", "C,0"), "length([?paid])", 1],
    [[{ fee: 0 }, { fee: 2.5 }], "length([?!fee])", 1],
    [lines("id,state", "A,Late", "B,LATE", "C,sent"), "length(group_by(@, &state).Late)", 2],
    [lines("id,version", "A,1.9", "B,1.10"), "max_by(@, &version).id", "B"],
    [lines("id,born", "A,15/03/65", "B,20/04/90"), "min_by(@, &born).id", "A"],
    [
      lines("id,closed", "A,1970-01-01 00:00:00", "B,2026-01-02", "C,0000-00-00"),
      "min_by(@, &closed).id",
      "B",
    ],
  ])("are chosen by what their cells mean (%#)", async (table, query, right) => {
    expect(await ask(table, query)).toBe(right);
  });

  it.each([
    [lines("id,paid", "A,Tak", "B,Nie"), "length([?paid])", /"Tak" in paid is not known to mean yes or no/],
    [lines("id,priority", "A,low", "B,urgent"), "length([?priority >= 'high'])", /ordered as text/],
    [lines("id,refund", "A,5.00", "B,"), "length([].refund)", /may count empty cells of refund/],
    [
      lines("Name,Item,Amount", "Ada,a,10", ",b,7", "Bo,c,1"),
      "sum([?Name=='Ada'].Amount)",
      /Name is empty in 1 of the rows/,
    ],
    [
      "<r><Open><o><n>1</n></o><o><n>2</n></o></Open><Closed><o><n>4</n></o></Closed></r>",
      "length(@)",
      /has <o> too, which is not counted/,
    ],
    [
      [
        ["Id", "Amount"],
        ["A", "10"],
        ["B", "20"],
      ],
      "length(@)",
      /"Id \| Amount".*the answer is 2/,
    ],
  ])("that a query may have mistaken are pointed out (%#)", async (table, query, note) => {
    expect((await read(table, { query })).note).toMatch(note);
  });
});
