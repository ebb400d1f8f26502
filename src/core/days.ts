import { DAY_MS, HOUR_MS, MINUTE_MS } from "./limits.ts";

/** No time zone is further than this from UTC. */
const MAX_OFFSET_MS = 15 * HOUR_MS;

/** A date such as 2027-01-31, and the time from its start up to the start of the next. */
export interface Day {
  date: string;
  since: number;
  until: number;
}

/** The days of one time zone. They are not all 24 hours long, and some do not start at midnight. */
export class Calendar {
  readonly #format: Intl.DateTimeFormat;

  /** Throws a RangeError if there is no such zone. */
  constructor(timeZone: string) {
    this.#format = new Intl.DateTimeFormat("en-CA", {
      timeZone,
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
    });
  }

  /** The first minute that falls on the date or after it. */
  startOf(date: string): number {
    let before = Date.parse(date) - MAX_OFFSET_MS;
    let start = Date.parse(date) + MAX_OFFSET_MS;
    while (start - before > MINUTE_MS) {
      const middle = before + Math.floor((start - before) / MINUTE_MS / 2) * MINUTE_MS;
      if (this.#format.format(middle) >= date) start = middle;
      else before = middle;
    }
    return start;
  }

  dayAt(time: number): Day {
    let day = this.#day(this.#format.format(time));
    // Where the clocks go back over midnight, the old date comes round again after the new day has begun.
    if (time >= day.until) day = this.#day(this.#format.format(day.until));
    return day;
  }

  #day(date: string): Day {
    const next = new Date(Date.parse(date) + DAY_MS).toISOString().slice(0, 10);
    return { date, since: this.startOf(date), until: this.startOf(next) };
  }
}
