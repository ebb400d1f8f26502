import { diceFor } from "../../examples/northwind/shop/dice.ts";
import { HOUR_MS } from "../../src/core/limits.ts";
import { type Bill, billOf } from "../bill.ts";
import { withDesk } from "../runtimes/caseboard.ts";
import { count, dollars, type Options, ratio, type Sheet } from "../sheet.ts";
import { caseboardHost, type Host, type RunnerSetting, runnerHost } from "../visits/hosts.ts";
import { retailShop } from "../visits/shops.ts";
import type { Script } from "../visits/visit.ts";

const OPEN_MS = 10 * HOUR_MS;
const PAUSE_MS = 40_000;
/** Cases a day, and the most that Caseboard may cost there against the usual loop. */
const DESKS = [
  { casesPerDay: 50, limit: 0.85 },
  { casesPerDay: 1_500, limit: 1 },
];

const USUAL: Record<string, RunnerSetting> = { "Plain loop, five-minute cache": {} };
/** No target depends on these, so a run without the peers leaves them out. */
const TUNED: Record<string, RunnerSetting> = {
  "Plain loop, instructions cached for an hour": { ttls: ["1h", "5m"] },
  "Plain loop, all cached for an hour": { ttls: ["1h", "1h"] },
  "Plain loop, instructions for an hour, reads by hand": { ttls: ["1h", "5m"], byHand: true },
};

interface Moment {
  atMs: number;
  script: Script;
  turn: number;
}

/** Every turn of the day in order. A desk with more cases than there are recordings is played for part of its day. */
function timetable(scripts: Script[], casesPerDay: number): Moment[] {
  const dice = diceFor(`day of ${casesPerDay}`);
  const left = [...scripts];
  const cases = Math.min(casesPerDay, scripts.length);
  return Array.from({ length: cases }, () => {
    const [script] = left.splice(dice.between(0, left.length - 1), 1) as [Script];
    const arrivesMs = dice.between(0, (OPEN_MS * cases) / casesPerDay);
    return script.exchanges.map((_, turn) => ({ atMs: arrivesMs + turn * PAUSE_MS, script, turn }));
  })
    .flat()
    .sort((one, other) => one.atMs - other.atMs);
}

async function playDay(host: Host, moments: Moment[]): Promise<Bill> {
  const opened = new Map<Script, Awaited<ReturnType<Host["open"]>>>();
  for (const { atMs, script, turn } of moments) {
    await host.goTo(atMs);
    const play = opened.get(script) ?? (await host.open(script));
    opened.set(script, play);
    await play(turn);
  }
  return billOf(host.calls, [], 0);
}

/** What an ordinary day of short cases costs, when the cache expires between them as it really does. */
export async function day(sheet: Sheet, { dataFolder, peers }: Options): Promise<void> {
  const shop = retailShop(dataFolder as string);
  const rows = [
    ["Cases a day", "Runtime", "Cases", "Model calls", "Cost", "Checks", "Against the plain loop"],
  ];
  await withDesk(async (desk) => {
    for (const { casesPerDay, limit } of DESKS) {
      const moments = timetable(shop.visits, casesPerDay);
      const ours = await playDay(await caseboardHost(desk, shop), moments);
      const bills = new Map([["Caseboard", ours]]);
      for (const [name, setting] of Object.entries({ ...USUAL, ...(peers && TUNED) }))
        bills.set(name, await playDay(runnerHost(shop, setting), moments));

      const [, plain] = [...bills.values()] as [Bill, Bill];
      const cases = moments.filter(({ turn }) => turn === 0).length;
      for (const [name, bill] of bills) {
        sheet.bill(`${count(casesPerDay)} a day, ${name}`, bill);
        const costs = [
          dollars(bill.dollars),
          dollars(bill.checks.dollars),
          ratio(bill.dollars / plain.dollars),
        ];
        rows.push([count(casesPerDay), name, count(cases), count(bill.calls), ...costs]);
      }
      sheet.unmarked(`${count(casesPerDay)} a day, no request failed`, [...bills.values()]);
      sheet.atMost(
        `${count(casesPerDay)} a day, cost against a plain loop`,
        ours.dollars / plain.dollars,
        limit,
      );
    }
  });
  sheet.table(rows);
}
