import { caseById } from "../case/api.ts";
import { addErased, NOTHING_ERASED } from "../case/lifecycle/erasure.ts";
import type { Env } from "../core/env.ts";
import type { Runtime } from "../define/runtime.ts";
import { listCases } from "../store/cases.ts";
import { database, refuseIfBehind } from "../store/database.ts";
import type { Erased } from "../store/erasure.ts";
import { beginCustomerErasure, deleteIndexRow, finishCustomerErasure } from "../store/erasure.ts";
import { unidentifiedCases } from "./customer-cases.ts";

/** Erases each of a customer's cases, and then what they shared. The sweep finishes it after a crash. */
export async function eraseCustomer(
  { clock }: Runtime,
  env: Env,
  customerId: string,
  addresses?: string[],
): Promise<Erased & { cases: number }> {
  const db = database(env);
  await refuseIfBehind(env);
  await beginCustomerErasure(db, customerId, clock.now());
  let erased = NOTHING_ERASED;
  const done = new Set<string>();
  // The sweep does not know the addresses, so each of these is begun before any can fail.
  const unidentified = await unidentifiedCases(env, customerId, addresses);
  const erasing = unidentified.map(({ id }) => caseById(env, id).erase(id));
  await Promise.allSettled(erasing);
  erased = (await Promise.all(erasing)).reduce(addErased, erased);
  for (;;) {
    const found = await listCases(db, { customerId, limit: 20 });
    if (found.length === 0) break;
    for (const { id } of found) {
      if (done.has(id)) await deleteIndexRow(db, id);
      else erased = addErased(erased, await caseById(env, id).erase(id));
      done.add(id);
    }
  }
  await refuseIfBehind(env);
  return {
    ...addErased(erased, await finishCustomerErasure(db, customerId)),
    cases: done.size + unidentified.length,
  };
}
