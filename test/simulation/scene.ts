import { type CaseApi, caseById } from "../../src/case/api.ts";
import { isRejection } from "../../src/core/errors.ts";
import { MINUTE_MS } from "../../src/core/limits.ts";
import type { AgentDefinition } from "../../src/define/agent.ts";
import { sweep } from "../../src/services/sweep.ts";
import { Deployments } from "./cast/deployments.ts";
import { Helpdesk } from "./cast/helpdesk.ts";
import { UnrulyModel } from "./cast/model.ts";
import { Operator } from "./cast/operator.ts";
import { Shop } from "./cast/shop.ts";
import { Audit } from "./oracle/audit.ts";
import { DeskSwitch } from "./oracle/desk.ts";
import { Money } from "./oracle/money.ts";
import { Anthropic } from "./world/anthropic.ts";
import { enter, Injected } from "./world/globals.ts";
import { Platform } from "./world/platform.ts";
import type { Run } from "./world/run.ts";

export const SWEEP_MS = 5 * MINUTE_MS;
/** The longest that a working case may do nothing: a lost alarm, two sweeps, and a summary's retries at the hard limit. */
const STUCK_MS = 30 * MINUTE_MS;

/** One run's platform, cast and oracle, wired together. */
export class Scene {
  readonly run: Run;
  readonly platform: Platform;
  readonly deployments: Deployments;
  readonly model: UnrulyModel;
  readonly shop: Shop;
  readonly helpdesk: Helpdesk;
  readonly money: Money;
  readonly operator = new Operator(this);
  readonly deskSwitch = new DeskSwitch(() => this.platform.stores);
  readonly audits = new Map<string, Audit>();
  /** Who is really writing in each case, signed in or not. */
  readonly customers = new Map<string, string>();
  /** Customers whose erasure someone has asked for. */
  readonly leavers = new Set<string>();
  /** Words that staff have been told are redacted. */
  readonly redacted: string[] = [];
  /** What people have begun and not finished. */
  readonly underWay = new Set<Promise<unknown>>();

  constructor(run: Run, fixed: Partial<AgentDefinition> = {}) {
    enter(run, (request) => this.platform.fetch(request));
    this.run = run;
    this.deployments = new Deployments(run.dice, fixed);
    this.model = new UnrulyModel(run);
    this.shop = new Shop(run);
    this.helpdesk = new Helpdesk(this);
    this.platform = new Platform(
      run,
      new Anthropic(run, (prompt) => this.model.reply(prompt)),
      this.deployments.current(),
    );
    this.money = new Money(this);
    this.platform.bindings = (life) => ({
      SHOP: this.shop.lineFor(life),
      HELPDESK: this.helpdesk.lineFor(life),
    });
    this.platform.watcherOf = (caseId) => this.audit(caseId);
    this.shop.till = this.money;
    this.shop.customerOf = (caseId) => this.customers.get(caseId) as string;
    this.#cron();
  }

  audit(caseId: string): Audit {
    const audit = this.audits.get(caseId) ?? new Audit(this, this.platform.host(caseId));
    this.audits.set(caseId, audit);
    return audit;
  }

  case(caseId: string): CaseApi {
    return caseById(this.platform.env, caseId);
  }

  /** A request, repeated as a client would until it is answered. Undefined if the answer is a 4xx. */
  async insist<Result>(request: () => Promise<Result>): Promise<Result | undefined> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await request();
      } catch (error) {
        if (isRejection(error)) return void this.run.note(`rejections ${error.status}`, error.message);
        this.#allow(error);
        await this.run.time.sleep(Math.min(2 ** attempt * this.run.dice.between(1, 100), 30_000));
      }
    }
  }

  /** Lets it go on while other things happen. */
  begin(work: Promise<unknown>): void {
    this.underWay.add(work);
    work.finally(() => this.underWay.delete(work));
  }

  #allow(error: unknown): void {
    const { cause, message, stack } = error as Error;
    const isExpected =
      error instanceof Injected ||
      cause instanceof Injected ||
      /(erasure|redaction) has begun|See the log|caseboard repair|Repair again/.test(message);
    this.run.expect(isExpected, "no bugs thrown", `A request failed with ${stack}`);
  }

  #cron(): void {
    const { run, platform } = this;
    run.time.after(SWEEP_MS, () => {
      for (const { status, stirredAt, mayBeErased, host } of this.audits.values())
        run.expect(
          status !== "working" || mayBeErased || run.now - stirredAt < STUCK_MS,
          "6 turns end",
          `${host.id} is stuck`,
        );
      for (const audit of this.audits.values())
        if (!audit.mayBeErased) audit.appointments.checkNothingIsOverdue();
      sweep(platform.runtime, platform.env).catch((error) => this.#allow(error));
      this.#cron();
    });
  }
}
