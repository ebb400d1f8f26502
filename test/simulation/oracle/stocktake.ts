// What must be true of a case once the faults have stopped and it has had time to settle.
import { caseById } from "../../../src/case/api.ts";
import { canonical } from "../../../src/core/json.ts";
import { apply } from "../../../src/log/fold.ts";
import { BLANK } from "../../../src/log/state.ts";
import { Log } from "../../../src/store/log.ts";
import { isRefund } from "../cast/shop.ts";
import { type Scene, SWEEP_MS } from "../scene.ts";
import type { Audit } from "./audit.ts";

const MAX_PAGES = 60;

export async function takeStock(scene: Scene, audit: Audit): Promise<void> {
  if (audit.isBuried()) return checkErased(scene, audit);
  if (audit.events.length === 0) return;
  checkSettled(scene, audit);
  checkLedger(scene, audit);
  checkRuleOwners(scene, audit);
  checkFolds(scene, audit);
  await checkWindows(scene, audit);
  await checkReadBack(scene, audit);
}

/** Nothing is left to wake a case, so each customer has had all that they are owed, or is in the queue. */
export function checkNobodyWaits({ run, audits }: Scene): void {
  for (const { owed, heededHolds, host, status, drafts, isWithPeople, mayBeErased } of audits.values()) {
    if (mayBeErased) continue;
    owed.checkIsQueued();
    // Otherwise an engine that queues everything would pass.
    run.expect(
      !owed.isQueued || status !== "waiting" || drafts.hasDrafted,
      "6 nobody waits",
      `${host.id} is in the queue, and has nothing for a person to do`,
    );
    const ended = heededHolds.endedBy(run.now - 2 * SWEEP_MS);
    run.expect(
      ended.length === 0 || isWithPeople,
      "6 nobody waits",
      `${host.id} took a turn under ${ended}, and slept through its end`,
    );
  }
}

/** If a total refused a write because of another, the agent takes a step once that one has failed or the rule has ended. */
export function checkWokenByRoom(ahead: Audit, behind: Audit, ruleEndedAt: number): void {
  const { run, id } = behind.host;
  const failed = ahead.ofType("tool.answered").find(({ outcome }) => outcome === "failed");
  const refused = behind.ofType("tool.answered").find(({ outcome }) => outcome === "refused");
  if (!failed || !refused) return;
  run.note("writes refused behind one that failed", id);
  run.expect(
    behind.ofType("model.replied").some(({ sentAt }) => sentAt > Math.min(failed.at, ruleEndedAt)),
    "6 nobody waits",
    `${id} was refused by a total, and slept on when the total had room again`,
  );
}

/** Nothing holds words that staff were told are gone, then or later. */
export function checkRedacted({ run, audits, redacted, platform: { stores, keeper } }: Scene): void {
  if (redacted.length === 0) return;
  const places = new Map([
    ["D1", stores.rows.dump()],
    ["the keeper", keeper.disk.dump()],
    ...[...audits].map(([id, { host }]) => [id, host.disk.dump()] as const),
    ...[...stores.blobs].map(([key, blob]) => [key, Buffer.from(blob).toString()] as const),
  ]);
  for (const [place, text] of places)
    for (const words of redacted) {
      const at = text.indexOf(words);
      run.expect(at < 0, "redaction", `${place} still holds ${text.slice(Math.max(0, at - 200), at + 50)}`);
    }
}

function checkErased({ run, platform: { stores } }: Scene, { host }: Audit): void {
  const { id, disk } = host;
  const tables = disk
    .tables()
    .filter((name) => name !== "marks" && name !== "jobs" && !name.startsWith("sqlite_"));
  run.note("cases erased", id);
  run.expect(
    tables.length === 0 && !/tagc|once:/.test(disk.dump()),
    "erasure",
    `${id} still holds ${tables} ${disk.dump().slice(0, 300)}`,
  );
  run.expect(
    ![...stores.blobs.keys()].some((key) => key.includes(`/${id}/`)),
    "erasure",
    `R2 still holds files of ${id}`,
  );
  const rows = stores.rows.dump();
  const at = rows.indexOf(`"${id}"`);
  run.expect(at < 0, "erasure", `D1 still names ${id}: ${rows.slice(Math.max(0, at - 200), at + 100)}`);
  run.expect(!host.alarm, "erasure", `${id} still has an alarm`);
}

/** However often a write to D1 failed or was repeated, the statistics count each case that is left exactly once. */
export function checkStatistics({ run, audits, platform: { stores } }: Scene): void {
  const living = [...audits.values()].filter((audit) => !audit.isBuried() && audit.events.length > 0);
  const stored = (pattern: string): number =>
    stores.rows.all<{ total: number }>(
      "SELECT total(value) AS total FROM hourly_figures, json_each(figures) WHERE key GLOB ?",
      pattern,
    )[0]?.total ?? 0;
  const spent = living.flatMap((audit) => [...audit.ofType("model.replied"), ...audit.ofType("model.spent")]);
  // A case that retention erased is still counted, and its log is no longer there to add up.
  const retired = stored("erased");
  const logged = {
    cases: living.length + retired,
    ...(retired === 0 && {
      "handoffs.*": living.flatMap((audit) => audit.ofType("case.handed_off")).length,
      "sum.outputTokens": spent.reduce((sum, { usage }) => sum + usage.outputTokens, 0),
    }),
  };
  for (const [name, sum] of Object.entries(logged))
    run.expect(
      stored(name) === sum,
      "statistics",
      `D1 counts ${stored(name)} for ${name}, and the logs ${sum}`,
    );
}

function checkSettled({ run, platform }: Scene, audit: Audit): void {
  const { id } = audit.host;
  const [row] = platform.stores.rows.all<{ status: string }>("SELECT status FROM cases WHERE id = ?", id);
  run.expect(audit.status !== "working", "6 turns end", `${id} is still working`);
  run.expect(
    row?.status === audit.status,
    "6 turns end",
    `${id} is ${audit.status}, and staff see it listed as ${row?.status}`,
  );
  if (!platform.sendsWebhooks) return;
  const givenUp = audit.ofType("delivery.failed").map(({ eventSeq }) => eventSeq);
  for (const { seq, type } of [
    ...audit.ofType("message.created"),
    ...audit.ofType("case.handed_off"),
    ...audit.ofType("write.unknown"),
  ])
    run.expect(
      audit.deliveredSeqs.has(seq) || givenUp.includes(seq),
      "6 turns end",
      `${type} ${seq} of ${id} was never sent out`,
    );
}

/** The log and the shop agree on every write, or a person has been asked. */
export function checkLedger({ run, shop }: Scene, audit: Audit): void {
  const { id } = audit.host;
  const answers = audit.ofType("tool.answered");
  const unknown = audit.ofType("write.unknown").map(({ approval }) => `${id}.${approval.ref}`);
  const done = answers
    .filter(
      ({ tool, outcome }) =>
        outcome === "done" && (isRefund(tool) || tool === "send_voucher" || tool === "cancel_orders"),
    )
    .map(({ ref }) => `${id}.${ref}`);
  const booked = shop.ledger.filter(({ caseId }) => caseId === id).map(({ key }) => key);
  for (const key of booked)
    run.expect(
      done.includes(key) || unknown.includes(key),
      "3 at most once",
      `${key} happened, and the log does not say that it may have`,
    );
  for (const key of done)
    run.expect(booked.includes(key), "3 at most once", `${key} is logged as done, and never happened`);
  run.expect(
    new Set(answers.map(({ ref }) => ref)).size === answers.length,
    "3 at most once",
    `${id} answered a call twice`,
  );
}

/** While faults last, a rule on an anonymous case may be late to follow its customer. By now it has. */
function checkRuleOwners({ run, platform }: Scene, { host, customerId }: Audit): void {
  const rules = platform.stores.rows.all<{ id: string; scope: string; owner: string | null }>(
    "SELECT id, scope, customer_id AS owner FROM rules WHERE case_id = ? AND scope != 'case'",
    host.id,
  );
  for (const { id, scope, owner } of rules)
    run.expect(
      owner === (scope === "all" ? null : (customerId ?? null)),
      "2 rules hold",
      `${id} has scope ${scope}, came through the case of ${customerId}, and belongs to ${owner}`,
    );
}

function checkFolds({ run }: Scene, { events, host }: Audit): void {
  for (const seq of [events.length, run.dice.between(1, events.length)]) {
    const whole = canonical(events.slice(0, seq).reduce(apply, BLANK));
    run.expect(
      canonical(new Log(host.disk).stateAt(seq)) === whole,
      "replay",
      `A snapshot of ${host.id} and its tail differ from the fold to ${seq}`,
    );
  }
}

async function checkWindows({ run, platform }: Scene, { steps, host }: Audit): Promise<void> {
  if (steps.size === 0) return;
  for (const step of new Set([Math.max(...steps.keys()), run.dice.pick([...steps.keys()])])) {
    const { request } = await caseById(platform.env, host.id).window(step);
    run.note("windows replayed");
    run.expect(
      canonical(request) === canonical(JSON.parse(steps.get(step)?.json ?? "")),
      "replay",
      `window(${step}) of ${host.id} is not what was sent`,
    );
  }
}

async function checkReadBack({ run, platform, shop }: Scene, audit: Audit): Promise<void> {
  const { id } = audit.host;
  async function readBack(ref: string, originals: string[]): Promise<void> {
    let text = "";
    let cursor: string | undefined = "0";
    for (let pages = 0; cursor && pages < MAX_PAGES; pages++) {
      const page = JSON.parse(await caseById(platform.env, id).read(ref, { cursor }));
      text += page.content;
      cursor = page.next_cursor;
    }
    run.note("refs read back");
    // A forged tag is defused on its way into the log.
    const plain = (words: string) => words.replaceAll("\\u003c", "<");
    const matches = (original: string) =>
      cursor ? original.startsWith(plain(text)) : original === plain(text);
    run.expect(
      originals.some(matches),
      "1 nothing lost",
      `${ref} of ${id} reads back as ${text.slice(0, 200)}`,
    );
  }
  const results = audit
    .ofType("tool.answered")
    .filter(({ ref, outcome }) => outcome === "done" && shop.papers.has(`${id}.${ref}`));
  const messages = audit.ofType("message.created");
  if (results.length > 0) {
    const { ref } = run.dice.pick(results);
    await readBack(ref, shop.papers.get(`${id}.${ref}`) ?? []);
  }
  if (messages.length > 0) {
    const { ref, text } = run.dice.pick(messages);
    await readBack(ref, [text]);
  }
}
