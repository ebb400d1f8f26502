import type * as api from "../api/shapes.ts";
import type { Stats } from "../api/stats.ts";
import type { Guard, RuleScope, Until } from "../core/rule.ts";
import { advance, type Conversation, NO_CONVERSATION } from "./conversation.ts";
import { type FollowOptions, follow, type StreamEvent } from "./follow.ts";
import { type ClientOptions, Http, type RequestOptions } from "./http.ts";
import { DraftKeys, isAboutContent, patienceMs } from "./sending.ts";

type Paging = { cursor?: string; limit?: number };
type RuleFilter = Paging & { scope?: RuleScope; inForce?: boolean };
type Sending = Pick<RequestOptions, "idempotencyKey" | "signal"> & { files?: Iterable<Blob> };

/** The `seq` of the last event that a member of staff has read. If there is news since, the action is a 409. */
type Seen = { seen?: number };

export interface CaseFilter extends Paging {
  search?: string;
  needsPerson?: boolean;
  withApprovals?: boolean;
  customerId?: string;
  assignee?: string;
  status?: api.Status;
  since?: string;
  until?: string;
  /** The name of a count in `stats`, such as "reasons.draft". */
  figure?: string;
  /** The `search` of a gap in the help centre. */
  gap?: string;
  order?: "activity";
}

export interface RuleDraft {
  text: string;
  /** The only part of the rule that a reply may repeat. */
  tellCustomer?: string | null;
  /** Leave it out for a rule in plain words. Null makes the rule guidance, which holds no write. */
  guard?: Guard | null;
  scope?: RuleScope;
  until?: Until | null;
  expiresAt?: string | null;
}

export type RuleChange = Partial<Omit<RuleDraft, "scope">> & { confirm?: true; version?: number };

export type ArticleDraft = Pick<api.Article, "title" | "body"> &
  Partial<Pick<api.Article, "url" | "audience" | "file">> & {
    /** The `version` that you read, or "none" for a new article. If another is stored, the answer is a 409. */
    ifVersion?: string;
  };

/** What to try before it is saved. */
export interface Unsaved {
  article?: Omit<ArticleDraft, "ifVersion" | "file"> & { id: string };
  guidance?: Pick<RuleDraft, "text" | "tellCustomer" | "scope">;
}

export function createClient(options: ClientOptions): Client {
  return new Client(options);
}

/** A customer's token can use `session` and `case`. The rest needs a supervisor's. */
export class Client {
  readonly #http: Http;
  readonly #drafts = new DraftKeys();

  constructor(options: ClientOptions) {
    this.#http = new Http(options);
  }

  /** Any route, with this client's token, retries and idempotency keys. */
  request<Answer>(method: string, path: string, options?: RequestOptions): Promise<Answer> {
    return this.#http.json(method, path, options);
  }

  case(id: string): CaseClient {
    return new CaseClient(this.#http, id, this.#drafts);
  }

  session(): Promise<api.Session> {
    return this.request("GET", "/v1/session");
  }

  desk(): Promise<api.Desk> {
    return this.request("GET", "/v1/desk");
  }

  changeDesk(body: Partial<Pick<api.Desk, "mode" | "hours">>): Promise<api.Desk> {
    return this.request("PATCH", "/v1/desk", { body });
  }

  addStaff(body: Pick<api.Person, "name" | "role">): Promise<api.AddedPerson> {
    return this.request("POST", "/v1/staff", { body });
  }

  removeStaff(name: string): Promise<api.Person> {
    return this.request("DELETE", `/v1/staff/${encodeURIComponent(name)}`);
  }

  cases(query?: CaseFilter): Promise<api.Page<api.ListedCase>> {
    return this.request("GET", "/v1/cases", { query: { ...query } });
  }

  stats(query?: { since?: string; until?: string; timeZone?: string }): Promise<Stats> {
    return this.request("GET", "/v1/stats", { query });
  }

  approvals(query?: Paging & { caseId?: string }): Promise<api.Page<api.Approval>> {
    return this.request("GET", "/v1/approvals", { query });
  }

  decide(
    id: string,
    decision: api.Decided["decision"],
    more?: { reason?: string; text?: string; input?: api.Approval["input"]; seenSeq?: number },
  ): Promise<api.Decided> {
    return this.request("POST", `/v1/approvals/${encodeURIComponent(id)}`, { body: { decision, ...more } });
  }

  currentFacts(id: string): Promise<{ facts: api.Approval["facts"] | null }> {
    return this.request("GET", `/v1/approvals/${encodeURIComponent(id)}/facts`);
  }

  rules(query?: RuleFilter & { caseId?: string; customerId?: string }): Promise<api.Page<api.Rule>> {
    return this.request("GET", "/v1/rules", { query });
  }

  rule(id: string): Promise<api.AuditedRule> {
    return this.request("GET", `/v1/rules/${encodeURIComponent(id)}`);
  }

  placeRule(
    body: RuleDraft & { caseId?: string; customerId?: string },
    options?: Pick<RequestOptions, "idempotencyKey">,
  ): Promise<api.Rule> {
    return this.request("POST", "/v1/rules", { ...options, body });
  }

  editRule(id: string, body: RuleChange): Promise<api.Rule> {
    return this.request("PATCH", `/v1/rules/${encodeURIComponent(id)}`, { body });
  }

  releaseRule(id: string, version?: number): Promise<api.Rule> {
    return this.request("DELETE", `/v1/rules/${encodeURIComponent(id)}`, { query: { version } });
  }

  articles(query?: Paging & { search?: string; audience?: api.Article["audience"] }): Promise<api.Articles> {
    return this.request("GET", "/v1/articles", { query });
  }

  article(id: string): Promise<api.Article> {
    return this.request("GET", `/v1/articles/${encodeURIComponent(id)}`);
  }

  putArticle(id: string, body: ArticleDraft): Promise<api.Article> {
    return this.request("PUT", `/v1/articles/${encodeURIComponent(id)}`, { body });
  }

  deleteArticle(id: string, ifVersion?: string): Promise<api.ListedArticle> {
    return this.request("DELETE", `/v1/articles/${encodeURIComponent(id)}`, { query: { ifVersion } });
  }

  articleVersions(id: string, query?: Paging): Promise<api.ArticleVersions> {
    return this.request("GET", `/v1/articles/${encodeURIComponent(id)}/versions`, { query });
  }

  /** Today's answer to a question, and the answer with what is unsaved. `caseId` asks it as that case's customer. */
  trial(body: Unsaved & { question: string; caseId?: string }): Promise<api.Trial> {
    return this.request("POST", "/v1/trials", { body });
  }

  articleGaps(query?: { since?: string; until?: string; limit?: number }): Promise<api.Page<api.ArticleGap>> {
    return this.request("GET", "/v1/article-gaps", { query });
  }

  markGap(search: string, done = true, articleId?: string): Promise<{ search: string; done: boolean }> {
    return this.request("POST", "/v1/article-gaps", { body: { search, done, articleId } });
  }

  suggestions(query?: { limit?: number }): Promise<api.Page<api.Suggestion>> {
    return this.request("GET", "/v1/suggestions", { query });
  }

  /** `edits` take the place of what was suggested. */
  decideSuggestion(
    id: string,
    decision: "publish" | "dismiss",
    edits?: Partial<Omit<ArticleDraft, "file">> & { articleId?: string },
  ): Promise<{ id: string; articleId: string | null }> {
    return this.request("POST", `/v1/suggestions/${encodeURIComponent(id)}`, {
      body: { decision, ...edits },
    });
  }

  dismissRules(ids: string[]): Promise<{ dismissed: string[] }> {
    return this.request("POST", "/v1/rules/dismiss", { body: { ids } });
  }

  agent(): Promise<api.AgentSettings> {
    return this.request("GET", "/v1/agent");
  }

  tools(query?: { withReads?: boolean }): Promise<api.Page<api.WriteTool>> {
    return this.request("GET", "/v1/tools", { query });
  }
}

export class CaseClient {
  readonly #http: Http;
  readonly #path: string;
  readonly #drafts: DraftKeys;

  constructor(http: Http, id: string, drafts: DraftKeys) {
    this.#http = http;
    this.#drafts = drafts;
    this.#path = `/v1/cases/${encodeURIComponent(id)}`;
  }

  /** Calls `draw` with the whole conversation at each change, until the returned function is called. */
  watch(draw: (conversation: Conversation) => void): () => void {
    const stop = new AbortController();
    let conversation = NO_CONVERSATION;
    const run = async (): Promise<void> => {
      const types: FollowOptions["types"] = [
        "message.created",
        "status.changed",
        "case.rated",
        "case.redacted",
      ];
      for await (const event of this.follow({ types, rewinds: true, signal: stop.signal })) {
        conversation = advance(conversation, event);
        // The history is drawn once, when it is all here.
        if (conversation.connection !== "connecting" || event.type === "disconnected") draw(conversation);
      }
    };
    run().catch((error) => draw({ ...conversation, draft: "", connection: "ended", error }));
    return () => stop.abort();
  }

  follow(options: FollowOptions = {}): AsyncGenerator<StreamEvent> {
    return follow(this.#http, `${this.#path}/events`, options);
  }

  /**
   * Resolves once the message and its files are stored. The reply comes through `watch`. Sending the same
   * text and files again after a failure stores them once, even if the first attempt did arrive.
   */
  send(
    text: string,
    { files = [], idempotencyKey, signal, seen }: Sending & Seen = {},
  ): Promise<api.Accepted> {
    const chosen = Array.from(files);
    const deliver = async (key: string): Promise<api.Accepted> => {
      const attachments: string[] = [];
      // One at a time, so that on a weak connection each file has all of it and some of them finish.
      for (const [index, file] of chosen.entries())
        attachments.push((await this.upload(file, { signal, idempotencyKey: `${key}/${index}` })).ref);
      const body = { text, attachments };
      return this.#post("/messages", {
        body,
        query: { seen },
        idempotencyKey: key,
        signal,
        timeoutMs: patienceMs(text.length),
      });
    };
    return idempotencyKey ? deliver(idempotencyKey) : this.#drafts.send(this.#path, text, chosen, deliver);
  }

  async upload(file: Blob & { name?: string }, options?: Omit<Sending, "files">): Promise<api.Attachment> {
    const request = { ...options, body: file, query: { name: file.name }, timeoutMs: patienceMs(file.size) };
    try {
      return await this.#post("/attachments", request);
    } catch (error) {
      if (isAboutContent(error)) {
        error.file = file;
        if (file.name) error.message = `${file.name}: ${error.message}`;
      }
      throw error;
    }
  }

  /** Fetches a file to pass to `URL.createObjectURL`, because an image tag cannot send a token. */
  async download(ref: string, options?: Pick<RequestOptions, "signal">): Promise<Blob> {
    const path = `${this.#path}/attachments/${encodeURIComponent(ref)}`;
    return (await this.#http.send("GET", path, options)).blob();
  }

  /** The customer's opinion of the case, from 1 to 5. A later rating replaces an earlier one. */
  rate(score: number, comment?: string): Promise<api.Rating> {
    return this.#post("/rating", { body: { score, comment }, timeoutMs: patienceMs(0) });
  }

  messages(query?: Paging): Promise<api.Page<api.Message>> {
    return this.#get("/messages", query);
  }

  // The methods below need a staff credential.

  view(): Promise<api.Case> {
    return this.#get("");
  }

  window(step?: number): Promise<api.CaseWindow> {
    return this.#get("/window", { at: step });
  }

  notes(): Promise<api.Page<api.Note>> {
    return this.#get("/notes");
  }

  result(ref: string, query?: { cursor?: string; search?: string; query?: string }): Promise<api.ResultPage> {
    return this.#get(`/results/${encodeURIComponent(ref)}`, query);
  }

  rules(query?: RuleFilter): Promise<api.Page<api.Rule>> {
    return this.#get("/rules", query);
  }

  placeRule(body: RuleDraft): Promise<api.Rule> {
    return this.#post("/rules", { body });
  }

  /** It needs the service key. */
  update(body: { text?: string; data?: unknown }): Promise<api.Accepted> {
    return this.#post("/updates", { body });
  }

  cancelFollowUp(ref: string): Promise<api.Case> {
    return this.#http.json("DELETE", `${this.#path}/follow-ups/${encodeURIComponent(ref)}`);
  }

  compact(): Promise<api.Compaction> {
    return this.#post("/compact");
  }

  /** Takes those words, or that message or file, out of every store for good. It needs a supervisor. */
  redact(body: { text: string } | { ref: string }): Promise<api.Redacted> {
    return this.#post("/redactions", { body });
  }

  handOff(reason?: string, query?: Seen): Promise<api.Case> {
    return this.#post("/handoff", { body: { reason }, query });
  }

  assign(assignee: string | null, query?: Seen): Promise<api.Case> {
    return this.#post("/assign", { body: { assignee }, query });
  }

  setMode(mode: api.Case["mode"]): Promise<api.Case> {
    return this.#post("/mode", { body: { mode } });
  }

  resume(query?: Seen): Promise<api.Case> {
    return this.#post("/resume", { query });
  }

  close(query?: Seen): Promise<api.Case> {
    return this.#post("/close", { query });
  }

  #get<Answer>(path: string, query?: RequestOptions["query"]): Promise<Answer> {
    return this.#http.json("GET", this.#path + path, { query });
  }

  #post<Answer>(path: string, options?: RequestOptions): Promise<Answer> {
    return this.#http.json("POST", this.#path + path, options);
  }
}
