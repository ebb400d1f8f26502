import { z } from "zod";
import { MAX_NAME_CHARS } from "../core/limits.ts";

/** Senders write one id as a number in one event and as a string in the next. */
export const id = z
  .union([z.string().trim().min(1).max(MAX_NAME_CHARS), z.int()], "Expected an id")
  .transform(String);

/** Null and the empty string mean the same as leaving a field out. */
export function maybe<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());
}

export const words = maybe(z.string());

/** Reads Unix seconds or ISO 8601 as milliseconds. A time that cannot be read does not get its message refused. */
export const time = z
  .union([z.number().transform((seconds) => seconds * 1_000), z.string().transform(Date.parse)])
  .pipe(z.number())
  .optional()
  .catch(undefined);

export const flag = maybe(z.boolean());
