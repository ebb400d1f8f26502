import type { Stats } from "caseboard/client";
import { linkTo, type Route } from "../route.ts";

const DAY_MS = 86_400_000;
export const USUAL_DAYS = 30;
/** A longer period is drawn only from its first case to its last. */
const MAX_EMPTY_DAYS = 366;

/** Dates in the reader's own time zone. Both ends are included. */
export interface Period {
  from: string;
  to: string;
}

/** A day of the period. It has no totals if no case opened on it. */
export interface Day {
  date: string;
  totals?: Stats["days"][number];
}

export function daysLater(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

export function lastDays(days: number): Period {
  const now = new Date();
  const to = new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate())).toISOString().slice(0, 10);
  return { from: daysLater(to, 1 - days), to };
}

const isDate = (text = ""): boolean => /^[12]\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));

export function periodOf({ from = "", to = "" }: Route["query"]): Period {
  if (!isDate(from) || !isDate(to)) return lastDays(USUAL_DAYS);
  return from <= to ? { from, to } : { from: to, to: from };
}

/** The period as the API takes it. */
export function timesOf({ from, to }: Period): { since: string; until: string } {
  const startOf = (date: string): string => new Date(`${date}T00:00`).toISOString();
  return { since: startOf(from), until: startOf(daysLater(to, 1)) };
}

export function daysOf(period: Period, { days }: Stats): Day[] {
  const lengthOf = ({ from, to }: Period): number => (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  const busy = { from: days[0]?.date ?? period.to, to: days.at(-1)?.date ?? period.to };
  const drawn = lengthOf(period) > MAX_EMPTY_DAYS ? busy : period;
  const byDate = new Map(days.map((day) => [day.date, day]));
  return Array.from({ length: lengthOf(drawn) }, (_, index) => {
    const date = daysLater(drawn.from, index);
    return { date, totals: byDate.get(date) };
  });
}

const shortDate = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const longDate = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const dateWords = (date: string): string => shortDate.format(Date.parse(date));
export const periodWords = ({ from, to }: Period): string =>
  longDate.formatRange(Date.parse(from), Date.parse(to));
export const oneDay = (date: string): Period => ({ from: date, to: date });

/** The list of the period's cases that a figure counts. */
export const casesLink = (period: Period, figure = "cases"): string =>
  linkTo("insights", { ...period, figure });
