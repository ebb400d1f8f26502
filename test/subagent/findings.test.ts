import { expect, it } from "vitest";
import { countTokens } from "../../src/kit/simulator/index.ts";
import { checkedReport, REPORT_TOKENS } from "../../src/subagent/findings.ts";
import { estimateTokens } from "../../src/window/tokens.ts";

const SOURCE = "Carton C-118 arrived crushed. 外箱破损";
const holds = async (ref, quote) => {
  if (ref === "r404") throw new Error("No such ref.");
  return ref !== "r2" && SOURCE.includes(quote);
};
const finding = (quote, ref = "r1") => ({ claim: "It was damaged.", quote, ref });
const check = (report) => checkedReport({ answer: "Damaged.", transcript: "[]", ...report }, holds, "r7t");

it.each([
  ["a quote that is in its source", finding("C-118 arrived crushed"), true],
  ["a few Chinese characters", finding("外箱破损"), true],
  ["an invented quote", finding("arrived in good order"), false],
  ["a quote from another source", finding("C-118 arrived crushed", "r2"), false],
  ["a source that cannot be read", finding("C-118 arrived crushed", "r404"), false],
  ["a quote from a transcript", finding("C-118 arrived crushed", "r3t"), false],
  ["an empty quote", finding(" "), false],
  ["a trivial quote", finding("ed. "), false],
  ["a finding that vouches for itself", { ...finding("never written anywhere"), quote_found: true }, false],
])("marks %s", async (_, one, quote_found) => {
  const shown = JSON.parse(await check({ findings: [one] }));
  expect(shown).toMatchObject({ answer: "Damaged.", findings: [{ quote_found }], transcript: "r7t" });
  expect(shown.note).toMatch(/checked only that a quote is in its source/);
  expect(shown.note.includes("not found")).toBe(!quote_found);
});

it.each(["word ", "包", "🙂", '"\u0001', "9,"])(
  "cuts a flood of %j to size, those with a found quote last",
  async (unit) => {
    const flood = unit.repeat(50_000);
    const invented = Array.from({ length: 20 }, () => ({ claim: flood, quote: flood, ref: flood }));
    const findings = [...invented, finding("C-118 arrived crushed"), ...invented];
    const json = await check({ answer: flood, findings, stopped: flood });
    expect(Math.max(estimateTokens(json), countTokens(json))).toBeLessThanOrEqual(REPORT_TOKENS);
    const shown = JSON.parse(json);
    expect(shown.answer.isWellFormed() && shown.answer.endsWith("…")).toBe(true);
    expect(shown.findings.at(-1).quote_found).toBe(true);
    expect(shown.findings.length + shown.findings_left_out).toBe(findings.length);
  },
);

it("makes sense of a malformed report, and passes on why it stopped", async () => {
  const shown = JSON.parse(await check({ answer: 7, findings: [null], stopped: "It ran out of time." }));
  expect(shown).toMatchObject({
    answer: "",
    findings: [{ quote_found: false }],
    stopped: "It ran out of time.",
  });
});
