/**
 * The story harness: the real runtime in workerd, with real D1 and R2 and the strict simulator, running an
 * agent that the test defines in Node.
 *
 *   import { call, defineTool, gate, useDesk } from "../support/desk.ts";
 *   const desk = useDesk();     // Once, at the top. Options: vars, agent, model, simulator, worker, traces, reset.
 *
 *   it("holds the refund", async () => {
 *     await desk.deploy({ tools: [defineTool({ name: "refund", …, run: (input) => refunds.push(input) })] });
 *     const ada = await desk.openCase({ customerId: "ada" });
 *     await ada.rule({ text: "No refunds.", guard: { tool: "refund" } });
 *     desk.script(call("refund", { order_id: "4417" }), (prompt) => `Sorry: ${lastResults(prompt)[0].output}`);
 *     expect(await ada.says("Refund me.")).toMatchObject({ status: "waiting" });
 *     expect(await ada.writes()).toEqual([]);
 *   });
 *
 * After each test all is emptied: cases, D1, R2, the simulator, the clock, outages and logs. The deployed
 * agent stays. `useDesk({ reset: false })` keeps everything, for one story told over several tests.
 * This file re-exports `caseboard/testing`, and defineTool, ToolError, allow, deny and ask.
 *
 * THE AGENT   await desk.deploy({ instructions?, tools?, window?, limits?, …as defineAgent }), at any time.
 *   Its functions run here in Node. A tool's get the whole context, but its `env`
 *   holds only the vars. Values cross as JSON, and errors keep their name and message.
 *   mcp: [{ name, url, reads }]     channels: [{ chatwoot: { …its options } }, { zendesk: { … } }]
 *
 * THE MODEL   With no script, a turn gets a polite reply, a summary a bland one and a rule no proposal.
 *   desk.script(...steps)      The next turn calls, replacing what was left. ada.script(…) is for one case. A step
 *                              is "text", call(name, input), { text, calls, stopReason, … } or (prompt) => any of them.
 *   desk.simulator.model = byKind({ summary: "…", rule: …, subagent: …, turn: … })     Set it before script().
 *   desk.simulator.calls, desk.simulator.inject({ status: 529 }, { times, kind, caseId })
 *   A rejected request, a step that throws (so `expect` works in one) or a call past the script's end fails
 *   the test at once. To provoke a 400 on purpose, set desk.simulator.allowRejections = true.
 *   const g = gate();          `await g.wait()` in a step or a tool; `await g.reached`, then `g.open()`, in the test.
 *
 * THE API     desk.url, desk.key
 *   desk.api(method, path, body?, { token?, headers? }) → { status, body, headers }      token: null sends none.
 *   desk.ok(…the same) → body, or throws     desk.list(path) → all items     desk.supervisorToken(name?)
 *   desk.openCase({ customerId?, message? }), which does not wait, and desk.caseById(id) give a handle:
 *     id, token, says(text) → { status, reply }, sends(text), settled() → { status, reply }, view(), messages(),
 *     events(type?), writes() → [{ tool, input, outcome }], window(step?), notes(), rule(body), approvals(),
 *     decide(id, decision), compact(), staffSays(text), handOff(), resume(), close()
 *   Only says, settled and compact wait for the case. For anything else in the background, use expect.poll.
 *
 * THE PLATFORM   All async but now, db, blobs and logs.
 *   desk.advance(ms)           Moves the runtime's and the simulator's clock, fires due timers, wakes every case.
 *   desk.now()                 That clock.
 *   desk.evict(caseId)         Drops an idle object from memory. WebSockets hibernate.
 *   desk.crash(caseId)         ctx.abort(). workerd retries a running alarm 2 s later, in real time.
 *   desk.sql(caseId, query, ...values) → rows of the case's own SQLite
 *   desk.alarm(caseId) → time | null, on that clock     desk.setAlarm(caseId, time | null)
 *   desk.jamAlarm(caseId, time)     The object sees an alarm at that time, which never fires.
 *   desk.db, desk.blobs        The D1 and R2 bindings. An outage does not affect them.
 *   desk.fail("d1" | "r2", { matching?, times?, after? })     `matching` is a RegExp on the SQL, or on "put <key>" and the like.
 *                              "sql" is the cases' own storage. With `stalls`, D1 or R2 waits for mend() and then works.
 *   desk.meter()               The alarms, tool calls, D1 and R2 operations and SQLite traffic since its last call.
 *   desk.mend()                Ends all outages.
 *   desk.cron()                Runs the sweep.
 *   desk.logs                  The Worker's lines so far, parsed: { level, event, … }. DESK_LOGS=1 prints them.
 *
 * Outside vitest: `const desk = await startPuppetDesk(options)` from ./puppet/desk.ts, and `desk.stop()`.
 */
import { afterAll, afterEach, beforeAll, inject } from "vitest";
import { type PuppetDesk, type PuppetOptions, startPuppetDesk } from "./puppet/desk.ts";

export { allow, ask, defineTool, deny, ToolError } from "../../src/define/tool.ts";
export * from "../../src/kit/testing/index.ts";
export type { PuppetAgent, PuppetDesk } from "./puppet/desk.ts";

/** `options` may be a function, for vars that are known only after an earlier `beforeAll`. */
export function useDesk(options: Options | (() => Options | Promise<Options>) = {}): PuppetDesk {
  let desk: PuppetDesk | undefined;
  let resets = true;
  beforeAll(async () => {
    const { reset = true, ...rest } = typeof options === "function" ? await options() : options;
    resets = reset;
    desk = await startPuppetDesk({ bundlePath: inject("puppetBundlePath"), ...rest });
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === "fail") {
      for (const line of desk?.logs ?? []) if (line.level !== "info") console.error(JSON.stringify(line));
    }
    try {
      desk?.simulator.check();
    } finally {
      if (resets) await desk?.reset();
    }
  });
  afterAll(() => desk?.stop());

  return new Proxy({} as PuppetDesk, {
    get(_, name) {
      if (!desk) throw new Error("The desk starts in beforeAll: use it inside a test or a later hook.");
      const member = Reflect.get(desk, name);
      return typeof member === "function" ? member.bind(desk) : member;
    },
  });
}

type Options = PuppetOptions & { reset?: boolean };
