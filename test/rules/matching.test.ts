import { describe, expect, it } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/define/tool.ts";
import { unspelled } from "../../src/rules/business-key.ts";
import { checkGuard, checkUntil } from "../../src/rules/checks.ts";
import { fieldsOf } from "../../src/rules/fields.ts";
import { judge, releasedBy } from "../../src/rules/judge.ts";
import { proposalRequest } from "../../src/rules/proposal.ts";

const tool = (name, input, more = {}) =>
  defineTool({ name, description: name, input, effect: "write", run: () => "", ...more });
const refund = tool(
  "refund",
  z.object({ order_id: z.any(), amount: z.any(), lines: z.array(z.object({ sku: z.string() })).optional() }),
);
const rule = (guard, more = {}) => ({
  id: "one",
  version: 1,
  text: "Hold.",
  guard,
  proposal: null,
  until: null,
  ...more,
});
/** Facts that are known only once they are fetched. */
const lookUp = (input) => Promise.resolve(input);
const isHeld = (where, input, held = refund, parsed = input) =>
  judge([rule({ tool: held.name, where })], { tool: held, input, parsed, facts: {} }, [held]).refusedBy
    .length > 0;

describe("holding errs toward a match", () => {
  it.each(
    [
      4417,
      "4417",
      "#4417",
      " 4417 ",
      "04417",
      "4,417",
      "44 17",
      "4417.0",
      "4.417e3",
      "0x1141",
      "ORD-4417",
      "order 4417",
      "４４１７",
      "٤٤١٧",
      "44\u200b17",
      "12,4417",
      [[12, "#4417"]],
      { id: 4417 },
      null,
      "",
      [[]],
      undefined,
    ].map((id) => (Array.isArray(id) ? id : [id])),
  )("%j is order 4417", (order_id) => {
    for (const held of ["4417", 4417, "#4417", ["12345", "4417"]])
      expect(isHeld({ order_id: held }, { order_id })).toBe(true);
  });

  it.each([44170, "14417", "441", "4418", "lamp"])("%j is another order", (order_id) => {
    expect(isHeld({ order_id: "4417" }, { order_id })).toBe(false);
  });

  it("takes a bare number for a prefixed id, and keeps two prefixes apart", () => {
    expect(
      ["4417", "ord4417", "Order no. 4417", "4417.0", "INV-4417"].map((order_id) =>
        isHeld({ order_id: "ORD-4417" }, { order_id }),
      ),
    ).toEqual([true, true, true, true, false]);
  });

  it("takes an id with letters without its prefix", () => {
    const ids = ["1Nx4Qa", "SUB 1nx4qa", "1Nx4Qb", "in_1Nx4Qa"];
    const held = ids.map((order_id) => isHeld({ order_id: "sub_1Nx4Qa" }, { order_id }));
    expect(held).toEqual([true, true, false, false]);
  });

  it("compares numbers, and holds what is not one", () => {
    const amounts = [100, 100.01, "250", "1,000", "lots", [5, 500], 5, undefined];
    expect(amounts.map((amount) => isHeld({ amount: { gt: 100 } }, { amount }))).toEqual([
      false,
      true,
      true,
      true,
      true,
      true,
      false,
      true,
    ]);
  });

  it("looks into lists of objects", () => {
    expect(isHeld({ "lines.sku": "C-118" }, { lines: [{ sku: "A-1" }, { sku: "c118" }] })).toBe(true);
    expect(isHeld({ "lines.sku": "C-118" }, { lines: [{ sku: "A-1" }] })).toBe(false);
  });

  it("tells one day from another when the schema makes a Date of it", () => {
    const deliver = tool("deliver", z.object({ day: z.coerce.date() }));
    const isDayHeld = (day) => isHeld({ day: "2027-01-05" }, { day }, deliver, { day: new Date(day) });
    expect(["2027-01-05", "5 January 2027 12:00 UTC", "2027-03-01"].map(isDayHeld)).toEqual([
      true,
      true,
      false,
    ]);
  });

  it("sees the input as the tool's schema turned it", () => {
    expect(isHeld({ order_id: "4417" }, { order_id: "latest" }, refund, { order_id: "4417" })).toBe(true);
  });
});

describe("releasing is strict", () => {
  const held = rule(
    { tool: "refund", where: { order_id: "4417", amount: { gt: 100 } } },
    { until: { tool: "check", result: { verified: true } } },
  );
  const releases = (input, result) => releasedBy([held], "check", input, () => result).length > 0;

  it("takes the very order, as a string or a number", () => {
    expect(
      [4417, "4417", "#4417", ["12", "4417"], undefined].map((order_id) =>
        releases({ order_id }, { verified: true }),
      ),
    ).toEqual([true, true, false, false, false]);
  });

  it.each(
    [
      { verified: false },
      { verified: "true" },
      {},
      "verified",
      [],
      [[{ verified: true }, { verified: false }]],
    ].map((result) => (result.length === 1 ? result : [result])),
  )("does not take the result %j", (result) => {
    expect(releases({ order_id: "4417" }, result)).toBe(false);
  });

  it("refuses an until that one order of several would meet", () => {
    const check = tool("check", z.object({ order_id: z.string() }), { effect: "read" });
    expect(() =>
      checkUntil(held.until, rule({ tool: "refund", where: { order_id: ["1", "2"] } }), [check]),
    ).toThrow(/rule for each/);
  });
});

it("takes any fact from a tool whose source shows none, but not a misspelt input", () => {
  const withFacts = tool("refund", z.object({ order_id: z.string() }), { facts: lookUp });
  expect(() => checkGuard({ tool: "refund", where: { total: { gt: 1 } } }, [withFacts])).not.toThrow();
  expect(() => checkGuard({ tool: "refund", where: { orderId: "1" } }, [withFacts])).toThrow(/order_id/);
});

it.each(["*", "refund"])(
  "asks a person, and lists the fields, when a fact under %s may be misspelt",
  (name) => {
    const withFacts = tool("refund", z.object({ order_id: z.string() }), { facts: lookUp });
    const write = { tool: withFacts, input: { order_id: "12" }, parsed: {}, facts: { total: 20 } };
    const verdictOn = (where) => judge([rule({ tool: name, where })], write, [withFacts]);
    expect(verdictOn({ totl: { gt: 100 } })).toMatchObject({
      refusedBy: [],
      concerns: [{ reason: expect.stringMatching(/totl.*order_id, total/) }],
    });
    expect(verdictOn({ total: { gt: 100 } }).concerns).toEqual([]);
    expect(verdictOn({ totl: { gt: 100 }, order_id: "13" }).concerns).toEqual([]);
  },
);

describe("facts with factNames", () => {
  const withFacts = (factNames, name = "refund") =>
    tool(name, z.object({ pnr: z.string() }), { facts: lookUp, factNames });

  it("are the only ones that a rule may name", () => {
    const check = (where) => () => checkGuard({ tool: "refund", where }, [withFacts(["total", "legs.leg"])]);
    expect(check({ totl: { gt: 1 } })).toThrow("Valid ones: pnr, total, legs.leg.");
    expect(check({ total: { gt: 1 }, "legs.leg": "BA12" })).not.toThrow();
  });

  it("keep a rule on every write with one fact off the writes that have others", () => {
    const seat = withFacts(["tier"], "seat");
    const write = { tool: seat, input: {}, parsed: {}, facts: { tier: "gold" } };
    const rules = [rule({ tool: "*", where: { total: { gt: 100 } } })];
    expect(judge(rules, write, [seat, withFacts(["total"])])).toEqual({ refusedBy: [], concerns: [] });
  });
});

describe("nested input", () => {
  const check = (held, where) => () => checkGuard({ tool: held.name, where }, [held]);

  it("is named through lists and nullable objects", () => {
    const passenger = z.object({ document: z.object({ number: z.string() }).nullable() });
    const segments = z.array(z.object({ passengers: z.array(passenger) }));
    const rebook = tool("rebook", z.object({ trip: z.object({ segments }) }));
    const where = { "trip.segments.passengers.document.number": "P1" };
    const flying = (number) => ({ trip: { segments: [{ passengers: [{ document: { number } }] }] } });
    expect(check(rebook, where)).not.toThrow();
    expect(["p-1", "P2"].map((number) => isHeld(where, flying(number), rebook))).toEqual([true, false]);
  });

  it("is not hidden by a key that is spelt like its path", () => {
    const object = (properties) => ({ type: "object", properties });
    const ship = tool("ship", object({ order: object({ to: object({ zip: { type: "string" } }) }) }));
    const inputs = [
      { order: { to: { zip: "10115" } }, "order.to.zip": "80331" },
      { order: { to: { zip: "10115" }, "to.zip": "80331" } },
      { "order.to.zip": "80331" },
      { order: { to: { zip: "80331" } } },
    ];
    const held = inputs.map((input) => isHeld({ "order.to.zip": "10115" }, input, ship));
    expect(held).toEqual([true, true, true, false]);

    const flat = tool("flat", object({ "to.zip": { type: "string" } }));
    const dotted = [{ "to.zip": "10115" }, { to: { zip: "80331" } }, { "to.zip": "80331" }];
    expect(dotted.map((input) => isHeld({ "to.zip": "10115" }, input, flat))).toEqual([true, true, false]);
  });

  it("is checked through references, as far as one that refers to itself", () => {
    const person = { $ref: "#/$defs/person" };
    const rename = tool("rename", {
      type: "object",
      properties: { passenger: person },
      $defs: {
        person: { type: "object", properties: { ticket: { type: "string" }, infant: { ...person } } },
      },
    });
    expect(check(rename, { "passenger.tiket": "1" })).toThrow(/passenger\.ticket/);
    expect(check(rename, { "passenger.infant.ticket": "1" })).not.toThrow();
  });

  it("stays bounded when each definition refers to the next many times", () => {
    const level = (depth) => ({
      type: "object",
      properties: Object.fromEntries(
        [..."abcdefghijklmnopqrst"].map((name) => [name, { $ref: `#/$defs/${depth + 1}` }]),
      ),
    });
    const wide = tool("wide", { ...level(0), $defs: Array.from({ length: 9 }, (_, depth) => level(depth)) });
    expect(fieldsOf(wide).length).toBeLessThan(2_000);
    expect(check(wide, { "t.t.t.t.t": "1" })).not.toThrow();
  });
});

describe("a field with listed values", () => {
  const cabin = z.enum(["economy", "premium_economy", "business"]);
  const seat = tool("seat", z.object({ cabin: cabin.nullable() }));

  it("keeps one value apart from another that contains it", () => {
    const held = ["economy", "premium_economy", null].map((cabin) =>
      isHeld({ cabin: "economy" }, { cabin }, seat),
    );
    expect(held).toEqual([true, false, true]);
  });

  it("rejects a value that no tool in the guard takes", () => {
    const upgrade = tool("upgrade", z.object({ cabin: z.literal("first") }));
    const check = (name, cabin) => () => checkGuard({ tool: name, where: { cabin } }, [seat, upgrade]);
    expect(check("seat", "buisness")).toThrow(/economy, premium_economy, business/);
    expect(check("seat", ["Business", "first"])).toThrow(/never "first"/);
    expect(check("*", ["Business", "first"])).not.toThrow();
  });
});

it("takes the spelling out of a business key, and leaves the amount in", () => {
  expect(unspelled({ order: "#4417", cents: "4900" })).toEqual(unspelled({ order: 4417, cents: 4900.0 }));
  expect(unspelled({ orders: ["Order 4417", "ORD-5208", 4417] })).toEqual(
    unspelled({ orders: [5208, 4417] }),
  );
  expect(unspelled({ legs: [{ flight: "BA12", seat: null }] })).toEqual(
    unspelled({ legs: [{ flight: "BA12" }] }),
  );
  expect(unspelled({ sku: "A1" })).not.toEqual(unspelled({ sku: "B1" }));
  expect(unspelled({ amount: 1.5 })).not.toEqual(unspelled({ amount: 15 }));
  expect(unspelled({ amount: -5 })).not.toEqual(unspelled({ amount: 5 }));
});

it("tells the model that proposes a guard what the fields mean", () => {
  const input = z.object({
    amount: z.number().describe("In cents."),
    lines: z.array(z.object({ why: z.enum(["damaged", "late"]) })),
  });
  const [{ content }] = proposalRequest("Ask me above $100.", [tool("refund", input)], "a-model").messages;
  expect(JSON.parse(content).tools[0].meanings).toEqual({
    amount: "In cents.",
    "lines.why": 'One of ["damaged","late"]',
  });
});
