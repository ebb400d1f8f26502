import { Hono } from "hono";
import { afterAll, afterEach, beforeAll } from "vitest";
import { type Gate, serveSimulator } from "../../../src/kit/testing/index.ts";

export interface Answer {
  status: number;
  body: { caseId: string; detail?: string };
}

interface Fault {
  /** Matched against "METHOD /path". */
  on: RegExp;
  times?: number;
  /** Answers this without acting. */
  status?: number;
  headers?: Record<string, string>;
  /** Acts, then drops the connection, or waits before answering. */
  after?: "drop" | Gate;
}

/** A service on loopback that sends webhooks to the desk, and fails when told to. */
export class Loopback {
  url = "";
  deskUrl = () => "";
  requests: string[] = [];
  protected readonly app = new Hono();
  #faults: Fault[] = [];
  #deliveries: Promise<unknown>[] = [];

  /** Call it before useDesk, whose settings hold this server's address. */
  serve(): this {
    beforeAll(async () => {
      const served = await serveSimulator({ fetch: (request: Request) => this.#answer(request) } as never);
      this.url = served.url;
      this.#close = served.close;
    });
    afterEach(() => this.reset());
    afterAll(() => this.#close());
    return this;
  }

  #close = async () => {};

  reset(): void {
    this.requests = [];
    this.mend();
  }

  fail(fault: Fault): void {
    this.#faults.push({ times: 1, ...fault });
  }

  mend(): void {
    this.#faults = [];
  }

  /** Waits until every webhook sent so far has been answered. */
  async quiet(): Promise<void> {
    while (this.#deliveries.length > 0) await Promise.all(this.#deliveries.splice(0));
  }

  protected post(path: string, body: string | Uint8Array, headers: Record<string, string>): Promise<Answer> {
    const request = { method: "POST", body, headers: { "content-type": "application/json", ...headers } };
    const answer = fetch(this.deskUrl() + path, request).then(
      async (response) => ({ status: response.status, body: await response.json() }) as Answer,
    );
    this.#deliveries.push(answer.catch(() => {}));
    return answer;
  }

  async #answer(request: Request): Promise<Response> {
    const line = `${request.method} ${new URL(request.url).pathname}`;
    this.requests.push(line);
    const fault = this.#faults.find(({ on, times }) => times && on.test(line));
    if (fault?.times) fault.times--;
    if (fault?.status) return new Response(null, { status: fault.status, headers: fault.headers });
    const response = await this.app.fetch(request);
    if (fault?.after === "drop") throw new Error("The connection is dropped.");
    await fault?.after?.wait();
    return response;
  }
}

export const PHOTO = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
