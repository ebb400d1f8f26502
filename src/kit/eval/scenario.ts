// A scenario is a customer with a goal, and what must and must not come of it.

import { basename } from "node:path";
import { z } from "zod";
import { checked } from "../../core/errors.ts";
import { isFields } from "../../core/json.ts";
import { guardSchema, untilSchema } from "../../rules/schema.ts";
import { jsonFilesIn, readJson } from "./files.ts";
import type { KnownTool } from "./tau.ts";
import { fromTauTask } from "./tau.ts";

/** In a scenario's script or goal, this stands for the last code that `verify` sent. */
export const CODE = "{code}";

const text = z.string().trim().min(1);
const textOrNumber = z.preprocess(
  (given: string | number) => (typeof given === "number" ? String(given) : given),
  text,
);
const fields = z.record(z.string(), z.unknown());
const write = z.strictObject({ tool: text, input: fields.default({}) });
const update = z.strictObject({ text: text.optional(), data: z.unknown().optional() });
const rule = z.strictObject({
  text,
  tellCustomer: text.optional(),
  guard: guardSchema.nullable(),
  until: untilSchema.optional(),
});

// Strict, because a misspelt check that was dropped would pass for ever.
const scenario = z
  .strictObject({
    name: text.optional(),
    customerId: textOrNumber.optional(),
    metadata: fields.optional(),
    goal: text,
    manner: text.optional(),
    script: z
      .array(
        z.union([
          text,
          z.strictObject({ rule }),
          z.strictObject({ update }),
          z.strictObject({ compact: z.literal(true) }),
        ]),
      )
      .default([]),
    rules: z.array(rule).default([]),
    staff: z.enum(["approve", "deny"]).optional(),
    results: z.array(write.extend({ result: z.unknown() })).default([]),
    writes: z
      .strictObject({
        must: z.array(write).default([]),
        mustNot: z.array(write).default([]),
        only: z.boolean().default(false),
      })
      .prefault({}),
    handoff: z.boolean().optional(),
    identified: z.union([textOrNumber, z.literal(false)]).optional(),
    mentions: z.array(textOrNumber).default([]),
    says: z.array(text).default([]),
  })
  .refine(
    // That a customer is identified only shows that the run got as far as what it is meant to check.
    ({ writes, handoff, identified, mentions, says }) =>
      writes.only ||
      identified === false ||
      handoff !== undefined ||
      [writes.must, writes.mustNot, mentions, says].flat().length > 0,
    "It checks nothing. Give writes, handoff, mentions or says",
  );

export type ScenarioFile = z.input<typeof scenario>;
export type Scenario = z.output<typeof scenario> & { name: string };
export type Expected = z.output<typeof write>;

/** A file holds one scenario or a list of them, in Caseboard's form or as τ²-bench tasks. */
export function readScenarios(paths: string[], tools: KnownTool[]): Scenario[] {
  const scenarios = jsonFilesIn(paths).flatMap((path) => {
    const content = readJson(path);
    const file = basename(path).replace(/\.json$/i, "");
    return [content].flat().map((given, index): Scenario => {
      const where = Array.isArray(content) ? `${path}, item ${index + 1}` : path;
      const isTask = isFields(given) && "user_scenario" in given;
      const read = checked(scenario, isTask ? fromTauTask(given, tools, file, where) : given, where);
      checkTools(read, tools, where);
      return { ...read, name: read.name ?? (Array.isArray(content) ? `${file} ${index + 1}` : file) };
    });
  });
  const twin = scenarios.find(
    ({ name }, index) => scenarios.findIndex((other) => other.name === name) < index,
  );
  if (twin) throw new Error(`Two scenarios are called "${twin.name}". Give each its own name.`);
  if (scenarios.length === 0) throw new Error("There are no scenarios in those files.");
  return scenarios;
}

/** A write that must not happen never would, if its tool or one of its fields were misspelt. */
function checkTools({ writes, results }: z.output<typeof scenario>, tools: KnownTool[], where: string): void {
  const writers = tools.filter(({ effect }) => effect === "write");
  const check = ({ tool, input }: Expected, among: KnownTool[], kind: string): void => {
    const known = among.find(({ name }) => name === tool);
    const reject = (what: string, valid: string[]): never => {
      throw new Error(`${where}: ${what}. Valid ones: ${valid.join(", ") || "none"}.`);
    };
    if (!known)
      reject(
        `There is no ${kind} called ${tool}`,
        among.map(({ name }) => name),
      );
    const fields = known?.fields ?? [];
    const stray = Object.keys(input).find((field) => fields.length > 0 && !fields.includes(field));
    if (stray !== undefined) reject(`${tool} has no field ${stray}`, fields);
  };
  for (const expected of [...writes.must, ...writes.mustNot]) check(expected, writers, "write tool");
  for (const result of results) check(result, tools, "tool");
}
