import { randomUUID } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { byKind, createSimulator } from "../../src/kit/simulator/index.ts";
import { call, type Desk, lastResults, lastUserText } from "../../src/kit/testing/index.ts";
import { withDeployment } from "../runtimes/deployed.ts";
import { serveFetch } from "../runtimes/peer.ts";
import { count, type Sheet } from "../sheet.ts";
import { policyShop } from "../visits/shops.ts";
import { quantile } from "./quantile.ts";

const RUNS = 9;
const REPLY = "That is all in hand.";
const WEBHOOK_SECRET = btoa("a secret for the benchmark");

const ARTICLES = policyShop().articles ?? [];
const PROSE = ARTICLES.map(({ body }) => body).join("\n\n");

/** Paragraphs that all differ, as in a pasted document. */
function pasted(chars: number): string {
  const copies = Array.from({ length: Math.ceil(chars / PROSE.length) }, (_, page) =>
    PROSE.replaceAll(". ", ` (page ${page}). `),
  );
  return copies.join("\n\n").slice(0, chars);
}

/** What the customer writes to set each feature off. */
const FEATURES: Record<string, () => string> = {
  "A plain reply": () => "Good morning.",
  "A message of 500 KB": () => `Good morning.\n\n${pasted(500_000)}`,
  "An article with the question": () => "What is your returns policy?",
  "A prefetched result of 2 KB": () => "Export 2000, please.",
  "A prefetched result of 2 MB": () => "Export 2000000, please.",
  "A write, under ten rules": () => `Refund ${randomUUID().slice(0, 8)}`,
};

function mailOf(text: string): { from: string; raw: string } {
  // Mail from one domain with the same first words would be taken for a loop.
  const from = `ada@${randomUUID()}.example`;
  const html = text.replaceAll(/.+/g, '<p style="margin:0">$&</p>');
  const raw = `From: ${from}\nTo: support@shop.example\nSubject: Hello\nMessage-ID: <${randomUUID()}@example.com>
Content-Type: multipart/alternative; boundary=cut\n
--cut\nContent-Type: text/plain; charset=utf-8\n\n${text}
--cut\nContent-Type: text/html; charset=utf-8\n\n${html}
--cut--\n`;
  return { from, raw: raw.replaceAll("\n", "\r\n") };
}

/** Each opens a case with the message. The reply to a webhook or a mail comes to our own server. */
const INTERFACES: Record<string, (desk: Desk, text: string, delivered: Promise<void>) => Promise<void>> = {
  async REST(desk, message) {
    const { body } = await desk.api("POST", "/v1/cases?wait=60", { customerId: randomUUID(), message });
    if (body.reply !== REPLY) throw new Error(`The API answered ${JSON.stringify(body)}`);
  },
  async Webhook(desk, text, delivered) {
    const [id, now] = [randomUUID(), new Date()];
    const body = JSON.stringify({
      type: "message.created",
      data: { conversationId: id, customerId: id, text },
    });
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1_000)),
      "webhook-signature": new Webhook(WEBHOOK_SECRET).sign(id, now, body),
    };
    await accepted(fetch(`${desk.url}/webhooks/standard`, { method: "POST", headers, body }));
    await delivered;
  },
  async Mail(desk, text, delivered) {
    const { from, raw } = mailOf(text);
    const url = `${desk.url}/cdn-cgi/local/email?from=${from}&to=support@shop.example`;
    await accepted(fetch(url, { method: "POST", body: raw }));
    await delivered;
  },
};

async function accepted(request: Promise<Response>): Promise<void> {
  const response = await request;
  const answer = await response.text();
  if (!response.ok) throw new Error(`${response.url} answered ${answer}`);
}

/** The runtime's own time from a message to its delivered reply, in a new case. The model's time is taken off. */
export async function features(sheet: Sheet): Promise<void> {
  const simulator = createSimulator({
    thinking: false,
    keepRequests: false,
    model: byKind({
      turn(prompt) {
        const results = lastResults(prompt);
        if (results.some(({ isError }) => isError)) return "A call failed.";
        if (results.length > 0) return REPLY;
        const [, order_id] = lastUserText(prompt).match(/Refund (\w+)$/m) ?? [];
        return order_id ? call("issue_refund", { order_id }) : REPLY;
      },
      check: '{"ok":true}',
    }),
  });
  let modelMs = 0;
  async function fetchModel(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const startedAt = performance.now();
    const response = await simulator.fetch(new Request(input, init));
    const body = await response.arrayBuffer();
    modelMs += performance.now() - startedAt;
    return new Response(body, response);
  }

  let delivery = Promise.withResolvers<void>();
  const recipient = await serveFetch(async (input, init) => {
    const { to, data } = await new Request(input, init).json();
    if (to || (data.conversationId && data.channel !== "email" && data.text === REPLY)) delivery.resolve();
    return new Response();
  });
  const vars = { WEBHOOK_SECRET, WEBHOOK_URL: recipient.url, MAIL_URL: recipient.url };

  async function measure(desk: Desk): Promise<void> {
    for (const { id, ...article } of ARTICLES) await desk.api("PUT", `/v1/articles/${id}`, article);
    for (let order = 9_000; order < 9_010; order++) {
      const guard = { tool: "issue_refund", where: { order_id: String(order) } };
      await desk.api("POST", "/v1/rules", { text: `Do not refund order ${order}.`, guard });
    }
    const rows = [["Median, in ms", ...Object.keys(INTERFACES)]];
    for (const [feature, message] of Object.entries(FEATURES)) {
      const row = [feature];
      for (const ask of Object.values(INTERFACES)) {
        const runsMs: number[] = [];
        while (runsMs.length < RUNS) {
          const text = message();
          [delivery, modelMs] = [Promise.withResolvers(), 0];
          const startedAt = performance.now();
          await ask(desk, text, delivery.promise);
          runsMs.push(performance.now() - startedAt - modelMs);
        }
        row.push(count(quantile(runsMs, 0.5)));
      }
      sheet.progress(row.join(", "));
      rows.push(row);
    }
    sheet.table(rows);
  }
  await withDeployment(fetchModel, measure, { entry: "runtimes/features-worker.ts", vars }).finally(
    recipient.close,
  );
}
