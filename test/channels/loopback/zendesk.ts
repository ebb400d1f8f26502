import { createHmac, randomUUID } from "node:crypto";
import { type Answer, Loopback, PHOTO } from "./server.ts";

/** It looks like base64, and is used as text. */
const SECRET = "dGhpc19pc19ub3RfZGVjb2RlZA==";
const PATH = "/api/v2/tickets/731";

export const ADA = { id: "501", name: "Ada", is_staff: false };
export const SAM = { id: "7", name: "Sam", is_staff: true };
export const AGENT = { id: "42", name: "Caseboard", is_staff: true };

type Author = typeof ADA;

/** One ticket of a Zendesk account. Updates through the API come back as events, as they do in the real one. */
export class Zendesk extends Loopback {
  ticket = newTicket();
  comments: { id: number; author_id: number; body: string; public: boolean; created_at: string }[] = [];
  /** The comments on ticket 730, which a test merges into this one. */
  mergedComments: string[] = [];
  /** The HTML of the agent's comments. */
  html: string[] = [];
  /** The one access token that works. */
  token = randomUUID();

  constructor() {
    super();
    this.app.get("/attachments/token/abc/", (c) => c.body(PHOTO));
    this.app.get("/attachments/token/private/", (c) =>
      c.req.header("authorization") === `Bearer ${this.token}`
        ? c.redirect("/storage")
        : c.redirect("/sign-in"),
    );
    this.app.get("/storage", (c) => (c.req.header("authorization") ? c.body(null, 400) : c.body(PHOTO)));
    this.app.post("/oauth/tokens", async (c) => {
      const { grant_type, client_id, client_secret, scope } = await c.req.json();
      const isKnown =
        grant_type === "client_credentials" && client_id === "caseboard" && client_secret === "hush";
      if (!isKnown || !scope) return c.json({ error: "invalid_client" }, 401);
      return c.json({ access_token: this.token, token_type: "bearer", scope });
    });
    this.app.use("/api/*", async (c, next) =>
      c.req.header("authorization") === `Bearer ${this.token}`
        ? next()
        : c.json({ error: "invalid_token" }, 401),
    );
    this.app.get("/api/v2/users/42.json", (c) => c.json({ user: { role: "agent" } }));
    this.app.get("/api/v2/users/501.json", (c) => c.json({ user: { role: "end-user" } }));
    this.app.get("/api/v2/groups/77.json", (c) => c.json({ group: { id: 77 } }));
    this.app.get(`${PATH}.json`, (c) => c.json({ ticket: this.ticket }));
    this.app.get(`${PATH}/comments.json`, (c) => {
      const ordered = c.req.query("sort_order") === "desc" ? this.comments.toReversed() : this.comments;
      return c.json({ comments: ordered.slice(0, 100) });
    });
    this.app.get("/api/v2/tickets/730/comments.json", (c) =>
      c.json({ comments: this.mergedComments.map((body) => ({ author_id: 501, body, public: true })) }),
    );
    this.app.put(`${PATH}.json`, async (c) => {
      const { comment, safe_update, updated_stamp, ...changes } = (await c.req.json()).ticket;
      if (this.ticket.status === "closed") return c.json({ error: "RecordInvalid" }, 422);
      if (safe_update && updated_stamp !== this.ticket.updated_at)
        return c.json({ error: "UpdateConflict" }, 409);
      const { assignee_id } = this.ticket;
      if (changes.status === "solved" && !(changes.assignee_id ?? assignee_id))
        return c.json({ error: "RecordInvalid" }, 422);
      Object.assign(this.ticket, changes, { updated_at: new Date().toISOString() });
      if (comment?.html_body) this.html.push(comment.html_body);
      if (comment) this.deliver(this.comment(AGENT, comment.body, comment.public ?? true));
      if (assignee_id !== this.ticket.assignee_id)
        this.deliver(this.event("agent_assignment_changed", AGENT));
      if (changes.status === "solved") this.deliver(this.event("status_changed", AGENT));
      return c.json({ ticket: this.ticket });
    });
  }

  options(more: object = {}) {
    const oauth = { clientId: "caseboard", clientSecret: "hush" };
    return { url: this.url, secret: SECRET, userId: 42, oauth, handoffGroupId: 77, ...more };
  }

  override reset(): void {
    super.reset();
    this.ticket = newTicket();
    this.comments = [];
    this.mergedComments = [];
    this.html = [];
  }

  event(type: string, actor: Author, event: object = {}, detail: object = {}) {
    const { status, assignee_id } = this.ticket;
    return {
      type: `zen:event-type:ticket.${type}`,
      id: randomUUID(),
      account_id: 1001,
      time: new Date().toISOString().replace("Z", "000000Z"),
      detail: {
        id: "731",
        subject: "Broken lamp",
        description: this.comments[0]?.body,
        status: status.toUpperCase(),
        is_public: true,
        requester_id: String(this.ticket.requester_id),
        submitter_id: ADA.id,
        actor_id: actor.id,
        assignee_id: assignee_id && String(assignee_id),
        via: { channel: "mail" },
        ...detail,
      },
      event,
    };
  }

  /** Stores a comment and gives its event, undelivered. */
  comment(author: Author, body: string, isPublic = true) {
    if (!author.is_staff && ["pending", "solved"].includes(this.ticket.status)) this.ticket.status = "open";
    const id = 9000 + this.comments.length;
    const created_at = new Date().toISOString().replace(/\.\d+/, "");
    this.comments.push({ id, author_id: Number(author.id), body, public: isPublic, created_at });
    return this.event("comment_added", author, {
      comment: { id: String(id), body, is_public: isPublic, author },
    });
  }

  writes(author: Author, body: string, isPublic = true): Promise<Answer> {
    return this.deliver(this.comment(author, body, isPublic));
  }

  assignTo(assignee: Author): Promise<Answer> {
    this.ticket.assignee_id = Number(assignee.id);
    return this.deliver(this.event("agent_assignment_changed", SAM, { current: assignee.id }));
  }

  deliver(event: object, { secret = SECRET } = {}): Promise<Answer> {
    const body = JSON.stringify(event);
    const timestamp = new Date().toISOString();
    return this.post("/webhooks/zendesk", body, {
      "x-zendesk-webhook-invocation-id": randomUUID(),
      "x-zendesk-webhook-signature-timestamp": timestamp,
      "x-zendesk-webhook-signature": createHmac("sha256", secret)
        .update(timestamp + body)
        .digest("base64"),
    });
  }

  replies = () => this.#fromAgent(true);
  notes = () => this.#fromAgent(false);

  #fromAgent(isPublic: boolean) {
    return this.comments
      .filter((each) => each.author_id === 42 && each.public === isPublic)
      .map(({ body }) => body);
  }
}

function newTicket() {
  const unassigned = { assignee_id: null as number | null, group_id: null as number | null };
  return { id: 731, status: "new", requester_id: 501, updated_at: new Date().toISOString(), ...unassigned };
}
