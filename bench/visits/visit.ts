// Ordinary cases, as opposed to the one long case of ../case: what is said in them, and the model that plays the agent.
import type { AgentStep, Conversation, RecordedCall, Recordings } from "../../scripts/replay/recordings.ts";
import { isWrite } from "../../scripts/replay/tools.ts";
import { canonical } from "../../src/core/json.ts";
import { ToolError } from "../../src/define/tool.ts";
import { type Prompt, type Reply, textOf } from "../../src/kit/simulator/index.ts";

/** What the model says when a check stops its recorded reply. */
const REWRITTEN = "I could not confirm that number.";

export type Read = [name: string, input: object];
/** Makes reads side by side, and gives what each returned. */
export type Round = (reads: Read[]) => Promise<string[]>;

export interface Article {
  id: string;
  title: string;
  body: string;
}

export interface Shop extends Pick<Recordings, "instructions" | "tools"> {
  visits: Script[];
  /** Caseboard keeps these in its help centre, in place of `tools`. */
  articles?: Article[];
  /** The reads that the shop knows a message will need. It is Caseboard's `prefetch`, and what a peer does by hand. */
  readAhead(message: { customerId: string; text: string; isFirst: boolean }, round: Round): Promise<unknown>;
}

/** A signed-in customer's conversation. */
export interface Script extends Conversation {
  customerId: string;
  /** The records that the shop holds before it, by `keyOf` the read that returns each. */
  records?: ReadonlyMap<string, string>;
  /** The read whose record a write has just returned in its new form. */
  readBackOf?(write: RecordedCall): Read;
}

export const keyOf = (...read: Read): string => canonical(read);
const squeezed = (text: string): string => text.replace(/\s+/g, "");

/** One playing of a script: its model and its backend. */
export class Visit {
  readonly script: Script;
  /** How many times in this turn the customer has waited for tools. Calls that run side by side count once. */
  toolRounds = 0;
  readonly #options: { replyTokens?: number; writesInSeries: boolean };
  readonly #records: Map<string, string>;
  #steps: AgentStep[] = [];
  #inFlight: RecordedCall[] = [];

  constructor(script: Script, options: { replyTokens?: number; writesInSeries: boolean }) {
    this.script = script;
    this.#options = options;
    this.#records = new Map(script.records);
  }

  /** Starts a turn, and gives the customer's message. */
  begin(turn: number): string {
    const { message, steps } = this.script.exchanges[turn] as Script["exchanges"][number];
    this.#steps = [...steps];
    this.toolRounds = 0;
    return message;
  }

  /** Takes the script's steps in order, and leaves out each lookup whose result the request already holds whole. */
  model(prompt: Prompt): Reply {
    const inView = squeezed(textOf(prompt.messages));
    const isNeeded = ({ name, input, output }: RecordedCall): boolean =>
      !/^(get|find|search|read)_/.test(name) ||
      !inView.includes(squeezed(this.#records.get(keyOf(name, input)) ?? output));
    for (let step = this.#steps.shift(); step; step = this.#steps.shift()) {
      if (step.calls.length === 0) return { text: step.text, outputTokens: this.#options.replyTokens };
      const calls = step.calls.filter(isNeeded);
      if (calls.length === 0) continue;
      const apart = this.#options.writesInSeries ? calls.filter(isChange).length : 0;
      this.toolRounds += apart + (apart < calls.length ? 1 : 0);
      this.#inFlight = calls;
      return { text: step.text, calls: calls.map(({ name, input }) => ({ name, input })) };
    }
    return { text: REWRITTEN, outputTokens: this.#options.replyTokens };
  }

  run(name: string, input: object): string {
    const key = keyOf(name, input);
    const record = this.#records.get(key);
    if (record !== undefined) return record;
    const call = this.#inFlight.find((each) => keyOf(each.name, each.input) === key);
    if (!call || call.failed) throw new ToolError(call?.output ?? "There is no such record.");
    const readBack = isChange(call) && call.output.startsWith("{") && this.script.readBackOf?.(call);
    if (!readBack) return call.output || "Done.";
    const changed = JSON.stringify(JSON.parse(call.output));
    this.#records.set(keyOf(...readBack), changed);
    return changed;
  }
}

function isChange({ name }: RecordedCall): boolean {
  return name !== "read_articles" && isWrite(name);
}
