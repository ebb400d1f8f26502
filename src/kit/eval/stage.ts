// The project's real Workers, with rehearsals in them whose tools this process directs.

import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import type { Case } from "../../api/shapes.ts";
import { allItems, CaseboardError, Http, type RequestOptions } from "../../client/http.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import type { Cue, Direction } from "../../core/rehearsal.ts";
import type { Logged } from "../../log/events.ts";
import type { CaseRecord } from "../../services/export.ts";

const POLL_MS = 50;
const SLOWEST_POLL_MS = 1_000;
const TURN_MS = 10 * MINUTE_MS;

export type Director = (cue: Cue) => Direction | Promise<Direction>;

export interface Workers {
  url: string;
  key: string;
  stop(): Promise<void>;
}

export interface Stage<Started extends Workers = Workers> {
  workers: Started;
  api<Body>(method: string, path: string, body?: object): Promise<Body>;
  /** Every page of a list. */
  list<Item>(path: string): Promise<Item[]>;
  open(record: CaseRecord, director: Director): Promise<void>;
  /** Waits until the case is no longer working. */
  settled(caseId: string): Promise<Case>;
  eventsOf(caseId: string): Promise<Logged[]>;
  stop(): Promise<void>;
}

/** `start` runs the Workers with CASEBOARD_REHEARSAL_URL set to the address that it is given. */
export async function setStage<Started extends Workers>(
  start: (address: string) => Promise<Started>,
): Promise<Stage<Started>> {
  const directors = new Map<string, Director>();
  const secretPath = `/${crypto.randomUUID()}`;
  const app = new Hono().post(secretPath, async (c) => {
    const cue = await c.req.json<Cue>();
    const direction = await directors.get(cue.caseId)?.(cue);
    return direction ? c.json(direction) : c.notFound();
  });
  const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  await once(server.unref(), "listening");
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}${secretPath}`;
  const workers = await start(address);

  const http = new Http({ url: workers.url, token: workers.key });
  const send = (method: string, path: string, options: RequestOptions): Promise<Response> =>
    http.send(method, path, options).catch((error) => {
      if (!(error instanceof CaseboardError)) throw error;
      throw new Error(`${method} ${path} answered ${error.status}: ${error.message}`);
    });
  const api: Stage["api"] = async (method, path, body) => (await send(method, path, { body })).json();

  return {
    workers,
    api,
    list: (path) => allItems(async (cursor) => (await send("GET", path, { query: { cursor } })).json()),
    async open(record, director) {
      directors.set(record.caseId, director);
      await send("POST", "/rehearsals", { body: record, headers: { Authorization: address } });
    },
    async settled(caseId) {
      const endsAt = Date.now() + TURN_MS;
      for (let waitMs = POLL_MS; Date.now() < endsAt; waitMs = Math.min(waitMs * 1.3, SLOWEST_POLL_MS)) {
        const view = await api<Case>("GET", `/v1/cases/${caseId}`);
        if (view.status !== "working") return view;
        await sleep(waitMs);
      }
      await api("POST", `/v1/cases/${caseId}/close`);
      throw new Error(`The turn was still running after ${TURN_MS / MINUTE_MS} minutes.`);
    },
    eventsOf: async (caseId) => (await api<CaseRecord>("GET", `/v1/cases/${caseId}/export`)).events,
    async stop() {
      await workers.stop();
      server.close();
    },
  };
}

/** Works through the items, at most `lanes` at a time, and gives the results in the items' order. */
export async function inLanes<Item, Result>(
  items: Item[],
  lanes: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  const lane = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return results;
}
