import { type Schema, Validator } from "@cfworker/json-schema";
import { z } from "zod";
import { describeIssues, ToolError } from "../core/errors.ts";
import type { Fields, JsonSchema } from "../core/json.ts";

/** The schema that the model is sent, and the function that checks the model's input against it. */
export interface ToolInput {
  schema: JsonSchema;
  /** Throws a ToolError that names the field. */
  parse(input: unknown): Promise<unknown>;
}

export function fromZod(input: z.core.$ZodType): ToolInput {
  const schema = z.toJSONSchema(input, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      if (zodSchema._zod.def.type === "date")
        Object.assign(jsonSchema, { type: "string", format: "date-time" });
    },
  });
  return {
    schema: withRootInPlace(schema as JsonSchema),
    async parse(value) {
      let parsed = await z.safeParseAsync(input, value);
      const dates = parsed.error?.issues.filter(
        (issue) => issue.code === "invalid_type" && issue.expected === "date",
      );
      if (dates?.length) parsed = await z.safeParseAsync(input, withDates(value, dates));
      if (!parsed.success) throw new ToolError(`Invalid input. ${describeIssues(parsed.error)}`);
      return parsed.data;
    },
  };
}

/** zod moves a schema that has an id into `$defs`, and the API wants the object itself at the top. */
function withRootInPlace({ $ref, $defs, ...schema }: JsonSchema): JsonSchema {
  const name = String($ref).replace("#/$defs/", "");
  const { [name]: root, ...others } = ($defs ?? {}) as Record<string, JsonSchema>;
  const needed = JSON.stringify($defs ?? {}).includes(`"${$ref}"`) ? ($defs as Fields) : others;
  return { ...root, ...schema, ...(Object.keys(needed).length > 0 && { $defs: needed }) };
}

/** Turns the strings at these places into dates. The model writes JSON, so it could not otherwise satisfy `z.date()`. */
function withDates(value: unknown, places: { path: PropertyKey[] }[]): unknown {
  const copy = structuredClone(value);
  for (const { path } of places) {
    const parent = path.slice(0, -1).reduce((inner, step) => Object(inner)[step], copy);
    const text = Object(parent)[path.at(-1) ?? ""];
    if (z.regexes.date.test(String(text).slice(0, 10))) Object(parent)[path.at(-1) ?? ""] = new Date(text);
  }
  return copy;
}

export function fromJsonSchema(schema: JsonSchema): ToolInput {
  let validator: Validator | undefined;
  return {
    schema,
    async parse(value) {
      // It is built on first use, because a Worker has one second to start and may have hundreds of tools.
      validator ??= new Validator(structuredClone(schema) as Schema, "2020-12", false);
      const { valid, errors } = validator.validate(value);
      if (valid) return structuredClone(value);
      const issues = errors.map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`);
      throw new ToolError(`Invalid input. ${issues.join(" ")}`);
    },
  };
}
