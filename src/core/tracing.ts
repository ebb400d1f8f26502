// Spans for Workers' own tracing, with the names that OpenTelemetry gives to GenAI attributes. As with log lines,
// pass ids, names and figures: never text from a person, a tool or a model.

export type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface Span {
  setAttributes(attributes: Attributes): unknown;
  setStatus(status: { code: "error" }): unknown;
  end(): void;
}

/** The part of `tracing` from `cloudflare:workers` that the runtime uses. */
export interface Tracer {
  startSpan(name: string): Span;
  withActiveSpan<Result>(span: Span, work: () => Result): Result;
}

/** For the engine when it runs outside Workers, as it does in the fault simulation. */
export const NO_TRACER: Tracer = {
  startSpan: () => ({ setAttributes() {}, setStatus() {}, end() {} }),
  withActiveSpan: (_, work) => work(),
};

/** By convention a span is named after its operation and the model, tool or agent that it is about. */
export function startSpan(
  tracer: Tracer,
  operation: "invoke_agent" | "chat" | "execute_tool",
  subject: string,
  attributes: Attributes,
): Span {
  const span = tracer.startSpan(`${operation} ${subject}`);
  span.setAttributes({ "gen_ai.operation.name": operation, ...attributes });
  return span;
}

export function markFailed(span: Span, type: string): void {
  span.setAttributes({ "error.type": type });
  span.setStatus({ code: "error" });
}

/** Only an error's class is recorded, because its message may quote a customer. */
export function errorType(error: unknown): string {
  return error instanceof Error ? error.name : typeof error;
}

/** Runs `work` under the span, and then ends the span. */
export async function during<Result>(
  tracer: Tracer,
  span: Span,
  work: () => Promise<Result>,
  typeOf = errorType,
): Promise<Result> {
  try {
    return await tracer.withActiveSpan(span, work);
  } catch (error) {
    markFailed(span, typeOf(error));
    throw error;
  } finally {
    span.end();
  }
}
