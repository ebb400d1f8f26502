import { HOUR_MS, MINUTE_MS } from "../../../src/core/limits.ts";
import { type Agent, type AgentDefinition, defineAgent } from "../../../src/define/agent.ts";
import type { Channel } from "../../../src/define/channel.ts";
import type { Dice } from "../world/dice.ts";
import { Injected } from "../world/globals.ts";
import { GET_ARCHIVE, GET_PAPERS, REFUND_TOOLS, STAPLE_TOOLS } from "./shop.ts";
import { FORGERIES } from "./words.ts";

const MODELS = [
  "claude-sonnet-5-5",
  "claude-sonnet-5-5",
  "claude-opus-5-6",
  "claude-haiku-5-5",
  "claude-haiku-4-5",
];

const channels = (env: unknown) => [(env as { HELPDESK: Channel }).HELPDESK];

type Part = (dice: Dice) => Partial<AgentDefinition>;

const PARTS: Record<string, Part> = {
  instructions: (dice) => ({
    instructions: `You are the shop's support agent, edition ${dice.between(1, 99)}.`,
  }),
  model: (dice) => ({
    model: dice.pick(MODELS),
    fallbackModel: dice.pick([undefined, dice.pick(MODELS)]),
    effort: dice.pick([undefined, "low"] as const),
  }),
  tools: (dice) => ({
    tools: [
      ...STAPLE_TOOLS,
      ...REFUND_TOOLS.slice(...dice.pick([[0, 1], [0, 1], [1]])),
      ...dice.pick([
        [],
        [GET_PAPERS],
        [{ ...GET_PAPERS, deferred: true }],
        [{ ...GET_PAPERS, deferred: true }],
      ]),
      ...(dice.chance(0.04) ? [GET_ARCHIVE] : []),
    ],
  }),
  window(dice) {
    const native = dice.chance(0.3) && {
      clear: dice.chance(0.5),
      compact: dice.pick([undefined, "on_demand", "on_demand", "threshold"] as const),
      toolSearch: dice.pick([undefined, "bm25", "regex"] as const),
    };
    const clear = {
      trigger: dice.between(2_500, 8_000),
      keep: dice.between(0, 3),
      excludeTools: dice.pick([[], [], ["get_order"]]),
    };
    const trigger = native && native.compact === "threshold" ? 50_000 : dice.between(3_000, 9_000);
    return {
      window: {
        inlineTokens: dice.pick([100, 600, 4_000]),
        clear: dice.chance(0.8) && clear,
        compact: dice.chance(0.9) && { trigger },
        native,
      },
    };
  },
  replies: (dice) => ({
    mode: dice.chance(0.2) ? () => dice.pick(["draft", "draft", "live"] as const) : "live",
    replies: { stream: dice.chance(0.4) },
    context: dice.pick([
      undefined,
      undefined,
      () => ({ remark: FORGERIES[0] }),
      () => Promise.reject(new Injected("The shop is down.")),
    ]),
  }),
  limits: (dice) => ({
    retentionDays: dice.pick([undefined, undefined, undefined, 0.01]),
    limits: {
      windowTokens: dice.pick([200_000, 200_000, 12_000, 6_000]),
      stepsPerTurn: dice.pick([100, 100, 5]),
      dollarsPerCase: dice.pick([10, 10, 10, 0.1]),
      dollarsPerCustomerDay: dice.pick([20, 20, 20, 0.5]),
      outageMs: dice.pick([15 * MINUTE_MS, MINUTE_MS]),
      repliesPerHour: dice.pick([30, 30, 2]),
      subagentsAtOnce: dice.pick([6, 2]),
      approvalMs: dice.pick([24 * HOUR_MS, 4 * MINUTE_MS]),
      idleCloseMs: dice.pick([168 * HOUR_MS, 20 * MINUTE_MS]),
    },
  }),
};

/** A project's agent as it changes from one deploy to the next. */
export class Deployments {
  readonly #dice: Dice;
  #definition: AgentDefinition;

  constructor(dice: Dice, fixed: Partial<AgentDefinition>) {
    this.#dice = dice;
    this.#definition = Object.assign({ channels }, ...Object.values(PARTS).map((part) => part(dice)), fixed);
    // Only long results that nothing clears reach the API's threshold.
    const { window, tools } = defineAgent(this.#definition);
    if (window.native.compact !== "threshold" || dice.chance(0.4)) return;
    Object.assign(this.#definition, {
      tools: [...new Set([...tools, GET_ARCHIVE])],
      window: { ...this.#definition.window, clear: false },
      limits: {},
    });
  }

  current(): Agent {
    return defineAgent(this.#definition);
  }

  /** Returns which part changed. */
  change(): string {
    const [name, part] = this.#dice.pick(Object.entries(PARTS));
    this.#definition = { ...this.#definition, ...part(this.#dice) };
    return name;
  }
}
