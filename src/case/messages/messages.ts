import { Rejection } from "../../core/errors.ts";
import { MAX_ATTACHMENTS_PER_MESSAGE, MAX_MESSAGE_BYTES } from "../../core/limits.ts";
import { byteLength, clip } from "../../core/text.ts";
import type { Attachment } from "../../log/content.ts";
import type { CaseEvent, MessageCreated } from "../../log/events.ts";
import { LOG_FORMAT } from "../../log/events.ts";
import type { OwnMode } from "../../log/mode.ts";
import { pointerTo } from "../../results/preview/pointer.ts";
import { estimateTokens } from "../../window/tokens.ts";
import type { CaseApi, NewCase, NewMessage } from "../api.ts";
import { refuseUnsendableFiles } from "../delivery/helpdesk.ts";
import type { Engine } from "../engine.ts";
import { handoffEvents, nextMessageRef, stopAgent } from "../people/handoff.ts";
import { precedesResolution } from "../people/mirror.ts";
import { claimEvents, refuseIfUnseen } from "../people/teamwork.ts";
import { keepReceipt, receiptFor } from "../receipts.ts";
import { draftAnsweredBy } from "../replies/drafts.ts";
import { attachmentFor } from "./attachments.ts";
import { changesIn, keepFromOtherCustomer } from "./changes.ts";
import { readFromChannel } from "./from-channel.ts";

/** A person's own words stay whole up to this size, however low `inlineTokens` is. */
const WHOLE_MESSAGE_TOKENS = 4_000;
const EXCERPT_CHARS = 1_500;

function attachmentsOf(engine: Engine, { author, attachments: refs = [] }: NewMessage): Attachment[] {
  if (refs.length > MAX_ATTACHMENTS_PER_MESSAGE)
    throw new Rejection(
      422,
      `A message takes ${MAX_ATTACHMENTS_PER_MESSAGE} attachments at most.`,
      "attachments",
    );
  return [...new Set(refs)].map((ref) => {
    const attachment = engine.journal.state.seq > 0 && attachmentFor(engine, ref, author);
    if (attachment) return attachment;
    throw new Rejection(422, `This case has no attachment ${clip(ref, 50)}.`, "attachments");
  });
}

/** People put the question before a pasted log, or after it. */
function excerptOf(ref: string, text: string): string {
  return `${clip(text, EXCERPT_CHARS)}\n[A long message, shortened. All of it: ${pointerTo(ref, text)}]\n…${text.slice(-EXCERPT_CHARS).toWellFormed()}`;
}

export function refuseIfTooLong(text: string): void {
  if (byteLength(text) > MAX_MESSAGE_BYTES)
    throw new Rejection(413, `A message may be ${MAX_MESSAGE_BYTES / 1e6} MB at most.`, "text");
}

/** The events that a message brings with it. It throws before anything is stored. */
function arrival(engine: Engine, message: NewMessage): CaseEvent[] {
  const { state } = engine.journal;
  const agent = engine.platform.agent();
  const { author, name, fromChannel } = message;
  refuseIfTooLong(message.text);
  const given = { text: message.text.toWellFormed(), attachments: attachmentsOf(engine, message) };
  const { text, quote, attachments, handoff } = readFromChannel(engine, message, given);
  if (message.automatic === "answer" && state.counts.messages > 0)
    return [{ type: "message.set_aside", name, text: given.text }];
  if (author === "staff" && !fromChannel) refuseUnsendableFiles(engine, attachments);
  if (!/[^\s\p{Cc}]/u.test(text) && attachments.length === 0)
    throw new Rejection(422, "A message needs text or an attachment.", "text");

  const ref = nextMessageRef(state);
  const created: MessageCreated = { type: "message.created", ref, author, name, text, fromChannel };
  if (author === "staff" && (message.writtenAt ?? Infinity) < state.helpdesk.writtenAt) created.isLate = true;
  if (quote) created.quote = quote;
  if (message.sender) created.sender = message.sender;
  if (message.idempotencyKey) created.idempotencyKey = message.idempotencyKey;
  if (attachments.length > 0) created.attachments = attachments;
  if (
    estimateTokens(text) > Math.max(WHOLE_MESSAGE_TOKENS, agent.window.inlineTokens) &&
    text.length > 2 * EXCERPT_CHARS
  )
    created.excerpt = excerptOf(ref, text);

  if (author === "staff" && precedesResolution(engine, message.writtenAt)) return [created];
  const reopened: CaseEvent[] = state.closedAt === undefined ? [] : [{ type: "case.reopened" }];
  // In a draft case staff answer all the time, and the agent goes on drafting.
  const takesOver = author === "staff" && !state.handoff && state.mode === "live";
  return [
    ...reopened,
    ...(takesOver
      ? handoffEvents(state, "staff", `${name ?? "A member of staff"} replied to the customer.`, {
          via: fromChannel ? "channel" : "api",
          name,
        })
      : []),
    ...(author === "staff" ? claimEvents(state, name) : []),
    ...(author === "staff" && state.mode === "draft" ? stopAgent(state, "a colleague answered first") : []),
    ...(author === "staff" && !takesOver ? draftAnsweredBy(state, text, name) : []),
    ...handoff,
    created,
  ];
}

export function post(
  engine: Engine,
  message: NewMessage,
  first: CaseEvent[] = [],
  alongside?: () => void,
): Awaited<ReturnType<CaseApi["post"]>> {
  const { journal } = engine;
  const earlier = receiptFor<{ seq: number; ref: string }>(engine, message.once);
  if (earlier) {
    if (first.length > 0) journal.commit(first, alongside);
    return { ...earlier, duplicate: true };
  }
  refuseIfUnseen(engine, message.seen, message.name);
  let receipt = { seq: 0, ref: "" };
  journal.commit([...first, ...arrival(engine, message)], (logged) => {
    for (const event of logged)
      if (event.type === "message.created") receipt = { seq: event.seq, ref: event.ref };
    keepReceipt(engine, message.once, receipt);
    alongside?.();
  });
  return { ...receipt, duplicate: false };
}

function opening(
  { journal }: Engine,
  { caseId, customerId, subject, metadata, channel }: NewCase,
  own: OwnMode | undefined,
): CaseEvent[] {
  if (journal.state.seq > 0) {
    return customerId === undefined || journal.state.customerId !== undefined
      ? []
      : [{ type: "customer.identified", customerId }];
  }
  const opened: CaseEvent = {
    type: "case.opened",
    format: LOG_FORMAT,
    caseId,
    customerId,
    subject,
    metadata,
    channel,
    mode: own?.mode,
    modeIs: own?.is,
  };
  const text = `The subject of this case, as data: ${JSON.stringify(subject)}`;
  return subject ? [opened, { type: "notice.queued", text, background: true }] : [opened];
}

/** Opens the case if it is new, and posts the message that came with it, all or nothing. */
export function open(engine: Engine, request: NewCase, own?: OwnMode): void {
  if (receiptFor(engine, request.once) !== undefined) return;
  const events = [...opening(engine, request, own), ...changesIn(engine, request)];
  const remember = (): void => keepReceipt(engine, request.once, true);
  if (request.message) post(engine, request.message, events, remember);
  else if (events.length > 0) engine.journal.commit(events, remember);
  else remember();
  if (events.length > 0) engine.rules.invalidate();
  keepFromOtherCustomer(engine);
}
