// Promise 7 for the live stream: what a customer may be sent, and that no screen is left with words that were not.
import { presentSignal } from "../../../src/api/present.ts";
import type { Signal } from "../../../src/case/api.ts";
import type { Logged, Status } from "../../../src/log/events.ts";
import type { Host } from "../world/host.ts";
import type { Replies } from "./replies.ts";

const FIELDS: Record<string, string> = {
  logged: "seq,type",
  draft: "text,type",
  "draft.dropped": "type",
  erased: "type",
};
/** A draft is dropped just after the event that ends the turn, and waits for that event to reach the disk. */
const DROPPED_WITHIN_MS = 1_000;

/** A customer and a supervisor who keep the stream open, and connect again after every crash. */
export class Screen {
  readonly #host: Host;
  readonly #events: readonly Logged[];
  readonly #replies: Replies;
  readonly #isStreaming: () => boolean;
  /** All the text that the model has written in this case's turns. */
  #written = "";
  #draft = "";
  #customersDraft = "";
  #seq = 0;
  #status: Status = "waiting";

  /** `events` is the case's log as it stands on disk, and grows with it. */
  constructor(host: Host, events: readonly Logged[], replies: Replies, isStreaming: () => boolean) {
    this.#replies = replies;
    this.#isStreaming = isStreaming;
    this.#host = host;
    this.#events = events;
  }

  modelWrote(text: string): void {
    this.#written += text;
  }

  connected(): void {
    this.#replies.restarted();
    this.#draft = this.#customersDraft = "";
    this.#readTo(this.#events.length);
  }

  signalled(broadcast: Signal): void {
    const toCustomer = presentSignal({ role: "customer" } as never, broadcast);
    if (toCustomer) this.#showCustomer(toCustomer);
    const signal = presentSignal({ role: "supervisor" } as never, broadcast) as Signal;
    const isKnown = FIELDS[signal.type] === Object.keys(signal).sort().join();
    this.#expect(isKnown, `was sent ${JSON.stringify(signal).slice(0, 300)}`);
    if (signal.type === "logged") this.#readTo(signal.seq);
    else if (signal.type === "draft") this.#addToDraft(signal.text);
    else this.#draft = "";
  }

  #showCustomer(signal: Signal): void {
    if (signal.type === "draft.dropped") this.#customersDraft = "";
    if (signal.type !== "draft") return;
    this.#expect(this.#isStreaming(), `saw unchecked words, though streaming is off: ${signal.text}`);
    this.#expect(
      this.#replies.undoneWrites.size === 0,
      `saw unchecked words after a write that is not done: ${signal.text}`,
    );
    if (!this.#customersDraft) this.#host.run.note("drafts streamed to customers", this.#host.id);
    this.#customersDraft += signal.text;
  }

  #addToDraft(text: string): void {
    this.#expect(
      this.#customersDraft.length <= this.#draft.length + text.length,
      "kept words that staff saw dropped",
    );
    this.#expect(this.#written.includes(text), `saw words from outside the turn: ${text}`);
    this.#expect(this.#status === "working", `saw the agent write while the case was ${this.#status}`);
    if (!this.#draft) this.#host.run.note("drafts streamed", this.#host.id);
    this.#draft += text;
  }

  #readTo(seq: number): void {
    for (const event of this.#events.slice(this.#seq, seq)) {
      this.#seq = event.seq;
      if (event.type === "message.created" && event.author === "agent") {
        // The message at a handoff replaces a draft too, and is not the model's.
        const isModels = event.purpose === undefined;
        this.#expect(
          !isModels || event.text.includes(this.#draft.trim()),
          `saw a draft that is not in ${event.ref}`,
        );
        this.#draft = this.#customersDraft = "";
      } else if (event.type === "model.replied" && event.content.some(({ type }) => type === "tool_use")) {
        this.#expect(!this.#draft, `still sees the words beside a tool call: ${this.#draft}`);
      } else if (event.type === "status.changed") {
        this.#status = event.status;
        if (this.#draft && event.status !== "working") this.#awaitDrop();
      }
    }
  }

  #awaitDrop(): void {
    const { life, run } = this.#host;
    run.time.after(DROPPED_WITHIN_MS, () =>
      this.#expect(
        !this.#draft || this.#status === "working" || !life?.alive,
        `was left with words that were never sent: ${this.#draft}`,
      ),
    );
  }

  #expect(holds: boolean, what: string): void {
    this.#host.run.expect(holds, "7 one conversation", `The customer of ${this.#host.id} ${what}`);
  }
}
