// What a model is told with a figure, and the queries that models write.
import { describe, expect, it } from "vitest";
import { ask, read } from "./asking.ts";
import { times } from "./documents.ts";

const lines = (...all: string[]) => all.join("\n");
const noteOn = async (document: unknown, query: string) => (await read(document, { query })).note;

describe("a sum", () => {
  it("says how many rows it covers, and splits them by each column with few values", async () => {
    const ledger = lines(
      "Ref,Amount,Laji,Tila",
      "R1,10.25,Otto,ok",
      "R2,4.50,Pano,ok",
      "R3,7.00,Otto,ok",
      "R4,,Otto,ok",
    );
    expect(await read(ledger, { query: "sum([].Amount)" })).toMatchObject({
      content: "21.75",
      note: "The sum of Amount covers 3 of the 4 rows. It leaves out 1 row with no amount. By Laji: Otto = 17.25 (2 rows); Pano = 4.5 (1 row). In all of them: Tila = ok.",
    });
  });

  it.each([
    [
      "a date that only void rows have",
      times(40, (n) => ({ voided: n % 4 ? null : `2026-03-${10 + n / 4}`, total: 2 })),
      "sum([].total)",
      "By voided: (filled) = 20 (10 rows); (empty) = 60 (30 rows).",
    ],
    [
      "a carrier's units",
      times(9, (n) => ({ weight: 2, uom: n % 3 ? "KGS" : "LBS" })),
      "sum([].weight)",
      "By uom: LBS = 6 (3 rows); KGS = 12 (6 rows).",
    ],
    [
      "signs",
      [{ net: 5 }, { net: -2 }, { net: 9 }],
      "sum([].net)",
      "By sign: positive = 14 (2 rows); negative = -2 (1 row).",
    ],
    [
      "the state of the order that a line is in",
      times(6, (n) => ({ state: n ? "paid" : "storniert", lines: [{ qty: 2, price: 1.5 }] })),
      "sum(map(&qty * price, [].lines[]))",
      "By state: storniert = 3 (1 row); paid = 15 (5 rows).",
    ],
    [
      "a side beside an element",
      "<s><e><Amt Ccy='EUR'>10</Amt><Ind>DBIT</Ind></e><e><Amt Ccy='EUR'>4</Amt><Ind>CRDT</Ind></e></s>",
      "sum([].Amt.text)",
      "By Ind: DBIT = 10 (1 row); CRDT = 4 (1 row).",
    ],
    [
      "the values beside its list",
      { data: [{ n: 1 }, { n: 2 }], page: { has_more: true } },
      "sum(data[].n)",
      "Beside the list: page.has_more = true.",
    ],
    [
      "the values beside a list in a string",
      { text: JSON.stringify({ data: [{ n: 1 }], next: "p2" }) },
      "sum(text.data[].n)",
      'text.next = "p2"',
    ],
    [
      "rows with nothing in the column that it filters on",
      lines("Id,Paid,Qty", "#1,yes,1", "#1,,2", "#2,no,4"),
      "sum([?Paid=='yes'].Qty)",
      "Paid, which the query filters on, is empty in 1 of the 3 rows.",
    ],
    [
      "a value that no row has",
      [
        { state: "canceled", n: 1 },
        { state: "paid", n: 2 },
      ],
      "sum([?state!='cancelled'].n)",
      'No row that was tested has "cancelled" in state, which holds only "canceled", "paid".',
    ],
  ])("shows %s", async (_, document, query, part) => {
    expect(await noteOn(document, query)).toContain(part);
  });

  it("is said to cover no rows only where it covers none", async () => {
    const orders = times(24, (n) => ({
      refunds: n === 5 ? [] : [{ cents: 3, why: n % 2 ? "late" : "torn" }],
    }));
    const note = await noteOn(orders, "[].sum(refunds[].cents)");
    expect(note.match(/[^.]*covers no rows/g)).toEqual([" For [5], the sum covers no rows"]);
  });
});

describe("a query", () => {
  const shop = {
    orders: [
      {
        id: "#1",
        state: "paid",
        items: [
          { sku: "x", cents: 5 },
          { sku: "y", cents: 7 },
        ],
      },
      { id: "#2", state: "open", items: [{ sku: "x", cents: 11 }] },
      { id: "#3", state: "Paid", items: [{ sku: "z", cents: 13 }] },
    ],
  };

  it.each([
    ["orders[?state=='paid'].items[?cents > 5].sku", ["y", "z"]],
    ["sum(orders[?state=='paid'].items[?sku=='x'].cents)", 5],
    ["length(orders[].items[?sku=='x'])", 2],
    ["length(orders[*].items[?sku=='y'])", 1],
    ["orders[?items[?sku=='z']].id", ["#3"]],
    ["orders[?items.sku=='x'].id", ["#1", "#2"]],
    ["orders[?contains(items[].sku, 'y')].id", ["#1"]],
    ["sum(orders.items.cents)", 36],
    ["orders[?state=='paid'][0].id", "#1"],
    ["orders[?state=='paid'][-1:].id", ["#3"]],
    ["orders[?id=='2'].state", ["open"]],
    ["group_by(orders, &state).*.sum([].items[].cents)", { paid: 25, open: 11 }],
    ["group_by(orders, &state) | *.length(@)", { paid: 2, open: 1 }],
    [
      "values(group_by(orders, &state))[*].{state: [0].state, n: length(@)}",
      [
        { state: "paid", n: 2 },
        { state: "open", n: 1 },
      ],
    ],
    [
      "items(group_by(orders, &state))[*].[[0], length([1])]",
      [
        ["paid", 2],
        ["open", 1],
      ],
    ],
    ["max_by(orders[].{id: id, total: sum(items[].cents)}, &total)", { id: "#3", total: 13 }],
    ["sort_by(orders[].items[], &cents) | reverse(@)[:2].cents", [13, 11]],
    ["distinct(orders[].items[].sku)", ["x", "y", "z"]],
    ["round(avg(orders[].items[].cents) / 7, 2)", 1.29],
    ["count(orders)", 3],
  ])("%s gives what was meant", async (query, meant) => expect(await ask(shop, query)).toEqual(meant));

  it.each([
    [lines("id,paid", "A,0", "B,1", "C,0"), "length([?paid])", 1],
    [[{ fee: 0 }, { fee: 2.5 }], "length([?!fee])", 1],
    [lines("id,version", "A,1.9", "B,1.10"), "max_by(@, &version).id", "B"],
    [lines("id,born", "A,15/03/65", "B,20/04/90"), "min_by(@, &born).id", "A"],
    [
      lines("id,closed", "A,1970-01-01 00:00:00", "B,2026-01-02", "C,0000-00-00"),
      "min_by(@, &closed).id",
      "B",
    ],
    [
      `<r>${"<o><Items><Item><Sku>A</Sku><Qty>4</Qty></Item></Items></o>".repeat(2)}</r>`,
      "[length([0].Items.Item), sum([0].Items.Item[].Qty)]",
      [1, 4],
    ],
  ])("chooses rows by what their cells mean (%#)", async (table, query, right) => {
    expect(await ask(table, query)).toEqual(right);
  });

  it.each([
    [lines("id,paid", "A,Tak", "B,Nie"), "length([?paid])", /"Tak" in paid is not known to mean yes or no/],
    [lines("id,priority", "A,low", "B,urgent"), "length([?priority >= 'high'])", /ordered as text/],
    [lines("id,to,refund", "A,x,5.00", "B,y,"), "length([].refund)", /counts empty cells of refund/],
    [shop, "length(orders[].items)", /one inner list for each row/],
    [shop, "length(orders[0])", /counts its fields/],
    [
      "<r><Open><o><n>1</n></o><o><n>2</n></o></Open><Closed><o><n>4</n></o></Closed></r>",
      "length(@)",
      /has <o> too, which is not counted/,
    ],
  ])("points out what it may have mistaken (%#)", async (table, query, note) => {
    expect(await noteOn(table, query)).toMatch(note);
  });
});
