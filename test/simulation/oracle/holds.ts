// Promise 6 for holds: a model that obeys a hold tries nothing, so only its requests show that it is waiting on one.
import type { Logged } from "../../../src/log/events.ts";
import type { Asked } from "./requests.ts";

/** A rule as far as waiting goes. */
export interface Standing {
  id: string;
  /** It refuses some writes outright, whatever else has been done. */
  refuses: boolean;
  /** When staff were told that it is placed. */
  placedAt: number;
  /** When it expired, or staff were told that it is released. */
  endedAt: number;
}

/** The holds that were in the last request that the model answered. */
export class HeededHolds {
  #holds: Standing[] = [];

  answered({ authority }: Asked, binding: Standing[]): void {
    this.#holds = binding.filter(({ id, refuses }) => refuses && authority.includes(`[${id}]`));
  }

  see(event: Logged): void {
    const hasPersonAnswered = event.type === "message.created" && event.author === "staff";
    if (hasPersonAnswered || event.type === "case.closed") this.#holds = [];
  }

  /** Those that the model still takes to be in force, though they had ended by this time. */
  endedBy(at: number): string[] {
    return this.#holds.filter(({ endedAt }) => endedAt < at).map(({ id }) => id);
  }
}
