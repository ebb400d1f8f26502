// What each event of a case becomes on its way out. outbox.ts does the sending.
import { Webhook } from "standardwebhooks";
import { publicApprovalId } from "../../core/approval-id.ts";
import { clip } from "../../core/text.ts";
import { type Channel, type Conversation, type Outgoing, STANDARD_CHANNEL } from "../../define/channel.ts";
import type { ToolEnv } from "../../define/tool.ts";
import {
  type Approval,
  type CaseEvent,
  type ChannelLink,
  type EventOf,
  type Logged,
  OUTBOUND,
} from "../../log/events.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Desk } from "../journal.ts";

/** Zendesk takes 64 KB in a comment, and a character may take four bytes. */
const MAX_POSTED_NOTE_CHARS = 15_000;

/** One request to make. */
export interface Parcel {
  /** It is the only way that these words reach the customer. */
  isReply: boolean;
  /** Sending it twice does no harm. */
  isRepeatable: boolean;
  /** Asked again just before sending. */
  isWanted(): boolean;
  send(signal: AbortSignal): Promise<Response>;
  /** Undefined when there is no way to tell. */
  arrived?(signal: AbortSignal): Promise<boolean | undefined>;
  /** Learns of a takeover whose webhook has not come yet. */
  checkHands?(signal: AbortSignal): Promise<void>;
}

export interface Destination {
  /** Of its job and its cursor. */
  name: string;
  types: CaseEvent["type"][];
  isInUse(desk: Desk): boolean;
  label(desk: Desk): string;
  /** Always the same list for one event, since the cursor counts in it. */
  parcels(desk: Desk, event: Logged): Parcel[];
  isFinal(status: number): boolean;
}

export const helpdesk: Destination = {
  name: "outbox.helpdesk",
  types: OUTBOUND.filter((type) => type !== "case.closed"),
  isInUse: ({ state }) => state.channel !== undefined && state.channel.name !== STANDARD_CHANNEL,
  label: (desk) => linkOf(desk).name,
  isFinal: (status) => status < 500,

  parcels(desk, event) {
    const isHandedOff = (): boolean => desk.state.status === "handed_off";
    switch (event.type) {
      case "message.created":
        if (event.author !== "customer") return event.fromChannel ? [] : [reply(desk, event)];
        return [
          change(
            desk,
            (channel, to) => channel.keepWithPeople?.(to),
            () => isHandedOff() && (desk.state.handoff?.seq ?? 0) < event.seq,
          ),
        ];
      case "approval.requested":
      case "write.unknown": {
        const isPending = (): boolean => desk.state.approvals.some(({ id }) => id === event.approval.id);
        return [posting(desk, event, "note", approvalNote(desk, event.approval), isPending)];
      }
      case "case.handed_off": {
        if (cameFromHelpdesk(desk, event)) return [];
        const note = `Handed off: ${desk.state.caseId}\n\n${event.brief}`;
        return [
          posting(desk, event, "note", note, () => true),
          change(desk, (channel, to) => channel.assign?.("person", to), isHandedOff),
        ];
      }
      case "case.resumed": {
        const isWanted = (): boolean => event.by !== linkOf(desk).name && !desk.state.handoff;
        return [change(desk, (channel, to) => channel.assign?.("agent", to), isWanted)];
      }
      default:
        return [];
    }
  },
};

function linkOf({ state }: Desk): ChannelLink {
  return state.channel as ChannelLink;
}

function findChannel(desk: Desk): Channel {
  const { name } = linkOf(desk);
  const channel = desk.agent.channels?.(desk.world.env as ToolEnv).find((each) => each.name === name);
  if (!channel) throw new Error(`The agent has no channel called ${name}.`);
  return channel;
}

function conversation(desk: Desk, signal: AbortSignal): Conversation {
  return { conversationId: linkOf(desk).conversationId, signal };
}

/** A person's reply is logged straight after the handoff that it causes. */
function cameFromHelpdesk(desk: Desk, handoff: EventOf<"case.handed_off">): boolean {
  const [next] = desk.log.page(handoff.seq, 1).items;
  const isReplyThere =
    next?.type === "message.created" && next.author === "staff" && next.fromChannel === true;
  return handoff.by === linkOf(desk).name || isReplyThere;
}

/** Once a person has taken over, only the line that tells the customer so still goes out. */
function mayStillSay({ state, agent }: Desk, message: EventOf<"message.created">): boolean {
  if (message.author !== "agent" || message.seq > state.takenOverSeq) return true;
  return message.text === agent.handoffMessage && state.lastMessage?.ref === message.ref;
}

function reply(desk: Desk, message: EventOf<"message.created">): Parcel {
  let isTaken = false;
  return {
    ...posting(desk, message, "reply", message.text, () => !isTaken && mayStillSay(desk, message)),
    async checkHands(signal) {
      if (message.author !== "agent") return;
      const channel = findChannel(desk);
      isTaken = (await channel.heldByPerson?.(conversation(desk, signal))) ?? false;
      if (isTaken) handOff(desk, "staff", "A person has the conversation in the helpdesk.", channel.name);
    },
  };
}

function posting(
  desk: Desk,
  event: Logged,
  type: Outgoing["type"],
  words: string,
  isWanted: () => boolean,
): Parcel {
  const text = type === "note" ? clip(words, MAX_POSTED_NOTE_CHARS) : words;
  const message: Outgoing = { id: `${desk.state.caseId}_${event.seq}`, type, text, at: event.at };
  return {
    isReply: type === "reply",
    isRepeatable: type === "note",
    isWanted,
    send: (signal) => findChannel(desk).send(message, conversation(desk, signal)),
    arrived: async (signal) => findChannel(desk).arrived?.(message, conversation(desk, signal)),
  };
}

function change(
  desk: Desk,
  make: (channel: Channel, to: Conversation) => Promise<Response> | undefined,
  isWanted: () => boolean,
): Parcel {
  return {
    isReply: false,
    isRepeatable: true,
    isWanted,
    send: async (signal) => make(findChannel(desk), conversation(desk, signal)) ?? new Response(),
  };
}

function approvalNote({ state }: Desk, { id, kind, tool, input, reason }: Approval): string {
  const call = `${tool} ${clip(JSON.stringify(input), 2_000)}`;
  return [
    kind === "approval"
      ? `The agent asks for approval to run ${call}`
      : `Check whether this happened: ${call}`,
    `Why: ${reason}`,
    `Decide it in the Caseboard console, as ${publicApprovalId(state.caseId, id)}. A note here decides nothing.`,
  ].join("\n\n");
}

export const webhook: Destination = {
  name: "outbox.webhook",
  types: OUTBOUND.filter((type) => type !== "case.resumed"),
  isInUse: ({ world: { env } }) => Boolean(env.WEBHOOK_URL && env.WEBHOOK_SECRET),
  label: () => "WEBHOOK_URL",
  // The specification has a sender retry everything else.
  isFinal: (status) => status === 410,

  parcels(desk, event) {
    const isItsChannel = desk.state.channel?.name === STANDARD_CHANNEL;
    const message = isItsChannel && event.type === "message.created" ? event : undefined;
    if (message?.fromChannel) return [];
    // The receiver may close the ticket on hearing this, and the ticket is a person's.
    if (event.type === "case.closed" && event.withPerson && desk.state.channel) return [];
    return [
      {
        isReply: message !== undefined && message.author !== "customer",
        // The receiver knows a repeat by its webhook-id.
        isRepeatable: true,
        isWanted: () => !message || mayStillSay(desk, message),
        send: (signal) => postEvent(desk, event, signal),
      },
    ];
  },
};

function postEvent({ state, world }: Desk, event: Logged, signal: AbortSignal): Promise<Response> {
  const { WEBHOOK_URL = "", WEBHOOK_SECRET = "" } = world.env;
  const { caseId, customerId = null, channel } = state;
  const { type, seq, at } = event;
  const about = {
    caseId,
    seq,
    customerId,
    channel: channel?.name ?? null,
    conversationId: channel?.conversationId ?? null,
  };
  const data = { source: "caseboard", ...about, ...detailsOf(caseId, event) };
  const body = JSON.stringify({ type, timestamp: new Date(at).toISOString(), data });
  const id = `${caseId}_${seq}`;
  // The receiver compares this with its own clock, so it is the real time.
  const now = new Date();
  return fetch(WEBHOOK_URL, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1_000)),
      "webhook-signature": new Webhook(WEBHOOK_SECRET).sign(id, now, body),
    },
    body,
    redirect: "manual",
    signal,
  });
}

function detailsOf(caseId: string, event: Logged): object {
  switch (event.type) {
    case "message.created": {
      const { ref, author, name, text } = event;
      const attachments = event.attachments?.map(({ ref, name, mediaType, bytes }) => ({
        ref,
        name,
        mediaType,
        bytes,
      }));
      return { ref, author, name, text, attachments };
    }
    case "approval.requested":
    case "write.unknown": {
      const { id, tool, input, facts, reason, expiresAt } = event.approval;
      const expiry = expiresAt === null ? null : new Date(expiresAt).toISOString();
      return {
        approval: { id: publicApprovalId(caseId, id), tool, input, facts, reason, expiresAt: expiry },
      };
    }
    case "case.handed_off":
      return { reason: event.reason, detail: event.detail, by: event.by, brief: event.brief };
    case "case.closed":
      return { by: event.by };
    default:
      return {};
  }
}
