import { z } from "zod";
import { checked } from "../core/errors.ts";
import { MINUTE_MS } from "../core/limits.ts";
import type { Channel, Conversation } from "../define/channel.ts";
import { lettersOf } from "../text/quotes.ts";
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
const installation = z.object({ version: z.string() });
const FIRST_VERSION_THAT_SIGNS = "4.13";

const ABOUT_NOTES = `The customer cannot see that note. To write to them, press "Take over". Caseboard takes a note as an \
instruction, so changes for this customer, such as refunds, now need a person. If it restricts nothing, delete it, and they go on.`;

/** A Chatwoot agent bot. The agent has a conversation while its status is `pending`. */
export function chatwoot(options: ChatwootOptions): Channel {
  const { url, secret, accountId, token, readToken, fileOrigins } = checked(
    settings,
    options,
    "chatwoot options",
  );

  const request = (path: string, as: string, signal: AbortSignal, body?: object): Promise<Response> =>
    fetch(`${url}/api${path}`, {
      method: body ? "POST" : "GET",
      // Chatwoot reads either spelling. It documents the second, which nginx drops by default.
      headers: { "api-access-token": as, api_access_token: as, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      redirect: "manual",
      signal,
    });
  const call = (
    { conversationId, signal }: Conversation,
    path: string,
    as: string,
    body?: object,
  ): Promise<Response> =>
    request(
      `/v1/accounts/${accountId}/conversations/${encodeURIComponent(conversationId)}${path}`,
      as,
      signal,
      body,
    );
  const post = (to: Conversation, text: string, isNote: boolean): Promise<Response> =>
    call(to, "/messages", token, {
      content: withoutPlaceholders(text),
      message_type: "outgoing",
      private: isNote,
    });

  // Always name the `status`. Without it the call toggles the state, so a retry would undo it.
  const setStatus = (to: Conversation, status: string): Promise<Response> =>
    call(to, "/toggle_status", token, { status });

  async function read(to: Conversation): Promise<z.output<typeof conversation> | undefined> {
    const response = await call(to, "", readToken ?? token);
    if (readToken || ![401, 403].includes(response.status)) return answerOf(conversation, response);
    // Older versions do not let a bot read a conversation. Their webhooks are then all that we have.
    await response.body?.cancel();
    return undefined;
  }

  /** An open conversation that is still assigned to the bot is in nobody's list, not even in "Unassigned". */
  async function letGo(to: Conversation): Promise<Response> {
    const now = await read(to);
    const isHidden = now?.status === "open" && now.meta?.assignee_type === "AgentBot";
    return isHidden ? call(to, "/assignments", token, { assignee_id: null }) : new Response();
  }

  async function giveToPeople(to: Conversation): Promise<Response> {
    const opened = await setStatus(to, "open");
    return opened.ok ? letGo(to) : opened;
  }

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
    // Until they take a conversation over, staff can write only notes in it, and may not know that they did.
    async onRule({ holder, conversationId, text }) {
      // If `token` is a person's by mistake, the answer comes back as a note too.
      if (holder !== "agent" || lettersOf(text ?? "") === lettersOf(ABOUT_NOTES)) return;
      await post({ conversationId, signal: AbortSignal.timeout(ANSWER_MS) }, ABOUT_NOTES, true);
    },
    send: ({ type, text }, to) => post(to, text, type === "note"),
    idIn: (answer) => z.object({ id }).parse(answer).id,
    async look(to) {
      const now = await read(to);
      return now ? { holder: holderOf(now.status), contactId: now.meta?.sender?.id } : {};
    },
    assign: (holder, to) => (holder === "agent" ? setStatus(to, "pending") : giveToPeople(to)),
    keepWithPeople: giveToPeople,
    letGo,
    async diagnose({ signal }) {
      const { version } = await answerOf(installation, await request("", token, signal));
      const isUsers = async (as: string): Promise<boolean> => (await request("/v1/profile", as, signal)).ok;
      // Conversations are numbered from 1, so a token that may write is told that there is no such one.
      const { status } = await setStatus({ conversationId: "0", signal }, "pending");
      return [
        version.localeCompare(FIRST_VERSION_THAT_SIGNS, "en", { numeric: true }) < 0 &&
          `This version does not sign a bot's webhooks. Upgrade Chatwoot to ${FIRST_VERSION_THAT_SIGNS} or later.`,
        status === 401 && "token was refused. Check it and accountId, and connect the bot to an inbox.",
        status === 403 && "The account's plan does not allow a bot's token. Chatwoot Cloud needs a paid one.",
        (await isUsers(token)) &&
          "token is a person's, so each reply would look like a takeover. Use the bot's.",
        !!readToken && !(await isUsers(readToken)) && "readToken was refused. Use a person's access token.",
      ].filter((line) => line !== false);
    },
    ...(readToken ? readingBack(readToken) : {}),
  };
}
