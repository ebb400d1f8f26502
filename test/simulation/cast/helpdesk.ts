import type { CaseApi, NewMessage } from "../../../src/case/api.ts";
import { MINUTE_MS } from "../../../src/core/limits.ts";
import type { Holder, Incoming, Outgoing, Outlet } from "../../../src/define/channel.ts";
import { Injected } from "../world/globals.ts";
import type { Life } from "../world/host.ts";
import { call } from "../world/network.ts";
import type { Run } from "../world/run.ts";
import { PRIVATE } from "./words.ts";

const NAME = "helpdesk";
const STRANGER = "a stranger";

/** What the helpdesk knows of the run. */
interface Surroundings {
  run: Run;
  case(caseId: string): CaseApi;
  insist<Result>(request: () => Promise<Result>): Promise<Result | undefined>;
  begin(work: Promise<unknown>): void;
  audit(caseId: string): { ofType(type: "delivery.failed"): unknown[] };
}

/** One conversation as the helpdesk has it. */
interface Thread {
  customerId: string | undefined;
  holder: Holder;
  contactId: string;
  /** The replies that it has accepted. One that bounced never reached the customer. */
  replies: { id: string; text: string; hasBounced: boolean }[];
}

/** A helpdesk that loses requests and answers, goes down, refuses everything, and sends its webhooks late. */
export class Helpdesk {
  downUntil = 0;
  /** It refuses every request until somebody mends it, as it would after losing a permission. */
  isBroken = false;
  readonly #scene: Surroundings;
  readonly #threads = new Map<string, Thread>();
  /** Some helpdesks cannot say whether a message arrived, or who has a conversation. */
  readonly #canBeAsked: boolean;

  constructor(scene: Surroundings) {
    this.#scene = scene;
    this.#canBeAsked = scene.run.dice.chance(0.7);
  }

  start(caseId: string, customerId: string | undefined): void {
    this.#threads.set(caseId, { customerId, holder: "agent", contactId: caseId, replies: [] });
  }

  has(caseId: string): boolean {
    return this.#threads.has(caseId);
  }

  /** Whether the customer can read these words, for all that the runtime has been told. */
  shows(caseId: string, words: string): boolean {
    return this.#thread(caseId).replies.some(({ text, hasBounced }) => !hasBounced && text.includes(words));
  }

  /** Somebody writes in the conversation. It says whether the case has acknowledged the message. */
  write(caseId: string, message: NewMessage): Promise<boolean> {
    if (message.author === "staff") this.#thread(caseId).holder = "person";
    return this.#announce(caseId, message.author === "staff" ? "reply" : "customer", message);
  }

  async changeHands(caseId: string, type: "taken" | "given_back" | "resolved"): Promise<void> {
    if (!this.has(caseId)) return;
    this.#thread(caseId).holder = type === "taken" ? "person" : "agent";
    await this.#announce(caseId, type);
  }

  /** Gives the conversation to another contact, or back to its own. */
  async changeContact(caseId: string): Promise<void> {
    if (!this.has(caseId)) return;
    const thread = this.#thread(caseId);
    thread.contactId = thread.contactId === STRANGER ? caseId : STRANGER;
    await this.#announce(caseId, "changed");
  }

  /** The agent's channel, for one life of a case. */
  lineFor(life: Life): Outlet {
    const caseId = life.host.id;
    const change = (effect: () => string | undefined) => this.#request(life, () => ({ id: effect() }));
    const ask = async <Answer>(answer: () => Answer): Promise<Answer> => {
      const response = await this.#request(life, answer);
      if (!response.ok) throw new Injected(`The helpdesk answered ${response.status}.`);
      return response.json();
    };
    const assign = (holder: Holder) => change(() => void this.#assign(caseId, holder));
    return {
      name: NAME,
      isChat: true,
      send: (message) => change(() => (message.type === "reply" ? this.#accept(caseId, message) : undefined)),
      idIn: (answer) => (answer as { id?: string }).id,
      assign,
      keepWithPeople: () => assign("person"),
      ...(this.#canBeAsked && {
        arrived: ({ id }) => ask(() => this.#thread(caseId).replies.some((reply) => reply.id === id)),
        look: () =>
          ask(() => {
            const { holder, contactId } = this.#thread(caseId);
            return { holder, contactId };
          }),
      }),
    };
  }

  #thread(caseId: string): Thread {
    return this.#threads.get(caseId) as Thread;
  }

  #request(life: Life, effect: () => unknown): Promise<Response> {
    const { run } = this.#scene;
    return call(run, life, async () => {
      const fault = this.#fault();
      if (fault) run.note(`fault helpdesk ${fault}`, life.host.id);
      if (fault === "refuses") return new Response(null, { status: 403 });
      if (fault === "is down") return new Response(null, { status: 503 });
      if (fault === "is busy") return new Response(null, { status: 429, headers: { "retry-after": "20" } });
      if (fault === "fails before") throw new Injected("Network connection lost.");
      const answer = Response.json(effect());
      if (fault === "hangs after") await run.time.sleep(45_000);
      return fault === "fails after" ? new Response(null, { status: 502 }) : answer;
    });
  }

  #fault() {
    const { run } = this.#scene;
    if (this.isBroken) return "refuses";
    if (run.now < this.downUntil) return "is down";
    return (
      run.strikes("helpdesk") && run.dice.pick(["is busy", "fails before", "fails after", "hangs after"])
    );
  }

  #accept(caseId: string, { id, text }: Outgoing): string {
    const scene = this.#scene;
    const { run } = scene;
    const { replies } = this.#thread(caseId);
    run.note("replies at the helpdesk", `${id} ${text.slice(0, 60)}`);
    run.expect(!text.includes(PRIVATE), "7 one conversation", `The customer of ${caseId} was sent ${text}`);
    // Once staff have been told that a reply may not have arrived, they may have it sent again.
    run.expect(
      !replies.some((reply) => reply.id === id) || scene.audit(caseId).ofType("delivery.failed").length > 0,
      "3 at most once",
      `The helpdesk was sent reply ${id} twice`,
    );
    const reply = { id, text, hasBounced: false };
    const ownId = `sent${replies.push(reply)}`;
    if (run.strikes("helpdesk") && run.dice.chance(0.4)) scene.begin(this.#bounce(caseId, ownId, reply));
    return ownId;
  }

  async #bounce(caseId: string, ownId: string, reply: Thread["replies"][number]): Promise<void> {
    const scene = this.#scene;
    const { run } = scene;
    await run.time.sleep(run.dice.between(0, run.dice.pick([2_000, 2 * MINUTE_MS])));
    await scene.insist(() => scene.case(caseId).undelivered(ownId, "The mailbox is full."));
    run.note("helpdesk undelivered", caseId);
    reply.hasBounced = true;
  }

  /** A helpdesk reports the runtime's own change of hands like any other. */
  #assign(caseId: string, holder: Holder): void {
    if (this.#thread(caseId).holder !== holder)
      this.#scene.begin(this.changeHands(caseId, holder === "person" ? "taken" : "given_back"));
  }

  /** Tells the case of an event, with the calls that the route for webhooks makes. */
  async #announce(caseId: string, type: Incoming["type"], message?: NewMessage): Promise<boolean> {
    const scene = this.#scene;
    const { run } = scene;
    const { customerId, holder, contactId } = this.#thread(caseId);
    const at = run.now;
    if (run.strikes("helpdesk")) await run.time.sleep(run.dice.between(0, 30_000));
    const stored = await scene.insist(async () => {
      const api = scene.case(caseId);
      const opening = {
        caseId,
        customerId: contactId === STRANGER ? undefined : customerId,
        channel: { name: NAME, conversationId: caseId },
        heard: { at, contactId },
        listWithinMs: 0,
      };
      await api.open(opening);
      await api.mirror({ type, at, holder: message && holder }, NAME);
      return api.open({ ...opening, message: message && { ...message, fromChannel: true, writtenAt: at } });
    });
    if (stored) run.note(`helpdesk ${type}`, caseId);
    return stored !== undefined;
  }
}
