import {
  createSimulator,
  type Fault,
  type ScriptedModel,
  type Simulator,
} from "../../../src/kit/simulator/index.ts";
import type { ModelRequest } from "../../../src/log/content.ts";
import { billed, sizeOf } from "../../../src/model/catalogue.ts";
import {
  createModel,
  type Model,
  type ModelCall,
  ModelFailure,
  type ModelReply,
} from "../../../src/model/client.ts";
import type { Run } from "./run.ts";

export const CONNECTION = { apiKey: "simulated", baseUrl: "http://anthropic.invalid" };

const FAULTS = {
  "429": { status: 429, retryAfterMs: 7_000 },
  "429 with a long wait": { status: 429, retryAfterMs: 600_000 },
  "529": { status: 529 },
  "500": { status: 500 },
  "spending cap": { status: 429, errorCode: "enforced_spend_limit_reached" },
  "401": { status: 401 },
  "too long": { status: 400, message: "prompt is too long: 1000001 tokens > 1000000 maximum" },
  "thinking binding": {
    status: 400,
    message: "messages.1.content.0: Invalid `signature` in `thinking` block",
  },
  "bad media": { status: 400, message: "Could not process image", errorCode: "media_processing_failed" },
  "cut stream": { stream: "cut" },
  "cut stream with a call": {
    stream: "cut",
    after: { calls: [{ name: "send_voucher", input: { order_id: "4417", amount_cents: 1 } }] },
  },
  "stream error": { stream: "error" },
  "stalled stream": { stream: "stall" },
  "lost connection": { network: true },
} satisfies Record<string, Fault>;

/** The strict simulator, which sees every request. */
export class Anthropic {
  readonly simulator: Simulator;
  /** Cases that were told their prompt is too long. */
  readonly toldTooLong = new Set<string | undefined>();
  downUntil = 0;
  /** The one model or kind of request that is down. Undefined is all of them. */
  downOnly: string | undefined;
  readonly #run: Run;
  readonly #alwaysStreams: boolean;
  #client: Model | undefined;

  constructor(run: Run, model: ScriptedModel) {
    this.#run = run;
    this.#alwaysStreams = run.dice.chance(0.05);
    this.simulator = createSimulator({
      model,
      now: () => run.now,
      keepRequests: false,
      clearedRange: run.dice.pick(["advances", "holds"]),
    });
  }

  async fetch(request: Request): Promise<Response> {
    const answered = this.simulator.fetch(request);
    const call = this.simulator.calls.pop();
    const response = await answered;
    this.#run.expect(
      !call?.rejected,
      "4 valid requests",
      `A ${call?.kind} request of ${call?.caseId} was rejected: ${call?.error}`,
    );
    return response;
  }

  /** Faults, and one run in twenty, go through the real client. The rest skip its streaming, for speed. */
  async ask(request: ModelRequest, call: ModelCall): Promise<ModelReply> {
    const run = this.#run;
    call.signal?.throwIfAborted();
    const name =
      run.now < this.downUntil && [undefined, request.model, call.kind].includes(this.downOnly)
        ? "529"
        : run.strikes("model") && run.dice.pick(Object.keys(FAULTS) as (keyof typeof FAULTS)[]);
    run.note(`requests ${call.kind}`, call.caseId);
    if (name && run.dice.chance(0.05)) {
      run.note("fault model silent", call.caseId);
      await run.time.sleep(call.firstByteMs ?? 120_000);
      throw new ModelFailure("passing", "Request timed out.");
    }
    if (!name && !this.#alwaysStreams) return this.#askPlainly(request, call);
    if (name) {
      run.note(`fault model ${name}`, call.caseId);
      this.simulator.inject(FAULTS[name], { kind: call.kind, caseId: call.caseId });
      if (name === "too long") this.toldTooLong.add(call.caseId);
    }
    this.#client ??= createModel(CONNECTION);
    return this.#client(request, call);
  }

  async #askPlainly(
    { betas, ...body }: ModelRequest,
    { kind, caseId, onProgress, onText, onToolCall }: ModelCall,
  ): Promise<ModelReply> {
    const headers = {
      "x-api-key": CONNECTION.apiKey,
      "anthropic-version": "2023-06-01",
      "content-type": "application/json",
      "x-caseboard-call": kind,
      ...(caseId && { "x-caseboard-case": caseId }),
      ...(betas && { "anthropic-beta": betas.join(",") }),
    };
    const response = await this.fetch(
      new Request(`${CONNECTION.baseUrl}/v1/messages`, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
      }),
    );
    const { content, stop_reason: stopReason, usage, error } = await response.json();
    this.#run.expect(response.ok, "no bugs thrown", `The scripted model failed: ${error?.message}`);
    onProgress?.();
    for (const block of content) {
      if (block.type === "text") onText?.(block.text);
      if (block.type === "tool_use") onToolCall?.();
    }
    return {
      content,
      stopReason,
      explanation: undefined,
      usage: billed(body.model, usage),
      ...sizeOf(usage),
    };
  }
}
