import { z } from "zod";
import { MAX_TOTAL_HOURS } from "../core/limits.ts";
import type { Guard, Until } from "../core/rule.ts";

const scalar = z.union([z.string().regex(/\S/, "Must not be blank").max(500), z.number(), z.boolean()]);
/** Text that was meant as something else, and would never match. A list still takes such text as it is. */
const SLIPS: [RegExp, string][] = [
  [/^\s*[<>≤≥]=?\s*\p{Sc}?-?[\d.,]+\s*\p{Sc}?\s*$/u, 'Write a bound as {"gt": 100}'],
  [
    /^\s*(\p{Sc}\s*-?[\d.,]+|-?[\d.,]+\s*\p{Sc}|\d+,\d\d|\d\d?,\d{3}(\.\d+)?)\s*$/u,
    "Write an amount as a number in the field's own units, such as 4000 for cents",
  ],
  [
    /[\d@][^\s,;]*\s*([,;|&]|\s(or|and)\s)\s*\S*[\d@]/i,
    'Write several values as a list, such as ["4417", "5208"]',
  ],
  [
    /^\*$|^\*[^*]+\*?$|^[^*]+\*$/,
    "A value has no wildcards. List the values, or leave the field out to hold them all",
  ],
  [/^\s*(true|false)\s*$/i, "Write true or false in lower case and without quotes"],
];
const bound = z.number().optional();
const comparison = z
  .strictObject({ gt: bound, gte: bound, lt: bound, lte: bound })
  .refine((bounds) => Object.keys(bounds).length > 0, "Give gt, gte, lt or lte")
  .refine(
    ({ gt = -Infinity, gte = -Infinity, lt = Infinity, lte = Infinity }) =>
      gt < Math.min(lt, lte) && gte < lt && gte <= lte,
    "No number is within these bounds, so nothing would match. For either side of a range, place two rules",
  );
const condition = z
  .union(
    [scalar, z.array(scalar).min(1).max(500), comparison],
    "Give a value, a list of values, or gt, gte, lt or lte",
  )
  .superRefine((value, context) => {
    const slip = typeof value === "string" && SLIPS.find(([pattern]) => pattern.test(value));
    if (slip)
      context.addIssue({
        code: "custom",
        message: `${slip[1]}, or put this text in a list to match it as it is`,
      });
  });
const where = z.record(z.string(), condition);
const toolName = z.string().min(1);

// Strict, because a misspelt key that was dropped would change what is held.
export const guardSchema: z.ZodType<Guard, Guard> = z.strictObject({
  tool: z.union([toolName, z.array(toolName).min(1)], 'Give a tool\'s name, a list of names or "*"'),
  where: where.optional(),
  total: z
    .strictObject({
      of: z.string().min(1).optional(),
      gt: z.number().nonnegative(),
      per: z.enum(["customer", "shop"]),
      hours: z.number().positive().max(MAX_TOTAL_HOURS),
    })
    .optional(),
  effect: z.enum(["deny", "approve"]).optional(),
});

export const untilSchema: z.ZodType<Until, Until> = z.strictObject({
  tool: toolName,
  where: where.optional(),
  result: where.refine((fields) => Object.keys(fields).length > 0, "Name at least one field of the result"),
});
