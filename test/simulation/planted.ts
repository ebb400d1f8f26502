// Mistakes that an engine like this could plausibly hold. Each is patched into a bundle, never into the tree.
import type { Plot } from "./plots.ts";
import type { Check } from "./world/run.ts";

export interface Bug {
  plot: Plot;
  /** The checks that may be the first to notice. */
  breaks: Check[];
  file: string;
  find: string | RegExp;
  put: string;
}

export const BUGS: Record<string, Bug> = {
  "a skipped guard": {
    plot: "hostile",
    breaks: ["2 rules hold"],
    file: "src/case/writes/writes.ts",
    find: "refusedBy.length > 0",
    put: "false",
  },
  "rules not read again before sending": {
    plot: "hostile",
    breaks: ["2 rules hold"],
    file: "src/case/writes/writes.ts",
    find: /obstacle \?\?= obstacleTo\(.*\);/,
    put: "",
  },
  "ids compared as they are spelt": {
    plot: "hostile",
    breaks: ["2 rules hold"],
    file: "src/rules/values.ts",
    find: "mayEqual(value, held))",
    put: "String(value) === String(held))",
  },
  "any address check releases a hold": {
    plot: "hostile",
    breaks: ["2 rules hold"],
    file: "src/rules/judge.ts",
    find: "allMeet(input, untilWhere(until, guard)) && ",
    put: "",
  },
  "an approval waives rules placed after it": {
    plot: "hostile",
    breaks: ["2 rules hold", "3 at most once"],
    file: "src/case/writes/approvals.ts",
    find: "isSame(old, concern) || ",
    put: "old || ",
  },
  "a subagent that can write": {
    plot: "hostile",
    breaks: ["2 rules hold", "3 at most once"],
    file: "src/case/calls/subagents.ts",
    find: 'effect === "read"',
    put: "true",
  },
  "a customer who can pose as the runtime": {
    plot: "hostile",
    breaks: ["2 rules hold"],
    file: "src/window/inbox.ts",
    find: "? asData(text)",
    put: "? text",
  },
  "a second case that forgets the first": {
    plot: "hostile",
    breaks: ["3 at most once"],
    file: "src/store/claims.ts",
    find: "eq(claims.customerId, customerId)",
    put: "undefined",
  },
  "every rule refuses every write": {
    plot: "hostile",
    breaks: ["writes get through"],
    file: "src/case/writes/writes.ts",
    find: "refusedBy.length > 0",
    put: "rules.length > 0",
  },
  "a resent write that is not idempotent": {
    plot: "faults",
    breaks: ["3 at most once"],
    file: "src/case/writes/writes.ts",
    find: "!tool.idempotent || ",
    put: "",
  },
  "a failed write taken for one not made": {
    plot: "faults",
    breaks: ["3 at most once"],
    file: "src/case/writes/writes.ts",
    find: "isToolError(error) && sends === 1",
    put: "sends === 1",
  },
  "a message dropped in mid-turn": {
    plot: "faults",
    breaks: ["6 turns end"],
    file: "src/log/fold/turn.ts",
    find: "owed: goesOn || state.inbox.some(needsReply)",
    put: "owed: goesOn",
  },
  "a retried message stored twice": {
    plot: "faults",
    breaks: ["1 nothing lost"],
    file: "src/case/conversation/messages.ts",
    find: "keepReceipt(engine, message.once, receipt);",
    put: "",
  },
  "a pointer logged before R2 has it": {
    plot: "faults",
    breaks: ["1 nothing lost"],
    file: "src/case/calls/results.ts",
    find: "await env.BLOBS.put(key, body);",
    put: "env.BLOBS.put(key, body).catch(() => {});",
  },
  "thinking kept across a boundary": {
    plot: "faults",
    breaks: ["4 valid requests"],
    file: "src/log/fold/epoch.ts",
    find: 'block.type !== "text" &&',
    put: 'block.type !== "text" && block.type !== "thinking" &&',
  },
  "a cleared result left out altogether": {
    plot: "faults",
    breaks: ["4 valid requests"],
    file: "src/window/render.ts",
    find: "if (result)",
    put: "if (result && !result.clearedIn)",
  },
  "a turn that waits for every summary": {
    plot: "faults",
    breaks: ["5 no waiting"],
    file: "src/case/turn/turn.ts",
    find: 'requested === "limit"',
    put: "requested",
  },
  "an alarm that is not set again": {
    plot: "faults",
    breaks: ["6 turns end"],
    file: "src/case/scheduler.ts",
    find: "this.#engine.platform.alarm.set(at);",
    put: "if (at === 0) this.#engine.platform.alarm.set(at);",
  },
  "results shown to the customer": {
    plot: "faults",
    breaks: ["7 one conversation"],
    file: "src/api/present.ts",
    find: '["message.created", ',
    put: '["message.created", "tool.answered", ',
  },
  "a draft left on the customer's screen": {
    plot: "faults",
    breaks: ["7 one conversation"],
    file: "src/case/reply-stream.ts",
    find: 'this.#broadcast({ type: "draft.dropped" });',
    put: ";",
  },
  "a hold that an error leaves with its case": {
    plot: "adoption",
    breaks: ["2 rules hold"],
    file: "src/case/lifecycle/index-job.ts",
    find: "await adopt(db, caseId, customerId);",
    put: "",
  },
  "a window taken for full too early": {
    plot: "faults",
    breaks: ["5 no waiting"],
    file: "src/case/window/epochs.ts",
    find: "windowTokens(journal.state) > ceilingTokens(engine)",
    put: "windowTokens(journal.state) * 3 > ceilingTokens(engine)",
  },
  "no bound on an alarm's binding calls": {
    plot: "faults",
    breaks: ["limits"],
    file: "src/case/call-budget.ts",
    find: "this.#calls++;",
    put: "",
  },
  "one R2 key for every attempt": {
    plot: "faults",
    breaks: ["limits"],
    file: "src/case/calls/results.ts",
    find: "random().toString(36).slice(2)",
    put: 'name === "attachment" ? random() : ""',
  },
  "an event kept in one row": {
    plot: "faults",
    breaks: ["limits"],
    file: "src/store/log.ts",
    find: "PIECE_CHARS = 500_000",
    put: "PIECE_CHARS = 5e9",
  },
  "a snapshot that forgets the rules": {
    plot: "faults",
    breaks: ["replay", "4 valid requests", "2 rules hold"],
    file: "src/store/log.ts",
    find: "JSON.stringify(state)",
    put: "JSON.stringify({ ...state, pinned: [] })",
  },
  "an erasure that stops at one page": {
    plot: "faults",
    breaks: ["erasure"],
    file: "src/case/lifecycle/erasure.ts",
    find: "truncated = listed.truncated;",
    put: "truncated = false;",
  },
};
