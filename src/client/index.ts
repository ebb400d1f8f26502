// `caseboard/client`: the REST API and the customer's chat, for browsers and Node.
export type {
  Accepted,
  AddedPerson,
  AgentSettings,
  Approval,
  Article,
  ArticleGap,
  ArticleVersion,
  ArticleVersions,
  Attachment,
  AuditedRule,
  Case,
  CaseEvent,
  CaseWindow,
  Compaction,
  Decided,
  Desk,
  ListedArticle,
  ListedCase,
  Message,
  Note,
  Overview,
  Page,
  Person,
  Rating,
  ResultPage,
  Rule,
  Session,
  Settled,
  Source,
  Status,
  Suggestion,
  ToolField,
  Trial,
  TrialAnswer,
  WriteTool,
} from "../api/shapes.ts";
export type { Stats, Totals } from "../api/stats.ts";
export type { Guard, Until } from "../core/rule.ts";
export * from "./client.ts";
export { advance, type Conversation, NO_CONVERSATION } from "./conversation.ts";
export type { StreamEvent } from "./follow.ts";
export type { ClientOptions } from "./http.ts";
export { CaseboardError, ConnectionError } from "./http.ts";
export { type ChatMessage, type ChatState, watchChat } from "./watch-chat.ts";
