import { randomUUID } from "node:crypto";
import { afterEach } from "vitest";
import type { Gate } from "../../../src/kit/testing/index.ts";
import type { PuppetDesk } from "../../support/desk.ts";

export const SUPPORT = "support@shop.example";

interface Letter {
  /** Null leaves a header out. */
  headers?: Record<string, string | null>;
  envelope?: string;
  to?: string;
  parts?: { type: string; content: string | Buffer; disposition?: string }[];
}

/** Cloudflare's side of mail: it hands the Worker what customers write, and keeps what the binding is given. */
export class Post {
  sent: (EmailMessageBuilder & { messageId: string })[] = [];
  /** What the next sends do: fail with this code, or go out and wait at this gate. */
  faults: (string | Gate)[] = [];
  readonly #desk: PuppetDesk;

  constructor(desk: PuppetDesk) {
    this.#desk = desk;
    afterEach(() => {
      this.sent = [];
      this.faults = [];
    });
  }

  options(more: object = {}) {
    const send = async (mail: EmailMessageBuilder) => {
      const fault = this.faults.shift();
      if (typeof fault === "string")
        throw Object.assign(new Error(`It failed with ${fault}.`), { name: fault });
      const messageId = `<${randomUUID()}@cloudflare.example>`;
      this.sent.push({ ...mail, messageId });
      await fault?.wait();
      return { messageId };
    };
    return { from: `Northwind <${SUPPORT}>`, binding: { send } as SendEmail, ...more };
  }

  delivers(text: string, { headers, envelope, to = SUPPORT, parts }: Letter = {}) {
    const all = {
      From: "Ada <ada@example.com>",
      To: SUPPORT,
      Subject: "Broken lamp",
      "Message-ID": `<${randomUUID()}@example.com>`,
      "Content-Type": parts ? 'multipart/mixed; boundary="cut"' : "text/plain; charset=utf-8",
      ...headers,
    };
    const attached = parts?.map(
      ({ type, content, disposition = "attachment" }) =>
        `--cut\nContent-Type: ${type}\nContent-Disposition: ${disposition}\nContent-Transfer-Encoding: base64\n\n${Buffer.from(content).toString("base64")}\n`,
    );
    const body = attached ? `--cut\nContent-Type: text/plain\n\n${text}\n${attached.join("")}--cut--` : text;
    const lines = Object.entries(all).flatMap(([name, value]) => (value === null ? [] : `${name}: ${value}`));
    const raw = `${lines.join("\n")}\n\n${body}\n`.replaceAll("\n", "\r\n");
    return this.#desk.mail(raw, envelope ?? /[\w.+-]+@[\w.]+/.exec(all.From)?.[0] ?? "", to);
  }

  /** The headers of an answer to the latest mail that we sent. */
  answering() {
    const { messageId, headers, subject } = this.sent.at(-1);
    return { "In-Reply-To": messageId, References: `${headers.References} ${messageId}`, Subject: subject };
  }

  texts = () => this.sent.map(({ text }) => text);
}
