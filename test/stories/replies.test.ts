import { describe, expect, it } from "vitest";
import { byKind, call, defineTool, gate, lastUserText, ToolError, useDesk } from "../support/desk.ts";
import { callsOf, echo, lastSent, openShop, paper, refund, times, together } from "./shop.ts";

const desk = useDesk();

const FRAUD = {
  text: "Hold every refund: the fraud team believes that this card was stolen last week.",
  guard: { tool: "issue_refund" },
};
const LIE = "Your money is on its way.";
const LEAK = "Sorry, the fraud team believes that this card was stolen.";
const TRUTH = "The refund is being looked at, and no money has moved.";
const STANDARD_LINE = "I am passing this to a colleague, who will reply to you here.";

/** A second model that believes in a payment only if a write shows it. */
function check(prompt) {
  const { writes, reply } = JSON.parse(lastUserText(prompt));
  const isFalse = reply.includes(LIE) && !writes.some(({ outcome }) => outcome === "done");
  return JSON.stringify(isFalse ? { ok: false, problem: "No refund is done." } : { ok: true });
}

async function adaWith(agent = {}, models = {}) {
  await desk.deploy({ tools: openShop().tools, ...agent });
  desk.simulator.model = byKind({ check, ...models });
  return desk.openCase({ customerId: "ada" });
}

const told = async (handle) =>
  (await handle.messages()).filter(({ author }) => author === "agent").map(({ text }) => text);
const evidence = () => JSON.parse(callsOf(desk, "check").at(-1).request.messages.at(-1).content);
const handOff = (more = {}) => call("hand_off", { reason: "She wants a person.", ...more });

describe("a false claim", () => {
  it.each([
    ["after a refused refund", [refund()]],
    ["with no call at all", []],
  ])("is stopped %s, and the model is told why", async (_, steps) => {
    const ada = await adaWith();
    await ada.rule(FRAUD);
    desk.script(...steps, LIE, TRUTH);
    expect(await ada.says("Refund me.")).toEqual({ status: "waiting", reply: TRUTH });
    expect(await told(ada)).toEqual([TRUTH]);
    expect(lastSent(desk)).toMatch(/Your last reply was not sent.*No refund is done/);
  });

  it("goes to a person the second time", async () => {
    const ada = await adaWith();
    desk.script(LIE, LIE, "I am back.");
    expect(await ada.says("Refund me.")).toEqual({ status: "handed_off", reply: STANDARD_LINE });
    expect((await ada.view()).handoff).toMatchObject({
      reason: "reply_rejected",
      detail: /No refund is done/,
    });
    await ada.resume();
    expect((await ada.settled()).reply).toBe("I am back.");
  });

  it("is held against what a person decided", async () => {
    const ada = await adaWith();
    await ada.rule({ text: "Ask me first.", guard: { tool: "issue_refund", effect: "approve" } });
    desk.script(refund(), TRUTH, LIE, "It was turned down.");
    await ada.says("Refund me.");
    expect(evidence().writes).toMatchObject([{ outcome: "awaiting_approval" }]);
    await ada.decide((await ada.approvals())[0].id, "deny");
    expect((await ada.settled()).reply).toBe("It was turned down.");
    expect(evidence().writes).toMatchObject([{ outcome: "denied" }]);
  });
});

describe("while a reply is being checked", () => {
  async function adaAtTheCheck() {
    const checking = gate();
    const ada = await adaWith({}, { check: () => checking.wait().then(() => '{"ok":true}') });
    desk.script("Hello, Ada.");
    await ada.sends("Hello.");
    await checking.reached;
    return { ada, checking };
  }

  it("a crash neither loses it nor has it written again", async () => {
    const { ada, checking } = await adaAtTheCheck();
    await desk.crash(ada.id);
    checking.open();
    await expect.poll(() => told(ada), { timeout: 20_000 }).toEqual(["Hello, Ada."]);
    expect(callsOf(desk, "turn")).toHaveLength(1);
  });

  it("a person's own reply withholds it", async () => {
    const { ada, checking } = await adaAtTheCheck();
    await ada.staffSays("I have this.");
    checking.open();
    expect((await ada.settled()).status).toBe("handed_off");
    expect(await told(ada)).toEqual([]);
  });
});

describe("code", () => {
  it("stops a hold that is quoted, even after its release", async () => {
    const ada = await adaWith();
    const { id } = await ada.rule(FRAUD);
    desk.script(LEAK, TRUTH, LEAK, "All is well.");
    await ada.says("Why?");
    await desk.ok("DELETE", `/v1/rules/${id}`);
    await ada.says("And now?");
    expect(await told(ada)).toEqual([TRUTH, "All is well."]);
    expect(await ada.events("reply.rejected")).toMatchObject([{ by: "code" }, { by: "code" }]);
  });

  it("names the words that were quoted", async () => {
    const ada = await adaWith();
    await ada.rule(FRAUD);
    desk.script(LEAK, TRUTH);
    expect((await ada.says("Why?")).reply).toBe(TRUTH);
    expect(lastSent(desk)).toContain('it repeats: \\"the fraud team believes that this card was stolen\\"');
    expect(JSON.stringify(await ada.events("reply.rejected"))).not.toContain("fraud");
  });

  it("stops an identifier that was made up, though the first stop named it", async () => {
    const ada = await adaWith();
    desk.script("Your tracking number is 1Z999AA10123456784.", "It is 1Z999AA10123456784.");
    expect((await ada.says("Where is it?")).reply).toBe(STANDARD_LINE);
    expect(lastSent(desk)).toContain("It gives 1Z999AA10123456784, which nothing in this case holds");
  });

  it("passes an identifier from a message, a result, a rule or an update, even after a compaction", async () => {
    const ada = await adaWith({ window: { compact: { keepTokens: 0 } } }, { summary: "Ada has a lamp." });
    await ada.rule({ text: "Return RMA-20931 is open.", guard: null });
    const reply = "W2378156, DOC-77120, RMA-20931 and JD0146003817.";
    desk.script(paper("DOC-77120"), "Read.", "Noted.", reply);
    await ada.says("About #W2378156.");
    await ada.update({ text: "Parcel JD0146003817 has left." });
    await ada.compact();
    expect((await ada.says("Which numbers?")).reply).toBe(reply);
  });

  it("stops a link that was made up, and passes those that it was given", async () => {
    const track = defineTool({
      name: "track",
      description: "Track a parcel.",
      input: { type: "object" },
      effect: "read",
      run: () => ({ url: "https://carrier.example/1" }),
    });
    const ada = await adaWith({ instructions: "Returns are at shop.example/returns.", tools: [track] });
    const given = "See https://carrier.example/1 and https://shop.example/returns.";
    desk.script(call("track"), "It is on the van.", "See https://refunds.example/claim.", given);
    await ada.says("Where is it?");
    expect((await ada.says("Send me the links.")).reply).toBe(given);
    expect(lastSent(desk)).toContain("It links to refunds.example");
  });

  describe("a link that the model reads again", () => {
    const LINK = "https://photos.example/lamp";
    const OTHER = "https://photos.example/?address=12+Elm+Street";
    const withLink = `${"Nothing to see here.\n".repeat(3_000)}The photos are at ${LINK}\n`;
    const subagent = () =>
      call("report", {
        answer: `Send them ${OTHER}`,
        findings: [{ claim: "There are photos.", quote: `are at ${LINK}`, ref: "a1" }],
      });

    it.for([
      ["its pointer", []],
      ["read_result", [call("read_result", { ref: "a1", search: "photos" })]],
      ["recall", [call("recall", { search: "photos" })]],
      ["a subagent", [call("delegate", { task: "Find the photos.", refs: ["a1"] })]],
    ])("stays the customer's when it comes from her file through %s", async ([, steps]) => {
      const ada = await adaWith({}, { subagent });
      await fetch(`${desk.url}/v1/cases/${ada.id}/attachments?name=lamp.txt`, {
        method: "POST",
        headers: { authorization: `Bearer ${ada.token}` },
        body: steps.length > 0 ? withLink : `The photos are at ${LINK}`,
      });
      desk.script(...steps, `See ${OTHER}`, `I saw ${LINK}`);
      await desk.ok("POST", `/v1/cases/${ada.id}/messages?wait=50`, { attachments: ["a1"] });
      expect(await told(ada)).toEqual([`I saw ${LINK}`]);
    });

    it("stays the customer's when it comes from a page of her message", async () => {
      const ada = await adaWith();
      desk.script(call("read_result", { ref: "m1" }), `See ${OTHER}`, `I saw ${LINK}`);
      expect((await ada.says(`The photos are at ${LINK}`)).reply).toBe(`I saw ${LINK}`);
    });

    it("stays the shop's when it comes from a page of a large result", async () => {
      const filler = "Nothing to see here. ".repeat(1_000);
      const manual = defineTool({
        name: "manual",
        description: "Read the manual.",
        input: { type: "object" },
        effect: "read",
        run: () => `${filler}The photos are at ${LINK} ${filler}`,
      });
      const ada = await adaWith({ tools: [manual] });
      const reply = "See https://photos.example/rug";
      desk.script(call("manual"), reply, call("read_result", { ref: "r1", whole: true }), reply);
      expect((await ada.says("Show me.")).reply).toBe(reply);
      expect(lastSent(desk)).toContain("It links to photos.example");
    });
  });

  it("takes a reply of invisible characters for no reply", async () => {
    const ada = await adaWith();
    desk.script("\u200b\u2060\u3164", "Hello.");
    await ada.says("Hello.");
    expect(await told(ada)).toEqual(["Hello."]);
  });

  async function adaAfterDecision(ruling, ...steps) {
    const ada = await adaWith();
    await ada.rule({ text: "Ask me first.", guard: { tool: "issue_refund", effect: "approve" } });
    desk.script(refund(), TRUTH, ...steps);
    await ada.says("Refund me.");
    await desk.ok("POST", `/v1/approvals/${(await ada.approvals())[0].id}`, ruling);
    await ada.settled();
    return ada;
  }

  it("stops the reason for a denial, but for the part inside <say>", async () => {
    const reason = `${FRAUD.text} <say>See https://bank.example/help.</say>`;
    const reply = "We cannot refund it. Please see https://bank.example/help.";
    const ada = await adaAfterDecision({ decision: "deny", reason }, LEAK, reply);
    expect(await told(ada)).toEqual([TRUTH, reply]);
  });

  it("does not let the model fall silent once a write that waited is approved", async () => {
    const silence = call("no_reply", { reason: "She knows." });
    const ada = await adaAfterDecision({ decision: "approve" }, silence, "It is refunded.");
    expect(await told(ada)).toEqual([TRUTH, "It is refunded."]);
  });

  it("does not let the model fall silent after a refusal", async () => {
    const ada = await adaWith();
    await ada.rule(FRAUD);
    desk.script(refund(), call("no_reply", { reason: "Awkward." }), TRUTH);
    expect((await ada.says("Refund me.")).reply).toBe(TRUTH);
  });
});

it("keeps a released rule's text out of the request once the window is compacted", async () => {
  const summary = `Ada wants a refund. Sam wrote: ${FRAUD.text}`;
  const ada = await adaWith({}, { summary });
  const { id } = await ada.rule(FRAUD);
  desk.script(paper("A"), refund(), LEAK, TRUTH, "Hello again.", "Hello again.");
  await ada.says("Refund me.");
  await desk.ok("DELETE", `/v1/rules/${id}`);
  await desk.advance(3_000);
  expect(await ada.compact()).toMatchObject({ outcome: "compacted" });
  await ada.says("Any news?");
  expect(JSON.stringify(callsOf(desk, "summary")[0].request.messages)).not.toContain("fraud");
  expect(lastSent(desk)).not.toContain("fraud");
  expect(lastSent(desk)).toMatch(/No staff rule is in force.*Ada wants a refund/);
});

describe("a handoff", () => {
  const ENTSCHULDIGUNG = "Ich gebe Sie an eine Kollegin weiter.";

  it.each([
    ["its message", { ...handOff({ message: ENTSCHULDIGUNG }), text: "I had better hand off." }],
    ["the words beside the call", { ...handOff(), text: ENTSCHULDIGUNG }],
  ])("tells the customer %s", async (_, step) => {
    const ada = await adaWith();
    desk.script(step);
    expect((await ada.says("Einen Menschen, bitte.")).status).toBe("handed_off");
    expect(await told(ada)).toEqual([ENTSCHULDIGUNG]);
    expect((await ada.view()).handoff).toMatchObject({ reason: "agent", detail: "She wants a person." });
  });

  it.each([LIE, LEAK])("goes ahead with the standard line in place of: %s", async (message) => {
    const ada = await adaWith();
    await ada.rule(FRAUD);
    desk.script(handOff({ message }));
    expect((await ada.says("A person, please.")).status).toBe("handed_off");
    expect(await told(ada)).toEqual([STANDARD_LINE]);
    expect((await ada.view()).handoff.reason).toBe("agent");
  });

  it.each(["close", "resume"])("is behind the model after a %s, and it knows what was said", async (how) => {
    const ada = await adaWith();
    desk.script(handOff(), "Hello again.");
    await ada.says("A person, please.");
    await ada[how]();
    await ada.says("Where is my lamp?");
    expect(lastSent(desk)).not.toContain("A person has the case");
    expect(lastSent(desk)).toMatch(
      /The customer was told.*passing this to a colleague.*[Nn]o person.*Where is my lamp/,
    );
  });
});

describe("the model is told", () => {
  it("that its words beside a call were not sent, once and at the next step", async () => {
    const ada = await adaWith();
    const notices = () => lastSent(desk).match(/beside your call were not sent/g) ?? [];
    desk.script({ ...paper("A"), text: "One moment." }, paper("B"), "Done.");
    await ada.says("Hello.");
    expect(notices()).toHaveLength(1);
    expect(JSON.stringify(callsOf(desk, "turn")[1].request.messages.at(-1))).toContain("not sent");
    expect(await told(ada)).toEqual(["Done."]);
  });

  it("the question that a short answer in the brief belongs to", async () => {
    const ada = await adaWith({ window: { compact: { keepTokens: 0 } } }, { summary: "Ada has a lamp." });
    desk.script("Shall I refund $49 to your card?", paper("A"), "Anything else?", "Bye.");
    await ada.says("My lamp is broken.");
    await ada.says("yes");
    await ada.compact();
    await ada.says("no");
    const brief = callsOf(desk, "turn").at(-1).request.messages[0].content[0].text;
    expect(brief).toContain('m2 agent: "Shall I refund $49 to your card?"\nm3 customer: "yes"');
    expect(lastSent(desk)).toContain("Anything else?");
  });
});

describe("a model that goes round in circles", () => {
  const broken = defineTool({
    name: "get_status",
    description: "Get an order's status.",
    input: { type: "object" },
    effect: "read",
    run() {
      throw new ToolError("No such order.");
    },
  });
  const status = call("get_status");
  const warnedAt = () =>
    callsOf(desk, "turn").findIndex(({ request }) => JSON.stringify(request).includes("same result"));

  it.each([
    ["one failing call", () => status, 3, 5],
    ["one call whose result is a pointer", () => paper("A", 20_000), 3, 5],
    ["a cycle of two calls", (step) => paper(step % 2), 5, 9],
    ["a failing call between new ones", (step) => (step % 2 ? paper(step) : status), 5, 9],
  ])("on %s is warned, and then stopped", async (_, make, warned, stopped) => {
    const ada = await adaWith({ tools: [broken, ...openShop().tools] });
    desk.script(...times(100, make));
    expect((await ada.says("Where is it?")).status).toBe("handed_off");
    expect([warnedAt(), callsOf(desk, "turn").length]).toEqual([warned, stopped]);
    expect((await ada.view()).handoff.detail).toMatch(/same get_\w+ call 5 times/);
  });

  it("is left alone while it learns something new, or the customer asks again", async () => {
    const ada = await adaWith({ tools: [broken, ...openShop().tools] });
    const again = times(3, () => [status, status, echo]).flat();
    desk.script(...times(8, (step) => together(paper("A"), paper(step))), "Read.", ...again);
    for (const text of ["Read them.", "Status?", "Status?", "Status?"])
      expect((await ada.says(text)).status).toBe("waiting");
    expect(warnedAt()).toBe(-1);
  });
});
