import { DAY_MS } from "./limits.ts";
import { readTime } from "./time.ts";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;

/** When the team is in. */
export interface Hours {
  timeZone: string;
  /** Each day's shifts, such as "09:00-17:00". One that does not end after it starts runs into the next day. */
  week: Partial<Record<(typeof WEEKDAYS)[number], string[]>>;
  /** Dates on which no shift starts. */
  closedOn?: string[];
}

const MAX_DAYS_AHEAD = 800;

/** The times at which someone is in from `from` on, in order, and with no overlap. */
function* shifts({ timeZone, week, closedOn }: Hours, from: number): Generator<[number, number]> {
  const dateOf = (day: number): string => new Date(from + day * DAY_MS).toISOString().slice(0, 10);
  const at = (day: number, time: string): number => readTime(`${dateOf(day)}T${time}`, 0, timeZone) as number;
  let reached = from;
  // The local date may be a day behind, and that day's night shift began a day earlier still.
  for (let day = -2; day < MAX_DAYS_AHEAD; day++) {
    if (closedOn?.includes(dateOf(day))) continue;
    const weekday = WEEKDAYS.at(new Date(dateOf(day)).getUTCDay() - 1) as (typeof WEEKDAYS)[number];
    for (const shift of week[weekday]?.toSorted() ?? []) {
      const [opens = "", closes = ""] = shift.split("-");
      const end = at(closes > opens ? day : day + 1, closes);
      if (end > reached) yield [Math.max(reached, at(day, opens)), end];
      reached = Math.max(reached, end);
    }
  }
}

/** When someone is next in. It is undefined while someone is, which is always at a desk with no hours. */
export function nextOpening(hours: Hours | null | undefined, now: number): number | undefined {
  const [start = now] = (hours && shifts(hours, now).next().value) ?? [];
  return start > now ? start : undefined;
}

/** The time by which the team will have been in for this long since `from`. */
export function afterOpenMs(hours: Hours | null | undefined, from: number, ms: number): number {
  if (!hours) return from + ms;
  let left = ms;
  for (const [start, end] of shifts(hours, from)) {
    if (left < end - start) return start + left;
    left -= end - start;
  }
  return from + MAX_DAYS_AHEAD * DAY_MS + left;
}
