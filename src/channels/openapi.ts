import { type RouteConfig, z } from "@hono/zod-openapi";
import { standardEvent, standardUpdate } from "./standard.ts";

interface Contract {
  headers?: string[];
  body?: z.ZodType;
  example?: object;
  retryStatus?: number;
}

function described(
  name: string,
  summary: string,
  { headers = [], body = z.looseObject({}), example = {}, retryStatus = 500 }: Contract,
): RouteConfig {
  const schema = { $ref: "#/components/schemas/Problem" };
  const refusal = (description: string): RouteConfig["responses"][string] => ({
    description,
    content: { "application/problem+json": { schema } },
  });
  return {
    method: "post",
    path: `/webhooks/${name}`,
    operationId: `receive_${name.replace(/\W/g, "")}`,
    tags: ["Webhooks"],
    summary,
    description: "Its sender signs it, so it cannot be tried from this page.",
    security: [],
    request: {
      params: name.startsWith("{") ? z.object({ channel: z.string() }) : undefined,
      headers: z.object(Object.fromEntries(headers.map((header) => [header, z.string()]))),
      body: {
        required: true,
        content: { "application/json": { schema: body, examples: { example: { value: example } } } },
      },
    },
    responses: {
      200: {
        description:
          "Stored, now or before. `caseId` is null for an event that is ignored, or an erased case.",
        content: { "application/json": { schema: z.object({ caseId: z.string().nullable() }) } },
      },
      400: refusal("The body is not JSON in UTF-8."),
      401: refusal("The signature is missing, wrong or too old."),
      404: refusal("The channel is not set up, or an update names a case that does not exist."),
      413: refusal("The body is too large, or nests too deeply."),
      422: refusal("A field is missing or has the wrong type."),
      [retryStatus]: refusal("The event was not stored, and should be sent again."),
    },
  };
}

export const DESCRIPTIONS = [
  described("standard", "Receive a message signed as a Standard Webhook", {
    headers: ["webhook-id", "webhook-timestamp", "webhook-signature"],
    body: z.union([standardEvent, standardUpdate]),
    example: {
      type: "message.created",
      data: {
        conversationId: "1042",
        messageId: "1",
        customerId: "ada",
        author: "customer",
        text: "My lamp arrived broken.",
      },
    },
  }),
  described("chatwoot", "Receive an event for a Chatwoot agent bot", {
    headers: ["x-chatwoot-timestamp", "x-chatwoot-signature"],
  }),
  described("zendesk", "Receive a Zendesk ticket event", {
    headers: ["x-zendesk-webhook-signature-timestamp", "x-zendesk-webhook-signature"],
    retryStatus: 409,
  }),
  described("{channel}", "Receive an event on a channel of your own", {}),
];
