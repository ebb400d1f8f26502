import type { z } from "@hono/zod-openapi";
import { Rejection } from "../core/errors.ts";
import { type Fields, isFields, MAX_JSON_VALUES, mapStrings, measureJson } from "../core/json.ts";
import { messageOf } from "../core/text.ts";
import { respelt } from "../text/spelling.ts";
import { MAX_JSON_DEPTH, MAX_REPORTED_ISSUES } from "./limits.ts";
import { Invalid } from "./problem.ts";

/** The body as JSON, whatever its content type says. No body is an empty object. */
export function decodeJson(bytes: ArrayBuffer): Fields {
  const text = orBadRequest(() => new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes));
  if (measureJson(text).values > MAX_JSON_VALUES)
    throw new Rejection(413, `The body may hold at most ${MAX_JSON_VALUES} values.`, "body");
  const value: unknown = orBadRequest(() => JSON.parse(text.trim() || "{}"));
  if (!isFields(value)) throw new Rejection(422, "The body must be a JSON object.", "body");
  const deep = Object.keys(value).find((key) => deeperThan(value[key], MAX_JSON_DEPTH - 1));
  if (deep) throw new Rejection(422, `JSON may nest at most ${MAX_JSON_DEPTH} levels deep.`, deep);
  return value;
}

function orBadRequest<Value>(decode: () => Value): Value {
  try {
    return decode();
  } catch (error) {
    throw new Rejection(400, `The body must be JSON in UTF-8. ${messageOf(error)}`, "body");
  }
}

function deeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => deeperThan(item, levels - 1));
}

/** Checks a body or a query. Unknown fields are dropped, unless the schema is strict or one is a known field respelt. */
export function check<Schema extends z.ZodObject>(schema: Schema, input: Fields): z.output<Schema> {
  const parsed = schema.safeParse(input);
  const misspelt = respelt(Object.keys(schema.shape), input);
  const others = parsed.success ? rounded(parsed.data, []) : parsed.error.issues.flatMap(faultsOf);
  const faults = [...misspelt, ...others.filter(({ field }) => !misspelt.some((one) => one.field === field))];
  if (faults.length > 0) throw new Invalid(faults.slice(0, MAX_REPORTED_ISSUES));
  // Mend broken Unicode. Half a surrogate pair would make the model's API refuse every later request of the case.
  return mapStrings(parsed.data as z.output<Schema>, (text) => text.toWellFormed());
}

function faultsOf(issue: z.core.$ZodIssue): Invalid["faults"] {
  if (issue.code !== "unrecognized_keys") return [{ field: issue.path.join("."), detail: issue.message }];
  return issue.keys.map((key) => ({
    field: [...issue.path, key].join("."),
    detail: "There is no such field",
  }));
}

/** An integer past 2^53 is rounded when it is parsed, and could then be somebody else's id. */
function rounded(value: unknown, path: string[]): Invalid["faults"] {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return [{ field: path.join("."), detail: "Too large to be exact as a number. Send it as a string" }];
  }
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => rounded(item, [...path, key]));
}
