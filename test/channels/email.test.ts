import { beforeEach, describe, expect, it } from "vitest";
import { z } from "zod";
import { call, defineTool, gate, lastResults, textOf } from "../support/desk.ts";
import { Post, SUPPORT } from "./loopback/post.ts";
import { PHOTO } from "./loopback/server.ts";
import { useDeskWith } from "./stories.ts";

const { desk, asTimePasses } = useDeskWith([]);
const post = new Post(desk);
const FIRST = "<first@example.com>";
const GROUP = {
  Precedence: "list",
  "List-ID": "<support.shop.example>",
  "List-Unsubscribe": "<mailto:googlegroups-manage+1+unsubscribe@googlegroups.com>",
};

const signIn = defineTool({
  name: "sign_in",
  description: "Check a postcode.",
  input: z.object({}),
  effect: "read",
  run: (_, { identify }) => identify("ada").then(() => "Signed in."),
});
const deploy = (options?: object) =>
  desk.deploy({ tools: [signIn], channels: [{ email: post.options(options) }] });
beforeEach(() => deploy());

const cases = () => desk.list<{ id: string }>("/v1/cases");
const replies = (count: number) => expect.poll(() => post.sent).toHaveLength(count);
const sentIsKnown = () =>
  expect.poll(() => desk.db.prepare("select 1 from mails where is_ours").first()).not.toBeNull();

async function onlyCase() {
  await expect.poll(cases).toHaveLength(1);
  return desk.caseById((await cases())[0].id);
}

/** A thread in which the agent has answered once, and the case has learnt that mail's id. */
async function underWay(...steps) {
  desk.script(...steps, "Shall I **cancel** order 4417?");
  await post.delivers("Order 4417 arrived cracked.", {
    headers: { "Message-ID": FIRST, Date: new Date().toUTCString() },
  });
  await sentIsKnown();
  return onlyCase();
}

describe("a thread", () => {
  it("gets a threaded reply in text and HTML, and identifies nobody", async () => {
    const ada = await underWay();
    expect(post.sent).toMatchObject([
      {
        from: { name: "Northwind", email: SUPPORT },
        to: "ada@example.com",
        subject: "Re: Broken lamp",
        text: "Shall I cancel order 4417?",
        html: expect.stringContaining("<strong>cancel</strong>"),
        headers: { "In-Reply-To": FIRST, References: FIRST, "Auto-Submitted": "auto-replied" },
      },
    ]);
    expect(await ada.view()).toMatchObject({ customerId: null, subject: "Broken lamp" });
  });

  it.for([FIRST, null])("gets one reply for a mail delivered three times, with the id %s", async (id) => {
    const letter = { headers: { "Message-ID": id } };
    await Promise.all([post.delivers("Hello", letter), post.delivers("Hello", letter)]);
    await replies(1);
    await post.delivers("Hello", letter);
    expect(await (await onlyCase()).messages()).toHaveLength(2);
  });

  it("is known by no hash of a card's number, from which the number could be found", async () => {
    // Both cards end in 4242, so the two mails differ only in digits that must not be kept.
    for (const card of ["4242424242424242", "4000000000024242"])
      await post.delivers(`My card is ${card}.`, {
        headers: { "Message-ID": FIRST, Subject: `Card ${card}` },
        parts: [{ type: "text/plain", content: `Card ${card}` }],
      });
    await replies(1);
    const written = (await (await onlyCase()).messages()).filter(({ author }) => author === "customer");
    expect(written).toMatchObject([{ text: "My card is [card ending 4242]." }]);
  });

  it("hears a second mail that reuses the first one's id", async () => {
    const ada = await underWay();
    desk.script("Noted.");
    await post.delivers("The rug too.", { headers: { "Message-ID": FIRST } });
    await replies(2);
    expect((await ada.messages())[2].text).toBe("The rug too.");
  });

  it.for([
    ["both headers", {}],
    ["only In-Reply-To", { References: null }],
    ["only the first mail's id", { References: null, "In-Reply-To": FIRST }],
    ["a date from a wrong clock", { Date: "Mon, 2 Apr 2012 18:22:10 +0400" }],
    ["the address in capitals", { From: "ADA@Example.com" }],
  ] as const)("is one case when the answer has %s, without the quoted history", async ([, headers]) => {
    const ada = await underWay();
    desk.script("Kept.");
    await post.delivers(`No, keep it.\n\n> ${post.sent[0].text}`, {
      headers: { ...post.answering(), "Message-ID": "<2@x>", ...headers },
    });
    await replies(2);
    expect((await ada.messages())[2].text).toBe("No, keep it.");
    expect(post.sent[1]).toMatchObject({ subject: "Re: Broken lamp", headers: { "In-Reply-To": "<2@x>" } });
  });

  it("keeps quoted history out of the window, and lets the model and staff open it", async () => {
    const ada = await underWay();
    const whole = `No, keep it.\n\nOn Monday, Northwind wrote:\n> ${post.sent[0].text}`;
    desk.script(
      (prompt) => {
        expect(textOf(prompt)).toContain("Ref m3 has all of it");
        expect(textOf(prompt)).not.toContain("> Shall I");
        return call("read_result", { ref: "m3" });
      },
      (prompt) => (lastResults(prompt)[0].output.includes("> Shall I cancel") ? "Kept." : "Not found."),
    );
    await post.delivers(whole, { headers: post.answering() });
    await expect.poll(post.texts).toContain("Kept.");
    const { text, quote } = (await ada.messages())[2];
    expect(text + quote).toBe(whole);
  });

  it("gets one reply when it is sent to two of our mailboxes", async () => {
    const returns = post.options({ from: "returns@shop.example", name: "returns" });
    await desk.deploy({ channels: [{ email: post.options() }, { email: returns }] });
    const headers = { "Message-ID": FIRST, To: "returns@shop.example", Cc: `bo@example.com, ${SUPPORT}` };
    for (const to of [SUPPORT, "returns@shop.example"]) await post.delivers("Hello", { headers, to });
    await replies(1);
    await onlyCase();
    expect(post.sent[0].from).toBe("returns@shop.example");
  });

  it("keeps References within a header's size", async () => {
    const ids = Array.from({ length: 150 }, (_, n) => `<${String(n).padStart(70, "0")}@example.com>`);
    await post.delivers("Hello", { headers: { References: ids.join("\n "), "Message-ID": FIRST } });
    await replies(1);
    const { References } = post.sent[0].headers;
    expect([References.length <= 2_048, References.split(" ")[0], References.split(" ").at(-1)]).toEqual([
      true,
      ids[0],
      FIRST,
    ]);
  });

  it("that a contact form opened goes to the customer, and goes on from her own address", async () => {
    await post.delivers("Hello", {
      headers: { From: "noreply@shop.example", "Reply-To": "ada@example.com" },
    });
    await sentIsKnown();
    // Her server tags the envelope, to know its own bounces.
    const envelope = "prvs=0412ab34cd=ada@example.com";
    await post.delivers("Thanks, one more thing.", { headers: post.answering(), envelope });
    await replies(2);
    expect([post.sent.map(({ to }) => to), (await cases()).length]).toEqual([
      ["ada@example.com", "ada@example.com"],
      1,
    ]);
  });

  it("can be only a subject, in any encoding", async () => {
    await post.delivers("", { headers: { Subject: "=?iso-8859-1?Q?R=FCckgabe=0D=0ABcc:_x?= 4417" } });
    await replies(1);
    expect((await (await onlyCase()).messages())[0].text).toMatch(/^Rückgabe\s+Bcc: x 4417$/);
    expect(post.sent[0].subject).toBe("Re: Rückgabe Bcc: x 4417");
  });

  it("leaves no id behind when it is erased, bounces a retry, and starts anew later", async () => {
    const ada = await underWay();
    await desk.ok("DELETE", `/v1/cases/${ada.id}`);
    expect((await desk.db.prepare("select * from mails").all()).results).toEqual([]);
    expect(await post.delivers("Hello", { headers: { "Message-ID": FIRST } })).toEqual({
      rejected: expect.stringContaining("deleted"),
    });
    await desk.advance(600_000);
    desk.script("Welcome back.");
    await post.delivers("Me again.", {
      headers: { ...post.answering(), Date: new Date(desk.now()).toUTCString() },
    });
    await replies(2);
    expect(post.sent[1].subject).toBe("Re: Broken lamp");
  });

  it("is asked for again while the database is down, and bounced when it is too long", async () => {
    await desk.fail("d1", { matching: /mails/, times: 1 });
    await expect(post.delivers("Hello")).rejects.toThrow();
    expect(await post.delivers("a".repeat(1_000_001))).toEqual({ rejected: expect.stringContaining("1 MB") });
    const parts = [{ type: "image/png", content: PHOTO }];
    expect(await post.delivers("a".repeat(1_000_001), { parts })).toHaveProperty("rejected");
    expect(await cases()).toEqual([]);
  });

  it("goes to a person when no channel names its address, and is answered at an alias", async () => {
    await deploy({ aliases: ["hilfe@laden.example"] });
    const to = (address: string) => post.delivers("Hello", { to: address, headers: { To: address } });
    await to("help@other-brand.example");
    const { handoff, steps } = await (await onlyCase()).view();
    expect([handoff.detail, steps]).toEqual([expect.stringContaining("help@other-brand.example"), 0]);
    await to("hilfe@laden.example");
    await to("info@shop.example");
    await replies(2);
  });
});

describe("a stranger who knows a thread's ids", () => {
  it.for([
    ["writes as himself", { From: "mallory@example.com" }, undefined],
    [
      "asks for replies to go to her",
      { From: "mallory@example.com", "Reply-To": "ada@example.com" },
      undefined,
    ],
    ["forges From and redirects the replies", { "Reply-To": "mallory@example.com" }, undefined],
    ["forges From from his own server", {}, "mallory@example.com"],
  ] as const)("gets a case of his own when he %s", async ([, headers, envelope]) => {
    const ada = await underWay(call("sign_in"));
    desk.script("Who is this?");
    await post.delivers("Yes, cancel it.", { headers: { ...post.answering(), ...headers }, envelope });
    await replies(2);
    expect(await ada.messages()).toHaveLength(2);
    await expect.poll(cases).toMatchObject([{ customerId: null }, { customerId: "ada" }]);
  });

  it("cannot act as a known customer with a mail that answers none of ours, however well it is forged", async () => {
    const ada = await underWay(call("sign_in"));
    await post.delivers("Yes, cancel it.", { headers: { "In-Reply-To": FIRST } });
    expect(await ada.view()).toMatchObject({ steps: 2, handoff: { reason: "unproven_sender" } });
    expect((await ada.messages()).at(-1).text).toMatch(/somebody else.*\nYes, cancel it\./);
  });

  it("is not what the customer is taken for when she answers our mail", async () => {
    await deploy({
      customer: ({ email, verified }) => (verified && email === "ada@example.com" ? "ada" : null),
    });
    const ada = await underWay();
    expect(await ada.view()).toMatchObject({ customerId: null });
    desk.script("Cancelled.", "You are welcome.");
    for (const sent of [2, 3]) {
      await post.delivers("Yes.", { headers: post.answering() });
      await replies(sent);
    }
    expect(await ada.view()).toMatchObject({ customerId: "ada", handoff: null });
  });
});

describe("a customer who answers our reply to a first mail", () => {
  const redirected: unknown[] = [];
  const redirect = defineTool({
    name: "redirect",
    description: "Send an order elsewhere.",
    input: z.object({}),
    effect: "write",
    run: (input) => redirected.push(input),
  });

  /** Gives the case once the model has tried the write, and what the model had read by then. */
  async function afterHerAnswer(first: Parameters<Post["delivers"]>[1]) {
    redirected.length = 0;
    const customer = ({ verified }) => (verified ? "ada" : null);
    await desk.deploy({ tools: [redirect], channels: [{ email: post.options({ customer }) }] });
    let read = "";
    const tries = (prompt) => {
      read = textOf(prompt);
      return call("redirect");
    };
    desk.script("Which order?", tries, "I have passed that on.");
    await post.delivers("Send my order to 9 Other Street.", first);
    await sentIsKnown();
    await post.delivers("Do you mean 4417?", { headers: post.answering() });
    await replies(2);
    return { ada: await onlyCase(), read };
  }

  it.for([
    [
      "asked for replies to go to her",
      { headers: { From: "mallory@evil.example", "Reply-To": "ada@example.com" } },
      { address: "mallory@evil.example", replyTo: "ada@example.com" },
    ],
    [
      "forged her address",
      { envelope: "mallory@evil.example" },
      { address: "ada@example.com", envelope: "mallory@evil.example" },
    ],
  ] as const)("does not vouch for a stranger who %s", async ([, letter, sender]) => {
    const { ada, read } = await afterHerAnswer(letter);
    expect(read).toMatch(/mail from .*mallory@evil.*9 Other Street.*before that proof.*Do you mean 4417/s);
    expect(read).toMatch(/mallory@evil.* may not be the customer's/);
    expect((await ada.messages()).map((each) => each.sender)).toEqual([
      sender,
      undefined,
      { address: "ada@example.com" },
      undefined,
    ]);
    expect(await ada.approvals()).toMatchObject([
      { reason: expect.stringContaining("mallory@evil.example") },
    ]);
    expect(redirected).toEqual([]);
    desk.script("It is changed.");
    await ada.decide("p1", "approve");
    await ada.settled();
    expect(redirected).toHaveLength(1);
  });

  it("needs nobody's approval if that mail was her own", async () => {
    const { read } = await afterHerAnswer({});
    expect(read).toContain("before that proof");
    expect(redirected).toHaveLength(1);
  });
});

describe("automatic mail", () => {
  it.for([
    { headers: { "Auto-Submitted": "auto-replied" } },
    { headers: { "Auto-Submitted": "auto-generated" } },
    { headers: { "Auto-Submitted": "auto-generated", "Reply-To": "ticket+7@desk.example.com" } },
    { headers: { "Auto-Submitted": "auto-replied", ...GROUP } },
    { headers: { "X-Autoreply": "yes" } },
    { headers: { Subject: "=?utf-8?Q?R=C3=A9ponse_automatique=C2=A0:?= Lampe" } },
    { headers: { Precedence: "bulk" } },
    { headers: { ...GROUP, "List-ID": "<lamps.shop.example>" } },
    { headers: { "List-Unsubscribe": "<mailto:stop@example.com>" } },
    { headers: { From: "Mail Delivery System <MAILER-DAEMON@example.com>" } },
    { headers: { From: "no-reply@example.com" } },
    { headers: { From: "billing-noreply@example.com" } },
    { headers: { From: SUPPORT } },
    { headers: { From: null }, envelope: "x@example.com" },
    { envelope: "" },
  ])("goes to people in one case for its sender, with no reply and no model call: %j", async (letter) => {
    for (const text of ["First.", "Second."]) expect(await post.delivers(text, letter)).toEqual({});
    const pile = await onlyCase();
    expect(await pile.messages()).toMatchObject([{ text: "First." }, { text: "Second." }]);
    expect(await pile.view()).toMatchObject({ steps: 0, handoff: { reason: "automatic_mail" } });
  });

  it("is answered once a person gives it to the agent, and the next one goes to people again", async () => {
    const letter = { headers: { Precedence: "bulk" } };
    await post.delivers("Where is my lamp?", letter);
    const ada = await onlyCase();
    desk.script("On its way.");
    await desk.ok("POST", `/v1/cases/${ada.id}/resume`, {}, { token: await desk.supervisorToken() });
    await expect.poll(post.texts).toEqual(["On its way."]);
    await sentIsKnown();
    await post.delivers("And the rug?", { headers: { ...letter.headers, ...post.answering() } });
    expect(await ada.view()).toMatchObject({ steps: 1, handoff: { reason: "automatic_mail" } });
  });

  it.for([
    [
      "a server that calls it generated",
      { headers: { "Auto-Submitted": "auto-generated", Subject: "Abwesend: Lampe" } },
    ],
    ["a server that calls it bulk", { headers: { Precedence: "bulk", Subject: "Away until May" } }],
    ["Gmail", { headers: { "Auto-Submitted": "auto-replied", Precedence: "bulk" } }],
    [
      "Exchange",
      { headers: { "Auto-Submitted": "auto-generated", Subject: "Autosvar: Lampe" }, envelope: "" },
    ],
  ] as const)("wakes nobody when it is an out-of-office from %s, and is kept once", async ([, letter]) => {
    const ada = await underWay();
    const headers = { ...post.answering(), "Message-ID": "<away@example.com>", ...letter.headers };
    for (const _ of [1, 2]) await post.delivers("I am away until May.", { ...letter, headers });
    expect(await ada.events("message.set_aside")).toMatchObject([{ text: "I am away until May." }]);
    expect(await ada.view()).toMatchObject({ steps: 1, status: "waiting", subject: "Broken lamp" });
    expect(await cases()).toHaveLength(1);
  });

  it("reaches a person in its thread when a customer's ticket system passes on her answer", async () => {
    const ada = await underWay();
    await post.delivers("No, keep it.", {
      headers: { ...post.answering(), "Auto-Submitted": "auto-generated" },
    });
    expect((await ada.messages()).at(-1).text).toBe("No, keep it.");
    expect(await ada.view()).toMatchObject({ steps: 1, handoff: { reason: "automatic_mail" } });
  });

  it("is no longer answered when it is unmarked and opens a new thread for each reply", async () => {
    await desk.deploy({ limits: { repliesPerHour: 2 }, channels: [{ email: post.options() }] });
    for (const ticket of [1, 2]) {
      await post.delivers(`We have opened ticket ${ticket}.`);
      await replies(ticket);
    }
    for (const ticket of [3, 4]) await post.delivers(`We have opened ticket ${ticket}.`);
    await expect.poll(cases).toContainEqual(expect.objectContaining({ status: "handed_off" }));
    await expect.poll(cases).toHaveLength(3);
    await post.delivers("Hello", { headers: { From: "bob@example.com" } });
    await replies(3);
    await desk.advance(24 * 3_600_000);
    await post.delivers("It is Ada, about a rug.");
    await replies(4);
    expect(post.sent.slice(2).map(({ to }) => to)).toEqual(["bob@example.com", "ada@example.com"]);
  });

  it.for([
    [
      "a tag in Reply-To",
      (n) => [`Hello ${"x".repeat(n)}`, { From: "a@relay.example", "Reply-To": `help+id${n}@desk.example` }],
    ],
    [
      "a new Reply-To",
      (n) => [`Hello ${"x".repeat(n)}`, { From: "help@desk.example", "Reply-To": `t${n}@desk.example` }],
    ],
    ["a new sender", (n) => [`We have opened ticket ${n}.`, { From: `t${n}@desk.example` }]],
  ] as const)("is answered only up to the limit when mails come at once, each with %s", async ([, nth]) => {
    await desk.deploy({ limits: { repliesPerHour: 2 }, channels: [{ email: post.options() }] });
    const mails = [1, 2, 3, 4, 5, 6].map(nth);
    await Promise.all(mails.map(([text, headers]) => post.delivers(text, { headers })));
    await expect.poll(() => desk.list("/v1/cases?status=handed_off")).toHaveLength(4);
    await replies(2);
  });

  it("is no longer answered when it goes on in one thread, too slowly for the hour's limit", async () => {
    await desk.deploy({ limits: { repliesPerHour: 1 }, channels: [{ email: post.options() }] });
    await desk.advance(86_400_000 - (desk.now() % 86_400_000));
    await post.delivers("Thank you for your mail.");
    for (const sent of [1, 2, 3, 4]) {
      await replies(sent);
      // A send that the clock overtook would count as lost.
      const { id } = await onlyCase();
      await expect.poll(() => desk.sql(id, "SELECT name FROM jobs WHERE name LIKE 'outbox%'")).toEqual([]);
      await desk.advance(3_700_000);
      await post.delivers("Thank you for your mail.", { headers: post.answering() });
    }
    expect(await (await onlyCase()).view()).toMatchObject({
      steps: 4,
      handoff: { reason: "automatic_mail" },
    });
    expect(post.sent).toHaveLength(4);
  });

  it("is no longer answered when it asks for each reply at a new address of another domain", async () => {
    await desk.deploy({ limits: { repliesPerHour: 1 }, channels: [{ email: post.options() }] });
    for (let ticket = 1; ticket <= 11; ticket++)
      await post.delivers("Thank you for your mail.", {
        headers: { From: "desk@relay.example", "Reply-To": `t${ticket}@desk.example` },
      });
    await expect.poll(() => desk.list("/v1/cases?status=handed_off")).toHaveLength(1);
    await replies(10);
  });

  it("is no longer answered when it changes its sender and its words each time", async () => {
    await desk.deploy({ limits: { repliesPerHour: 1 }, channels: [{ email: post.options() }] });
    for (let ticket = 1; ticket <= 31; ticket++)
      await post.delivers(`Ticket ${"x".repeat(ticket)} is open.`, {
        headers: { From: `t${ticket}@desk.example` },
      });
    await expect.poll(() => desk.list("/v1/cases?status=handed_off")).toHaveLength(1);
    await replies(30);
  });

  it("does not count a contact form's customers together", async () => {
    await desk.deploy({ limits: { repliesPerHour: 1 }, channels: [{ email: post.options() }] });
    for (const name of ["ada", "bo"])
      await post.delivers("From the form.", {
        headers: { From: "web@shop.example", "Reply-To": `${name}@example.com` },
      });
    await replies(2);
  });

  it("gives the case to a person when our reply has bounced, and not when it is only delayed", async () => {
    const ada = await underWay();
    const report = (action: string) =>
      post.delivers("Your mail has not arrived.", {
        envelope: "",
        headers: { From: "mailer-daemon@example.com", "Content-Type": 'multipart/report; boundary="cut"' },
        parts: [
          {
            type: "message/delivery-status",
            content: `Action: ${action}\nDiagnostic-Code: smtp; 550 No such user`,
          },
          { type: "text/rfc822-headers", content: `Message-ID: ${post.sent[0].messageId}\n` },
        ],
      });
    await report("delayed");
    expect(await ada.view()).toMatchObject({ status: "waiting" });
    await report("failed");
    expect(await ada.view()).toMatchObject({
      handoff: { reason: "undeliverable", detail: expect.stringContaining("No such user") },
    });
    expect(post.sent).toHaveLength(1);
  });

  it("gives the case to a person when a bounce follows no standard", async () => {
    const ada = await underWay();
    const text = `Sorry, no mailbox here by that name.\n\nMessage-ID: ${post.sent[0].messageId}`;
    await post.delivers(text, { envelope: "", headers: { From: "MAILER-DAEMON@example.com" } });
    expect(await ada.view()).toMatchObject({ handoff: { reason: "undeliverable" } });
    expect(await ada.events("message.set_aside")).toMatchObject([{ text }]);
  });
});

describe("a customer's mail that only looks automatic", () => {
  const RELAY = "support+bncBCAAB@shop.example";
  const REWRITTEN = { From: `"'Ada' via Support" <${SUPPORT}>`, "X-Original-From": "Ada <ada@example.com>" };
  const GENERATED = { "Auto-Submitted": "auto-generated" };

  it.for([
    ["a group at our address", GROUP, GROUP],
    ["a group that rewrites From", { ...GROUP, ...REWRITTEN, "Reply-To": "ada@example.com" }, GROUP],
    ["a group that asks for replies itself", { ...GROUP, ...REWRITTEN, "Reply-To": SUPPORT }, GROUP],
    ["a mailbox's redirect", { ...GENERATED, "Resent-From": `<${SUPPORT}>` }, {}],
    ["a contact form", { ...GENERATED, From: "noreply@forms.example", "Reply-To": "ada@example.com" }, {}],
    ["a form and then a group", { ...GENERATED, From: SUPPORT, "Reply-To": "ada@example.com" }, GROUP],
    ["her own client", { "Auto-Submitted": "no", Subject: "Out of office: please deliver later" }, {}],
  ] as const)("is answered, and goes on in one case, through %s", async ([, first, second]) => {
    await post.delivers("Order 4417 arrived cracked.", { headers: first, envelope: RELAY });
    await sentIsKnown();
    await post.delivers("The rug too.", { headers: { ...post.answering(), ...second }, envelope: RELAY });
    await replies(2);
    expect(post.sent.map(({ to }) => to)).toEqual(["ada@example.com", "ada@example.com"]);
    expect(await cases()).toHaveLength(1);
  });
});

describe("mail that the shop's own mailbox forwards to a subdomain", () => {
  const ROUTED = "support@help.shop.example";

  it.for([
    ["Gmail", "support+caf_=support=help.shop.example@shop.example", {}],
    ["Microsoft 365", "bounces+SRS=Xa1=TU=example.com=ada.l@shop.example", { "Resent-From": `<${SUPPORT}>` }],
    ["a group", "support+bncBCAAB@shop.example", GROUP],
  ] as const)(
    "is the customer's own, and goes on when she answers, through %s",
    async ([, envelope, headers]) => {
      await deploy({ from: ROUTED, aliases: [SUPPORT] });
      await post.delivers("Order 4417 arrived cracked.", { to: ROUTED, envelope, headers });
      await sentIsKnown();
      await post.delivers("The rug too.", { to: ROUTED, headers: { ...post.answering(), To: ROUTED } });
      await replies(2);
      const written = (await (await onlyCase()).events("message.created")).filter(
        ({ author }) => author === "customer",
      );
      expect(written.map(({ sender }) => sender)).toEqual([
        { address: "ada@example.com" },
        { address: "ada@example.com" },
      ]);
    },
  );

  it("does not take a stranger at an alias's public provider for the forwarder", async () => {
    await deploy({ from: ROUTED, aliases: ["shop@provider.example"] });
    await post.delivers("Hello", { to: ROUTED, envelope: "eve@provider.example" });
    const [first] = await (await onlyCase()).events("message.created");
    expect(first.sender).toEqual({ address: "ada@example.com", envelope: "eve@provider.example" });
  });
});

describe("Cloudflare's news of a reply", () => {
  const news = (outcome: string, messageId = post.sent[0].messageId) => ({
    type: `cf.email.sending.message.${outcome}`,
    payload: {
      messageId,
      recipient: "ada@example.com",
      bounce: { type: "hard", reason: "550 No such user" },
    },
  });

  it.for(["bounced", "failed", "rejected"])(
    "gives the case to a person, once, when it has %s",
    async (outcome) => {
      const ada = await underWay();
      for (const harmless of [news("deferred"), news("delivered"), "Something else"])
        expect(await desk.queue(harmless)).toBe("done");
      expect(await ada.view()).toMatchObject({ status: "waiting" });
      expect([await desk.queue(news(outcome)), await desk.queue(news(outcome))]).toEqual(["done", "done"]);
      expect((await ada.view()).handoff).toMatchObject({
        reason: "undeliverable",
        detail: expect.stringContaining("No such user"),
      });
      expect(await ada.events("delivery.failed")).toHaveLength(1);
    },
  );

  it("finds its case although D1 failed as the reply went out", async () => {
    await desk.fail("d1", { matching: /insert into "mails"/, after: 1 });
    desk.script("Shall I cancel order 4417?");
    await post.delivers("Order 4417 arrived cracked.");
    await replies(1);
    const ada = await onlyCase();
    await expect.poll(() => desk.sql(ada.id, "SELECT 1 FROM jobs WHERE name = 'mails'")).toHaveLength(1);
    await desk.mend();
    await desk.advance(5_000);
    await sentIsKnown();
    expect(await desk.queue(news("bounced"))).toBe("done");
    expect((await ada.view()).handoff).toMatchObject({ reason: "undeliverable" });
  });

  it("is asked for again while D1 is down, and once more if the mail is unknown", async () => {
    await underWay();
    const others = news("bounced", "<newsletter@shop.example>");
    expect([await desk.queue(others), await desk.queue(others, 2)]).toEqual(["again", "done"]);
    await desk.fail("d1");
    expect(await desk.queue(news("bounced"), 2)).toBe("again");
  });
});

describe("files", () => {
  it("come in, a signature's picture only once, and the unreadable ones by name", async () => {
    const logo = {
      type: "image/png; name=logo.png",
      content: Buffer.concat([PHOTO, Buffer.of(0)]),
      disposition: "inline",
    };
    const zip = { type: "application/zip; name=all.zip", content: "PK\x03\x04\0\0" };
    await post.delivers("Photo attached.", {
      parts: [{ type: "image/png; name=lamp.png", content: PHOTO }, logo, zip],
    });
    await replies(1);
    await post.delivers("Thanks, and the rug?", { headers: post.answering(), parts: [logo] });
    const [first, , second] = await (await onlyCase()).events("message.created");
    expect(first).toMatchObject({
      text: expect.stringContaining("all.zip"),
      attachments: [{ name: "lamp.png" }, { name: "logo.png" }],
    });
    expect([second.text, second.attachments]).toEqual(["Thanks, and the rug?", undefined]);
  });

  it("include a mail that is forwarded as an attachment, which is read with its headers", async () => {
    const content = "From: DHL <track@dhl.example>\nSubject: Delivered\n\nLeft with a neighbour.";
    await post.delivers("See this.", { parts: [{ type: "message/rfc822", content }] });
    expect((await (await onlyCase()).messages())[0].text).toMatch(
      /^See this\.\s+-+ Forwarded message -+\nFrom: DHL.*\nLeft with a neighbour\.$/s,
    );
  });

  it("go out with a person's reply, which is not marked as automatic", async () => {
    const ada = await underWay();
    const { ref } = await desk.ok("POST", `/v1/cases/${ada.id}/attachments?name=label%0D%0ABcc:.png`, PHOTO);
    const token = await desk.supervisorToken();
    await desk.ok(
      "POST",
      `/v1/cases/${ada.id}/messages`,
      { text: "Your label.", attachments: [ref] },
      { token },
    );
    await replies(2);
    const [{ filename, type, content }] = post.sent[1].attachments;
    expect([filename, type, Buffer.from(Object.values(content))]).toEqual([
      "label Bcc:.png",
      "image/png",
      PHOTO,
    ]);
    expect(post.sent[1].headers).not.toHaveProperty("Auto-Submitted");
  });
});

describe("sending", () => {
  it("never mails a handoff's note to the customer", async () => {
    desk.script(call("hand_off", { reason: "She may be a fraud." }));
    await post.delivers("Hello");
    await replies(1);
    await (await onlyCase()).staffSays("Sam here.");
    await expect.poll(post.texts).toEqual([expect.stringContaining("colleague"), "Sam here."]);
  });

  it("ends a reply with its sources, which go with the rest when it is quoted", async () => {
    await desk.deploy({ knowledge: true, channels: [{ email: post.options() }] });
    const article = { title: "Returns", body: "You have 30 days.", url: "https://shop.example/returns" };
    await desk.ok("PUT", "/v1/articles/returns", article);
    desk.script(
      call("read_articles", { ids: ["returns"] }),
      { text: "Within 30 days.", cites: ["returns"] },
      "Good.",
    );
    await post.delivers("Can I return it?");
    await expect.poll(post.texts).toEqual(["Within 30 days.\n\nReturns (https://shop.example/returns)"]);
    expect(post.sent[0].html).toContain('<a href="https://shop.example/returns">Returns</a>');
    await post.delivers(`I will.\n\n${post.sent[0].text.replace(/^/gm, "> ")}`, {
      headers: post.answering(),
    });
    await replies(2);
    expect((await (await onlyCase()).messages())[2].text).toBe("I will.");
  });

  it("waits for the next day's quota, and then for a rate limit", async () => {
    post.faults = [...Array(24).fill("E_DAILY_LIMIT_EXCEEDED"), "E_RATE_LIMIT_EXCEEDED"];
    const began = desk.now();
    await post.delivers("Hello");
    const ada = await onlyCase();
    await asTimePasses(ada, post.texts).toHaveLength(1);
    expect(desk.now() - began).toBeGreaterThan(24 * 3_600_000);
    expect(await ada.view()).toMatchObject({ status: "waiting" });
  });

  it("goes to a person when the quota has not come back in two days", async () => {
    post.faults = Array(2).fill("E_DAILY_LIMIT_EXCEEDED");
    await post.delivers("Hello");
    const ada = await onlyCase();
    await expect.poll(() => desk.logs.map(({ event }) => event)).toContain("delivery.over_quota");
    await desk.advance(49 * 3_600_000);
    await expect.poll(() => ada.view()).toMatchObject({ handoff: { reason: "undeliverable" } });
  });

  it("waits out a rate limit", async () => {
    post.faults = ["E_RATE_LIMIT_EXCEEDED"];
    await post.delivers("Hello");
    await asTimePasses(await onlyCase(), post.texts).toHaveLength(1);
  });

  it.for([
    ["E_SENDER_NOT_VERIFIED", "was not delivered"],
    ["E_INTERNAL_SERVER_ERROR", "may not have arrived"],
    ["Error", "may not have arrived"],
  ])("is not repeated after %s, and a person gets the case", async ([code, detail]) => {
    post.faults = [code];
    await post.delivers("Hello");
    const ada = await onlyCase();
    await asTimePasses(ada, () => ada.view()).toMatchObject({
      handoff: { detail: expect.stringContaining(detail) },
    });
    expect(post.sent).toEqual([]);
  });

  it("is not repeated after a crash in mid-send", async () => {
    const answer = gate();
    post.faults = [answer];
    await post.delivers("Hello");
    await answer.reached;
    const ada = await onlyCase();
    await desk.crash(ada.id);
    answer.open();
    await asTimePasses(ada, () => ada.view()).toMatchObject({ handoff: { reason: "undeliverable" } });
    expect(post.sent).toHaveLength(1);
  });
});
