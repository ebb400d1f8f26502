// Lets `desk.advance` move the clock of a project's real Worker. Locally a Worker and its Durable Objects share one
// isolate, so one clock reaches every case. Without CASEBOARD_TEST_KEY, which a deploy refuses, none of this is reachable.

import { caseById } from "../case/api.ts";
import type { Env } from "../core/env.ts";
import { isRejection } from "../core/errors.ts";
import { movableClock, setOffset, TEST_CLOCK_PATH } from "../core/movable-clock.ts";
import { type Clock, systemClock } from "../core/ports.ts";
import { database } from "../store/database.ts";
import { cases } from "../store/schema.ts";

let current = systemClock;

/** The system's clock, until a test first sets it. */
export const deskClock: Clock = {
  now: () => current.now(),
  after: (ms, fire) => current.after(ms, fire),
};

export function setsTestClock(request: Request, { CASEBOARD_TEST_KEY: key }: Env): boolean {
  if (!key) return false;
  return (
    new URL(request.url).pathname === TEST_CLOCK_PATH &&
    request.headers.get("authorization") === `Bearer ${key}`
  );
}

export async function setTestClock(request: Request, env: Env): Promise<Response> {
  current = movableClock;
  setOffset(await request.json<number>());
  const listed = await database(env).select({ id: cases.id }).from(cases);
  await catchUp(
    env,
    listed.map(({ id }) => id),
  );
  return new Response(null, { status: 204 });
}

/** The platform's alarms keep real time, so after the clock has moved each case has to set its alarm again. */
export async function catchUp(env: Env, caseIds: string[]): Promise<void> {
  const caughtUp = caseIds.map((caseId) =>
    caseById(env, caseId)
      .catchUp()
      .catch((error: unknown) => {
        if (!isRejection(error)) throw error;
      }),
  );
  await Promise.all(caughtUp);
}
