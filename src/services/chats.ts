// A chat belongs to the customer, and each case in it is one conversation. Its cases' ids follow from the customer's,
// so two tabs that ask at once reach the same object, and open one case between them.

import { caseById, type NewMessage, type Once } from "../case/api.ts";
import { caseInChat, chatOf, numberInChat } from "../core/chat-id.ts";
import type { Env } from "../core/env.ts";
import { sha256 } from "../core/json.ts";
import { report, traceOf } from "../core/report.ts";
import { listCases } from "../store/cases.ts";
import { database } from "../store/database.ts";

/** How many of the customer's most recently active cases are looked at for a late reply. */
const RECENT_CASES = 5;

/** The case of the customer's chat in which something was last said, even if it is closed. It opens one if there is none. */
export async function currentCase(env: Env, customerId: string): Promise<string> {
  const chatId = `case_${(await sha256(JSON.stringify(["chat", customerId]))).slice(0, 32)}`;
  const [count, recent] = await Promise.all([countCases(env, chatId), recentCases(env, customerId)]);
  const newestId = caseInChat(chatId, count);
  const newest = count > 0 ? await caseById(env, newestId).peek() : {};
  let current = newest.view && { caseId: newestId, saidAt: newest.saidAt ?? newest.view.createdAt };
  // Staff may have written in an earlier case since.
  for (const { id: caseId, updatedAt } of recent) {
    if (caseId === newestId || chatOf(caseId) !== chatId || updatedAt < (current?.saidAt ?? 0)) continue;
    const { saidAt = 0 } = await caseById(env, caseId).peek();
    if (saidAt > (current?.saidAt ?? 0)) current = { caseId, saidAt };
  }
  if (current) return current.caseId;
  const caseId = caseInChat(chatId, count + 1);
  await caseById(env, caseId).open({ caseId, customerId });
  return caseId;
}

/** The numbers have no gaps, since an erased case leaves a tombstone. So it doubles until it is past the end, and then halves. */
async function countCases(env: Env, chatId: string): Promise<number> {
  let [used, unused] = [0, Infinity];
  while (unused - used > 1) {
    const number = unused === Infinity ? used * 2 || 1 : Math.floor((used + unused) / 2);
    if (await caseById(env, caseInChat(chatId, number)).exists()) used = number;
    else unused = number;
  }
  return used;
}

/** While D1 is down, the customer can still chat in their newest case. */
async function recentCases(env: Env, customerId: string): Promise<{ id: string; updatedAt: number }[]> {
  try {
    return await listCases(database(env), { customerId, byActivity: true, limit: RECENT_CASES });
  } catch (error) {
    report("warn", "chat.cases_unread", traceOf(error));
    return [];
  }
}

/**
 * Where a customer's message or file goes. In a chat, that is the first case from `sentTo` on that is not closed, or
 * that holds it already. A new case opens together with its message, so one that is refused leaves nothing behind.
 */
export async function caseToWriteIn(
  env: Env,
  sentTo: string,
  once: Once | undefined,
  message?: NewMessage,
): Promise<string> {
  const first = numberInChat(sentTo);
  if (first === 0) return sentTo;
  let customerId: string | undefined;
  for (let number = first; ; number++) {
    const caseId = caseInChat(chatOf(sentTo), number);
    const { view, endedAt, isRepeat } = await caseById(env, caseId).peek(once);
    if (view ? view.status !== "closed" || isRepeat : number === first) return caseId;
    customerId ??= view?.customerId ?? undefined;
    if (view || endedAt !== undefined) continue;
    await caseById(env, caseId).open({ caseId, customerId, message });
    return caseId;
  }
}
