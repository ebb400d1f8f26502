// A case as a backup takes it, and as a restore puts it back.
//
// Nobody knows what the case did after the backup. So whatever it was about to do or to send goes to a person.
import { Rejection } from "../../core/errors.ts";
import { sha256 } from "../../core/json.ts";
import type { Approval, CaseEvent } from "../../log/events.ts";
import { hasDebtAt } from "../../log/owed.ts";
import { agentHasCase, type CaseState } from "../../log/state.ts";
import { setClaimsAside } from "../../store/claims.ts";
import { type Dump, loadDump } from "../../store/dump.ts";
import { labelOf } from "../calls/answers.ts";
import { outboxJobs } from "../delivery/outbox.ts";
import type { Engine } from "../engine.ts";
import type { Tombstone } from "../journal.ts";
import { comingFollowUps } from "../messages/follow-ups.ts";
import { alertStaff } from "../people/alert.ts";
import { handoffEvents } from "../people/handoff.ts";
import { type Restored, restoredFrom } from "../restored.ts";
import { turnJob } from "../turn/turn.ts";
import { declareUnknown } from "../writes/approvals.ts";
import { awaitedRules, holdsJob } from "../writes/holds.ts";

const WRITE_IN_DOUBT =
  "The desk was restored from a backup, at which this write was waiting or running. It may have happened since.";
const CASE_IN_DOUBT =
  "The desk was restored from a backup, at which this case had work or messages to come. They may have been done and sent since, so check what the customer has had.";

/** It changes whenever anything that the case stores does. It is null if the case was never opened. */
export async function versionOf({ platform: { sql }, journal }: Engine): Promise<string | null> {
  if (!journal.marks.exists()) return null;
  const last = journal.log.exists() && sql.all("SELECT max(seq) FROM events");
  return sha256(JSON.stringify([last, sql.all("SELECT * FROM marks")]));
}

/** Takes the pages in order. The case is not there until it has the last, and after that it ignores them all. */
export async function load(engine: Engine, dump: Dump, backupAt: number): Promise<void> {
  const { platform, journal } = engine;
  const { marks, log } = journal;
  if (marks.exists() && !marks.get("loading")) {
    if (journal.tombstone || restoredFrom(journal)?.backupAt === backupAt) return;
    throw new Rejection(409, "Another case has been opened under this id.");
  }
  platform.sql.transaction(() => {
    loadDump(platform.sql, dump);
    marks.set("loading", true);
  });
  if (dump.next) return;
  const tombstone = marks.get<Tombstone>("tombstone");
  if (!tombstone) await setClaimsAside(platform.db, log.stateAt());
  if (!marks.get("loading")) return;
  platform.sql.transaction(() => {
    marks.delete("loading");
    journal.forget();
    if (tombstone) journal.markErased(tombstone);
    else leaveToPeople(engine, backupAt);
  });
  journal.changed();
}

function leaveToPeople(engine: Engine, backupAt: number): void {
  const { platform, journal } = engine;
  const { state } = journal;
  const now = platform.clock.now();
  let hasUnsent = false;
  for (const { name } of outboxJobs) {
    hasUnsent ||= (journal.marks.get<{ seq: number }>(name)?.seq ?? Infinity) <= state.outboundSeq;
    journal.marks.set(name, { seq: state.seq + 1, index: 0 });
  }
  const [followUp] = comingFollowUps(state);
  const isDue =
    hasUnsent ||
    state.status === "working" ||
    turnJob.dueAt(engine) !== undefined ||
    (agentHasCase(state) && hasDebtAt(state, "set_aside")) ||
    [followUp?.dueAt, holdsJob.dueAt(engine)].some((at) => at !== undefined && at <= now);
  const cards = state.approvals.filter(({ kind, isWrite }) => kind === "approval" && isWrite);
  const holds = awaitedRules(state).map(({ id, version }) => ({ id, version }));
  journal.marks.set("restored", { backupAt, at: now, hadWork: isDue, holds } satisfies Restored);

  for (const call of state.calls)
    if (call.started || call.approved) declareUnknown(engine, call, WRITE_IN_DOUBT);
  for (const card of cards) journal.commit(askWhatBecameOf(journal.state, card));
  if (!isDue) return;
  if (state.closedAt !== undefined) journal.commit([{ type: "case.reopened" }]);
  // The customer is told nothing, since they may have had their answer long ago.
  const kept: CaseEvent[] = state.outage ? [{ type: "case.kept" }] : [];
  journal.commit(
    agentHasCase(journal.state)
      ? handoffEvents(journal.state, "fault", CASE_IN_DOUBT)
      : [...kept, ...alertStaff(journal.state, CASE_IN_DOUBT)],
  );
}

/** To approve the card could be to approve it a second time, so it becomes a question of whether the write happened. */
function askWhatBecameOf({ counts }: CaseState, card: Approval): CaseEvent[] {
  const id = `p${counts.approvals + 1}`;
  const text = `About ${card.ref} ${labelOf(card)}: its outcome is unknown, and a person will check. Do not call again, and do not tell the customer that it succeeded or that it failed.`;
  return [
    { type: "approval.decided", id: card.id, decision: "superseded" },
    {
      type: "write.unknown",
      approval: { ...card, id, kind: "unknown", reason: WRITE_IN_DOUBT, expiresAt: null },
    },
    { type: "notice.queued", text },
  ];
}
