import { type Approval, advance, NO_CONVERSATION, type Status, type StreamEvent } from "caseboard/client";
import { count, words } from "../format.ts";
import { DECISIONS, type EventOf, handoffWords } from "./words.ts";

export type Step = EventOf<"model.replied">;
export type Answer = EventOf<"tool.answered" | "subagent.read">;

type SeenRule = Approval["rules"][number];

interface Placed {
  seq: number;
  /** The `seq` under which it entered the window, which for a message is when the model read it. */
  enteredSeq?: number;
}

export interface MessageItem extends Placed {
  kind: "message";
  message: EventOf<"message.created">;
}

export interface CallItem extends Placed {
  kind: "call";
  ref: string;
  tool: string;
  input: unknown;
  /** The step at which the model asked for it. */
  step: number;
  isWrite?: boolean;
  answer?: Answer;
  /** What a subagent read. */
  reads: Answer[];
}

/** A clearing or a compaction. */
export interface EditItem extends Placed {
  kind: "edit";
  epoch: EventOf<"epoch.started">;
  /** The first step to see it. */
  step: number;
  /** Where the compaction before it had cut. */
  afterSeq: number;
}

interface RemarkItem extends Placed {
  kind: "remark";
  text: string;
  isTrouble?: boolean;
}

/** The first step whose request held a rule in these words. */
export interface RuleItem extends Placed {
  kind: "rule";
  rule: SeenRule;
  step: number;
}

export type Item = MessageItem | CallItem | EditItem | RuleItem | RemarkItem;

export function editWords({ epoch }: EditItem): string {
  const cleared = Object.keys(epoch.stubs).length;
  if (!epoch.compaction) return `${count(cleared, "result")} cleared`;
  return cleared > 0 ? `Compacted, and ${count(cleared, "result")} cleared` : "History compacted";
}

/** A case as the screens draw it, folded from its stream. It changes in place, since a case can be long. */
export class CaseLog {
  readonly items: Item[] = [];
  readonly steps: Step[] = [];
  readonly edits: EditItem[] = [];
  readonly calls = new Map<string, CallItem>();
  readonly approvals = new Map<string, Approval>();
  readonly dollarsByKind = { turn: 0, summary: 0, subagent: 0, rule: 0 };
  live = NO_CONVERSATION;
  opened?: EventOf<"case.opened">;
  customerId?: string;
  subject?: string;
  handoff?: EventOf<"case.handed_off">;
  notesWritten = 0;
  #unread: Placed[] = [];
  #cutSeq = 0;
  readonly #seenRules = new Set<string>();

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
    const remark = (text: string, isTrouble = false): void => {
      this.items.push({ kind: "remark", seq, text, isTrouble });
    };
    switch (event.type) {
      case "case.opened":
        this.opened = event;
        this.customerId = event.customerId;
        this.subject = event.subject;
        break;
      case "customer.identified":
        this.customerId = event.customerId;
        remark(`The customer was identified as ${event.customerId}`);
        break;
      case "message.created":
        this.#message(event);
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
        break;
      case "epoch.started":
        this.#epoch(event);
        break;
      case "approval.requested":
      case "write.unknown":
        this.approvals.set(event.approval.id, event.approval);
        break;
      case "approval.decided": {
        const asked = this.calls.get(this.approvals.get(event.id)?.ref ?? "");
        this.approvals.delete(event.id);
        remark(`${asked?.tool ?? "A call"} ${DECISIONS[event.decision]}${event.by ? ` by ${event.by}` : ""}`);
        if (asked && event.ref) this.#call({ ...asked, seq, ref: event.ref, answer: undefined, reads: [] });
        break;
      }
      case "rules.released":
        if (event.failed) remark("A rule's condition was met, but the rule could not be released", true);
        else if (event.ids.length > 0) remark(`That result released ${count(event.ids.length, "rule")}`);
        break;
      case "case.handed_off":
        this.handoff = event;
        remark(`${handoffWords(event.reason)}: ${event.detail}`);
        break;
      case "case.resumed":
        remark(`${event.by} gave the case back to the agent`);
        break;
      case "case.closed":
        remark(`Closed by ${event.by}`);
        break;
      case "case.reopened":
        remark("Reopened");
        break;
      case "model.setback":
        remark(`A model call had to be tried again (${words(event.setback)})`, true);
        break;
      case "compaction.failed":
        remark(`The history was not compacted: ${event.reason}`, true);
        break;
      case "delivery.failed":
        remark(`Delivery to ${event.destination} failed: ${event.reason}`, true);
        break;
    }
  }

  #message(message: EventOf<"message.created">): void {
    const item: MessageItem = { kind: "message", seq: message.seq, message };
    if (message.author === "agent") item.enteredSeq = this.steps.at(-1)?.seq;
    else this.#unread.push(item);
    if (message.author === "customer") this.subject ||= message.text;
    this.items.push(item);
  }

  #step(replied: Step): void {
    const { seq, step, content, refs, usage } = replied;
    this.#rules(seq, replied.announced);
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
    // An approved call has no place of its own in the window: its result comes as a notice.
    if (call.enteredSeq !== call.seq) {
      call.enteredSeq = undefined;
      this.#unread.push(call);
    }
    if (answer.tool === "write_note") this.notesWritten++;
  }

  #rules(seq: number, standing: SeenRule[] = []): void {
    for (const rule of standing) {
      const key = `${rule.id} ${rule.text}`;
      if (!this.#seenRules.has(key)) this.items.push({ kind: "rule", seq, rule, step: this.#nextStep });
      this.#seenRules.add(key);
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
