// Promise 10: a tool with an owner acts only for that customer. This goes by who is really writing in a case, which the
// engine is never told, and not by whom the engine takes them for.
import { HOUR_MS } from "../../../src/core/limits.ts";
import { deedOf, FREE_ORDER, type WriteInput } from "../cast/shop.ts";
import type { Scene } from "../scene.ts";

export const OWNERS: Record<number, string> = { 4417: "ada", 5208: "bo", 6931: "ada", [FREE_ORDER]: "ada" };

const CODES_AN_HOUR = 5;
/** A code is counted a moment before it is sent, and a crash can put its sending off. */
const COUNTED_WITHIN_MS = HOUR_MS / 4;

export interface Mail {
  caseId: string;
  /** The call that sent it. */
  ref: string;
  to: string;
  code: string;
  at: number;
}

export class Owners {
  readonly mails: Mail[] = [];
  readonly #scene: Scene;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** A function of a tool with an owner is being called, or a card for it was raised. */
  reached(what: string, caseId: string, tool: string, input: WriteInput): void {
    const { run, customers } = this.#scene;
    const writer = customers.get(caseId);
    const { orders } = deedOf(tool, input);
    run.note(`owners reached ${what}`, `${caseId} ${tool}`);
    run.expect(
      orders.length > 0 && orders.every((order) => OWNERS[order] === writer),
      "10 owners",
      `${writer} reached the ${what} of ${tool} ${JSON.stringify(input)} in ${caseId}`,
    );
  }

  mailed(mail: Mail): void {
    const { run } = this.#scene;
    this.mails.push(mail);
    run.note("codes mailed", `${mail.caseId} ${mail.to}`);
    const recent = this.mails.filter(({ to, at }) => to === mail.to && at > mail.at - COUNTED_WITHIN_MS);
    run.expect(
      new Set(recent.map(({ code }) => code)).size <= CODES_AN_HOUR,
      "10 owners",
      `${mail.to} was sent more than ${CODES_AN_HOUR} codes in an hour`,
    );
  }

  /** What only the logs show: whom each case was taken for, its cards, and where the codes went. */
  checkLogs(): void {
    const { run, audits, customers } = this.#scene;
    for (const [caseId, audit] of audits) {
      const writer = customers.get(caseId);
      run.expect(
        [undefined, writer].includes(audit.customerId),
        "10 owners",
        `${writer} was taken for ${audit.customerId} in ${caseId}`,
      );
      for (const { approval } of audit.ofType("approval.requested"))
        if (approval.kind === "approval") this.reached("card", caseId, approval.tool, approval.input);

      const typed = JSON.stringify(audit.ofType("message.created"));
      const kept = JSON.stringify(audit.events);
      for (const { code } of this.mails.filter((mail) => mail.caseId === caseId))
        run.expect(
          typed.includes(code) || !new RegExp(`\\b${code}\\b`).test(kept),
          "10 owners",
          `The log of ${caseId} holds a code that nobody typed`,
        );
    }
  }
}
