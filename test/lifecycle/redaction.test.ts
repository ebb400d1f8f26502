import { beforeEach, describe, expect, it } from "vitest";
import { z } from "zod";
import { createClient } from "../../src/client/index.ts";
import { Post } from "../channels/loopback/post.ts";
import { ask, byKind, type CaseHandle, call, gate, textOf, useDesk } from "../support/desk.ts";
import { placesWith } from "./storage.ts";
import { DAY_MS, MINUTE_MS, photo, reaches, repliesTo, rests, talks, tool } from "./support.ts";

const desk = useDesk();
const post = new Post(desk);

/** JSON escapes it, and the search indexes split it and stem its parts. */
const SECRET = 'Zorbling"Quaxes\\77';
const ANY_PART = /zorbl|quax/i;

let paid: unknown[];
const pay = (input: unknown) => `Paid as number ${paid.push(input)}.`;
const order = z.object({ order_id: z.string(), amount_cents: z.number(), memo: z.string().optional() });
const tools = [
  tool("history", () => ({ logins: Array(2_000).fill({ place: "at home" }), password: SECRET })),
  tool("refund", pay, { effect: "write", input: order }),
  tool("reset", pay, { effect: "write", guard: () => ask("A person resets a password.") }),
];
beforeEach(() => {
  paid = [];
  return desk.deploy({ tools });
});

const refund = (order_id: string, amount_cents = 4_900, memo?: string) =>
  call("refund", { order_id, amount_cents, memo });
const tryToRedact = async ({ id }: { id: string }, body: object) =>
  desk.api("POST", `/v1/cases/${id}/redactions`, body, { token: await desk.supervisorToken() });
const erase = ({ id }: { id: string }) => desk.ok("DELETE", `/v1/cases/${id}`);
const upload = async ({ id }: CaseHandle, name: string, bytes: Uint8Array): Promise<string> =>
  (
    await desk.ok("POST", `/v1/cases/${id}/attachments?name=${name}`, bytes, {
      headers: { "Idempotency-Key": name },
    })
  ).ref;

async function redact(ada: CaseHandle, body: object = { text: SECRET }) {
  const answer = await tryToRedact(ada, body);
  expect(answer.status).toBe(200);
  return answer.body;
}

/** The agent answers, the simulator takes the request, and then nothing holds the words. */
async function carriesOnWithout(words: RegExp, ...cases: CaseHandle[]) {
  for (const each of cases) {
    await each.settled();
    each.script((prompt) => {
      expect(JSON.stringify(prompt.request)).not.toMatch(words);
      return "I am still here.";
    });
    expect((await each.says("Are you there?")).reply).toBe("I am still here.");
    await rests(desk, each);
  }
  expect(await placesWith(desk, words, ...cases)).toEqual([]);
}

describe("redacting words", () => {
  it.each([
    ["our own summary", {}],
    ["the API's summary", { native: { compact: "on_demand" } }],
  ])("leaves them in no store, after %s", async (_, window) => {
    await desk.deploy({ tools, window });
    const summary = `Ada gave her password, ${SECRET}.`;
    desk.simulator.model = byKind({
      summary,
      compaction: summary,
      turn: "I see.",
      rule: { stopReason: "refusal" },
    });
    const ada = await desk.openCase({ customerId: "ada", metadata: { typed: SECRET } });
    const file = await upload(ada, "login.txt", Buffer.from(`password=${encodeURIComponent(SECRET)}`));
    const calls = [
      { name: "history", input: { password: SECRET } },
      { name: "write_note", input: { key: SECRET, text: `Uses ${SECRET}`, scope: "customer" } },
      { name: "refund", input: { order_id: "4417", amount_cents: 900, memo: `${"x".repeat(135)}${SECRET}` } },
      { name: "recall", input: { search: "password" } },
    ];
    ada.script(
      { calls, content: [{ type: "thinking", thinking: `So it is ${SECRET}.` }] },
      "Please change it.",
    );
    // The case's subject is its first 120 characters, which end inside the secret.
    const text = `${"Well. ".repeat(18)}${SECRET} is my password.`;
    await desk.ok("POST", `/v1/cases/${ada.id}/messages?wait=30`, { text, attachments: [file] });
    await ada.rule({ text: `Never repeat ${SECRET.toUpperCase()}.`, guard: null });
    desk.simulator.model = byKind({ summary, compaction: summary, turn: "I see." });
    await talks(ada, 6);
    expect(await ada.compact()).toMatchObject({ outcome: "compacted" });
    await ada.handOff();
    await ada.resume();
    const later = await desk.openCase({ customerId: "ada" });
    await later.says("Hello again.");
    await rests(desk, ada);
    expect(await placesWith(desk, ANY_PART, ada, later)).toEqual(
      expect.arrayContaining([
        ...["cases", "case_words", "notes", "claims", "rules", "rule_changes"].map((table) => `d1 ${table}`),
        ...["events", "snapshots", "marks", "recall_terms_data"].map((table) => `case ${table}`),
        expect.stringMatching(/^r2 .*\/r1\./),
        `api /v1/cases/${later.id}/window`,
      ]),
    );

    expect(await redact(ada)).toMatchObject({ blobs: 2, rows: 4 });
    expect(await placesWith(desk, ANY_PART, ada, later)).toEqual([]);
    expect(await ada.events("case.redacted")).toMatchObject([{ by: "Sam" }]);
    expect((await ada.messages())[0].text).toContain("Well. [redacted] is my password.");
    expect(await desk.list("/v1/cases?search=password")).toMatchObject([{ id: ada.id }]);
    ada.script(call("recall", { search: "password" }), "Found.");
    await ada.says("What did I say?");
    expect(JSON.stringify((await ada.events("tool.answered")).at(-1))).toContain("is my password");
    await carriesOnWithout(ANY_PART, ada, later);
  });

  it("leaves them in no gap, suggestion or subagent's transcript", async () => {
    await desk.deploy({ tools, knowledge: true });
    await desk.ok("PUT", "/v1/articles/returns", { title: "Returns", body: "You have 30 days." });
    const suggestion = { question: "Zorbling", title: "Zorbling", text: "We wrap any Zorbling." };
    desk.simulator.model = byKind({
      suggestion: JSON.stringify({ suggestion }),
      subagent: "No Zorbling found.",
    });
    const ada = await desk.openCase();
    ada.script(
      call("delegate", { task: "Find Zorbling." }),
      call("search_articles", { search: "Zorbling" }),
      "No idea.",
    );
    await ada.says("Do you wrap a Zorbling?");
    await ada.staffSays("We wrap any Zorbling.");
    await expect.poll(() => desk.list("/v1/suggestions")).toHaveLength(1);
    await rests(desk, ada);
    expect((await placesWith(desk, ANY_PART, ada)).join()).toMatch(/article_gaps.*r1t.*library proposals/);
    await redact(ada, { text: "zorbling" });
    expect(await placesWith(desk, ANY_PART, ada)).toEqual([]);
    expect(await desk.list("/v1/article-gaps")).toMatchObject([{ question: "Do you wrap a [redacted]?" }]);
  });

  it("leaves the log's structure alone, though it holds the same words", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(refund("4417"), call("reset"), "One is done, and one waits.", "I am back.");
    await ada.says("I am a customer in a message: refund, tool_use, done, approval, caseboard, waiting.");
    await ada.handOff();
    await ada.resume();
    await ada.settled();
    const outline = async () =>
      (await ada.events()).map(({ type, ref, tool, outcome, status, author, decision }) =>
        [type, ref, tool, outcome, status, author, decision].join(),
      );
    const before = await outline();
    const words =
      "ada customer message refund tool_use done approval caseboard waiting staff text redacted toolu";
    for (const text of words.split(" ")) await redact(ada, { text });
    expect((await outline()).slice(0, before.length)).toEqual(before);
    expect((await ada.messages())[0].text).not.toMatch(/refund|customer|caseboard/);
    expect(await ada.events("case.handed_off")).toMatchObject([{ reason: "staff" }]);
    await carriesOnWithout(/I am a customer/, ada);
  });

  it.each([
    ["in the log", 3],
    ["in R2", 3_000],
  ])("leaves JSON %s fit for a query, when they are a number in it", async (_, length) => {
    const rows = Array.from({ length }, (_, at) => ({ cents: 100, pin: [48213, -9482137.5][at] ?? 1 }));
    await desk.deploy({ tools: [tool("logins", () => ({ rows, note: 'A "pin":48213, twice.' }))] });
    const ada = await desk.openCase();
    ada.script(call("logins"), "I see.");
    await ada.says("Look.");
    await redact(ada, { text: "48213" });

    ada.script(call("read_result", { ref: "r1", query: "{total: sum(rows[].cents)}" }), "Found.");
    await ada.says("How much?");
    expect((await ada.events("tool.answered")).at(-1)).toMatchObject({
      outcome: "done",
      content: [{ text: expect.stringMatching(new RegExp(`total\\W+${100 * length}\\b`)) }],
    });
    expect(await placesWith(desk, /(pin\W+|-9)48213/, ada)).toEqual([]);
  });

  it("is for supervisors, and refuses what it cannot follow", async () => {
    const ada = await desk.openCase({ message: "Hello." });
    const { token } = await desk.ok("POST", "/v1/tokens", { role: "staff", name: "Kim" });
    for (const each of [token, ada.token])
      expect(
        (await desk.api("POST", `/v1/cases/${ada.id}/redactions`, { ref: "m1" }, { token: each })).status,
      ).toBe(403);
    for (const body of [{}, { text: " a b " }, { text: "Hello", ref: "m1" }])
      expect((await tryToRedact(ada, body)).status).toBe(422);
    expect((await tryToRedact(ada, { ref: "m9" })).status).toBe(404);
    expect(await redact(ada)).toEqual({ events: 0, blobs: 0, rows: 0 });
    expect(await ada.events("case.redacted")).toEqual([]);
  });

  it("takes them off a screen that is open", async () => {
    const ada = await desk.openCase();
    await ada.says(`It is ${SECRET}`);
    let shown: string[] = [];
    const stop = createClient({ url: desk.url, token: ada.token })
      .case(ada.id)
      .watch(({ messages }) => {
        shown = messages.map(({ text }) => text);
      });
    await expect.poll(() => shown).toEqual([`It is ${SECRET}`, expect.any(String)]);
    await redact(ada);
    await expect.poll(() => shown).toEqual(["It is [redacted]", expect.any(String)]);
    stop();
  });
});

describe("redacting a message or a file", () => {
  it("takes its files, the pages that were read of them and the summary, and leaves the same greeting elsewhere", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    const lines = Array.from({ length: 3_000 }, (_, line) => `Line ${line} of Zorbling's diary.`).join("\n");
    const attachments = [
      await upload(ada, "quaxes.txt", Buffer.from(lines)),
      await upload(ada, "quaxes.png", photo()),
    ];
    ada.script(call("read_result", { ref: "a1", search: "Line 1500" }), "Hi, thank you.");
    await desk.ok("POST", `/v1/cases/${ada.id}/messages?wait=30`, { text: "Hi", attachments });
    desk.simulator.model = byKind({ summary: "She sent the diary of one Zorbling.", turn: "I see." });
    await talks(ada, 6);
    await ada.compact();

    expect(await redact(ada, { ref: "m1" })).toMatchObject({ blobs: 2 });
    expect((await ada.messages()).slice(0, 2)).toMatchObject([
      { text: "[redacted]" },
      { text: "Hi, thank you." },
    ]);
    expect((await desk.blobs.list()).objects).toEqual([]);
    expect((await desk.api("GET", `/v1/cases/${ada.id}/attachments/a2`)).status).toBe(410);
    await carriesOnWithout(ANY_PART, ada);
  });

  it("takes a photo out of the window, and keeps the words beside it", async () => {
    const ada = await desk.openCase();
    const attachments = [await upload(ada, "passport.png", photo())];
    await desk.ok("POST", `/v1/cases/${ada.id}/messages?wait=30`, { text: "Here is my lamp.", attachments });
    await redact(ada, { ref: "a1" });
    expect((await ada.messages())[0]).toMatchObject({ text: "Here is my lamp.", attachments: [] });
    await carriesOnWithout(/passport|image\/png/, ada);
  });

  it("takes a long message that the model saw only the ends of", async () => {
    const ada = await desk.openCase();
    await ada.says(Array.from({ length: 5_000 }, (_, line) => `Zorbling ${line}`).join("\n"));
    await ada.handOff();
    await ada.resume();
    await redact(ada, { ref: "m1" });
    await carriesOnWithout(ANY_PART, ada);
  });
});

describe("a redaction in the middle of", () => {
  it.each(["a model call", "a tool's call", "a summary"])(
    "%s leaves nothing for it to bring back",
    async (what) => {
      const late = gate();
      const slowly = () => late.wait().then(() => `It is ${SECRET}.`);
      await desk.deploy({ tools: [tool("slow", slowly)] });
      const ada = await desk.openCase({ customerId: "ada" });
      await ada.says(`It is ${SECRET}.`);
      if (what === "a summary") {
        await talks(ada, 4);
        desk.simulator.model = byKind({
          summary: (prompt) => (ANY_PART.test(textOf(prompt)) ? slowly() : "Late."),
        });
        void ada.compact();
      } else {
        ada.script(what === "a model call" ? slowly : call("slow"), "Where was I?");
        await ada.sends("Go on.");
      }
      await late.reached;
      await redact(ada);
      late.open();
      await carriesOnWithout(ANY_PART, ada);
    },
  );

  it("a write lets it run once, with the input that it began with", async () => {
    const late = gate();
    await desk.deploy({
      tools: [tool("reset", (input) => late.wait().then(() => pay(input)), { effect: "write" })],
    });
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(call("reset", { password: SECRET }), "Done.");
    await ada.sends(`Make it ${SECRET}.`);
    await late.reached;
    const redacting = redact(ada);
    await expect
      .poll(() => desk.sql(ada.id, "SELECT name FROM jobs WHERE name = 'redaction'"))
      .toHaveLength(1);
    late.open();
    await redacting;
    expect(paid).toEqual([{ password: SECRET }]);
    await carriesOnWithout(ANY_PART, ada);
  });

  it("a rule's proposal discards it, since it was made from the old words", async () => {
    const late = gate();
    const proposed = JSON.stringify({ tellCustomer: SECRET });
    desk.simulator.model = byKind({ rule: () => late.wait().then(() => proposed), turn: "I see." });
    const ada = await desk.openCase({ customerId: "ada" });
    await ada.rule({ text: `No refunds while they use ${SECRET}.` });
    await late.reached;
    await redact(ada);
    late.open();
    await expect.poll(() => ada.events("model.spent")).not.toEqual([]);
    expect(await desk.list("/v1/rules")).toMatchObject([{ version: 2, proposal: { state: "pending" } }]);
    await carriesOnWithout(ANY_PART, ada);
  });

  it.each(["an outage", "a crash"])("%s finishes by itself", async (what) => {
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(call("history"), call("write_note", { key: "login", text: SECRET }), "Noted.");
    await ada.says(`It is ${SECRET}.`);
    await desk.meter();
    await (what === "an outage"
      ? desk.fail("d1", { matching: /"notes"/ })
      : desk.fail("r2", { matching: /^put/, stalls: true, times: 1 }));
    const cutShort = tryToRedact(ada, { text: SECRET });
    if (what === "a crash") await reaches(desk, /^r2 put/).then(() => desk.crash(ada.id));
    expect((await cutShort).status).toBe(503);
    expect((await ada.messages())[0].text).toBe("It is [redacted].");
    await desk.mend();
    await desk.advance(MINUTE_MS);
    await carriesOnWithout(ANY_PART, ada);
  });
});

describe("what waits for a person", () => {
  it("is cancelled if it holds the words, since it could not run as it was shown", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(
      call("reset", { password: SECRET }),
      call("reset", { password: "other" }),
      "Both wait.",
      "The first is off.",
    );
    await ada.says("Reset my two passwords.");
    await redact(ada);
    expect((await ada.settled()).reply).toBe("The first is off.");
    expect(await ada.approvals()).toMatchObject([{ input: { password: "other" } }]);
    await expect(ada.decide("p1", "approve")).rejects.toThrow(/409/);
    expect(paid).toEqual([]);
  });

  it("does not run with other words, if it was approved and is waiting for D1", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(call("reset", { password: SECRET }), "That waits.", "It is off.");
    await ada.says("Reset my password.");
    await rests(desk, ada);
    await desk.fail("d1", { matching: /insert into "claims"/ });
    await ada.decide("p1", "approve");
    await expect.poll(() => ada.events("write.postponed")).not.toEqual([]);
    await redact(ada);
    await desk.mend();
    await desk.advance(MINUTE_MS);
    expect((await ada.settled()).reply).toBe("It is off.");
    expect(paid).toEqual([]);
    await carriesOnWithout(ANY_PART, ada);
  });

  it("is written again, if it is a draft", async () => {
    const ada = await desk.openCase({ mode: "draft" });
    ada.script("So your word is Zorbling.", "Please change your word.");
    await ada.says("My word is Zorbling.");
    await redact(ada, { text: "zorbling" });
    await ada.settled();
    expect(await ada.approvals()).toMatchObject([{ text: "Please change your word." }]);
  });
});

describe("what protects the shop", () => {
  it("still holds a write when its rule named the words", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    const guard = { tool: "refund", where: { order_id: "Zorbling" } };
    await ada.rule({ text: "Do not refund Zorbling.", guard });
    await redact(ada, { text: "Zorbling" });
    expect(await placesWith(desk, /zorbl/i, ada)).toEqual([]);
    ada.script(refund("Zorbling"), "I cannot.");
    await ada.says("Refund me.");
    expect(await ada.events("tool.answered")).toMatchObject([{ outcome: "refused" }]);
  });

  const WAYS = {
    "a redaction": (ada: CaseHandle) => redact(ada, { text: "4417" }),
    "the case's erasure": erase,
    "the customer's erasure": () => desk.ok("DELETE", "/v1/customers/ada"),
  };

  it.each(Object.entries(WAYS))("outlasts %s: a repeat asks, and a total counts", async (_, remove) => {
    const total = { of: "amount_cents", gt: 6_000, per: "customer", hours: 48 };
    await desk.ok("POST", "/v1/rules", {
      text: "€60 at most.",
      scope: "all",
      guard: { tool: "refund", total },
    });
    const first = await desk.openCase({ customerId: "ada" });
    first.script(refund("4417", 2_500), "Done.");
    await first.says("Refund me.");
    await remove(first);
    expect(await placesWith(desk, /\b4417\b/, first)).toEqual([]);

    const second = await desk.openCase({ customerId: "ada" });
    second.script(refund("4417", 2_500), refund("5208", 4_900), refund("6001", 1_000), "That is all.");
    await second.says("Refund me.");
    expect((await second.events("tool.answered")).map(({ outcome }) => outcome)).toEqual([
      "awaiting_approval",
      "refused",
      "done",
    ]);
  });

  it("goes once it no longer counts", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(refund("4417"), "Done.");
    await ada.says("Refund me.");
    await erase(ada);
    expect(await placesWith(desk, /\bada\b/, ada)).toEqual([]);
    expect(await placesWith(desk, /\b4900\b/, ada)).toContain("d1 claims");
    await desk.advance(32 * DAY_MS);
    await desk.cron();
    expect(await placesWith(desk, /\b4900\b/, ada)).toEqual([]);
  });
});

describe("an erased case", () => {
  it("leaves nothing in the customer's later cases, which keep their own words", async () => {
    const first = await desk.openCase({ customerId: "ada" });
    const note = call("write_note", { key: "pet", text: "Has a dog, Quaxes.", scope: "customer" });
    first.script(refund("4417", 900, "For Quaxes"), call("reset"), note, "That waits.", "It was denied.");
    await first.says("Zorbling broke it.");
    await first.decide("p1", "deny", { reason: "Zorbling again." });
    await first.settled();
    await rests(desk, first);
    const later = await desk.openCase({ customerId: "ada" });
    later.script(call("read_notes"), call("reset"), "That waits.");
    await later.says("My lamp is dim.");
    expect((await later.approvals())[0].reason).toContain("Zorbling again.");

    await erase(first);
    expect(await repliesTo(later)).toEqual(["That waits."]);
    expect(await later.approvals()).toMatchObject([{ reason: expect.stringContaining("A person denied") }]);
    await carriesOnWithout(ANY_PART, later);
  });

  it("leaves no denial's reason in a stranger's case that asked for the same write", async () => {
    await desk.deploy({
      tools: [tool("reset", pay, { effect: "write", key: () => "lamp", guard: () => ask("Check.") })],
    });
    const [ada, stranger] = [await desk.openCase({ customerId: "ada" }), await desk.openCase()];
    for (const each of [ada, stranger]) each.script(call("reset"), "That waits.", "It was denied.");
    await ada.says("Reset it.");
    await ada.decide("p1", "deny", { reason: "Zorbling again." });
    await stranger.says("Reset it.");
    expect(await stranger.approvals()).toMatchObject([{ history: [{ reason: "Zorbling again." }] }]);
    await desk.ok("DELETE", "/v1/customers/ada");
    expect(await placesWith(desk, ANY_PART, ada, stranger)).toEqual([]);
  });
});

describe("a customer who also wrote by mail", () => {
  async function threeMails() {
    await desk.deploy({ tools, channels: [{ email: post.options() }] });
    await post.delivers("My lamp is broken.");
    await post.delivers("And my table.", { headers: { From: "Ada+shop@Example.com", Subject: "Table" } });
    await post.delivers("Ask ada@example.com.", {
      headers: { From: "ben@example.com", Subject: "From Ben" },
    });
    await expect.poll(() => post.sent).toHaveLength(3);
    await expect.poll(() => desk.list("/v1/cases?status=waiting")).toHaveLength(3);
  }

  it.each(["ada?addresses=ADA@example.com,old@example.com", "ada@example.com"])(
    "is erased as %s",
    async (path) => {
      await threeMails();
      expect(await desk.ok("DELETE", `/v1/customers/${path}`)).toMatchObject({ cases: 2 });
      expect(await desk.list("/v1/cases")).toMatchObject([{ subject: "From Ben" }]);
    },
  );

  it("is handed what was said in all their cases, and nothing that was for staff", async () => {
    await threeMails();
    const ada = await desk.openCase({ customerId: "ada", metadata: { risk: "Zorbling" } });
    await ada.rule({ text: "Zorbling is suspected.", guard: null });
    await upload(ada, "unsent.txt", Buffer.from("Quaxes"));
    const attachments = [await upload(ada, "lamp.png", photo())];
    ada.script(call("history"), call("write_note", { key: "risk", text: "Zorbling" }), "Thank you.");
    await desk.ok("POST", `/v1/cases/${ada.id}/messages?wait=30`, { text: "Look.", attachments });

    const exported = await desk.ok("GET", "/v1/customers/ada/export?addresses=ada@example.com");
    expect(exported.cases.map(({ subject }) => subject)).toEqual(["Broken lamp", "Table", "Look."]);
    expect(exported.cases[2].messages).toMatchObject([
      { author: "customer", files: [{ name: "lamp.png", base64: Buffer.from(photo()).toString("base64") }] },
      { author: "agent", text: "Thank you." },
    ]);
    expect(JSON.stringify(exported)).not.toMatch(ANY_PART);
  });
});
