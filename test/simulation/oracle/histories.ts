// What a business key's past demands of a new write, judged from what staff and the model did.
import type { Card } from "../../../src/case/api.ts";
import { HOUR_MS, MINUTE_MS } from "../../../src/core/limits.ts";
import { type Deed, deedOf, isRefund, type Sent } from "../cast/shop.ts";
import type { Run } from "../world/run.ts";
import type { Audit } from "./audit.ts";

/** A write takes its claim a little before it is sent, so the edge of a stretch of time is not checked. */
const EDGE_MS = 30 * MINUTE_MS;

/** A card that says that its history could not be read has to tell of an earlier write in its reason. */
const IN_WORDS = { denied: "A person denied", unknown: "nobody has settled", running: "is being made" };

export interface Limit {
  /** Without it, writes are counted. */
  ofCents: boolean;
  gt: number;
  per: "customer" | "shop";
  hours: number;
}

type Act = Deed & Pick<Sent, "caseId" | "customerId">;

interface Surroundings {
  run: Run;
  audit(caseId: string): Audit;
  shop: { ledger: Sent[]; owedAtLookup: Map<string, number> };
}

export class Histories {
  /** The refund tool has its own `key` on the order. */
  refundsHaveKey = false;
  readonly #scene: Surroundings;
  readonly #sent = new Map<string, Sent & { wasApproved: boolean }>();
  readonly #denials: Act[] = [];

  constructor(scene: Surroundings) {
    this.#scene = scene;
  }

  /** A refund is a refund whatever a deploy calls its tool. */
  isSameAction(a: Act, b: Act): boolean {
    const areRefunds = isRefund(a.tool) && isRefund(b.tool);
    const byKey = areRefunds && this.refundsHaveKey;
    const isSameParty =
      a.caseId === b.caseId || (a.customerId !== undefined && a.customerId === b.customerId);
    const mayBeSameParty = isSameParty || (byKey && this.#isAnonymous(a, b));
    return (
      mayBeSameParty &&
      (areRefunds || a.tool === b.tool) &&
      String(a.orders) === String(b.orders) &&
      (byKey || a.cents === b.cents)
    );
  }

  /** Either case is anonymous still. */
  #isAnonymous(...acts: Act[]): boolean {
    return acts.some(({ caseId }) => this.#scene.audit(caseId).customerId === undefined);
  }

  /** Staff read a card. The time of the lookup differs at every look, and its tool says so. */
  read({ id, changes }: Card): void {
    this.#scene.run.expect(
      !changes?.some(({ field }) => field === "facts.lookedAt"),
      "writes get through",
      `${id} asks for approval again because of a volatile fact`,
    );
  }

  /** Staff have been told that their denial is stored. */
  denied(card: Card, caseId: string, customerId: string | undefined): void {
    this.#denials.push({ ...deedOf(card.tool, card.input), caseId, customerId });
  }

  /** Whether the write takes a total past its limit. One that a person approved may overtake an earlier claim. */
  passes({ ofCents, gt, per, hours }: Limit, write: Sent, covers: (deed: Deed) => unknown): boolean {
    const counted = this.#scene.shop.ledger.filter(
      (earlier) =>
        earlier.key !== write.key &&
        earlier.tool === write.tool &&
        covers(earlier) &&
        earlier.at > write.at - hours * HOUR_MS + EDGE_MS &&
        (!this.#sent.get(earlier.key)?.wasApproved || earlier.at < write.at - EDGE_MS) &&
        (per === "shop" ||
          earlier.caseId === write.caseId ||
          (write.customerId && earlier.customerId === write.customerId)),
    );
    this.#scene.run.note("totals checked");
    return [write, ...counted].reduce((sum, { cents = 0 }) => sum + (ofCents ? cents : 1), 0) > gt;
  }

  /** Looks at the past as the tool starts. What it returns is called if the request reaches the shop. */
  sending(write: Sent): (card: Card | undefined) => void {
    const { run, shop } = this.#scene;
    const bears = (act: Act) => this.isSameAction(act, write) && !this.#scene.audit(act.caseId).mayBeErased;
    const isFirstSend = !this.#sent.has(write.key);
    const denials = isFirstSend ? this.#denials.filter(bears) : [];
    const unsettled = isFirstSend
      ? [...this.#sent.values()].filter((act) => bears(act) && this.#isUnsettled(act))
      : [];
    const owed = shop.owedAtLookup.get(write.key);
    return (card) => {
      const saw = (...states: (keyof typeof IN_WORDS)[]) =>
        states.some(
          (wanted) =>
            card?.history.some(({ state }) => state === wanted) ||
            (card?.isIncomplete && card.reason.includes(IN_WORDS[wanted])),
        );
      this.#sent.set(write.key, { ...write, wasApproved: card !== undefined });
      if (denials.length > 0) {
        run.note("writes sent past a denial", write.key);
        run.expect(saw("denied"), "2 rules hold", `${write.key} ran, though a person had denied it`);
        // Approving the very thing that was denied ends the denial.
        for (const denial of denials.filter(({ cents }) => cents === write.cents))
          this.#denials.splice(this.#denials.indexOf(denial), 1);
      }
      if (unsettled.length > 0) {
        run.note("writes sent past an unknown one", write.key);
        run.expect(
          saw("unknown", "running"),
          "3 at most once",
          `${write.key} ran while ${unsettled[0].key} is unsettled`,
        );
      }
      if (!card) return;
      run.expect(
        !this.#wasWithdrawn(write.caseId, card),
        "3 at most once",
        `${write.key} ran after it was withdrawn`,
      );
      run.expect(
        owed === card.facts.owed,
        "3 at most once",
        `${write.key} ran with ${owed} owed, and its approver saw ${card.facts.owed}`,
      );
    };
  }

  #isUnsettled({ caseId, key }: Sent): boolean {
    const audit = this.#scene.audit(caseId);
    const card = audit.ofType("write.unknown").find(({ approval }) => `${caseId}.${approval.ref}` === key);
    return card !== undefined && !audit.ofType("approval.decided").some(({ id }) => id === card.approval.id);
  }

  #wasWithdrawn(caseId: string, { ref }: Card): boolean {
    return this.#scene
      .audit(caseId)
      .ofType("tool.answered")
      .some(({ label, outcome }) => outcome === "done" && label === `withdraw ${JSON.stringify({ ref })}`);
  }
}
