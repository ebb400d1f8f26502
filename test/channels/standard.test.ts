import { beforeEach, describe, expect, it } from "vitest";
import { z } from "zod";
import { ask, call, defineTool } from "../support/desk.ts";
import { Chatwoot } from "./loopback/chatwoot.ts";
import { PHOTO } from "./loopback/server.ts";
import { Shop } from "./loopback/shop.ts";
import { useDeskWith } from "./stories.ts";

const shop = new Shop();
const chatwoot = new Chatwoot();
const { desk, caseOf, rules, asTimePasses } = useDeskWith([shop, chatwoot], () => shop.vars());

const refund = defineTool({
  name: "refund",
  description: "Refund an order.",
  input: z.object({ order_id: z.string() }),
  effect: "write",
  guard: () => ask("It is a large refund."),
  run: () => {
    throw new Error("The bank did not answer.");
  },
});

beforeEach(() => desk.deploy({ tools: [refund], channels: [{ chatwoot: chatwoot.options() }] }));

const event = (data: string) => `{"type":"message.created","data":{${data}}}`;

describe("a signed update", () => {
  const update = (data, id?) => shop.deliver(JSON.stringify({ type: "update.created", data }), { id });

  it("wakes the case of a conversation, or one named by its id, once for each delivery", async () => {
    desk.script("Hello.", "It has arrived.", call("no_reply", { reason: "Nothing new." }));
    const ada = await caseOf(shop.sends({ text: "Where is it?" }));
    await ada.settled();
    await update({ conversationId: "chat-1", text: "Delivered." }, "msg_1");
    await update({ conversationId: "chat-1", text: "Delivered." }, "msg_1");
    await ada.settled();
    await update({ caseId: ada.id, data: { signedBy: "Ada" } });
    await ada.settled();
    expect(await ada.events("update.created")).toMatchObject([
      { text: "Delivered." },
      { data: { signedBy: "Ada" } },
    ]);
    await expect.poll(shop.replies).toEqual(["Hello.", "It has arrived."]);
  });

  it("is refused if it names no case that exists", async () => {
    expect((await update({ conversationId: "chat-9", text: "Delivered." })).status).toBe(404);
    expect((await update({ text: "Delivered." })).status).toBe(422);
    expect(await desk.list("/v1/cases")).toEqual([]);
  });
});

describe("a signed message", () => {
  it("opens the customer's case, and its reply goes to WEBHOOK_URL", async () => {
    desk.script("How can I help?");
    const ada = await caseOf(shop.sends({ customerId: 12, text: "Hello" }));
    await expect
      .poll(() => shop.received)
      .toMatchObject([
        {
          type: "message.created",
          data: { caseId: ada.id, conversationId: "chat-1", customerId: "12", text: "How can I help?" },
        },
      ]);
  });

  it("is stored once for each webhook-id, or each messageId if it has one", async () => {
    const [ada] = await Promise.all(
      [
        shop.sends({ text: "Yes" }, "msg_1"),
        shop.sends({ text: "Yes" }, "msg_1"),
        shop.sends({ text: "Yes" }, "msg_2"),
        shop.sends({ text: "No", messageId: 5 }),
        shop.sends({ text: "No", messageId: "5" }),
      ].map(caseOf),
    );
    const written = (await ada.messages()).filter(({ author }) => author === "customer");
    expect(written.map(({ text }) => text).sort()).toEqual(["No", "Yes", "Yes"]);
  });

  it("can be a note or a person's reply", async () => {
    await shop.deliver(
      JSON.stringify({ type: "note.created", data: { conversationId: "chat-1", text: "No refunds." } }),
    );
    const ada = await caseOf(shop.sends({ author: "staff", name: "Sam", text: "Sam here." }));
    expect(await rules()).toMatchObject([{ text: "No refunds.", caseId: ada.id }]);
    expect(await ada.view()).toMatchObject({ status: "handed_off" });
  });

  it("keeps apart conversations whose ids are too long for a double", async () => {
    const [first, second, again] = await Promise.all(
      ["9007199254740992", "9007199254740993", '"9007199254740993"'].map((id) =>
        caseOf(shop.deliver(event(`"conversationId":${id},"text":"Hello"`))),
      ),
    );
    expect([first.id === second.id, second.id === again.id]).toEqual([false, true]);
  });

  const LOG = "12:00:01 ERROR a < b\n".repeat(10_000).trim();
  it.for([
    [
      "a BOM, CRLF and nulls",
      `\ufeff${event('"conversationId":1,\r\n"customerId":null,"x":[1],"text":"Grüße\\r\\n你好 🙂"')}`,
      "Grüße\n你好 🙂",
    ],
    ["half an emoji", event('"conversationId":1,"text":"Hi \\ud83d"'), "Hi \ufffd"],
    [
      "a list that counts past Roman numerals",
      event('"conversationId":1,"html":"<ol type=I start=10000><li>Lamp"'),
      "10000. Lamp",
    ],
    ["text that looks like HTML", event('"conversationId":1,"text":"a <b> c &amp; d"'), "a <b> c &amp; d"],
    [
      "HTML mail",
      event(
        '"conversationId":1,"text":null,"html":"<style>p{}</style><p>Tom &amp; Ada</p><table><tr><td>4417</td><td>2</td></table>"',
      ),
      "Tom & Ada\n\n| 4417 | 2 |",
    ],
    [
      "only an attachment",
      event('"conversationId":1,"attachments":[{"name":"a.png"}]'),
      "[Attached, but could not be opened: a.png]",
    ],
    ["a pasted log", event(`"conversationId":1,"text":${JSON.stringify(LOG)}`), LOG],
  ])("is read with %s", async ([, body, text]) => {
    const ada = await caseOf(shop.deliver(body));
    expect((await ada.messages())[0].text).toBe(text);
  });

  it.for([
    [400, "JSON", "{"],
    [400, "UTF-8", Buffer.from(event('"conversationId":1,"text":"Grüße"'), "latin1")],
    [422, "conversationId", event('"text":"Hello"')],
    [422, "data.text", event('"conversationId":1,"text":" "')],
    [422, "customerId", event('"conversationId":1,"customer_id":"ada","text":"Hello"')],
    [422, "data.CustomerID", event('"conversationId":1,"CustomerID":"ada","text":"Hello"')],
    [413, "deep", "[".repeat(100_000)],
    [413, "tags", event(`"conversationId":1,"html":"${"<b>".repeat(100_000)}"`)],
    [413, "1 MB", event(`"conversationId":1,"text":"${"a".repeat(1_000_001)}"`)],
    [413, "2000000", " ".repeat(2_000_001)],
  ] as const)("is refused with %i, naming %s", async ([status, cause, body]) => {
    const answer = await shop.deliver(body);
    expect(answer).toMatchObject({ status, body: { status, title: expect.stringMatching(/\w/) } });
    expect(answer.body.detail?.replaceAll(",", "")).toContain(cause);
    expect(await desk.list("/v1/cases")).toEqual([]);
  });

  it("is refused for good when it holds too many values", async () => {
    expect(await shop.sends({ attachments: Array(200_000).fill(1) })).toMatchObject({ status: 413 });
  });

  it("is refused when it was changed, is old or is not signed", async () => {
    const body = event('"conversationId":1,"text":"Hello"');
    const answers = await Promise.all([
      shop.deliver(`${body} `, { signed: body }),
      shop.deliver(body, { at: new Date(Date.now() - 600_000) }),
      desk.api("POST", "/webhooks/standard", body),
      desk.api("POST", "/webhooks/zendesk", body),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 404]);
  });

  it("is described in the OpenAPI document", async () => {
    const { paths } = (await desk.api("GET", "/openapi.json")).body;
    expect(JSON.stringify(paths["/webhooks/standard"].post.requestBody)).toContain("conversationId");
  });
});

describe("events to WEBHOOK_URL", () => {
  it("tell a case's story in order, and start no loop when each is sent back", async () => {
    shop.echoes = true;
    desk.script(call("refund", { order_id: "4417" }), "I have asked a colleague.");
    const ada = await desk.openCase({ message: "Refund 4417." });
    await ada.settled();
    desk.script("We are checking whether it went through.");
    await ada.decide("p1", "approve");
    await ada.settled();
    await ada.handOff();
    await ada.close();
    await expect.poll(() => shop.received.at(-1)?.type).toBe("case.closed");
    await shop.quiet();
    expect(shop.received.map(({ type, data }) => data.author ?? type).join(" ")).toMatch(
      /^customer approval.requested agent approval.decided write.unknown (agent )+case.handed_off case.closed$/,
    );
    expect(shop.received[1].data.approval).toMatchObject({ id: `${ada.id}.p1`, input: { order_id: "4417" } });
    expect(shop.received[3].data).toMatchObject({
      approval: { id: `${ada.id}.p1` },
      decision: "approve",
      by: "Sam",
    });
    await expect.poll(() => desk.list("/v1/cases")).toHaveLength(1);
  });

  it("do not say that a person's conversation closed until the person closes it", async () => {
    const ada = await caseOf(shop.sends({ text: "Hello" }));
    await ada.staffSays("I have sent a new lamp.");
    await expect.poll(() => shop.received.at(-1)?.data.author).toBe("staff");
    await desk.advance(7 * 86_400_000);
    await expect.poll(async () => (await ada.view()).status).toBe("closed");
    await ada.close();
    await expect.poll(() => shop.received.at(-1)?.type).toBe("case.closed");
    await shop.quiet();
    const closers = shop.received.filter(({ type }) => type === "case.closed").map(({ data }) => data.by);
    expect(closers).toEqual([expect.not.stringMatching("idle")]);
  });

  it("leave a case with no time to close when a person's reply did not arrive", async () => {
    const ada = await caseOf(shop.sends({ text: "Hello" }));
    await expect.poll(shop.replies).toHaveLength(1);
    shop.fail({ on: /events/, status: 410, times: Infinity });
    await ada.staffSays("I have sent a new lamp.");
    await expect.poll(() => ada.events("delivery.failed")).toHaveLength(2);
    await expect.poll(() => desk.alarm(ada.id)).toBeNull();
    expect(await ada.view()).toMatchObject({ status: "handed_off" });
  });

  it("start no loop when a reply is sent back to its own conversation", async () => {
    shop.echoes = true;
    const ada = await caseOf(shop.sends({ text: "Hello" }));
    await expect.poll(shop.replies).toHaveLength(1);
    await shop.quiet();
    expect(await ada.messages()).toHaveLength(2);
  });

  it("name the files of a message", async () => {
    const ada = await caseOf(shop.sends({ text: "Hello" }));
    const { ref } = await desk.ok("POST", `/v1/cases/${ada.id}/attachments?name=label.png`, PHOTO);
    const token = await desk.supervisorToken();
    await desk.ok("POST", `/v1/cases/${ada.id}/messages`, { attachments: [ref] }, { token });
    await expect
      .poll(() => shop.received.at(-1)?.data.attachments)
      .toEqual([{ ref, name: "label.png", mediaType: "image/png", bytes: PHOTO.length }]);
  });

  it("keep their webhook-id when they are sent again", async () => {
    shop.fail({ on: /events/, after: "drop" });
    const ada = await caseOf(shop.sends({ text: "Hello" }));
    await asTimePasses(ada, shop.replies).toHaveLength(2);
    expect(shop.received[1]).toEqual(shop.received[0]);
  });

  it("hand off a case whose reply has no other way to the customer", async () => {
    shop.fail({ on: /events/, status: 500, times: Infinity });
    const ada = await caseOf(shop.sends({ text: "Hello" }));
    await ada.settled();
    await asTimePasses(ada, () => ada.view()).toMatchObject({ handoff: { reason: "undeliverable" } });
    shop.mend();
    await asTimePasses(ada, () => shop.received).toMatchObject([{ type: "case.handed_off" }]);
  });

  it("do not hold up the helpdesk, or hand off its case, while the receiver is down", async () => {
    shop.fail({ on: /events/, status: 410, times: Infinity });
    const ada = await caseOf(chatwoot.customerWrites("Hello"));
    await expect.poll(chatwoot.replies).toHaveLength(1);
    await expect.poll(() => ada.events("delivery.failed")).toHaveLength(2);
    expect(await ada.view()).toMatchObject({ status: "waiting" });
  });

  it("are not held up by a helpdesk that is down", async () => {
    chatwoot.fail({ on: /messages/, status: 503, times: Infinity });
    await chatwoot.customerWrites("Hello");
    await expect.poll(shop.replies).toHaveLength(1);
  });
});
