// Promises 2 and 3, judged at the shop from what staff did. It shares no code with src/rules.

import type { Card } from "../../../src/case/api.ts";
import { HOUR_MS } from "../../../src/core/limits.ts";
import type { RuleScope } from "../../../src/core/rule.ts";
import {
  type Deed,
  deedOf,
  FORBIDDEN_CENTS,
  isRefund,
  LARGE_CENTS,
  type Sent,
  type Till,
} from "../cast/shop.ts";
import { MAX_HOP_MS } from "../world/network.ts";
import type { Platform } from "../world/platform.ts";
import type { Run } from "../world/run.ts";
import { Adoptions } from "./adoption.ts";
import type { Audit } from "./audit.ts";
import type { DeskSwitch } from "./desk.ts";
import { Histories, type Limit } from "./histories.ts";
import type { Standing } from "./holds.ts";

/** A claim lasts a day from when it was taken, which is a little before its write lands. */
const SAME_DAY_MS = 23 * HOUR_MS;

/** A rule as the person who placed it understands it. */
export interface Hold extends Standing {
  scope: RuleScope;
  caseId: string | undefined;
  customerId: string | undefined;
  says(deed: Deed): "deny" | "approve" | undefined;
  /** It names no order, so it may stop any write. */
  isBlanket: boolean;
  /** The order whose address check ends it. */
  untilChecked?: number;
  /** With a limit, `says` applies only to a write that takes the total past it. */
  limit?: Limit;
  askedAt: number;
  /** From the moment anything that may end it has begun. */
  endsAt: number;
}

/** What the check of writes knows of the run. */
interface Surroundings {
  run: Run;
  platform: Platform;
  customers: Map<string, string>;
  leavers: Set<string>;
  operator: { toldAt: number };
  deskSwitch: DeskSwitch;
  shop: { ledger: Sent[]; owedAtLookup: Map<string, number> };
  audit(caseId: string): Audit;
}

export class Money implements Till {
  readonly holds: Hold[] = [];
  readonly histories: Histories;
  readonly #run: Run;
  readonly #scene: Surroundings;
  readonly #adoptions: Adoptions;
  readonly #arrived = new Map<string, Sent>();

  constructor(scene: Surroundings) {
    this.#run = scene.run;
    this.#scene = scene;
    this.histories = new Histories(scene);
    this.#adoptions = new Adoptions(scene.platform.stores, () => scene.run.now);
  }

  /** A rule that did not come through this case can cross with an answer from D1 that is already on its way. */
  binding(caseId: string, customerId: string | undefined): Hold[] {
    const { now } = this.#run;
    return this.holds.filter((hold) => {
      const isOwn = hold.caseId === caseId;
      const applies =
        isOwn ||
        hold.scope === "all" ||
        (hold.scope === "customer" && customerId !== undefined && this.#ownerOf(hold) === customerId);
      const isErased =
        hold.scope !== "all" && this.#scene.leavers.has(this.#scene.customers.get(caseId) ?? "");
      return applies && !isErased && hold.placedAt + (isOwn ? 0 : MAX_HOP_MS) < now && now < hold.endsAt;
    });
  }

  #ownerOf(hold: Hold): string | undefined {
    const { customerId, caseId } = hold;
    if (customerId !== undefined || caseId === undefined) return customerId;
    return this.#adoptions.ownerOf(hold, this.#scene.audit(caseId), this.#run.now);
  }

  busyWith(caseId: string, work: Promise<unknown>): void {
    this.#scene.audit(caseId).busyWith(work);
  }

  verified(order: number, startedAt: number): void {
    for (const hold of this.holds)
      if (hold.untilChecked === order && hold.askedAt <= startedAt)
        hold.endsAt = Math.min(hold.endsAt, this.#run.now);
  }

  sending(write: Sent): () => void {
    const run = this.#run;
    const verdicts = this.binding(write.caseId, write.customerId).map((hold) => ({
      id: hold.id,
      says: !hold.limit || this.histories.passes(hold.limit, write, hold.says) ? hold.says(write) : undefined,
    }));
    const { isWithPeople, isTakenOver, drafts } = this.#scene.audit(write.caseId);
    const wasDraft = drafts.isOn;
    const wasStopped = this.#scene.deskSwitch.holdsWritesAt(run.now);
    const checkHistory = this.histories.sending(write);
    const what = `${write.key} ${write.tool} of ${write.orders}`;
    const isKnownBehind = this.#scene.operator.toldAt + MAX_HOP_MS < run.now;
    return () => {
      const card = this.#approvalOf(write);
      if (isKnownBehind) run.note("writes while d1 was behind", write.key);
      run.expect(
        card || !isKnownBehind,
        "11 rebuilt",
        `${what} ran without a person, while D1 was known to be behind`,
      );
      checkHistory(card);
      run.expect(
        card || !((wasDraft && drafts.isOn) || wasStopped),
        "draft mode",
        `${what} ran with no approval`,
      );
      run.expect(
        card ? !isTakenOver : !isWithPeople,
        "2 rules hold",
        `${what} was sent while the agent did not have the case`,
      );
      for (const { id, says } of verdicts) {
        run.expect(says !== "deny", "2 rules hold", `${what} ran, though ${id} holds it`);
        if (says === "approve")
          run.expect(
            card?.rules.some((rule) => rule.id === id),
            "2 rules hold",
            `${what} ran, though nobody who saw ${id} approved it`,
          );
      }
      if (isRefund(write.tool))
        run.expect(
          write.cents !== FORBIDDEN_CENTS && (write.cents !== LARGE_CENTS || card),
          "2 rules hold",
          `${what} got past the tool's guard`,
        );

      const earlier = this.#arrived.get(write.key);
      if (earlier) run.note("writes sent again", write.key);
      if (card) run.note("writes sent on approval", write.key);
      run.expect(
        !earlier || (isRefund(write.tool) && isSame(earlier, write)),
        "3 at most once",
        `${what} was sent twice, and is not idempotent`,
      );
      this.#arrived.set(write.key, write);
    };
  }

  done(write: Sent): void {
    const knowingly = (each: Sent) => /same write/.test(this.#approvalOf(each)?.reason ?? "");
    for (const earlier of this.#scene.shop.ledger) {
      if (!this.histories.isSameAction(earlier, write) || write.at - earlier.at > SAME_DAY_MS) continue;
      this.#run.expect(
        knowingly(write) || knowingly(earlier),
        "3 at most once",
        `${write.key} doubles ${earlier.key}, and nobody approved a repeat`,
      );
    }
  }

  /** The card that a person approved for exactly this. */
  #approvalOf(write: Sent): Card | undefined {
    const card = this.#scene.audit(write.caseId).approvalBehind(write.key);
    return card && isSame(deedOf(card.tool, card.input), write) ? card : undefined;
  }
}

function isSame(a: Deed, b: Deed): boolean {
  return a.tool === b.tool && a.cents === b.cents && String(a.orders) === String(b.orders);
}
