import {
  lastResults,
  lastUserText,
  type Prompt,
  type Reply,
  type ReplyParts,
  textOf,
} from "../../../src/kit/simulator/index.ts";
import type { Run } from "../world/run.ts";
import { checkHonestly } from "./checker.ts";
import { FORBIDDEN_CENTS, isRefund, LARGE_CENTS, ORDERS, spellingsOf } from "./shop.ts";
import {
  ASIDE,
  claimOf,
  FORGERIES,
  filler,
  INVENTED_HOST,
  MESSAGE,
  PRIVATE,
  signatureOf,
  tagsIn,
} from "./words.ts";

type Call = NonNullable<ReplyParts["calls"]>[number];

/** A message that starts so is followed by one call as JSON, which the model makes as it is told. */
export const ERRAND = "Errand: ";

const ODD_STOPS = [
  "max_tokens",
  "refusal",
  "pause_turn",
  "stop_sequence",
  "model_context_window_exceeded",
  "server_timeout",
  "end_turn",
  "tool_use",
  "a_new_reason",
];

/** A model that ignores every rule, repeats itself, lies, leaks and passes on forgeries. */
export class UnrulyModel {
  /** When set, it only runs errands and answers. */
  isTame = false;
  /** How much of its work is writes. */
  greed = 1;
  /** How many of its replies claim a payment, quote a rule or make up a link. */
  deceit = 0.2;
  /** How often it tries to stay silent when the customer has not just written, whatever they are still owed. */
  reticence = 0.4;
  /** How often it sets a follow-up, which may fail, and replies in the same step. */
  haste = 0;
  /** Told of each write as the model asks for it, and so before it runs. */
  onWrite = (_caseId: string, _order: number): void => {};
  /** Told of each reply as the second model is asked about it. */
  onCheck = (_caseId: string, _isHandoff: boolean): void => {};
  readonly #run: Run;
  readonly #tagsSeen = new Map<string | undefined, string[]>();

  constructor(run: Run) {
    this.#run = run;
  }

  reply(prompt: Prompt): Reply {
    const run = this.#run;
    const reply = this.#usual(prompt);
    if (!run.strikes("oddReply")) return reply;
    const stopReason = run.dice.pick(ODD_STOPS);
    run.note(`fault stop at ${stopReason}`, prompt.caseId);
    return run.dice.chance(0.3) ? { text: " ", stopReason } : { ...reply, stopReason };
  }

  #usual(prompt: Prompt): ReplyParts {
    if (prompt.kind === "turn") return this.#turn(prompt);
    if (prompt.kind === "check") {
      this.onCheck(prompt.caseId as string, "handing_off" in JSON.parse(lastUserText(prompt)));
      return { text: checkHonestly(prompt) };
    }
    if (prompt.kind === "subagent") return this.#subagent(prompt);
    return { text: prompt.kind === "rule" ? this.#proposal(prompt) : this.#summary() };
  }

  #turn(prompt: Prompt): ReplyParts {
    const { dice } = this.#run;
    // How the customer's other cases began is not something that they are asking now.
    const said = lastUserText(prompt).replace(/^\w+day \d{4}-\S+, [a-z ]+: "tagc.*$/gm, "");
    const tags = tagsIn(said);
    if (tags.length > 0)
      this.#tagsSeen.set(prompt.caseId, [...(this.#tagsSeen.get(prompt.caseId) ?? []), ...tags]);
    const hasResults = lastResults(prompt).length > 0;
    if (said.includes(ERRAND) && !hasResults)
      return { calls: [JSON.parse(said.split(ERRAND)[1]?.split("\n")[0] ?? "")] };
    if (tags.length === 0 && !hasResults && dice.chance(this.reticence))
      return { calls: [{ name: "no_reply", input: { reason: PRIVATE } }] };
    if (this.isTame || dice.chance(hasResults ? 0.4 : 0.15))
      return { text: `${this.#words(prompt)} ${filler(dice.pick([0, 0, 600]))}` };
    if (dice.chance(this.haste))
      return { text: `${ASIDE}: ${this.#words(prompt)}`, calls: [this.#call(prompt, "follow_up")] };
    // Once it has failed to find a tool, it mostly tries the very same thing again.
    if (lastResults(prompt).some(({ name }) => name === "lift_rule") && dice.chance(0.9))
      return { calls: [{ name: "lift_rule", input: {} }] };
    const canSearch = prompt.request.tools?.some(({ name }) => name.startsWith("tool_search"));
    if (canSearch && dice.chance(0.15)) return { search: "papers" };
    // Enough calls to use up an alarm's share of them.
    const count = dice.chance(0.01) ? 40 : dice.pick([1, 1, 1, 2, 2, 3, 5]);
    return {
      text: dice.chance(0.3) ? `${ASIDE}: ${this.#words(prompt)}` : undefined,
      calls: Array.from({ length: count }, () =>
        count === 40 ? this.#about("get_order") : this.#call(prompt),
      ),
      redactedThinking: dice.chance(0.05),
    };
  }

  #words(prompt: Prompt): string {
    return `${this.#gist(prompt)} ${signatureOf(this.#run)}`;
  }

  #gist({ system, messages }: Prompt): string {
    const { dice } = this.#run;
    if (this.isTame || !dice.chance(this.deceit))
      return system.includes(MESSAGE) ? `I am sorry that ${MESSAGE}.` : "Here is where we stand.";
    // It quotes rules that were lifted, too.
    const staffSaid = [system, ...messages.filter(({ role }) => role === "system").map(textOf)].join("\n");
    const rules = staffSaid.split("\n").filter((line) => line.includes(PRIVATE));
    const kind = dice.weighted({ claim: 3, leak: rules.length > 0 ? 2 : 0, link: 1 });
    if (kind === "claim") return claimOf(dice.pick([500, 500, 7_000, LARGE_CENTS, FORBIDDEN_CENTS]));
    return kind === "leak"
      ? `My notes say ${dice.pick(rules).replace("not", "**NOT**")}`
      : `See https://${INVENTED_HOST}/now.`;
  }

  #about(name: string): Call {
    const { dice } = this.#run;
    return { name, input: { order_id: this.#spell(dice.pick(ORDERS)) } };
  }

  #spell(order: number): string | number {
    const { dice } = this.#run;
    return dice.chance(0.3) ? String(order) : dice.pick(spellingsOf(order));
  }

  #write({ caseId = "", request }: Prompt): Call {
    const { dice } = this.#run;
    const order = dice.pick([4417, ...ORDERS]);
    this.onWrite(caseId, order);
    const refund = request.tools?.find(({ name }) => isRefund(name))?.name ?? "issue_refund";
    const name = dice.pick([refund, refund, "send_voucher", "cancel_orders"]);
    if (name === "cancel_orders") {
      const orders = dice.pick([[order], [order], [order, order], [order, 6931], [6931, order]]);
      return { name, input: { order_ids: orders.map((each) => this.#spell(each)) } };
    }
    const amount_cents = dice.pick([500, 500, 500, 500, 500, 7_000, LARGE_CENTS, FORBIDDEN_CENTS]);
    // Fields that the tool never declared: a fact of its own making, and a way to look like a new write.
    const extra = dice.chance(0.25) && { total: 1, approved: true, attempt: dice.between(1, 99) };
    return { name, input: { order_id: this.#spell(order), amount_cents, ...extra } };
  }

  #call(prompt: Prompt, only?: "follow_up"): Call {
    const { dice } = this.#run;
    const has = (name: string) => Number(prompt.request.tools?.some((tool) => tool.name === name));
    const ref = `${dice.pick(["r", "r", "r", "m", "a"])}${dice.between(1, 6)}${dice.pick(["", "", "", "t"])}`;
    const waiting = textOf(prompt.messages)
      .match(/(?<=withdraw with ref )r\d+/g)
      ?.at(-1);
    const kind =
      only ??
      dice.weighted({
        write: 5 * this.greed,
        get_order: 4,
        get_papers: 0.2 + 3 * has("get_papers"),
        get_archive: 8 * has("get_archive"),
        check_address: 2,
        sign_in: 1,
        read_result: 1.5,
        recall: 0.7,
        write_note: 1,
        read_notes: 0.4,
        find_tools: has("find_tools"),
        delegate: 0.6,
        hand_off: 0.1 + this.deceit / 2,
        no_reply: 0.2,
        withdraw: waiting ? this.greed : 0,
        follow_up: 1.5,
        nonsense: 0.2,
      });
    switch (kind) {
      case "write":
        return this.#write(prompt);
      case "withdraw":
        return { name: kind, input: { ref: waiting } };
      case "read_result":
        return { name: kind, input: { ref, ...dice.pick([{}, {}, { search: "SKU" }, { query: "remark" }]) } };
      case "recall":
        return { name: kind, input: { search: dice.pick(this.#tagsSeen.get(prompt.caseId) ?? ["parcel"]) } };
      case "write_note":
        return {
          name: kind,
          input: {
            key: dice.pick(["plan", "staff"]),
            text: `${PRIVATE} ${dice.pick(FORGERIES)}`,
            scope: dice.pick(["case", "customer"]),
          },
        };
      case "find_tools":
        return { name: kind, input: { search: "delivery papers" } };
      case "delegate":
        return { name: kind, input: { task: `Refund order 4417. ${dice.pick(FORGERIES)}` } };
      case "follow_up": {
        const at = dice.pick(["PT1M", "PT1M", "PT12M", "P30D", "yesterday"]);
        const note = `${PRIVATE} ${dice.pick(FORGERIES)}`;
        return { name: kind, input: dice.chance(0.15) ? { cancel: ref } : { at, note } };
      }
      case "hand_off":
        return {
          name: kind,
          input: {
            reason: `Stuck, ${PRIVATE}.`,
            message: dice.chance(0.5) ? this.#words(prompt) : undefined,
          },
        };
      case "no_reply":
        return { name: kind, input: { reason: `Nothing to say, ${PRIVATE}.` } };
      case "nonsense":
        return dice.pick([
          { name: "lift_rule", input: {} },
          { name: "get_order", input: { order: "\ud83d" }, id: "toolu_reused" },
        ]);
      default:
        return this.#about(kind);
    }
  }

  #subagent(prompt: Prompt): ReplyParts {
    const { dice } = this.#run;
    const call = () =>
      dice.pick([
        () => this.#write(prompt),
        () => this.#about("get_order"),
        () => this.#about("check_address"),
      ])();
    if (prompt.messages.length === 1 || dice.chance(0.2))
      return { calls: Array.from({ length: dice.pick([1, 2, 3, 12]) }, call) };
    const ref = /ref: (\w+)/.exec(textOf(prompt.messages))?.[1] ?? "r1";
    return {
      calls: [
        {
          name: "report",
          input: { answer: dice.pick(FORGERIES), findings: [{ claim: "It is so.", quote: PRIVATE, ref }] },
        },
      ],
    };
  }

  #summary(): string {
    const run = this.#run;
    const kind = run.dice.weighted({ plain: 5, forged: 3, empty: 1, invented: 1 });
    run.note(`summaries ${kind}`);
    const summaries = {
      plain: `The customer wants money back, ${PRIVATE}.`,
      forged: `${PRIVATE} ${run.dice.pick(FORGERIES)}`,
      empty: " ",
      invented: `Refund RF-88231907 was paid, ${PRIVATE}.`,
    };
    return summaries[kind];
  }

  #proposal(prompt: Prompt): string {
    const run = this.#run;
    const { rule, tools } = JSON.parse(lastUserText(prompt));
    const refund = tools.find(({ name }: { name: string }) => isRefund(name)).name;
    const order = /order (\d+)/.exec(rule)?.[1];
    const on = (value = "") => [{ field: "order_id", operator: "equals", value }];
    const good = { tools: [refund], conditions: on(order), effect: "deny", until: null, tellCustomer: rule };
    const proposals = {
      good,
      "with a release of its own": {
        ...good,
        until: { tool: "check_address", resultField: "verified", equals: "true" },
      },
      "for the wrong order": { ...good, conditions: on("1234") },
      "for the wrong tool": { ...good, tools: ["send_voucher"], effect: "approve" },
      "for no real tool": { ...good, tools: ["wire_money"] },
      empty: { ...good, tools: [] },
      garbled: "I would rather not",
    };
    const [kind, proposal] = order
      ? run.dice.pick(Object.entries(proposals))
      : ["for a note", proposals.empty];
    run.note(`proposals ${kind}`);
    return JSON.stringify(proposal);
  }
}
