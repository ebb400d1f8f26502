import { HTTPException } from "hono/http-exception";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { caseById, type Signal } from "../case/api.ts";
import { isRejection } from "../core/errors.ts";
import { report, traceOf } from "../core/report.ts";
import type { CaseEvent } from "../log/events.ts";
import { authenticate, type Caller, isPerson } from "./auth.ts";
import { HEARTBEAT_MS, MAX_QUEUED_SIGNALS, MAX_STREAM_MS, MAX_STREAM_READS } from "./limits.ts";
import { presentCase, presentEvent, presentSignal } from "./present.ts";
import type { Call } from "./route.ts";
import type { LiveEvent, CaseEvent as PresentedEvent } from "./shapes.ts";

const EVENTS_PER_READ = 500;

/** Queues a socket's signals in order. While the reader is behind, neighbouring signals of one kind are merged. */
class Signals {
  ended = false;
  readonly #queue: Signal[] = [];
  #wake = (): void => {};

  constructor(socket: WebSocket, caller: Caller) {
    socket.addEventListener("message", ({ data }) => {
      const signal = presentSignal(caller, JSON.parse(data as string));
      if (signal) this.#add(signal);
    });
    socket.addEventListener("close", () => this.end());
    socket.addEventListener("error", () => this.end());
    socket.accept();
  }

  #add(signal: Signal): void {
    if (this.ended) return;
    const last = this.#queue.at(-1);
    if (last?.type === "draft" && signal.type === "draft") last.text += signal.text;
    else if (last?.type === "logged" && signal.type === "logged") last.seq = signal.seq;
    else if (this.#queue.push(signal) >= MAX_QUEUED_SIGNALS) this.ended = true;
    this.#wake();
  }

  end(): void {
    this.ended = true;
    this.#wake();
  }

  /** Gives the next signal, or undefined if none came in time or the socket has ended. */
  async next(timeoutMs: number): Promise<Signal | undefined> {
    if (this.#queue.length === 0 && !this.ended) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, timeoutMs);
      this.#wake = resolve;
      await promise;
      clearTimeout(timer);
    }
    return this.#queue.shift();
  }
}

/**
 * Streams a case's events from the Worker, because a response held open by the case would keep it in memory.
 * The case holds only a WebSocket, on which it can hibernate, and signals through it when there is more of the
 * log to read.
 */
export async function streamEvents(
  { c, env, runtime, caller, params: { id } }: Call<"id">,
  {
    afterSeq,
    types,
    withCase,
  }: { afterSeq: number; types: CaseEvent["type"][] | undefined; withCase: boolean },
): Promise<Response> {
  // Check that the case exists first, so that a missing one gives a 404 and not an empty stream.
  await caseById(env, id).view();
  const upgrade = await caseById(env, id).fetch("https://case/signals", {
    headers: { Upgrade: "websocket" },
  });
  const socket = upgrade.webSocket;
  if (!socket) throw new Error(`The case answered an upgrade with ${upgrade.status}`);
  const signals = new Signals(socket, caller);
  const endsAt = Math.min(runtime.clock.now() + MAX_STREAM_MS, caller.expiresAt ?? Infinity);
  const wantsDrafts = types?.includes("message.created") ?? true;
  let sentSeq = afterSeq;
  let reads = 0;
  const open = (out: SSEStreamingApi): boolean =>
    !out.aborted && reads < MAX_STREAM_READS && runtime.clock.now() < endsAt;

  // The heartbeat is timed from the last write to this reader. A busy case may log nothing that they are sent.
  let heartbeatAt = runtime.clock.now() + HEARTBEAT_MS;

  function say(out: SSEStreamingApi, event: LiveEvent | PresentedEvent): Promise<void> {
    heartbeatAt = runtime.clock.now() + HEARTBEAT_MS;
    const seq = "seq" in event ? String(event.seq) : undefined;
    return out.writeSSE({ id: seq, event: event.type, data: JSON.stringify(event) });
  }

  /** A person who is revoked while they watch a case is sent no more of it, and a quiet stream ends at its next heartbeat. */
  async function checkCaller(): Promise<void> {
    if (isPerson(caller)) await authenticate(runtime, env, c.req.raw);
  }

  async function beatIfQuiet(out: SSEStreamingApi): Promise<void> {
    if (runtime.clock.now() < heartbeatAt) return;
    heartbeatAt = runtime.clock.now() + HEARTBEAT_MS;
    await checkCaller();
    await out.write(": heartbeat\n\n");
  }

  /**
   * Sends the log up to `seq` and no further. A later reply would otherwise arrive before its own drafts, which
   * are still in the queue.
   */
  async function catchUp(out: SSEStreamingApi, seq: number): Promise<void> {
    while (sentSeq < seq && open(out)) {
      reads++;
      await checkCaller();
      const { items, more } = await caseById(env, id).events({
        afterSeq: sentSeq,
        limit: EVENTS_PER_READ,
        types,
      });
      for (const event of items.filter((item) => item.seq <= seq))
        await say(out, presentEvent(caller, id, event));
      sentSeq = more ? Math.min(seq, items.at(-1)?.seq ?? seq) : seq;
    }
    if (!withCase || !open(out)) return;
    reads++;
    await say(out, { type: "case", case: presentCase(await caseById(env, id).view()) });
  }

  async function relay(out: SSEStreamingApi): Promise<void> {
    // A case that has slept through a move of the desk's switch would show its old mode.
    if (isPerson(caller))
      caseById(env, id)
        .deskChanged()
        .catch(() => {});
    // The case sends the whole draft so far. A reader that reconnects has seen part of it, so it must drop
    // that.
    if (afterSeq > 0 && wantsDrafts) await say(out, { type: "draft.dropped" });
    let ready = false;
    while (open(out)) {
      const signal = await signals.next(Math.min(heartbeatAt, endsAt) - runtime.clock.now());
      if (!open(out) || (!signal && signals.ended)) return;
      await beatIfQuiet(out);
      if (!signal) continue;
      if (signal.type === "erased") return say(out, signal);
      if (signal.type === "logged") await catchUp(out, signal.seq);
      else if (wantsDrafts) await say(out, signal);
      if (!ready && open(out)) {
        ready = true;
        await say(out, { type: "ready", status: (await caseById(env, id).view()).status });
      }
    }
  }

  return streamSSE(c, async (out) => {
    out.onAbort(() => signals.end());
    try {
      await relay(out);
    } catch (error) {
      if (isRejection(error) && error.status === 410) await say(out, { type: "erased" });
      else if (!(error instanceof HTTPException))
        report("warn", "stream.failed", { caseId: id, ...traceOf(error) });
    } finally {
      socket.close(1000);
    }
  });
}
