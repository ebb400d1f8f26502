import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { HOLD, openShop, refund } from "../stories/shop.ts";
import { byKind, call, gate, textOf, useDesk } from "../support/desk.ts";
import { listen, PHOTO } from "./support.ts";

const desk = useDesk();
const LONG_REPLY = "Your lamp is on its way, and should reach you on Tuesday before noon. 💡";
const held = (door, reply) => () => door.wait().then(() => reply);
const turns = () => desk.simulator.calls.filter(({ kind }) => kind === "turn");
const timesIn = (prompt, text) => textOf(prompt).split(text).length - 1;

describe("a message in mid-turn", () => {
  it("is stored at once, starts no second turn, and is seen once", async () => {
    const thinking = gate();
    desk.script(
      held(thinking, "About the lamp."),
      (prompt) => `Seen ${timesIn(prompt, "And the rug?")} time.`,
    );
    const ada = await desk.openCase({ message: "The lamp?" });
    await thinking.reached;
    await ada.sends("And the rug?");
    expect((await ada.messages()).map(({ text }) => text)).toEqual(["The lamp?", "And the rug?"]);
    expect(turns()).toHaveLength(1);
    thinking.open();
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "Seen 1 time." });
  });

  it("is answered while the summariser runs, and survives the summary", async () => {
    const summarising = gate();
    desk.simulator.model = byKind({
      summary: held(summarising, "Ada asked about a lamp."),
      turn: (prompt) => `Seen ${timesIn(prompt, "And the rug?")} time.`,
    });
    const ada = await desk.openCase();
    for (const text of ["The lamp?", "Still?"]) await ada.says(text);
    const compacting = ada.compact();
    await summarising.reached;
    expect((await ada.says("And the rug?")).reply).toBe("Seen 1 time.");
    summarising.open();
    expect((await compacting).outcome).toBe("compacted");
    expect((await ada.says("Well?")).reply).toBe("Seen 1 time.");
  });

  it("is answered without a nudge when it lands just as the turn ends", async () => {
    const ada = await desk.openCase();
    // The delays only vary the race. The outcome has to be the same whichever side wins.
    for (const delayMs of [0, 1, 2, 4, 8, 16, 32]) {
      const thinking = gate();
      const late = `Late by ${delayMs}.`;
      desk.script(held(thinking, "First."), (prompt) => `Seen ${timesIn(prompt, late)} time.`);
      await ada.sends("Hello?");
      await thinking.reached;
      thinking.open();
      await new Promise((resolve) => setTimeout(resolve, delayMs));
      expect(await ada.says(late)).toEqual({ status: "waiting", reply: "Seen 1 time." });
    }
  });

  it("ends a wait that runs out with the status so far", async () => {
    const thinking = gate();
    desk.script(held(thinking, "Here."));
    const ada = await desk.openCase();
    const answer = await desk.api("POST", `/v1/cases/${ada.id}/messages?wait=0.05`, { text: "Hello?" });
    expect(answer).toMatchObject({ status: 200, body: { status: "working", reply: null } });
    thinking.open();
    expect((await ada.settled()).reply).toBe("Here.");
  });
});

describe("words that are not checked yet", () => {
  const BOAST = "Good news, I have refunded your $49.";
  const SORRY = "I am sorry, the refund is on hold.";

  async function watchARefusal(replies) {
    await desk.deploy({ tools: openShop().tools, replies });
    const ada = await desk.openCase({ customerId: "ada" });
    await ada.rule(HOLD);
    const streams = [
      await listen(desk, ada),
      await listen(desk, { id: ada.id, token: await desk.supervisorToken() }),
    ];
    desk.script({ ...refund(), text: BOAST }, SORRY);
    await ada.says("Refund me.");
    for (const stream of streams) await expect.poll(stream.texts).toEqual(["Refund me.", SORRY]);
    expect(streams[0].of("status.changed")[0].status).toBe("working");
    return streams.map((stream) =>
      stream
        .of("draft")
        .map(({ text }) => text)
        .join(""),
    );
  }

  it("reach staff, while the customer sees that the agent is working and then a whole message", async () => {
    expect(await watchARefusal({})).toEqual(["", BOAST + SORRY]);
  });

  it("reach the customer under `replies.stream`, until a write is not done", async () => {
    expect(await watchARefusal({ stream: true })).toEqual([BOAST, BOAST + SORRY]);
  });
});

describe("a stream", () => {
  beforeAll(() => desk.deploy({ replies: { stream: true } }));

  it("carries the reply as it is written, then the message, then the status", async () => {
    const ada = await desk.openCase();
    const stream = await listen(desk, ada);
    desk.script({ text: LONG_REPLY, chunkDelayMs: 10 });
    await ada.says("Where is my lamp?");
    await expect
      .poll(() => stream.of("status.changed").map(({ status }) => status))
      .toEqual(["working", "waiting"]);
    const reply = stream.frames.findLastIndex(({ event }) => event === "message.created");
    const drafts = stream.frames.slice(0, reply).filter(({ event }) => event === "draft");
    expect(drafts.map(({ data }) => data.text).join("")).toBe(LONG_REPLY);
    expect(stream.of("draft")).toHaveLength(drafts.length);
    expect(drafts.filter(({ id }) => id)).toEqual([]);
  });

  it("drops the text of a call that broke, so that its retry doubles nothing", async () => {
    const ada = await desk.openCase();
    const stream = await listen(desk, ada);
    desk.simulator.inject({ stream: "error", after: { text: "Your lamp is on", chunkDelayMs: 10 } });
    desk.script(LONG_REPLY);
    await ada.sends("Where is my lamp?");
    await expect.poll(() => stream.of("draft.dropped")).not.toEqual([]);
    await expect.poll(() => ada.events("model.failed")).toHaveLength(1);
    await desk.advance(5_000);
    await expect.poll(stream.texts).toEqual(["Where is my lamp?", LONG_REPLY]);
    expect(stream.of("draft")[0].text).toBe("Your lamp is on");
    expect(stream.draft()).toBe(LONG_REPLY);
  });

  it("drops the words before a tool call as soon as the call begins", async () => {
    const after = { ...call("read_notes", {}), text: "I will refund you now." };
    desk.simulator.inject({ stream: "stall", after: { ...after, chunkDelayMs: 2 } });
    const ada = await desk.openCase();
    const early = await listen(desk, ada);
    await ada.sends("Refund me.");
    await expect.poll(() => early.of("draft.dropped")).toHaveLength(1);
    expect(early.draft()).toBe("");
    expect((await listen(desk, ada)).of("draft")).toEqual([]);
  });

  it("keeps its heartbeat while the case logs only what the customer cannot see", async () => {
    const thinking = gate();
    const next = gate();
    desk.script(held(thinking, call("read_notes", {})), held(next, "Here."));
    const ada = await desk.openCase({ message: "Hello?" });
    await thinking.reached;
    const stream = await listen(desk, ada);
    await desk.advance(16_000);
    thinking.open();
    await next.reached;
    next.open();
    await expect.poll(stream.texts).toContain("Here.");
    expect(stream.comments).toContain("heartbeat");
  });

  it("resumes after an event, twice over, with each later event once and in order", async () => {
    const ada = await desk.openCase();
    const shown = [];
    for (const text of ["One.", "Two.", "Three."]) {
      await ada.says(text);
      const stream = await listen(desk, ada, shown.at(-1)?.id);
      stream.close();
      // The connection breaks before the last event of each turn but the final one.
      shown.push(...stream.frames.filter(({ id }) => id).slice(0, text === "Three." ? undefined : -1));
    }
    const log = await desk.list(`/v1/cases/${ada.id}/events`, ada);
    expect(log).toHaveLength(12);
    expect(shown.map(({ data }) => data)).toEqual(log);
  });

  it("tells a reader who returns before the first token that a turn is running, and brings its reply", async () => {
    const thinking = gate();
    desk.script(held(thinking, LONG_REPLY));
    const ada = await desk.openCase({ message: "Where is my lamp?" });
    await thinking.reached;
    const stream = await listen(desk, ada, String((await ada.view()).lastSeq));
    expect(stream.of("ready")).toEqual([{ type: "ready", status: "working" }]);
    thinking.open();
    await expect.poll(stream.texts).toEqual([LONG_REPLY]);
  });

  it("gives a reader who joins in mid-reply the text so far", async () => {
    desk.simulator.inject({ stream: "stall", after: "Your lamp is on" });
    const ada = await desk.openCase();
    const early = await listen(desk, ada);
    await ada.sends("Where is my lamp?");
    await expect.poll(early.draft).toBe("Your lamp is on");
    await expect.poll((await listen(desk, ada)).draft).toBe("Your lamp is on");
  });

  it("catches up on a history that is too large for one page", async () => {
    const ada = await desk.openCase();
    const texts = ["a", "b", "c", "d", "e", "f"].map((letter) => letter.repeat(900_000));
    for (const text of texts) await ada.staffSays(text);
    expect((await desk.ok("GET", `/v1/cases/${ada.id}/messages`)).nextCursor).not.toBeNull();
    const stream = await listen(desk, ada);
    expect(stream.texts().map((text) => texts.indexOf(text))).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it("stays open while its idle case leaves memory", async () => {
    const ada = await desk.openCase();
    const stream = await listen(desk, ada);
    // SQLite counts changes by connection, and the connection goes with the object.
    const changes = async () => (await desk.sql(ada.id, "select total_changes() as n"))[0].n;
    const before = await changes();
    await desk.evict(ada.id);
    expect(await changes()).toBeLessThan(before);
    desk.script("Awake again.");
    await ada.says("Hello?");
    await expect.poll(stream.texts).toEqual(["Hello?", "Awake again."]);
    expect(stream.ended).toBe(false);
  });

  it("ends when its token expires, and passes on nothing later", async () => {
    const ada = await desk.openCase();
    const stream = await listen(desk, { id: ada.id, ...(await shortToken(ada.id, 60)) });
    await desk.advance(61_000);
    await ada.staffSays("For a valid token only.");
    await expect.poll(() => stream.ended).toBe(true);
    expect(stream.texts()).toEqual([]);
  });
});

function shortToken(caseId, ttlSeconds) {
  return desk.ok("POST", "/v1/tokens", { role: "customer", caseId, ttlSeconds });
}

describe("the client", () => {
  function chatBox(caseId, options) {
    const chat = createClient({ url: desk.url, ...options }).case(caseId);
    const drawn = [];
    onTestFinished(chat.watch((conversation) => drawn.push(conversation)));
    return {
      chat,
      drawn,
      now: () => drawn.at(-1),
      texts: () => drawn.at(-1)?.messages.map(({ text }) => text),
    };
  }

  it("keeps the conversation whole through a crash and an expired token", async () => {
    const ada = await desk.openCase();
    let minted = 0;
    const refreshToken = async () => ++minted && (await shortToken(ada.id, 60)).token;
    const { chat, drawn, now, texts } = chatBox(ada.id, { refreshToken });
    await expect.poll(now).toMatchObject({ connection: "live", status: "waiting" });
    desk.script({ text: LONG_REPLY, chunkDelayMs: 10 }, "Second.", "Third.");
    await chat.send("One.");
    await expect.poll(now).toMatchObject({ status: "waiting", draft: "", messages: { length: 2 } });
    expect(drawn.map(({ draft }) => draft)).toContain(LONG_REPLY);

    await desk.crash(ada.id);
    await ada.says("Two.");
    await expect.poll(texts).toHaveLength(4);
    await desk.advance(61_000);
    await chat.send("Three.");
    await expect.poll(texts).toEqual(["One.", LONG_REPLY, "Two.", "Second.", "Three.", "Third."]);
    expect(minted).toBe(2);
  });

  it("sends a message and its photo once when their answers are lost", async () => {
    const ada = await desk.openCase();
    const answered = new Set();
    async function losingFirstAnswers(url, init) {
      const response = await fetch(url, init);
      if (init.method !== "POST" || answered.has(url)) return response;
      answered.add(url);
      throw new TypeError("Network connection lost.");
    }
    const chat = createClient({ url: desk.url, token: ada.token, fetch: losingFirstAnswers }).case(ada.id);
    await chat.send("", { files: [new File([PHOTO], "lamp.png")] });
    await ada.settled();
    expect((await chat.messages()).items).toMatchObject([
      { author: "customer", attachments: [{ ref: "a1", name: "lamp.png" }] },
      { author: "agent" },
    ]);
    expect(await (await chat.download("a1")).bytes()).toEqual(PHOTO);
  });

  it("stops for good on a refusal, and forgets an erased conversation", async () => {
    const [ada, bo] = [await desk.openCase({ message: "Hi." }), await desk.openCase()];
    await expect.poll(chatBox(ada.id, { token: bo.token }).now).toMatchObject({ error: { status: 403 } });
    const { chat, now, texts } = chatBox(ada.id, { token: ada.token });
    await expect(chat.send(" ")).rejects.toMatchObject({ status: 422, errors: [{ field: "text" }] });
    await expect.poll(texts).toHaveLength(2);
    await desk.ok("DELETE", `/v1/cases/${ada.id}`);
    await expect.poll(now).toMatchObject({ connection: "ended", messages: [] });
  });

  it("forgets a conversation that was erased while it was offline", async () => {
    const ada = await desk.openCase({ message: "Hi." });
    await ada.settled();
    const online = gate();
    let connections = 0;
    const flaky = async (url, init) => {
      if (connections++ > 0) await online.wait();
      return fetch(url, init);
    };
    const { now, texts } = chatBox(ada.id, { token: ada.token, fetch: flaky });
    await expect.poll(texts).toHaveLength(2);
    await desk.crash(ada.id);
    await online.reached;
    await desk.ok("DELETE", `/v1/cases/${ada.id}`);
    online.open();
    await expect.poll(now).toMatchObject({ connection: "ended", messages: [] });
  });

  it("runs the desk with a supervisor's token", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    const client = createClient({ url: `${desk.url}/`, token: await desk.supervisorToken("Sam") });
    const { id } = await client.case(ada.id).placeRule({ text: "Be brief.", guard: null });
    await client.editRule(id, { text: "Be kind." });
    expect((await client.rules({ inForce: true })).items).toMatchObject([
      { text: "Be kind.", author: "Sam" },
    ]);
    await client.case(ada.id).handOff("A regular.");
    const types = [];
    for await (const { type } of client.case(ada.id).follow()) {
      if (type === "ready") break;
      types.push(type);
    }
    expect(types).toEqual((await ada.events()).map(({ type }) => type));
  });
});
