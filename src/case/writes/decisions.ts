// The ways in which a card ends: a person decides, its time runs out, or the model takes it back.

import { isDraftId } from "../../core/approval-id.ts";
import { Rejection } from "../../core/errors.ts";
import { canonical, type Fields } from "../../core/json.ts";
import type { Approval, CaseEvent, Decision, Draft, EventOf } from "../../log/events.ts";
import { inWords } from "../../log/label.ts";
import { cardsIn } from "../../log/state.ts";
import type { Ruling } from "../api.ts";
import { cancelCalls, labelOf } from "../calls/answers.ts";
import type { Engine } from "../engine.ts";
import { alertStaff } from "../people/alert.ts";
import { handOff, nextMessageRef } from "../people/handoff.ts";
import { draftDecided, dropStaleDraft, repeatsApproval } from "../replies/drafts.ts";
import { expiryOf } from "./approvals.ts";
import { customerMessagesAfter } from "./cards.ts";
import { changedInput } from "./vetting.ts";

const ALLOWED: Record<(Approval | Draft)["kind"], Decision[]> = {
  approval: ["approve", "deny"],
  reply: ["approve", "deny"],
  unknown: ["happened", "did_not_happen"],
};

const NEWS: Record<Exclude<Decision, "approve">, (card: Approval) => string> = {
  deny: (card) => `A person denied it. ${notDone(card)} Tell the customer how things stand.`,
  happened: () => "A person checked, and it did happen. Do not do it again.",
  did_not_happen: () => "A person checked, and it did not happen. Nothing was done.",
};

/** Told only that nothing was done, a model tells a customer who was paid once that no money has moved. */
function notDone({ repeats }: Approval): string {
  if (!repeats) return "Nothing was done.";
  return [
    "This call did not run.",
    ...repeats,
    "All of that stands, so do not say that nothing has been done.",
  ].join("\n");
}

/** Whether a second approval of a call asks for the input that the first one did. */
function repeatsInput({ journal }: Engine, earlier: EventOf<"approval.decided">, input?: Fields): boolean {
  const requests = journal.log.since(0, ["approval.requested"]) as Generator<EventOf<"approval.requested">>;
  const card = requests.find(({ approval }) => approval.id === earlier.id)?.approval;
  return card?.kind !== "approval" || canonical(earlier.input) === canonical(changedInput(card, input));
}

export function decide(engine: Engine, id: string, ruling: Ruling): void {
  const { decision, by, reason, seenSeq, text, input } = ruling;
  const { journal } = engine;
  // The alarm may be late, and an approval past its time must not run.
  expireApprovals(engine);
  dropStaleDraft(engine);
  if (text !== undefined && !(isDraftId(id) && decision === "approve"))
    throw new Rejection(422, "Only approving a draft reply takes a text.", "text");
  if (input !== undefined && (isDraftId(id) || decision !== "approve"))
    throw new Rejection(422, "Only approving a call takes an input.", "input");
  const { state } = journal;
  const approval = cardsIn(state).find((pending) => pending.id === id);
  if (!approval) {
    const earlier = journal.log.find(id);
    if (earlier?.type !== "approval.decided") throw new Rejection(404, "There is no such approval.");
    const isSame = earlier.draft
      ? repeatsApproval(engine, earlier, text)
      : repeatsInput(engine, earlier, input);
    if (earlier.decision === decision && (isSame || decision !== "approve")) return;
    const who = earlier.by ? ` by ${earlier.by}` : "";
    throw new Rejection(
      409,
      `This approval is already settled${who}: ${earlier.draft?.replace("_", " ") ?? earlier.decision}.`,
      "decision",
    );
  }
  if (!ALLOWED[approval.kind].includes(decision))
    throw new Rejection(422, `Decide ${ALLOWED[approval.kind].join(" or ")}.`, "decision");

  if (approval.kind === "reply") {
    journal.commit(draftDecided(state, approval, ruling, nextMessageRef(state)));
    return;
  }

  const decided = { type: "approval.decided" as const, id, decision, by, reason };
  const theirWords = reason
    ? ` Their reason follows. Put in your own words only what the customer should hear of it: ${JSON.stringify(reason)}`
    : "";
  const about = `About ${approval.ref} ${labelOf(approval)}:`;
  if (decision !== "approve") {
    journal.commit([
      decided,
      {
        type: "notice.queued",
        text: `${about} ${NEWS[decision](approval)}${theirWords}`,
        needsReply: true,
        privateNote: reason,
      },
    ]);
    return;
  }
  if (seenSeq !== undefined && customerMessagesAfter(engine, seenSeq).length > 0)
    throw new Rejection(409, "The customer has written since you read this card. Read it again.", "seenSeq");
  const changed = changedInput(approval, input);
  const news = changed
    ? `A person decided against your input, so it will not run, and approved this in its place: ${JSON.stringify(changed)}. Tell the customer what comes of that, and do not call again to make up the difference.`
    : "A person approved it.";
  const remark: CaseEvent[] =
    reason || changed
      ? [{ type: "notice.queued", text: `${about} ${news}${theirWords}`, privateNote: reason }]
      : [];
  journal.commit([{ ...decided, ref: `r${state.counts.calls + 1}`, input: changed }, ...remark]);
}

export function expireApprovals(engine: Engine): void {
  const { platform, journal } = engine;
  const now = platform.clock.now();
  const due = (): Approval[] =>
    journal.state.approvals.filter(({ expiresAt }) => expiresAt !== null && expiresAt <= now);
  for (const { id, requestedAt } of engine.rules.hours ? due() : []) {
    const expiresAt = expiryOf(engine, requestedAt);
    if (expiresAt > now) journal.commit([{ type: "approval.extended", id, expiresAt }]);
  }
  const expired = due();
  if (expired.length === 0) return;
  const detail = `Nobody decided in time, and nothing was done: ${expired.map((card) => inWords(labelOf(card))).join("; ")}`;
  journal.commit([
    ...expired.flatMap((approval): CaseEvent[] => [
      { type: "approval.decided", id: approval.id, decision: "expired" },
      {
        type: "notice.queued",
        text: `About ${approval.ref} ${labelOf(approval)}: nobody approved it in time. ${notDone(approval)}`,
      },
    ]),
    ...alertStaff(journal.state, detail),
  ]);
  handOff(engine, "approval_expired", detail);
}

/** Takes back a call that waits for approval, or was approved and has not started. It says whether there was one. */
export function withdraw({ journal }: Engine, ref: string): boolean {
  const { approvals, calls } = journal.state;
  const card = approvals.find((pending) => pending.kind === "approval" && pending.ref === ref);
  const approved = calls.filter((call) => call.approved?.ref === ref && !call.started);
  const events: CaseEvent[] = card
    ? [{ type: "approval.decided", id: card.id, decision: "withdrawn" }]
    : cancelCalls(approved, "you withdrew it");
  return journal.commit(events).length > 0;
}
