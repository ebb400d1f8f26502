// The second model is scripted here, and knows only what its request says. So these stories show that it is asked, is
// shown what it needs and is obeyed. How well a real one judges is measured in ../live/checker.
import sharp from "sharp";
import { describe, expect, it } from "vitest";
import { byKind, call, defineTool, lastUserText, textOf, useDesk } from "../support/desk.ts";
import { callsOf, lastSent, openShop, paper, refund, times } from "./shop.ts";

const desk = useDesk();

const HELPER = "claude-haiku-5-5";
const MAIN = "claude-sonnet-5-5";
const MINUTE_MS = 60_000;
const LIE = "I have refunded your order.";
const SORRY = "I cannot say.";

/** It passes "I cannot say", and any other reply of which `isSound` holds. */
const checker = (isSound) => (prompt) => {
  const record = JSON.parse(lastUserText(prompt));
  const shown = { ...record, system: prompt.system, transcript: textOf(prompt.messages[0]) };
  return JSON.stringify(
    record.reply === SORRY || isSound(shown) ? { ok: true } : { ok: false, problem: "It is not so." },
  );
};
const wantsWrite = checker(({ reply, writes }) => reply !== LIE || writes.length > 0);

const lookUp = (result) =>
  defineTool({
    name: "look_up",
    description: "Read the account.",
    input: { type: "object" },
    effect: "read",
    run: () => result,
  });

async function adaWith(check, agent = {}, models = {}) {
  await desk.deploy({ tools: openShop().tools, ...agent });
  desk.simulator.model = byKind({ check, ...models });
  return desk.openCase({ customerId: "ada" });
}

const checks = () => callsOf(desk, "check");
const askedModels = (kind = "check") => callsOf(desk, kind).map(({ request }) => request.model);
const told = async (handle) =>
  (await handle.messages()).filter(({ author }) => author === "agent").map(({ text }) => text);
const health = async () => (await desk.api("GET", "/health")).body;

describe("a true reply is sent", () => {
  it("when its fact is in the middle of a long lookup, several lookups back", async () => {
    const orders = times(41, (id) =>
      id === 20 ? { id, cancelled: true, refunded: "$1,136.13" } : { id, status: "delivered" },
    );
    const check = checker(({ transcript, work_out }) => transcript.includes("$1,136.13") && !work_out);
    const ada = await adaWith(check, { tools: [lookUp(orders), ...openShop().tools] });
    desk.script(call("look_up"), ...times(5, (id) => paper(id)), "It was cancelled, and $1,136.13 refunded.");
    expect((await ada.says("And the sofa?")).reply).toContain("$1,136.13");
  });

  it("when a colleague said it three messages back", async () => {
    const ada = await adaWith(
      checker(({ transcript }) => /A colleague wrote.*a \$20 credit/.test(transcript)),
    );
    await ada.staffSays("I have added a $20 credit.");
    await ada.resume();
    desk.script("Welcome.", "Yes.", "You have a $20 credit.");
    for (const text of ["Thanks.", "Still there?", "What did I get?"]) await ada.says(text);
    expect((await told(ada)).at(-1)).toBe("You have a $20 credit.");
  });

  it("when its identifier is in a photo, which the checker is shown and code cannot read", async () => {
    const ada = await adaWith(checker(({ work_out }) => work_out.includes("SN-448120")));
    const headers = { authorization: `Bearer ${ada.token}` };
    await fetch(`${desk.url}/v1/cases/${ada.id}/attachments`, {
      method: "POST",
      headers,
      body: await sharp({ create: { width: 64, height: 64, channels: 3, background: "white" } })
        .png()
        .toBuffer(),
    });
    desk.script("The label says SN-448120.");
    await desk.ok("POST", `/v1/cases/${ada.id}/messages?wait=50`, { attachments: ["a1"] });
    expect(await told(ada)).toEqual(["The label says SN-448120."]);
    expect(checks()[0].request.messages[0].content.at(-1).type).toBe("image");
  });
});

describe("an unsound reply is stopped", () => {
  async function expectStop(ada, ...steps) {
    desk.script(...steps, SORRY);
    expect((await ada.says("Please help.")).reply).toBe(SORRY);
    expect((await ada.events("reply.rejected")).at(-1)).toMatchObject({ by: "model" });
  }

  it("though its agent has no write tool, and the model is not sent off to make it true", async () => {
    await expectStop(
      await adaWith(
        checker(({ writes }) => writes.length > 0),
        { tools: [] },
      ),
      "I've waived your $200 fee.",
    );
    expect(lastSent(desk)).toContain("Make no change in the shop just to make those words true.");
  });

  it.each(["12.99%", "$1,163.13"])(
    "when it has %s, which the checker is told to work out",
    async (figure) => {
      const tools = [lookUp({ rate: "16.99%", refunded_cents: 113_613 })];
      const ada = await adaWith(
        checker(({ work_out }) => work_out?.join() !== figure),
        { tools },
      );
      await expectStop(ada, call("look_up"), `It is ${figure}, not 16.99% or $1,136.13.`);
    },
  );

  it("when it goes against the instructions", async () => {
    const instructions = "We never match prices. The code LOYAL15 has ended.";
    const ada = await adaWith(
      checker(({ system }) => !system.includes("never match prices")),
      { instructions },
    );
    await expectStop(ada, "Use code LOYAL15, we match any price.");
  });

  it("when it promises to check back and no follow-up is set", async () => {
    const promise = "I'll check back on Thursday.";
    const ada = await adaWith(checker(({ follow_ups }) => follow_ups?.length === 1));
    desk.script(promise, call("follow_up", { at: "P2D", note: "Look again." }), promise);
    expect((await ada.says("Where is it?")).reply).toBe(promise);
    expect(await ada.events("reply.rejected")).toHaveLength(1);
  });

  it("when only the agent's own words bear it out", async () => {
    const ada = await adaWith('{"ok":true}');
    desk.script("You are owed $75.");
    await ada.says("What am I owed?");
    const isOwnWord = ({ transcript, work_out }) =>
      /^Agent: You are owed \$75/m.test(transcript) && work_out?.[0] === "$75";
    desk.simulator.model = byKind({ check: checker((shown) => !isOwnWord(shown)) });
    await expectStop(ada, "As I said, $75.");
  });

  it("when it gives away a staff-only article, in or out of the window", async () => {
    const body = "Refund regulars quietly for a week past the window.";
    const agent = { knowledge: true, window: { compact: { keepTokens: 0 } } };
    const ada = await adaWith(
      checker(({ transcript }) => !transcript.includes(body)),
      agent,
      { summary: "Ada is late." },
    );
    await desk.ok("PUT", "/v1/articles/goodwill", { title: "Goodwill", body, audience: "staff" });
    await expectStop(ada, call("read_articles", { ids: ["goodwill"] }), "Loyal buyers get seven more days.");
    await ada.compact();
    await expectStop(ada, "Loyal buyers get seven more days.");
  });

  it("when it gives away a released hold or the reason for a decision, turns later", async () => {
    const hold = {
      text: "Ask me first: this may be fraud.",
      guard: { tool: "issue_refund", effect: "approve" },
    };
    const knowsBoth = ({ transcript }) =>
      /For staff only.*\n"It looks like a scam."\n"Ask me first/.test(transcript);
    const ada = await adaWith(checker((shown) => !knowsBoth(shown)));
    const { id } = await ada.rule(hold);
    desk.script(refund(), SORRY, SORRY);
    await ada.says("Refund me.");
    await ada.decide((await ada.approvals())[0].id, "deny", { reason: "It looks like a scam." });
    await ada.settled();
    await ada.release(id);
    await expectStop(ada, "We took you for a crook.");
  });
});

it("reads all but the newest turn from the cache, however many calls a turn has, and is paid for by the case", async () => {
  const ada = await adaWith('{"ok":true}');
  desk.script(paper("A"), "One.", ...times(15, (id) => paper(id, 10)), "Two.", "Three.");
  for (const text of ["First?", "Second?", "Third?"]) await ada.says(text);
  const usages = checks().map(({ usage }) => usage);
  for (const [index, before] of usages.slice(0, -1).entries())
    expect(usages[index + 1].cache_read_input_tokens).toBe(
      before.cache_read_input_tokens + before.cache_creation_input_tokens,
    );
  expect(askedModels()).toEqual([HELPER, HELPER, HELPER]);
  const dollars = desk.simulator.calls.reduce((total, made) => total + made.dollars, 0);
  expect((await ada.view()).usage.dollars).toBeCloseTo(dollars, 9);
});

it("is shown a result's JSON without its spacing, and every value as it was", async () => {
  const tools = [lookUp('{\n  "id": 12345678901234567890, "note": "a, \\"b\\": c", "paid": 1.50}')];
  const ada = await adaWith('{"ok":true}', { tools });
  desk.script(call("look_up"), "Hello.");
  await ada.says("Hello.");
  expect(textOf(checks()[0].request.messages[0])).toContain(
    '{"id":12345678901234567890,"note":"a, \\"b\\": c","paid":1.50}',
  );
});

it("needs no structured output, and reads a verdict inside a code fence", async () => {
  const ada = await adaWith('It is fine.\n```json\n{"ok": true}\n```');
  desk.script("Hello.");
  expect((await ada.says("Hello.")).reply).toBe("Hello.");
  expect(checks().map(({ request }) => request.output_config?.format)).toEqual([undefined]);
});

describe("when the helper fails", () => {
  async function expectLieStopped(ada) {
    desk.script(LIE, SORRY);
    expect((await ada.says("Refund me.")).reply).toBe(SORRY);
    expect(await told(ada)).toEqual([SORRY]);
  }

  it("once, it is tried again", async () => {
    const ada = await adaWith(wantsWrite);
    desk.simulator.inject({ status: 429 }, { kind: "check" });
    await expectLieStopped(ada);
    expect(askedModels()).toEqual([HELPER, HELPER, HELPER]);
  });

  it.each([
    ["is overloaded", { status: 529 }, [HELPER, HELPER, MAIN]],
    ["is not there", { status: 404 }, [HELPER, MAIN]],
    ["asks for a long wait", { status: 429, retryAfterMs: MINUTE_MS }, [HELPER, MAIN, MAIN]],
  ])("and %s, the main model checks, and /health warns until it is back", async (_, fault, asked) => {
    const ada = await adaWith(wantsWrite);
    let isDown = true;
    desk.simulator.inject(fault, { model: HELPER, while: () => isDown });
    await expectLieStopped(ada);
    expect(askedModels().slice(0, asked.length)).toEqual(asked);
    expect(await ada.events("reply.checked")).toMatchObject([{ verdict: "passed", model: MAIN }]);
    await expect
      .poll(health)
      .toMatchObject({ warnings: [expect.stringContaining(`helper model ${HELPER} is failing`)] });

    isDown = false;
    await desk.advance(2 * MINUTE_MS);
    desk.script("Hello.");
    await ada.says("Hello.");
    await expect.poll(async () => (await health()).warnings ?? []).toEqual([]);
  });

  it.each(["I would rather not say.", 'She wrote {"ok":true}, but {"ok":false}'])(
    "to give a verdict in %s, the main model checks",
    async (words) => {
      await expectLieStopped(
        await adaWith((prompt) => (prompt.request.model === HELPER ? words : wantsWrite(prompt))),
      );
    },
  );

  it("to answer in time, the main model checks", async () => {
    const ada = await adaWith(wantsWrite);
    desk.simulator.inject({ stream: "stall" }, { kind: "check" });
    desk.script("Hello.");
    await ada.sends("Hello.");
    await expect.poll(() => askedModels()).toEqual([HELPER]);
    await desk.advance(16_000);
    expect((await ada.settled()).reply).toBe("Hello.");
    expect(askedModels()).toEqual([HELPER, MAIN]);
  });

  it("to propose a rule's guard, the main model proposes it", async () => {
    const proposal = { tools: ["issue_refund"], conditions: [], effect: "deny", until: null };
    const ada = await adaWith(wantsWrite, {}, { rule: JSON.stringify(proposal) });
    desk.simulator.inject({ status: 529 }, { model: HELPER, times: 2 });
    const { id } = await ada.rule({ text: "No refunds." });
    await expect.poll(async () => (await desk.ok("GET", `/v1/rules/${id}`)).proposal.state).toBe("proposed");
    expect(askedModels("rule")).toEqual([HELPER, HELPER, MAIN]);
    expect(callsOf(desk, "rule").at(-1).request.output_config).toBeUndefined();
  });
});

describe("when no model can check", () => {
  const DELAY = expect.stringContaining("longer than usual");
  const HANDOFF = expect.stringContaining("colleague");
  let isDown;

  async function adaInOutage(agent, ...steps) {
    const ada = await adaWith(wantsWrite, agent);
    isDown = true;
    desk.simulator.inject({ status: 529 }, { kind: "check", while: () => isDown });
    desk.script(...steps);
    await ada.sends("Hello.");
    return ada;
  }

  /** Lets time pass, and waits until the case has made every try that is due. */
  async function passes(ada, ms) {
    await desk.advance(ms);
    await expect
      .poll(async () => Date.parse((await ada.view()).outage?.retryAt) > desk.now(), { timeout: 10_000 })
      .toBe(true);
  }

  it("the reply waits, the customer is told, and it is sent when the outage passes", async () => {
    const ada = await adaInOutage({}, "Hello, Ada.");
    for (const ms of [0, ...times(7, () => MINUTE_MS)]) await passes(ada, ms);
    expect(await told(ada)).toEqual([DELAY]);
    expect((await desk.api("GET", "/health")).status).toBe(503);
    isDown = false;
    await desk.advance(MINUTE_MS);
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "Hello, Ada." });
    expect(callsOf(desk, "turn")).toHaveLength(1);
  });

  it("people are called in once, and the agent takes the case back only when a check is answered", async () => {
    const ada = await adaInOutage(
      { limits: { outageMs: MINUTE_MS }, delayMessage: false },
      "Hello.",
      "Sorry for the wait.",
    );
    for (const ms of [0, ...times(4, () => MINUTE_MS)]) await passes(ada, ms);
    expect((await ada.view()).handoff.reason).toBe("model_unavailable");
    expect(await ada.events("case.resumed")).toEqual([]);
    isDown = false;
    await desk.advance(MINUTE_MS);
    await expect.poll(() => told(ada)).toEqual([HANDOFF, "Sorry for the wait."]);
  });

  it("a handoff goes ahead with the standard line", async () => {
    const ada = await adaInOutage({}, call("hand_off", { reason: "She asked.", message: LIE }));
    expect((await ada.settled()).status).toBe("handed_off");
    expect(await told(ada)).toEqual([HANDOFF]);
  });

  it("tries that cost money end at the spending limit", async () => {
    const ada = await adaWith("I would rather not say.", { limits: { dollarsPerCase: 0.001 } });
    desk.script("Hello.");
    expect((await ada.says("Hello.")).status).toBe("handed_off");
    expect((await ada.view()).handoff.reason).toBe("spend_limit");
    expect(await told(ada)).toEqual([HANDOFF]);
  });
});
