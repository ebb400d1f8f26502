import type { Logged } from "../log/events.ts";
import type { Signal } from "./api.ts";
/** Passes the model's words to open clients as they are written. None of this is logged. */
export class ReplyStream {
  readonly #broadcast: (signal: Signal) => void;
  #text = "";

  constructor(broadcast: (signal: Signal) => void) {
    this.#broadcast = broadcast;
  }

  /** What a client that connects in the middle of a reply has missed. */
  get missed(): Signal[] {
    return this.#text ? [{ type: "draft", text: this.#text }] : [];
  }

  add(text: string): void {
    this.#text += text;
    this.#broadcast({ type: "draft", text });
  }

  /** The agent's message takes the place of its words on the screen, and a withheld reply takes them away. */
  follow(event: Logged): void {
    if (event.type === "message.created" && event.author === "agent") this.#text = "";
    if (event.type === "reply.withheld") this.drop();
  }

  /** The words will not be sent, so clients take them off the screen. */
  drop(): void {
    if (this.#text) this.#broadcast({ type: "draft.dropped" });
    this.#text = "";
  }
}
