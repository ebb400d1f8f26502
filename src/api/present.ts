// Turns the runtime's records into the API's shapes. A customer's shapes name each field, so a new field cannot leak.

import type { Card, CaseView, Signal } from "../case/api.ts";
import { asRaised } from "../case/writes/cards.ts";
import { publicApprovalId } from "../core/approval-id.ts";
import type { Attachment } from "../log/content.ts";
import type { CaseEvent, EventOf, Logged } from "../log/events.ts";
import type { Caller } from "./auth.ts";
import type * as shapes from "./shapes.ts";

export function iso(ms: number): string;
export function iso(ms: number | null): string | null;
export function iso(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}

export function presentCase(view: CaseView): shapes.Case {
  const { createdAt, updatedAt, waitingSince, followUps, outage } = view;
  return {
    ...view,
    createdAt: iso(createdAt),
    updatedAt: iso(updatedAt),
    waitingSince: iso(waitingSince),
    owed: view.owed.map(({ kind, since }) => ({ kind, since: iso(since) })),
    followUps: followUps.map(({ ref, dueAt, note }) => ({ ref, at: iso(dueAt), note })),
    outage: outage && { since: iso(outage.since), why: outage.why, retryAt: iso(outage.retryAt) },
  };
}

export function presentAttachment({ ref, name, mediaType, bytes }: Attachment): shapes.Attachment {
  return { ref, name, mediaType, bytes };
}

export function presentMessage(event: EventOf<"message.created">): shapes.Message {
  const { seq, at, ref, author, name, sender, text, quote, purpose, attachments, sources } = event;
  return {
    seq,
    at: iso(at),
    ref,
    author,
    name,
    sender,
    text,
    quote,
    purpose,
    idempotencyKey: event.idempotencyKey,
    attachments: attachments?.map(presentAttachment),
    sources,
  };
}

export function presentCard(caseId: string, card: Card): shapes.Approval {
  const { id, requestedAt, expiresAt, changes = [], history, since } = card;
  return {
    ...card,
    id: publicApprovalId(caseId, id),
    caseId,
    changes,
    history: history.map((write) => ({ ...write, at: iso(write.at) })),
    since: since.map((message) => ({ ...message, at: iso(message.at) })),
    requestedAt: iso(requestedAt),
    expiresAt: iso(expiresAt),
  };
}

const FOR_CUSTOMERS: CaseEvent["type"][] = [
  "message.created",
  "status.changed",
  "case.rated",
  "case.redacted",
];

/** The types to read from the log for this caller. Undefined is all of them. */
export function visibleTypes(caller: Caller, asked?: CaseEvent["type"][]): CaseEvent["type"][] | undefined {
  return caller.role === "customer" ? FOR_CUSTOMERS.filter((type) => asked?.includes(type) ?? true) : asked;
}

/** Returns nothing if the signal is for staff only and the caller is a customer. */
export function presentSignal(caller: Caller, signal: Signal): Signal | undefined {
  if (!("staffOnly" in signal)) return signal;
  const { staffOnly: _, ...shown } = signal;
  return caller.role === "customer" ? undefined : shown;
}

export function presentEvent(caller: Caller, caseId: string, event: Logged): shapes.CaseEvent {
  const at = iso(event.at);
  switch (event.type) {
    case "message.created":
      return { type: event.type, ...presentMessage(event) };
    case "status.changed":
      return { type: event.type, seq: event.seq, at, status: event.status };
    case "case.redacted":
      return caller.role === "customer" ? { type: event.type, seq: event.seq, at } : { ...event, at };
    case "model.replied":
      return { ...event, at, sentAt: iso(event.sentAt) };
    case "model.failed":
      return { ...event, at, sentAt: iso(event.sentAt), retryAt: iso(event.retryAt) };
    case "helper.failed":
      return { ...event, at, retryAt: iso(event.retryAt) };
    case "follow_up.set":
      return { ...event, at, dueAt: iso(event.dueAt) };
    case "approval.requested":
    case "write.unknown":
      return { ...event, at, approval: presentCard(caseId, { ...asRaised(event.approval), seq: event.seq }) };
    case "approval.decided":
      return { ...event, at, id: publicApprovalId(caseId, event.id) };
    case "approval.extended":
      return { ...event, at, id: publicApprovalId(caseId, event.id), expiresAt: iso(event.expiresAt) };
    case "case.handed_off":
      return { ...event, at, by: event.by?.name };
    case "case.resumed":
    case "case.closed":
      return { ...event, at, by: event.by.name };
    default:
      return { ...event, at };
  }
}
