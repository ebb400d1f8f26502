import { z } from "@hono/zod-openapi";
import { nextOpening } from "../../core/hours.ts";
import { setDesk } from "../../services/desk.ts";
import { database } from "../../store/database.ts";
import { type DeskSettings, readDesk } from "../../store/desk.ts";
import { authorise, nameOf } from "../auth.ts";
import { iso } from "../present.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";

export function presentDesk({ mode, modeBy, modeAt, hours }: DeskSettings, now: number): shapes.Desk {
  return { mode, modeBy, modeAt: iso(modeAt), hours, opensAt: iso(nextOpening(hours, now) ?? null) };
}

export const deskRoutes = [
  route({
    method: "get",
    path: "/v1/desk",
    access: "staff",
    summary: "Read the draft switch and the opening hours",
    returns: shapes.desk,
    handle: async ({ env, runtime }) => presentDesk(await readDesk(database(env)), runtime.clock.now()),
  }),
  route({
    method: "patch",
    path: "/v1/desk",
    access: "staff",
    summary: "Make every case a draft, or set the opening hours",
    description:
      'Anyone on the team may set `mode` to "draft". It also stops a reply that is being written, and a write that has not been sent. Setting it to null, or changing `hours`, takes a supervisor. A field that is left out stays as it is.',
    body: z.strictObject({
      mode: shapes.desk.shape.mode.optional(),
      hours: shapes.desk.shape.hours.optional(),
    }),
    example: { hours: { timeZone: "Europe/Berlin", week: { mon: ["09:00-12:00", "13:00-17:00"] } } },
    returns: shapes.desk,
    async handle({ env, runtime, caller, body: { mode, hours } }) {
      if (mode === null || hours !== undefined) authorise(caller, "supervisor");
      const now = runtime.clock.now();
      const moved = mode !== undefined && { mode, modeBy: nameOf(caller), modeAt: now };
      return presentDesk(await setDesk(env, { ...moved, hours }), now);
    },
  }),
];
