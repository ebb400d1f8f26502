import { z } from "zod";
import { checked } from "../core/errors.ts";
import { MINUTE_MS } from "../core/limits.ts";
import type { Channel, Conversation } from "../define/channel.ts";
import { conversation, holderOf, readChatwootEvent } from "./chatwoot-events.ts";
import { flag, id, maybe, time, words } from "./fields.ts";
import {
  answerOf,
  type HelpdeskOptions,
  helpdeskSettings,
  isCopyOf,
  isSigned,
  setting,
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
/** Chatwoot waits five seconds, and then takes the conversation from the bot. It does retry a 500. */
const ANSWER_MS = 4_300;

const settings = helpdeskSettings.extend({ accountId: id, token: setting, readToken: maybe(setting) });
const history = z.object({
  payload: z.array(z.object({ content: words, message_type: z.int(), private: flag, created_at: time })),
});
const OUTGOING = 1;

/** A Chatwoot agent bot. The agent has a conversation while its status is `pending`. */
export function chatwoot(options: ChatwootOptions): Channel {
  const { url, secret, accountId, token, readToken, fileOrigins } = checked(
    settings,
    options,
    "chatwoot options",
  );

  const call = (to: Conversation, path: string, as: string, body?: object): Promise<Response> =>
    fetch(
      `${url}/api/v1/accounts/${accountId}/conversations/${encodeURIComponent(to.conversationId)}${path}`,
      {
        method: body ? "POST" : "GET",
        // Chatwoot reads either spelling. It documents the second, which nginx drops by default.
        headers: { "api-access-token": as, api_access_token: as, "content-type": "application/json" },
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
  });

  return {
    name: options.name ?? "chatwoot",
    account: accountId,
    answerWithinMs: ANSWER_MS,
    fileOrigins: [url, ...fileOrigins],
    customer: options.customer,
    isRule: options.isRule,
    verify(body, headers) {
      const timestamp = headers.get("x-chatwoot-timestamp");
      const signature = headers.get("x-chatwoot-signature")?.replace(/^sha256=/, "") ?? "";
      const isFresh = Math.abs(Date.now() - Number(timestamp) * 1_000) <= TOLERANCE_MS;
      return isFresh && isSigned(secret, `${timestamp}.`, body, () => Uint8Array.fromHex(signature));
    },
    read: (payload) => readChatwootEvent(payload, accountId),
    isChat: true,
    send: ({ type, text }, to) =>
      call(to, "/messages", token, {
        content: withoutPlaceholders(text),
        message_type: "outgoing",
        private: type === "note",
      }),
    idIn: (answer) => z.object({ id }).parse(answer).id,
    async look(to) {
      const response = await call(to, "", readToken ?? token);
      // Older versions do not let a bot read a conversation. Their webhooks are then all that we have.
      if (!readToken && [401, 403].includes(response.status)) {
        await response.body?.cancel();
        return {};
      }
      const { status, meta } = await answerOf(conversation, response);
      return { holder: holderOf(status), contactId: meta?.sender?.id };
    },
    assign: (holder, to) => setStatus(to, holder === "agent" ? "pending" : "open"),
    keepWithPeople: (to) => setStatus(to, "open"),
    ...(readToken ? readingBack(readToken) : {}),
  };
}
