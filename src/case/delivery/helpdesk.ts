// What goes to the case's own channel: replies, notes for staff, and changes of hands.

import { Rejection } from "../../core/errors.ts";
import { isRehearsal } from "../../core/rehearsal.ts";
import { clip } from "../../core/text.ts";
import type { Conversation, Delivery, Outgoing, Outlet } from "../../define/channel.ts";
import { STANDARD_CHANNEL } from "../../define/channel.ts";
import type { ToolEnv } from "../../define/tool.ts";
import type { Attachment } from "../../log/content.ts";
import type { ChannelLink, EventOf, Logged } from "../../log/events.ts";
import { OUTBOUND } from "../../log/events.ts";
import { isFromDraft } from "../../log/mode.ts";
import { type CaseState, cardsIn } from "../../log/state.ts";
import type { Engine } from "../engine.ts";
import { followContact } from "../messages/changes.ts";
import { handOff } from "../people/handoff.ts";
import { approvalNote } from "./approval-note.ts";
import type { Destination, Parcel } from "./destinations.ts";
import { deliveryOf, mayStillSay } from "./destinations.ts";
import { textsFor } from "./reply-form.ts";
import { recordSent } from "./sent.ts";

/** Zendesk takes 64 KB in a comment, and a character may take four bytes. */
const MAX_POSTED_NOTE_CHARS = 15_000;

export const helpdesk: Destination = {
  name: "outbox.helpdesk",
  types: OUTBOUND,
  isInUse: ({ journal: { state } }) =>
    state.channel !== undefined && state.channel.name !== STANDARD_CHANNEL && !isRehearsal(state.caseId),
  label: (engine) => linkOf(engine).name,

  parcels(engine, event) {
    const isHandedOff = (): boolean => engine.journal.state.status === "handed_off";
    switch (event.type) {
      case "message.created":
        if (event.author !== "customer") return event.fromChannel ? [] : replies(engine, event);
        return [
          change(
            engine,
            (channel, to) => channel.keepWithPeople?.(to),
            () => isHandedOff() && (engine.journal.state.handoff?.seq ?? 0) < event.seq,
          ),
        ];
      case "approval.requested":
      case "write.unknown": {
        const isPending = (): boolean =>
          cardsIn(engine.journal.state).some(({ id }) => id === event.approval.id);
        return [note(engine, event, approvalNote(engine, event.approval), isPending)];
      }
      case "staff.alerted":
        return [note(engine, event, event.text, isHandedOff)];
      case "case.handed_off": {
        if (event.by?.via === "channel")
          return [change(engine, (channel, to) => channel.letGo?.(to), isHandedOff)];
        const words = `Handed off: ${engine.journal.state.caseId}\n\n${event.brief}`;
        return [
          note(engine, event, words, () => true),
          change(engine, (channel, to) => channel.assign?.("person", to), isHandedOff),
        ];
      }
      case "case.resumed": {
        // A case whose contact has changed is about to go to a person again.
        const isWanted = (): boolean => {
          const { handoff, conversation } = engine.journal.state;
          return event.by.via !== "channel" && !handoff && !conversation?.otherContactId;
        };
        return [change(engine, (channel, to) => channel.assign?.("agent", to), isWanted)];
      }
      case "case.closed": {
        const by = event.by.via === "api" ? "person" : "agent";
        const isWanted = (): boolean => {
          const { closedAt, mode, lastMessage } = engine.journal.state;
          const wasAnswered = !event.withPerson && mode === "live" && lastMessage?.author === "agent";
          return closedAt === event.at && event.by.via !== "channel" && (by === "person" || wasAnswered);
        };
        return [change(engine, (channel, to) => channel.resolve?.(by, to), isWanted)];
      }
      default:
        return [];
    }
  },
};

function linkOf({ journal }: Engine): ChannelLink {
  const { state } = journal;
  return state.channel as ChannelLink;
}

function findChannel(engine: Engine): Outlet {
  const { platform } = engine;
  const { name } = linkOf(engine);
  const channel = platform
    .agent()
    .channels?.(platform.env as ToolEnv)
    .find((each) => each.name === name);
  if (!channel) throw new Error(`The agent has no channel called ${name}.`);
  return channel;
}

/** Refuses a message from the console whose files would never reach the customer. */
export function refuseUnsendableFiles(engine: Engine, files: Attachment[]): void {
  if (files.length === 0 || !helpdesk.isInUse(engine)) return;
  const { name, maxFileBytes } = findChannel(engine);
  if (maxFileBytes === undefined)
    throw new Rejection(422, `Only text goes to ${name}. Send the file from there.`, "attachments");
  if (files.reduce((sum, { bytes }) => sum + bytes, 0) > maxFileBytes)
    throw new Rejection(
      413,
      `One message through ${name} takes ${maxFileBytes / 1e6} MB of files at most.`,
      "attachments",
    );
}

function received(receipt: Response | Delivery): Delivery {
  return "outcome" in receipt ? receipt : deliveryOf(receipt, (status) => status < 500);
}

function conversation(engine: Engine, signal: AbortSignal): Conversation {
  const { subject, conversation } = engine.journal.state;
  return {
    conversationId: linkOf(engine).conversationId,
    subject,
    replyForm: conversation?.replyForm,
    signal,
  };
}

/** One parcel for each part of the reply. */
function replies(engine: Engine, message: EventOf<"message.created">): Parcel[] {
  const { caseId, conversation: facts } = engine.journal.state;
  return textsFor(message, facts?.replyForm).map((texts, index): Parcel => {
    const id = `${caseId}_${message.seq}${index > 0 ? `_${index + 1}` : ""}`;
    const part: Outgoing = {
      id,
      type: "reply",
      ...texts,
      at: message.at,
      isByPerson: message.author === "staff",
    };
    let isTaken = false;
    return {
      isReply: true,
      isRepeatable: false,
      isWanted: () => !isTaken && mayStillSay(engine.journal.state, message),
      async checkHands(signal) {
        isTaken = message.author === "agent" && (await hasChangedHands(engine, message, signal));
      },
      async send(signal) {
        const files = index === 0 ? await filesOf(engine, message).catch(() => null) : undefined;
        if (files === null) return { outcome: "later", why: "Its files could not be read." };
        const delivery = await sendReply(
          findChannel(engine),
          { ...part, files, awaitsCustomer: awaitsCustomer(engine.journal.state) },
          conversation(engine, signal),
        );
        if (delivery.outcome === "sent" && delivery.id) await recordSent(engine, delivery.id, message.ref);
        return delivery;
      },
      arrived: async (signal) => findChannel(engine).arrived?.(part, conversation(engine, signal)),
    };
  });
}

function awaitsCustomer({ status, mode, followUps }: CaseState): boolean {
  return status === "waiting" && mode === "live" && followUps.length === 0;
}

async function sendReply(channel: Outlet, message: Outgoing, to: Conversation): Promise<Delivery> {
  const receipt = await channel.send(message, to);
  if ("outcome" in receipt || !receipt.ok || !channel.idIn) return received(receipt);
  // The reply went out, whether or not its id can be read.
  return {
    outcome: "sent",
    id: await receipt
      .json()
      .then(channel.idIn)
      .catch(() => undefined),
  };
}

async function filesOf(
  { platform }: Engine,
  { attachments }: EventOf<"message.created">,
): Promise<Outgoing["files"]> {
  const read = async ({
    key,
    name,
    mediaType,
  }: Attachment): Promise<NonNullable<Outgoing["files"]>[number]> => {
    const object = await platform.env.BLOBS.get(key);
    if (!object) throw new Error("The file is gone.");
    return { name, mediaType, bytes: await object.bytes() };
  };
  return attachments && Promise.all(attachments.map(read));
}

/** Asks the helpdesk whether a person has taken the conversation, or it has become another customer's. */
async function hasChangedHands(
  engine: Engine,
  reply: EventOf<"message.created">,
  signal: AbortSignal,
): Promise<boolean> {
  const channel = findChannel(engine);
  const to = conversation(engine, signal);
  const now = await channel.look?.(to);
  // In a draft case a person has chosen to send this.
  const isTaken =
    !isFromDraft(engine.journal.state, reply) &&
    (now?.holder === "person" || (await channel.heldByPerson?.(to)) === true);
  if (isTaken)
    handOff(engine, "staff", "A person has the conversation in the helpdesk.", {
      via: "channel",
      name: channel.name,
    });
  return followContact(engine, now?.contactId) || isTaken;
}

function note(engine: Engine, event: Logged, words: string, isWanted: () => boolean): Parcel {
  const id = `${engine.journal.state.caseId}_${event.seq}`;
  const message: Outgoing = { id, type: "note", text: clip(words, MAX_POSTED_NOTE_CHARS), at: event.at };
  return {
    isReply: false,
    isRepeatable: true,
    isWanted,
    send: async (signal) => received(await findChannel(engine).send(message, conversation(engine, signal))),
    arrived: async (signal) => findChannel(engine).arrived?.(message, conversation(engine, signal)),
  };
}

function change(
  engine: Engine,
  make: (channel: Outlet, to: Conversation) => Promise<Response | Delivery> | undefined,
  isWanted: () => boolean,
): Parcel {
  return {
    isReply: false,
    isRepeatable: true,
    isWanted,
    send: async (signal) =>
      received((await make(findChannel(engine), conversation(engine, signal))) ?? { outcome: "sent" }),
  };
}
