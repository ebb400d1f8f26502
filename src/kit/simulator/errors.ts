const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  409: "conflict_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
  529: "overloaded_error",
};

/** The request itself is at fault. */
export class Rejection extends Error {
  readonly status: number;
  readonly errorCode: string | undefined;

  constructor(status: number, message: string, errorCode?: string) {
    super(message);
    this.status = status;
    this.errorCode = errorCode;
  }
}

export function reject(message: string, errorCode?: string): never {
  throw new Rejection(400, message, errorCode);
}

/**
 * Refuses a feature that the simulator does not model, though the real API may accept it. Ignoring the feature
 * would let a test pass without exercising it.
 */
export function notModelled(feature: string): never {
  return reject(`${feature}: not modelled by the simulator`);
}

export function errorBody(
  status: number,
  message: string,
  errorCode?: string,
): { type: "error"; error: object } {
  const details = errorCode === undefined ? undefined : { error_code: errorCode };
  return { type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message, details } };
}
