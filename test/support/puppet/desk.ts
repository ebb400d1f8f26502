import { readFile } from "node:fs/promises";
import { convertV4MiniflareOptions, Miniflare, type Request, Response } from "miniflare";
import type { SqlValue } from "../../../src/core/ports.ts";
import { Desk, type DeskParts } from "../../../src/kit/testing/desk.ts";
import { type ScriptedModel, type SimulatorOptions, serveSimulator } from "../../../src/kit/testing/index.ts";
import { Stage } from "../../../src/kit/testing/stage.ts";
import { politeModel } from "../../../src/kit/testing/stand-ins.ts";
import { type Bundle, bundlePuppet } from "./bundle.ts";
import { Host } from "./host.ts";
import type { Reading } from "./meter.ts";
import {
  CONTROL_PATH,
  type Deployment,
  type HookAnswer,
  type HookRequest,
  type Outage,
  revive,
} from "./protocol.ts";
import type { Command } from "./worker.ts";

const COMPATIBILITY_DATE = "2026-12-01";

const TAIL = `export default {
  tail(events) {
    for (const { name, message, stack } of events.flatMap(({ exceptions }) => exceptions))
      console.error(JSON.stringify({ level: "error", event: "uncaught", name, message, stack }));
  },
};`;

const TRACE_TAIL = `export default {
  tailStream: () => ({ event, spanContext }) => {
    if (["spanOpen", "attributes", "spanClose", "exception"].includes(event.type))
      console.log(JSON.stringify({ level: "trace", within: spanContext.spanId, ...event }, (_, value) => typeof value === "bigint" ? Number(value) : value));
  },
};`;

export type PuppetAgent = Partial<Deployment>;

export interface PuppetOptions {
  /** Undefined leaves a setting out, CASEBOARD_KEY and ANTHROPIC_API_KEY included. */
  vars?: Record<string, string | undefined>;
  agent?: PuppetAgent;
  model?: ScriptedModel;
  simulator?: Omit<SimulatorOptions, "model" | "now">;
  /** More Miniflare options for the main Worker, such as `ratelimits`. */
  worker?: object;
  bundlePath?: string;
  /** Opens the inspector, on loopback. */
  inspect?: boolean;
  /** Adds to `logs`, as "uncaught", each error that Workers Logs would record. workerd itself prints few. */
  tail?: boolean;
  /** Adds to `logs`, at the level "trace", what workerd reports of each span in both Workers. */
  traces?: boolean;
}

export interface LogLine {
  level: string;
  event?: string;
  /** Set on a line that is not the runtime's JSON, such as an uncaught error. */
  message?: string;
  [detail: string]: unknown;
}

interface Platform {
  miniflare: Miniflare;
  host: Host;
  clock: { offsetMs: number };
  logs: LogLine[];
  db: D1Database;
  blobs: R2Bucket;
}

/** A desk whose agent, clock and platform are in the test's hands. ../desk.ts documents it. */
export class PuppetDesk extends Desk {
  readonly db: D1Database;
  readonly blobs: R2Bucket;
  readonly logs: LogLine[];
  readonly #platform: Platform;

  constructor(parts: DeskParts, platform: Platform) {
    super(parts);
    this.db = platform.db;
    this.blobs = platform.blobs;
    this.logs = platform.logs;
    this.#platform = platform;
  }

  deploy(agent: PuppetAgent = {}): Promise<void> {
    return this.#control(
      "deploy",
      this.#platform.host.serialise({ instructions: "You are a support agent.", ...agent }),
    );
  }

  override now(): number {
    return Date.now() + this.#platform.clock.offsetMs;
  }

  override async advance(ms: number): Promise<void> {
    this.#platform.clock.offsetMs += ms;
    await this.#control("setClock", this.#platform.clock.offsetMs);
  }

  /** Like `advance`, but wakes no case for a deadline that has passed. With many cases it is far quicker. */
  async moveClock(ms: number): Promise<void> {
    this.#platform.clock.offsetMs += ms;
    await this.#control("moveClock", this.#platform.clock.offsetMs);
  }

  evict(caseId: string): Promise<void> {
    const which = { name: caseId, webSockets: "hibernate" } as const;
    return this.#platform.miniflare.unsafeEvictDurableObject("main", "PuppetCase", which);
  }

  crash(caseId: string): Promise<void> {
    return this.#control("crash", caseId);
  }

  sql<Row = Record<string, SqlValue>>(caseId: string, query: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.#control("sql", caseId, query, values);
  }

  /** The name of every Durable Object that has been reached, whether or not it is a case. */
  objects(): Promise<string[]> {
    return this.#control("objects");
  }

  storedBytes(caseId: string): Promise<number> {
    return this.#control("storedBytes", caseId);
  }

  async alarm(caseId: string): Promise<number | null> {
    const at = await this.#control<number | null>("alarm", caseId);
    return at === null ? null : at + this.#platform.clock.offsetMs;
  }

  setAlarm(caseId: string, at: number | null): Promise<void> {
    return this.#control("setAlarm", caseId, at === null ? null : at - this.#platform.clock.offsetMs);
  }

  jamAlarm(caseId: string, at: number): Promise<void> {
    return this.#control("jamAlarm", caseId, at - this.#platform.clock.offsetMs);
  }

  fail(
    store: Outage["store"],
    { matching, ...how }: Omit<Outage, "store" | "matching"> & { matching?: RegExp } = {},
  ): Promise<void> {
    return this.#control("fail", {
      store,
      ...how,
      matching: matching && { source: matching.source, flags: matching.flags },
    });
  }

  /** Hands the Worker a raw mail. It throws if the sender's server would have to try again. */
  mail(raw: string | Buffer, from: string, to: string): Promise<{ rejected?: string }> {
    return this.#control("mail", Buffer.from(raw).toString("base64"), from, to);
  }

  mend(): Promise<void> {
    return this.#control("mend");
  }

  meter(): Promise<Reading> {
    return this.#control("meter");
  }

  /** Needs --expose-gc in MINIFLARE_WORKERD_V8_FLAGS: workerd's inspector does not collect. */
  collectGarbage(): Promise<void> {
    return this.#control("collectGarbage");
  }

  inspectorUrl(): Promise<URL> {
    return this.#platform.miniflare.getInspectorURL();
  }

  async cron(): Promise<void> {
    const worker = await this.#platform.miniflare.getWorker("main");
    const { outcome } = await worker.scheduled({ cron: "*/5 * * * *", scheduledTime: new Date(this.now()) });
    if (outcome !== "ok") throw new Error(`The sweep ended in "${outcome}".`);
  }

  /** Hands the Worker one message of a Queue, and says whether it asked to get it again. */
  async queue(body: unknown, attempts = 1): Promise<"done" | "again"> {
    const worker = await this.#platform.miniflare.getWorker("main");
    const { outcome, retryMessages } = await worker.queue("mail", [
      { id: "1", timestamp: new Date(), body, attempts },
    ]);
    return outcome === "ok" && retryMessages.length === 0 ? "done" : "again";
  }

  async reset(): Promise<void> {
    await this.#control("reset");
    this.#platform.clock.offsetMs = 0;
    this.simulator.reset();
    this.logs.length = 0;
  }

  #control<Value>(command: Command, ...args: unknown[]): Promise<Value> {
    return control(this.url, command, ...args);
  }
}

async function control<Value>(url: string, command: Command, ...args: unknown[]): Promise<Value> {
  const response = await fetch(url + CONTROL_PATH, {
    method: "POST",
    body: JSON.stringify([command, ...args]),
  });
  const { value, error } = (await response.json()) as HookAnswer;
  if (error) throw revive(error);
  return value as Value;
}

export async function startPuppetDesk(options: PuppetOptions = {}): Promise<PuppetDesk> {
  const { bundlePath, model = politeModel } = options;
  const bundle: Bundle = bundlePath ? JSON.parse(await readFile(bundlePath, "utf8")) : await bundlePuppet();
  const clock = { offsetMs: 0 };
  const simulator = new Stage({ ...options.simulator, model, now: () => Date.now() + clock.offsetMs });
  const served = await serveSimulator(simulator);
  const settings = {
    CASEBOARD_KEY: "a-service-key-for-tests-and-nothing-else",
    ANTHROPIC_API_KEY: "simulated",
    ANTHROPIC_BASE_URL: served.url,
    ...options.vars,
  };
  const vars = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
  const host = new Host(vars);
  const logs: LogLine[] = [];
  const common = { modules: true, compatibilityDate: COMPATIBILITY_DATE };
  const streamingTails = options.traces ? ["traces"] : [];
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      logRequests: false,
      inspectorPort: options.inspect ? 0 : undefined,
      handleStructuredLogs({ level, message }) {
        if (process.env.DESK_LOGS) console.error(message);
        logs.push(message.startsWith('{"level"') ? JSON.parse(message) : { level, message });
      },
      workers: [
        {
          ...common,
          name: "main",
          script: bundle.main,
          bindings: vars,
          durableObjects: { CASES: { className: "PuppetCase", useSQLite: true } },
          d1Databases: ["DB"],
          r2Buckets: ["BLOBS"],
          serviceBindings: {
            SUBAGENT: "subagent",
            HOST: async (request: Request) =>
              Response.json(await host.handle((await request.json()) as HookRequest)),
          },
          tails: options.tail ? ["tail"] : [],
          streamingTails,
          ...options.worker,
        },
        { ...common, name: "subagent", script: bundle.subagent, streamingTails },
        ...(options.traces ? [{ ...common, name: "traces", script: TRACE_TAIL }] : []),
        ...(options.tail ? [{ ...common, name: "tail", script: TAIL }] : []),
      ],
    }),
  );
  const close = (): Promise<void> => miniflare.dispose().finally(served.close);
  try {
    const url = (await miniflare.ready).origin;
    await control(url, "migrate", bundle.migrations);
    const { DB: db, BLOBS: blobs } = await miniflare.getBindings<{ DB: D1Database; BLOBS: R2Bucket }>("main");
    const desk = new PuppetDesk(
      { url, key: settings.CASEBOARD_KEY, simulator, close },
      { miniflare, host, clock, logs, db, blobs },
    );
    await desk.deploy(options.agent);
    return desk;
  } catch (error) {
    await close();
    throw error;
  }
}
