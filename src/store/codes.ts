// Each code gives a stranger a few guesses and a customer a message, so all cases count them together.

import { and, type Column, eq, gt, lt, ne, type SQL, sql } from "drizzle-orm";
import { sha256 } from "../core/json.ts";
import { DAY_MS, HOUR_MS } from "../core/limits.ts";
import type { Database } from "./database.ts";
import { sentCodes } from "./schema.ts";

const PER_ADDRESS_AN_HOUR = 5;
/** A shop may take many spellings of one address, so the customer whom they lead to has a limit too. */
const PER_CUSTOMER_A_DAY = 10;

/** Counts a code if the limits allow it, in one statement so that cases cannot race. It is safe to repeat. */
export async function countCode(
  db: Database,
  code: { id: string; address: string; customerId: string | undefined; at: number },
): Promise<"counted" | "address at limit" | "no customer within limit"> {
  const address = await sha256(code.address.toLowerCase());
  const customer = code.customerId === undefined ? null : await sha256(code.customerId);
  const id = await sha256(`${code.id} ${address} ${customer}`);
  const others = (column: Column, hash: string | null, withinMs: number): SQL => {
    const alike = and(eq(column, hash), gt(sentCodes.at, code.at - withinMs), ne(sentCodes.id, id));
    return sql`(select count(*) from ${sentCodes} where ${alike})`;
  };
  const [counted] = await db.all<{ customer: string | null }>(sql`
    insert or replace into ${sentCodes} (id, address, customer, at)
    select ${id}, ${address},
      iif(${others(sentCodes.customer, customer, DAY_MS)} < ${PER_CUSTOMER_A_DAY}, ${customer}, null), ${code.at}
    where ${others(sentCodes.address, address, HOUR_MS)} < ${PER_ADDRESS_AN_HOUR}
    returning customer`);
  if (!counted) return "address at limit";
  return counted.customer === null ? "no customer within limit" : "counted";
}

export async function forgetOldCodes(db: Database, now: number): Promise<void> {
  await db.delete(sentCodes).where(lt(sentCodes.at, now - DAY_MS));
}
