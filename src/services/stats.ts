import { caseById } from "../case/api.ts";
import type { Calendar, Day } from "../core/days.ts";
import type { Env } from "../core/env.ts";
import { HOUR_MS } from "../core/limits.ts";
import { addFigures, type Figures } from "../log/figures.ts";
import { casesToRespell } from "../store/cases.ts";
import { type Database, database } from "../store/database.ts";
import { hoursIn, type Period, sumsOfParts } from "../store/figures.ts";

/**
 * The sums for each day on which a case opened in the period, oldest first. Whole hours come from their stored sums.
 * Cases are read only for an hour that the period's ends, or a midnight, cut in two.
 */
export async function figuresByDay(
  db: Database,
  period: Period,
  calendar: Calendar,
): Promise<(Day & { figures: Figures })[]> {
  const days: (Day & { figures: Figures })[] = [];
  const parts: (Period & { day: (typeof days)[number] })[] = [];
  function dayAt(time: number): (typeof days)[number] {
    const last = days.at(-1);
    if (last && time < last.until) return last;
    const { date, since, until } = calendar.dayAt(time);
    const day = {
      date,
      since: Math.max(since, period.since),
      until: Math.min(until, period.until),
      figures: {},
    };
    days.push(day);
    return day;
  }

  for await (const { hour, figures } of hoursIn(db, period)) {
    const end = Math.min(hour + HOUR_MS, period.until);
    for (let since = Math.max(hour, period.since); since < end; ) {
      const day = dayAt(since);
      const until = Math.min(end, day.until);
      if (until - since === HOUR_MS) day.figures = addFigures(day.figures, figures);
      else parts.push({ since, until, day });
      since = until;
    }
  }
  const sums = await sumsOfParts(db, parts);
  for (const [index, { day }] of parts.entries()) day.figures = addFigures(day.figures, sums[index] ?? {});
  return days.filter(({ figures }) => figures.cases);
}

/** Wakes cases that an earlier release stored. Each then counts itself, from its log. The sweep reports any that fail. */
export async function countOldCases(env: Env, limit: number): Promise<void> {
  const old = await casesToRespell(database(env), limit);
  await Promise.allSettled(old.map(({ id }) => caseById(env, id).wake()));
}
