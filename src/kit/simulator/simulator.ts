import { randomUUID } from "node:crypto";
import { messageOf } from "../../core/text.ts";
import { type Accepted, accept } from "./accept.ts";
import { type Answer, Answering, type Server } from "./answer.ts";
import { fingerprint } from "./blocks.ts";
import { PromptCache } from "./cache.ts";
import { errorBody, Rejection } from "./errors.ts";
import { dollarsFor, MODELS, type ModelSpec, promptTokensOf } from "./models.ts";
import { checkShape, parseHeaders, parseJson } from "./parse.ts";
import type { MessagesRequest } from "./schema.ts";
import { digest } from "./seal.ts";
import { streamOf } from "./stream.ts";
import type { Call, Fault, FaultFilter, Simulator, SimulatorOptions } from "./types.ts";
import { viewOf } from "./view.ts";

const MESSAGES_PATH = "/v1/messages";
const COUNT_TOKENS_PATH = "/v1/messages/count_tokens";
const UNFINISHED_REPLY = "Let me look into";

class ConnectionLost extends TypeError {}

/** A strict Messages API in front of a scripted model. */
export function createSimulator(options: SimulatorOptions): Simulator {
  const { now = Date.now, keepRequests = true } = options;
  const models = new Map<string, ModelSpec>(Object.entries({ ...MODELS, ...options.models }));
  let faults: (FaultFilter & { fault: Fault; times: number })[] = [];
  const pausedEndings = new Set<string>();
  const server: Server = {
    model: (prompt) => simulator.model(prompt),
    cache: new PromptCache(),
    addThinking: options.thinking ?? true,
    clearedRangeHolds: options.clearedRange === "holds",
    // Ids are random, because a case can outlive the simulator that began it and they must stay unique.
    newId: (prefix) => `${prefix}_01${randomUUID().replaceAll("-", "").slice(0, 22)}`,
  };

  async function receive(request: Request, call: Call): Promise<Accepted> {
    const { pathname } = new URL(request.url);
    if (request.method !== "POST" || ![MESSAGES_PATH, COUNT_TOKENS_PATH].includes(pathname)) {
      throw new Rejection(404, `${request.method} ${pathname}: not found, or not modelled by the simulator`);
    }
    const countOnly = pathname === COUNT_TOKENS_PATH;
    if (countOnly) call.kind = "count_tokens";
    const sent = parseJson(await request.arrayBuffer()) as MessagesRequest;
    call.request = keepRequests ? sent : { model: sent.model, max_tokens: sent.max_tokens, messages: [] };
    const envelope = parseHeaders(request.headers);
    const body = checkShape(sent, countOnly);
    const spec = models.get(body.model) ?? options.otherModel?.(body.model);
    if (!spec) throw new Rejection(404, `model: ${body.model}`);
    return accept({ ...envelope, body, spec, countOnly }, (last) =>
      pausedEndings.has(digest(fingerprint(last))),
    );
  }

  function takeFault({ kind, caseId, request: { model } }: Call): Fault | undefined {
    faults = faults.filter((each) => each.while?.() ?? true);
    const due = faults.find(
      (each) =>
        (each.kind ?? kind) === kind && (each.caseId ?? caseId) === caseId && (each.model ?? model) === model,
    );
    if (due && --due.times <= 0) faults.splice(faults.indexOf(due), 1);
    return due?.fault;
  }

  function record(call: Call, { message, iterations }: Answer, spec: ModelSpec): void {
    call.usage = message.usage;
    call.promptTokens = Math.max(...iterations.map(promptTokensOf));
    call.dollars = iterations.reduce((sum, iteration) => sum + dollarsFor(iteration, spec), 0);
    if (keepRequests && !call.error) call.response = message;
    const last = message.content.at(-1);
    if (last && message.stop_reason === "pause_turn") pausedEndings.add(digest(fingerprint(last)));
  }

  async function respond(request: Request, call: Call): Promise<Response> {
    const accepted = await receive(request, call);
    if (accepted.countOnly) return countResponse(accepted, server);
    const { signal } = request;
    const answering = new Answering(
      accepted,
      { kind: call.kind, caseId: call.caseId, at: call.at, signal },
      server,
    );

    const fault = takeFault(call);
    if (fault && "status" in fault) return errorResponse(call, fault);
    if (fault && ("network" in fault || !accepted.body.stream)) {
      if ("stream" in fault && fault.stream === "error") return errorResponse(call, { status: 529 });
      if ("stream" in fault && fault.stream === "stall") await unlessAborted(new Promise(() => {}), signal);
      throw new ConnectionLost("Network connection lost.");
    }
    if (fault) call.error = `Injected stream fault: ${fault.stream}`;
    const answer = await unlessAborted(
      answering.run(fault && (() => fault.after ?? UNFINISHED_REPLY)),
      signal,
    );
    record(call, answer, accepted.spec);
    if (!accepted.body.stream) return Response.json(answer.message);
    const headers = { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache" };
    return new Response(streamOf(answer, signal, fault?.stream), { headers });
  }

  const simulator: Simulator = {
    model: options.model,
    calls: [],
    inject(fault, filter = {}) {
      const { times = filter.while ? Number.POSITIVE_INFINITY : 1 } = filter;
      if (times > 0) faults.push({ fault, ...filter, times });
    },
    async fetch(request) {
      const call = openCall(request, now(), keepRequests);
      simulator.calls.push(call);
      const response = await respond(request, call).catch((error) => {
        call.error = messageOf(error);
        if (error instanceof ConnectionLost || request.signal.aborted) throw error;
        if (!(error instanceof Rejection)) return errorResponse(call, { status: 500, message: call.error });
        call.rejected = true;
        return errorResponse(call, error);
      });
      call.status = response.status;
      if (response.ok) response.headers.set("request-id", server.newId("req"));
      return response;
    },
  };
  return simulator;
}

function openCall({ headers }: Request, at: number, keepHeaders: boolean): Call {
  return {
    kind: headers.get("x-caseboard-call") ?? undefined,
    caseId: headers.get("x-caseboard-case") ?? undefined,
    at,
    headers: keepHeaders ? Object.fromEntries(headers) : {},
    request: { model: "", max_tokens: 0, messages: [] },
    status: 0,
    rejected: false,
    promptTokens: 0,
    dollars: 0,
  };
}

function countResponse(request: Accepted, server: Server): Response {
  const { tokens, tokensBeforeEdits } = viewOf(request, request.entries, server.clearedRangeHolds);
  const edited = request.body.context_management ? { original_input_tokens: tokensBeforeEdits } : null;
  return Response.json({ input_tokens: tokens, context_management: edited });
}

function errorResponse(call: Call, fault: Extract<Fault, { status: number }>): Response {
  const { status, message = `Injected fault: ${status}`, errorCode, retryAfterMs } = fault;
  call.error = message;
  const requestId = `req_${randomUUID()}`;
  const headers = new Headers({ "request-id": requestId });
  if (retryAfterMs !== undefined) {
    headers.set("retry-after-ms", String(retryAfterMs));
    headers.set("retry-after", String(Math.ceil(retryAfterMs / 1000)));
  }
  return Response.json(
    { ...errorBody(status, message, errorCode), request_id: requestId },
    { status, headers },
  );
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, fail) => {
    work.then(resolve, fail);
    if (signal.aborted) fail(signal.reason);
    signal.addEventListener("abort", () => fail(signal.reason));
  });
}
