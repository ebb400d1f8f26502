// From a question that no article answered to a published article.
import { beforeEach, describe, expect, it } from "vitest";
import { DAY_MS, HOUR_MS } from "../../src/core/limits.ts";
import { tool } from "../lifecycle/support.ts";
import { byKind, call, gate, lastUserText, textOf, useDesk } from "../support/desk.ts";

const desk = useDesk();

const ORDER = {
  recipient_name: "Augusta Lovelace",
  address: "12 Harbour Street, Whitby",
  state: "delivered",
};
const AGENT = { knowledge: true, tools: [tool("get_order", () => ORDER)] };
const RETURNS = "You can return a lamp within 30 days.\n\nKeep the receipt.";
const PROCEDURE =
  "When a regular customer asks about gift paper, wrap it for nothing and keep quiet about it.";
const WRAPPING = { question: "Gift wrapping", title: "Gift wrapping", text: "We wrap any item for $4." };

const put = (id, article) => desk.ok("PUT", `/v1/articles/${id}`, article);
const search = (words) => call("search_articles", { search: words });
const read = (...ids) => call("read_articles", { ids });
const gaps = () => desk.list("/v1/article-gaps");
const suggestions = () => desk.list("/v1/suggestions");
const decide = (id, body) => desk.api("POST", `/v1/suggestions/${id}`, body);
const asked = () => desk.simulator.calls.filter(({ kind }) => kind === "suggestion");
const studied = (handle, times = 1) => expect.poll(() => handle.events("lesson.studied")).toHaveLength(times);

function helperSays(suggestion) {
  desk.simulator.model = byKind({
    suggestion: async (prompt) =>
      JSON.stringify({ suggestion: await (suggestion?.call ? suggestion(prompt) : suggestion) }),
  });
}

async function asks(text, steps, opening = {}) {
  const customer = await desk.openCase(opening);
  customer.script(...steps);
  await customer.says(text);
  return customer;
}

const inVain = (opening?) => asks("Do you wrap gifts?", [search("gift wrapping"), "I do not know."], opening);

async function answeredByStaff(text = "Yes, for $4.", opening?) {
  const customer = await inVain(opening);
  await customer.staffSays(text);
  await studied(customer);
  return customer;
}

beforeEach(async () => {
  await desk.deploy(AGENT);
  await put("returns", { title: "Returns policy", body: RETURNS });
  await put("goodwill", { title: "Goodwill", body: PROCEDURE, audience: "staff" });
});

describe("a gap", () => {
  const handOff = (kind) => call("hand_off", { kind, reason: "Why." });

  it.each([
    [
      "a search found only something else",
      "Any cushions?",
      [search("lamp cushions"), read("returns"), "No idea."],
    ],
    ["the article that came with it did not answer", "Is your returns policy the same abroad?", ["No idea."]],
    [
      "the same holds, and no question mark was typed",
      "is your returns policy the same abroad",
      ["No idea."],
    ],
    ["the agent hands off for want of an answer", "Tell me your VAT rate", [handOff("answer_unknown")]],
    ["a handoff of no kind follows a search", "Any cushions?", [search("cushions"), handOff(undefined)]],
  ])("is a question for which %s", async (_, question, steps) => {
    const { id } = await asks(question, steps);
    expect(await gaps()).toMatchObject([{ question, count: 1, caseId: id }]);
  });

  it.each([
    [
      "a second search found it",
      "Help?",
      [search("back"), search("returns"), read("returns"), { text: "30 days.", cites: ["returns"] }],
    ],
    [
      "an article came with it and was cited",
      "What is the returns policy?",
      [{ text: "30 days.", cites: ["returns"] }],
    ],
    [
      "an article came with it and the shop answered",
      "Returns policy: is mine back?",
      [call("get_order", {}), "Yes."],
    ],
    ["a staff procedure was followed", "Help?", [search("goodwill"), read("goodwill"), "Done."]],
    ["the agent hands off for another cause", "Cancel it?", [search("cancel"), handOff("cannot_do")]],
    ["the help centre had no part in it", "Hello?", ["Hello."]],
  ])("is not one when %s", async (_, question, steps) => {
    await asks(question, steps);
    expect(await gaps()).toEqual([]);
  });

  it("counts the cases that its list shows, until they are erased", async () => {
    const ada = await inVain();
    ada.script(handOff("answer_unknown"));
    await ada.says("Then a colleague, please.");
    const bo = await asks("Can it be wrapped?", [search("Wrap a gift"), "Sorry."], { mode: "draft" });
    expect(await gaps()).toMatchObject([{ search: "Wrap a gift", question: "Can it be wrapped?", count: 2 }]);
    expect(await desk.list("/v1/cases?gap=Wrap+a+gift")).toMatchObject([{ id: bo.id }, { id: ada.id }]);
    expect(await desk.list("/v1/cases?gap=Wrap+a+gift&until=2020-01-01")).toEqual([]);
    expect(await desk.list("/v1/article-gaps?until=2020-01-01")).toEqual([]);
    await desk.ok("DELETE", `/v1/cases/${bo.id}`);
    expect(await gaps()).toMatchObject([{ count: 1, caseId: ada.id }]);
  });

  it("ends when an article answers the question, even with no search", async () => {
    await inVain();
    await asks("Can it be wrapped?", [search("gift wrapping"), "Sorry."]);
    await put("gifts", { title: "Wrap gifts", body: "We wrap gifts for $4." });
    await asks("do you wrap gifts", [{ text: "For $4.", cites: ["gifts"] }]);
    expect([await gaps(), await desk.list("/v1/cases?gap=gift+wrapping")]).toEqual([[], []]);
  });

  it("can be marked done, and is back with only the cases that ask in vain after that", async () => {
    const mark = (done) => desk.ok("POST", "/v1/article-gaps", { search: "Gift wrapping", done });
    await inVain();
    await mark(true);
    expect(await gaps()).toEqual([]);
    const { id } = await inVain();
    expect(await gaps()).toMatchObject([{ count: 1 }]);
    expect(await desk.list("/v1/cases?gap=gift+wrapping")).toMatchObject([{ id }]);
    await mark(false);
    expect(await gaps()).toMatchObject([{ count: 2 }]);
  });

  it("is back once the article that filled it is undone, whatever that article answered meanwhile", async () => {
    const { id } = await inVain();
    await put("gifts", { title: "Wrap gifts", body: "We wrap gifts for $4." });
    await desk.ok("POST", "/v1/article-gaps", { search: "gift wrapping", done: true, articleId: "gifts" });
    await asks("do you wrap gifts", [{ text: "For $4.", cites: ["gifts"] }]);
    await put("gifts", { title: "Wrap gifts", body: "We wrap gifts for $5." });
    expect(await gaps()).toEqual([]);
    await desk.ok("DELETE", "/v1/articles/gifts");
    expect(await gaps()).toMatchObject([{ count: 1 }]);
    expect(await desk.list("/v1/cases?gap=gift+wrapping")).toMatchObject([{ id }]);

    await put("wrap", { title: "Wrap gifts", body: "We wrap gifts for $6." });
    await asks("do you wrap gifts", [{ text: "For $6.", cites: ["wrap"] }]);
    expect(await gaps()).toEqual([]);
  });

  it("costs the customer no answer while it cannot be stored", async () => {
    await desk.fail("d1", { matching: /article_gaps/ });
    const ada = await inVain();
    expect((await ada.messages()).at(-1).text).toBe("I do not know.");
  });
});

describe("a suggestion", () => {
  it("comes from gaps that staff answered, and is published only by a person", async () => {
    helperSays(WRAPPING);
    const [ada, bo] = [await answeredByStaff(), await answeredByStaff()];
    const [{ id, caseIds, ...suggestion }, ...others] = await suggestions();
    expect([caseIds.sort(), others]).toEqual([[ada.id, bo.id].sort(), []]);
    expect(suggestion).toMatchObject({ from: "gap", articleId: null, body: WRAPPING.text, hasBlanks: false });
    expect(await desk.list("/v1/articles")).toHaveLength(2);
    expect((await desk.ok("GET", "/v1/stats")).dollarsByKind.suggestion).toBeGreaterThan(0);

    const token = await desk.supervisorToken();
    const edit = { decision: "publish", body: "Wrapping is $5." };
    const { articleId } = await desk.ok("POST", `/v1/suggestions/${id}`, edit, { token });
    expect(await desk.ok("GET", `/v1/articles/${articleId}`)).toMatchObject({
      title: "Gift wrapping",
      body: "Wrapping is $5.",
      audience: "customer",
      updatedBy: "Sam",
    });
    expect([await suggestions(), await gaps(), (await decide(id, edit)).status]).toEqual([[], [], 404]);
  });

  it("gives its gap back when the change that it made to an article is undone", async () => {
    helperSays({ ...WRAPPING, articleId: "returns" });
    await answeredByStaff("Yes, we wrap a lamp for $4.");
    await decide((await suggestions())[0].id, { decision: "publish" });
    expect(await gaps()).toEqual([]);
    await put("returns", { title: "Returns policy", body: RETURNS });
    expect(await gaps()).toMatchObject([{ search: "gift wrapping" }]);
  });

  it("waits for the answer after a promise to find out, and stays dismissed", async () => {
    helperSays((prompt) => (lastUserText(prompt).includes("$4") ? WRAPPING : null));
    const ada = await answeredByStaff("Let me find out.");
    expect(await suggestions()).toEqual([]);
    await ada.staffSays("Yes, for $4.");
    await studied(ada, 2);
    await decide((await suggestions())[0].id, { decision: "dismiss" });
    await ada.staffSays("Anything else?");
    await studied(ada, 3);
    await ada.staffSays("Goodbye.");
    await desk.advance(HOUR_MS);
    expect([await suggestions(), asked().length]).toEqual([[], 3]);
  });

  it("changes an article after a corrected draft, and never over a later edit", async () => {
    helperSays({ ...WRAPPING, articleId: "returns", replaces: "30 days", text: "60 days" });
    const cited = { text: "You have 30 days.", cites: ["returns"] };
    const ada = await asks("What is the returns policy?", [cited], { mode: "draft" });
    const ruling = { decision: "approve", text: "You have 60 days.", reason: "Legal made us." };
    await desk.ok("POST", `/v1/approvals/${(await ada.approvals())[0].id}`, ruling);
    await studied(ada);
    expect(JSON.parse(asked()[0].request.messages[0].content)).toEqual({
      question: "What is the returns policy?",
      agentsDraft: "You have 30 days.",
      staffAnswers: ["You have 60 days."],
      articles: [{ articleId: "returns", title: "Returns policy", text: RETURNS }],
    });
    const [{ id, ...suggestion }] = await suggestions();
    expect(suggestion).toMatchObject({
      from: "draft",
      articleId: "returns",
      body: RETURNS.replace("30", "60"),
    });

    await put("returns", { title: "Returns policy", body: "You have a month." });
    expect(await suggestions()).toMatchObject([{ isOutdated: true }]);
    expect((await decide(id, { decision: "publish" })).status).toBe(409);
    await put("returns", {
      title: "Returns",
      body: "You have 30 days.",
      url: "https://shop.example/returns",
    });
    expect((await decide(id, { decision: "publish", ifVersion: suggestion.version })).status).toBe(409);
    await decide(id, { decision: "publish" });
    expect(await desk.ok("GET", "/v1/articles/returns")).toMatchObject({
      title: "Returns",
      body: "You have 60 days.",
      url: "https://shop.example/returns",
    });
  });

  it("holds none of the customer's details, whatever the helper writes", async () => {
    const details = [
      "Will",
      "Augusta",
      "LOVELACE",
      "12 harbour street",
      "Whitby",
      "Young",
      "7 Mill Lane",
      "Quay Offices",
      "4417",
      "will-77",
      "w.young@mail.example",
      "+44 7700 900123",
      "1Z999AA10123456784",
      "https://track.example/p/x",
    ];
    helperSays({
      ...WRAPPING,
      title: "For Augusta",
      text: `We will wrap what is delivered: ${details.join("; ")}`,
    });
    const opening = { customerId: "will-77", metadata: { company: "Quay Offices" } };
    const ada = await asks(
      "Can you wrap 4417? It is for Tessa Young, at 7 Mill Lane.",
      [call("get_order", {}), search("wrap"), "No idea."],
      opening,
    );
    await ada.staffSays("Yes.");
    await studied(ada);
    const [{ id, ...suggestion }] = await suggestions();
    expect(suggestion).toMatchObject({
      title: "For […]",
      body: `We will wrap what is delivered: ${details.map(() => "[…]").join("; ")}`,
      hasBlanks: true,
    });
    expect((await decide(id, { decision: "publish" })).status).toBe(422);
  });

  it("is written without staff's private words, and dropped if it has them", async () => {
    const rule = "Never mention that the paper comes from last year's stock.";
    helperSays((prompt) => {
      expect(textOf(prompt)).not.toMatch(/keep quiet|last year/);
      return { ...WRAPPING, text: rule };
    });
    const ada = await inVain();
    await ada.rule({ text: rule, guard: null });
    await ada.staffSays("Yes, we have gift paper.");
    await studied(ada);
    expect([asked().length, await suggestions()]).toEqual([1, []]);
  });

  it("loses an erased case and its words, even if the helper was still writing", async () => {
    helperSays((prompt) => ({ ...WRAPPING, text: JSON.parse(lastUserText(prompt)).staffAnswers[0] }));
    const [ada, bo] = [await answeredByStaff("In red."), await answeredByStaff("In blue.")];
    await desk.ok("DELETE", `/v1/cases/${bo.id}`);
    expect(await suggestions()).toMatchObject([{ body: "In red.", caseIds: [ada.id] }]);

    const writing = gate();
    helperSays(() => writing.wait().then(() => WRAPPING));
    const cy = await inVain();
    await cy.staffSays("In green.");
    await writing.reached;
    for (const { id } of [ada, cy]) await desk.ok("DELETE", `/v1/cases/${id}`);
    writing.open();
    expect(await suggestions()).toEqual([]);
  });

  it("goes when words are redacted from its case, whose gap is then shown without them", async () => {
    helperSays(WRAPPING);
    const ada = await asks("Can you wrap gifts? My password is hunter2.", [search("gifts"), "No idea."]);
    await ada.staffSays("Yes, for $4.");
    await studied(ada);
    expect(await suggestions()).toHaveLength(1);
    await desk.ok("POST", `/v1/cases/${ada.id}/redactions`, { text: "hunter2" });
    expect(await suggestions()).toEqual([]);
    await expect.poll(gaps).toMatchObject([{ question: expect.not.stringContaining("hunter2") }]);
  });

  it("is given up if the helper fails, which the case never feels", async () => {
    helperSays({ ...WRAPPING, articleId: "goodwill" });
    const ada = await inVain();
    await ada.staffSays("Yes, for $4.");
    await ada.resume();
    for (const tries of [1, 2, 3]) {
      await expect.poll(() => ada.events("model.spent")).toHaveLength(1 + tries);
      await desk.advance(HOUR_MS);
    }
    await studied(ada);
    expect(await ada.view()).toMatchObject({ status: "waiting", handoff: null, outage: null });
    expect([new Set(asked().map(({ request }) => request.model)).size, await suggestions()]).toEqual([1, []]);
  });

  it("is not asked for in an ordinary case, an old one, or one that has spent its budget", async () => {
    await (await asks("Hello", ["Hello."])).staffSays("Hello from Sam.");
    const [old, poor] = [await inVain(), await inVain()];
    await desk.deploy({});
    await old.staffSays("Yes, for $4.");
    await desk.advance(2 * DAY_MS);
    await desk.deploy({ ...AGENT, limits: { dollarsPerCase: 0.000_001 } });
    await old.view();
    await poor.staffSays("Yes, for $4.");
    await studied(poor);
    expect([asked(), await old.events("lesson.studied")]).toEqual([[], []]);
  });
});
