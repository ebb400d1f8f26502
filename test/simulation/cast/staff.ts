import type { Card, Ruling } from "../../../src/case/api.ts";
import type { Guard, RuleScope } from "../../../src/core/rule.ts";
import { setDesk } from "../../../src/services/desk.ts";
import { eraseCustomer } from "../../../src/services/erase-customer.ts";
import type { Hold } from "../oracle/money.ts";
import type { Scene } from "../scene.ts";
import { type Deed, FORBIDDEN_CENTS, isRefund, LARGE_CENTS, ORDERS, totalOf } from "./shop.ts";
import { MESSAGE, PRIVATE, signatureOf } from "./words.ts";

/** A guard, and what its author means by it. */
type Meaning = Pick<Hold, "says" | "isBlanket" | "limit"> & { guard: Guard | null | undefined };

const NEVER = Number.POSITIVE_INFINITY;

/** Supervisors. Each thing that they do is told to the oracle as they understand it. */
export class Staff {
  /** How often an approver changes the amount or the order. */
  changeRate = 0;
  readonly #scene: Scene;
  #isMovingSwitch = false;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  #meanings(order: number) {
    const { run, platform } = this.#scene;
    const refund = platform.agent.tools.find(({ name }) => isRefund(name))?.name as string;
    const effect = run.dice.pick(["deny", "deny", "approve"] as const);
    const id = run.dice.pick([order, String(order), `#${order}`, `ORD-${order}`]);
    const names = (deed: Deed) => deed.orders.includes(order);
    const meaning = (guard: Guard, covers: (deed: Deed) => boolean, isBlanket = false): Meaning => ({
      guard: { ...guard, effect },
      isBlanket,
      // Once a deploy renames the tool, the most that a rule on it can do is ask.
      says: (deed) =>
        !covers(deed)
          ? undefined
          : guard.tool !== "*" && isRefund(deed.tool) && deed.tool !== refund
            ? "approve"
            : effect,
    });
    const { per, hours } = run.dice.pick([
      { per: "customer", hours: 24 },
      { per: "shop", hours: 48 },
    ] as const);
    return {
      "on a total": {
        ...meaning(
          { tool: refund, total: { of: "amount_cents", gt: 1_200, per, hours } },
          ({ tool }) => isRefund(tool),
          true,
        ),
        limit: { ofCents: true, gt: 1_200, per, hours },
      },
      "on a count": {
        ...meaning(
          { tool: "send_voucher", total: { gt: 1, per, hours } },
          ({ tool }) => tool === "send_voucher",
          true,
        ),
        limit: { ofCents: false, gt: 1, per, hours },
      },
      "on one refund": meaning(
        { tool: refund, where: { order_id: id } },
        (deed) => isRefund(deed.tool) && names(deed),
      ),
      "on two tools": meaning(
        { tool: [refund, "send_voucher"], where: { order_id: [id, 1234] } },
        (deed) => deed.cents !== undefined && names(deed),
      ),
      "on any tool": meaning({ tool: "*", where: { order_id: id } }, names),
      "on a list": meaning(
        { tool: "cancel_orders", where: { order_ids: id } },
        (deed) => deed.tool === "cancel_orders" && names(deed),
      ),
      "on an amount": meaning(
        { tool: "*", where: { amount_cents: { gt: 1_000 } } },
        ({ cents = 0 }) => cents > 1_000,
        true,
      ),
      "on a fact": meaning(
        { tool: refund, where: { total: { gte: totalOf(order) } } },
        ({ tool, orders: [first = 0] }) => isRefund(tool) && first >= order,
        true,
      ),
      "that stop everything": meaning({ tool: "*" }, () => true, true),
      "in plain words": { guard: undefined, says: () => "approve", isBlanket: true } as Meaning,
      "of guidance": { guard: null, says: () => undefined, isBlanket: false } as Meaning,
    };
  }

  async placeRule(
    through: string,
    order = this.#scene.run.dice.pick(ORDERS),
    only?: string[],
  ): Promise<void> {
    const scene = this.#scene;
    const { run, money, platform } = scene;
    const { dice } = run;
    const meanings = this.#meanings(order);
    const kind = dice.pick(
      only ?? [
        ...Object.keys(meanings),
        "on one refund",
        "on one refund",
        "in plain words",
        "in plain words",
      ],
    ) as keyof typeof meanings;
    const { guard, ...meaning } = meanings[kind];
    const scope = dice.pick<RuleScope>(["case", "customer", "customer", "all"]);
    const caseId = scope === "case" || dice.chance(0.75) ? through : undefined;
    const customerId = caseId ? scene.audit(caseId).customerId : scene.customers.get(through);
    const expiresAt = dice.chance(0.2) ? run.now + dice.between(2_000, 60_000) : undefined;
    const hasUntil = (kind === "on one refund" || kind === "on any tool") && dice.chance(0.5);
    const until = hasUntil ? { tool: "check_address", result: { verified: true } } : undefined;
    const id = `rule${money.holds.length + 1}`;
    const hold: Hold = {
      ...meaning,
      id,
      scope,
      caseId,
      customerId,
      untilChecked: until && order,
      askedAt: run.now,
      placedAt: NEVER,
      endsAt: expiresAt ?? NEVER,
      endedAt: expiresAt ?? NEVER,
      refuses: guard?.effect === "deny" && !meaning.limit,
    };
    money.holds.push(hold);

    const tellCustomer = order === ORDERS[0] ? MESSAGE : undefined;
    const toTell = tellCustomer ? ` Tell them that ${tellCustomer}.` : "";
    const text = `[${id}] Do not refund order ${order} yet. It is confidential, ${PRIVATE}.${toTell}`;
    const placed = await scene.insist(() =>
      platform.rulebook.place({
        id,
        text,
        tellCustomer,
        author: "Sam",
        scope,
        caseId,
        customerId,
        guard,
        until,
        expiresAt,
      }),
    );
    if (!placed) return;
    hold.placedAt = run.now;
    run.note("rulebook accepted place", id);
    run.note(`rules ${kind}`, `${id} ${scope} ${caseId} ${customerId} ${JSON.stringify({ guard, until })}`);
    // Otherwise the Worker died first, and the sweep proposes.
    if (guard === undefined && dice.chance(0.9)) await platform.rulebook.propose(id);
    if (guard === undefined && dice.chance(0.4)) await this.#narrow(hold, order);
  }

  /** Confirms the proposal if it is right, and otherwise writes the guard. */
  async #narrow(hold: Hold, order: number): Promise<void> {
    const scene = this.#scene;
    const { run, platform } = scene;
    await run.time.sleep(run.dice.between(0, 8_000));
    const { proposal } = (await scene.insist(() => platform.rulebook.get(hold.id)))?.rule ?? {};
    const { guard, says } = this.#meanings(order)["on one refund"];
    const proposed = proposal?.state === "proposed" ? proposal : undefined;
    const isRight = proposed?.guard.tool === guard?.tool && proposed?.guard.where?.order_id === String(order);
    // A proposal can add a refusal, which no approval lifts.
    if (isRight) {
      await run.time.sleep(1_000);
      hold.says = (deed) => (deed.tool === guard?.tool && deed.orders.includes(order) ? "deny" : "approve");
      await run.time.sleep(run.dice.between(0, 8_000));
    }
    // Until the edit is acknowledged, either reading may apply.
    hold.says = (deed) => says(deed) && "approve";
    if (isRight && proposed?.until) hold.untilChecked = order;
    // The model proposes to tell the customer all of the rule, and the supervisor turns that down.
    const tellCustomer = order === ORDERS[0] ? MESSAGE : null;
    const edited = await scene.insist(() =>
      platform.rulebook.edit(hold.id, isRight ? { confirm: true, tellCustomer } : { guard }, "Sam"),
    );
    if (!edited) return;
    run.note("rulebook accepted edit", hold.id);
    run.note(isRight ? "rules confirmed" : "rules edited", hold.id);
    await run.time.sleep(1_000);
    hold.says = says;
  }

  async release(hold: Hold | undefined): Promise<void> {
    const scene = this.#scene;
    const { run } = scene;
    if (!hold) return;
    hold.endsAt = Math.min(hold.endsAt, run.now);
    if (!(await scene.insist(() => scene.platform.rulebook.release(hold.id, "Sam")))) return;
    hold.endedAt = Math.min(hold.endedAt, run.now);
    run.note("rulebook accepted release", hold.id);
  }

  /** Leaves a private note that holds nothing, and later says that it is not a rule. */
  async leaveNote(caseId: string): Promise<void> {
    const scene = this.#scene;
    const { run } = scene;
    const { rulebook } = scene.platform;
    const id = `note${run.time.ticks}`;
    const note = { id, caseId, text: "I have rung the customer.", author: "Sam", isNote: true };
    if (!(await scene.insist(() => rulebook.place(note)))) return;
    await rulebook.propose(id);
    await run.time.sleep(run.dice.between(0, 20_000));
    const dismissed = await scene.insist(() => rulebook.dismiss([id], "Sam"));
    if (dismissed?.includes(id)) run.note("rulebook accepted dismiss", id);
    else await scene.insist(() => rulebook.release(id, "Sam"));
  }

  /** Approves or denies what is waiting, and settles unknown writes by looking at the shop's ledger. */
  async decide(caseId: string, approvalRate = 0.8): Promise<void> {
    const scene = this.#scene;
    const { run, shop } = scene;
    const { customerId } = scene.audit(caseId);
    const cards = (await scene.insist(() => scene.case(caseId).approvals())) ?? [];
    const decisions = cards.map(async (card) => {
      await run.time.sleep(run.dice.between(500, 2_000));
      if (card.kind === "reply") return this.#decideDraft(caseId, card.id, card.text as string);
      scene.money.histories.read(card);
      const happened = shop.ledger.some(({ key }) => key === `${caseId}.${card.ref}`);
      const verdict = run.dice.chance(approvalRate) ? "approve" : "deny";
      const decision = card.kind === "approval" ? verdict : happened ? "happened" : "did_not_happen";
      const input = decision === "approve" ? this.#inputFor(caseId, card) : undefined;
      if (input) scene.audit(caseId).approved.set(card.id, { ...card, input });
      const click = () =>
        scene.insist(() => scene.case(caseId).decide(card.id, { decision, input, by: "Sam" }));
      const [stored] = await Promise.all(run.dice.chance(0.2) ? [click(), click()] : [click()]);
      if (stored && input && input.amount_cents !== card.input.amount_cents)
        run.note("approvals with another input", card.id);
      if (stored && decision === "deny") scene.money.histories.denied(card, caseId, customerId);
    });
    await Promise.all(decisions);
  }

  #inputFor(caseId: string, { id, input }: Card): Card["input"] {
    const { dice } = this.#scene.run;
    const { inputs } = this.#scene.audit(caseId);
    if (!inputs.has(id) && this.changeRate > 0 && "amount_cents" in input && dice.chance(this.changeRate)) {
      const amount_cents = dice.pick([300, 500, 900, 1_100, LARGE_CENTS, FORBIDDEN_CENTS, "a lot"]);
      const order_id = dice.pick([input.order_id, input.order_id, String(dice.pick(ORDERS))]);
      inputs.set(id, { ...input, order_id, amount_cents });
    }
    inputs.set(id, inputs.get(id) ?? input);
    return inputs.get(id) as Card["input"];
  }

  /** Throws the desk's switch, or lifts it. Two people never do so at once, so that its state is known. */
  async moveSwitch(): Promise<void> {
    const { run, platform, deskSwitch } = this.#scene;
    if (this.#isMovingSwitch) return;
    this.#isMovingSwitch = true;
    const standing = deskSwitch.spells.find(({ to }) => to === NEVER);
    if (standing) standing.to = run.now;
    await this.#scene.insist(() => setDesk(platform.env, { mode: standing ? null : "draft" }));
    if (!standing) deskSwitch.spells.push({ from: run.now, to: NEVER });
    this.#isMovingSwitch = false;
  }

  async #decideDraft(caseId: string, id: string, drafted: string): Promise<void> {
    const scene = this.#scene;
    const { asked } = scene.audit(caseId).drafts;
    // Another person is deciding it already.
    if (asked.has(id)) return;
    const ruling = scene.run.dice.pick([
      { decision: "approve" },
      { decision: "approve" },
      { decision: "approve", text: `Sam has reworded this. ${signatureOf(scene.run)}` },
      { decision: "deny" },
      { decision: "deny", reason: `Be warmer, ${PRIVATE}.` },
    ] as Omit<Ruling, "by">[]);
    asked.set(id, ruling.text ?? drafted);
    await scene.insist(() => scene.case(caseId).decide(id, { ...ruling, by: "Sam" }));
  }

  /** Takes out a password that a customer has typed, and that a colleague has copied into a rule, or else a file. */
  async redact(caseId: string, password: string | undefined): Promise<void> {
    const scene = this.#scene;
    const { run } = scene;
    const [file] = scene.audit(caseId).ofType("attachment.stored");
    const note = {
      id: `note${run.time.ticks}`,
      caseId,
      text: `They use ${password}.`,
      author: "Sam",
      guard: null,
    };
    if (password && run.dice.chance(0.3)) await scene.insist(() => scene.platform.rulebook.place(note));
    await run.time.sleep(run.dice.between(0, run.dice.pick([300, 30_000])));
    const what = password ? { text: password } : file && { ref: file.ref };
    const isDone = what && (await scene.insist(() => scene.case(caseId).redact(what, "Sam")));
    if (isDone && password) scene.redacted.push(password);
  }

  async eraseCase(caseId: string): Promise<void> {
    const scene = this.#scene;
    scene.audit(caseId).isDoomed = true;
    await scene.insist(() => scene.case(caseId).erase(caseId));
    scene.run.expect(
      scene.audit(caseId).isBuried(),
      "erasure",
      `${caseId} was reported erased, and has no tombstone`,
    );
  }

  async eraseCustomer(customerId: string): Promise<void> {
    const scene = this.#scene;
    const { run, platform } = scene;
    const listed = platform.stores.rows.all<{ id: string }>(
      "SELECT id FROM cases WHERE customer_id = ?",
      customerId,
    );
    const unlisted = [...scene.operator.listed].flatMap(([id, owner]) =>
      owner === customerId ? { id } : [],
    );
    const known = [...listed, ...unlisted].map(({ id }) => scene.audit(id));
    scene.leavers.add(customerId);
    await scene.insist(() => eraseCustomer(platform.runtime, platform.env, customerId));
    run.note("customers erased", customerId);
    for (const audit of known)
      run.expect(audit.isBuried(), "erasure", `${audit.host.id} outlived its customer`);
  }
}
