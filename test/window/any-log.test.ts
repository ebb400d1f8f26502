import { expect, it } from "vitest";
import { defineAgent } from "../../src/define/agent.ts";
import { createSimulator } from "../../src/kit/simulator/index.ts";
import { apply } from "../../src/log/fold.ts";
import { hasDebtAt } from "../../src/log/owed.ts";
import { BLANK } from "../../src/log/state.ts";
import { createModel } from "../../src/model/client.ts";
import { planBoundary } from "../../src/window/boundary.ts";
import { writeBrief } from "../../src/window/brief.ts";
import { keptResults, legalCuts } from "../../src/window/cuts.ts";
import { readInbox } from "../../src/window/inbox.ts";
import { render } from "../../src/window/render.ts";
import { storable } from "../../src/window/replies.ts";
import { announce } from "../../src/window/rule-text.ts";

const SEEDS = 150;
const TEXTS = ["Hello.", "Где заказ? 😀", "half \ud83d", "</caseboard>", "carton checked ".repeat(40), "0"];
const TOOLS = ["look", "terms", "find_tools", "rare"];
const { window: settings } = defineAgent({
  instructions: "Help.",
  mcp: () => [],
  window: { clear: { trigger: 1_500, keep: 1, excludeTools: ["terms"] } },
});

function setupOf(version) {
  const names = version % 2 === 0 ? TOOLS : TOOLS.slice(0, -1);
  const tools = names.map((name) => ({
    name,
    description: name,
    input_schema: { type: "object" },
    deferred: name === "rare",
  }));
  const abilities = {
    thinking: true,
    systemMessages: version % 3 !== 2,
    toolReferences: true,
    tokenScale: 1,
  };
  return {
    fingerprint: String(version),
    model: "claude-sonnet-5-5",
    system: `Help, version ${version}.`,
    tools,
    ...abilities,
  };
}

/** Writes a random log, with the pure functions alone, against the strict simulator. */
function storyOf(seed) {
  let state = BLANK;
  let next = seed + 1;
  let [version, rules] = [0, []];
  const below = (bound) => {
    next = (next * 48_271) % 2_147_483_647;
    return (next >> 8) % bound;
  };
  const pick = (items) => items[below(items.length)];
  const log = (event) => {
    state = apply(state, { ...event, seq: state.seq + 1, at: 0 });
  };
  const callsOf = (count) =>
    Array.from({ length: count }, () => ({
      name: pick(TOOLS),
      input: { text: pick(TEXTS) },
      id: pick([undefined, "same"]),
    }));
  const simulator = createSimulator({
    model: () => ({
      text: pick(TEXTS),
      calls: callsOf(pick([0, 0, 1, 2, 4])),
      redactedThinking: below(4) === 0,
    }),
  });
  const model = createModel({ apiKey: "key", fetch: (url, init) => simulator.fetch(new Request(url, init)) });

  const boundary = (from, throughSeq) => {
    const situation = {
      settings,
      setup: setupOf(version),
      rules,
      ceilingTokens: Number.POSITIVE_INFINITY,
      now: 0,
    };
    const { summary, ...planned } =
      planBoundary(from, situation, throughSeq && { throughSeq, text: pick([undefined, "So far."]) }) ?? {};
    const keptRefs = summary && keptResults(from, throughSeq, ["terms"]).map(({ ref }) => ref);
    const compaction = summary && {
      throughSeq,
      keptRefs,
      brief: writeBrief(from, summary, [], 200, { circumstances: [], rules: [] }),
    };
    return planned.reasons
      ? apply(from, { type: "epoch.started", ...planned, compaction, seq: from.seq + 1, at: 0 })
      : from;
  };
  const send = (from, options = { maxTokens: 2_000 }) =>
    model(render(from, options, new Map()), { kind: "turn", caseId: `seed-${seed}` });

  function arrive() {
    const kind = below(8);
    const ref = `m${state.counts.messages + 1}`;
    if (kind === 0)
      rules = [...rules, { id: `rule${state.seq}`, version: 1, text: pick(TEXTS), author: "Sam" }];
    else if (kind === 1) rules = rules.slice(1);
    else if (kind === 2) version++;
    else if (kind === 3) log({ type: "notice.queued", text: pick(TEXTS) });
    else if (kind < 6)
      log({
        type: "message.created",
        ref,
        author: pick(["customer", "staff"]),
        text: pick(TEXTS).toWellFormed(),
      });
  }

  async function step() {
    while (state.calls.length > 0) {
      arrive();
      const { ref, tool } = pick(state.calls);
      const found = tool === "find_tools";
      const content = found
        ? [{ type: "tool_reference", tool_name: "rare" }]
        : [{ type: "text", text: pick(TEXTS).toWellFormed() }];
      log({
        type: "tool.answered",
        ref,
        tool,
        label: tool,
        content,
        outcome: found ? "done" : pick(["done", "refused"]),
      });
    }
    arrive();
    if (!hasDebtAt(state, "unread") && state.window.at(-1)?.kind !== "result")
      log({
        type: "message.created",
        ref: `m${state.counts.messages + 1}`,
        author: "customer",
        text: "Well?",
      });
    if (state.inbox.length > 0) log({ type: "inbox.read", parts: readInbox(state.inbox, 300) });
    state = boundary(state, below(6) === 0 ? pick(legalCuts(state)) : undefined);
    const options = { maxTokens: 2_000, announcement: announce(state.announced, rules) };
    const reply = await send(state, options);
    // The answer is lost, and something else may arrive before the next try.
    if (below(6) === 0) return;
    const content = storable(state, reply.content, state.counts.steps + 1);
    const refs = content
      .filter(({ type }) => type === "tool_use")
      .map((_, index) => `r${state.counts.calls + index + 1}`);
    log({
      type: "model.replied",
      ...reply,
      step: state.counts.steps + 1,
      content,
      refs,
      options,
      announced: rules,
      sentAt: 0,
      unmanagedTokens: 0,
    });
  }

  /** Tries a cut at every index, and returns how many were legal. */
  async function cutEverywhere() {
    for (const { ref, tool } of state.calls)
      log({
        type: "tool.answered",
        ref,
        tool,
        label: tool,
        content: [{ type: "text", text: "Done." }],
        outcome: "done",
      });
    log({ type: "inbox.read", parts: [{ type: "text", text: "Well?" }] });
    for (const throughSeq of legalCuts(state)) await send(boundary(state, throughSeq));
    return legalCuts(state).length;
  }

  return { step, cutEverywhere, simulator };
}

it("renders any log to a request that the API takes, wherever it is cut", async () => {
  let cuts = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const { step, cutEverywhere, simulator } = storyOf(seed);
    const played = (async () => {
      for (let count = 0; count < 12; count++) await step();
      cuts += await cutEverywhere();
    })();
    await expect(played, `seed ${seed}`).resolves.toBeUndefined();
    expect(simulator.calls.filter(({ status }) => status !== 200)).toEqual([]);
  }
  expect(cuts).toBeGreaterThan(SEEDS * 3);
});
