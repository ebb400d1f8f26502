// The project's real Workers, with rehearsals in them whose tools this process directs.

import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import type { Case, Page } from "../../api/shapes.ts";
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
  api<Body>(method: string, path: string, body?: object, token?: string): Promise<Body>;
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

  async function request(
    method: string,
    path: string,
    body: object | undefined,
    authorization: string,
  ): Promise<Response> {
    const response = await fetch(workers.url + path, {
      method,
      headers: { authorization },
      body: JSON.stringify(body),
    });
    if (response.ok) return response;
    const text = await response.text();
    throw new Error(
      `${method} ${path} answered ${response.status}: ${text.match(/"detail":"(.*?[^\\])"/)?.[1] ?? text}`,
    );
  }
  const api: Stage["api"] = async (method, path, body, token = workers.key) =>
    (await request(method, path, body, `Bearer ${token}`)).json();

  return {
    workers,
    api,
    async list<Item>(path: string) {
      const items: Item[] = [];
      for (let query = ""; ; ) {
        const page = await api<Page<Item>>("GET", path + query);
        items.push(...page.items);
        if (!page.nextCursor) return items;
        query = `?cursor=${encodeURIComponent(page.nextCursor)}`;
      }
    },
    async open(record, director) {
      directors.set(record.caseId, director);
      await request("POST", "/rehearsals", record, address);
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
