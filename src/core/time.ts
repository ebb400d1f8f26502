import { DAY_MS, HOUR_MS, MINUTE_MS } from "./limits.ts";

const DURATION = /^P(?=.*\d)(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/;
const UNITS_MS = [30 * DAY_MS, 7 * DAY_MS, DAY_MS, HOUR_MS, MINUTE_MS, 1_000];
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;
/** A date with no time means the start of that working day. */
const MORNING = "09:00";

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

function offsetAt(at: number, timeZone: string): string {
  const named = new Date(at).toLocaleString("en", { timeZone, timeZoneName: "longOffset" });
  return named.match(/GMT([+-]\d\d:\d\d)/)?.[1] ?? "+00:00";
}

/**
 * Reads an ISO 8601 time, or a duration from `now`. A time with no offset is in `timeZone`. It is undefined for
 * anything else.
 */
export function readTime(given: string, now: number, timeZone: string): number | undefined {
  const text = given.trim().toUpperCase();
  const amounts = text.match(DURATION)?.slice(1);
  if (amounts) return UNITS_MS.reduce((at, unitMs, index) => at + unitMs * Number(amounts[index] ?? 0), now);
  const [, date, time = MORNING, offset] = text.match(TIME) ?? [];
  // `Date` would take 30 February for a day in March.
  if (!date || new Date(date).toJSON()?.slice(0, 10) !== date) return undefined;
  const withOffset = (zone: string): number =>
    Date.parse(`${date}T${time}${zone.length === 3 ? `${zone}:00` : zone}`);
  if (Number.isNaN(withOffset(offset ?? "Z"))) return undefined;
  if (offset) return withOffset(offset);
  // The first guess may fall on the other side of a change to summer time.
  return withOffset(offsetAt(withOffset(offsetAt(withOffset("Z"), timeZone)), timeZone));
}

/** A time as the model is shown it, such as "Monday 2027-01-04T09:00+01:00". */
export function writeTime(at: number, timeZone: string): string {
  const weekday = new Date(at).toLocaleDateString("en", { timeZone, weekday: "long" });
  const local = new Date(at).toLocaleString("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  return `${weekday} ${local.replace(" ", "T")}${offsetAt(at, timeZone)}`;
}
