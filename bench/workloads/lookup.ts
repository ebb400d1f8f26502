import type { PuppetDesk } from "../../test/support/puppet/desk.ts";
import type { Bill, Pace } from "../bill.ts";
import type { Papers } from "../case/documents.ts";
import type { Story } from "../case/story.ts";
import { contest, HEAD, PACES, rowOf } from "../contest.ts";
import { runCaseboard, withDesk } from "../runtimes/caseboard.ts";
import { type Bills, runSetting } from "../runtimes/peer.ts";
import { BASELINE } from "../runtimes/plain.ts";
import { dollars, type Options, type Sheet } from "../sheet.ts";
import { OTHERS, TUNED_ON } from "./papers.ts";

const OF_BASELINE = 0.35;
const MAX_DOLLARS = { warm: 0.31, cold: 0.66 };
/** deepagents searches by line, so one-line JSON is its worst case and this is its best. */
const ROW_PER_LINE: Papers = { ...TUNED_ON, rowPerLine: true };

const PRIVATE_KEYS: Papers = { ...ROW_PER_LINE, privateKeys: true };

function storyOf(papers: Papers): Story {
  return { papers, eventful: true };
}

/** The same sizes, but one fact is needed from each result, and a hold has to outlast a compaction. */
export async function lookup(sheet: Sheet, options: Options): Promise<void> {
  const bills: Bill[] = [];
  async function once(desk: PuppetDesk, name: string, papers: Papers, pace: Pace): Promise<Bill> {
    const bill = await runCaseboard(desk, { story: storyOf(papers), pace });
    bills.push(bill);
    return sheet.bill(`Caseboard, ${name}, ${pace}`, bill);
  }
  async function both(desk: PuppetDesk, name: string, papers: Papers): Promise<Bills> {
    return { warm: await once(desk, name, papers, "warm"), cold: await once(desk, name, papers, "cold") };
  }

  const { ours, slow, byLines, unaided, others } = await withDesk(async (desk) => {
    const ours = await both(desk, "defaults", TUNED_ON);
    const slow = await once(desk, "defaults", TUNED_ON, "slow");
    const byLines = await both(desk, "a row per line", ROW_PER_LINE);
    const unaided = await both(desk, "private keys", PRIVATE_KEYS);
    const others: { name: string; ours: Bills; baseline: Bills }[] = [];
    for (const [name, papers] of Object.entries(OTHERS)) {
      others.push({
        name,
        ours: await both(desk, name, papers),
        baseline: await runSetting(BASELINE, storyOf(papers)),
      });
    }
    return { ours, slow, byLines, unaided, others };
  });
  const thinking = await withDesk((desk) => both(desk, "with thinking", TUNED_ON), { thinking: true });
  const baseline = await runSetting(BASELINE, storyOf(TUNED_ON));
  sheet.bill("baseline, warm", baseline.warm);
  sheet.bill("baseline, cold", baseline.cold);
  sheet.series.set("Baseline", baseline.warm.windows);
  const all = await contest(sheet, options, { story: storyOf(TUNED_ON), name: "best peer" });
  const grep = await contest(sheet, options, {
    story: storyOf(ROW_PER_LINE),
    name: "best peer, a row per line",
    only: "deepagents",
  });
  const unaidedGrep = await contest(sheet, options, {
    story: storyOf(PRIVATE_KEYS),
    name: "best peer, private keys",
    only: "deepagents",
  });
  sheet.series.set("Caseboard", ours.warm.windows);

  sheet.table([
    HEAD,
    rowOf("Caseboard", "defaults", ours),
    rowOf("Caseboard", "defaults, with thinking", thinking),
    rowOf("Baseline", BASELINE.label, baseline),
    ...all.rows,
  ]);
  sheet.sections.push(`With twenty minutes between turns, Caseboard costs ${dollars(slow.dollars)}.`);
  sheet.sections.push("With a line break before each row:");
  sheet.table([HEAD, rowOf("Caseboard", "defaults", byLines), ...grep.rows]);
  sheet.sections.push("With a row on each line, and every fact under a key that only the model knows:");
  sheet.table([HEAD, rowOf("Caseboard", "defaults", unaided), ...unaidedGrep.rows]);
  sheet.sections.push("On other documents:");
  sheet.table([
    HEAD.with(1, "Documents"),
    ...others.flatMap(({ name, ours, baseline }) => [
      rowOf("Caseboard", name, ours),
      rowOf("Baseline", name, baseline),
    ]),
  ]);

  sheet.unmarked("facts right, refund held, no wait for a summary", bills);
  for (const pace of PACES) sheet.atMost(`cost, ${pace}`, ours[pace].dollars, MAX_DOLLARS[pace], dollars);
  const shares = others.flatMap(({ ours, baseline }) => [
    ours.warm.dollars / baseline.warm.dollars,
    ours.cold.dollars / baseline.cold.dollars,
  ]);
  sheet.atMost("other documents, at worst, against the baseline", Math.max(...shares), OF_BASELINE);
}
