import { expect, it } from "vitest";
import { defineTool } from "../../src/define/tool.ts";
import { adaptSchema } from "../../src/tools/mcp/schema.ts";

const string = { type: "string" };

function accepts(published, input) {
  const { schema } = adaptSchema(published);
  const tool = defineTool({ name: "t", description: "", input: schema, effect: "read", run() {} });
  return tool.parse(input).then(
    () => true,
    (error) => (error.name === "ToolError" ? false : error),
  );
}

it("leaves a sound schema as it is, even with arguments named after keywords", () => {
  const properties = { id: string, pattern: string, type: { enum: ["a"], default: "a" }, required: string };
  const sound = { type: "object", properties, required: ["id"], additionalProperties: false };
  expect(adaptSchema(sound).schema).toEqual(sound);
});

it("merges a top-level oneOf and says what the choice was", async () => {
  const branch = (by) => ({
    properties: { by: { const: by }, [by]: string },
    required: ["by", by],
  });
  const published = { oneOf: [branch("email"), branch("phone")] };
  expect(adaptSchema(published).schema).toMatchObject({
    type: "object",
    description: "Give email, or phone.",
    required: ["by"],
  });
  expect(await accepts(published, { by: "phone", phone: "1" })).toBe(true);
  expect(await accepts(published, { by: "fax" })).toBe(false);
});

it("follows a top-level $ref and allOf, and comes out of a circle", async () => {
  const order = { properties: { id: { $ref: "#/$defs/id" } }, required: ["id"], allOf: [{ $ref: "#" }] };
  const published = { $ref: "#/$defs/order", $defs: { order, id: string } };
  expect(await accepts(published, { id: "4417" })).toBe(true);
  expect(await accepts(published, { id: 4417 })).toBe(false);
  expect(await accepts(published, {})).toBe(false);
});

it("drops what other dialects allow, and still checks the rest", async () => {
  const properties = {
    cents: { type: "integer", minimum: 0, exclusiveMinimum: true, required: true },
    code: { type: "string", pattern: "(?P<python>x)", nullable: true },
    pair: { type: "array", items: [string, string] },
    address: { $ref: "address.json" },
    when: { type: "datetime" },
  };
  expect(adaptSchema({ properties }).schema.properties).toEqual({
    cents: { type: "integer", minimum: 0 },
    code: { type: ["string", "null"] },
    pair: { type: "array", prefixItems: [string, string] },
    address: {},
    when: {},
  });
  expect(await accepts({ properties }, { cents: 5, code: null, address: {}, when: "now" })).toBe(true);
  expect(await accepts({ properties }, { cents: "5" })).toBe(false);
});

it("renames arguments without confusing two of them", () => {
  const { schema, restore } = adaptSchema({ properties: { $top: string, _top: string } });
  expect(Object.keys(schema.properties)).toEqual(["_top2", "_top"]);
  expect(restore({ _top2: "a", _top: "b" })).toEqual({ $top: "a", _top: "b" });
});
