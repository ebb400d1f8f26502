const MAX_ATTEMPTS = 5;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 15_000;
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];

export interface ClientOptions {
  /** The Worker's address. Leave it out in a page that the Worker itself serves. */
  url?: string;
  token?: string;
  /** Called for a new token when there is none or the API refuses the last. */
  refreshToken?: () => string | Promise<string>;
  fetch?: typeof fetch;
}

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  /** A Blob goes as it is, and anything else as JSON. */
  body?: object;
  headers?: Record<string, string>;
  /** By default each call to a POST gets a new one, which its retries share. */
  idempotencyKey?: string;
  signal?: AbortSignal;
  /** How long each attempt may take. By default there is no limit. */
  timeoutMs?: number;
}

/** No answer came, so the request may or may not have been carried out. */
export class ConnectionError extends Error {
  override name = "ConnectionError";

  constructor(cause: unknown) {
    super("There was no answer. Check your connection and try again.", { cause });
  }
}

/** The API's refusal, from its RFC 9457 problem. */
export class CaseboardError extends Error {
  override name = "CaseboardError";
  readonly status: number;
  readonly errors: { field: string; detail: string }[];
  readonly retryAfterMs: number;
  /** The file that was refused, if it was one. */
  file?: Blob;

  constructor(response: Response, problem?: { detail?: string; errors?: CaseboardError["errors"] }) {
    super(problem?.detail ?? `The server answered ${response.status}.`);
    this.status = response.status;
    this.errors = problem?.errors ?? [];
    this.retryAfterMs = Number(response.headers.get("Retry-After")) * 1_000 || 0;
  }
}

/** It does not use randomUUID, which a page served over plain HTTP lacks. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** The items of every page of a list. `read` fetches the page at a cursor. */
export async function allItems<Item>(
  read: (cursor?: string) => Promise<{ items: Item[]; nextCursor?: string | null }>,
  cursor?: string,
): Promise<Item[]> {
  const { items, nextCursor } = await read(cursor);
  return nextCursor && items.length > 0 ? [...items, ...(await allItems(read, nextCursor))] : items;
}

export function mayPass(error: unknown): boolean {
  return !(error instanceof CaseboardError) || PASSING_STATUSES.includes(error.status);
}

/**
 * Waits before a retry, or until `signal`. The wait is partly random, because a deploy drops every open stream
 * at the same moment.
 */
export function backOff(failures: number, error: unknown, signal?: AbortSignal): Promise<void> {
  const ownMs = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** failures) * (0.5 + Math.random() / 2);
  const ms = Math.max(ownMs, error instanceof CaseboardError ? error.retryAfterMs : 0);
  return new Promise((resolve) => {
    const timer = setTimeout(done, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", done);
    function done(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    }
  });
}

function noAnswer(cause: unknown): never {
  throw new ConnectionError(cause);
}

/** It stops waiting as well as aborting, because `refreshToken` is part of the work and takes no signal. */
export async function withTimeout<Value>(
  { signal, timeoutMs }: RequestOptions,
  work: (signal: AbortSignal | undefined) => Promise<Value>,
): Promise<Value> {
  if (timeoutMs === undefined) return work(signal);
  const own = new AbortController();
  const timer = setTimeout(() => own.abort(), timeoutMs);
  const late = new Promise<never>((_, reject) => own.signal.addEventListener("abort", reject)).catch(
    noAnswer,
  );
  try {
    return await Promise.race([work(AbortSignal.any([own.signal, signal ?? own.signal])), late]);
  } finally {
    clearTimeout(timer);
  }
}

export class Http {
  readonly #options: ClientOptions;
  #token: string | undefined;
  #refreshing: Promise<string> | undefined;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#token = options.token;
  }

  /** Tries again after a failure that may pass. A PATCH is not retried, because it has no idempotency key. */
  async json<Answer>(method: string, path: string, options: RequestOptions = {}): Promise<Answer> {
    const key = options.idempotencyKey ?? newKey();
    const headers = { ...(method === "POST" && { "Idempotency-Key": key }), ...options.headers };
    for (let attempt = 1; ; attempt++) {
      try {
        return await withTimeout(options, async (signal) => {
          const response = await this.send(method, path, { ...options, headers, signal });
          return (await response.json().catch(noAnswer)) as Answer;
        });
      } catch (error) {
        options.signal?.throwIfAborted();
        if (attempt === MAX_ATTEMPTS || method === "PATCH" || !mayPass(error)) throw error;
        await backOff(attempt - 1, error, options.signal);
        options.signal?.throwIfAborted();
      }
    }
  }

  /** One request, and a second if the first needed a new token. */
  async send(method: string, path: string, options: RequestOptions = {}): Promise<Response> {
    const token = this.#token ?? (await this.#replace(undefined));
    let response = await this.#fetch(method, path, options, token);
    if (response.status === 401 && this.#options.refreshToken) {
      await response.body?.cancel();
      response = await this.#fetch(method, path, options, await this.#replace(token));
    }
    if (response.ok) return response;
    throw new CaseboardError(response, (await response.json().catch(() => undefined)) as object | undefined);
  }

  /** Requests that are refused together share one refresh. */
  async #replace(stale: string | undefined): Promise<string | undefined> {
    const { refreshToken } = this.#options;
    if (refreshToken && this.#token === stale) {
      this.#refreshing ??= Promise.resolve(refreshToken());
      try {
        this.#token = await this.#refreshing;
      } finally {
        this.#refreshing = undefined;
      }
    }
    return this.#token;
  }

  #fetch(
    method: string,
    path: string,
    options: RequestOptions,
    token: string | undefined,
  ): Promise<Response> {
    const { url = "", fetch = globalThis.fetch } = this.#options;
    const { query = {}, body, signal } = options;
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = String(
      new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])),
    );
    const isJson = body !== undefined && !(body instanceof Blob);
    const sending = fetch(`${url.replace(/\/$/, "")}${path}${search && `?${search}`}`, {
      method,
      signal,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        ...(isJson && { "Content-Type": "application/json" }),
        ...options.headers,
      },
    });
    return sending.catch(noAnswer);
  }
}
