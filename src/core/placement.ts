// Where a case's Durable Object is created. It never moves afterwards.

import type { Env } from "./env.ts";
import { BadSetting } from "./errors.ts";

export type PlacementEnv = Pick<Env, "CASES" | "CASE_LOCATION" | "CASE_JURISDICTION">;

const LOCATIONS = [
  "wnam",
  "enam",
  "sam",
  "weur",
  "eeur",
  "apac",
  "apac-ne",
  "apac-se",
  "oc",
  "afr",
  "me",
] as const;
const JURISDICTIONS = ["eu", "us", "fedramp", "fedramp-high", "none"] as const;

export interface Placement {
  locationHint: (typeof LOCATIONS)[number] | undefined;
  /** The jurisdictions in which a case may be, where undefined is none. New cases go to the first. */
  homes: (Exclude<(typeof JURISDICTIONS)[number], "none"> | undefined)[];
}

function oneOf<Word extends string>(setting: string, words: readonly Word[], given: string): Word {
  const word = words.find((each) => each === given.trim().toLowerCase());
  if (!word) throw new BadSetting(`${setting} must be one of ${words.join(", ")}.`);
  return word;
}

/**
 * Finds a named object. A name gives another object in each jurisdiction, so one that `isUsed` stays where it is, and
 * a new one goes to the first.
 */
export async function findObject<Stub>(
  env: PlacementEnv,
  name: string,
  isUsed: (stub: Stub) => Promise<unknown>,
): Promise<Stub> {
  const { homes, locationHint } = placementOf(env);
  const stubs = homes.map((home) => {
    const namespace = home ? env.CASES.jurisdiction(home) : env.CASES;
    // The platform's stub types give up on loose JSON, so the caller's own stands in for them.
    return namespace.getByName(name, { locationHint }) as unknown as Stub;
  });
  for (const stub of stubs.length > 1 ? stubs : []) if (await isUsed(stub)) return stub;
  return stubs[0] as Stub;
}

export function placementOf({ CASE_LOCATION, CASE_JURISDICTION }: Omit<PlacementEnv, "CASES">): Placement {
  const named = CASE_JURISDICTION?.match(/[^,\s]+/g) ?? [];
  // Cases from before the setting was made are in no jurisdiction, so that is always searched.
  const homes = new Set([...named, "none"].map((each) => oneOf("CASE_JURISDICTION", JURISDICTIONS, each)));
  return {
    locationHint: CASE_LOCATION ? oneOf("CASE_LOCATION", LOCATIONS, CASE_LOCATION) : undefined,
    homes: [...homes].map((home) => (home === "none" ? undefined : home)),
  };
}
