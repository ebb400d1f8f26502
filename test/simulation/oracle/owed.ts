// Promise 6: whatever a customer is owed has someone working on it. This keeps its own account, from what the customer
// wrote, what the model was shown and what reached the customer. It shares no code with the engine's list.
import { MINUTE_MS } from "../../../src/core/limits.ts";
import type { EventOf, Logged } from "../../../src/log/events.ts";
import { AUTOMATIC, signatureIn, tagsIn } from "../cast/words.ts";
import type { Host } from "../world/host.ts";
import type { Stores } from "../world/stores.ts";
import type { Asked } from "./requests.ts";

/** Longer than any wait between two tries of a model, a delivery or a write to D1. */
const SOON_MS = 30 * MINUTE_MS;

/** After these the customer, who last heard that a write was being checked, has news coming. */
const ENDS_A_WAIT = ["deny", "expired", "cancelled", "happened", "did_not_happen"];

type Message = EventOf<"message.created">;

interface Debt {
  what: string;
  /** Whether a request shows it to the model. `seq` is how far the log had come when the request left. */
  isIn(request: Asked, seq: number): boolean;
  wasShown: boolean;
  /** The agent has to finish a turn on it, and the queue will not do. */
  needsTurn: boolean;
  /** It is among the things that woke the agent, so `no_reply` may settle it. */
  isWaking: boolean;
  /** The customer has been led to expect it, so silence never settles it. */
  needsWords: boolean;
  /** The messages that answer it. It is paid while any of them is with the customer. */
  answers: Message[];
}

interface Surroundings {
  platform: { stores: Stores };
  helpdesk: { has(caseId: string): boolean; shows(caseId: string, words: string): boolean };
}

export class Owed {
  readonly #host: Host;
  readonly #scene: Surroundings;
  #debts: Debt[] = [];
  /** All that the agent and staff have said to the customer, but for the runtime's own lines. */
  readonly #replies: Message[] = [];
  /** The calls that have been approved or sent to the shop, and whether each was approved. */
  readonly #writes = new Map<string, boolean>();
  #isClosed = false;

  constructor(host: Host, scene: Surroundings) {
    this.#host = host;
    this.#scene = scene;
  }

  /** Staff see the case among those that need a person. */
  get isQueued(): boolean {
    const query = "SELECT 1 FROM cases WHERE id = ? AND waiting_since IS NOT NULL";
    return this.#scene.platform.stores.rows.all(query, this.#host.id).length > 0;
  }

  get unpaid(): string[] {
    return this.#debts.filter(({ answers }) => !answers.some(this.#hasArrived)).map(({ what }) => what);
  }

  /** The case has done all that it had to do for now. */
  alarmEnded(): void {
    const { alarm, run } = this.#host;
    // D1 is the queue. The check at the end of the run finds a case that the repair has not put back in it.
    if (this.#scene.platform.stores.mayBeBehindUntil > run.now) return;
    if ((alarm?.at ?? Infinity) > run.now + SOON_MS) this.checkIsQueued();
  }

  /** Call it when nothing is going to wake the case. */
  checkIsQueued(): void {
    const { unpaid } = this;
    if (unpaid.length === 0) return;
    this.#host.run.note("debts left to the queue", `${this.#host.id} ${unpaid}`);
    this.#expect(this.isQueued, `is asleep and not in the queue, and owes ${unpaid.join(", ")}`);
  }

  /** The model has answered this request. */
  answered(request: Asked, seq: number): void {
    for (const debt of this.#debts) debt.wasShown ||= debt.isIn(request, seq);
  }

  see(event: Logged): void {
    switch (event.type) {
      case "message.created":
        this.#seeMessage(event);
        break;
      case "approval.requested":
        if (event.approval.kind === "reply") this.#endTurn();
        break;
      case "reply.skipped":
        this.#debts = this.#debts.filter(
          ({ wasShown, isWaking, needsWords }) => needsWords || !wasShown || !isWaking,
        );
        break;
      case "approval.decided":
        if (event.ref) this.#writes.set(event.ref, true);
        if (!event.draft && ENDS_A_WAIT.includes(event.decision))
          this.#addNews(`word of card ${event.id} (${event.decision})`, event, { needsWords: true });
        break;
      case "write.started":
        if (!this.#writes.has(event.ref)) this.#writes.set(event.ref, false);
        break;
      case "tool.answered":
        this.#seeAnswer(event);
        break;
      case "follow_up.missed":
        this.#addNews(`follow-up ${event.ref}`, event);
        break;
      case "follow_up.ended":
        if (event.how === "due") this.#addNews(`follow-up ${event.ref}`, event);
        break;
      case "delivery.failed":
        this.#seeFailure(event);
        break;
      case "case.handed_off":
        for (const debt of this.#debts) debt.needsTurn = false;
        break;
      case "case.resumed":
        // Whoever gives a case back wakes the agent with all that it has yet to answer.
        for (const debt of this.#debts) debt.isWaking = debt.answers.length === 0;
        break;
      case "case.closed":
        this.#seeClose(event);
        break;
      case "case.reopened":
        this.#isClosed = false;
        break;
      case "status.changed":
        if (event.status === "waiting" || event.status === "needs_approval") this.#seeRest();
    }
  }

  readonly #hasArrived = ({ text, fromChannel }: Message): boolean => {
    const { helpdesk } = this.#scene;
    const { id } = this.#host;
    return !helpdesk.has(id) || fromChannel === true || helpdesk.shows(id, signatureIn(text));
  };

  #add(what: string, isIn: Debt["isIn"], rest: Partial<Debt> = {}): void {
    this.#debts.push({
      what,
      isIn,
      wasShown: false,
      needsTurn: false,
      isWaking: true,
      needsWords: false,
      answers: [],
      ...rest,
    });
  }

  /** Whoever closed a case knew of the writes that were still open in it. */
  #addNews(what: string, { seq }: Logged, rest?: Partial<Debt>): void {
    if (!this.#isClosed) this.#add(what, (_, askedAtSeq) => askedAtSeq >= seq, rest);
  }

  #seeMessage(message: Message): void {
    const { author, text, purpose } = message;
    if (author === "customer") {
      const [tag = ""] = tagsIn(text);
      if (!text.includes(AUTOMATIC))
        this.#add(`an answer to ${tag}`, ({ json }) => json.includes(tag), { needsTurn: true });
      return;
    }
    // That the answer is late, or that a colleague will give it, is not an answer. The second is a promise.
    if (purpose === "handoff") this.#addNews(`the colleague who was promised in ${message.ref}`, message);
    if (purpose) return;
    this.#replies.push(message);
    // A person reads the whole case, and the model only what it is shown.
    for (const debt of this.#debts) {
      if (author === "agent" && !debt.wasShown) continue;
      debt.answers.push(message);
      debt.needsTurn = debt.isWaking = false;
    }
  }

  #seeAnswer(event: EventOf<"tool.answered">): void {
    const { ref, outcome } = event;
    const wasApproved = this.#writes.get(ref);
    if (wasApproved === undefined) return;
    // The model may ask for a write and for silence at once. It has then allowed for success, and for nothing else.
    const wasShown = outcome === "done" && !wasApproved;
    this.#addNews(`word of write ${ref} (${outcome})`, event, { wasShown, needsWords: wasApproved });
  }

  /** A draft ends the turn and pays nothing, since a person has yet to send it. */
  #endTurn(): void {
    for (const debt of this.#debts) if (debt.wasShown) debt.needsTurn = debt.isWaking = false;
  }

  /** Even a close does not excuse a reply that fails afterwards, because the person took it for sent. */
  #seeFailure({ eventSeq, seq }: EventOf<"delivery.failed">): void {
    const answers = this.#replies.filter((reply) => reply.seq >= eventSeq);
    if (answers[0]?.seq !== eventSeq) return;
    this.#add(`reply ${answers[0].ref}, which failed`, (_, askedAtSeq) => askedAtSeq >= seq, {
      answers,
      needsWords: true,
    });
  }

  #seeClose({ by }: EventOf<"case.closed">): void {
    const { unpaid } = this;
    this.#expect(
      by.via !== "runtime" || unpaid.length === 0,
      `closed as idle, and owes ${unpaid.join(", ")}`,
    );
    if (by.via !== "runtime") this.#debts = [];
    this.#isClosed = true;
  }

  /** The customer is shown that the agent has the case and has finished. */
  #seeRest(): void {
    const dropped = this.#debts.filter(({ needsTurn }) => needsTurn).map(({ what }) => what);
    this.#expect(dropped.length === 0, `came to rest, and owes ${dropped.join(", ")}`);
  }

  #expect(holds: boolean, what: string): void {
    this.#host.run.expect(holds, "6 nobody waits", `${this.#host.id} ${what}`);
  }
}
