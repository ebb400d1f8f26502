import { allItems } from "../../client/http.ts";
import type { Fields } from "../../core/json.ts";
import type { ToolEnv } from "../../define/tool.ts";
import { CaseHandle } from "./case-handle.ts";
import type { Stage, Step } from "./stage.ts";

export interface ApiOptions {
  /** The token to send, which is the service key by default. Null sends none. */
  token?: string | null;
  headers?: Record<string, string>;
}

// biome-ignore lint/suspicious/noExplicitAny: a test asserts on the body, and should not have to cast it first.
export interface ApiResponse<Body = any> {
  status: number;
  /** Parsed if it is JSON, and text otherwise. */
  body: Body;
  headers: Headers;
}

export interface Opening {
  customerId?: string;
  message?: string;
  subject?: string;
  metadata?: Fields;
  mode?: "live" | "draft";
}

export interface DeskParts {
  url: string;
  key: string;
  simulator: Stage;
  env?(worker?: string): Promise<unknown>;
  /** How far the desk's clock is ahead of real time, and the way to tell the Worker. */
  clock?: { offsetMs: number; send(): Promise<void> };
  close(): Promise<void>;
}

/** A running Caseboard and the simulator behind it, driven over the REST API. */
export class Desk {
  readonly url: string;
  readonly key: string;
  readonly simulator: Stage;
  readonly #env: DeskParts["env"];
  readonly #clock: DeskParts["clock"];
  readonly #close: () => Promise<void>;

  constructor({ url, key, simulator, env, clock, close }: DeskParts) {
    this.#clock = clock;
    this.url = url;
    this.key = key;
    this.simulator = simulator;
    this.#env = env;
    this.#close = close;
  }

  /** The bindings that tools get, or those of the Worker with this name: to seed a database, or to look in it. */
  async env<Env = ToolEnv>(worker?: string): Promise<Env> {
    if (!this.#env) throw new Error("Only a desk from startDesk has bindings.");
    return (await this.#env(worker)) as Env;
  }

  /** The time on the desk's clock. */
  now(): number {
    return Date.now() + (this.#clock?.offsetMs ?? 0);
  }

  /**
   * Moves the clock of Caseboard and the simulator forward. When it resolves, each follow-up that is due has woken
   * its case, and `settled()` waits for what the agent then does. `Date.now()` in a tool does not move.
   */
  async advance(ms: number): Promise<void> {
    if (!this.#clock) throw new Error("Only a desk from startDesk has a clock.");
    if (!(ms >= 0 && Number.isFinite(ms)))
      throw new Error("advance takes a number of milliseconds, from 0 up.");
    this.#clock.offsetMs += ms;
    await this.#clock.send();
  }

  /** Sends an object as JSON, and text, bytes or a form as they are. It does not throw on an error status. */
  api(method: string, path: string, body?: unknown, options: ApiOptions = {}): Promise<ApiResponse> {
    const { token = this.key } = options;
    const headers = new Headers(options.headers);
    if (token !== null && !headers.has("authorization")) headers.set("authorization", `Bearer ${token}`);
    const binary = body instanceof Uint8Array || body instanceof Blob || body instanceof FormData;
    if (body !== undefined && !binary && !headers.has("content-type")) {
      headers.set("content-type", "application/json");
    }
    const sent = binary || typeof body === "string" ? (body as BodyInit) : JSON.stringify(body);
    return this.simulator.watch(fetch(new URL(path, this.url), { method, headers, body: sent }).then(read));
  }

  /** The body of a request that has to succeed. */
  async ok<Body>(method: string, path: string, body?: unknown, options?: ApiOptions): Promise<Body> {
    const answer = await this.api(method, path, body, options);
    if (answer.status < 300) return answer.body;
    throw new Error(`${method} ${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`);
  }

  /** Every item of a list, through all its pages. */
  list<Item>(path: string, options?: ApiOptions): Promise<Item[]> {
    const url = new URL(path, this.url);
    return allItems<Item>((cursor) => {
      if (cursor) url.searchParams.set("cursor", cursor);
      return this.ok("GET", url.pathname + url.search, undefined, options);
    });
  }

  /** Does not wait for the reply to `message`: `settled()` does. */
  async openCase(opening: Opening = {}): Promise<CaseHandle> {
    const { id, token } = await this.ok<{ id: string; token: string }>("POST", "/v1/cases", opening);
    return new CaseHandle(this, id, token);
  }

  /** A handle on a case that was opened some other way, such as by a webhook. */
  async caseById(caseId: string): Promise<CaseHandle> {
    return new CaseHandle(this, caseId, await this.#mint({ role: "customer", caseId }));
  }

  supervisorToken(name = "Sam"): Promise<string> {
    return this.#mint({ role: "supervisor", name });
  }

  /** Sets the model's next replies in any case, one for each model call. A call past the last step fails the test. */
  script(...steps: Step[]): void {
    this.simulator.script(steps);
  }

  /** Throws if a request was rejected, or a script threw, and the test has not been told yet. */
  async stop(): Promise<void> {
    await this.#close();
    this.simulator.check();
  }

  async #mint(holder: object): Promise<string> {
    return (await this.ok<{ token: string }>("POST", "/v1/tokens", holder)).token;
  }
}

async function read(response: Response): Promise<ApiResponse> {
  const { status, headers } = response;
  const text = await response.text();
  return {
    status,
    headers,
    body: text && headers.get("content-type")?.includes("json") ? JSON.parse(text) : text,
  };
}
