import { describeIssues } from "../core/errors.ts";
import type { Clock } from "../core/ports.ts";
import { messageOf } from "../core/text.ts";
import type { Block } from "../log/content.ts";
import { type Model, ModelFailure, type ModelReply } from "../model/client.ts";
import { hasOpenServerCall, isResumable, withoutBlankText } from "../window/replies.ts";
import { estimateTokens } from "../window/tokens.ts";
import type { Assignment, CaseLine, Report } from "./assignment.ts";
import { Deadline } from "./deadline.ts";
import {
  frame,
  type Message,
  NUDGE,
  opening,
  reportInput,
  reportToolName,
  WRAP_UP,
  withBreakpoint,
} from "./prompt.ts";
import { type Call, read, refusal } from "./reads.ts";

export type { Assignment, CaseLine, Report };

export const MAX_STEPS = 20;
/**
 * Once its window is larger than this, the subagent must report. At this size the default helper model's price
 * also rises fivefold.
 */
export const WINDOW_TOKENS = 100_000;
export const MAX_ATTEMPTS = 4;
const FIRST_RETRY_MS = 1_000;
const REPLY_TOKENS = 8_000;
const LONG_REPLY_TOKENS = 32_000;

type Outcome = Omit<Report, "transcript">;

/** Never throws: whatever goes wrong, the case gets the transcript and the reason. */
export async function investigate(
  assignment: Assignment,
  line: CaseLine,
  model: Model,
  clock: Clock,
): Promise<Report> {
  const deadline = new Deadline(assignment.deadlineMs, clock);
  const inquiry = new Inquiry(assignment, line, model, deadline);
  const outcome = await Promise.race([inquiry.run(), deadline.over]).catch(
    (error): Outcome => ({ answer: "", findings: [], stopped: messageOf(error) }),
  );
  deadline.end();
  return { ...outcome, transcript: inquiry.transcript(outcome.stopped) };
}

/** One subagent's conversation. Messages are only ever appended, so its thinking stays valid. */
class Inquiry {
  readonly #assignment: Assignment;
  readonly #line: CaseLine;
  readonly #model: Model;
  readonly #deadline: Deadline;
  readonly #messages: Message[];
  readonly #frame: ReturnType<typeof frame>;
  #maxTokens = REPLY_TOKENS;

  constructor(assignment: Assignment, line: CaseLine, model: Model, deadline: Deadline) {
    this.#assignment = assignment;
    this.#line = line;
    this.#model = model;
    this.#deadline = deadline;
    this.#messages = [opening(assignment)];
    this.#frame = frame(assignment);
  }

  async run(): Promise<Outcome> {
    /** Set once the next reply is to be the last. */
    let stopped: string | undefined;
    for (let step = 1; ; step++) {
      const reply = await this.#completeReply();
      const content = withoutBlankText(reply.content);
      const calls = content.filter((block) => block.type === "tool_use");
      const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
      const paused = reply.stopReason === "pause_turn" && calls.length === 0 && isResumable(content);
      if (calls.length > 0 || text || paused) this.#messages.push({ role: "assistant", content });

      const reports = calls.filter(({ name }) => name === reportToolName(this.#assignment));
      const report = reports.map(({ input }) => reportInput.safeParse(input).data).findLast(Boolean);
      if (report) return { ...report, stopped };
      if (text && calls.length === 0 && !paused) return { answer: text, findings: [], stopped };
      if (stopped) return { answer: text, findings: [], stopped };

      const roomTokens = WINDOW_TOKENS - reply.windowTokens - reply.replyTokens;
      const next = await this.#answer(calls, reports, roomTokens);
      stopped = this.#capReached(step, roomTokens - estimateTokens(JSON.stringify(next)));
      // While a server tool's call is open, the API takes nothing but results.
      if (!paused && !hasOpenServerCall(content) && (stopped || calls.length === 0)) {
        next.push({ type: "text", text: stopped ? WRAP_UP : NUDGE });
      }
      if (next.length > 0) this.#messages.push({ role: "user", content: next });
    }
  }

  /** The transcript is for people to read, so it leaves out the signatures of thinking blocks. */
  transcript(stopped: string | undefined): string {
    const { model, rules } = this.#assignment;
    const messages = this.#messages.map(({ role, content }) => ({
      role,
      content: content.filter(({ type }) => type !== "thinking" && type !== "redacted_thinking"),
    }));
    return JSON.stringify({ model, rules, messages, stopped });
  }

  async #answer(calls: Call[], badReports: Call[], roomTokens: number): Promise<Block[]> {
    const reads = calls.filter((call) => !badReports.includes(call));
    const results = await this.#deadline.within(() => read(reads, this.#assignment, this.#line, roomTokens));
    for (const call of badReports) {
      const { error } = reportInput.safeParse(call.input);
      if (error) results.push(refusal(call, `Invalid input. ${describeIssues(error)}`));
    }
    return results;
  }

  #capReached(step: number, roomTokens: number): string | undefined {
    if (step + 1 >= MAX_STEPS) return `It reached its limit of ${MAX_STEPS} steps.`;
    if (roomTokens <= 0) return "Its window filled up.";
    return this.#deadline.near ? "It ran short of time." : undefined;
  }

  /** Asks the model for a reply that is safe to act on. The tool calls in any other reply are never run. */
  async #completeReply(): Promise<ModelReply> {
    const reply = await this.#ask();
    switch (reply.stopReason) {
      case "end_turn":
      case "stop_sequence":
      case "tool_use":
      case "pause_turn":
        return reply;
      case "max_tokens":
        if (this.#maxTokens === LONG_REPLY_TOKENS) throw new Error("Its reply was too long to finish.");
        this.#maxTokens = LONG_REPLY_TOKENS;
        return this.#completeReply();
      case "refusal":
        throw new Error(`The model declined. ${reply.explanation ?? ""}`.trim());
      case "model_context_window_exceeded":
        throw new Error("Its window filled up.");
      default:
        throw new Error(`The model stopped with ${reply.stopReason}.`);
    }
  }

  async #ask(): Promise<ModelReply> {
    const { signal } = this.#deadline;
    const request = { ...this.#frame, max_tokens: this.#maxTokens, messages: withBreakpoint(this.#messages) };
    for (let attempt = 1; ; attempt++) {
      if (!(await this.#deadline.within(() => this.#line.mayCall()))) {
        throw new Error("The case stopped it: the budget is spent, or the answer is no longer wanted.");
      }
      try {
        const reply = await this.#model(request, {
          kind: "subagent",
          caseId: this.#assignment.caseId,
          signal,
        });
        await this.#line.spent(reply.usage);
        return reply;
      } catch (error) {
        if (!(error instanceof ModelFailure)) throw error;
        if (error.usage) await this.#line.spent(error.usage);
        signal.throwIfAborted();
        // The wait is partly random, because subagents that start together are refused together.
        const waitMs = error.retryAfterMs ?? FIRST_RETRY_MS * 2 ** (attempt - 1) * (1 - Math.random() / 4);
        if (error.kind !== "passing" || attempt === MAX_ATTEMPTS || waitMs >= this.#deadline.leftMs) {
          throw new Error(`The model call failed: ${error.message}`);
        }
        await this.#deadline.sleep(waitMs);
      }
    }
  }
}
