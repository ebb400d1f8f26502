import { caseById } from "../case/api.ts";
import type { Env } from "../core/env.ts";
import type { Status } from "../log/events.ts";
import { listCases } from "../store/cases.ts";
import { database } from "../store/database.ts";
import { changeDesk, type DeskSettings } from "../store/desk.ts";

/** How many cases of each status are told at once, the latest first. Any other reads the desk before the agent acts in it. */
const TOLD: [Status, number][] = [
  ["working", 600],
  ["needs_approval", 100],
  ["waiting", 100],
  ["handed_off", 100],
];

/** Changes the desk's settings, and tells the cases that may be in the middle of a reply or on somebody's screen. */
export async function setDesk(env: Env, change: Partial<DeskSettings>): Promise<DeskSettings> {
  const db = database(env);
  const desk = await changeDesk(db, change);
  await Promise.all(
    TOLD.map(async ([status, limit]) => {
      const cases = await listCases(db, { status, byActivity: true, limit });
      await Promise.allSettled(cases.map(({ id }) => caseById(env, id).deskChanged()));
    }),
  );
  return desk;
}
