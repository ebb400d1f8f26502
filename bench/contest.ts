import type { Bill } from "./bill.ts";
import type { Story } from "./case/story.ts";
import { type Bills, type Peer, runSetting, type Setting } from "./runtimes/peer.ts";
import { count, dollars, type Options, type Sheet } from "./sheet.ts";

export const PACES = ["warm", "cold"] as const;
export const HEAD = ["Runtime", "Setting", "Warm", "Cold", "Model calls", "Input tokens", "Peak", "Marks"];

type Run = Bills & { setting: Setting };
export type BestDollars = Partial<Record<(typeof PACES)[number], number>>;

export function peakOf({ windows }: Bill): number {
  return Math.max(...windows);
}

/** The calls and tokens are those of the warm run. */
export function rowOf(
  runtime: string,
  setting: string,
  { warm, cold }: Partial<Bills> & { warm: Bill },
): string[] {
  const marks = new Set([...warm.marks, ...(cold?.marks ?? [])]);
  const tokens = [count(warm.calls), count(warm.inputTokens), count(peakOf(warm))];
  return [
    runtime,
    setting,
    dollars(warm.dollars),
    cold ? dollars(cold.dollars) : "",
    ...tokens,
    [...marks].join(", "),
  ];
}

function cheapest(runs: Run[], pace: keyof Bills): Run | undefined {
  return runs
    .filter((run) => run[pace].marks.length === 0)
    .sort((a, b) => a[pace].dollars - b[pace].dollars)[0];
}

async function sweep(sheet: Sheet, peer: Peer, story: Story): Promise<Run[]> {
  const runs: Run[] = [];
  for (const setting of [peer.defaults, ...peer.sweep(story)]) {
    const { warm, cold } = await runSetting(setting, story).catch((cause) => {
      throw new Error(`${peer.name} failed with ${setting.label}.`, { cause });
    });
    const costs = `${dollars(warm.dollars)} warm, ${dollars(cold.dollars)} cold`;
    sheet.progress(`${peer.name}, ${setting.label}: ${costs} ${warm.marks.join(", ")}`);
    runs.push({ setting, warm, cold });
  }
  return runs;
}

/**
 * Sweeps each peer, and gives the rows for its defaults and its cheapest correct setting at each pace.
 * Without the peers, the best costs are those that were last committed under `name`.
 */
export async function contest(
  sheet: Sheet,
  options: Options,
  { story, name, only }: { story: Story; name: string; only?: string },
): Promise<{ rows: string[][]; best: BestDollars }> {
  const figureName = (pace: string): string => `${name}, ${pace}, dollars`;
  if (!options.peers) {
    const [warm, cold] = PACES.map((pace) => options.committed[`${sheet.workload}: ${figureName(pace)}`]);
    const rows = warm && cold ? [["Best peer", "as last committed", dollars(warm), dollars(cold)]] : [];
    return { rows, best: { warm, cold } };
  }

  const rows: string[][] = [];
  const ranked: (Run & { peer: string })[] = [];
  for (const peer of (await options.peers()).PEERS.filter(({ name }) => name === (only ?? name))) {
    const runs = await sweep(sheet, peer, story);
    const keeping = runs.filter(({ setting }) => !setting.keepsNothing);
    const winners = PACES.map((pace) => cheapest(keeping, pace));
    for (const run of new Set([runs[0], ...winners])) {
      const paces = PACES.filter((_, index) => winners[index] === run).join(" and ");
      if (run) rows.push(rowOf(peer.name, `${run.setting.label}${paces && ` (best ${paces})`}`, run));
    }
    const isCheaper = (run: Run): boolean =>
      PACES.some((pace, at) => run[pace].dollars < (winners[at]?.[pace].dollars ?? 0));
    for (const run of runs.filter((each) => each.setting.keepsNothing && isCheaper(each)))
      rows.push(rowOf(peer.name, `${run.setting.label} (not ranked)`, run));
    ranked.push(...keeping.map((run) => ({ ...run, peer: peer.name })));
  }

  const best: BestDollars = {};
  for (const pace of PACES) {
    const winner = cheapest(ranked, pace) as (typeof ranked)[number] | undefined;
    if (!winner) throw new Error(`No peer finished ${sheet.workload} without a mark.`);
    best[pace] = winner[pace].dollars;
    sheet.figure(figureName(pace), winner[pace].dollars);
    if (pace === "warm" && !only) sheet.series.set(`Best peer: ${winner.peer}`, winner.warm.windows);
  }
  return { rows, best };
}

export function checkAgainst(
  sheet: Sheet,
  name: string,
  ours: Bills,
  theirs: BestDollars,
  limits: Record<keyof Bills, number>,
): void {
  for (const pace of PACES) {
    const cost = theirs[pace];
    if (cost) sheet.atMost(`${name}, ${pace}`, ours[pace].dollars / cost, limits[pace]);
  }
}
