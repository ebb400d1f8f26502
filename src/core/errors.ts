import type { z } from "zod";

/** The caller asked for something that cannot be done. Own fields survive RPC; the class does not. */
export class Rejection extends Error {
  override name = "Rejection";
  readonly status: 400 | 404 | 409 | 410 | 413 | 415 | 422;
  readonly field: string | undefined;

  constructor(status: Rejection["status"], message: string, field?: string) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

export function keyReused(): Rejection {
  return new Rejection(422, "This key was used before, for a different request.", "Idempotency-Key");
}

export function isRejection(error: unknown): error is Rejection {
  return error instanceof Error && error.name === "Rejection";
}

/** A failure that should pass, with the wait that the other side asked for. */
export class TryLater extends Error {
  override name = "TryLater";
  readonly afterMs: number | undefined;

  constructor(message: string, afterMs?: number) {
    super(message);
    this.afterMs = afterMs;
  }
}

export function isTryLater(error: unknown): error is TryLater {
  return error instanceof Error && error.name === "TryLater";
}

/** A bad setting. The message names it and quotes no value, so anyone may be shown it. */
export class BadSetting extends Error {}

/** A project's own code may throw anything, a secret included. */
export function describeBadSetting(where: string, error: unknown): string {
  return error instanceof BadSetting ? error.message : `Agent definition: ${where}: The function threw.`;
}

export function describeIssues(error: z.core.$ZodError): string {
  return error.issues
    .map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}

/** Parses a setting or a file of the user's. If it is wrong, the error says `where` and names each bad field. */
export function checked<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  where: string,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (!result.success) throw new BadSetting(`${where}: ${describeIssues(result.error)}`);
  return result.data;
}

/** Throw it from a tool to say that nothing happened. The model reads the message. */
export class ToolError extends Error {
  override name = "ToolError";
}

/** By name too, because a tool that throws across a service binding loses the class. */
export function isToolError(error: unknown): error is ToolError {
  return error instanceof ToolError || (error instanceof Error && error.name === "ToolError");
}
