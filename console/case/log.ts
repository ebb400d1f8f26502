import {
  type Approval,
  advance,
  type Case,
  NO_CONVERSATION,
  type Status,
  type StreamEvent,
} from "caseboard/client";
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

/** Where a prefetched read enters the window if it failed, or repeats one that is there already. */
const NEVER_SHOWN = 0;

/**
 * A case's history as the screens draw it. It changes in place, since a case can be long. What is true of the case
 * now is the runtime's to work out, and comes on the stream as `case`.
 */
export class CaseLog {
  readonly items: Item[] = [];
  readonly steps: Step[] = [];
  readonly edits: EditItem[] = [];
  readonly calls = new Map<string, CallItem>();
  readonly cards = new Map<string, CardState>();
  /** Every ref that can be opened. */
  readonly refs = new Set<string>();
  readonly dollarsByKind = { turn: 0, check: 0, summary: 0, subagent: 0, rule: 0, suggestion: 0 };
  live = NO_CONVERSATION;
  /** The stream brings it before it says that it is ready, and nothing is drawn until then. */
  case!: Case;
  seq = 0;
  /** The last message from a person, on either side. */
  lastWord?: EventOf<"message.created">;
  notesWritten = 0;
  #proposed = "";
  #unread: Placed[] = [];
  #cutSeq = 0;
  #isFailing = false;
  /** The rules that the model has been told of and that still stand, by id. */
  readonly #standing = new Map<string, SeenRule>();
  readonly #released = new Set<string>();

  get title(): string {
    return (this.case.subject ?? "Untitled case").slice(0, 120);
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
    if (event.type === "case") this.case = event.case;
    if (!("seq" in event)) return;
    const { seq } = event;
    this.seq = seq;
    if (event.type === "case.redacted") this.notesWritten++;
    const remark = remarkOn(event);
    if (remark) this.items.push({ kind: "remark", seq, ...remark });
    switch (event.type) {
      case "message.created":
        this.#message(event);
        break;
      case "inbox.read":
        for (const item of this.#unread.splice(0)) item.enteredSeq = seq;
        break;
      case "model.replied":
        this.#step(event);
        break;
      case "calls.prefetched":
        for (const { ref, tool, input, toolUseId } of event.calls)
          this.#call({
            kind: "call",
            seq,
            enteredSeq: toolUseId ? seq : NEVER_SHOWN,
            ref,
            tool,
            input,
            step: this.#nextStep,
            reads: [],
          });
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
      case "model.failed":
        // A long outage is tried many times, and one line says so.
        if (!this.#isFailing)
          this.items.push({
            kind: "remark",
            seq,
            text: `The model is failing: ${event.why}`,
            isTrouble: true,
          });
        this.#isFailing = true;
        break;
    }
  }

  #message(message: EventOf<"message.created">): void {
    const item: MessageItem = { kind: "message", seq: message.seq, message };
    if (message.author === "agent") item.enteredSeq = this.steps.at(-1)?.seq;
    else this.#unread.push(item);
    if (message.author !== "agent") this.lastWord = message;
    for (const { ref } of [message, ...(message.attachments ?? [])]) this.refs.add(ref);
    this.items.push(item);
  }

  #step(replied: Step): void {
    const { seq, step, content, refs, usage } = replied;
    this.#isFailing = false;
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
    if (call.enteredSeq !== call.seq && call.enteredSeq !== NEVER_SHOWN) {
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
    const { tool, text } = card.approval;
    const title = `${capitalised(words(tool))}: ${decisionWords(decided)}`;
    const why = decided.reason ? `“${decided.reason}”` : "";
    if (text !== undefined && decided.decision !== "approve" && decided.draft !== "as_written")
      this.items.push({ kind: "unsent", seq, text, title, why });
    else this.items.push({ kind: "remark", seq, text: why ? `${title}: ${why}` : title });
    const asked = this.calls.get(card.approval.ref);
    if (!asked || !ref) return;
    card.call = { ...asked, input: decided.input ?? asked.input, seq, ref, answer: undefined, reads: [] };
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
