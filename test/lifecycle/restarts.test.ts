import { describe, expect, it } from "vitest";
import { byKind, call, gate, lastResults, type PuppetDesk, useDesk } from "../support/desk.ts";
import { DAY_MS, MINUTE_MS, reaches, repliesTo, rests, talks, tool } from "./support.ts";

const desk: PuppetDesk = useDesk();
const lookUp = tool("look_up", () => "In transit.");
const callsOf = (kind: string) => desk.simulator.calls.filter((made) => made.kind === kind);

describe("a reset, with no request after it", () => {
  it("at each await of a turn is resumed by the alarm", async () => {
    // One case for each await, side by side, because workerd takes two seconds to retry an alarm.
    const points = ["model", "guard", "facts", "read", "preview", "write", "reply"];
    const gates = new Map(points.map((point) => [point, gate()]));
    const pointOf = new Map<string | undefined, string>();
    const crashed = new Set<string>();
    const pass = async (point: string, caseId?: string) => {
      if (pointOf.get(caseId) === point && !crashed.has(point)) await gates.get(point)?.wait();
    };
    const ledger = new Set<string>();
    await desk.deploy({
      tools: [
        tool(
          "history",
          (_, { caseId }) => pass("read", caseId).then(() => caseId.concat(" shipped.".repeat(5_000))),
          {
            preview: (result: string) => pass("preview", result.split(" ")[0]).then(() => "Shipped."),
          },
        ),
        tool(
          "refund",
          (_, { caseId, idempotencyKey }) => ledger.add(idempotencyKey) && pass("write", caseId),
          {
            effect: "write",
            idempotent: true,
            guard: (_: unknown, { caseId }: { caseId: string }) =>
              pass("guard", caseId).then(() => ({ decision: "allow" })),
            facts: (_: unknown, { caseId }: { caseId: string }) => pass("facts", caseId).then(() => ({})),
          },
        ),
      ],
    });
    const answered = new Set<string | undefined>();
    desk.simulator.model = async (prompt) => {
      const last = lastResults(prompt)[0]?.name;
      await pass(last === "refund" ? "reply" : "model", prompt.caseId);
      if (last !== "refund") return call(last ? "refund" : "history");
      answered.add(prompt.caseId);
      return "Refunded.";
    };

    const cases = await Promise.all(
      points.map(async (point) => {
        const customer = await desk.openCase();
        pointOf.set(customer.id, point);
        await customer.sends("Refund me.");
        await gates.get(point)?.reached;
        crashed.add(point);
        await desk.crash(customer.id);
        return customer;
      }),
    );
    await expect.poll(() => answered.size).toBe(points.length);
    for (const customer of cases) {
      expect(await customer.settled()).toEqual({ status: "waiting", reply: "Refunded." });
      expect(await repliesTo(customer)).toHaveLength(1);
    }
    expect(ledger.size).toBe(points.length);
  });

  it("in the middle of a reply leaves none of its words in the next", async () => {
    await desk.deploy({ replies: { stream: true } });
    const ada = await desk.openCase();
    await ada.says("Hello.");
    const [earlier] = await repliesTo(ada);
    desk.simulator.inject({ stream: "stall", after: "Half of a sentence that" });
    desk.script("A whole one.");
    const headers = { authorization: `Bearer ${ada.token}`, accept: "text/event-stream" };
    const stream = await fetch(`${desk.url}/v1/cases/${ada.id}/events`, { headers });
    await ada.sends("Go on.");
    let seen = "";
    for await (const text of stream.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      seen += text;
      if (seen.includes("Half")) break;
    }
    await desk.crash(ada.id);
    await expect.poll(() => callsOf("turn")).toHaveLength(3);
    await ada.settled();
    expect(await repliesTo(ada)).toEqual([earlier, "A whole one."]);
  });
});

describe("attempts", () => {
  it("start again with each step, so a turn outlasts ten deploys", async () => {
    const ada = await desk.openCase();
    const held = Array.from({ length: 10 }, gate);
    desk.script(
      ...held.flatMap((each, parcel) => [() => each.wait().then(() => "Lost."), call("look_up", { parcel })]),
      "It is on its way.",
    );
    await desk.deploy({ tools: [lookUp] });
    await ada.sends("Where is it?");
    for (const [release, each] of held.entries()) {
      await each.reached;
      await desk.deploy({ instructions: `This is release ${release}.`, tools: [lookUp] });
      await desk.crash(ada.id);
      await desk.setAlarm(ada.id, desk.now());
    }
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "It is on its way." });
    expect(await ada.events("tool.answered")).toHaveLength(10);
  });

  it("are stored before the work, so a step that always crashes ends with a person", async () => {
    const ada = await desk.openCase();
    const stored: number[] = [];
    const fatal = tool("fatal", async () => {
      const [job] = await desk.sql<{ attempts: number }>(
        ada.id,
        "SELECT attempts FROM jobs WHERE name = 'turn'",
      );
      stored.push(job?.attempts ?? 0);
      await desk.crash(ada.id);
      await desk.setAlarm(ada.id, desk.now());
    });
    await desk.deploy({ tools: [fatal] });
    desk.script(call("fatal"));
    await ada.sends("Look it up.");
    await expect.poll(() => desk.list("/v1/cases?status=handed_off")).toHaveLength(1);
    expect(stored).toEqual([1, 2, 3, 4, 5, 6]);
    expect((await ada.view()).handoff).toMatchObject({ reason: "fault" });
  });

  it("survive the case's own storage failing for a while", async () => {
    const ada = await desk.openCase();
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => "Not stored."), "Stored.");
    await ada.sends("Hello.");
    await thinking.reached;
    await desk.meter();
    await desk.fail("sql");
    thinking.open();
    await reaches(desk, /^alarm ended/);
    expect(await desk.sql(ada.id, "SELECT name FROM jobs")).toContainEqual({ name: "turn" });
    await desk.mend();
    await expect.poll(() => callsOf("turn")).toHaveLength(2);
    await ada.settled();
    expect(await repliesTo(ada)).toEqual(["Stored."]);
  });
});

describe("the one alarm", () => {
  it("keeps its time through 200 starts, and is gone when nothing is due", async () => {
    await desk.deploy({ delayMessage: false });
    const ada = await desk.openCase();
    desk.simulator.inject({ status: 429, retryAfterMs: 2 * MINUTE_MS });
    await ada.sends("Hello.");
    await expect.poll(() => desk.alarm(ada.id)).toBeGreaterThan(desk.now() + MINUTE_MS);
    await rests(desk, ada);
    const events = await ada.events();
    for (let start = 0; start < 200; start++) {
      await desk.crash(ada.id);
      await ada.view();
    }
    expect(await desk.sql(ada.id, "SELECT * FROM jobs")).toEqual([]);
    expect(await ada.events()).toEqual(events);

    await desk.advance(2 * MINUTE_MS);
    expect((await ada.settled()).status).toBe("waiting");
    await ada.close();
    await rests(desk, ada);
    await expect.poll(() => desk.alarm(ada.id)).toBeNull();
  });

  it("holds the earlier of a turn and a summary, runs both, and may fire twice", async () => {
    await desk.deploy({ window: { compact: { trigger: 8_000 } } });
    const ada = await desk.openCase();
    await ada.says("It is late. ".repeat(500));
    await ada.says("It is damaged. ".repeat(300));
    await talks(ada, 1);
    const summaryIsNext = async () =>
      Math.round((((await desk.alarm(ada.id)) ?? 0) - desk.now()) / MINUTE_MS);
    await expect.poll(summaryIsNext).toBe(5);

    expect((await ada.says("Any news?")).status).toBe("waiting");
    await expect.poll(summaryIsNext).toBe(5);
    expect(callsOf("summary")).toEqual([]);
    await desk.advance(5 * MINUTE_MS);
    await expect.poll(() => ada.events("summary.ready")).toHaveLength(1);
    await rests(desk, ada);

    const events = await ada.events();
    await desk.meter();
    await desk.setAlarm(ada.id, desk.now());
    await reaches(desk, /^alarm ended/);
    expect(await ada.events()).toEqual(events);
    expect(await desk.alarm(ada.id)).toBeGreaterThan(desk.now() + DAY_MS);
  });

  /** A turn that is due, with no alarm coming: the state after the platform has given up on one. */
  async function stuckCase() {
    await desk.deploy({ delayMessage: false });
    const ada = await desk.openCase();
    desk.simulator.inject({ status: 429, retryAfterMs: 2 * MINUTE_MS }, { caseId: ada.id });
    await ada.sends("Hello.");
    await expect.poll(() => desk.alarm(ada.id)).toBeGreaterThan(desk.now() + MINUTE_MS);
    await rests(desk, ada);
    // Without the record of the failure, the next try is due at once.
    await desk.sql(ada.id, "DELETE FROM events WHERE type = 'model.failed'");
    await desk.setAlarm(ada.id, null);
    await desk.crash(ada.id);
    return ada;
  }

  it("is set again by the next request when it went missing", async () => {
    const ada = await stuckCase();
    await ada.view();
    await expect.poll(() => callsOf("turn")).toHaveLength(2);
  });

  it("is set again by the next request when it is stuck in the past", async () => {
    const ada = await stuckCase();
    await desk.jamAlarm(ada.id, desk.now() - DAY_MS);
    await ada.view();
    await expect.poll(() => callsOf("turn")).toHaveLength(2);
  });

  it("is set again by the sweep, which leaves other cases asleep", async () => {
    const ada = await stuckCase();
    const idle = await desk.openCase();
    await idle.says("Hello.");
    // Until its row in D1 has caught up, the idle case is still listed as working.
    await rests(desk, idle);
    await desk.db
      .prepare("UPDATE cases SET wake_at = wake_at - ?")
      .bind(10 * MINUTE_MS)
      .run();
    await desk.cron();
    await expect.poll(() => callsOf("turn").filter(({ caseId }) => caseId === ada.id)).toHaveLength(2);
    await expect
      .poll(() => desk.logs)
      .toContainEqual(expect.objectContaining({ event: "sweep", cases: 1, failed: 0 }));
  });
});

describe("a long turn", () => {
  /** Each invocation's length, and how many times it called a tool. */
  async function invocations() {
    const found: { startedAt: number; ms: number; calls: number }[] = [];
    for (const { at, what } of (await desk.meter()).operations) {
      if (what === "alarm") found.push({ startedAt: at, ms: 0, calls: 0 });
      const last = found.at(-1);
      if (last && what === "tool") last.calls++;
      if (last && what === "alarm ended") last.ms = at - last.startedAt;
    }
    return found;
  }

  /** A case whose summary is being written, until the gate opens. */
  async function summarising() {
    const summary = gate();
    await desk.deploy({ tools: [lookUp] });
    const ada = await desk.openCase();
    await talks(ada, 3);
    desk.simulator.model = byKind({ summary: () => summary.wait().then(() => "It is late.") });
    await rests(desk, ada);
    await desk.meter();
    const compacted = ada.compact();
    await summary.reached;
    return { ada, summary, compacted };
  }

  it("serves requests during a model call of ninety seconds", async () => {
    await desk.deploy({ delayMessage: false });
    const ada = await desk.openCase();
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => "First."), "Second.");
    await ada.sends("One.");
    await thinking.reached;
    await desk.advance(90_000);
    await ada.sends("Two.");
    expect((await ada.view()).status).toBe("working");
    thinking.open();
    await ada.settled();
    expect(await repliesTo(ada)).toEqual(["First.", "Second."]);
  });

  it("of forty minutes yields well before an alarm's fifteen", async () => {
    await desk.deploy({ tools: [lookUp] });
    let parcel = 0;
    const slowly = () => desk.advance(4 * MINUTE_MS).then(() => call("look_up", { parcel: parcel++ }));
    desk.script(...Array(10).fill(slowly), "Found it.");
    await desk.meter();
    const ada = await desk.openCase({ message: "Where is it?" });
    expect((await ada.settled()).reply).toBe("Found it.");
    await rests(desk, ada);
    const lengths = (await invocations()).map(({ ms }) => ms / MINUTE_MS);
    expect(Math.max(...lengths)).toBeGreaterThan(4);
    expect(Math.max(...lengths)).toBeLessThan(10);
  });

  it("yields on binding calls, and answers while the summary is still being written", async () => {
    const { ada, summary, compacted } = await summarising();
    const twenty = {
      calls: Array.from({ length: 20 }, (_, parcel) => ({ name: "look_up", input: { parcel } })),
    };
    desk.script(twenty, twenty, twenty, "All are in transit.");
    expect(await ada.says("Check them all.")).toEqual({ status: "waiting", reply: "All are in transit." });
    expect((await invocations()).map(({ calls }) => calls)).toEqual([24, 24, 12]);

    summary.open();
    expect(await compacted).toMatchObject({ outcome: "compacted" });
    expect(callsOf("summary")).toHaveLength(1);
  });

  it("yields on time, and the next alarm adopts the summary", async () => {
    await desk.deploy({ tools: [lookUp] });
    const ada = await desk.openCase();
    await talks(ada, 3);
    const [summary, thinking] = [gate(), gate()];
    desk.simulator.model = byKind({ summary: () => summary.wait().then(() => "It is late.") });
    desk.script(() => thinking.wait().then(() => "Here it is."));
    await ada.sends("Well?");
    await thinking.reached;
    await desk.advance(3 * MINUTE_MS);
    const asked = ada.compact();
    await summary.reached;
    await desk.meter();
    await desk.advance(3 * MINUTE_MS);
    await reaches(desk, /^alarm$/);
    await asked;

    thinking.open();
    expect((await ada.settled()).reply).toBe("Here it is.");
    summary.open();
    await expect.poll(async () => (await ada.view()).compactions).toBe(1);
    expect(callsOf("summary")).toHaveLength(1);
  });

  it("keeps a subagent alive across both kinds of yield", async () => {
    await desk.deploy({ tools: [lookUp], limits: { subagentMs: 10 * MINUTE_MS } });
    let step = 0;
    const eight = {
      calls: Array.from({ length: 8 }, (_, parcel) => ({ name: "look_up", input: { parcel } })),
    };
    desk.simulator.model = byKind({
      async subagent() {
        if (++step === 1) await desk.advance(6 * MINUTE_MS);
        return step <= 7 ? eight : call("report", { answer: "All are in transit." });
      },
    });
    desk.script(
      call("delegate", { task: "Check every parcel." }),
      (prompt) => `${lastResults(prompt)[0]?.output}`,
    );
    await desk.meter();
    const ada = await desk.openCase({ message: "Where are they?" });
    expect((await ada.settled()).reply).toContain("All are in transit.");
    expect(callsOf("subagent")).toHaveLength(8);
    expect((await invocations()).map(({ calls }) => calls).filter(Boolean)).toEqual([24, 24, 8]);
  });
});
