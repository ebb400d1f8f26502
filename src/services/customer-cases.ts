// Finds a customer's cases, for an erasure or an export.

import { caseById } from "../case/api.ts";
import { wordsToFind } from "../case/lifecycle/search-words.ts";
import type { Env } from "../core/env.ts";
import { mailboxOf } from "../core/text.ts";
import { type CaseFilter, type CaseRow, listCases } from "../store/cases.ts";
import { database, refuseIfBehind } from "../store/database.ts";

const CASES_PER_READ = 200;

async function* listed(env: Env, filter: Omit<CaseFilter, "limit">): AsyncGenerator<CaseRow> {
  for (let before: CaseRow | undefined, more = true; more; ) {
    const page = await listCases(database(env), { ...filter, before, limit: CASES_PER_READ });
    yield* page;
    [before, more] = [page.at(-1), page.length === CASES_PER_READ];
  }
}

/**
 * The mail cases in which nobody was identified, and whose replies go to one of these addresses or to the id itself.
 * The search index only offers them, since a case may merely mention an address. The case itself decides.
 */
export async function unidentifiedCases(
  env: Env,
  customerId: string,
  addresses: string[] = [],
): Promise<CaseRow[]> {
  const found = new Map<string, CaseRow>();
  for (const mailbox of new Set([customerId, ...addresses].filter((one) => /.@./.test(one)).map(mailboxOf)))
    for await (const row of listed(env, { words: [...wordsToFind(mailbox).keys()] })) {
      if (row.customerId !== null) continue;
      const { view } = await caseById(env, row.id).peek();
      const [recipient] = view?.channel?.conversationId.split(" ") ?? [];
      if (view?.customerId === null && mailboxOf(recipient) === mailbox) found.set(row.id, row);
    }
  return [...found.values()];
}

/** The oldest comes first. */
export async function casesOf(env: Env, customerId: string, addresses?: string[]): Promise<string[]> {
  await refuseIfBehind(env);
  const rows = [
    ...(await Array.fromAsync(listed(env, { customerId }))),
    ...(await unidentifiedCases(env, customerId, addresses)),
  ];
  return rows.sort((a, b) => a.createdAt - b.createdAt).map(({ id }) => id);
}
