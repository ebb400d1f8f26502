import { describe, expect, it } from "vitest";
import { byKind, call, defineTool, textOf, useDesk } from "../support/desk.ts";
import { callsOf, echo, lastSent, openShop, paper, times } from "./shop.ts";

const desk = useDesk();
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const lastRequest = () => callsOf(desk, "turn").at(-1).request;
const datesTold = () =>
  textOf(lastRequest().messages)
    .match(/Today is [^.]*/g)
    .map((line) => line.replace(",", ""));
const goTo = (time: string) => desk.advance(Date.parse(time) - desk.now());

describe("the date", () => {
  it("is told once a day, before the customer's words and never in the system prompt", async () => {
    await desk.deploy({});
    await goTo("2040-02-28T09:00Z");
    const ada = await desk.openCase({ customerId: "ada" });
    await ada.says("Can I still return the lamp?");
    await desk.advance(HOUR_MS);
    await ada.says("And the shade?");
    await desk.advance(DAY_MS);
    await ada.says("Hello?");

    expect(datesTold()).toEqual([
      "Today is Tuesday 28 February 2040 (UTC)",
      "Today is Wednesday 29 February 2040 (UTC)",
    ]);
    expect(JSON.stringify(lastRequest().system)).not.toContain("2040");
    expect(lastRequest().messages.at(-1).content.at(-1).text).toBe("Hello?");
    expect(await ada.events("epoch.started")).toHaveLength(1);
  });

  it("is the shop's own", async () => {
    await desk.deploy({ timeZone: "Australia/Sydney" });
    await goTo("2040-12-31T20:00Z");
    await (await desk.openCase()).says("Are you open today?");
    expect(datesTold()).toEqual(["Today is Tuesday 1 January 2041 (Australia/Sydney)"]);
  });

  it("outlasts a compaction in the middle of a turn", async () => {
    await desk.deploy({ tools: openShop().tools, window: { clear: false, compact: { trigger: 5_000 } } });
    await goTo("2040-02-28T09:00Z");
    const ada = await desk.openCase({ customerId: "ada" });
    desk.simulator.model = byKind({ summary: "Ada has a question." });
    desk.script(...times(20, (id) => paper(id)), "Yes, you can.");
    await ada.says("Can I still return the lamp?");
    expect(lastSent(desk)).not.toContain("End of 0.");
    expect(datesTold()).toEqual(["Today is Tuesday 28 February 2040 (UTC)"]);
  });
});

describe("a case's metadata", () => {
  const tool = (name, run) =>
    defineTool({ name, description: name, input: { type: "object" }, effect: "read", run });

  it("reaches tools, and the model only through them", async () => {
    await desk.deploy({ tools: [tool("get_plan", (_, { metadata }) => metadata.plan ?? "none")] });
    const ada = await desk.openCase({ customerId: "ada", metadata: { plan: "gold", session: "s3cret" } });
    desk.script(call("get_plan"), echo);
    expect((await ada.says("Which plan am I on?")).reply).toBe("gold");
    expect(lastSent(desk)).not.toContain("s3cret");

    desk.script(call("get_plan"), echo);
    expect((await (await desk.openCase()).says("And I?")).reply).toBe("none");
  });
});

describe("the model knows from the start", () => {
  const signIn = defineTool({
    name: "sign_in",
    description: "Sign the customer in.",
    input: { type: "object" },
    effect: "read",
    run: (_, { identify }) => identify("ada"),
  });
  const context = ({ customerId, metadata }) => ({ name: customerId ?? "a visitor", tier: metadata.tier });
  const told = (pattern) => textOf(lastRequest().messages).match(pattern);

  it("the channel, the local time and whether the customer is signed in", async () => {
    await desk.deploy({ tools: [signIn], timeZone: "Asia/Tokyo" });
    await goTo("2041-03-01T09:30Z");
    const ada = await desk.openCase();
    desk.script(call("sign_in"), "Hello, Ada.", "Hello again.");
    await ada.says("Hello.");
    await goTo("2041-03-01T11:00Z");
    await ada.says("Hello?");
    expect(told(/Channel: chat. The customer is( not)? signed in|Local time: \d\d:\d/g)).toEqual([
      "Channel: chat. The customer is not signed in",
      "Local time: 18:3",
      "Channel: chat. The customer is signed in",
      "Local time: 20:0",
    ]);
  });

  it("what `context` gives, again after a sign-in, and still after a compaction", async () => {
    await desk.deploy({ tools: [signIn], context, window: { compact: { keepTokens: 0 } } });
    const ada = await desk.openCase({ metadata: { tier: "gold" } });
    desk.script(call("sign_in"), "Hello, Ada.", "Hello again.", "Still here.");
    await ada.says("Hello.");
    await ada.says("Hello?");
    expect(told(/{"name".*/g)).toEqual([
      '{"name":"a visitor","tier":"gold"}',
      '{"name":"ada","tier":"gold"}',
    ]);
    await ada.compact();
    await ada.says("Anyone?");
    expect(told(/{"name".*/g)).toEqual(['{"name":"ada","tier":"gold"}']);
    expect(JSON.stringify(lastRequest().system)).not.toContain("gold");
  });

  it("nothing from a `context` that fails, which is tried again at the next message", async () => {
    let tries = 0;
    await desk.deploy({
      context: () => (++tries === 1 ? Promise.reject(new Error("s3cret")) : { tier: "gold" }),
    });
    const ada = await desk.openCase();
    expect((await ada.says("Hello.")).status).toBe("waiting");
    expect(lastSent(desk)).not.toMatch(/s3cret|gold/);
    await ada.says("Hello?");
    expect(lastSent(desk)).toContain("gold");
  });
});
