// A figure is exact for the rows that it covers. Where a cell has two readings, the answer asks which is meant.
import { describe, expect, it } from "vitest";
import { contains } from "../../src/results/read/quote.ts";
import { textSource } from "../../src/results/read/source.ts";
import { ask, previewOf, read } from "./asking.ts";
import { times } from "./documents.ts";

const lines = (...all: string[]) => all.join("\n");
const letter = (at: number) => "ABCDEFGH"[at];
/** The same column of cells, in a CSV file and in JSON. */
const tables = (name: string, cells: unknown[]) => [
  lines(`id,${name}`, ...cells.map((cell, at) => `${letter(at)},"${cell}"`)),
  cells.map((cell, at) => ({ id: letter(at), [name]: cell })),
];

describe("amounts", () => {
  it.each([
    [["$9.00", "$120.00", "$75.00"], 204, "B", 2],
    [["900.00", "1,200.00"], 2_100, "B", 2],
    [["9,50", "120,00"], 129.5, "B", 1],
    [["9.50", "n/a", "120.00"], 129.5, "C", 1],
    [["0.10", "0.20"], 0.3, "B", 0],
    [[0.1, 0.2], 0.3, "B", 0],
    [["1.200,50 €", "900 €", "1.300"], 3_400.5, "C", 3],
    [["1 200,50", "1\u202f300,00", "−2,50"], 2_498, "B", 2],
    [["CHF 1'200.50", "CHF 80.-"], 1_280.5, "A", 2],
    [["₹1,20,000.00", "₹950.00"], 120_950, "A", 2],
    [["(30.00)", "$100.00", "-$5.00", "$-5.00", "10.00-", "($1.00)"], 49, "B", 1],
    [["$1,200", "$900"], 2_100, "A", 2],
    [["1,200", "900"], 2_100, "A", 2],
    [["1.250", "0.750"], 2, "A", 0],
    [["1.2E+3", ".5", "+3"], 1_203.5, "A", 1],
    [["USD 60", "7 USD", "$3"], 70, "A", 1],
    [["１２０", "9"], 129, "A", 1],
  ])("%j add up to %d", async (cells, sum, largest, above50) => {
    for (const table of tables("amount", cells)) {
      expect(await ask(table, "sum([].amount)")).toBe(sum);
      expect(await ask(table, "max_by(@, &amount).id")).toBe(largest);
      expect(await ask(table, "sort_by(@, &amount)[-1].id")).toBe(largest);
      expect(await ask(table, "length([?amount > `50`])")).toBe(above50);
      expect(await ask(table, "length([?to_number(amount) > 50])")).toBe(above50);
    }
  });

  it.each([
    [
      ["1.200", "900"],
      /decimal mark is ambiguous in "1.200" in amount.*decimal_point.*901.2.*decimal_comma.*2100/,
    ],
    [["10.00", "12.5O"], /"12.5O" in amount is not a number/],
    [["10.00", "#REF!"], /"#REF!" in amount is not a number/],
    [["1.5k", "900"], /"1.5k" in amount is not a number/],
    [["1.5M", "2M"], /"1.5M" in amount is not a number/],
    [["$1.5m", "$2m"], /"\$1.5m" in amount is not a number/],
    [["$10.00", "€20.00"], /no one sum.*USD = 10.*EUR = 20/],
    [["10.00", "20.00 CR"], /no one sum.*CR = 20/],
    [["red", "blue"], /"red" in amount is not a number/],
  ])("%j have no sure sum", async (cells, why) => {
    for (const table of tables("amount", cells))
      await expect(ask(table, "sum([].amount)")).rejects.toThrow(why);
  });

  it("takes the decimal mark from another column when its own cells do not tell", async () => {
    expect(await ask(lines("net;fee", "1.200;0,50", "900;0,25"), "sum([].net)")).toBe(2_100);
  });

  it("names a word that it passed over", async () => {
    expect(await read(tables("amount", ["5", "pending", "7"])[0], { query: "avg([].amount)" })).toMatchObject(
      {
        content: "6",
        note: expect.stringContaining('"pending" in amount'),
      },
    );
  });

  it("is read as the query says, where it has two readings", async () => {
    const [table] = tables("amount", ["1.200", "900"]);
    expect(await ask(table, "decimal_comma(sum([].amount))")).toBe(2_100);
    expect(await ask(table, "decimal_point(sum([].amount))")).toBe(901.2);
  });

  it.each([
    "sum([].amount)",
    "avg([?amount > 5].amount)",
    "{total: sum([].amount), eur: length([?currency=='EUR'])}",
    "sum([?currency != 'GBP'].amount)",
    "sum(group_by(@, &currency).*.sum([].amount))",
  ])("in several currencies have no %s", async (query) => {
    const payments = lines("amount,currency", "10.50,EUR", "2000,JPY", "1.50,EUR");
    await expect(ask(payments, query)).rejects.toThrow(/several currencies.*JPY = 2000/);
    expect(await ask(payments, "sum([?currency=='EUR'].amount)")).toBe(12);
    expect((await read(payments, { query: "max([].amount)" })).note).toMatch(/several currencies/);
  });

  it.each([
    [lines("id,amount", "A,$10.00", "B,€5.00"), "sum([].to_number(amount))", /USD = 10.*EUR = 5/],
    [lines("id,amount", "A,10.00 CR", "B,5.00 DR"), "sum([].abs(amount))", /CR = 10.*DR = 5/],
    [lines("id,price,fee", "A,$10.00,€2.00", "B,$5.00,€1.00"), "[0].price + [0].fee", /different units/],
    [
      lines("currency,qty,price", "USD,1,10.00", "EUR,2,5.00"),
      "sum(map(&qty * price, @))",
      /several currencies/,
    ],
    [lines("Moeda,amount", "USD,10.00", "BRL,50.00"), "sum([].amount)", /By Moeda/],
    [lines("amount,currency", "$10.00,USD", "$5.00,CAD"), "sum([].amount)", /USD = 10.*CAD = 5/],
    [
      { us: { currency: "USD", l: [{ n: 1 }] }, de: { currency: "EUR", l: [{ n: 2 }] } },
      "sum(*.l[].n)",
      /USD = 1/,
    ],
    [["USD", "JPY"].map((code) => ({ amount: 5, currency: { code } })), "sum([].amount)", /currency.code/],
  ])("keeps currencies apart however they are named or worked on (%#)", async (table, query, why) => {
    await expect(ask(table, query)).rejects.toThrow(why);
  });

  it("are added beside a column of currencies that does not speak for them", async () => {
    const table = lines(
      "qty,Amount,Currency,Original Amount,Original Currency,rate",
      "1,9.00,EUR,10.00,USD,0.9",
      "2,6.00,EUR,5.00,GBP,1.2",
    );
    expect(await ask(table, "[sum([].qty), sum([].Amount)]")).toEqual([3, 15]);
    await expect(ask(table, "sum([].original_amount)")).rejects.toThrow(/one_unit/);
    expect(await ask(table, "one_unit(sum(map(&original_amount * rate, @)))")).toBe(15);
  });

  it("takes no code for the amount or the empty cell that it looks like", async () => {
    const codes = ["100", "RM100", "12E3", "12000", "+4412345678", "004412345678", "NA", ""];
    for (const table of tables("code", codes))
      for (const code of codes.filter(Boolean))
        expect(await ask(table, `[?code == '${code}'].code`)).toEqual([code]);
  });

  it("does not run the parts of an HTML cell into one number", async () => {
    const page = (cell: string) => `<table><tr><th>id<th>amount<tr><td>A<td>${cell}<tr><td>B<td>5.00</table>`;
    for (const cell of ["$12<sup>99</sup>", "<del>20</del><ins>15</ins>"])
      await expect(ask(page(cell), "sum([].amount)")).rejects.toThrow(/is not a number/);
    expect(await ask(page('<span style="display: none"><b>1</b></span>12.00'), "sum([].amount)")).toBe(17);
  });

  it("does exact arithmetic", async () => {
    const order = lines("qty,price,paid", "3,$1.10,100.10", "1,$0.20,0.20");
    expect(await ask(order, "sum(map(&qty * price, @))")).toBe(3.5);
    expect(await ask(order, "[0].paid - 100")).toBe(0.1);
  });
});

describe("a table", () => {
  const clean = ["Order,Note,Amount", 'A,"wet, torn",10.00', "B,fine,20.00"];

  it.each([
    ["a title row", lines("Orders, May 2026", ...clean)],
    ["a padded title", lines("Orders,,", ",,", ...clean, ",,")],
    ["account lines", lines("Account:,12345", "Holder,Ada", "Period,2026-05-01,2026-05-31", "", ...clean)],
    ["a summary above it", lines("Description,Summary", "Credits,30.00", "Debits,0.00", "", ...clean)],
    ["comments", lines("# made by the shop", ...clean)],
    ["a sep= line", lines("sep=;", "Order;Note;Amount", "A;wet, torn;10.00", "B;fine;20.00")],

    ["a Markdown fence", lines("```csv", ...clean, "```")],
    ["CR line ends", clean.join("\r")],
    ["mixed line ends", `\ufeff${clean[0]}\r\n${clean[1]}\n\n${clean[2]}\r`],
    ["a delimiter at the end of each row", lines(clean[0], `${clean[1]},`, `${clean[2]},`)],
    ["spaces after its commas", lines("Order, Note, Amount", 'A, "wet, torn", 10.00', "B, fine, 20.00")],
    [
      "Markdown's bars",
      lines(
        "| Order | Note | Amount |",
        "|---|---|--:|",
        "| A | wet, torn | 10.00 |",
        "| B | fine | 20.00 |",
      ),
    ],
  ])("with %s reads as the clean one does", async (_, table) => {
    expect(await ask(table, "@")).toEqual(await ask(lines(...clean), "@"));
    expect(await ask(table, "sum([].Amount)")).toBe(30);
  });

  it.each([
    ["a column named 2026", lines("Region,2025,2026", "North,1,10", "South,2,20"), 'sum([]."2026")'],
    ["two columns of one name", lines("Order,Amount,Amount", "A,1,10", "B,2,20"), "sum([].Amount_3)"],
    ["no header", lines("2026-01-02,10.00,Shell", "2026-01-03,20.00,Aldi"), "sum([].column2)"],
    ["an empty amount", lines("Name,Amount", "Ada,10", "Bo Li,", "Cy,20"), "length(@) * `10`"],
    ["XML that uses HTML's names", "<r><o><p>10</p><body>x</body></o><o><p>20</p></o></r>", "sum([].p)"],
    [
      "lists for rows",
      {
        values: [
          ["A", "10"],
          ["B", "20"],
        ],
      },
      "sum(values[*][1])",
    ],
    ["a row of units", lines("Order,Note,Amount", ",,EUR", "A,x,10", "B,y,20"), "sum([].Amount)"],
    [
      "a comma in its last cell",
      lines("Order,Amount,Note", "A,10.00,wet, torn", "B,20.00,x", "C,0.00,y"),
      "sum([].Amount)",
    ],
    ["one column", lines("Betrag", "9,50", "20,50"), "sum([].Betrag)"],
    ["names outside ASCII", lines("Bestellung;Gebühr", "A;10", "B;20"), "sum([].Gebühr)"],
    [
      "JSON around it",
      { csv: lines("Order,Amount", ...times(60, (n) => `order-${n},0.50`)) },
      "sum(csv[].Amount)",
    ],
  ])("with %s adds up", async (_, table, query) => expect(await ask(table, query)).toBe(30));

  it.each([
    [lines("Order,Amount", "A,10.00", "B,1,200.00", "C,5.00"), /Line 3 has 3 cells for 2 columns/],
    [
      lines("Order,Payee,Amount,Balance", "A,Shell,10.00,90.00", "B,20.00,70.00", "C,Aldi,5.00,65.00"),
      /Line 3 has 3 cells for 4/,
    ],
    [
      lines("Order,Amount", "A,10.00", "B,5.00", '"C,5.00', "D,1.00"),
      /Line 4 has a quote that is not closed/,
    ],
    [
      lines("Order,Fee,Amount", "A,1.00,10.00", "B,2.00,20.00", "Order,Amount,Fee", "C,30.00,3.00"),
      /Line 4 has a header that differs/,
    ],
    ["<r><o><Amount>1</Amount></o><o><Amount>2</Amount></o><o><Amou", /cut off/],
    ["<r><o Amount='1'200.00'/><o Amount='2'/></r>", /stray quote/],
  ])("that is torn gives no figure (%#)", async (table, why) => {
    await expect(ask(table, "sum([].Amount)")).rejects.toThrow(why);
    expect(previewOf(table)).toMatchObject({ problem: expect.stringMatching(why) });
    expect(Object.keys(previewOf(table))).not.toEqual(expect.arrayContaining(["rows"]));
  });

  it.each([
    lines("Order,Amount,Amount", "A,1,10", "B,2,20"),
    "<table><tr><th>Order<th>Amount<th>Amount<tr><td>A<td>1<td>10<tr><td>B<td>2<td>20</table>",
  ])("with two columns of one name names both (%#)", async (table) => {
    expect(await read(table, { query: "sum([].Amount)" })).toMatchObject({
      content: "3",
      note: expect.stringMatching(/columns are headed "Amount".*"Amount_3"/),
    });
  });

  it("loses no column when a numbered name is taken", async () => {
    const table = lines("Fee_3,Fee,Fee,Order", "1,2,3,A", "4,5,7,B");
    expect(await ask(table, "[0]")).toEqual({ Fee_3: "1", Fee: "2", Fee_3_3: "3", Order: "A" });
  });

  it("is read whole when it is larger than one piece of parsing", async () => {
    const table = lines("id,note,amount", ...times(12_000, (n) => `p${n},"one,\r\n""two""",0.10`));
    expect(await ask(table, "[length(@), sum([].amount), [-1].note]")).toEqual([
      12_000,
      1_200,
      'one,\r\n"two"',
    ]);
  });
});

describe("a path", () => {
  const orders = [
    { id: "A", status: "late", lines: [{ sku: "x", cents: 5 }] },
    { id: "B", status: "sent", lines: [{ sku: "y", cents: 7 }], claim: "C-1" },
  ];

  it("finds a field in any case, and takes rows for the list itself", async () => {
    expect(await ask(lines("Order,Net Amount", "A,10", "B,20"), "sum([].net_amount)")).toBe(30);
    expect(await ask(lines("Order,Amount", "A,10", "B,20"), "sum([].amount)")).toBe(30);
    expect(await ask(orders, "rows[?status=='late'].id")).toEqual(["A"]);
    expect(await ask(orders, "length([?status=='Late' && claim])")).toBe(0);
  });

  it.each([
    [
      orders,
      "sum([].cents)",
      /no field "cents". Each row is an object with the fields id, status, lines, claim. That field is at \[\].lines\[\].cents/,
    ],
    [orders, "orders[?status=='late']", /no field "orders".*a list of rows with the fields id/],
    [orders, "length([?state=='late'])", /no field "state"/],

    [{ orders }, "length([?status=='late'])", /an object with the fields orders. It is not a list/],
    [orders, "[].{n: id} | [?id=='A']", /no field "id"/],
  ])("that leads nowhere says what is there (%#)", async (document, query, message) => {
    await expect(ask(document, query)).rejects.toThrow(message);
  });

  it("says what a column holds when a filter matches nothing", async () => {
    expect((await read(orders, { query: "[?status=='delayed']" })).note).toBe(
      'Nothing matched. No row that was tested has "delayed" in status, which holds only "late", "sent".',
    );
  });

  it("takes the word false for false, and an empty cell for null", async () => {
    const table = lines("id,paid,note", "A,TRUE,", "B,FALSE,wet");
    expect(await ask(table, "[[?paid].id, [?!paid].id, [?id && paid].id, [?note == null].id]")).toEqual([
      ["A"],
      ["B"],
      ["A"],
      ["A"],
    ]);
  });
});

describe("dates", () => {
  it.each([
    [["11/20/2026", "12/05/2026", "1/2/2027"]],
    [["20/11/2026", "05/12/2026", "02/01/2027"]],
    [["28.01.2026", "05.12.2026", "02.01.2027"]],
    [["01.02.2026", "05.12.26", "02.01.2027"]],
    [["23-Jan-15", "5-Dec-26", "02-JAN-27"]],
    [["Nov 20, 2026", "December 5th, 2026 3:04 PM", "Sat, 02 Jan 2027 08:00:00 GMT"]],
    [["3. März 2026", "5 déc. 2026", "2 de enero de 2027"]],
    [["2026/1/28", "2026年12月5日", "2027-01-02"]],
    [[1_795_000_000, 1_796_472_000, 1_798_900_000]],
    [[1_795_000_000_000, 1_796_472_000_000, 1_798_900_000_000]],
    [["20261120", "20261205", "20270102"]],
    [["2026-11-30T23:59:59Z", "2026-12-05T23:30:00-08:00", "2027-01-01 00:00:00 +0100"]],
  ])("%j are filtered and sorted by what they mean", async (cells) => {
    for (const table of tables("on", cells)) {
      expect(await ask(table, "[?on >= '2026-12-01' && on <= '2026-12-05'].id")).toEqual(["B"]);
      expect(await ask(table, "[?on == '2026-12-05'].id")).toEqual(["B"]);
      expect(await ask(table, "[?on > '2026-12-05'].id")).toEqual(["C"]);
      expect(await ask(table, "[?starts_with(on, '2026-12')].id")).toEqual(["B"]);
      expect(await ask(table, "sort_by(reverse(@), &on)[].id")).toEqual(["A", "B", "C"]);
    }
  });

  it.each([
    [["26/01/15", "26/01/28", "26/02/03"], 1, 3],
    [["26.01.15", "26.01.28", "26.02.03"], 1, 3],
    [["26.01.15", "26.02.15", "26.03.15"], 0, 3],
    [["24/01/15", "25/01/15", "26/01/15"], 0, 1],
    [["26/01/25", "25/12/25"], 0, 1],
    [["26-Jan-15", "26-Jan-28", "26-Feb-03"], 1, 3],
    [["26 Jan 15"], 0, 1],
    [["26.01.15 09:30", "26.01.15 14:00"], 0, 2],
  ])("%j are also read year first", async (cells, dayFirst, yearFirst) => {
    for (const table of tables("on", cells))
      await expect(ask(table, "length([?on >= '2026-01-01'])")).rejects.toThrow(
        new RegExp(`"${cells[0]}".*day_first... gives ${dayFirst}.*year_first... gives ${yearFirst}`),
      );
  });

  it.each([
    [["15/01/26", "28/01/26", "03/12/25"]],
    [["15.01.26", "28.01.26", "03.12.25"]],
    [["15-Jan-26", "28-Jan-26", "03-Dec-25"]],
    [["01/15/26", "01/28/26", "12/03/25"]],
  ])("%j plainly end with the year", async (cells) => {
    for (const table of tables("on", cells))
      expect(await read(table, { query: "length([?on >= '2026-01-01'])" })).toEqual({
        content: "2",
        next_cursor: null,
      });
  });

  it("in another calendar are not read", async () => {
    const [table] = tables("on", ["15/01/2569", "20/02/2569"]);
    await expect(ask(table, "[?on > '2026-02-01']")).rejects.toThrow(/is not a date/);
  });

  it("with offsets compare as instants", async () => {
    const [table] = tables("on", ["2026-11-01T23:30:00-05:00", "2026-11-02T01:00:00+02:00"]);
    expect(await ask(table, "[[?on > '2026-11-02T00:00:00Z'].id, max_by(@, &on).id]")).toEqual([["A"], "A"]);
  });

  it("say that day and month are ambiguous, where that changes the answer", async () => {
    const [table] = tables("on", ["11/02/2026", "12/05/2026"]);
    await expect(ask(table, "length([?on >= '2026-11-01'])")).rejects.toThrow(
      /day and month are ambiguous in "11\/02\/2026" in on.*day_first... gives 0.*month_first... gives 2/,
    );
    expect(await ask(table, "month_first(length([?on >= '2026-11-01']))")).toBe(2);
    expect(await ask(table, "length([?on >= '2026-01-01'])")).toBe(2);
  });

  it.each([
    [["2026-01-02", "31/31/2026"], "[?on > '2026-01-01']", /"31\/31\/2026" in on is not a date/],
    [["15/01/26", "31/02/26"], "[?on > '2026-01-01']", /"31\/02\/26" in on is not a date/],
    [["Nov 20", "Dec 5"], "[?on > '2026-01-01']", /"Nov 20" in on is not a date/],
    [["2026-01-02", "2026-01-03"], "[?on > 'yesterday']", /"yesterday" is not a date/],
  ])("%j name the cell that cannot be read", async (cells, query, why) => {
    await expect(ask(tables("on", cells)[0], query)).rejects.toThrow(why);
  });
});

describe("XML", () => {
  it("has as many rows as its repeated element, whatever else shares a name with their fields", async () => {
    const scans = times(
      200,
      (n) =>
        `<Scan><City>Leeds</City><No>S-${n}</No><State>${n === 137 ? "damaged" : "sorted"}</State></Scan>`,
    );
    const xml = `<Track><From><City>Cork</City></From><To><City>Graz</City></To><Scans>${scans.join("")}</Scans></Track>`;
    expect(previewOf(xml)).toMatchObject({
      rows: 200,
      rare: { "[137]": { No: "S-137" } },
      outside: { To: { City: "Graz" } },
    });
    expect(await ask(xml, "[[?State=='damaged'].No, outside.From.City]")).toEqual([["S-137"], "Cork"]);
  });

  it("keeps both prices of an order, single quotes and CDATA", async () => {
    const orders = times(
      60,
      (n) =>
        `<order id='o${n}' state='${n === 41 ? "lost" : "sent"}'><price>1.00</price><price>2.50</price><note><![CDATA[${n === 17 ? "<b>crushed</b> box" : "a fine box"}]]></note></order>`,
    );
    const xml = `<?xml version='1.0'?><orders>${orders.join("\n")}</orders>`;
    const preview = previewOf(xml);

    expect(Object.keys(preview.rare).sort()).toEqual(["[17]", "[41]"]);
    expect(await ask(xml, "sum([].price)")).toBe(210);
  });
});

describe("a search", () => {
  it.each([
    ["Rückgabe", "<p>Die R&uuml;ckgabe ist frei.</p>"],
    ["B&B", "<r><o>B&amp;B</o><o>Inn</o></r>"],
    ["B&B", [{ name: "B&amp;B" }]],
    ["Rückgabe", "Grund: R&#252;ckgabe"],
    ["Rückgaben", [{ reason: "Rückgabe" }, { reason: "Umtausch" }]],
    ["devoluciones", "Pido una devolución"],
    ["1200", lines("id,amount", 'A,"$1,200.00"', "B,$5.00")],
    ["2026-11-20", lines("id,on", "A,11/20/2026", "B,11/21/2026")],
    ["2026-12-05", lines("id,on", "A,12/05/2026", "B,05/12/2026", "C,11/20/2026")],
    ["refund", lines("id,refund,note", "A,0,refund asked", "B,0,fine")],
    ["A,10", lines("id,amount", "A,10", "B,20")],
  ])("for %s finds its one row (%#)", async (search, document) => {
    expect((await read(document, { search })).matches).toBe(1);
  });

  it("gives a line of CSV under its header, and a row as a query gives it bears out a quote", async () => {
    const table = lines("id,amount", "A,10", "B,20");
    expect((await read(table, { search: "20" })).content).toBe("line 1: id,amount\nline 3: B,20");
    expect(await contains(textSource(table), '{"id":"B","amount":"20"}')).toBe(true);
    expect(await contains(textSource(table), '{"id":"B","amount":"10"}')).toBe(false);
  });
});
