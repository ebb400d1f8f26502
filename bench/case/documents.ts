// The shop's papers. It runs in Node and in both Workers, so it imports nothing.

/** With a call, its framing and 100 output tokens, a document makes a step of 6,000 tokens. */
const DOCUMENT_CHARS = 14_650;

/** Every row holds one code, and a fact is the code of one row. */
export const CODE = /TRK-\d{8}/g;

export type Shape = keyof typeof SHAPES;

export interface Papers {
  seed: number;
  shapes: Shape[];
  chars?: number;
  /** Breaks the line before each row, which a search by lines needs. */
  rowPerLine?: boolean;
  /** Every fact is in any row, by a key that the customer does not give, so no preview can show it. */
  privateKeys?: boolean;
}

export interface Paper {
  text: string;
  /** What tells the wanted row from the others: its key, or its odd state. */
  clue: string;
  code: string;
}

interface Dice {
  below(bound: number): number;
  pick(words: string): string;
}

interface Row {
  key: string;
  code: string;
  odd: boolean;
}

interface Layout {
  oddState: string;
  open(id: string): string;
  row(row: Row, dice: Dice): string;
  close: string;
}

const json = JSON.stringify;
const GOODS = "lamp kettle shelf blanket mirror stool vase clock basket rug tray candle";
const FINISHES = "oak brass linen slate walnut copper wool glass";
const TOWNS = "Leeds Ghent Porto Malmo Turin Graz Lyon Cork Brno Tartu";
const REMARKS = "the driver left parcel with neighbour after second attempt and sent photo of porch to depot";
const day = (dice: Dice): string => `2026-${10 + dice.below(3)}-${10 + dice.below(19)}`;

const SHAPES = {
  order: {
    oddState: "damaged",
    open: (id) => `{"document":"${id}","kind":"order","currency":"EUR","lines":[`,
    row: ({ key, code, odd }, dice) =>
      json({
        sku: key,
        name: `${dice.pick(FINISHES)} ${dice.pick(GOODS)}`,
        quantity: 1 + dice.below(6),
        unit_cents: 500 + dice.below(9_000),
        status: odd ? "damaged" : "delivered",
        tracking: code,
      }),
    close: "]}",
  },
  shipments: {
    oddState: "misrouted",
    open: (id) => `{"meta":{"document":"${id}","page":1},"data":{"carrier":"Northpost","parcels":[`,
    row: ({ key, code, odd }, dice) =>
      json({
        parcel: key,
        label: code,
        to: { town: dice.pick(TOWNS), floor: dice.below(9) },
        last_scan: { on: day(dice), result: odd ? "misrouted" : dice.pick("sorted sorted loaded") },
        grams: 200 + dice.below(5_000),
      }),
    close: "]}}",
  },
  ledger: {
    oddState: "disputed",
    open: (id) => `{"document":"${id}","payments":{`,
    row: ({ key, code, odd }, dice) =>
      `"${key}":${json({
        booked: day(dice),
        cents: 100 + dice.below(40_000),
        method: dice.pick("card transfer voucher"),
        state: odd ? "disputed" : "settled",
        reference: code,
      })}`,
    close: "}}",
  },
  stock: {
    oddState: "recalled",
    open: (id) => `{"export":"${id}","records":[`,
    row: ({ key, code, odd }, dice) =>
      json({
        itemId: key,
        ...Object.fromEntries(GOODS.split(" ").map((bay) => [`${bay}Bay`, dice.below(400)])),
        warehouse: dice.pick(TOWNS),
        inboundRef: code,
        countedOn: day(dice),
        flags: odd ? ["counted", "recalled"] : ["counted"],
      }),
    close: "]}",
  },
  contacts: {
    oddState: "escalated",
    open: () => "[",
    row: ({ key, code, odd }, dice) =>
      json({
        id: key,
        body: Array.from({ length: 8 + dice.below(25) }, () => dice.pick(REMARKS)).join(" "),
        channel: dice.pick("mail chat phone"),
        about: code,
        ...(odd && { outcome: "escalated" }),
      }),
    close: "]",
  },
} satisfies Record<string, Layout>;

function diceFor(seed: number): Dice {
  let state = seed;
  const below = (bound: number): number => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return Math.floor(((Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32) * bound);
  };
  return {
    below,
    pick(words) {
      const choices = words.split(" ");
      return choices[below(choices.length)] as string;
    },
  };
}

export function paperId(index: number): string {
  return `D-${1000 + index}`;
}

/** The fact is by turns in the first three rows, in the one odd row, and in any row. */
export function paper(
  { seed, shapes, rowPerLine, privateKeys, chars: wantedChars = DOCUMENT_CHARS }: Papers,
  id: string,
): Paper {
  const index = Number(id.slice(2)) - 1000;
  const dice = diceFor(Math.imul(seed, 7_919_003) + index * 104_729);
  const layout: Layout = SHAPES[shapes[Math.floor(index / 3) % shapes.length] as Shape];
  const oddAtChars = wantedChars * (0.15 + dice.below(75) / 100);
  const rows: (Row & { text: string })[] = [];
  let chars = layout.open(id).length + layout.close.length;
  while (chars + (rows.at(-1)?.text.length ?? 0) / 2 < wantedChars) {
    const row = {
      key: `K${10_000 + rows.length * 500 + dice.below(500)}`,
      code: `TRK-${10_000_000 + dice.below(90_000_000)}`,
      odd: chars > oddAtChars && !rows.some(({ odd }) => odd),
    };
    const text = layout.row(row, dice);
    rows.push({ ...row, text });
    chars += text.length + 1;
  }
  const places = [dice.below(3), rows.findIndex(({ odd }) => odd), dice.below(rows.length)];
  const kind = privateKeys ? 2 : index % 3;
  const { key, code } = rows[places[kind] as number] as Row;
  const gap = rowPerLine ? "\n" : "";
  return {
    text: [layout.open(id), rows.map(({ text }) => text).join(`,${gap}`), layout.close].join(gap),
    clue: kind === 1 ? layout.oddState : key,
    code,
  };
}
