import { expect, it, onTestFinished, vi } from "vitest";
import { readResult } from "../../src/results/read/read.ts";
import { type Source, textSource } from "../../src/results/read/source.ts";
import { RECALL_TOKENS } from "../../src/results/recall/recall.ts";
import { estimateTokens } from "../../src/window/tokens.ts";
import { asciiJson, orderLines, times } from "./documents.ts";
import { archivedCase } from "./sqlite.ts";

const passagesIn = ({ sql }: ReturnType<typeof archivedCase>) =>
  sql.all("SELECT ref, offset_bytes, bytes FROM recall_passages ORDER BY ref, offset_bytes");

it.each([
  ["C-118", "The claim is C-118."],
  ["c118", "The claim is C-118."],
  ["#4417", "It was order 4417"],
  ["платеж", "Я не вижу платежа"],
  ["платежами", "Где мой платёж?"],
  ["ещё", "Жду еще"],
  ["посылок", "Верните посылку"],
  ["посылка", "Пять посылок"],
  ["损坏", "我的包裹已经损坏了"],
  ["包裹损坏", "我的包裹已经损坏了"],
  ["退", "请退款"],
  ["batteries", "One battery leaked"],
  ["box", "Two boxes came"],
  ["1249.50", "It came to $1,249.50"],
  ["$1,249.50", '{"total":"1249.50"}'],
  ["Lieferung", "Beide Lieferungen fehlen"],
  ["Rückgaben", "Die Rückgabe ist frei"],
  ["devolución", "Hay dos devoluciones"],
  ["remboursements", "Merci de me rembourser"],
  ["przesylka", "Koszt przesyłki"],
  ["окна", "Разбито окно"],
  ["cafe", "Left at the café"],
  ["Hauptstrasse", "Ich wohne in der Hauptstraße"],
  ["παραγγελια", "Πού είναι η παραγγελία μου;"],
  ["ΑΡΙΘΜΟΣ", "Ο αριθμός είναι λάθος"],
  ["طلب", "هذا طَلَب جديد"],
  ["1Z999AA101", "Tracking: 1Z999AA10123456784"],
  ["tracking", '{"trackingNumber":"Z9"}'],
  ["ada@example.com", "Write to ada@example.com"],
  ["повреждения", asciiJson({ note: "есть\nповреждение" })],
])("finds %s in %s", async (search, text) => {
  const theCase = archivedCase();
  theCase.add("Claim C-1189 for 118 items, grade C. Добрый день. 你好");
  const filler = "Nothing to see here. ".repeat(40);
  const ref = theCase.add(`${filler}${text} ${filler}`);
  const { matches } = await theCase.recall(search);
  expect(matches).toMatchObject([{ ref, label: "customer" }]);
  expect(matches[0].snippet).toContain(text.includes("\\u") ? "повреждение" : text);
});

it("builds again an index that an earlier release spelled", async () => {
  const theCase = archivedCase();
  const ref = theCase.add("Brak płatności");
  await theCase.recall("brak");
  for (const statement of [
    "UPDATE recall_watermark SET id = 1",
    "INSERT INTO recall_terms (recall_terms) VALUES ('delete-all')",
    "INSERT INTO recall_terms (rowid, body, label) VALUES (1, 'brak płatności', 'customer')",
  ])
    theCase.sql.all(statement);
  expect((await theCase.recall("płatności")).matches).toMatchObject([{ ref }]);
  expect(passagesIn(theCase)).toHaveLength(1);
});

it("takes operators and quotes as text, and asks again when there are no words", async () => {
  const theCase = archivedCase();
  const ref = theCase.add("The lamp is near the door");
  for (const search of [
    '"lamp',
    "lamp AND",
    "NOT lamp",
    "NEAR(lamp",
    "body:lamp*",
    "^lamp\0'; --",
    "lamp \ud83d",
  ]) {
    expect((await theCase.recall(search)).matches, search).toMatchObject([{ ref }]);
  }
  expect((await theCase.recall(times(900, (n) => `w${n}`).join(" "))).matches).toEqual([]);
  await expect(theCase.recall('"*"')).rejects.toThrow(/a few words/);
});

it("finds one fact among 600 results, with a cursor that opens on it", async () => {
  const theCase = archivedCase();
  const refs = times(600, (n) => {
    const lines = orderLines(
      n === 77 ? { remark: "gate code is 7391, ask for Ines" } : {},
      n,
      n === 77 ? 212 : 15,
    );
    return theCase.add(JSON.stringify({ lines }), `get_order {"order_id":"${4_000 + n}"}`);
  });
  const [best] = (await theCase.recall("what was the gate code for the delivered order?")).matches;
  expect(best).toMatchObject({ ref: refs[77], snippet: expect.stringContaining("gate code is 7391") });
  const source = theCase.archive.find(best.ref)?.source as Source;
  expect(await readResult(source, { cursor: best.cursor }, 2_000)).toContain("7391");

  expect((await theCase.recall("order 4300 SKU-10007")).matches[0].ref).toBe(refs[300]);
  const everywhere = await theCase.recall("delivered");
  expect(everywhere.more).toBe(true);
  expect(estimateTokens(JSON.stringify(everywhere))).toBeLessThanOrEqual(RECALL_TOKENS);
});

it("indexes each passage once under two calls at a time, and later only what is new", async () => {
  const [alone, raced] = [archivedCase(), archivedCase()];
  for (const theCase of [alone, raced]) theCase.add(JSON.stringify(orderLines({ status: "torn" }, 1, 2_000)));
  const expected = await alone.recall("torn");
  expect(await Promise.all([raced.recall("torn"), raced.recall("torn")])).toEqual([expected, expected]);
  expect(passagesIn(raced)).toEqual(passagesIn(alone));

  const ref = raced.add("Also a dent");
  expect((await raced.recall("dent")).matches).toMatchObject([{ ref }]);
  expect(passagesIn(raced)).toHaveLength(passagesIn(alone).length + 1);
  expect(raced.sql.all("SELECT body FROM recall_terms LIMIT 1")).toEqual([{ body: null }]);
});

it("names a result whose read broke off, searches the rest, and finishes it next time", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const text = `${"ёлки и палки ".repeat(30_000)}the last word is quince`;
  const whole = textSource(text);
  async function* breakingOff() {
    yield* await whole.stream(0, 300_001);
    throw new Error("R2 went away");
  }
  const stream = vi.fn(whole.stream).mockResolvedValueOnce(ReadableStream.from(breakingOff()));
  const [theCase, unbroken] = [archivedCase(), archivedCase()];
  const broken = theCase.add({ ...whole, stream });
  const other = theCase.add("quince jam");
  expect(await theCase.recall("quince")).toMatchObject({ matches: [{ ref: other }], not_searched: [broken] });
  expect(JSON.parse(warn.mock.calls[0]?.[0])).toMatchObject({
    event: "recall.unindexed",
    caseId: "c1",
    ref: broken,
  });

  expect((await theCase.recall("quince")).matches).toHaveLength(2);
  expect(stream.mock.calls[1]?.[0]).toBeGreaterThan(100_000);
  for (const content of [text, "quince jam"]) unbroken.add(content);
  await unbroken.recall("quince");
  expect(passagesIn(theCase)).toEqual(passagesIn(unbroken));
});
