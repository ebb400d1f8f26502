import { z } from "@hono/zod-openapi";
import { Calendar } from "../../core/days.ts";
import { Rejection } from "../../core/errors.ts";
import { addFigures } from "../../log/figures.ts";
import { countOldCases, figuresByDay } from "../../services/stats.ts";
import { database } from "../../store/database.ts";
import { ALL_TIME, countUncounted } from "../../store/figures.ts";
import { name, timeOrDate } from "../fields.ts";
import { iso } from "../present.ts";
import { route } from "../route.ts";
import { stats, totalsOf } from "../stats.ts";

/**
 * Each request wakes this many cases from an earlier release, so that they get counted. The sweep does that too, but
 * it does not run under `caseboard dev`.
 */
const OLD_CASES_WOKEN = 100;

/** A date stays text here, because when it starts depends on the time zone. */
const bound = z.union([
  z.iso.date("Expected a date, or an ISO 8601 time with a zone, such as 2027-01-31 or 2027-01-31T17:00:00Z"),
  timeOrDate,
]);

function calendarOf(timeZone: string): Calendar {
  try {
    return new Calendar(timeZone);
  } catch {
    throw new Rejection(422, "There is no such time zone. Give a name such as Europe/Berlin.", "timeZone");
  }
}

export const statsRoutes = [
  route({
    method: "get",
    path: "/v1/stats",
    access: "staff",
    summary: "Count what became of the cases",
    description:
      "Everything that happens to a case counts on the day that it opened. `GET /v1/cases?figure=` lists the cases behind a count, each once, even where the count is of handoffs, drafts, writes or replies.",
    query: z.object({
      since: bound.optional().openapi({ description: "Cases opened at or after this time or date." }),
      until: bound.optional().openapi({ description: "Cases opened before this time or date." }),
      timeZone: name.default("UTC").openapi({ description: "The zone of the days, and of a bare date." }),
    }),
    returns: stats,
    async handle({ c, env, query: { timeZone, ...asked } }) {
      const calendar = calendarOf(timeZone);
      const timeOf = (end: string | number): number =>
        typeof end === "string" ? calendar.startOf(end) : end;
      const period = {
        since: timeOf(asked.since ?? ALL_TIME.since),
        until: timeOf(asked.until ?? ALL_TIME.until),
      };
      if (period.until <= period.since)
        throw new Rejection(422, "`until` must be later than `since`. It is itself left out.", "until");
      const db = database(env);
      // Read the uncounted cases first. Otherwise a case that is counted between the two reads would be in neither.
      const uncounted = await countUncounted(db, period);
      const days = await figuresByDay(db, period, calendar);
      c.executionCtx.waitUntil(countOldCases(env, OLD_CASES_WOKEN));
      return {
        ...totalsOf(days.map(({ figures }) => figures).reduce(addFigures, {})),
        timeZone,
        uncounted,
        days: days.map(({ date, since, until, figures }) => ({
          date,
          since: iso(since),
          until: iso(until),
          ...totalsOf(figures),
        })),
      };
    },
  }),
];
