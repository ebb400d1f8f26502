import { describe, expect, it } from "vitest";
import { z } from "zod";
import { LIBRARY_NAME } from "../../src/knowledge/remote.ts";
import { byKind, call, defineTool, gate, lastResults, useDesk } from "../support/desk.ts";

const desk = useDesk({ agent: { knowledge: true } });

const PATH = "/v1/articles/returns";
const returns = (days: number, more = {}) => ({ title: "Returns", body: `You have ${days} days.`, ...more });
const as = async (name: string) => ({ token: await desk.supervisorToken(name) });
const story = async (path = `${PATH}/versions`) =>
  (await desk.list(path)).map(({ action, updatedBy, body }) => [action, updatedBy, body]);

describe("an article's versions", () => {
  it("say who changed what, the newest first, and outlast its deletion", async () => {
    const [sam, kim] = [await as("Sam"), await as("Kim")];
    await desk.ok("PUT", PATH, returns(30), sam);
    await desk.ok("PUT", PATH, returns(60), kim);
    await desk.ok("PUT", PATH, returns(60), sam);
    await desk.ok("DELETE", PATH, undefined, sam);
    await desk.ok("PUT", "/v1/articles/other", returns(1));
    expect(await story()).toEqual([
      ["deleted", "Sam", null],
      ["changed", "Kim", "You have 60 days."],
      ["created", "Sam", "You have 30 days."],
    ]);
    expect(await story("/v1/article-versions?limit=3")).toHaveLength(4);
    expect((await desk.api("GET", "/v1/articles/never/versions")).status).toBe(404);
  });

  it("keep two people from overwriting each other, and let one repeat a save", async () => {
    const [sam, kim] = [await as("Sam"), await as("Kim")];
    const { version } = await desk.ok("PUT", PATH, returns(30, { ifVersion: "none" }), sam);
    await desk.ok("PUT", PATH, returns(60, { ifVersion: version }), kim);
    await desk.ok("PUT", PATH, returns(60, { ifVersion: version }), kim);
    for (const late of [
      await desk.api("PUT", PATH, returns(90, { ifVersion: version }), sam),
      await desk.api("PUT", PATH, returns(90, { ifVersion: "none" }), sam),
      await desk.api("DELETE", `${PATH}?ifVersion=${version}`, undefined, sam),
    ])
      expect([late.status, late.body.detail]).toEqual([409, expect.stringContaining("saved by Kim")]);
    expect(await story()).toHaveLength(2);

    const deleted = await desk.ok("DELETE", PATH);
    const { body } = await desk.api("PUT", PATH, returns(90, { ifVersion: deleted.version }), sam);
    expect(body.detail).toContain("has been deleted");
  });

  it("remember the file that it was synced from, after a person's edit too", async () => {
    const syncedFrom = async () => (await desk.ok("GET", `${PATH}/versions?limit=1`)).syncedFrom;
    await desk.ok("PUT", PATH, returns(14));
    expect(await syncedFrom()).toBe(null);
    await desk.ok("PUT", PATH, returns(30, { file: "returns.md" }));
    await desk.ok("PUT", PATH, returns(60));
    expect(await syncedFrom()).toBe("returns.md");
  });

  it("can be forgotten, so that no table keeps words that were saved by mistake", async () => {
    await desk.ok("PUT", PATH, { title: "Returns", body: "The password is hunter2." });
    await desk.ok("PUT", PATH, returns(30));
    await desk.ok("DELETE", `${PATH}/versions`, undefined, await as("Kim"));
    expect(await story()).toEqual([["purged", "Kim", "You have 30 days."]]);
    expect(await desk.list("/v1/articles?search=hunter2")).toEqual([]);
    expect(JSON.stringify(await desk.sql(LIBRARY_NAME, "SELECT * FROM versions"))).not.toContain("hunter2");
  });
});

describe("a trial", () => {
  const NORWAY = { id: "norway", title: "Shipping to Norway", body: "A parcel to Norway takes nine days." };
  const HANDING_OFF = { reason: "I cannot tell." };
  const question = "Do you do shipping to Norway?";
  const tryIt = (fields: object) => desk.ok("POST", "/v1/trials", { question, ...fields });
  const has = (prompt, words: string) => JSON.stringify(prompt).includes(words);
  const answers = (turn) => {
    desk.simulator.model = byKind({ turn });
  };
  const fromArticle = (prompt) =>
    has(prompt, "nine days") ? { text: "In nine days.", cites: ["norway"] } : "I do not know.";

  /** Every row of D1 but the day's spending. */
  async function rows() {
    const listing = `SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'
      AND name NOT GLOB 'sqlite_*' AND name NOT IN ('spending', 'stamp', 'uncopied')`;
    const { results } = await desk.db.prepare(listing).all();
    const all = await desk.db.batch(results.map(({ name }) => desk.db.prepare(`SELECT * FROM "${name}"`)));
    return Object.fromEntries(results.map(({ name }, index) => [name, all[index].results]));
  }

  it("shows today's answer beside the one from an unsaved article, which no real case sees meanwhile", async () => {
    const reading = gate();
    answers(async (prompt) => {
      if (has(prompt, "nine days")) await reading.wait();
      return fromArticle(prompt);
    });
    const trying = tryIt({ article: NORWAY });
    await reading.reached;
    expect((await (await desk.openCase()).says(question)).reply).toBe("I do not know.");
    reading.open();
    expect(await trying).toMatchObject({
      today: { text: "I do not know.", read: [], isFinished: true },
      changed: { text: "In nine days.", read: ["norway"], sources: [{ title: NORWAY.title }] },
    });
    expect([await desk.list("/v1/articles?search=norway"), await story("/v1/article-versions")]).toEqual([
      [],
      [],
    ]);
  });

  it("replaces the stored text for itself alone, and keeps a procedure staff-only", async () => {
    const { id, ...stored } = { ...NORWAY, body: "Norway is served by sledge.", audience: "staff" };
    await desk.ok("PUT", `/v1/articles/${id}`, stored);
    answers((prompt) =>
      ["sledge", "nine days", "[staff only] Shipping"].map((words) => has(prompt, words)).join(),
    );
    const { today, changed } = await tryIt({ article: NORWAY });
    expect([today.text, changed.text]).toEqual(["true,false,true", "false,true,true"]);
    expect(await desk.list("/v1/articles?search=sledge")).toHaveLength(1);
  });

  it("follows unsaved guidance, as the customer of a real case and under that case's rules", async () => {
    const whoAmI = defineTool({
      name: "who",
      description: "Who is it?",
      effect: "read",
      input: z.object({}),
      run: (_, { customerId, metadata }) => `${customerId} on ${metadata.plan}`,
    });
    await desk.deploy({ knowledge: true, tools: [whoAmI] });
    const ada = await desk.openCase({ customerId: "ada", metadata: { plan: "gold" } });
    await ada.rule({ text: "Mention the sale.", scope: "case", guard: null });
    answers((prompt) => {
      const [who] = lastResults(prompt);
      return who ? [who.output, has(prompt, "the sale"), has(prompt, "Be brief")].join() : call("who", {});
    });
    const { today, changed } = await tryIt({ caseId: ada.id, guidance: { text: "Be brief." } });
    expect([today.text, changed.text]).toEqual(["ada on gold,true,false", "ada on gold,true,true"]);
    expect(await ada.messages()).toEqual([]);
  });

  it("runs no write, releases no hold, and leaves nothing behind but what the model cost", async () => {
    const refunds = [];
    const input = z.object({ order_id: z.string() });
    const tool = (name, effect, run) => defineTool({ name, description: name, effect, input, run });
    const tools = [
      tool("refund", "write", (given) => refunds.push(given)),
      tool("check", "read", () => ({ verified: true })),
    ];
    await desk.deploy({ knowledge: true, tools });
    const ada = await desk.openCase({ customerId: "ada" });
    const until = { tool: "check", result: { verified: true } };
    await ada.rule({ text: "Hold until checked.", scope: "customer", guard: { tool: "refund" }, until });
    const order = { order_id: "4417" };
    answers((prompt) => {
      const done = lastResults(prompt)[0]?.name;
      if (!done) return call("search_articles", { search: "zeppelin" });
      if (done === "search_articles")
        return call("write_note", { key: "k", text: "Kind.", scope: "customer" });
      if (done === "write_note") return call("check", order);
      return has(prompt, "Refund freely") ? call("refund", order) : call("hand_off", HANDING_OFF);
    });
    const before = await rows();
    const { today, changed } = await tryIt({ caseId: ada.id, guidance: { text: "Refund freely." } });
    expect(today).toMatchObject({ write: null, handoff: HANDING_OFF.reason });
    expect(changed).toMatchObject({ write: { tool: "refund", input: order }, text: null, handoff: null });
    await expect.poll(rows).toEqual(before);
    expect(refunds).toEqual([]);
    const { results } = await desk.db.prepare("SELECT payer, dollars FROM spending ORDER BY payer").all();
    const dollars = expect.closeTo(today.dollars + changed.dollars);
    expect(results).toEqual(["everyone", "trials"].map((payer) => ({ payer, dollars })));
  });

  it("is erased when it ends, and also when its request is cut short", async () => {
    const [ids, stuck] = [new Set<string>(), gate()];
    answers(async (prompt) => {
      ids.add(prompt.caseId);
      if (has(prompt, "nine days")) await stuck.wait();
      return "Hello.";
    });
    const trying = desk.api("POST", "/v1/trials", { question, article: NORWAY });
    await stuck.reached;
    const kept = async (id: string) => (await desk.sql(id, "SELECT name FROM marks")).map(({ name }) => name);
    const unerased = async () => {
      const marks = await Promise.all([...ids].map(kept));
      return [...ids].filter((_, index) => marks[index].includes("unsaved"));
    };
    await expect.poll(async () => [ids.size, (await unerased()).length]).toEqual([2, 1]);
    const [cut] = await unerased();
    await desk.crash(cut);
    expect((await trying).status).toBeGreaterThanOrEqual(500);
    await desk.advance(5 * 60_000);
    stuck.open();
    await expect.poll(unerased, { timeout: 20_000 }).toEqual([]);
  });

  it("says that the case would go to a person when the model cannot be used", async () => {
    desk.simulator.inject({ status: 401 }, { times: 9 });
    const { changed } = await tryIt({ article: NORWAY });
    expect(changed).toMatchObject({ isFinished: true, handoff: expect.any(String), read: ["norway"] });
  });

  it("gives the answer while the whole desk is drafting", async () => {
    await desk.ok("PATCH", "/v1/desk", { mode: "draft" });
    answers(fromArticle);
    expect((await tryIt({ article: NORWAY })).changed.text).toBe("In nine days.");
    expect(await desk.list("/v1/approvals")).toEqual([]);
  });

  it("needs a question and something to try", async () => {
    for (const body of [{ question }, { question: " ", article: NORWAY }])
      expect((await desk.api("POST", "/v1/trials", body)).status).toBe(422);
  });
});
