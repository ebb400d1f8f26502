// What the API answers with. The OpenAPI document and the client's types both come from here.

import { z } from "@hono/zod-openapi";
import { WEEKDAYS } from "../core/hours.ts";
import type { Guard, Until } from "../core/rule.ts";
import { isTimeZone } from "../core/time.ts";
import type { CaseEvent as Unlogged } from "../log/events.ts";
import { HANDOFF_KINDS } from "../log/handoffs.ts";
import { DEBT_KINDS, type Debt } from "../log/owed.ts";
import { guardSchema, untilSchema } from "../rules/schema.ts";

const time = z.iso.datetime();
const fields = z.record(z.string(), z.unknown());
// Without these annotations, the built .d.ts would import index.ts, and a browser project would need the Workers types.
const guard: z.ZodType<Guard, Guard> = guardSchema;
const until: z.ZodType<Until, Until> = untilSchema;

export const status = z
  .enum(["working", "waiting", "needs_approval", "handed_off", "closed"])
  .openapi("Status");
export const scope = z.enum(["case", "customer", "all"]);
export const decision = z.enum(["approve", "deny", "happened", "did_not_happen"]);

export const token = z.object({ token: z.string(), expiresAt: time });

export const session = z
  .object({
    role: z.enum(["service", "supervisor", "staff", "customer"]),
    name: z.string().optional(),
    caseId: z.string().optional(),
    expiresAt: time.nullable(),
    scripted: z
      .boolean()
      .optional()
      .openapi({ description: "For staff: whether the local simulator plays the model." }),
  })
  .openapi("Session");

export const person = z
  .object({
    name: z.string(),
    role: z.enum(["supervisor", "staff"]),
    signedInAt: time.openapi({ description: "When they were last given a token." }),
    revokedAt: time.nullable(),
    revokedBy: z.string().nullable(),
  })
  .openapi("Person");

export const addedPerson = person.pick({ name: true, role: true }).extend({ link: z.url() });

const movedTo = z
  .string()
  .optional()
  .openapi({ description: "The chat's later case that it went to, if this one was closed." });

export const settled = z.object({
  caseId: movedTo,
  status,
  reply: z.string().nullable().openapi({ description: "The agent's last reply since the message, if any." }),
});

export const openedCase = token.extend({ id: z.string(), status, reply: settled.shape.reply.optional() });

export const mode = z.enum(["live", "draft"]);

const shift = z
  .string()
  .regex(
    /^([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)$/,
    'Expected a shift, such as "09:00-17:00"',
  );

const hours = z
  .strictObject({
    timeZone: z.string().refine(isTimeZone, "Expected a time zone, such as Europe/Berlin"),
    week: z
      .partialRecord(z.enum(WEEKDAYS), z.array(shift).max(6))
      .refine(
        (week) => Object.values(week).flat().length > 0,
        "Needs a shift. For no opening hours, send null",
      )
      .openapi({
        description: 'Each day\'s shifts, such as "09:00-17:00". "22:00-06:00" runs into the next day.',
      }),
    closedOn: z
      .array(z.iso.date())
      .max(400)
      .optional()
      .openapi({ description: "Dates on which no shift starts." }),
  })
  .describe(
    "When the team is in. The agent knows when a person is next in, and only these hours count against a card.",
  );

export const desk = z
  .object({
    mode: z.literal("draft").nullable().openapi({ description: "While it is `draft`, every case is one." }),
    modeBy: z.string().nullable(),
    modeAt: time.nullable(),
    hours: hours.nullable(),
    opensAt: time.nullable().openapi({ description: "When a person is next in. Null while someone is." }),
  })
  .openapi("Desk");

export const customerCase = z.object({ id: z.string(), status }).openapi("CustomerCase");

export const rating = z
  .object({ score: z.int().min(1).max(5), comment: z.string().optional() })
  .openapi("Rating");

const caseBasics = {
  id: z.string(),
  status,
  customerId: z.string().nullable(),
  customerName: z
    .string()
    .nullable()
    .openapi({ description: "As their channel gives it. It proves nothing." }),
  subject: z.string().nullable(),
  pendingApprovals: z.int(),
  assignee: z.string().nullable(),
  waitingSince: time.nullable().openapi({ description: "Since when it has needed a person, if it does." }),
  createdAt: time,
  updatedAt: time,
};

const handoffKind = z
  .enum(HANDOFF_KINDS)
  .openapi({ description: "What the agent said of a handoff that it asked for." });

export const listedCase = z
  .object({
    ...caseBasics,
    channel: z.string().nullable(),
    handoffReason: z.string().nullable(),
    handoffKind: handoffKind.nullable(),
    dollars: z.number(),
    matched: z.array(z.string()).optional().openapi({ description: "The words of `search` that it holds." }),
    missing: z.array(z.string()).optional().openapi({ description: "The words of `search` that it lacks." }),
  })
  .openapi("ListedCase");

export const staffCase = z
  .object({
    ...caseBasics,
    metadata: fields,
    channel: z.object({ name: z.string(), conversationId: z.string() }).nullable(),
    mode,
    draftedBy: z.enum(["desk", "deploy"]).nullable().openapi({
      description: "The desk's switch, or a deploy of draft mode, makes it a draft whatever its own mode is.",
    }),
    lastSeq: z.int(),
    steps: z.int(),
    compactions: z.int(),
    rating: rating.nullable(),
    usage: z.object({
      inputTokens: z.int(),
      cacheReadTokens: z.int(),
      cacheWriteTokens: z.int(),
      outputTokens: z.int(),
      dollars: z.number(),
    }),
    handoff: z
      .object({ reason: z.string(), kind: handoffKind.optional(), detail: z.string(), brief: z.string() })
      .nullable(),
    owed: z
      .array(z.object({ kind: z.enum(Object.keys(DEBT_KINDS) as Debt["kind"][]), since: time }))
      .openapi({ description: "What the customer is waiting for, oldest first." }),
    followUps: z.array(z.object({ ref: z.string(), at: time, note: z.string() })),
    outage: z
      .object({ since: time, why: z.string(), retryAt: time.nullable() })
      .nullable()
      .openapi({ description: "Set while the model is failing for this case." }),
  })
  .openapi("Case");

export const attachment = z
  .object({ ref: z.string(), name: z.string(), mediaType: z.string(), bytes: z.int() })
  .openapi("Attachment");

export const source = z
  .object({ id: z.string(), title: z.string(), url: z.string().nullable() })
  .openapi("Source", { description: "An article that the agent read and cited." });

export const message = z
  .object({
    seq: z.int(),
    at: time,
    ref: z.string(),
    author: z.enum(["customer", "agent", "staff"]),
    name: z.string().optional(),
    sender: z
      .object({ address: z.string(), replyTo: z.string().optional(), envelope: z.string().optional() })
      .optional()
      .openapi({
        description: "A mail's `From`, with its `Reply-To` and its envelope sender where those differ.",
      }),
    text: z.string(),
    quote: z
      .string()
      .optional()
      .openapi({ description: "What followed `text` in the message: an unchanged copy of earlier ones." }),
    purpose: z
      .string()
      .optional()
      .openapi({ description: "Set on a notice that is not an answer, such as `handoff`." }),
    idempotencyKey: z.string().optional().openapi({ description: "If a customer's token sent it with one." }),
    attachments: z.array(attachment).optional(),
    sources: z.array(source).optional(),
  })
  .openapi("Message");

export const accepted = z.object({ seq: z.int(), ref: z.string(), caseId: movedTo });

export const event = z
  .looseObject({ type: z.string(), seq: z.int(), at: time })
  .openapi("Event", { description: "An entry of the case's log. Its other fields depend on `type`." });

export const approval = z
  .object({
    id: z.string(),
    caseId: z.string(),
    kind: z.enum(["approval", "unknown", "reply"]),
    text: z.string().optional().openapi({ description: "The draft, on a card of kind `reply`." }),
    sources: message.shape.sources,
    ref: z.string(),
    tool: z.string(),
    input: fields,
    facts: fields,
    reason: z.string(),
    rules: z
      .array(
        z.object({
          id: z.string(),
          version: z.int(),
          text: z.string(),
          author: z.string(),
          tellCustomer: z.string().nullish(),
          enforcement: z.enum(["refusal", "approval", "none"]).optional(),
          shopWide: z.literal(true).optional(),
          refuses: z
            .literal(true)
            .optional()
            .openapi({ description: "While it stands, approving is a 409." }),
          restrictsNothing: z.literal(true).optional(),
          total: z
            .object({
              of: z.string().optional(),
              gt: z.number(),
              per: z.enum(["customer", "shop"]),
              hours: z.number(),
              sum: z.number(),
              sumWhenAsked: z.number().optional(),
            })
            .optional()
            .openapi({
              description: "The rule's total. `sum` is what it would come to now, with this call.",
            }),
        }),
      )
      .openapi({ description: "The rules that bear on it, as they are now." }),
    changes: z
      .array(
        z.object({
          field: z.string(),
          of: z.string().optional(),
          from: z.unknown().optional(),
          to: z.unknown().optional(),
        }),
      )
      .openapi({ description: "What has changed since a person approved the card before this one." }),
    history: z
      .array(
        z.object({
          caseId: z.string(),
          state: z.string(),
          tool: z.string(),
          input: fields,
          at: time,
          by: z.string().optional(),
          reason: z.string().optional(),
        }),
      )
      .openapi({
        description:
          "Other writes on its business key: waiting, denied, withdrawn, running, done or unknown.",
      }),
    isIncomplete: z.literal(true).optional().openapi({
      description:
        "The database could not be read, so `rules` may be out of date and `history` may be missing. `reason` still says all that stood in the call's way when the card was raised.",
    }),
    since: z
      .array(z.object({ ref: z.string(), at: time, text: z.string() }))
      .openapi({ description: "The customer's last messages since it was raised." }),
    seq: z.int(),
    requestedAt: time,
    expiresAt: time.nullable(),
  })
  .openapi("Approval");

export const decided = z.object({ id: z.string(), caseId: z.string(), decision, status });

export const rule = z
  .object({
    id: z.string(),
    version: z.int(),
    state: z.enum(["unconfirmed", "enforced", "guidance", "expired", "released"]).openapi({
      description: "While a rule in plain words is `unconfirmed`, every write in its scope needs approval.",
    }),
    text: z.string(),
    tellCustomer: z
      .string()
      .nullable()
      .openapi({ description: "The only part of the rule that a reply may repeat." }),
    author: z.string(),
    scope,
    caseId: z.string().nullable(),
    customerId: z.string().nullable(),
    guard: guard.nullable(),
    until: until.nullable(),
    proposal: z
      .discriminatedUnion("state", [
        z.object({ state: z.literal("pending") }),
        z.object({ state: z.literal("none"), tellCustomer: z.string().optional() }),
        z.object({ state: z.literal("failed"), reason: z.string() }),
        z.object({
          state: z.literal("proposed"),
          guard,
          until: until.optional(),
          tellCustomer: z.string().optional(),
        }),
      ])
      .nullable(),
    tools: z.array(z.string()).openapi({ description: "The writes that its guard or proposal covers." }),
    unreached: z
      .array(z.string())
      .openapi({ description: 'The writes that a guard on "*" cannot hold, for lack of its fields.' }),
    waitingCases: z
      .array(z.string())
      .openapi({ description: "The first 50 cases in which it holds a write." }),
    isNote: z.boolean().openapi({ description: "It came from a private note in a helpdesk." }),
    createdAt: time,
    expiresAt: time.nullable(),
    releasedAt: time.nullable(),
  })
  .openapi("Rule");

export const auditedRule = rule.extend({
  history: z.array(z.object({ action: z.string(), by: z.string(), at: time, change: fields })),
});

const stop = rule.pick({ id: true, version: true, text: true, author: true, createdAt: true }).openapi({
  description: "`author` and `createdAt` say who stopped the writes and when, whoever has reworded it since.",
});

export const overview = z
  .object({
    needsPerson: z.int(),
    mine: z.int().openapi({ description: "The cases that need a person and are assigned to the caller." }),
    approvals: z.int(),
    desk,
    stoppedBy: z.array(stop).openapi({ description: "The rules that refuse every write in the shop." }),
    heldBy: z.array(stop).openapi({
      description: "The other shop-wide rules that are unconfirmed, so that every write needs approval.",
    }),
    stalled: z.int().openapi({
      description:
        "The cases that a failing model sent to people, and that are assigned to nobody. `POST /v1/desk/resume` tries them again.",
    }),
  })
  .openapi("Overview");

const toolField = z.object({
  name: z.string(),
  description: z.string().optional(),
  choices: z.array(z.union([z.string(), z.number(), z.boolean()])).optional(),
});

export const writeTool = z
  .object({
    name: z.string(),
    description: z.string(),
    effect: z.enum(["read", "write"]),
    fields: z.array(z.string()),
    volatileFacts: z.array(z.string()).readonly().optional(),
    details: z.array(toolField).openapi({ description: "What the tool's schema says of each field." }),
  })
  .openapi("WriteTool");

export const window = z
  .object({
    step: z.int().nullable(),
    epoch: z.int(),
    tokens: z.number(),
    byKind: z.object({
      instructions: z.number(),
      toolSchemas: z.number(),
      rules: z.number(),
      brief: z.number(),
      conversation: z.number(),
      toolResults: z.number(),
      articles: z.number().optional(),
    }),
    request: fields.openapi({ description: "The body of the request to the Messages API." }),
  })
  .openapi("Window");

const trigger = z.int().nullable().openapi({ description: "In tokens. Null when it is turned off." });

export const agent = z
  .object({
    model: z.string(),
    helperModel: z.string(),
    window: z.object({ inlineTokens: z.int(), clearTrigger: trigger, compactTrigger: trigger }),
    limits: z.object({
      windowTokens: z.int(),
      dollarsPerCase: z.number(),
      dollarsPerCustomerDay: z.number(),
      dollarsPerAnonymousDay: z.number(),
      dollarsPerDay: z.number().optional(),
    }),
  })
  .openapi("Agent");

export const note = z
  .object({ key: z.string(), text: z.string(), scope: z.enum(["case", "customer"]), updatedAt: time })
  .openapi("Note");

export const resultPage = z.looseObject({ content: z.unknown(), nextCursor: z.string().nullable() });

export const compaction = z.object({
  outcome: z.enum(["compacted", "pending", "failed"]),
  reason: z.string().optional(),
});

export const redacted = z.object({
  events: z.int().openapi({ description: "How many events of the case's log were changed." }),
  blobs: z.int().openapi({ description: "How many stored results and files were changed or deleted." }),
  rows: z.int().openapi({ description: "How many notes, writes and versions of rules were changed." }),
});
export type Redacted = z.infer<typeof redacted>;

export const erased = z.object({ events: z.int(), blobs: z.int(), notes: z.int(), rules: z.int() });

const articleBasics = {
  ...source.shape,
  audience: z.enum(["customer", "staff"]),
  file: z.string().nullable().openapi({ description: "The path that it was synced from, if it was." }),
  version: z
    .string()
    .openapi({ description: "A hash of the title, body, url and audience, for `ifVersion`." }),
  updatedAt: time,
  updatedBy: z.string(),
};

export const article = z.object({ ...articleBasics, body: z.string() }).openapi("Article");

export const listedArticle = z
  .object({ ...articleBasics, snippet: z.string().optional() })
  .openapi("ListedArticle");

export const articleVersion = z
  .object({
    ...articleBasics,
    seq: z.int(),
    action: z.enum(["created", "changed", "deleted", "purged"]),
    body: z.string().nullable().openapi({ description: "Null if this change left no article." }),
  })
  .openapi("ArticleVersion");

export const articleVersions = z.object({
  items: z.array(articleVersion),
  nextCursor: z.string().nullable(),
  syncedFrom: z.string().nullable().openapi({
    description: "The file or page, or `knowledge.search`, that last supplied it, and may replace an edit.",
  }),
});

const trialAnswer = z
  .object({
    text: z.string().nullable().openapi({ description: "What the customer would be sent." }),
    sources: z.array(source),
    read: z.array(z.string()).openapi({ description: "The ids of the articles that the agent read." }),
    write: z.object({ tool: z.string(), input: fields }).nullable().openapi({
      description: "The write that the agent asked for. The trial ended there, before any check.",
    }),
    handoff: z.string().nullable().openapi({ description: "Why the case would go to a person." }),
    isFinished: z
      .boolean()
      .openapi({ description: "False if the agent was still working when time ran out." }),
    dollars: z.number(),
  })
  .openapi("TrialAnswer");

export const trial = z.object({ today: trialAnswer, changed: trialAnswer });

export const articles = z.object({
  items: z.array(listedArticle),
  nextCursor: z.string().nullable(),
  enabled: z.boolean().openapi({ description: "Whether the agent has `knowledge` on." }),
});

export const articleGap = z
  .object({
    search: z
      .string()
      .openapi({ description: "What the agent searched for, or else the question. It names the gap." }),
    question: z.string().openapi({ description: "The words of the last customer who asked." }),
    count: z.int().openapi({ description: "The cases that asked. `GET /v1/cases?gap=` lists them." }),
    lastAt: time,
    caseId: z.string(),
  })
  .openapi("ArticleGap");

export const suggestion = z
  .object({
    id: z.string(),
    from: z.enum(["gap", "draft"]).openapi({ description: "Staff answered a gap, or corrected a draft." }),
    question: z.string(),
    caseIds: z.array(z.string()),
    articleId: z
      .string()
      .nullable()
      .openapi({ description: "The article that it changes. Null for a new one." }),
    ...article.pick({ title: true, url: true, audience: true, version: true }).shape,
    syncedFrom: z
      .string()
      .nullable()
      .openapi({ description: "Where a sync reads it from, and could undo the change." }),
    body: z.string().openapi({ description: "The whole article, as publishing would leave it." }),
    adds: z.string(),
    replaces: z.string().nullable(),
    hasBlanks: z
      .boolean()
      .openapi({ description: "Code put `[…]` for what may be a customer's own, so it needs editing." }),
    isOutdated: z.boolean().openapi({ description: "The words to replace are gone, so it needs editing." }),
    createdAt: time,
  })
  .openapi("Suggestion");

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export type Status = z.infer<typeof status>;
export type Session = z.infer<typeof session>;
export type Desk = z.infer<typeof desk>;
export type AddedPerson = z.infer<typeof addedPerson>;
export type Person = z.infer<typeof person>;
export type Overview = z.infer<typeof overview>;
export type Settled = z.infer<typeof settled>;
export type Case = z.infer<typeof staffCase>;
export type ListedCase = z.infer<typeof listedCase>;
export type Attachment = z.infer<typeof attachment>;
export type Message = z.infer<typeof message>;
export type Source = z.infer<typeof source>;
export type ArticleVersion = z.infer<typeof articleVersion>;
export type ArticleVersions = z.infer<typeof articleVersions>;
export type TrialAnswer = z.infer<typeof trialAnswer>;
export type Trial = z.infer<typeof trial>;
export type Article = z.infer<typeof article>;
export type ListedArticle = z.infer<typeof listedArticle>;
export type Articles = z.infer<typeof articles>;
export type ArticleGap = z.infer<typeof articleGap>;
export type Suggestion = z.infer<typeof suggestion>;
export type Rating = z.infer<typeof rating>;
export type Accepted = z.infer<typeof accepted>;
export type Approval = z.infer<typeof approval>;
export type Decided = z.infer<typeof decided>;
export type Rule = z.infer<typeof rule>;
export type AuditedRule = z.infer<typeof auditedRule>;
export type ToolField = z.infer<typeof toolField>;
export type WriteTool = z.infer<typeof writeTool>;
export type CaseWindow = z.infer<typeof window>;
export type AgentSettings = z.infer<typeof agent>;
export type Note = z.infer<typeof note>;
export type ResultPage = z.infer<typeof resultPage>;
export type Compaction = z.infer<typeof compaction>;

type Presented<Event> = Event extends { type: "message.created" }
  ? Message & { type: "message.created" }
  : Event extends { approval: object }
    ? Omit<Event, "approval"> & { approval: Approval }
    : Event extends
          | { sentAt: number }
          | { expiresAt: number }
          | { dueAt: number }
          | { retryAt: number | null }
      ? {
          [Field in keyof Event]: Field extends `${string}At`
            ? Exclude<Event[Field], number> | string
            : Event[Field];
        }
      : Event extends { type: "case.handed_off" | "case.resumed" | "case.closed" }
        ? Omit<Event, "by"> & { by?: string }
        : Event;

/** A customer is sent only `message.created`, `status.changed`, `case.rated` and `case.redacted`. */
export type CaseEvent = Presented<Unlogged> & { seq: number; at: string };

/** Sent on a stream only. These have no id and are not sent again. */
export type LiveEvent =
  | { type: "ready"; status: Status }
  | { type: "case"; case: Case }
  | { type: "draft"; text: string }
  | { type: "draft.dropped" }
  | { type: "erased" };
