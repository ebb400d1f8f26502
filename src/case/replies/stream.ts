import type { Logged } from "../../log/events.ts";
import type { Signal } from "../api.ts";

/** After each of these, the words on the screen will not become a message by themselves. */
const NOT_SENT: Logged["type"][] = [
  "reply.withheld",
  "reply.rejected",

  "approval.requested",
  "case.handed_off",
];

/** Passes the model's words to open clients as they are written. None of this is logged. */
export class ReplyStream {
  readonly #broadcast: (signal: Signal) => void;
  #text = "";
  #audience: { staffOnly?: true } = {};

  constructor(broadcast: (signal: Signal) => void) {
    this.#broadcast = broadcast;
  }

  /** What a client that connects in the middle of a reply has missed. */
  get missed(): Signal[] {
    return this.#text ? [{ type: "draft", text: this.#text, ...this.#audience }] : [];
  }

  /** Starts the words of a new step. */
  begin(isForStaffOnly: boolean): void {
    this.drop();
    this.#audience = isForStaffOnly ? { staffOnly: true } : {};
  }

  add(text: string): void {
    this.#text += text;
    this.#broadcast({ type: "draft", text, ...this.#audience });
  }

  /** The agent's message takes the place of its words on the screen, and a reply that is not sent takes them away. */
  follow(event: Logged): void {
    if (event.type === "message.created" && event.author === "agent") this.#text = "";
    if (event.type === "mode.changed" && event.mode === "draft" && !this.#audience.staffOnly)
      this.begin(true);
    if (NOT_SENT.includes(event.type)) this.drop();
  }

  /** The words will not be sent, so clients take them off the screen. */
  drop(): void {
    if (this.#text) this.#broadcast({ type: "draft.dropped", ...this.#audience });
    this.#text = "";
  }
}
