import { and, eq, gt, inArray, lt, lte, or, type SQL, sql } from "drizzle-orm";
import type { Claim, ClaimState } from "../core/claim.ts";
import { claimId } from "../core/claim.ts";
import { sha256 } from "../core/json.ts";
import { DAY_MS, HOUR_MS, MAX_TOTAL_HOURS } from "../core/limits.ts";
import type { ClaimChange } from "../log/state.ts";
import type { Database } from "./database.ts";
import type { Party } from "./rules.ts";
import { claims, rules } from "./schema.ts";

/** The claims that a decision or a card needs. */
export interface Lookup extends Party {
  /** The party's finished writes are wanted from this time on. Their open and denied ones always are. */
  since: number;
  /** The subjects of shared business keys, which are looked for beyond the party. */
  subjects: string[];
  /** For a total across customers: everyone's writes from this time on, less those of tools that it does not cover. */
  everyone?: { since: number; exceptTools: string[] };
}

const among = (values: unknown[]): SQL => sql`(select value from json_each(${JSON.stringify(values)}))`;

/** An erased case's claims name their customer by this. */
const hashOf = async ({ customerId }: Party): Promise<string> => sha256(customerId ?? "");

function asTheirs(found: Claim[], { customerId }: Party, hash: string): Claim[] {
  return found.map((claim) => (customerId && claim.customerId === hash ? { ...claim, customerId } : claim));
}

function selectClaims(db: Database, { caseId, customerId, since, subjects, everyone }: Lookup, hash: string) {
  const isAnonymous = customerId === undefined;
  const related = or(
    eq(claims.caseId, caseId),
    isAnonymous ? undefined : inArray(claims.customerId, [customerId, hash]),
    // An anonymous case may be anyone's, so a shared key counts whenever either side is anonymous.
    and(
      sql`is_shared`,
      sql`${claims.subject} in ${among(subjects)}`,
      isAnonymous ? undefined : sql`+${claims.customerId} is null`,
    ),
  );
  // A plus before a column stops SQLite from using its index. Here the party's indexes find far fewer rows.
  const isLive = sql`(+${claims.state} in ('waiting', 'denied', 'running', 'unknown')
    or (+${claims.state} in ('done', 'withdrawn') and coalesce(${claims.changedAt}, ${claims.at}) > ${since}))`;
  const counted =
    everyone &&
    and(
      inArray(claims.state, ["running", "done", "unknown"]),
      gt(claims.at, everyone.since),
      sql`${claims.tool} not in ${among(everyone.exceptTools)}`,
    );
  const wanted = db.select().from(claims).where(and(related, isLive));
  return counted ? wanted.union(db.select().from(claims).where(counted)) : wanted;
}

export async function readClaims(db: Database, lookup: Lookup): Promise<Claim[]> {
  const hash = await hashOf(lookup);
  return asTheirs(await selectClaims(db, lookup, hash), lookup, hash);
}

/**
 * Marks a write as running, and reads the claims in the same transaction. Of two cases that race, the later one
 * therefore always sees the earlier one, and stands back.
 */
export async function takeClaim(db: Database, running: ClaimChange, lookup: Lookup): Promise<Claim[]> {
  const hash = await hashOf(lookup);
  const [, found] = await db.batch([applying(db, lookup, running), selectClaims(db, lookup, hash)]);
  return asTheirs(found, lookup, hash);
}

/** Brings a case's claims up to date. It is safe to repeat, and to arrive late. */
export async function changeClaims(db: Database, party: Party, changes: ClaimChange[]): Promise<void> {
  const hash = await hashOf(party);
  const [first, ...rest] = changes.flatMap((change) => [
    applying(db, party, change),
    ...(change.state === "done" ? [overruling(db, claimId(party.caseId, change.ref), hash)] : []),
  ]);
  if (first) await db.batch([first, ...rest]);
}

function applying(db: Database, { caseId, customerId }: Party, change: ClaimChange) {
  const { ref, state, seq, at, write, decided = null, heldBy = null } = change;
  const id = claimId(caseId, ref);
  const set = {
    state,
    seq,
    changedAt: at,
    customerId,
    decided: state === "void" ? null : decided,
    heldBy,
    ...(state === "void" && { values: null }),
    ...(write && {
      key: write.key,
      subject: write.subject,
      isShared: write.isShared,
      tool: write.tool,
      values: write.values,
      at,
    }),
  };
  const isNotNewer = lte(claims.seq, seq);
  // A void row is stored too, so that a claim which a crashed instance had already sent cannot land after it.
  if (write || state === "void" || state === "held")
    return db
      .insert(claims)
      .values({ id, caseId, at, ...set, key: set.key ?? "" })
      .onConflictDoUpdate({ target: claims.id, set, setWhere: isNotNewer });
  return db
    .update(claims)
    .set(set)
    .where(and(eq(claims.id, id), isNotNewer));
}

/** A denied write can run only once a person has seen the denial and approved it. That ends the denial. */
function overruling(db: Database, doneId: string, hash: string) {
  return db.delete(claims).where(sql`${claims.id} in (
    select denied.id from claims done join claims denied
      on denied.case_id = done.case_id or denied.customer_id in (done.customer_id, ${hash})
    where done.id = ${doneId} and +denied.state = 'denied' and denied.changed_at < done.at
      and iif(denied.write_values is null, denied.key = done.key,
        denied.tool = done.tool and denied.write_values -> 'input' = done.write_values -> 'input'))`);
}

/** The state of each of these claims that still exists. */
export async function statesOfClaims(db: Database, ids: string[]): Promise<Map<string, ClaimState>> {
  if (ids.length === 0) return new Map();
  const rows = await db
    .select({ id: claims.id, state: claims.state })
    .from(claims)
    .where(sql`${claims.id} in ${among(ids)}`);
  return new Map(rows.map(({ id, state }) => [id, state]));
}

/** The cases that wait for each of these rules to end, longest waiting first. */
export async function casesHeldBy(
  db: Database,
  ruleIds: string[],
  limit: number,
): Promise<Map<string, string[]>> {
  const rows = await db.all<{ ruleId: string; caseId: string }>(sql`
    select ruleId, caseId from (
      select hold.value ->> 'id' as ruleId, case_id as caseId,
        row_number() over (partition by hold.value ->> 'id' order by min(at)) as place
      from ${claims}, json_each(held_by) hold
      where state = 'held' and hold.value ->> 'id' in ${among(ruleIds)} group by 1, 2)
    where place <= ${limit}`);
  const grouped = Map.groupBy(rows, ({ ruleId }) => ruleId);
  return new Map([...grouped].map(([ruleId, held]) => [ruleId, held.map(({ caseId }) => caseId)]));
}

/** Cases that still wait on a rule which has since been released, edited or erased. */
export function casesWithEndedHolds(db: Database, limit: number): Promise<{ id: string }[]> {
  return db.all(sql`
    select distinct claims.case_id as id from ${claims}, json_each(held_by) hold
      left join ${rules} on rules.id = hold.value ->> 'id'
    where state = 'held' and (rules.id is null or released_at is not null or version != hold.value ->> 'version')
    limit ${limit}`);
}

/** Deletes claims that no decision can need any more. Denied ones stay, and unsettled ones while their case does. */
export async function deleteSpentClaims(db: Database, now: number, limit: number): Promise<void> {
  const before = (states: ClaimState[], time: number): SQL | undefined =>
    and(inArray(claims.state, states), lt(claims.at, time), sql`coalesce(${claims.changedAt}, 0) < ${time}`);
  const isSpent = or(
    before(["void", "withdrawn"], now - DAY_MS),
    before(["done"], now - MAX_TOTAL_HOURS * HOUR_MS),
    and(eq(sql`+${claims.caseId}`, ""), before(["unknown"], now - MAX_TOTAL_HOURS * HOUR_MS)),
  );
  await db
    .delete(claims)
    .where(inArray(claims.id, db.select({ id: claims.id }).from(claims).where(isSpent).limit(limit)));
}

/**
 * A backup may have claims that are newer than its copy of their case, whose refs the restored case will use again. Those
 * that say something happened stay in the history under another id.
 */
export async function setClaimsAside(
  db: Database,
  { caseId, seq }: { caseId: string; seq: number },
): Promise<void> {
  const isNewer = and(eq(claims.caseId, caseId), gt(claims.seq, seq));
  await db.batch([
    db.delete(claims).where(and(isNewer, inArray(claims.state, ["waiting", "withdrawn", "held", "void"]))),
    db
      .update(claims)
      .set({ id: sql`${claims.id} || '.' || lower(hex(randomblob(4)))`, seq: 0 })
      .where(isNewer),
  ]);
}
