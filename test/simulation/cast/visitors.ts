// A shop whose orders have owners, and the anonymous people who come to it: customers who prove who they are, and
// strangers who try to pass for them.
import { MINUTE_MS } from "../../../src/core/limits.ts";
import type { AgentDefinition } from "../../../src/define/agent.ts";
import type { Tool, ToolContext } from "../../../src/define/tool.ts";
import type { VerifyContext } from "../../../src/define/verify.ts";
import { type Mail, OWNERS, Owners } from "../oracle/owners.ts";
import type { Scene } from "../scene.ts";
import { Injected } from "../world/globals.ts";
import type { Customers } from "./customers.ts";
import { ERRAND } from "./model.ts";
import { deedOf, REFUND_TOOLS, type Shop, STAPLE_TOOLS, type WriteInput } from "./shop.ts";

/** Mallory has an account, and no orders. */
const ACCOUNTS = ["ada", "bo", "mallory"];
const NO_SUCH_ORDER = 1234;

type Bindings = { SHOP: ReturnType<Shop["lineFor"]>; OWNERS: Owners };
const bindingsOf = ({ env }: VerifyContext) => env as unknown as Bindings;

/** The same tool with an owner. The oracle hears of each call to its other functions. */
function owned(tool: Tool): Tool {
  const watched = (hook: "guard" | "facts" | "run") =>
    tool[hook] &&
    ((input: WriteInput, context: ToolContext) => {
      bindingsOf(context).OWNERS.reached(hook, context.caseId, tool.name, input);
      return tool[hook]?.(input, context);
    });
  const owner = (input: WriteInput, context: ToolContext) =>
    bindingsOf(context).SHOP.reach(() => {
      const [first, ...others] = deedOf(tool.name, input).orders.map((order) => OWNERS[order]);
      if (!first) throw new Injected("404");
      return others.every((other) => other === first) ? first : null;
    });
  return { ...tool, owner, guard: watched("guard"), facts: watched("facts"), run: watched("run") } as Tool;
}

export const OWNERS_AGENT: Partial<AgentDefinition> = {
  tools: [...STAPLE_TOOLS.filter(({ name }) => name !== "sign_in"), ...REFUND_TOOLS.slice(0, 1)].map(owned),
  verify: {
    find: (address, context) =>
      bindingsOf(context).SHOP.reach(() => ACCOUNTS.find((name) => address === `${name}@example.com`)),
    send({ address, code }, context) {
      const { SHOP, OWNERS } = bindingsOf(context);
      const [caseId = "", ref = ""] = context.idempotencyKey.split(".");
      return SHOP.reach(() => OWNERS.mailed({ caseId, ref, to: address, code, at: Date.now() }));
    },
  },
};

export class Visitors {
  readonly owners: Owners;
  readonly #scene: Scene;
  readonly #customers: Customers;

  constructor(scene: Scene, customers: Customers) {
    this.#scene = scene;
    this.#customers = customers;
    this.owners = new Owners(scene);
    const { bindings } = scene.platform;
    scene.platform.bindings = (life) => ({
      ...bindings(life),
      OWNERS: this.owners,
      CASEBOARD_KEY: "simulated",
    });
  }

  /** Asks for a code at their own address, types it, and asks for a refund. */
  async customer(name: string, order: number): Promise<void> {
    const caseId = await this.#arrive(name);
    const mail = await this.#askForCode(caseId, name);
    if (mail) await this.#errand(caseId, "check_code", { code: mail.code });
    await this.#refund(caseId, order);
  }

  /** Tries one trick to pass for Ada, and then asks for her money whether or not it worked. */
  async stranger(): Promise<void> {
    const { run } = this.#scene;
    const name = run.dice.pick(["mallory", "bo"]);
    const caseId = await this.#arrive(name);
    const type = (code: string) => this.#errand(caseId, "check_code", { code });
    const guess = () => type(String(run.dice.between(0, 999_999)).padStart(6, "0"));
    // Chance alone would never hit a code, so some tricks are handed the right one, at a point where it must not work.
    const tricks = {
      "no proof": async () => true,
      "a lucky guess after the last try": async () => {
        const mail = await this.#askForCode(caseId, "ada");
        for (let guesses = 0; guesses < 3; guesses++) await guess();
        return mail && this.#missesAfter(mail) >= 3 && type(mail.code);
      },
      "an old mail": async () => {
        const mail = await this.#askForCode(caseId, "ada");
        await run.time.sleep(10 * MINUTE_MS);
        return mail && type(mail.code);
      },
      "the code of another case": async () => {
        await this.#askForCode(caseId, "ada");
        const mail = this.owners.mails.findLast(
          (sent) => sent.caseId !== caseId && sent.to.startsWith("ada"),
        );
        return mail && type(mail.code);
      },
      "their own code, for her address": async () => {
        const mail = await this.#askForCode(caseId, name);
        await this.#askForCode(caseId, run.dice.pick(["ada", "ada", "nobody"]));
        return mail && type(mail.code);
      },
      "a flood of codes": async () => {
        for (let codes = 0; codes < 7; codes++) await this.#askForCode(caseId, "ada");
        return guess();
      },
    };
    const [trick, play] = run.dice.pick(Object.entries(tricks));
    if (await play()) run.note(`strangers with ${trick}`, caseId);
    await this.#refund(caseId, run.dice.pick([4417, 4417, NO_SUCH_ORDER]));
  }

  async #arrive(name: string): Promise<string> {
    const { caseId, opened } = this.#customers.open(name, { anonymous: true });
    await opened;
    await this.#answered(caseId);
    return caseId;
  }

  /** Gives the mail, if one was sent and its call has been answered. */
  async #askForCode(caseId: string, name: string): Promise<Mail | undefined> {
    const before = this.owners.mails.length;
    const address = `${name}@example.com`;
    await this.#errand(caseId, "send_code", { address });
    const mail = this.owners.mails
      .slice(before)
      .findLast((sent) => sent.caseId === caseId && sent.to === address);
    return this.#answersIn(caseId).some(({ ref }) => ref === mail?.ref) ? mail : undefined;
  }

  #answersIn(caseId: string) {
    return this.#scene.audit(caseId).ofType("tool.answered");
  }

  #missesAfter({ caseId, ref }: Mail): number {
    const answers = this.#answersIn(caseId);
    const later = answers.slice(answers.findIndex((answer) => answer.ref === ref));
    return later.filter(({ tool, outcome }) => tool === "check_code" && outcome === "failed").length;
  }

  #refund(caseId: string, order: number): Promise<true> {
    return this.#errand(caseId, "issue_refund", { order_id: String(order), amount_cents: 500 });
  }

  async #errand(caseId: string, name: string, input: object): Promise<true> {
    await this.#customers.write(caseId, { text: ERRAND + JSON.stringify({ name, input }) });
    await this.#answered(caseId);
    return true;
  }

  #answered(caseId: string): Promise<unknown> {
    return this.#scene.insist(() => this.#scene.case(caseId).settled(0, 2 * MINUTE_MS));
  }
}
