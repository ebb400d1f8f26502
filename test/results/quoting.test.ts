// Whatever a document is taken for, each of its lines and rows can be found, and comes back as it was written.
import { expect, it } from "vitest";
import { read } from "./asking.ts";
import { random, times } from "./documents.ts";

const SEEDS = 250;
const PIECES = [
  ...[
    "lamp",
    "Müller",
    "посылка",
    "包裹",
    "📦",
    "Total",
    "Summe",
    "n/a",
    "B&B",
    "a|b",
    "no guards",
    "C:\\new",
    "",
  ],
  ...[
    "10.50",
    "1.200",
    "1,200.00",
    "-7",
    "2026-01-28",
    "12/05/2026",
    '5" shelf',
    '"quoted, too"',
    "(x)",
    "#",
    "{",
    "<b>",
  ],
];

type Dice = ReturnType<typeof random>;

/** Lines that look more or less like a table, with titles, gaps, totals, repeats and stray quotes among them. */
function linesOf({ int, pick }: Dice): string[] {
  const [delimiter, width, isTidy] = [
    pick([",", ", ", ";", "\t", " | ", " "]),
    int(1, 6),
    pick([true, false]),
  ];
  const row = (cells: number, n: number) =>
    times(cells, (at) => (isTidy && at < 2 ? [`R-${n}`, `${int(1, 9)}0.00`][at] : pick(PIECES))).join(
      delimiter,
    );
  const header = times(width, (at) => `Name${"ABCDEF"[at]}`).join(delimiter);
  const odd = [
    () => "",
    () => header,
    () => `Total${delimiter}30.00`,
    (n) => `  ${row(1, n)}`,
    (n) => row(int(1, 8), n),
  ];
  const body = times(int(1, 25), (n) => (int(0, 4) === 0 ? pick(odd)(n) : row(width, n)));
  return [...pick([[], ["Statement"], [`Account${delimiter}12345`, ""]]), ...pick([[header], []]), ...body];
}

/** Every page of a search. */
async function found(text: string, search: string): Promise<string> {
  let page = await read(text, { search });
  let all = page.content;
  while (page.next_cursor) {
    page = await read(text, { cursor: page.next_cursor });
    all += `\n${page.content}`;
  }
  return all;
}

it("finds each line of any text as it was written, alone or inside JSON", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const dice = random(seed * 104_729);
    const lines = linesOf(dice);
    const body = lines.join(dice.pick(["\n", "\r\n", "\r"]));
    const text = dice.pick([
      body,
      body,
      `\ufeff${body}\n`,
      JSON.stringify({ body: `${body}${"\nfiller".repeat(dice.pick([0, 400]))}` }),
    ]);
    for (const line of lines.map((each) => each.trim()).filter(Boolean)) {
      const shown = await found(text, line);
      expect(
        shown.includes(line) || shown.includes(JSON.stringify(line).slice(1, -1)),
        `seed ${seed}: ${line} in\n${text}\ngave\n${shown}`,
      ).toBe(true);
    }
  }
}, 120_000);

it("finds each row of any JSON or XML with all of its values as they were written", async () => {
  const numbers = [
    "10.50",
    "0",
    "-7",
    "1.0",
    "1e3",
    "9007199254740993",
    "0.1234567890123456789",
    "null",
    "true",
  ];
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { int, pick } = random(seed * 104_729);
    const rows = times(int(2, 15), (n) => ({ id: `K${n}z`, name: pick(PIECES), amount: pick(numbers) }));
    const json = rows.map(
      ({ id, name, amount }) => `{"id":"${id}","name":${JSON.stringify(name)},"amount":${amount}}`,
    );
    const xml = rows.map(
      ({ id, name, amount }) =>
        `<o id="${id}"><name><![CDATA[${name}]]></name><amount>${amount}</amount></o>`,
    );
    const text = pick([
      `[${json.join(", ")}]`,
      json.join("\n"),
      `{"page":1,"data":{"rows":[${json.join()}]}}`,
      `{${json.map((row, n) => `"id${100 + n}":${row}`).join()}}`,
      `<r>${xml.join("\n")}</r>`,
    ]);
    for (const [n, { id, name, amount }] of rows.entries()) {
      const written = text.startsWith("<") ? JSON.stringify({ id, name, amount }) : json[n];
      expect(await found(text, id), `seed ${seed}: ${text}`).toContain(written);
    }
  }
}, 120_000);

it("quotes a packing list, though its commas make it look like a table", async () => {
  const list = times(
    60,
    (n) => `${n + 1} x lamp (S-${n}) in carton 7, ${n === 41 ? "one layer of paper, no guards" : "foam"}`,
  );
  const text = ["Packing list, order 4417", ...list].join("\n");
  for (const document of [text, { papers: text }]) {
    const { content } = await read(document, { search: "no guards" });
    expect(content).toContain(`line 43: ${list[41]}`);
    expect(content).not.toMatch(/[{}"]/);
  }
});
