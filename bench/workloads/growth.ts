import { type Bill, withoutChecks } from "../bill.ts";
import type { Story } from "../case/story.ts";
import { checkAgainst, contest, HEAD, peakOf, rowOf } from "../contest.ts";
import { type CaseboardRun, runCaseboard, withDesk } from "../runtimes/caseboard.ts";
import { runSetting } from "../runtimes/peer.ts";
import { BASELINE } from "../runtimes/plain.ts";
import { count, dollars, type Options, type Sheet } from "../sheet.ts";
import { TUNED_ON } from "./papers.ts";

const STORY: Story = { papers: TUNED_ON, eventful: false, needsWhole: true };
const SMALL_RESULTS: Story = { ...STORY, papers: { ...TUNED_ON, chars: 4_500 } };
/** The runs that check the benchmark against arithmetic, which assumes no pointers or checks, and long summaries. */
const ARITHMETIC = { story: { ...STORY, summaryTokens: 8_000 }, inline: true };
const MAX_CALLS = 62;
const TOLERANCE = 0.05;
const COMPACT_AT_150K = { trigger: 150_000, keepTokens: 0 };

const RUNS = {
  warm: {},
  cold: { pace: "cold" },
  inline: { inline: true },
  "inline, management off": {
    ...ARITHMETIC,
    settings: { window: { clear: false, compact: false }, limits: { windowTokens: 1_000_000 } },
  },
  // The arithmetic has the summary replace the history before the next step, as the API's threshold does.
  "inline, only compaction at 150k, by the API": {
    ...ARITHMETIC,
    settings: { window: { clear: false, compact: COMPACT_AT_150K, native: { compact: "threshold" } } },
  },
  "inline, only compaction at 150k, in the background": {
    ...ARITHMETIC,
    settings: { window: { clear: false, compact: COMPACT_AT_150K } },
  },
  "trigger fixed at 60k": { settings: { window: { clear: { trigger: 60_000 } } } },
  "cold, trigger fixed at 60k": { pace: "cold", settings: { window: { clear: { trigger: 60_000 } } } },
  "2,000-token steps": { story: SMALL_RESULTS },
  "2,000-token steps, trigger fixed at 60k": {
    story: SMALL_RESULTS,
    settings: { window: { clear: { trigger: 60_000 } } },
  },
} satisfies Record<string, Partial<CaseboardRun>>;

/** Sixty steps of 6,000 tokens, and the model needs all of each result. */
export async function growth(sheet: Sheet, options: Options): Promise<void> {
  const bills = {} as Record<keyof typeof RUNS, Bill>;
  await withDesk(async (desk) => {
    for (const [name, changes] of Object.entries(RUNS) as [keyof typeof RUNS, Partial<CaseboardRun>][]) {
      const run: CaseboardRun = { story: STORY, pace: "warm", ...changes };
      bills[name] = sheet.bill(`Caseboard, ${name}`, await runCaseboard(desk, run));
    }
  });
  const { warm, cold, ...others } = bills;
  const unmanaged = withoutChecks(bills["inline, management off"]);
  const compacted = withoutChecks(bills["inline, only compaction at 150k, by the API"]);
  const baseline = await runSetting(BASELINE, STORY);
  sheet.bill("baseline, warm", baseline.warm);
  sheet.bill("baseline, cold", baseline.cold);
  sheet.series.set("Unmanaged", unmanaged.windows).set("Baseline", baseline.warm.windows);
  const { rows, best } = await contest(sheet, options, { story: STORY, name: "best peer" });
  sheet.series.set("Caseboard", warm.windows);

  sheet.table([
    HEAD,
    rowOf("Caseboard", "defaults", bills),
    rowOf("Baseline", BASELINE.label, baseline),
    ...rows,
  ]);
  sheet.table([
    ["Caseboard's other runs", "Cost", "Model calls", "Input tokens", "Peak", "Summaries"],
    ...Object.entries(others).map(([name, bill]) => [
      name,
      dollars(bill.dollars),
      ...[bill.calls, bill.inputTokens, peakOf(bill), bill.summaries].map(count),
    ]),
  ]);
  sheet.near("input tokens, management off", unmanaged.inputTokens, 11_340_000, TOLERANCE);
  sheet.near("peak, management off", peakOf(unmanaged), 366_000, TOLERANCE);
  sheet.near("input tokens, only compaction", compacted.inputTokens, 4_850_000, TOLERANCE);
  sheet.check("summaries, only compaction", String(compacted.summaries), "2", compacted.summaries === 2);
  const unchecked = { warm: withoutChecks(warm), cold: withoutChecks(cold) };
  sheet.sections.push(
    `Of that, Caseboard's reply checks cost ${dollars(warm.checks.dollars)} warm and ${dollars(cold.checks.dollars)} cold.`,
  );
  const calls = Math.max(unchecked.warm.calls, unchecked.cold.calls);
  sheet.atMost("model calls without checks", calls, MAX_CALLS, count);
  checkAgainst(sheet, "cost without checks against the best peer", unchecked, best, { warm: 1, cold: 1 });
  sheet.unmarked("every fact right", Object.values(bills));
}
