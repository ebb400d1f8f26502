import { setTimeout as sleep } from "node:timers/promises";
import type { Approval, Case, CaseEvent, Compaction, Message, Note, Rule } from "../../api/shapes.ts";
import type { WindowView } from "../../case/api.ts";
import type { Guard, RuleScope, Until } from "../../core/rule.ts";
import type { Decision, Status } from "../../log/events.ts";
import { lastCodeIn } from "./codes.ts";
import type { Stage, Step } from "./stage.ts";
import { type Write, writesIn } from "./writes.ts";

const WAIT_SECONDS = 30;
const POLL_MS = 15;

export interface Settled {
  status: Status;
  /** The agent's last message, if it wrote after the customer did. */
  reply: string | null;
}

export interface NewRule {
  text: string;
  tellCustomer?: string;
  guard?: Guard | null;
  scope?: RuleScope;
  until?: Until;
  /** In ISO 8601. */
  expiresAt?: string;
}

/** The part of a running desk that a handle works through. */
interface DeskApi {
  key: string;
  simulator: Stage;
  ok<Body>(method: string, path: string, body?: unknown, options?: { token: string }): Promise<Body>;
  list<Item>(path: string): Promise<Item[]>;
  supervisorToken(): Promise<string>;
}

/** One case, as its customer and a supervisor work on it. A request that is refused throws. */
export class CaseHandle {
  readonly id: string;
  /** The customer's token. */
  readonly token: string;
  readonly #desk: DeskApi;
  readonly #path: string;

  constructor(desk: DeskApi, id: string, token: string) {
    this.id = id;
    this.token = token;
    this.#desk = desk;
    this.#path = `/v1/cases/${encodeURIComponent(id)}`;
  }

  /** Like the desk's `script`, for this case alone. */
  script(...steps: Step[]): void {
    this.#desk.simulator.script(steps, this.id);
  }

  /** The customer writes, and waits for the turn to end. */
  async says(text: string): Promise<Settled> {
    const path = `${this.#path}/messages?wait=${WAIT_SECONDS}`;
    const { status, reply } = await this.#desk.ok<Settled>("POST", path, { text });
    return status === "working" ? this.settled() : { status, reply };
  }

  /** The customer writes, and does not wait. */
  async sends(text: string): Promise<void> {
    await this.#desk.ok("POST", `${this.#path}/messages`, { text });
  }

  /** The last code that `verify` sent in this case, for the customer to type. */
  async code(): Promise<string> {
    const code = await lastCodeIn(await this.events(), this.id, this.#desk.key);
    if (!code) throw new Error(`No code has been sent in case ${this.id}.`);
    return code;
  }

  /** The shop sends news, and waits for whatever the agent does about it. */
  async update(news: { text?: string; data?: unknown }): Promise<Settled> {
    const { seq } = await this.#desk.ok<{ seq: number }>("POST", `${this.#path}/updates`, news);
    const { status } = await this.settled();
    const last = (await this.messages()).at(-1);
    return { status, reply: last?.author === "agent" && last.seq > seq ? last.text : null };
  }

  /** Waits until the case is no longer working. */
  async settled(waitSeconds = WAIT_SECONDS): Promise<Settled> {
    const deadline = Date.now() + waitSeconds * 1000;
    while (Date.now() < deadline) {
      const { status } = await this.view();
      if (status !== "working") {
        const last = (await this.messages()).at(-1);
        return { status, reply: last?.author === "agent" ? last.text : null };
      }
      await sleep(POLL_MS);
    }
    const lastEvents = (await this.events()).slice(-5).map(({ type }) => type);
    throw new Error(`Case ${this.id} is still working after ${waitSeconds} s: … ${lastEvents.join(", ")}`);
  }

  view(): Promise<Case> {
    return this.#desk.ok("GET", this.#path);
  }

  messages(): Promise<Message[]> {
    return this.#desk.list(`${this.#path}/messages`);
  }

  events(): Promise<CaseEvent[]>;
  events<Type extends CaseEvent["type"]>(type: Type): Promise<Extract<CaseEvent, { type: Type }>[]>;
  async events(type?: CaseEvent["type"]): Promise<CaseEvent[]> {
    const events = await this.#desk.list<CaseEvent>(`${this.#path}/events`);
    return events.filter((event) => type === undefined || event.type === type);
  }

  /** The writes that reached their tools. It leaves out those that were refused or cancelled, or still await approval. */
  async writes(): Promise<Write[]> {
    return writesIn(await this.events());
  }

  /** The request of one step, or the one that would be sent now. */
  window(step?: number): Promise<WindowView> {
    return this.#desk.ok("GET", `${this.#path}/window${step === undefined ? "" : `?at=${step}`}`);
  }

  notes(): Promise<Note[]> {
    return this.#desk.list(`${this.#path}/notes`);
  }

  approvals(): Promise<Approval[]> {
    return this.#desk.list(`/v1/approvals?caseId=${encodeURIComponent(this.id)}`);
  }

  /** Takes an id from `approvals()`, or its short form such as `p1`. It does not wait for what follows. */
  async decide(
    id: string,
    decision: Decision,
    more: { reason?: string; text?: string; input?: object } = {},
  ): Promise<void> {
    const fullId = id.includes(".") ? id : `${this.id}.${id}`;
    await this.#asSupervisor(`/v1/approvals/${encodeURIComponent(fullId)}`, { decision, ...more });
  }

  rule(rule: NewRule): Promise<Rule> {
    return this.#asSupervisor(`${this.#path}/rules`, rule);
  }

  /** A supervisor lifts a rule. */
  async release(ruleId: string): Promise<void> {
    const token = await this.#desk.supervisorToken();
    await this.#desk.ok("DELETE", `/v1/rules/${encodeURIComponent(ruleId)}`, undefined, { token });
  }

  /** A supervisor writes to the customer, which takes the case over. */
  async staffSays(text: string): Promise<void> {
    await this.#asSupervisor(`${this.#path}/messages`, { text });
  }

  compact(): Promise<Compaction> {
    return this.#asSupervisor(`${this.#path}/compact`);
  }

  handOff(): Promise<Case> {
    return this.#asSupervisor(`${this.#path}/handoff`);
  }

  resume(): Promise<Case> {
    return this.#asSupervisor(`${this.#path}/resume`);
  }

  close(): Promise<Case> {
    return this.#asSupervisor(`${this.#path}/close`);
  }

  // A new token is minted each time, because a test may have moved the clock past the last one's expiry.
  async #asSupervisor<Body>(path: string, body: object = {}): Promise<Body> {
    return this.#desk.ok("POST", path, body, { token: await this.#desk.supervisorToken() });
  }
}
