// The runtimes that ordinary cases are played through: Caseboard, and the SDK's tool runner.
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { toolsOf } from "../../scripts/replay/tools.ts";
import { type Call, createSimulator } from "../../src/kit/simulator/index.ts";
import { politeModel } from "../../src/kit/testing/index.ts";
import type { PuppetDesk } from "../../test/support/puppet/desk.ts";
import { MODEL } from "../case/shop.ts";
import { freshDesk } from "../runtimes/caseboard.ts";
import { CONNECTION } from "../runtimes/peer.ts";
import type { Message } from "../runtimes/plain.ts";
import { type Round, type Script, type Shop, Visit } from "./visit.ts";

/** All that a customer waited for between a message and its reply. */
export interface Turn {
  calls: Call[];
  toolRounds: number;
}

export interface Host {
  /** The simulator's log. */
  calls: Call[];
  /** Moves the clock to this long after the host began. */
  goTo(ms: number): Promise<void>;
  /** Opens a case, and gives the function that plays its turns. One turn is played at a time, across all cases. */
  open(script: Script, replyTokens?: number): Promise<(turn: number) => Promise<Turn>>;
}

export async function caseboardHost(desk: PuppetDesk, shop: Shop): Promise<Host> {
  await freshDesk(desk);
  let visit: Visit;
  for (const { id, title, body } of shop.articles ?? [])
    await desk.ok("PUT", `/v1/articles/${id}`, { title, body, audience: "customer" });
  const tools = toolsOf({ ...shop, policy: "", conversations: shop.visits }, (_, name, input) =>
    visit.run(name, input as object),
  );
  await desk.deploy({
    instructions: shop.instructions,
    ...(shop.articles
      ? { knowledge: true }
      : {
          tools,
          prefetch: ({ text, isFirst, read }) =>
            shop.readAhead({ customerId: visit.script.customerId, text, isFirst }, (reads) => {
              visit.toolRounds++;
              return Promise.all(reads.map(([name, input]) => read<string>(name, { ...input })));
            }),
        }),
  });
  desk.simulator.model = (prompt) => (prompt.kind === "turn" ? visit.model(prompt) : politeModel(prompt));
  const { calls } = desk.simulator;
  const beganAt = desk.now();
  return {
    calls,
    goTo: (ms) => desk.moveClock(Math.max(0, beganAt + ms - desk.now())),
    async open(script, replyTokens) {
      const own = new Visit(script, { replyTokens, writesInSeries: true });
      // Recordings share customers. Each is a new one here, so that no case sees another's writes or history.
      const handle = await desk.openCase({ customerId: script.id });
      return async (turn) => {
        visit = own;
        const from = calls.length;
        const { status } = await handle.says(own.begin(turn));
        if (status !== "waiting") throw new Error(`Turn ${turn + 1} of ${script.id} ended as ${status}.`);
        // The search that brings a message's articles is a tool's wait too.
        return { calls: calls.slice(from), toolRounds: own.toolRounds + (shop.articles ? 1 : 0) };
      };
    },
  };
}

export interface RunnerSetting {
  /** How long the tools and instructions are cached, and how long the conversation is. */
  ttls?: [shared: "5m" | "1h", own: "5m" | "1h"];
  /** The shop's reads are made before the model is asked, and added to the message. */
  byHand?: boolean;
}

export function runnerHost(shop: Shop, { ttls = ["5m", "5m"], byHand }: RunnerSetting = {}): Host {
  let nowMs = 0;
  let visit: Visit;
  const simulator = createSimulator({
    model: (prompt) => visit.model(prompt),
    thinking: false,
    keepRequests: false,
    now: () => nowMs,
  });
  const client = new Anthropic({
    ...CONNECTION,
    fetch: (input, init) => simulator.fetch(new Request(input, init)),
  });
  const [shared, own] = ttls.map((ttl) => ({ type: "ephemeral" as const, ttl }));
  const request = {
    model: MODEL,
    max_tokens: 16_000,
    system: [{ type: "text" as const, text: shop.instructions, cache_control: shared }],
    cache_control: own,
    tools: shop.tools.map(({ name, description, input_schema }) =>
      betaTool({
        name,
        description,
        inputSchema: input_schema as { type: "object" },
        run: (input) => visit.run(name, input as object),
      }),
    ),
    thread: false as const,
  };
  return {
    calls: simulator.calls,
    async goTo(ms) {
      nowMs = ms;
    },
    async open(script, replyTokens) {
      const played = new Visit(script, { replyTokens, writesInSeries: false });
      let messages: Message[] = [];
      return async (turn) => {
        visit = played;
        const from = simulator.calls.length;
        const message = played.begin(turn);
        const lines = turn === 0 ? [`The customer is signed in as ${script.customerId}.`] : [];
        const round: Round = async (reads) => {
          played.toolRounds++;
          const results = reads.map((read) => played.run(...read));
          lines.push(...results);
          return results;
        };
        if (byHand)
          await shop.readAhead({ customerId: script.customerId, text: message, isFirst: turn === 0 }, round);
        messages.push({ role: "user", content: [...lines, message].join("\n") });
        const runner = client.beta.messages.toolRunner({ ...request, messages });
        await runner.runUntilDone();
        messages = [...runner.params.messages];
        return { calls: simulator.calls.slice(from), toolRounds: played.toolRounds };
      };
    },
  };
}
