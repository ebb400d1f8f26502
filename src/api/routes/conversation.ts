import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { numberInChat } from "../../core/chat-id.ts";
import type { Env } from "../../core/env.ts";
import { MAX_ATTACHMENTS_PER_MESSAGE } from "../../core/limits.ts";
import type { CaseEvent, EventOf, Logged } from "../../log/events.ts";
import { EVENT_TYPES } from "../../log/events.ts";
import { caseToWriteIn } from "../../services/chats.ts";
import { isPerson } from "../auth.ts";
import { messageText, name, optional, seen, wait } from "../fields.ts";
import { KEY_HEADER } from "../idempotency.ts";
import { check } from "../input.ts";
import { logPaging, pageOf, seq } from "../paging.ts";
import { presentEvent, presentMessage, visibleTypes } from "../present.ts";
import { json, route, wantsStream } from "../route.ts";
import * as shapes from "../shapes.ts";
import { streamEvents } from "../stream.ts";

const eventType = z.enum(Object.keys(EVENT_TYPES) as CaseEvent["type"][]);

const types = z
  .string()
  .transform((list) => list.split(",").map((type) => type.trim()))
  .pipe(z.array(eventType).max(eventType.options.length))
  .optional()
  .openapi({ description: `Separated by commas: ${eventType.options.join(", ")}.` });

const resumption = z.object({ "Last-Event-ID": seq.optional() });

async function logPage(
  env: Env,
  caseId: string,
  { cursor = 0, limit, types }: { cursor?: number; limit: number; types?: CaseEvent["type"][] },
): Promise<shapes.Page<Logged>> {
  const { items, more } = await caseById(env, caseId).events({ afterSeq: cursor, limit, types });
  return { items, nextCursor: more ? String(items.at(-1)?.seq ?? cursor) : null };
}

export const conversationRoutes = [
  route({
    method: "post",
    path: "/v1/cases/{id}/messages",
    access: "case",
    summary: "Send a message",
    description:
      "From a member of the team it is staff's reply, and takes the case over. Otherwise it is from the customer.",
    query: z.object({ wait, seen }),
    body: z
      .object({
        text: optional(messageText),
        attachments: optional(z.array(name).max(MAX_ATTACHMENTS_PER_MESSAGE)),
      })
      .refine(({ text, attachments }) => text?.trim() || attachments?.length, {
        path: ["text"],
        error: "A message needs text or an attachment",
      }),
    example: { text: "It is order 4417." },
    returns: shapes.settled,
    responses: { 202: json("Stored. This is the answer without `wait`.", shapes.accepted) },
    async handle({ c, env, caller, params, query, body: { text = "", attachments }, once }) {
      const idempotencyKey = caller.role === "customer" ? c.req.header(KEY_HEADER) : undefined;
      const from = isPerson(caller)
        ? { author: "staff" as const, name: caller.name, seen: query.seen }
        : { author: "customer" as const, idempotencyKey };
      // A message that opens its chat's next case is posted twice below, so there it always needs a key.
      const key = once ?? (numberInChat(params.id) > 0 ? { key: crypto.randomUUID() } : undefined);
      const message = { ...from, text, attachments, once: key };
      const caseId = isPerson(caller) ? params.id : await caseToWriteIn(env, params.id, key, message);
      const { seq, ref } = await caseById(env, caseId).post(message);
      const moved = caseId === params.id ? {} : { caseId };
      if (query.wait === undefined) return c.json({ seq, ref, ...moved }, 202);
      return { ...(await caseById(env, caseId).settled(seq, query.wait * 1_000)), ...moved };
    },
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}/messages",
    access: "case",
    summary: "Read the conversation, oldest first",
    query: z.object(logPaging),
    returns: pageOf(shapes.message),
    async handle({ env, params, query }) {
      const page = await logPage(env, params.id, { ...query, types: ["message.created"] });
      return { ...page, items: (page.items as EventOf<"message.created">[]).map(presentMessage) };
    },
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}/events",
    access: "case",
    summary: "Read or follow the log",
    description:
      "`Accept: text/event-stream` gives a live stream, which resumes after `Last-Event-ID` or `cursor`. " +
      "A customer gets only messages, changes of status and their rating.",
    query: z.object({
      types,
      withCase: z.stringbool().optional().openapi({
        description: "For staff, a stream then follows each run of events with the case as it now is.",
      }),
      ...logPaging,
    }),
    responses: {
      200: {
        description: "OK",
        content: {
          "application/json": { schema: pageOf(shapes.event) },
          "text/event-stream": { schema: z.string() },
        },
      },
    },
    async handle(call) {
      const { c, env, caller, params, query } = call;
      const resumed = check(resumption, { "Last-Event-ID": c.req.header("Last-Event-ID") || undefined });
      const cursor = resumed["Last-Event-ID"] ?? query.cursor ?? 0;
      const types = visibleTypes(caller, query.types);
      const withCase = query.withCase === true && caller.role !== "customer";
      if (wantsStream(c)) return streamEvents(call, { afterSeq: cursor, types, withCase });
      const page = await logPage(env, params.id, { cursor, limit: query.limit, types });
      return { ...page, items: page.items.map((event) => presentEvent(caller, params.id, event)) };
    },
  }),
];
