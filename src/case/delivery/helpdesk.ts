// What goes to the case's own channel: replies, notes for staff, and changes of hands.

import { clip } from "../../core/text.ts";
import type { Conversation, Delivery, Outgoing, Outlet } from "../../define/channel.ts";
import { STANDARD_CHANNEL } from "../../define/channel.ts";
import type { ToolEnv } from "../../define/tool.ts";
import type { ChannelLink, EventOf, Logged } from "../../log/events.ts";
import { OUTBOUND } from "../../log/events.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Engine } from "../engine.ts";
import { approvalNote } from "./approval-note.ts";
import type { Destination, Parcel } from "./destinations.ts";
import { deliveryOf, mayStillSay } from "./destinations.ts";

/** Zendesk takes 64 KB in a comment, and a character may take four bytes. */
const MAX_POSTED_NOTE_CHARS = 15_000;

export const helpdesk: Destination = {
  name: "outbox.helpdesk",
  types: OUTBOUND.filter((type) => type !== "case.closed"),
  isInUse: ({ journal: { state } }) => state.channel !== undefined && state.channel.name !== STANDARD_CHANNEL,
  label: (engine) => linkOf(engine).name,

  parcels(engine, event) {
    const isHandedOff = (): boolean => engine.journal.state.status === "handed_off";
    switch (event.type) {
      case "message.created":
        if (event.author !== "customer") return event.fromChannel ? [] : [reply(engine, event)];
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
          engine.journal.state.approvals.some(({ id }) => id === event.approval.id);
        return [posting(engine, event, "note", approvalNote(engine, event.approval), isPending)];
      }
      case "case.handed_off": {
        if (event.by?.via === "channel") return [];
        const note = `Handed off: ${engine.journal.state.caseId}\n\n${event.brief}`;
        return [
          posting(engine, event, "note", note, () => true),
          change(engine, (channel, to) => channel.assign?.("person", to), isHandedOff),
        ];
      }
      case "case.resumed": {
        const isWanted = (): boolean => event.by.via !== "channel" && !engine.journal.state.handoff;
        return [change(engine, (channel, to) => channel.assign?.("agent", to), isWanted)];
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

function received(receipt: Response | Delivery): Delivery {
  return "outcome" in receipt ? receipt : deliveryOf(receipt, (status) => status < 500);
}

function conversation(engine: Engine, signal: AbortSignal): Conversation {
  return { conversationId: linkOf(engine).conversationId, signal };
}

function reply(engine: Engine, message: EventOf<"message.created">): Parcel {
  let isTaken = false;
  return {
    ...posting(
      engine,
      message,
      "reply",
      message.text,
      () => !isTaken && mayStillSay(engine.journal.state, message),
    ),
    async checkHands(signal) {
      if (message.author !== "agent") return;
      const channel = findChannel(engine);
      isTaken = (await channel.heldByPerson?.(conversation(engine, signal))) ?? false;
      if (isTaken)
        handOff(engine, "staff", "A person has the conversation in the helpdesk.", {
          via: "channel",
          name: channel.name,
        });
    },
  };
}

function posting(
  engine: Engine,
  event: Logged,
  type: Outgoing["type"],
  words: string,
  isWanted: () => boolean,
): Parcel {
  const text = type === "note" ? clip(words, MAX_POSTED_NOTE_CHARS) : words;
  const message: Outgoing = { id: `${engine.journal.state.caseId}_${event.seq}`, type, text, at: event.at };
  return {
    isReply: type === "reply",
    isRepeatable: type === "note",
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
