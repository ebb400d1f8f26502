import { z } from "@hono/zod-openapi";
import type { Page } from "./shapes.ts";

interface Row {
  createdAt: number;
  id: string;
}

const NOT_A_CURSOR = "Expected the nextCursor of an earlier page";

export function limit(usual: number, most: number): z.ZodType<number> {
  return z.coerce
    .number()
    .int()
    .min(1)
    .default(usual)
    .transform((asked) => Math.min(asked, most))
    .openapi({ description: `Items a page. More than ${most} counts as that.` });
}

export const seq = z
  .string()
  .regex(/^\d{1,15}$/, "Expected the seq of an event")
  .transform(Number);

/** Pages through a case's log, oldest first. */
export const logPaging = { cursor: seq.optional(), limit: limit(500, 1_000) };

/**
 * Pages through a table, newest first. The cursor names a row and not an offset, so new rows do not shift the
 * pages.
 */
export const tablePaging = {
  cursor: z
    .string()
    .regex(/^\d{1,15}\..+$/, NOT_A_CURSOR)
    .transform(
      (text): Row => ({ createdAt: Number.parseInt(text, 10), id: text.slice(text.indexOf(".") + 1) }),
    )
    .optional(),
  limit: limit(50, 200),
};

export async function tablePage<Item extends Row>(
  { cursor, limit }: { cursor?: Row; limit: number },
  read: (range: { before?: Row; limit: number }) => Promise<Item[]>,
): Promise<Page<Item>> {
  const rows = await read({ before: cursor, limit: limit + 1 });
  const last = rows.length > limit && rows[limit - 1];
  return { items: rows.slice(0, limit), nextCursor: last ? `${last.createdAt}.${last.id}` : null };
}

export function pageOf<Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}
