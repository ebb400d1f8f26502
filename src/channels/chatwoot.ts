import { tryDecodeURIComponent } from "hono/utils/url";
import { z } from "zod";
import { MINUTE_MS } from "../core/limits.ts";
import type { Channel, Conversation, Incoming, IncomingChange, IncomingMessage } from "../define/channel.ts";
import { id, maybe, time, words } from "./fields.ts";
import {
  answerOf,
  type HelpdeskOptions,
  helpdeskSettings,
  isCopyOf,
  isSigned,
  setting,
  settingsOf,
  withoutPlaceholders,
} from "./helpdesk.ts";

export interface ChatwootOptions extends HelpdeskOptions {
  /** The number after `/app/accounts/` in the dashboard's address. */
  accountId: string | number;
  /** The agent bot's access token. */
  token: string;
  /** A user's access token, used only to check whether a reply arrived. A bot's token cannot read messages. */
  readToken?: string;
}

const TOLERANCE_MS = 5 * MINUTE_MS;
const STATUS_EVENTS = ["conversation_status_changed", "conversation_opened", "conversation_resolved"];
const CHANGES: Record<string, IncomingChange["type"]> = { pending: "given_back", resolved: "resolved" };

const settings = helpdeskSettings.extend({ accountId: id, token: setting, readToken: maybe(setting) });
const flag = maybe(z.boolean());
const person = z.object({
  id: maybe(id),
  name: words,
  email: words,
  phone_number: words,
  identifier: maybe(id),
});
const envelope = z.object({ event: z.string(), account: maybe(z.object({ id })) });

const conversation = z.object({
  id,
  status: z.string(),
  updated_at: time,
  meta: maybe(z.object({ sender: maybe(person), hmac_verified: flag })),
  additional_attributes: maybe(z.object({ mail_subject: words })),
});

const message = z.object({
  id,
  message_type: z.enum(["incoming", "outgoing", "activity", "template"]),
  private: flag,
  content: words,
  created_at: time,
  sender: maybe(person.extend({ type: words })),
  conversation,
  attachments: maybe(z.array(z.object({ data_url: words, file_type: words }))),
  additional_attributes: maybe(z.object({ campaign_id: maybe(id) })),
  content_attributes: maybe(
    z.object({
      automation_rule_id: maybe(id),
      external_echo: flag,
      email: maybe(z.object({ auto_reply: flag, html_content: maybe(z.object({ full: words })) })),
    }),
  ),
});

const history = z.object({
  payload: z.array(z.object({ content: words, message_type: z.int(), private: flag, created_at: time })),
});
const OUTGOING = 1;

/** A Chatwoot agent bot. The agent has a conversation while its status is `pending`. */
export function chatwoot(options: ChatwootOptions): Channel {
  const { url, secret, accountId, token, readToken, fileOrigins } = settingsOf("chatwoot", settings, options);

  const call = (to: Conversation, path: string, as: string, body?: object): Promise<Response> =>
    fetch(
      `${url}/api/v1/accounts/${accountId}/conversations/${encodeURIComponent(to.conversationId)}${path}`,
      {
        method: body ? "POST" : "GET",
        headers: { api_access_token: as, "content-type": "application/json" },
        body: body && JSON.stringify(body),
        redirect: "manual",
        signal: to.signal,
      },
    );

  // Always name the `status`. Without it the call toggles the state, so a retry would undo it.
  const setStatus = (to: Conversation, status: string): Promise<Response> =>
    call(to, "/toggle_status", token, { status });

  const readingBack = (as: string): Partial<Channel> => ({
    async arrived(sent, to) {
      const { payload } = await answerOf(history, await call(to, "/messages", as));
      return payload.some(
        (posted) =>
          posted.message_type === OUTGOING &&
          isCopyOf(sent, { text: posted.content, at: posted.created_at, isNote: posted.private === true }),
      );
    },
    heldByPerson: async (to) => (await answerOf(conversation, await call(to, "", as))).status !== "pending",
  });

  return {
    name: options.name ?? "chatwoot",
    account: accountId,
    fileOrigins: [url, ...fileOrigins],
    customer: options.customer,
    isRule: options.isRule,
    verify(body, headers) {
      const timestamp = headers.get("x-chatwoot-timestamp");
      const signature = headers.get("x-chatwoot-signature")?.replace(/^sha256=/, "") ?? "";
      const isFresh = Math.abs(Date.now() - Number(timestamp) * 1_000) <= TOLERANCE_MS;
      return isFresh && isSigned(secret, `${timestamp}.`, body, () => Uint8Array.fromHex(signature));
    },
    read(payload) {
      const { event, account } = envelope.parse(payload);
      // A bot can serve several accounts. A reply to another account's event would reach the wrong customer.
      if (account && account.id !== accountId) return [];
      if (event === "message_created") return readMessage(message.parse(payload));
      if (!STATUS_EVENTS.includes(event)) return [];
      const changed = conversation.parse(payload);
      return [
        { type: CHANGES[changed.status] ?? "taken", conversationId: changed.id, at: changed.updated_at },
      ];
    },
    send: ({ type, text }, to) =>
      call(to, "/messages", token, {
        content: withoutPlaceholders(text),
        message_type: "outgoing",
        private: type === "note",
      }),
    assign: (holder, to) => setStatus(to, holder === "agent" ? "pending" : "open"),
    keepWithPeople: (to) => setStatus(to, "open"),
    ...(readToken ? readingBack(readToken) : {}),
  };
}

function readMessage(posted: z.output<typeof message>): Incoming[] {
  const type = typeOf(posted);
  if (!type) return [];
  const { meta, status, additional_attributes } = posted.conversation;
  const contact = meta?.sender ?? (type === "customer" ? posted.sender : undefined);
  return [
    {
      type,
      id: posted.id,
      conversationId: posted.conversation.id,
      subject: additional_attributes?.mail_subject,
      at: posted.created_at,
      holder: status === "pending" ? "agent" : "person",
      authorId: posted.sender?.id,
      name: posted.sender?.name,
      text: posted.content,
      html: posted.content_attributes?.email?.html_content?.full,
      files: posted.attachments?.map(({ data_url, file_type }) => ({
        name: fileNameIn(data_url) || (file_type ?? "file"),
        url: data_url,
      })),
      contact: contact?.id
        ? {
            id: contact.id,
            name: contact.name,
            email: contact.email,
            phone: contact.phone_number,
            identifier: contact.identifier,
            verified: meta?.hmac_verified === true,
          }
        : undefined,
    },
  ];
}

/** Chatwoot gives an attachment no name, so the last part of its link is used. */
function fileNameIn(link = ""): string {
  return tryDecodeURIComponent(URL.parse(link)?.pathname.split("/").at(-1) ?? "");
}

function typeOf(posted: z.output<typeof message>): IncomingMessage["type"] | undefined {
  const { automation_rule_id, external_echo, email } = posted.content_attributes ?? {};
  if (posted.message_type === "incoming") return posted.private || email?.auto_reply ? undefined : "customer";
  // A campaign's greeting goes out under a person's name.
  const isAutomatic = automation_rule_id ?? posted.additional_attributes?.campaign_id;
  // An external echo is a person answering from the WhatsApp or Instagram app.
  const isByPerson = posted.sender?.type === "user" || external_echo;
  if (posted.message_type !== "outgoing" || isAutomatic || !isByPerson) return undefined;
  return posted.private ? "note" : "reply";
}
