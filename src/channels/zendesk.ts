import { z } from "zod";
import { checked } from "../core/errors.ts";
import type { Channel, Conversation, Holder, Outgoing } from "../define/channel.ts";
import { id, maybe, time, words } from "./fields.ts";
import {
  answerOf,
  type HelpdeskOptions,
  helpdeskSettings,
  isCopyOf,
  isSigned,
  setting,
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

/** Where Zendesk's links to attachments redirect. */
const STORAGE = "https://*.zdusercontent.com";
/** Zendesk waits twelve seconds for the answer to a webhook. */
const ANSWER_MS = 9_800;
const READ_MS = 3_000;

const numericId = id.pipe(z.string().regex(/^\d+$/, "Expected a number"));
const settings = helpdeskSettings.extend({ userId: numericId, handoffGroupId: maybe(numericId) });
const credentials = z.object({ clientId: setting, clientSecret: setting, scope: maybe(setting) });

const shown = z.object({
  ticket: z.object({
    status: z.string(),
    assignee_id: maybe(id),
    requester_id: maybe(id),
    updated_at: z.string(),
  }),
});
const member = z.object({ user: z.object({ role: z.string() }) });
const history = z.object({
  comments: z.array(z.object({ author_id: id, body: words, public: z.boolean(), created_at: time })),
});

/** Zendesk Support tickets. The agent has a ticket until it is handed off or assigned to someone else. */
export function zendesk(options: ZendeskOptions): Channel {
  const { url, secret, userId, handoffGroupId, fileOrigins } = checked(settings, options, "zendesk options");
  const { oauth } = options;
  const token =
    typeof oauth === "function"
      ? oauth
      : clientCredentials(url, checked(credentials, oauth, "zendesk oauth options"));
  const api = zendeskApi(url, token);
  const call = (to: Conversation, path: string, ticket?: object): Promise<Response> =>
    api(`tickets/${encodeURIComponent(to.conversationId)}${path}`, to.signal, ticket && { ticket });

  async function ticketOf(to: Conversation): Promise<z.output<typeof shown>["ticket"] & { holder?: Holder }> {
    const { ticket } = await answerOf(shown, await call(to, ".json"));
    return { ...ticket, holder: holderOf(ticket.assignee_id, userId) };
  }

  async function commentsOn(to: Conversation): Promise<z.output<typeof history>["comments"]> {
    return (await answerOf(history, await call(to, "/comments.json?sort_order=desc"))).comments;
  }

  async function textsOn(ticketId: string): Promise<string[]> {
    const comments = await commentsOn({ conversationId: ticketId, signal: AbortSignal.timeout(READ_MS) });
    return comments.map(({ body = "" }) => body);
  }

  async function release(to: Conversation, from: (Holder | undefined)[]): Promise<Response> {
    const { holder, status, updated_at } = await ticketOf(to);
    if (!from.includes(holder) || isFinished(status)) return new Response();
    const group_id = handoffGroupId && Number(handoffGroupId);
    return call(to, ".json", { status: "open", assignee_id: null, group_id, ...unlessChanged(updated_at) });
  }

  return {
    name: options.name ?? "zendesk",
    account: new URL(url).host,
    // Zendesk does not retry a 500.
    retryStatus: 409,
    answerWithinMs: ANSWER_MS,
    fileOrigins: [url, STORAGE, ...fileOrigins],
    // An account can require signing in to download. An expired token is renewed by a call to the API.
    async fileHeaders(link, { signal }): Promise<Record<string, string>> {
      if (link.origin !== new URL(url).origin || !link.pathname.startsWith("/attachments/")) return {};
      await (await api("users/me.json", signal)).body?.cancel();
      return { authorization: `Bearer ${await token({ renew: false, signal })}` };
    },
    customer: options.customer,
    isRule: options.isRule,
    verify(body, headers) {
      const timestamp = headers.get("x-zendesk-webhook-signature-timestamp") ?? "";
      const signature = headers.get("x-zendesk-webhook-signature") ?? "";
      return isSigned(secret, timestamp, body, () => Uint8Array.fromBase64(signature));
    },
    read: (payload) => readZendeskEvent(payload, { userId, textsOn }),
    send: (message, to) =>
      call(to, ".json", {
        comment: { ...bodiesOf(message), public: message.type === "reply", author_id: Number(userId) },
        // Zendesk opens a pending ticket again when its requester writes.
        status: message.awaitsCustomer ? "pending" : undefined,
      }),
    async arrived(sent, to) {
      const comments = await commentsOn(to);
      return comments.some(
        (posted) =>
          posted.author_id === userId &&
          isCopyOf(sent, { text: posted.body, at: posted.created_at, isNote: !posted.public }),
      );
    },
    async look(to) {
      const { holder, requester_id } = await ticketOf(to);
      return { holder, contactId: requester_id };
    },
    assign: (holder, to) =>
      holder === "agent"
        ? call(to, ".json", { assignee_id: Number(userId) })
        : release(to, ["agent", undefined]),
    // An unassigned ticket is left alone: people may have moved it to another group since.
    keepWithPeople: (to) => release(to, ["agent"]),
    async resolve(by, to) {
      const { holder, status, assignee_id = userId, updated_at } = await ticketOf(to);
      const isLeftAsItWas = status === "pending" && holder !== "person";
      if (isFinished(status) || (by === "agent" && !isLeftAsItWas)) return new Response();
      // Zendesk solves no ticket that has no assignee.
      return call(to, ".json", {
        status: "solved",
        assignee_id: Number(assignee_id),
        ...unlessChanged(updated_at),
      });
    },
    async diagnose({ signal }) {
      const user = await api(`users/${userId}.json`, signal);
      if (user.status !== 404 && !user.ok)
        return [`Zendesk answered ${user.status}. Check url, and the OAuth client's scope.`];
      const isAgent = user.ok && (await answerOf(member, user)).user.role !== "end-user";
      const hasGroup = !handoffGroupId || (await api(`groups/${handoffGroupId}.json`, signal)).ok;
      return [
        ...(isAgent
          ? []
          : ["userId is no agent in this account. Use the number in the address of the agent's profile."]),
        ...(hasGroup ? [] : ["handoffGroupId is no group in this account. Admin Center lists the groups."]),
      ];
    },
  };
}

/** If the ticket has changed since it was read, the answer is 409, and the next try reads it again. */
function unlessChanged(readAt: string): object {
  return { safe_update: true, updated_stamp: readAt };
}

/** Zendesk shows `html_body` when there is one. A note has none, and goes as it is. */
function bodiesOf({ text, plain = text, html }: Outgoing): { body: string; html_body?: string } {
  return { body: withoutPlaceholders(plain), html_body: html && withoutPlaceholders(html) };
}
