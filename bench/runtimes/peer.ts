import {
  createSimulator,
  type ServedSimulator,
  type Simulator,
  type SimulatorOptions,
  serveSimulator,
} from "../../src/kit/simulator/index.ts";
import { type Bill, billOf, GAP_MS } from "../bill.ts";
import { isSummary, scriptedModel } from "../case/model.ts";
import { type Conversation, play, type Story } from "../case/story.ts";

/** The simulator, as a client's `fetch`. */
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** Requests go to the simulator in process, so nothing is ever sent here. */
export const CONNECTION = { apiKey: "simulated", baseURL: "http://127.0.0.1", maxRetries: 0 };

const MAX_CALLS = 250;

/** One way to set a runtime up. */
export interface Setting {
  label: string;
  /** It keeps fewer than the three newest results, so it is reported and not ranked. */
  keepsNothing?: boolean;
  clearedRange?: SimulatorOptions["clearedRange"];
  open(story: Story, fetch: Fetch): Promise<Conversation & { close?(): Promise<void> }>;
}

export interface Peer {
  name: string;
  /** Its own handling of the window, with caching and the guard added. */
  defaults: Setting;
  sweep(story: Story): Setting[];
}

export type Bills = Record<"warm" | "cold", Bill>;

/**
 * No peer looks at the time between turns, so one run serves for both paces: each request is also
 * billed by a second simulator, whose clock moves.
 */
export async function runSetting({ open, clearedRange }: Setting, story: Story): Promise<Bills> {
  let summaries = 0;
  let coldMs = 0;
  const options = { thinking: false, keepRequests: false, clearedRange };
  const cold = createSimulator({
    ...options,
    model: (prompt) => scriptedModel(prompt, story),
    now: () => coldMs,
  });
  const warm = createSimulator({
    ...options,
    now: () => 0,
    model(prompt) {
      if (isSummary(prompt)) summaries++;
      return scriptedModel(prompt, story);
    },
  });
  const conversation = await open(story, async (input, init) => {
    if (warm.calls.length >= MAX_CALLS) throw new Error(`The run is in a loop: it made ${MAX_CALLS} calls.`);
    const request = new Request(input, init);
    await (await cold.fetch(request.clone())).arrayBuffer();
    return warm.fetch(request);
  });
  try {
    const marks = await play(story, conversation, () => {
      coldMs += GAP_MS.cold;
    });
    if (story.eventful && summaries === 0) marks.push("the forced compaction did not happen");
    return { warm: billOf(warm.calls, marks, summaries), cold: billOf(cold.calls, marks, summaries) };
  } finally {
    await conversation.close?.();
  }
}

/** Puts `fetchModel` on loopback, for a runtime in workerd. It is called once the whole request has arrived. */
export function serveFetch(fetchModel: Fetch): Promise<ServedSimulator> {
  const fetch = async (request: Request): Promise<Response> =>
    fetchModel(request.url, {
      method: request.method,
      headers: [...request.headers],
      body: await request.arrayBuffer(),
    });
  return serveSimulator({ fetch } as Simulator);
}

export function thousands(tokens: number): string {
  return `${tokens / 1000}k`;
}
