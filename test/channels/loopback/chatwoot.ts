import { createHmac, randomUUID } from "node:crypto";
import { type Answer, Loopback, PHOTO } from "./server.ts";

const SECRET = "the-bots-own-secret";
const TYPES = ["incoming", "outgoing", "activity", "template"];
const CONTACT = { id: 51, name: "Ada", email: null, identifier: null };
const PERSON = { id: 7, name: "Sam", type: "user" };
const BOT = { id: 2, name: "Caseboard", type: "agent_bot" };
const PATH = "/api/v1/accounts/1/conversations/212";

interface Message {
  id: number;
  content: string | null;
  message_type: string;
  private: boolean;
  sender: object | null;
  created_at: string;
}

/** One conversation of a Chatwoot account. Like the real one, it tells the bot of the bot's own doings. */
export class Chatwoot extends Loopback {
  status = "pending";
  messages: Message[] = [];
  contact: object = CONTACT;
  inbox = "Channel::WebWidget";
  /** Before pull request 14655, a bot's token could only write. */
  botMayRead = true;
  /** Since pull request 14875 the bot is the assignee, until it hands off or someone is assigned. */
  isWithBot = true;
  version = "4.16.0";

  constructor() {
    super();
    this.app.get("/files/photo.png", (c) => c.body(PHOTO));
    this.app.get("/files/notes.docx", (c) => c.body("PK\x03\x04\x14\0\0\0"));
    this.app.get("/files/moved.png", (c) => c.redirect(c.req.query("to") ?? ""));
    this.app.get("/api", (c) => c.json({ version: this.version }));
    this.app.use("/api/*", async (c, next) => {
      // It stands behind a default nginx, which drops headers whose names have underscores.
      const token = c.req.header("api-access-token");
      const isForBots = c.req.method === "POST" || (this.botMayRead && c.req.path === PATH);
      const mayCall = token === "user-token" || (token === "bot-token" && isForBots);
      return mayCall ? next() : c.json({ error: "Not authorized" }, 401);
    });
    this.app.get("/api/v1/profile", (c) => c.json(PERSON));
    this.app.post(`${PATH}/assignments`, async (c) => {
      if ("assignee_id" in (await c.req.json())) this.isWithBot = false;
      return c.json(null);
    });
    this.app.get(PATH, (c) => c.json(this.#conversation()));
    this.app.get(`${PATH}/messages`, (c) =>
      c.json({
        payload: this.messages.slice(-20).map((message) => ({
          ...message,
          message_type: TYPES.indexOf(message.message_type),
          created_at: Math.floor(Date.parse(message.created_at) / 1000),
        })),
      }),
    );
    this.app.post(`${PATH}/messages`, async (c) => {
      const posted = await c.req.json();
      if (!posted.content || posted.message_type !== "outgoing") return c.json({ error: "Invalid" }, 422);
      const content = posted.content.replace(/\{\{.*?\}\}/g, "a private field");
      const sender = c.req.header("api-access-token") === "bot-token" ? BOT : PERSON;
      const event = this.message(content, { message_type: "outgoing", private: posted.private, sender });
      this.deliver(event);
      return c.json({ id: event.id });
    });
    this.app.post(`${PATH}/toggle_status`, async (c) => {
      const { status = this.status === "open" ? "resolved" : "open" } = await c.req.json();
      if (status === "open" && this.status === "pending") this.isWithBot = false;
      if (status !== this.status) this.deliver(this.statusChange(status));
      return c.json({ payload: { success: true, current_status: status } });
    });
  }

  options(more: object = {}) {
    return { url: this.url, secret: SECRET, accountId: 1, token: "bot-token", ...more };
  }

  override reset(): void {
    super.reset();
    this.status = "pending";
    this.messages = [];
    this.contact = CONTACT;
    this.inbox = "Channel::WebWidget";
    this.botMayRead = true;
    this.isWithBot = true;
    this.version = "4.16.0";
  }

  /** Stores a message and gives its event, undelivered. */
  message(content: string | null, fields: object = {}) {
    const message = {
      id: 3100 + this.messages.length,
      content,
      message_type: "incoming",
      private: false,
      sender: this.contact,
      created_at: new Date().toISOString(),
      source_id: null,
      content_attributes: {},
      ...fields,
    };
    this.messages.push(message);
    if (message.message_type === "incoming" && this.status === "resolved") this.status = "pending";
    return { event: "message_created", ...message, account: { id: 1 }, conversation: this.#conversation() };
  }

  statusChange(status: string) {
    this.status = status;
    return { event: "conversation_status_changed", ...this.#conversation() };
  }

  /** The event by which Chatwoot says that the bot's latest reply did not reach the customer. */
  failure(external_error: string) {
    const reply = this.messages.findLast((each) => each.sender === BOT && !each.private);
    return {
      event: "message_updated",
      ...reply,
      content_attributes: { external_error },
      conversation: this.#conversation(),
    };
  }

  customerWrites(content: string | null, fields?: object): Promise<Answer> {
    return this.deliver(this.message(content, fields));
  }

  personWrites(content: string, fields?: object): Promise<Answer> {
    return this.deliver(this.message(content, { message_type: "outgoing", sender: PERSON, ...fields }));
  }

  deliver(event: object, { secret = SECRET, at = Date.now() } = {}): Promise<Answer> {
    const body = JSON.stringify(event);
    const timestamp = String(Math.floor(at / 1000));
    return this.post("/webhooks/chatwoot", body, {
      "x-chatwoot-delivery": randomUUID(),
      "x-chatwoot-timestamp": timestamp,
      "x-chatwoot-signature": `sha256=${createHmac("sha256", secret).update(`${timestamp}.${body}`).digest("hex")}`,
    });
  }

  replies = () => this.#fromBot(false);
  notes = () => this.#fromBot(true);

  #fromBot(isPrivate: boolean) {
    return this.messages
      .filter((each) => each.sender === BOT && each.private === isPrivate)
      .map((each) => each.content);
  }

  #conversation() {
    const meta = {
      sender: this.contact,
      assignee_type: this.isWithBot ? "AgentBot" : null,
      hmac_verified: false,
    };
    return {
      id: 212,
      inbox_id: 4,
      channel: this.inbox,
      status: this.status,
      updated_at: Date.now() / 1000,
      meta,
    };
  }
}
