import { type Approval, advance, NO_CONVERSATION, type Status, type StreamEvent } from "caseboard/client";
import { capitalised, words } from "../format.ts";
import type {
  Answer,
  CallItem,
  CardState,
  EditItem,
  Item,
  MessageItem,
  Placed,
  SeenRule,
  Step,
} from "./items.ts";
import { remarkOn } from "./remarks.ts";
import { decisionWords, type EventOf } from "./words.ts";

/** A case as the screens draw it, folded from its stream. It changes in place, since a case can be long. */
export class CaseLog {
  readonly items: Item[] = [];
  readonly steps: Step[] = [];
  readonly edits: EditItem[] = [];
  readonly calls = new Map<string, CallItem>();
  readonly cards = new Map<string, CardState>();
  /** Every ref that can be opened. */
  readonly refs = new Set<string>();
  readonly dollarsByKind = { turn: 0, check: 0, summary: 0, subagent: 0, rule: 0 };
  live = NO_CONVERSATION;
  opened?: EventOf<"case.opened">;
  customerId?: string;
  seq = 0;
  assignee: string | null = null;
  /** The last message from a person, on either side. */
  lastWord?: EventOf<"message.created">;
  /** The customer's last message, while nobody has answered it. */
  unanswered?: EventOf<"message.created">;
  handoff?: EventOf<"case.handed_off">;
  metadata: object = {};
  readonly followUps = new Map<string, EventOf<"follow_up.set">>();
  /** The last failure of the model, while it is still failing for this case. */
  outage?: EventOf<"model.failed">;
  notesWritten = 0;
  #proposed = "";
  #unread: Placed[] = [];
  #cutSeq = 0;
  #subject?: string;
  /** The rules that the model has been told of and that still stand, by id. */
  readonly #standing = new Map<string, SeenRule>();
  readonly #released = new Set<string>();

  get title(): string {
    return (this.#subject || this.lastWord?.attachments?.[0]?.name || "Untitled case").slice(0, 120);
  }

  get waitingCards(): Approval[] {
    return [...this.cards.values()].flatMap(({ approval, decided }) => (decided ? [] : approval));
  }

  get status(): Status {
    return this.live.status ?? "waiting";
  }

  get dollars(): number {
    return Object.values(this.dollarsByKind).reduce((sum, each) => sum + each);
  }

  /** The messages and calls that a compaction took out of the window. */
  removedBy({ epoch: { compaction }, afterSeq }: EditItem): (MessageItem | CallItem)[] {
    const { throughSeq = 0, keptRefs = [] } = compaction ?? {};
    return this.items
      .filter((item) => item.kind === "message" || item.kind === "call")
      .filter(({ enteredSeq = 0 }) => enteredSeq > afterSeq && enteredSeq <= throughSeq)
      .filter((item) => item.kind === "message" || !keptRefs.includes(item.ref));
  }

  apply(event: StreamEvent): void {
    // `items` holds the messages, so they are not kept twice.
    this.live = advance({ ...this.live, messages: [] }, event);
    if (!("seq" in event)) return;
    const { seq } = event;
    this.seq = seq;
    const remark = remarkOn(event);
    if (remark) this.items.push({ kind: "remark", seq, ...remark });
    switch (event.type) {
      case "case.opened":
        this.opened = event;
        this.customerId = event.customerId;
        this.#subject = event.subject;
        this.metadata = event.metadata ?? {};
        break;
      case "conversation.changed":
        this.#subject = event.subject ?? this.#subject;
        this.metadata = event.metadata ?? this.metadata;
        break;
      case "customer.identified":
        this.customerId = event.customerId;
        break;
      case "message.created":
        this.#message(event);
        break;
      case "reply.skipped":
        // The agent chose silence, but only about what it had read.
        if (!this.#unread.some((item) => item.seq === this.unanswered?.seq)) this.unanswered = undefined;
        break;
      case "inbox.read":
        for (const item of this.#unread.splice(0)) item.enteredSeq = seq;
        break;
      case "model.replied":
        this.#step(event);
        break;
      case "model.spent":
        this.dollarsByKind[event.kind] += event.usage.dollars;
        break;
      case "write.started":
        Object.assign(this.calls.get(event.ref) ?? {}, { isWrite: true });
        break;
      case "tool.answered":
        this.#answer(event);
        break;
      case "subagent.read":
        this.calls.get(event.parent)?.reads.push(event);
        this.refs.add(event.ref);
        break;
      case "epoch.started":
        this.#epoch(event);
        break;
      case "approval.requested":
      case "write.unknown":
        this.cards.set(event.approval.id, { approval: event.approval });
        break;
      case "approval.decided":
        this.#decided(event);
        break;
      case "rules.released":
        if (!event.failed) this.#release(seq, event.ids);
        break;
      case "reply.proposed":
        this.#proposed = event.text;
        break;
      case "reply.rejected":
        this.items.push({
          kind: "unsent",
          seq,
          text: this.#proposed,
          title: "Stopped by a check",
          why: event.problem,
        });
        break;
      case "reply.withheld":
        this.items.push({
          kind: "unsent",
          seq,
          text: this.#proposed,
          title: "Not sent",
          why: `${capitalised(event.reason)}.`,
        });
        break;
      case "follow_up.set":
        this.followUps.set(event.ref, event);
        break;
      case "follow_up.ended":
        this.followUps.delete(event.ref);
        break;
      case "model.failed":
        // A long outage is tried many times, and one line says so.
        if (!this.outage)
          this.items.push({
            kind: "remark",
            seq,
            text: `The model is failing: ${event.why}`,
            isTrouble: true,
          });
        this.outage = event;
        break;
      case "model.recovered":
      case "case.kept":
        this.outage = undefined;
        break;
      case "case.handed_off":
        this.handoff = event;
        if (event.reason !== "model_unavailable") this.outage = undefined;
        break;
      case "case.assigned":
        this.assignee = event.assignee;
        if (this.status === "handed_off") this.outage = undefined;
        break;
      case "case.resumed":
        this.assignee = null;
        break;
      case "case.closed":
        this.outage = undefined;
        if (!event.withPerson) this.assignee = null;
        break;
    }
  }

  #message(message: EventOf<"message.created">): void {
    const item: MessageItem = { kind: "message", seq: message.seq, message };
    if (message.author === "agent") item.enteredSeq = this.steps.at(-1)?.seq;
    else this.#unread.push(item);
    if (message.author === "customer") this.#subject ||= message.text;
    if (message.author === "staff") this.outage = undefined;
    if (message.author !== "agent") this.lastWord = message;
    // Telling a customer that a colleague will answer is not an answer.
    if (!message.purpose) this.unanswered = message.author === "customer" ? message : undefined;
    for (const { ref } of [message, ...(message.attachments ?? [])]) this.refs.add(ref);
    this.items.push(item);
  }

  #step(replied: Step): void {
    const { seq, step, content, refs, usage } = replied;
    this.outage = undefined;
    if (replied.announced) this.#rules(seq, replied.announced);
    const uses = content.filter((block) => block.type === "tool_use");
    // Thinking is most of a reply's bytes, and the request of the next step shows it.
    this.steps.push({
      ...replied,
      content: content.filter(({ type }) => type === "text" || type === "tool_use"),
    });
    this.dollarsByKind.turn += usage.dollars;
    for (const [index, { name, input }] of uses.entries()) {
      this.#call({
        kind: "call",
        seq,
        enteredSeq: seq,
        ref: refs[index] ?? "",
        tool: name,
        input,
        step,
        reads: [],
      });
    }
  }

  #call(call: CallItem): void {
    this.calls.set(call.ref, call);
    this.items.push(call);
  }

  #answer(answer: Answer): void {
    const call = this.calls.get(answer.ref);
    if (!call) return;
    call.answer = answer;
    this.refs.add(answer.ref);
    if (answer.transcript) this.refs.add(`${answer.ref}t`);
    // An approved call has no place of its own in the window: its result comes as a notice.
    if (call.enteredSeq !== call.seq) {
      call.enteredSeq = undefined;
      this.#unread.push(call);
    }
    if (answer.tool === "write_note") this.notesWritten++;
  }

  #decided(decided: EventOf<"approval.decided">): void {
    const { seq, id, ref } = decided;
    const card = this.cards.get(id);
    if (!card) return;
    card.decided = decided;
    const text = `${capitalised(words(card.approval.tool))}: ${decisionWords(decided)}`;
    this.items.push({ kind: "remark", seq, text });
    const asked = this.calls.get(card.approval.ref);
    if (!asked || !ref) return;
    card.call = { ...asked, seq, ref, answer: undefined, reads: [] };
    this.#call(card.call);
  }

  /** Compares the rules that a request held with those before it. */
  #rules(seq: number, standing: SeenRule[]): void {
    const step = this.#nextStep;
    for (const rule of this.#standing.values()) {
      if (standing.some(({ id }) => id === rule.id)) continue;
      this.#standing.delete(rule.id);
      if (!this.#released.has(rule.id)) this.items.push({ kind: "rule", change: "lifted", seq, rule, step });
    }
    for (const rule of standing) {
      if (this.#standing.get(rule.id)?.text !== rule.text)
        this.items.push({ kind: "rule", change: "given", seq, rule, step });
      this.#standing.set(rule.id, rule);
    }
  }

  #release(seq: number, ids: string[]): void {
    for (const id of ids) {
      this.#released.add(id);
      const rule = this.#standing.get(id) ?? {
        id,
        version: 0,
        author: "",
        text: "one that the agent had not yet read",
      };
      this.items.push({ kind: "rule", change: "released", seq, rule, step: this.#nextStep - 1 });
    }
  }

  get #nextStep(): number {
    return (this.steps.at(-1)?.step ?? 0) + 1;
  }

  #epoch(epoch: EventOf<"epoch.started">): void {
    this.#rules(epoch.seq, epoch.rules);
    if (!epoch.compaction && Object.keys(epoch.stubs).length === 0) return;
    const edit: EditItem = {
      kind: "edit",
      seq: epoch.seq,
      epoch,
      step: this.#nextStep,
      afterSeq: this.#cutSeq,
    };
    this.#cutSeq = epoch.compaction?.throughSeq ?? this.#cutSeq;
    this.edits.push(edit);
    this.items.push(edit);
  }
}
