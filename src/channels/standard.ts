import { Webhook, WebhookVerificationError } from "standardwebhooks";
import { z } from "zod";
import { Rejection } from "../core/errors.ts";
import { metadata } from "../core/metadata.ts";
import type { WebhookInlet } from "../define/channel.ts";
import { type Incoming, type IncomingUpdate, STANDARD_CHANNEL } from "../define/channel.ts";
import { respelt } from "../text/spelling.ts";
import { id, maybe, words } from "./fields.ts";
import { plainText } from "./text.ts";

const envelope = z.object({
  type: z.string(),
  data: maybe(z.looseObject({})),
});

export const standardEvent = z.object({
  type: z.enum(["message.created", "note.created"]),
  data: z.object({
    conversationId: id,
    customerId: maybe(id),
    messageId: maybe(id),
    author: maybe(z.enum(["customer", "staff"])),
    name: words,
    subject: words,
    metadata: maybe(metadata),
    text: words,
    html: words,
    attachments: maybe(z.array(z.object({ name: words }))),
  }),
});

export const standardUpdate = z.object({
  type: z.literal("update.created"),
  data: z.object({
    caseId: maybe(id),
    conversationId: maybe(id),
    messageId: maybe(id),
    text: words,
    data: z.unknown().optional(),
  }),
});

export function standard(secret: string): WebhookInlet {
  const webhook = new Webhook(secret);
  return {
    name: STANDARD_CHANNEL,
    verify(body, headers) {
      try {
        webhook.verify(body, Object.fromEntries(headers), { jsonParse: false });
        return true;
      } catch (error) {
        if (error instanceof WebhookVerificationError) return false;
        throw error;
      }
    },
    read,
  };
}

function read(payload: unknown, headers: Headers): (Incoming | IncomingUpdate)[] {
  const { type, data: marks } = envelope.parse(payload);
  if (type === "update.created") {
    const { messageId, ...update } = standardUpdate.parse(payload).data;
    return [{ ...update, type: "update", id: messageId ?? `delivery ${headers.get("webhook-id")}` }];
  }
  // One secret signs both directions, so an event of ours that is sent back verifies.
  const isOurs = marks?.source === "caseboard" || marks?.author === "agent";
  if (isOurs || !standardEvent.shape.type.safeParse(type).success) return [];

  // Here a null only means that the field is left out.
  const [fault] = respelt(["conversationId", "customerId"], {
    conversationId: null,
    customerId: null,
    ...marks,
  });
  if (fault) throw new Rejection(422, `${fault.detail}.`, `data.${fault.field}`);
  const { messageId, author, attachments, ...data } = standardEvent.parse(payload).data;
  const text = plainText(data);
  if (
    !text &&
    !attachments?.length &&
    !(data.subject?.trim() && type === "message.created" && author !== "staff")
  ) {
    throw new Rejection(422, "A message needs text, html or attachments.", "data.text");
  }
  return [
    {
      ...data,
      type: type === "note.created" ? "note" : author === "staff" ? "reply" : "customer",
      id: messageId ?? `delivery ${headers.get("webhook-id")}`,
      text,
      html: undefined,
      files: attachments?.map(({ name }) => ({ name: name ?? "file" })),
    },
  ];
}
