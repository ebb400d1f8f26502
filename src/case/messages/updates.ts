// News from the shop, such as a delivery. It wakes the agent as data, and the customer never sees it.

import { Rejection } from "../../core/errors.ts";
import { MAX_UPDATE_BYTES } from "../../core/limits.ts";
import { byteLength, clip } from "../../core/text.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { NewUpdate } from "../api.ts";
import type { Engine } from "../engine.ts";
import { keepReceipt, receiptFor } from "../receipts.ts";
import { whetherToWrite } from "./follow-ups.ts";

/** Updates pile up while a person has the case, and all of them have to fit in the window afterwards. */
const MAX_UNREAD = 200;
const MAX_SHOWN_WHOLE = 20;
const WHOLE_CHARS = 3_000;
const LINE_CHARS = 200;

export function postUpdate(engine: Engine, { text, data, once }: NewUpdate): { seq: number; ref: string } {
  const { journal } = engine;
  const earlier = receiptFor<{ seq: number; ref: string }>(engine, once);
  if (earlier) return earlier;
  const news = { text: text?.trim() ? text.toWellFormed() : undefined, data: data ?? undefined };
  if (news.text === undefined && news.data === undefined)
    throw new Rejection(422, "An update needs text or data.", "text");
  if (byteLength(JSON.stringify(news)) > MAX_UPDATE_BYTES)
    throw new Rejection(413, `An update may be ${MAX_UPDATE_BYTES / 1e3} KB at most.`);

  const { closedAt, counts, seq, inbox, followUps } = journal.state;
  if (inbox.length >= MAX_UNREAD)
    throw new Rejection(409, `The agent has yet to read ${MAX_UNREAD} messages and updates in this case.`);
  const ref = `u${counts.updates + 1}`;
  const whole = JSON.stringify(news);
  const shownChars = inbox.length < MAX_SHOWN_WHOLE ? WHOLE_CHARS : LINE_CHARS;
  const shown = whole.length <= shownChars ? whole : `${clip(whole, shownChars)} [the rest is in ref ${ref}]`;
  const reopened: CaseEvent[] = closedAt === undefined ? [] : [{ type: "case.reopened" }];
  const pending = followUps.map((followUp) => followUp.ref).join(", ");
  const reminder = pending && ` If it settles a follow-up of yours (${pending}), cancel that.`;
  const notice = `Update ${ref} from the shop's systems, as data: ${shown}
The customer has not seen it, and parts may be for the shop alone. ${whetherToWrite(engine.platform.agent(), "it matters to them")}${reminder}`;
  const receipt = { seq: seq + reopened.length + 1, ref };
  journal.commit(
    [
      ...reopened,
      { type: "update.created", ref, ...news },
      { type: "notice.queued", text: notice, needsReply: true },
    ],
    () => keepReceipt(engine, once, receipt),
  );
  return receipt;
}
