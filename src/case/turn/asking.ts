import { MINUTE_MS } from "../../core/limits.ts";
import type { SeenRule } from "../../core/rule.ts";
import { Timeout, within } from "../../core/within.ts";
import type { StepOptions } from "../../log/content.ts";
import { ModelFailure, type ModelReply } from "../../model/client.ts";
import { mediaIn } from "../../window/clearing.ts";
import { filesNamedBy } from "../../window/named-files.ts";
import { render, type Started } from "../../window/render.ts";
import { sum } from "../../window/size.ts";
import type { Engine } from "../engine.ts";
import { roomForRequest } from "../memory.ts";
import { tryLoadMedia } from "../messages/attachments.ts";
import { DELAY_MS, recover, triesToTellOfDelay } from "./outage.ts";

// One call to the model, with its text passed on to open chat boxes as it comes.

const MODEL_CALL_MS = 10 * MINUTE_MS;
/** A request whose answer has not begun by then is given up, and sent again. */
const SILENCE_MS = 30_000;

export interface Sent {
  state: Started;
  options: StepOptions;
  rules: SeenRule[];
  sentAt: number;
}

export async function askModel(
  engine: Engine,
  sent: Sent,
  agentSignal: AbortSignal,
): Promise<ModelReply | ModelFailure> {
  const { clock } = engine.platform;
  try {
    const reply = await within(clock, MODEL_CALL_MS, agentSignal, (signal) => send(engine, sent, signal));
    if (!agentSignal.aborted) recover(engine, sent.state.setup.model);
    return reply;
  } catch (error) {
    if (error instanceof ModelFailure) return error;
    if (error instanceof Timeout || agentSignal.aborted)
      return new ModelFailure("passing", "The model did not answer in time.");
    throw error;
  }
}

/** Every third try waits longer, in case the model is only slow or a gateway holds its answer back. */
function patienceMs({ failing, setup }: Started): number | undefined {
  const failures = failing.find(({ model }) => model === setup.model)?.failures ?? 0;
  return failures % 3 === 2 ? undefined : SILENCE_MS;
}

async function send(engine: Engine, { state, options }: Sent, signal: AbortSignal): Promise<ModelReply> {
  const { platform, stream } = engine;
  const { model, clock } = platform;
  const room = await roomForRequest(
    engine,
    sum(mediaIn(state.window), ({ attachment }) => attachment.bytes),
    signal,
  );
  // While people have the case, nobody is shown words that may never be sent.
  let isReply = !state.handoff;
  let heardAt = clock.now();

  // From outside, a stream that has stalled looks like a model that thinks for long. The customer is told of both.
  const watch = (): (() => void) =>
    clock.after(heardAt + DELAY_MS - clock.now(), () => {
      if (signal.aborted) return;
      if (clock.now() < heardAt + DELAY_MS) cancelWatch = watch();
      else if (triesToTellOfDelay(engine)) isReply = false;
    });
  let cancelWatch = watch();

  const listeners = {
    onProgress(): void {
      heardAt = clock.now();
      room.leave();
    },
    onToolCall(): void {
      isReply = false;
      if (!signal.aborted) stream.drop();
    },
    onText(text: string): void {
      if (isReply && !signal.aborted) stream.add(text);
    },
  };
  try {
    const media = await tryLoadMedia(engine, state, signal);
    // An erasure may have taken the files away while they were being read.
    signal.throwIfAborted();
    // History changes only at a boundary, so the files are taken out at one, and the step is taken again.
    if (!media) throw new ModelFailure("bad_media", "The case's files could not be read.");
    const request = render(state, options, media);
    const call = { kind: "turn", caseId: state.caseId, signal, firstByteMs: patienceMs(state) } as const;
    return await model(request, { ...call, ...listeners }).catch((error: unknown) => {
      if (error instanceof ModelFailure && error.kind === "bad_media")
        error.unreadable = filesNamedBy(error.message, request, media);
      throw error;
    });
  } finally {
    cancelWatch();
    room.leave();
  }
}
