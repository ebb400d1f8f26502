import type { Message, Rating, Status } from "../api/shapes.ts";
import type { StreamEvent } from "./follow.ts";

/** All that a chat box draws. */
export interface Conversation {
  messages: Message[];
  /** The reply being written. It becomes a message or is dropped. */
  draft: string;
  status: Status | undefined;
  /** A person has the case and has written in it. While it is `handed_off` without this, the customer is waiting. */
  withPerson: boolean;
  rating?: Rating;
  /** `ended` is for good: the case was erased, or `error` says why. */
  connection: "connecting" | "live" | "ended";
  error?: Error;
}

export const NO_CONVERSATION: Conversation = {
  messages: [],
  draft: "",
  status: undefined,
  withPerson: false,
  connection: "connecting",
};

export function advance(conversation: Conversation, event: StreamEvent): Conversation {
  switch (event.type) {
    case "message.created": {
      const { type: _, ...message } = event;
      const draft = message.author === "agent" ? "" : conversation.draft;
      const withPerson = message.author === "customer" ? conversation.withPerson : message.author === "staff";
      return { ...conversation, messages: [...conversation.messages, message], draft, withPerson };
    }
    case "status.changed":
      return {
        ...conversation,
        status: event.status,
        draft: event.status === "working" ? conversation.draft : "",
        withPerson: event.status === "handed_off" && conversation.withPerson,
      };
    case "case.rated":
      return { ...conversation, rating: { score: event.score, comment: event.comment } };
    case "draft":
      return { ...conversation, draft: conversation.draft + event.text };
    case "draft.dropped":
      return { ...conversation, draft: "" };
    case "ready":
      return { ...conversation, status: event.status, connection: "live" };
    case "disconnected":
      return { ...conversation, draft: "", connection: "connecting" };
    case "rewound":
      return NO_CONVERSATION;
    case "erased":
      return { ...NO_CONVERSATION, connection: "ended" };
    default:
      return conversation;
  }
}
