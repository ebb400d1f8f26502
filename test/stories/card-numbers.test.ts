import { Webhook } from "standardwebhooks";
import { beforeEach, expect, it } from "vitest";
import { useDesk } from "../support/desk.ts";

const WEBHOOK_SECRET = `whsec_${btoa("a secret of thirty-two letters..")}`;
const desk = useDesk({ vars: { WEBHOOK_SECRET } });
const CARD = "4000 0566 5566 5556";

beforeEach(() => desk.deploy({}));

/** All that the case, D1 and R2 hold, and all that was logged or sent to a model. */
async function everything(...caseIds) {
  const tables = "select name from sqlite_master where type = 'table' and name not like '\\_cf%' escape '\\'";
  const found = [desk.logs, desk.simulator.calls.map(({ request }) => request)];
  for (const id of caseIds)
    for (const { name } of await desk.sql(id, tables))
      found.push(await desk.sql(id, `select * from "${name}"`));
  for (const { name } of (await desk.db.prepare(tables).all()).results)
    found.push((await desk.db.prepare(`select * from "${name}"`).all()).results);
  for (const { key } of (await desk.blobs.list()).objects)
    found.push(await (await desk.blobs.get(key)).text());
  return JSON.stringify(found);
}

async function webhook(type, data) {
  const body = JSON.stringify({ type, data: { conversationId: "chat-1", ...data } });
  const [id, now] = [crypto.randomUUID(), new Date()];
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1_000)),
    "webhook-signature": new Webhook(WEBHOOK_SECRET).sign(id, now, body),
  };
  const response = await fetch(`${desk.url}/webhooks/standard`, { method: "POST", headers, body });
  expect(response.ok).toBe(true);
  return response.json();
}

/** Says `secret` on every way in, each time after a word that names the way. */
async function sayEverywhere(secret) {
  const ada = await desk.openCase({
    customerId: "ada",
    subject: `subject ${secret}`,
    metadata: { checkout: [{ note: `metadata ${secret}` }] },
    message: `opening ${secret}`,
  });
  const path = `/v1/cases/${ada.id}`;
  await ada.says(`message ${secret}`);
  const headers = { authorization: `Bearer ${ada.token}` };
  const body = `contents ${secret}`;
  await fetch(`${desk.url}${path}/attachments?name=file ${secret}.txt`, { method: "POST", headers, body });
  await desk.ok("POST", `${path}/messages?wait=30`, { attachments: ["a1"] });
  await desk.ok("POST", `${path}/updates`, { text: `update ${secret}`, data: { memo: `data ${secret}` } });
  await ada.settled();
  const { id } = await ada.rule({ text: `rule ${secret}`, guard: null });
  await desk.ok("PATCH", `/v1/rules/${id}`, { text: `edit ${secret}` });
  await ada.rule({ text: `hold ${secret}` });
  await desk.ok("POST", `${path}/handoff`, { reason: `handoff ${secret}` });
  await ada.staffSays(`staff ${secret}`);
  await desk.ok("POST", `${path}/rating`, { score: 2, comment: `comment ${secret}` });

  const { caseId } = await webhook("message.created", {
    text: `webhook ${secret}`,
    subject: `title ${secret}`,
  });
  await (await desk.caseById(caseId)).settled();
  await webhook("note.created", { text: `note ${secret}` });
  // Guards are proposed in the background: each of two models is asked about the hold, and about the note.
  await expect.poll(() => desk.simulator.calls.filter(({ kind }) => kind === "rule").length).toBe(4);
  return everything(ada.id, caseId);
}

const WAYS =
  "subject metadata opening message file contents update data edit hold handoff staff comment webhook title note";

it("never stores a card or shows one to a model, whichever way it comes in", async () => {
  const kept = await sayEverywhere(`${CARD} cvc 987`);
  for (const way of WAYS.split(" ")) expect(kept).toContain(`${way} [card ending 5556] cvc [security code]`);
  expect(kept).not.toMatch(/0566 5566|cvc 987/);
});

it("leaves the shop's own numbers whole, whichever way they come in", async () => {
  await desk.deploy({ notCards: /^4000\d{12}$/ });
  const kept = await sayEverywhere(CARD);
  for (const way of WAYS.split(" ")) expect(kept).toContain(`${way} ${CARD}`);
  expect(kept).not.toContain("card ending");
});

it("passes the same text through the agent's redact, after the masking", async () => {
  await desk.deploy({ redact: (text) => text.replace(/5556] PIN \d+/g, "5556] [PIN]") });
  const kept = await sayEverywhere(`${CARD} PIN 86420`);
  for (const way of WAYS.split(" ")) expect(kept).toContain(`${way} [card ending 5556] [PIN]`);
  expect(kept).not.toContain("PIN 86420");
});

it("masks a card that straddles the cut in a long subject, a long file name or a long note", async () => {
  const { caseId } = await webhook("message.created", { text: "Hi", subject: `${"s".repeat(183)} ${CARD}` });
  await (await desk.caseById(caseId)).settled();
  await webhook("note.created", { text: `${"n".repeat(1_884)} ${CARD} ${"n".repeat(300)}` });
  const headers = { authorization: `Bearer ${desk.key}` };
  for (const length of [183, 239]) {
    const url = `${desk.url}/v1/cases/${caseId}/attachments?name=${"f".repeat(length)} ${CARD}`;
    expect((await fetch(url, { method: "POST", headers, body: "Hello" })).status).toBe(201);
  }
  expect(await everything(caseId)).not.toContain("4000 0566");
});

it.each([
  ["throws", () => Promise.reject(new Error("The scanner is down."))],
  ["returns nothing", () => undefined],
])("stores nothing when redact %s", async (_, redact) => {
  const ada = await desk.openCase();
  await desk.deploy({ redact });
  expect(
    (await desk.api("POST", `/v1/cases/${ada.id}/messages`, { text: "PIN 86420" })).status,
  ).toBeGreaterThanOrEqual(500);
  expect(await everything(ada.id)).not.toContain("PIN 86420");
});

it("leaves a customer's id alone, though it could be a card's number", async () => {
  const ada = await desk.openCase({
    customerId: "4000056655665556",
    metadata: { orderId: "4000056655665556" },
  });
  expect(await ada.view()).toMatchObject({
    customerId: "4000056655665556",
    metadata: { orderId: "[card ending 5556]" },
  });
});
