import { createParser } from "eventsource-parser";
import type { CaseEvent, LiveEvent } from "../api/shapes.ts";
import { backOff, CaseboardError, type Http, mayPass } from "./http.ts";

/**
 * After three missed heartbeats the connection counts as lost. One that died while a laptop slept gives no
 * other sign.
 */
const SILENCE_MS = 45_000;

export type StreamEvent = CaseEvent | LiveEvent | { type: "disconnected" } | { type: "rewound" };

export interface FollowOptions {
  /** The `seq` of the last event already seen. */
  after?: number;
  types?: CaseEvent["type"][];
  /** For staff: each run of events is followed by the case as it now is. */
  withCase?: boolean;
  /** After a redaction, yields `rewound` and then the log again from its start. `types` must hold `case.redacted`. */
  rewinds?: boolean;
  signal?: AbortSignal;
}

/**
 * Yields every logged event once and in order, reconnecting as often as needed. It ends on `signal` or when the
 * case is erased. It throws only when the API refuses in a way that a retry would not change.
 */
export async function* follow(http: Http, path: string, options: FollowOptions): AsyncGenerator<StreamEvent> {
  const { signal } = options;
  let { after } = options;
  // A redaction matters only if some of the log was read before it. Those up to this one have been allowed for.
  let redactedSeq = 0;
  let hasRead = false;
  connecting: for (let failures = 0; !signal?.aborted; failures++) {
    let failure: unknown;
    try {
      for await (const event of connection(http, path, { ...options, after })) {
        if (signal?.aborted) return;
        if ("seq" in event) after = event.seq;
        if (options.rewinds && event.type === "case.redacted" && hasRead && event.seq > redactedSeq) {
          redactedSeq = event.seq;
          after = undefined;
          yield { type: "rewound" };
          continue connecting;
        }
        if (event.type === "ready") [failures, hasRead] = [0, true];
        yield event;
        if (event.type === "erased") return;
      }
    } catch (error) {
      if (error instanceof CaseboardError && error.status === 410) return yield { type: "erased" };
      if (!mayPass(error)) throw error;
      failure = error;
    }
    if (signal?.aborted) return;
    hasRead = true;
    yield { type: "disconnected" };
    await backOff(failures, failure, signal);
  }
}

async function* connection(http: Http, path: string, options: FollowOptions): AsyncGenerator<StreamEvent> {
  const own = new AbortController();
  async function promptly<Value>(work: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => own.abort(), SILENCE_MS);
    return work.finally(() => clearTimeout(timer));
  }
  const events: StreamEvent[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) });
  try {
    const { body } = await promptly(
      http.send("GET", path, {
        query: { types: options.types?.join(","), withCase: options.withCase },
        headers: {
          Accept: "text/event-stream",
          ...(options.after && { "Last-Event-ID": `${options.after}` }),
        },
        signal: AbortSignal.any([own.signal, options.signal ?? own.signal]),
      }),
    );
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    while (reader) {
      const { done, value } = await promptly(reader.read());
      if (done) return;
      parser.feed(value);
      yield* events.splice(0);
    }
  } finally {
    own.abort();
  }
}
