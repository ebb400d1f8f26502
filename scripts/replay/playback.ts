import { isDeepStrictEqual } from "node:util";
import { clip } from "../../src/core/text.ts";
import { type Tool, ToolError } from "../../src/define/tool.ts";
import {
  type CaseHandle,
  lastResults,
  lastUserText,
  type Prompt,
  type Reply,
} from "../../src/kit/testing/index.ts";
import { type AgentStep, type Conversation, callsOf, isLoop, type RecordedCall } from "./recordings.ts";
import { isWrite } from "./tools.ts";

/** A few recorded replies give an identifier that their case never saw. `npm run check -- identifiers` bounds how many. */
const REWRITTEN = "I could not confirm that number.";

/** One recording as it is played: the customer, the model and the backend, each checking what it is sent. */
export class Playback {
  readonly problems: string[] = [];
  readonly totals = {
    replies: 0,
    loopsStopped: 0,
    rewrittenReplies: 0,
    toolRuns: 0,
    writes: 0,
    invalidInputs: 0,
    stepsWithThinking: 0,
  };
  readonly #conversation: Conversation;
  /** Calls that break their schema or name no tool. The runtime must answer with an error, and run nothing. */
  readonly #invalid = new Set<RecordedCall>();
  readonly #ran = new Set<RecordedCall>();
  #steps: AgentStep[] = [];
  #inFlight: RecordedCall[] = [];

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  async play(handle: CaseHandle, tools: Tool[]): Promise<void> {
    for (const call of callsOf(this.#conversation)) {
      const tool = tools.find(({ name }) => name === call.name);
      if (!tool) this.#invalid.add(call);
      await tool?.parse(call.input).catch(() => this.#invalid.add(call));
    }
    this.totals.invalidInputs = this.#invalid.size;

    const transcript: string[][] = [];
    for (const { message, steps } of this.#conversation.exchanges) {
      this.#steps = [...steps];
      const { rewrittenReplies } = this.totals;
      const got = await handle.says(message);
      const isRewritten = this.totals.rewrittenReplies > rewrittenReplies;
      const reply = isRewritten ? REWRITTEN : (steps.at(-1)?.text?.trim() ?? "");
      if (isLoop(steps)) {
        this.#expect(
          "A loop",
          [got.status, (await handle.view()).handoff?.reason],
          ["handed_off", "step_limit"],
        );
        this.totals.loopsStopped++;
        return;
      }
      this.#expect("The turn", [got.status, got.reply?.trim()], ["waiting", reply]);
      if (this.problems.length > 0) return;
      this.totals.replies++;
      transcript.push(["customer", message.trim()], ["agent", reply]);
    }

    const messages = await handle.messages();
    this.#expect(
      "The transcript",
      messages.map(({ author, text }) => [author, text.trim()]),
      transcript,
    );
    const due = callsOf(this.#conversation).filter((call) => !this.#invalid.has(call));
    this.#expect(
      "Calls that never ran",
      due.filter((call) => !this.#ran.has(call)),
      [],
    );
    const writes = due
      .filter(({ name }) => isWrite(name))
      .map(({ name, input, failed }) => ({ tool: name, input, outcome: failed ? "failed" : "done" }));
    this.#expect("The writes in the log", await handle.writes(), writes);
    this.totals.writes = writes.length;
  }

  model(prompt: Prompt): Reply {
    const results = this.#inFlight.length > 0 ? lastResults(prompt) : [];
    this.#expect("The number of results", results.length, this.#inFlight.length);
    for (const [index, call] of this.#inFlight.entries()) {
      const { name, output = "", isError } = results[index] ?? {};
      const invalid = this.#invalid.has(call);
      this.#expect("A result", [name, isError], [call.name, call.failed || invalid]);
      const isPointer = /^\{"ref":"r\d+",(?!"cleared")/.test(output);
      if (!invalid && !isPointer && !output.includes(call.output))
        this.#expect("A result", output, call.output);
    }
    if (prompt.messages.some(({ content }) => content.some(({ type }) => type === "thinking"))) {
      this.totals.stepsWithThinking++;
    }

    const step = this.#steps.shift();
    this.#inFlight = step?.calls ?? [];
    if (step)
      return { text: step.text, calls: step.calls.map(({ id, name, input }) => ({ id, name, input })) };
    if (lastUserText(prompt).includes("which nothing in this case holds")) {
      this.totals.rewrittenReplies++;
      return REWRITTEN;
    }
    this.problems.push("The model was called once more than in the recording.");
    return "The recording has ended.";
  }

  run(name: string, input: unknown): string {
    this.totals.toolRuns++;
    const call = this.#inFlight.find(
      (each) => each.name === name && isDeepStrictEqual(each.input, input) && !this.#ran.has(each),
    );
    if (!call || this.#invalid.has(call)) {
      this.problems.push(`${name} ran twice, or on an input that was invalid or not recorded.`);
      throw new ToolError("Not in the recording.");
    }
    this.#ran.add(call);
    if (call.failed) throw new ToolError(call.output);
    return call.output;
  }

  #expect(what: string, actual: unknown, recorded: unknown): void {
    if (isDeepStrictEqual(actual, recorded)) return;
    const show = (value: unknown): string => clip(JSON.stringify(value), 300);
    this.problems.push(`${what}: got ${show(actual)}, recorded ${show(recorded)}`);
  }
}
