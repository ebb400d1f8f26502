// Reads a channel's message against what the case already holds.

import { clip } from "../../core/text.ts";
import type { Attachment } from "../../log/content.ts";
import type { CaseEvent, EventOf } from "../../log/events.ts";
import { agentMayReturn } from "../../log/state.ts";
import { plainOf } from "../../text/forms.ts";
import { readWithSources } from "../../text/markdown.ts";
import { type Earlier, splitQuote } from "../../text/quotes.ts";
import type { NewMessage } from "../api.ts";
import { messageWithId } from "../delivery/sent.ts";
import type { Engine } from "../engine.ts";
import { handoffEvents } from "../people/handoff.ts";

/** How much of the latest history a quote is looked for in. */
const HISTORY_MESSAGES = 60;
const HISTORY_CHARS = 200_000;
const CUE_CHARS = 200;

const UNPROVEN =
  "[This mail does not answer one of ours, so somebody else may have sent it in the customer's name.]";

const WHY = {
  unproven_sender:
    "A mail in this thread may not be from the customer. Check it before you give the case back.",
  automatic_mail:
    "This looks like mail from a program, such as a list, a bounce or an autoresponder, so the agent has not replied.",
};

const whyStray = (address: string): string =>
  `This mail was sent to ${clip(address, 300)}, which no channel names, so the agent has not replied. A reply from here comes from your first mailbox.`;

interface Content {
  text: string;
  attachments: Attachment[];
}

/** What to store for a message, and the handoff that must go before it, if any. Other messages stay as they are. */
export function readFromChannel(
  engine: Engine,
  message: NewMessage,
  given: Content,
): Content & { quote?: string; handoff: CaseEvent[] } {
  if (!message.fromChannel) return { ...given, handoff: [] };
  const { state } = engine.journal;
  const earlier = given.text.includes("\n") || given.attachments.length > 0 ? latestMessages(engine) : [];
  const shown = new Set(earlier.flatMap(({ attachments = [] }) => attachments.map(({ ref }) => ref)));
  const { text: words, quote } = splitQuote(given.text, historyIn(earlier));
  // A picture in a signature or a quote comes with every mail. It is shown again only if it is all that was sent.
  const unseen = given.attachments.filter(({ ref }) => !shown.has(ref));
  const attachments = words || unseen.length > 0 ? unseen : given.attachments;

  // Until the customer has had a reply, no mail of theirs could prove anything.
  const isInDoubt = message.isUnproven && state.customerId !== undefined && state.lastReplyRef !== undefined;
  const text = [
    isInDoubt && UNPROVEN,
    message.inReplyTo !== undefined && cueFor(engine, message.inReplyTo),
    words,
  ]
    .filter(Boolean)
    .join("\n");
  const { strayTo, automatic } = message;
  const reason = isInDoubt ? "unproven_sender" : (strayTo || automatic) && "automatic_mail";
  return {
    text,
    quote,
    attachments,
    handoff:
      reason && agentMayReturn(state)
        ? handoffEvents(state, reason, strayTo ? whyStray(strayTo) : WHY[reason])
        : [],
  };
}

/** The newest comes first. */
function latestMessages({ journal }: Engine): EventOf<"message.created">[] {
  const found: EventOf<"message.created">[] = [];
  let chars = 0;
  const newest = journal.state.counts.messages;
  for (let n = newest; n > Math.max(0, newest - HISTORY_MESSAGES) && chars < HISTORY_CHARS; n--) {
    const event = journal.log.find(`m${n}`);
    if (event?.type !== "message.created") continue;
    found.push(event);
    chars += event.text.length + (event.quote?.length ?? 0);
  }
  return found;
}

function historyIn(messages: EventOf<"message.created">[]): Earlier[] {
  return messages.map((message) => ({ text: asShown(message), isOurs: message.author !== "customer" }));
}

/** A message as its reader saw it, which is how it comes back in a quote. */
function asShown(message: EventOf<"message.created">): string {
  const isAsWritten = message.author === "customer" || message.fromChannel;
  return isAsWritten ? message.text + (message.quote ?? "") : plainOf(readWithSources(message));
}

function cueFor(engine: Engine, id: string): string {
  const answered = messageWithId(engine, id);
  if (!answered) return "[In reply to a message that this case does not hold]";
  const files = answered.attachments?.map(({ name }) => name).join(", ") ?? "";
  return `[In reply to the quoted words ${JSON.stringify(clip(asShown(answered) || files, CUE_CHARS))}]`;
}
