import { z } from "@hono/zod-openapi";
import { MAX_MESSAGE_BYTES, MAX_NAME_CHARS } from "../core/limits.ts";
import { byteLength } from "../core/text.ts";
import { MAX_WAIT_SECONDS } from "./limits.ts";

/** Treats null as a field left out, because many languages write a missing value as null. */
export function optional<Schema extends z.ZodType>(
  schema: Schema,
): z.ZodOptional<z.ZodType<NonNullable<z.output<Schema>> | undefined>> {
  return schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

export const name = z.string().trim().min(1, "Must not be blank").max(MAX_NAME_CHARS);

export const id = z
  .union([name, z.int("Too large to be exact as a number. Send it as a string")], {
    error: "Expected a string, or a whole number below 2^53",
  })
  .transform(String);

export const messageText = z
  .string()
  .refine((text) => byteLength(text) <= MAX_MESSAGE_BYTES, `At most ${MAX_MESSAGE_BYTES} bytes of UTF-8`);

const NOT_A_TIME = "Expected an ISO 8601 time with a zone, such as 2027-01-31T17:00:00Z";

/**
 * Accepts a space for the T and an offset with no colon, as Python writes them. A time with no zone is refused,
 * because it is ambiguous.
 */
export const time = z
  .string(NOT_A_TIME)
  .transform((text) => text.replace(" ", "T").replace(/([+-]\d\d)(\d\d)$/, "$1:$2"))
  .pipe(z.iso.datetime({ offset: true, error: NOT_A_TIME }))
  .transform((text) => Date.parse(text))
  .openapi({ format: "date-time" });

/** A bare date is the start of that day in UTC. A plus that was not escaped in the address arrives as a space. */
export const timeOrDate = z.preprocess(
  (text: unknown) =>
    String(text)
      .replace(/^\d{4}-\d\d-\d\d$/, "$&T00:00:00Z")
      .replace(/(?<=:\d\d[.\d]*) (?=\d\d:?\d\d$)/, "+"),
  time,
);

export const wait = z.coerce
  .number()
  .min(0)
  .transform((seconds) => Math.min(seconds, MAX_WAIT_SECONDS))
  .optional()
  .openapi({ description: `Seconds to wait for the outcome. More than ${MAX_WAIT_SECONDS} counts as that.` });

export const seen = z.coerce.number().int().min(0).optional().openapi({
  description:
    "The `seq` of the last event that you have read. A message, card or change of hands since is a 409.",
});

export const addresses = z
  .string()
  .transform((list) => list.split(",").map((address) => address.trim().replaceAll(" ", "+")))
  .pipe(
    z.array(z.string().regex(/^[^@<>]+@[^@<>]+$/, "Expected mail addresses, with commas between")).max(20),
  )
  .optional()
  .openapi({
    description:
      "The customer's mail addresses, with commas between. They add the cases from those addresses in which nobody was identified. An id that is an address counts as one.",
  });
