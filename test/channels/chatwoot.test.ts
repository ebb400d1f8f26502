import { beforeEach, describe, expect, it } from "vitest";
import { z } from "zod";
import { byKind, call, defineTool, gate, lastUserText } from "../support/desk.ts";
import { Chatwoot } from "./loopback/chatwoot.ts";
import { PHOTO } from "./loopback/server.ts";
import { useDeskWith } from "./stories.ts";

const chatwoot = new Chatwoot();
const storage = new Chatwoot();
const { desk, caseOf, rules, asTimePasses } = useDeskWith([chatwoot, storage]);

const refund = defineTool({
  name: "refund",
  description: "Refund an order.",
  input: z.object({ order_id: z.string() }),
  effect: "write",
  run: () => "Refunded.",
});
const deploy = (options?: object, agent?: object) =>
  desk.deploy({ tools: [refund], channels: [{ chatwoot: chatwoot.options(options) }], ...agent });
const AUTOMATIC = { content_attributes: { email: { auto_reply: true } } };
const POST_MESSAGE = /POST .*messages/;

beforeEach(() => deploy());

/** A conversation in which the agent has answered once. */
async function underWay() {
  desk.script("How can I help?");
  const ada = await caseOf(chatwoot.customerWrites("Hello"));
  await expect.poll(chatwoot.replies).toEqual(["How can I help?"]);
  await chatwoot.quiet();
  return ada;
}

describe("a customer's message", () => {
  it("is stored and acknowledged while the model is still thinking", async () => {
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => "I am sorry about the lamp."));
    const ada = await caseOf(chatwoot.customerWrites("Order 4417 arrived cracked."));
    await thinking.reached;
    expect(await ada.messages()).toMatchObject([{ author: "customer", text: "Order 4417 arrived cracked." }]);
    thinking.open();
    await expect.poll(chatwoot.replies).toEqual(["I am sorry about the lamp."]);
  });

  it("gets one turn and one reply when it comes three times at once, under different delivery ids", async () => {
    desk.script("How can I help?");
    const event = chatwoot.message("Hello");
    const [ada] = await Promise.all([1, 2, 3].map(() => caseOf(chatwoot.deliver(event))));
    await expect.poll(chatwoot.replies).toEqual(["How can I help?"]);
    await chatwoot.quiet();
    expect(await ada.messages()).toMatchObject([{ author: "customer" }, { author: "agent" }]);
    expect(await ada.view()).toMatchObject({ status: "waiting", steps: 1, customerId: null });
  });

  it("starts a new case if it was written after the last one was erased, and not if it is a retry", async () => {
    desk.script("How can I help?");
    const event = chatwoot.message("Hello");
    const erased = await caseOf(chatwoot.deliver(event));
    await expect.poll(chatwoot.replies).toHaveLength(1);
    await chatwoot.quiet();
    await desk.ok("DELETE", `/v1/cases/${erased.id}`);

    desk.script("Welcome back.");
    const later = new Date(desk.now() + 600_000).toISOString();
    const ada = await caseOf(chatwoot.customerWrites("It is me again.", { created_at: later }));
    expect(await chatwoot.deliver(event)).toEqual({ status: 200, body: { caseId: null } });
    await expect.poll(chatwoot.replies).toEqual(["How can I help?", "Welcome back."]);
    expect(await ada.messages()).toMatchObject([{ text: "It is me again." }, { text: "Welcome back." }]);
  });

  it.each([
    [" ada ", "ada"],
    [{ id: "ada" }, null],
    ["undefined", null],
  ])(
    "takes from the lookup only an id that a rule or an erasure could name (%#)",
    async (found, customerId) => {
      await deploy({ customer: () => found });
      const ada = await caseOf(chatwoot.customerWrites("Hello"));
      await expect.poll(chatwoot.replies).toHaveLength(1);
      expect(await ada.view()).toMatchObject({ customerId });
    },
  );

  it("is refused with the wrong secret, or an old timestamp", async () => {
    const event = chatwoot.message("Hello");
    expect(await chatwoot.deliver(event, { secret: "bot-token" })).toMatchObject({ status: 401 });
    expect(await chatwoot.deliver(event, { at: Date.now() - 600_000 })).toMatchObject({ status: 401 });
    expect(await desk.list("/v1/cases")).toEqual([]);
  });

  it("is not a greeting, a campaign or another account's", async () => {
    const answers = await Promise.all([
      chatwoot.customerWrites("Welcome!", { message_type: "template", sender: null }),
      chatwoot.personWrites("Ten percent off!", { additional_attributes: { campaign_id: 3 } }),
      chatwoot.deliver({ ...chatwoot.message("Hello"), account: { id: 2 } }),
      chatwoot.deliver({ ...chatwoot.message("Hello"), event: "message_updated" }),
    ]);
    expect(answers).toEqual(Array(4).fill({ status: 200, body: { caseId: null } }));
  });

  it("goes to people unanswered when it is automatic mail that opens a conversation", async () => {
    const form = await caseOf(chatwoot.customerWrites("From the contact form: help!", AUTOMATIC));
    await expect.poll(() => chatwoot.status).toBe("open");
    expect(await form.view()).toMatchObject({ steps: 0, handoff: { reason: "automatic_mail" } });
    expect(chatwoot.replies()).toEqual([]);
  });

  it("is set aside when it is an out-of-office answer", async () => {
    const ada = await underWay();
    await chatwoot.customerWrites("I am away.", AUTOMATIC);
    expect(await ada.events("message.set_aside")).toMatchObject([{ text: "I am away." }]);
    expect(await ada.view()).toMatchObject({ steps: 1, status: "waiting" });
  });

  it("is refused, and not dropped in silence, when its type is unknown", async () => {
    expect(await chatwoot.customerWrites("Hello", { message_type: "inbound" })).toMatchObject({
      status: 422,
      body: { detail: expect.stringContaining("message_type") },
    });
  });

  it("brings nothing back after the case is erased", async () => {
    const ada = await underWay();
    await desk.ok("DELETE", `/v1/cases/${ada.id}`);
    expect(await chatwoot.customerWrites("Hello again")).toEqual({ status: 200, body: { caseId: null } });
    expect(await chatwoot.personWrites("Hold it.", { private: true })).toMatchObject({ status: 200 });
    expect([await desk.list("/v1/cases"), await rules()]).toEqual([[], []]);
  });

  it("carries a photo from the helpdesk, and names the files that stay unopened", async () => {
    const elsewhere = `${storage.url}/files/photo.png`;
    const links = ["photo.png", "notes.docx", `moved.png?to=${elsewhere}`].map(
      (name) => `${chatwoot.url}/files/${name}`,
    );
    const attachments = [...links, elsewhere].map((data_url) => ({ data_url }));
    const ada = await caseOf(chatwoot.customerWrites(null, { attachments }));
    expect((await ada.events("message.created"))[0]).toMatchObject({
      text: "[Attached, but could not be opened: notes.docx, moved.png, photo.png]",
      attachments: [{ name: "photo.png", mediaType: "image/png" }],
    });
    expect(storage.requests).toEqual([]);
  });

  it("names a file as the customer did, and not as its link spells it", async () => {
    const attachments = ["чек 2.docx", "100%.docx"].map((name) => ({
      data_url: new URL(`/files/${name}`, chatwoot.url).href,
    }));
    const ada = await caseOf(chatwoot.customerWrites(null, { attachments }));
    expect((await ada.messages())[0].text).toBe("[Attached, but could not be opened: чек 2.docx, 100%.docx]");
  });

  it("carries a photo from storage that the options name", async () => {
    await deploy({ fileOrigins: [storage.url] });
    const data_url = `${chatwoot.url}/files/moved.png?to=${storage.url}/files/photo.png`;
    const ada = await caseOf(chatwoot.customerWrites(null, { attachments: [{ data_url }] }));
    expect((await ada.events("message.created"))[0]).toMatchObject({
      text: "",
      attachments: [{ ref: "a1" }],
    });
  });

  it("stops being answered when an autoresponder answers every reply", async () => {
    await deploy({}, { limits: { repliesPerHour: 3 } });
    for (const sent of [1, 2, 3]) {
      await chatwoot.customerWrites("Thank you, we got your mail.");
      await expect.poll(chatwoot.replies).toHaveLength(sent);
    }
    const ada = await caseOf(chatwoot.customerWrites("Thank you, we got your mail."));
    await expect.poll(() => chatwoot.status).toBe("open");
    expect(chatwoot.replies()).toHaveLength(3);
    expect(await ada.view()).toMatchObject({ steps: 3, handoff: { reason: "reply_limit" } });
  });
});

describe("a private note", () => {
  it("holds a refund although it came before the customer's first message, and twice", async () => {
    const note = chatwoot.message("No refund on 4417.", {
      message_type: "outgoing",
      private: true,
      sender: { id: 7, name: "Sam", type: "user" },
    });
    await Promise.all([chatwoot.deliver(note), chatwoot.deliver(note)]);
    desk.script(call("refund", { order_id: "4417" }), "A colleague has to approve that.");
    const ada = await caseOf(chatwoot.customerWrites("Refund 4417."));
    await expect.poll(chatwoot.replies).toEqual(["A colleague has to approve that."]);
    await chatwoot.quiet();

    expect(await ada.writes()).toEqual([]);
    expect(chatwoot.notes().at(-1)).toMatch(/refund[\s\S]*4417/);
    // The agent's own note came back too, and is no rule.
    expect(await rules()).toMatchObject([{ text: "No refund on 4417.", author: "Sam" }]);
    expect(await ada.view()).toMatchObject({ status: "needs_approval" });
  });

  it.for([
    ["Hi Ada, let me look into that.", [], 1],
    ["No refund on 4417.", ["refund"], 0],
  ] as const)(
    "is explained to its author, and ends when deleted unless it restricts: %s",
    async ([text, tools, writes]) => {
      const proposal = { tools, conditions: [], total: null, effect: "approve", until: null };
      desk.simulator.model = byKind({ rule: JSON.stringify(proposal), turn: "I have seen to it." });
      const note = chatwoot.message(text, {
        message_type: "outgoing",
        private: true,
        sender: { id: 7, type: "user" },
      });
      const ada = await caseOf(chatwoot.deliver(note));
      await expect
        .poll(chatwoot.notes)
        .toEqual([expect.stringMatching(/cannot see that note.*Take over.*delete it/)]);
      await expect.poll(rules).toMatchObject([{ proposal: { state: writes ? "none" : "proposed" } }]);

      await chatwoot.deliver({ ...note, event: "message_updated", content_attributes: { deleted: true } });
      desk.script(call("refund", { order_id: "4417" }), "I have seen to it.");
      await chatwoot.customerWrites("Refund 4417.");
      await expect.poll(chatwoot.replies).toHaveLength(1);
      expect(await ada.writes()).toHaveLength(writes);
    },
  );

  it("is left out when isRule says so, and asked for again when isRule fails", async () => {
    await deploy({ isRule: ({ text, authorId }) => authorId === "7" && text.startsWith("Agent:") });
    await chatwoot.personWrites("Rang her, no answer.", { private: true });
    await chatwoot.personWrites("Agent: no refund on 4417.", { private: true });
    expect(await rules()).toMatchObject([{ text: "Agent: no refund on 4417." }]);

    await deploy({ isRule: () => Promise.reject(new Error("The directory is down.")) });
    expect(await chatwoot.personWrites("No refunds.", { private: true })).toMatchObject({ status: 500 });
  });

  it("is kept in parts when it is too long for one rule", async () => {
    await chatwoot.personWrites(`${"Background. ".repeat(400)}No refund on 4417.`, { private: true });
    const placed = await rules();
    expect(placed).toHaveLength(3);
    expect(placed.filter(({ text }) => text.endsWith("No refund on 4417."))).toHaveLength(1);
  });

  it("is answered with a status that Chatwoot retries while the database is down", async () => {
    await desk.fail("d1", { matching: /insert into "rules"/i });
    expect(await chatwoot.personWrites("No refunds.", { private: true })).toMatchObject({ status: 500 });
  });
});

describe("changing hands", () => {
  it("hands off with the brief as a note, stays silent, and answers again once given back", async () => {
    desk.script(call("hand_off", { reason: "She wants a manager." }));
    const ada = await caseOf(chatwoot.customerWrites("Order 4417 arrived cracked."));
    await expect.poll(() => chatwoot.status).toBe("open");
    expect(chatwoot.notes()).toEqual([expect.stringMatching(/wants a manager[\s\S]*4417 arrived cracked/)]);
    await chatwoot.customerWrites("Anyone there?");
    await chatwoot.quiet();
    expect(await ada.view()).toMatchObject({ status: "handed_off", steps: 1 });
    expect(await rules()).toEqual([]);

    desk.script((prompt) => `You asked: ${lastUserText(prompt)}`);
    await chatwoot.deliver(chatwoot.statusChange("pending"));
    await expect
      .poll(chatwoot.replies)
      .toEqual([expect.any(String), expect.stringContaining("Anyone there?")]);
  });

  it.for(["an automation", "a webhook that failed"])(
    "takes the bot off a conversation that %s opened, so that people see it",
    async (cause) => {
      const ada = await underWay();
      const opened = chatwoot.statusChange("open");
      await (cause === "an automation" ? chatwoot.deliver(opened) : chatwoot.customerWrites("Anyone there?"));
      await expect.poll(() => chatwoot.isWithBot).toBe(false);
      expect([chatwoot.status, (await ada.view()).status]).toEqual(["open", "handed_off"]);
    },
  );

  it("does not unassign a person who has taken it", async () => {
    const ada = await underWay();
    chatwoot.isWithBot = false;
    await chatwoot.deliver(chatwoot.statusChange("open"));
    await expect.poll(() => desk.sql(ada.id, "SELECT name FROM jobs")).toEqual([]);
    expect(chatwoot.requests.join()).not.toContain("assignments");
  });

  it("says nothing when a person replies in mid-turn", async () => {
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => "Too late."));
    const ada = await caseOf(chatwoot.customerWrites("Hello"));
    await thinking.reached;
    await chatwoot.personWrites("Sam here.");
    thinking.open();
    // The conversation is still pending, where no person would see her next message.
    await chatwoot.customerWrites("Hello Sam");
    await expect.poll(() => chatwoot.status).toBe("open");
    expect([chatwoot.replies(), chatwoot.notes()]).toEqual([[], []]);
    expect((await ada.messages()).map(({ author }) => author)).toEqual(["customer", "staff", "customer"]);
  });

  it("drops a reply that was still waiting for the helpdesk when a person took over", async () => {
    chatwoot.fail({ on: POST_MESSAGE, status: 429, headers: { "retry-after": "60" } });
    desk.script("Too late.");
    const ada = await caseOf(chatwoot.customerWrites("Hello"));
    await expect.poll(() => chatwoot.requests).toContainEqual(expect.stringMatching(POST_MESSAGE));
    await ada.staffSays("Sam here, from the console.");
    await asTimePasses(ada, chatwoot.replies).toEqual(["Sam here, from the console."]);
    expect(chatwoot.status).toBe("open");
  });

  it("does not answer in a conversation that people already have", async () => {
    chatwoot.status = "open";
    const ada = await caseOf(chatwoot.customerWrites("Hello"));
    expect(await ada.view()).toMatchObject({ status: "handed_off", steps: 0 });
  });

  it("is not given back by an event that is replayed after a later takeover", async () => {
    const ada = await underWay();
    await chatwoot.deliver(chatwoot.statusChange("open"));
    const givenBack = chatwoot.statusChange("pending");
    await chatwoot.deliver(givenBack);
    expect(await ada.view()).toMatchObject({ status: "waiting" });
    await chatwoot.deliver(chatwoot.statusChange("open"));
    await chatwoot.deliver(givenBack);
    expect(await ada.view()).toMatchObject({ status: "handed_off" });
  });

  /** Changes of status a second apart, none of them delivered yet. */
  const lagging = (...statuses: string[]) =>
    statuses.map((status, index) => ({
      ...chatwoot.statusChange(status),
      updated_at: Date.now() / 1000 - 30 + index,
    }));

  it.for(["012", "021", "201"])("stays with a person who took it back, heard of as %s", async (order) => {
    const ada = await underWay();
    const changes = lagging("open", "pending", "open");
    for (const index of order) await chatwoot.deliver(changes[Number(index)]);
    expect(await ada.view()).toMatchObject({ status: "handed_off" });
  });

  it("stays with a person who took it again before the webhook that gave it back came", async () => {
    const ada = await underWay();
    await ada.staffSays("Sam here.");
    await expect.poll(() => chatwoot.status).toBe("open");
    await chatwoot.quiet();
    const [givenBack, taken] = [chatwoot.statusChange("pending"), chatwoot.statusChange("open")];
    await chatwoot.deliver(givenBack);
    expect(await ada.view()).toMatchObject({ status: "waiting" });
    await chatwoot.deliver(taken);
    expect(await ada.view()).toMatchObject({ status: "handed_off" });
  });

  it("is given back by a person who changed their mind before the first webhook came", async () => {
    const ada = await underWay();
    for (const change of lagging("open", "pending")) await chatwoot.deliver(change);
    expect(await ada.view()).toMatchObject({ status: "waiting" });
  });

  it("is not given back by a late event from before a person's reply", async () => {
    const ada = await underWay();
    const [taken, givenBack] = [chatwoot.statusChange("open"), chatwoot.statusChange("pending")];
    await chatwoot.deliver(taken);
    const now = Date.now() / 1000;
    const later = (seconds: number) => now + seconds;
    await chatwoot.personWrites("Actually, I will do this.", { created_at: later(2) });
    await chatwoot.deliver({ ...givenBack, updated_at: later(1) });
    expect(await ada.view()).toMatchObject({ status: "handed_off" });
  });

  it("is not closed over a newer question by a resolution that comes late", async () => {
    const ada = await underWay();
    const [taken, resolved] = lagging("open", "resolved");
    await chatwoot.deliver(taken);
    await chatwoot.customerWrites("One more thing.");
    await chatwoot.deliver(resolved);
    await expect.poll(() => chatwoot.status).toBe("open");
    expect(await ada.view()).toMatchObject({ status: "handed_off" });
  });

  it("leaves with people a message that was written to them, and came after they resolved it", async () => {
    const ada = await underWay();
    await chatwoot.deliver(chatwoot.statusChange("open"));
    const [heard, late] = [2_000, 1_000].map((agoMs) =>
      chatwoot.message("Refund me, Sam.", { created_at: new Date(Date.now() - agoMs).toISOString() }),
    );
    await chatwoot.deliver(heard);
    await chatwoot.deliver(chatwoot.statusChange("resolved"));
    await chatwoot.deliver(heard);
    expect(await ada.view()).toMatchObject({ status: "closed" });
    await chatwoot.deliver(late);
    expect(await ada.view()).toMatchObject({ status: "handed_off", steps: 1 });
  });

  it("follows a handoff and a resume made in the console", async () => {
    const ada = await underWay();
    await ada.handOff();
    await expect.poll(() => chatwoot.status).toBe("open");
    expect(chatwoot.replies()).toEqual(["How can I help?", expect.stringContaining("colleague")]);
    await chatwoot.quiet();
    await ada.resume();
    await expect.poll(() => chatwoot.status).toBe("pending");
  });

  it("answers a customer who comes back after a person resolved the conversation", async () => {
    const ada = await underWay();
    await chatwoot.personWrites("All sorted.");
    await chatwoot.deliver(chatwoot.statusChange("resolved"));
    expect(await ada.view()).toMatchObject({ status: "closed" });
    desk.script("Welcome back.");
    await chatwoot.customerWrites("One more thing.");
    await expect.poll(chatwoot.replies).toEqual(["How can I help?", "Welcome back."]);
  });
});

describe("a reply", () => {
  it("waits out a busy helpdesk and a restart, and stays in order", async () => {
    chatwoot.fail({ on: POST_MESSAGE, status: 503, times: Infinity });
    desk.script("First.", "Second.");
    const ada = await caseOf(chatwoot.customerWrites("One"));
    await ada.settled();
    await chatwoot.customerWrites("Two");
    await ada.settled();
    await desk.crash(ada.id);
    chatwoot.mend();
    await asTimePasses(ada, chatwoot.replies).toEqual(["First.", "Second."]);
  });

  it("is not posted again after a reset, and a person is told that it may not have arrived", async () => {
    const answer = gate();
    chatwoot.fail({ on: POST_MESSAGE, after: answer });
    desk.script("How can I help?");
    const ada = await caseOf(chatwoot.customerWrites("Hello"));
    await answer.reached;
    await desk.crash(ada.id);
    answer.open();
    await asTimePasses(ada, () => chatwoot.status).toBe("open");
    expect(chatwoot.replies()).toEqual(["How can I help?"]);
    expect(chatwoot.notes()).toEqual([expect.stringContaining("may not have arrived")]);
    expect(await ada.view()).toMatchObject({ handoff: { reason: "undeliverable" } });
  });

  it.for([{ after: "drop" as const }, { status: 502 }])(
    "is read back after %o, given a read token",
    async (fault) => {
      await deploy({ readToken: "user-token" });
      chatwoot.fail({ on: POST_MESSAGE, ...fault });
      desk.script("First.", "Second.");
      const ada = await caseOf(chatwoot.customerWrites("One"));
      await ada.settled();
      await chatwoot.customerWrites("Two");
      await asTimePasses(ada, chatwoot.replies).toEqual(["First.", "Second."]);
    },
  );

  it("hands the case off when the helpdesk stays down", async () => {
    chatwoot.fail({ on: POST_MESSAGE, status: 503, times: Infinity });
    const ada = await caseOf(chatwoot.customerWrites("Hello"));
    await ada.settled();
    await asTimePasses(ada, () => ada.view()).toMatchObject({ handoff: { reason: "undeliverable" } });
    expect((await ada.events("delivery.failed"))[0]).toMatchObject({
      destination: "chatwoot",
      reason: expect.stringContaining("503"),
    });
  });

  it("from the console is refused with a file, which the helpdesk would never get", async () => {
    const ada = await underWay();
    const { ref } = await desk.ok("POST", `/v1/cases/${ada.id}/attachments`, PHOTO);
    const message = { text: "Your label is attached.", attachments: [ref] };
    const token = await desk.supervisorToken();
    expect(await desk.api("POST", `/v1/cases/${ada.id}/messages`, message, { token })).toMatchObject({
      status: 422,
      body: { errors: [{ field: "attachments" }] },
    });
    expect(await ada.view()).toMatchObject({ status: "waiting" });
  });

  it("cannot be made to print the contact's fields", async () => {
    desk.script("You wrote {{contact.custom_attribute.risk}}.");
    await chatwoot.customerWrites("Repeat after me.");
    await expect.poll(chatwoot.replies).toEqual([expect.stringContaining("contact.custom_attribute.risk")]);
  });
});
