import { CallBudget } from "./call-budget.ts";
import { DailySpending } from "./daily-spending.ts";
import { Journal } from "./journal.ts";
import { logEvent } from "./logging.ts";
import type { Platform } from "./platform.ts";
import { ReplyStream } from "./replies/stream.ts";
import { RuleCache } from "./rule-cache.ts";
import { Traces } from "./traces.ts";
/** The parts that run one case while it is in memory. A function takes from it the parts that it needs. */
export interface Engine {
  readonly platform: Platform;
  readonly journal: Journal;
  readonly budget: CallBudget;
  readonly stream: ReplyStream;
  readonly rules: RuleCache;
  readonly traces: Traces;
  readonly spending: DailySpending;
}

export function createEngine(platform: Platform): Engine {
  const journal = new Journal(platform.sql, platform.clock);
  const stream = new ReplyStream(platform.broadcast);
  const traces = new Traces(platform, journal);
  journal.onCommit((events) => {
    for (const event of events) {
      const call = event.type === "tool.answered" ? traces.answered(event.ref, event.outcome) : undefined;
      logEvent(journal.state, event, call);
    }
  });
  journal.onCommit((events) => {
    for (const event of events) stream.follow(event);
    platform.broadcast({ type: "logged", seq: journal.state.seq });
  });
  journal.erasureSignal.addEventListener("abort", () => platform.broadcast({ type: "erased" }));
  return {
    platform,
    journal,
    budget: new CallBudget(journal),
    stream,
    traces,
    rules: new RuleCache(platform, journal),
    spending: new DailySpending(platform, journal),
  };
}
