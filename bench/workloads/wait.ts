import { MODEL } from "../case/shop.ts";
import { withDesk } from "../runtimes/caseboard.ts";
import { type Options, ratio, type Sheet } from "../sheet.ts";
import { caseboardHost, type Host, runnerHost, type Turn } from "../visits/hosts.ts";
import { orderShop, policyShop, retailShop } from "../visits/shops.ts";
import type { Shop } from "../visits/visit.ts";

interface Speed {
  firstTokenSeconds: number;
  tokensPerSecond: number;
}

/** Anthropic's cookbook measured the first at the server. The second is an assumed slow day. */
const SPEEDS: Record<string, { main: Speed; helper: Speed }> = {
  fast: {
    main: { firstTokenSeconds: 0.3, tokensPerSecond: 236 },
    helper: { firstTokenSeconds: 0.3, tokensPerSecond: 581 },
  },
  slow: {
    main: { firstTokenSeconds: 1.2, tokensPerSecond: 70 },
    helper: { firstTokenSeconds: 0.6, tokensPerSecond: 150 },
  },
};
const THINKING_TOKENS = 60;
const REPLY_TOKENS = 200;
const TOOL_SECONDS = 0.3;

/** A turn's model calls follow one another, so its wait is their sum, with its rounds of tools. */
function secondsOf({ calls, toolRounds }: Turn, { main, helper }: (typeof SPEEDS)[string]): number {
  return calls.reduce((seconds, { request, usage }) => {
    const [speed, thinkingTokens] = request.model === MODEL ? [main, THINKING_TOKENS] : [helper, 0];
    const tokens = thinkingTokens + (usage?.output_tokens ?? Number.NaN);
    return seconds + speed.firstTokenSeconds + tokens / speed.tokensPerSecond;
  }, toolRounds * TOOL_SECONDS);
}

async function turnsAt(host: Host, { visits }: Shop): Promise<Turn[]> {
  const turns: Turn[] = [];
  for (const script of visits) {
    const play = await host.open(script, REPLY_TOKENS);
    for (const turn of script.exchanges.keys()) turns.push(await play(turn));
  }
  return turns;
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The time from a customer's message to the whole reply. It is worked out from the simulator's log, and not from a clock. */
export async function wait(sheet: Sheet, { dataFolder }: Options): Promise<void> {
  const rows = [["Question", "Speed", "Caseboard", "Tool runner", "Its first token", "By hand", "Ratio"]];

  /** The turns are Caseboard's, the runner's, and the runner's with the same reads made by hand. */
  function compare(name: string, turns: Turn[][], limit?: number): void {
    for (const [pace, speeds] of Object.entries(SPEEDS)) {
      const [ours = 0, peer = 0, byHand = 0] = turns.map((its) =>
        mean(its.map((one) => secondsOf(one, speeds))),
      );
      const firstToken = peer - REPLY_TOKENS / speeds.main.tokensPerSecond;
      const cells = [ours, peer, firstToken, byHand].map((seconds) => `${seconds.toFixed(2)} s`);
      rows.push([name, pace, ...cells, ratio(ours / peer)]);
      sheet.figure(`${name}, ${pace}, Caseboard, seconds`, ours);
      sheet.figure(`${name}, ${pace}, tool runner, seconds`, peer);
      if (limit) sheet.atMost(`${name}, ${pace}, against the tool runner`, ours / peer, limit);
    }
  }

  await withDesk(async (desk) => {
    const play = async (shop: Shop): Promise<Turn[][]> => [
      await turnsAt(await caseboardHost(desk, shop), shop),
      await turnsAt(runnerHost(shop), shop),
      await turnsAt(runnerHost(shop, { byHand: true }), shop),
    ];
    compare("order", await play(orderShop({ oneAtATime: false })), 0.6);
    compare("order, one call at a time", await play(orderShop({ oneAtATime: true })), 0.6);

    const policy = await play(policyShop());
    compare("policy", policy, 0.85);
    const arrived = (policy[0] ?? []).map(({ toolRounds }) => toolRounds === 1);
    sheet.sections.push(
      `The article came with ${arrived.filter(Boolean).length} of ${arrived.length} questions.`,
    );
    compare(
      "policy, when the article came",
      policy.map((turns) => turns.filter((_, at) => arrived[at])),
    );

    if (!dataFolder) return void sheet.sections.push("The recorded turns need the public data.");
    const recorded = await play(retailShop(dataFolder));
    const hasCall = (recorded[1] ?? []).map(({ toolRounds }) => toolRounds > 0);
    sheet.sections.push(`${hasCall.filter(Boolean).length} of ${hasCall.length} recorded turns have a call.`);
    compare(
      "recorded",
      recorded.map((turns) => turns.filter((_, at) => hasCall[at])),
      0.9,
    );
    compare("recorded, every turn", recorded);
  });
  sheet.table(rows);
}
