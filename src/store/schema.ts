import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Claim, ClaimState } from "../core/claim.ts";
import type { Hours } from "../core/hours.ts";
import type { Guard, Proposal, Rule, RuleScope, Until } from "../core/rule.ts";
import type { Person } from "../define/staff.ts";
import type { Status } from "../log/events.ts";
import type { Figures } from "../log/figures.ts";
import type { HandoffKind, HandoffReason } from "../log/handoffs.ts";

/** An index of the cases, written when a status changes. The truth is in each case's log. */
export const cases = sqliteTable(
  "cases",
  {
    id: text().primaryKey(),
    customerId: text("customer_id"),
    status: text().$type<Status>().notNull(),
    /** The subject, or else the start of the opening message. */
    subject: text(),
    /** What the customer's channel calls them. */
    customerName: text("customer_name"),
    /** The name of the channel. It is null for a case that came through the API. */
    channel: text(),
    handoffReason: text("handoff_reason").$type<HandoffReason>(),
    handoffKind: text("handoff_kind").$type<HandoffKind>(),
    pendingApprovals: integer("pending_approvals").notNull(),
    dollars: real().notNull(),
    createdAt: integer("created_at").notNull(),
    updatedAt: integer("updated_at").notNull(),
    /** When the case next expects its alarm. The sweep wakes those that are well past it. */
    wakeAt: integer("wake_at"),
    /** Since when the case has needed a person. It is null while it needs none. */
    waitingSince: integer("waiting_since"),
    assignee: text(),
    /** The assignee's name as `nameKey` spells it. */
    assigneeKey: text("assignee_key"),
    /** Stands for the case in `case_words`. */
    searchKey: integer("search_key"),
    /** The `SPELLING` of the case's words. The sweep wakes those that are behind, and each is indexed again. */
    spelling: integer().notNull().default(1),
    /** What the case adds to the statistics, as JSON. It is null until a case from an earlier release is woken. */
    figures: text(),
    /** How far the case's log had come when the row was written. */
    seq: integer().notNull().default(0),
  },
  (table) => [
    index("cases_by_time").on(table.createdAt, table.id),
    index("cases_by_status").on(table.status, table.createdAt, table.id),
    index("cases_by_customer").on(table.customerId, table.createdAt, table.id),
    index("cases_with_approvals").on(table.createdAt, table.id).where(sql`pending_approvals > 0`),
    index("cases_by_wake").on(table.wakeAt).where(sql`wake_at is not null`),
    index("cases_by_activity").on(table.status, table.updatedAt, table.id),
    index("cases_by_wait").on(table.waitingSince, table.id).where(sql`waiting_since is not null`),
    index("uncounted_cases").on(table.createdAt).where(sql`figures is null`),
    index("cases_by_spelling").on(table.spelling, table.createdAt),
    index("cases_by_assignee").on(table.assigneeKey).where(sql`assignee_key is not null`),
  ],
);

/** The search index. Its migration makes it WITHOUT ROWID, which drizzle cannot say, to store each row once less. */
export const caseWords = sqliteTable(
  "case_words",
  {
    word: text().notNull(),
    /** The case's own, so that each word's cases are stored in order of time. */
    createdAt: integer("created_at").notNull(),
    searchKey: integer("search_key").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.word, table.createdAt, table.searchKey] }),
    index("case_words_by_case").on(table.searchKey),
  ],
);

/** The sums of the figures of the cases that opened in each hour. `hour` is the time at which it starts. */
export const hourlyFigures = sqliteTable("hourly_figures", {
  hour: integer().primaryKey(),
  figures: text({ mode: "json" }).$type<Figures>().notNull(),
});

/** The part of those sums that is from cases which retention has erased, and so follows from no log. */
export const retiredFigures = sqliteTable("retired_figures", {
  hour: integer().primaryKey(),
  figures: text({ mode: "json" }).$type<Figures>().notNull(),
});

/** Everyone on the team who has been given a token. */
export const people = sqliteTable("people", {
  /** The name as `nameKey` spells it. */
  key: text().primaryKey(),
  name: text().notNull(),
  role: text().$type<Person["role"]>().notNull(),
  signedInAt: integer("signed_in_at").notNull(),
  revocations: integer().notNull().default(0),
  revokedAt: integer("revoked_at"),
  revokedBy: text("revoked_by"),
  /** The row outlasts its person's removal, since its count is what keeps their tokens from working. */
  isRemoved: integer("is_removed", { mode: "boolean" }).notNull().default(false),
});

/** What staff have set for the whole desk. It has one row at most. */
export const desk = sqliteTable("desk", {
  id: integer().primaryKey(),
  /** The switch that makes every case a draft, and who last moved it. */
  mode: text().$type<"draft">(),
  modeBy: text("mode_by"),
  modeAt: integer("mode_at"),
  hours: text({ mode: "json" }).$type<Hours>(),
});

export const notes = sqliteTable(
  "notes",
  {
    scope: text().$type<"case" | "customer">().notNull(),
    /** The case's id, or the customer's. */
    owner: text().notNull(),
    key: text().notNull(),
    text: text().notNull(),
    /** The case that wrote it. */
    caseId: text("case_id").notNull(),
    /** A note meant for a customer who is not identified yet. It moves when they are. */
    forCustomer: integer("for_customer", { mode: "boolean" }).notNull(),
    updatedAt: integer("updated_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.scope, table.owner, table.key] }),
    index("notes_by_case").on(table.caseId),
  ],
);

export const rules = sqliteTable(
  "rules",
  {
    id: text().primaryKey(),
    version: integer().notNull(),
    text: text().notNull(),
    tellCustomer: text("tell_customer"),
    author: text().notNull(),
    scope: text().$type<RuleScope>().notNull(),
    caseId: text("case_id"),
    customerId: text("customer_id"),
    guard: text({ mode: "json" }).$type<Guard>(),
    proposal: text({ mode: "json" }).$type<Proposal>(),
    until: text({ mode: "json" }).$type<Until>(),
    createdAt: integer("created_at").notNull(),
    expiresAt: integer("expires_at"),
    releasedAt: integer("released_at"),
    isNote: integer("is_note", { mode: "boolean" }).notNull().default(false),
  },
  (table) => [
    index("rules_by_case").on(table.caseId),
    index("rules_by_customer").on(table.customerId),
    index("rules_by_scope").on(table.scope, table.createdAt, table.id),
    index("rules_by_time").on(table.createdAt, table.id),
    index("standing_rules_by_scope")
      .on(table.scope, table.createdAt, table.id)
      .where(sql`released_at is null`),
    index("standing_rules_by_time").on(table.createdAt, table.id).where(sql`released_at is null`),
    index("rules_awaiting_proposal")
      .on(table.proposal, table.createdAt)
      .where(sql`proposal = '{"state":"pending"}' and released_at is null`),
  ],
);

export const ruleChanges = sqliteTable(
  "rule_changes",
  {
    id: integer().primaryKey({ autoIncrement: true }),
    ruleId: text("rule_id").notNull(),
    action: text()
      .$type<"created" | "proposed" | "confirmed" | "edited" | "released" | "dismissed">()
      .notNull(),
    by: text().notNull(),
    at: integer().notNull(),
    /** The fields that were set. */
    change: text({ mode: "json" }).$type<Partial<Rule>>().notNull(),
  },
  (table) => [index("rule_changes_by_rule").on(table.ruleId)],
);

/** One row for each write that a case has asked for. core/claim.ts explains the fields. */
export const claims = sqliteTable(
  "claims",
  {
    id: text().primaryKey(),
    key: text().notNull(),
    caseId: text("case_id").notNull(),
    customerId: text("customer_id"),
    at: integer().notNull(),
    state: text().$type<ClaimState>().notNull().default("done"),
    seq: integer().notNull().default(0),
    changedAt: integer("changed_at"),
    subject: text(),
    isShared: integer("is_shared", { mode: "boolean" }).notNull().default(false),
    tool: text(),
    values: text("write_values", { mode: "json" }).$type<Claim["values"]>(),
    decided: text({ mode: "json" }).$type<Claim["decided"]>(),
    heldBy: text("held_by", { mode: "json" }).$type<Claim["heldBy"]>(),
  },
  (table) => [
    index("claims_by_case").on(table.caseId, table.key),
    index("claims_by_customer").on(table.customerId, table.key),
    index("shared_claims_by_subject").on(table.subject, table.customerId).where(sql`is_shared`),
    index("claims_by_state").on(table.state, table.at),
  ],
);

/** Customers whose erasure has begun. The sweep finishes what a crash left. */
export const erasures = sqliteTable("erasures", { customerId: text("customer_id").primaryKey() });

/** Kept for a day, for a case whose row reaches the index after its customer's erasure. */
export const erasedCustomers = sqliteTable("erased_customers", {
  /** Of the customer's id. */
  hash: text().primaryKey(),
  at: integer().notNull(),
});

/** The id of each mail that came in or went out, by which an answer to it finds its thread. */
export const mails = sqliteTable(
  "mails",
  {
    /** Of the mail's Message-ID. Anyone can reuse an id, so one hash may have rows in several threads. */
    hash: text().notNull(),
    caseId: text("case_id").notNull(),
    conversationId: text("conversation_id").notNull(),
    /** We sent it. */
    isOurs: integer("is_ours", { mode: "boolean" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.hash, table.caseId] }), index("mails_by_case").on(table.caseId)],
);

/** The day's mail, counted to end loops. It holds only hashes. */
export const mailCounts = sqliteTable(
  "mail_counts",
  { day: integer().notNull(), hash: text().notNull(), fingerprint: text().notNull() },
  (table) => [primaryKey({ columns: [table.day, table.hash, table.fingerprint] })],
);

/** The codes that were asked for in the last day, for their limits. It holds only hashes. */
export const sentCodes = sqliteTable(
  "sent_codes",
  {
    id: text().primaryKey(),
    address: text().notNull(),
    /** Null if nothing was sent. */
    customer: text(),
    at: integer().notNull(),
  },
  (table) => [
    index("sent_codes_by_address").on(table.address, table.at),
    index("sent_codes_by_customer").on(table.customer, table.at),
    index("sent_codes_by_time").on(table.at),
  ],
);

/** The questions for which a case turned to the help centre. They follow from its log. */
export const articleGaps = sqliteTable(
  "article_gaps",
  {
    caseId: text("case_id").notNull(),
    /** The ref of the customer's message. */
    ref: text().notNull(),
    /** The customer's words, and what the agent searched for. A question that was answered keeps neither. */
    question: text().notNull().default(""),
    search: text().notNull(),
    /** Hashes, which are the same for searches, and for questions, that ask for the same thing. */
    topic: text().notNull(),
    questionTopic: text("question_topic"),
    /** The reply cited an article, so this is no gap, and it ends the earlier gaps on its topic. */
    isAnswered: integer("is_answered", { mode: "boolean" }).notNull().default(false),
    at: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.caseId, table.ref] }),
    index("open_gaps_by_time").on(table.at).where(sql`not is_answered`),
    index("answers_by_topic").on(table.topic, table.at).where(sql`is_answered`),
  ],
);

/** What has been spent today. The sweep deletes earlier days. */
export const spending = sqliteTable(
  "spending",
  {
    day: integer().notNull(),
    /** A hash of a customer's id, "anonymous" for all cases without one, or "everyone". */
    payer: text().notNull(),
    dollars: real().notNull(),
    /** When the newest step that it counts was sent. */
    spentAt: integer("spent_at"),
  },
  (table) => [primaryKey({ columns: [table.day, table.payer] })],
);

/** For `/health`. A model's row is deleted when it next replies in any case. */
export const failingModels = sqliteTable("failing_models", {
  model: text().primaryKey(),
  why: text().notNull(),
  at: integer().notNull(),
  expiresAt: integer("expires_at").notNull(),
});

/** One row, which only the keeper writes. If it is older than the keeper remembers, D1 has gone back. */
export const stamp = sqliteTable("stamp", { id: integer().primaryKey(), at: integer().notNull() });

/** Changed rows on their way to the keeper. They wait here, so that an answer which is lost loses none. */
export const uncopied = sqliteTable("uncopied", {
  id: integer().primaryKey(),
  stamp: integer().notNull(),
  /** The table's. */
  name: text().notNull(),
  /** The row's primary key and the row, both as JSON. A row that was deleted has no body. */
  key: text().notNull(),
  body: text(),
});
