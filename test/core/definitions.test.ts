import { expect, it } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as zod3 } from "zod/v3";
import { defineAgent } from "../../src/define/agent.ts";
import { defineTool, isToolError, ToolError } from "../../src/define/tool.ts";

const look = { name: "look", description: "Look.", input: z.object({}), effect: "read", run: () => "" };

it.each([
  [{ name: "look up" }, /name: Use/],
  [{ effect: undefined }, /effect/],
  [{ idempotnet: true }, /idempotnet/],
  [{ input: z.string() }, /input: .*object/],
  [{ input: { type: "object", oneOf: [] } }, /input: .*object/],
])("names the field of a tool that has %j", (flaw, message) => {
  expect(() => defineTool({ ...look, ...flaw })).toThrow(message);
});

it.each([
  [{ instructions: " " }, /instructions/],
  [{ tools: [look] }, /tools\.0: .*defineTool/],
  [{ tools: [defineTool(look), defineTool(look)] }, /tools\.1\.name/],
  [{ tools: [defineTool({ ...look, name: "read_result" })] }, /built-in/],
  [{ window: { clear: { keep: -1 } } }, /window\.clear\.keep/],
  [{ window: { clear: { excludeTools: ["lok"] } } }, /excludeTools: .*lok/],
  [{ window: { native: { compact: "threshold" }, compact: { trigger: 9_000 } } }, /window\.compact\.trigger/],
  [{ timeZone: "Berlin" }, /timeZone: .*Europe\/Berlin/],
  [{ allowedOrigins: ["https://shop.example/"] }, /allowedOrigins\.0/],
])("names the field of bad agent %#", (flaw, message) => {
  expect(() => defineAgent({ instructions: "Help.", ...flaw })).toThrow(message);
});

it("checks input against a JSON Schema as it does against zod", async () => {
  const tool = defineTool({
    ...look,
    input: { type: "object", properties: { count: { type: "integer" } }, required: ["count"] },
  });
  await expect(tool.parse({ count: 2 })).resolves.toEqual({ count: 2 });
  await expect(tool.parse({ count: "2" })).rejects.toThrow(/count/);
});

it.each([
  ["has an id", z.object({ order: z.string() }).meta({ id: "Order" })],
  ["is from zod/mini", mini.object({ order: mini.string() })],
])("takes an object schema that %s", async (_, input) => {
  const tool = defineTool({ ...look, input });
  expect(tool.schema).toEqual({
    type: "object",
    properties: { order: { type: "string" } },
    required: ["order"],
  });
  await expect(tool.parse({ order: 1 })).rejects.toThrow(/order/);
});

it("says so when a schema is from zod 3", () => {
  expect(() => defineTool({ ...look, input: zod3.object({}) })).toThrow(/zod 4/);
});

it.each([z.date(), z.coerce.date()])(
  "asks the model for a date as text, and gives the tool a Date: %#",
  async (day) => {
    const tool = defineTool({ ...look, input: z.object({ slots: z.array(z.object({ day })) }) });
    expect(tool.schema.properties.slots.items.properties.day).toEqual({
      type: "string",
      format: "date-time",
    });
    const input = { slots: [{ day: "2027-01-05T09:00:00Z" }] };
    await expect(tool.parse(input)).resolves.toEqual({ slots: [{ day: new Date("2027-01-05T09:00:00Z") }] });
    expect(input.slots[0].day).toBe("2027-01-05T09:00:00Z");
    await expect(tool.parse({ slots: [{ day: "soon" }] })).rejects.toThrow(/slots\.0\.day/);
  },
);

it("knows a ToolError whose subclass has its own name", () => {
  class OutOfStock extends ToolError {
    name = "OutOfStock";
  }
  expect([new OutOfStock("None left."), new Error("None left.")].map(isToolError)).toEqual([true, false]);
});
