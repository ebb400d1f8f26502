export type {
  Channel,
  Contact,
  Conversation,
  CustomerLookup,
  Holder,
  Incoming,
  IncomingChange,
  IncomingMessage,
  NoteFilter,
  Outgoing,
} from "../define/channel.ts";
export { type ChatwootOptions, chatwoot } from "./chatwoot.ts";
export { type EmailChannel, type EmailOptions, email } from "./email/channel.ts";
export { type ZendeskOptions, zendesk } from "./zendesk.ts";
export type { ClientCredentials, TokenProvider } from "./zendesk-api.ts";
