// Sends real mail clients' replies through `wrangler dev`, to the Northwind example with its scripted model.
// In each .eml file the new words are "Hello", and most quote "Hi". In each .html file they are
// "Hi. I am fine. Thanks, Alex", above a quoted "Hello! How are you? Thanks, Sasha."
import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import PostalMime from "postal-mime";
import { launch } from "../src/kit/cli/launch.ts";

const SUPPORT = "support@northwind.example";
const WAIT_MS = 60_000;

interface Sent {
  messageId: string;
  to: string[];
  subject: string;
  headers: Record<string, string>;
  text?: string;
  html?: string;
}

interface Stored {
  author: string;
  text: string;
  quote?: string;
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Usage: check-mail.ts DIR");
const names = (await readdir(folder)).filter((name) => /\.(eml|html)$/.test(name)).sort();
assert(names.length > 0, `There is no mail in ${folder}.`);

const state = await mkdtemp(join(tmpdir(), "caseboard-mail-"));
const server = await launch({ state, settings: { ANTHROPIC_API_KEY: "", WEBHOOK_URL: "" } });

async function get<Body>(path: string): Promise<Body> {
  const response = await fetch(server.url + path, { headers: { authorization: `Bearer ${server.key}` } });
  assert(response.ok, `${path} answered ${response.status}.`);
  return (await response.json()) as Body;
}

const SENT = "/cdn-cgi/local/explorer/api/local/email/sending";
/** The replies. Northwind also mails codes, which answer nothing. */
async function allSent(): Promise<Sent[]> {
  const { result } = await get<{ result: Sent[] }>(`${SENT}?per_page=100`);
  return result.filter(({ headers }) => headers?.["In-Reply-To"]);
}

/** Delivers a mail twice, and gives the reply to it and the message that its case stored. */
async function deliver(raw: string): Promise<{ reply: Sent; stored: Stored }> {
  const bytes = Buffer.from(raw, "latin1");
  const { from, messageId } = await PostalMime.parse(bytes);
  const envelope = new URLSearchParams({ from: from?.address ?? "", to: SUPPORT });
  for (const _ of [1, 2]) {
    const response = await fetch(`${server.url}/cdn-cgi/local/email?${envelope}`, {
      method: "POST",
      body: bytes,
    });
    assert(response.ok, await response.text());
  }
  delivered++;
  for (const until = Date.now() + WAIT_MS; (await allSent()).length < delivered; await sleep(100))
    assert(Date.now() < until, "No reply was sent.");
  const listed = (await allSent()).find(({ headers }) => headers["In-Reply-To"] === messageId);
  assert(listed, "No reply is threaded to it.");
  const { result: reply } = await get<{ result: Sent }>(
    `${SENT}?email_id=${encodeURIComponent(listed.messageId)}`,
  );
  assert.deepEqual(reply.to, [from?.address]);
  assert(reply.subject.startsWith("Re: ") && reply.headers.References?.endsWith(messageId ?? ""));
  assert(reply.text && reply.html, "The reply lacks its text or its HTML.");

  const [newest] = (await get<{ items: { id: string }[] }>("/v1/cases")).items;
  const { items } = await get<{ items: Stored[] }>(`/v1/cases/${newest?.id}/messages`);
  return { reply, stored: items.findLast(({ author }) => author === "customer") as Stored };
}

const mail = (id: string, headers: string, body: string): string =>
  `From: alex@example.com\r\nTo: ${SUPPORT}\r\nSubject: Test\r\nMessage-ID: <${id}@example.com>\r\n${headers}\r\n\r\n${body}`;

let delivered = 0;
try {
  for (const name of names) {
    process.stdout.write(`${name}: `);
    const file = await readFile(join(folder, name), "latin1");
    if (name.endsWith(".eml")) {
      // The local runtime refuses a mail with no Message-ID.
      const { stored } = await deliver(
        /^message-id:/im.test(file) ? file : `Message-ID: <${name}@example.com>\n${file}`,
      );
      assert.match(stored.text, /^Hello$/m);
      assert.match(stored.text, /^[> ]*Hi\b/m, "A quote that the case does not hold must stay.");
      console.log("one threaded reply, and the quote stays");
    } else {
      const { reply } = await deliver(
        mail(`first.${name}`, "Content-Type: text/plain", "Hello! How are you?\r\n\r\nThanks,\r\nSasha."),
      );
      const headers = `In-Reply-To: ${reply.messageId}\r\nContent-Type: text/html; charset=utf-8`;
      const { stored } = await deliver(mail(name, headers, file));
      assert.match(stored.text.replace(/\s+/g, " "), /^Hi\. I am fine\. Thanks, Alex\b/);
      assert.doesNotMatch(stored.text, /How are you/);
      assert.match(stored.quote ?? "", /^[\s>]*Hello! How are you\?[\s>]*Thanks,[\s>]*Sasha\.[\s>]*$/);
      console.log("one threaded reply, and the history is set apart");
    }
  }
  assert.equal((await get<{ items: unknown[] }>("/v1/cases?limit=100")).items.length, names.length);
  assert.equal((await allSent()).length, delivered);
} finally {
  await server.stop();
  await rm(state, { recursive: true, force: true });
}
