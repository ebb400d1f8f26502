import {
  during,
  errorType,
  markFailed,
  NO_TRACER,
  type Span,
  startSpan,
  type Tracer,
} from "../core/tracing.ts";
import type { Outcome } from "../log/events.ts";
import type { Call } from "../log/state.ts";
import type { Journal } from "./journal.ts";
import type { Platform } from "./platform.ts";

/** A call that is being worked on. `tool` is absent if there is no such tool, since the model then made its name up. */
export interface RunningCall {
  tool: string | undefined;
  startedAt: number;
}

/** A case's spans for turns, tools and subagents. Those for model calls are made in model/observed.ts. */
export class Traces {
  readonly #platform: Platform;
  readonly #journal: Journal;
  readonly #tracer: Tracer;
  readonly #calls = new Map<string, RunningCall & { span: Span }>();
  #turn: Span | undefined;

  constructor(platform: Platform, journal: Journal) {
    this.#platform = platform;
    this.#journal = journal;
    this.#tracer = platform.tracer ?? NO_TRACER;
  }

  /** A turn is a series of moves. They share one span, which ends when the case is no longer working. */
  async move(work: () => Promise<void>): Promise<void> {
    this.#turn ??= this.#agentSpan("agent");
    const span = this.#turn;
    try {
      await this.#tracer.withActiveSpan(span, work);
      if (this.#journal.state.status !== "working") this.endTurn();
    } catch (error) {
      markFailed(span, errorType(error));
      this.endTurn();
      throw error;
    }
  }

  /** It is also called when an alarm ends, since a span cannot outlive the invocation that started it. */
  endTurn(): void {
    this.#turn?.end();
    this.#turn = undefined;
  }

  /** The span covers the tool's guard and the rules as well as the tool. */
  call<Result>({ ref }: Call, tool: string | undefined, work: () => Promise<Result>): Promise<Result> {
    const span = startSpan(this.#tracer, "execute_tool", tool ?? "unknown", {
      "gen_ai.conversation.id": this.#journal.state.caseId,
      "gen_ai.tool.name": tool,
      "gen_ai.tool.call.id": ref,
    });
    this.#calls.set(ref, { tool, span, startedAt: this.#platform.clock.now() });
    return during(this.#tracer, span, work).finally(() => this.#calls.delete(ref));
  }

  /** Records how a call ended, and gives the call. One that was cancelled before it began has no span. */
  answered(ref: string, outcome: Outcome): RunningCall | undefined {
    const call = this.#calls.get(ref);
    call?.span.setAttributes({ "caseboard.outcome": outcome });
    if (call && (outcome === "failed" || outcome === "unknown")) markFailed(call.span, outcome);
    return call;
  }

  subagent<Result>(work: () => Promise<Result>): Promise<Result> {
    return during(this.#tracer, this.#agentSpan("subagent"), work);
  }

  #agentSpan(name: string): Span {
    return startSpan(this.#tracer, "invoke_agent", name, {
      "gen_ai.provider.name": "anthropic",
      "gen_ai.agent.name": name,
      "gen_ai.conversation.id": this.#journal.state.caseId,
    });
  }
}
