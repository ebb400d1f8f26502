import { z } from "zod";
import type { Channel, Conversation, Holder } from "../define/channel.ts";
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
import { type ClientCredentials, clientCredentials, type TokenProvider, zendeskApi } from "./zendesk-api.ts";
import { holderOf, isFinished, readZendeskEvent } from "./zendesk-events.ts";

export interface ZendeskOptions extends HelpdeskOptions {
  /** The Zendesk user that the agent writes as. No person may share it: its comments are ignored. */
  userId: string | number;
  oauth: ClientCredentials | TokenProvider;
  /** The group that gets a ticket on handoff. By default it stays in the one it has. */
  handoffGroupId?: string | number;
}

const numericId = id.pipe(z.string().regex(/^\d+$/, "Expected a number"));
const settings = helpdeskSettings.extend({ userId: numericId, handoffGroupId: maybe(numericId) });
const credentials = z.object({ clientId: setting, clientSecret: setting });

const shown = z.object({
  ticket: z.object({ status: z.string(), assignee_id: maybe(id), updated_at: z.string() }),
});
const history = z.object({
  comments: z.array(z.object({ author_id: id, body: words, public: z.boolean(), created_at: time })),
});

/** Zendesk Support tickets. The agent has a ticket until it is handed off or assigned to someone else. */
export function zendesk(options: ZendeskOptions): Channel {
  const { url, secret, userId, handoffGroupId, fileOrigins } = settingsOf("zendesk", settings, options);
  const { oauth } = options;
  const api = zendeskApi(
    url,
    typeof oauth === "function"
      ? oauth
      : clientCredentials(url, settingsOf("zendesk oauth", credentials, oauth)),
  );
  const call = (to: Conversation, path: string, ticket?: object): Promise<Response> =>
    api(`tickets/${encodeURIComponent(to.conversationId)}${path}`, to.signal, ticket && { ticket });

  async function ticketOf(
    to: Conversation,
  ): Promise<{ holder?: Holder; status: string; updated_at: string }> {
    const { ticket } = await answerOf(shown, await call(to, ".json"));
    return { ...ticket, holder: holderOf(ticket.assignee_id, userId) };
  }

  async function release(to: Conversation, from: (Holder | undefined)[]): Promise<Response> {
    const { holder, status, updated_at } = await ticketOf(to);
    if (!from.includes(holder) || isFinished(status)) return new Response();
    return call(to, ".json", {
      status: "open",
      assignee_id: null,
      group_id: handoffGroupId && Number(handoffGroupId),
      // If a person takes the ticket in between, the answer is 409 and they keep it.
      safe_update: true,
      updated_stamp: updated_at,
    });
  }

  return {
    name: options.name ?? "zendesk",
    account: new URL(url).host,
    // Zendesk does not retry a 500.
    retryStatus: 409,
    fileOrigins: [url, ...fileOrigins],
    customer: options.customer,
    isRule: options.isRule,
    verify(body, headers) {
      const timestamp = headers.get("x-zendesk-webhook-signature-timestamp") ?? "";
      const signature = headers.get("x-zendesk-webhook-signature") ?? "";
      return isSigned(secret, timestamp, body, () => Uint8Array.fromBase64(signature));
    },
    read: (payload) => readZendeskEvent(payload, userId),
    send: ({ type, text }, to) =>
      call(to, ".json", {
        comment: { body: withoutPlaceholders(text), public: type === "reply", author_id: Number(userId) },
      }),
    async arrived(sent, to) {
      const { comments } = await answerOf(history, await call(to, "/comments.json?sort_order=desc"));
      return comments.some(
        (posted) =>
          posted.author_id === userId &&
          isCopyOf(sent, { text: posted.body, at: posted.created_at, isNote: !posted.public }),
      );
    },
    heldByPerson: async (to) => (await ticketOf(to)).holder === "person",
    assign: (holder, to) =>
      holder === "agent"
        ? call(to, ".json", { assignee_id: Number(userId) })
        : release(to, ["agent", undefined]),
    // An unassigned ticket is left alone: people may have moved it to another group since.
    keepWithPeople: (to) => release(to, ["agent"]),
  };
}
