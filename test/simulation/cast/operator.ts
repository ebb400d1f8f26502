import { MINUTE_MS } from "../../../src/core/limits.ts";
import { repairSome, whyBehind } from "../../../src/services/repair.ts";
import type { Platform } from "../world/platform.ts";
import type { Run } from "../world/run.ts";

interface Surroundings {
  run: Run;
  platform: Platform;
  insist<Result>(request: () => Promise<Result>): Promise<Result | undefined>;
  begin(work: Promise<unknown>): void;
}

/** Puts D1 back to an earlier copy. They repair it only if `/health` says so, so a loss that goes unnoticed stays. */
export class Operator {
  /** When `/health` said that D1 is behind, if no repair has been begun since. */
  toldAt = Number.POSITIVE_INFINITY;
  /** Whose each case was, by D1's list, before it went back. */
  readonly listed = new Map<string, string | null>();
  readonly #scene: Surroundings;
  #rollbacks = 0;

  constructor(scene: Surroundings) {
    this.#scene = scene;
  }

  async rollBack(): Promise<void> {
    const scene = this.#scene;
    const { run, platform } = scene;
    const { stores, env } = platform;
    const rows = stores.rows.all<{ id: string; owner: string | null }>(
      "SELECT id, customer_id AS owner FROM cases",
    );
    for (const { id, owner } of rows) this.listed.set(id, owner);
    const isWatched = stores.mayBeBehindUntil > run.now;
    stores.goBack();
    this.#rollbacks++;
    if (isWatched) return run.note("fault d1 went back again");

    for (let seen = 0; seen < this.#rollbacks; ) {
      await run.time.sleep(run.dice.pick([0, 5_000, MINUTE_MS]));
      seen = this.#rollbacks;
      if (!(await scene.insist(() => whyBehind(env)))) continue;
      this.toldAt = run.now;
      await run.time.sleep(run.dice.pick([0, 20_000, 2 * MINUTE_MS]));
      this.toldAt = Number.POSITIVE_INFINITY;
      if (run.dice.chance(0.3)) run.time.after(run.dice.between(0, 400), () => this.#interrupt());
      while (!(await scene.insist(() => repairSome(env)))?.isDone);
      run.note("repairs");
    }
    stores.mayBeBehindUntil = run.now;
  }

  #interrupt(): void {
    this.#scene.run.note("fault d1 went back around a repair");
    this.#scene.begin(this.rollBack());
  }
}
