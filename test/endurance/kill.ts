// SIGKILLs workerd under traffic. The state is on disk; the model, the ledger and the replies are in this process.
import type { ChildProcess } from "node:child_process";
import { randomInt } from "node:crypto";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { convertV4MiniflareOptions, Log, LogLevel, Miniflare } from "miniflare";
import { Desk } from "../../src/kit/testing/desk.ts";
import { call, type Prompt, type Reply, serveSimulator, toolExchanges } from "../../src/kit/testing/index.ts";
import { Stage } from "../../src/kit/testing/stage.ts";
import { bundle, ROOT } from "../support/puppet/bundle.ts";
import { conclude } from "./checks.ts";

const KILLS = 50;
const CUSTOMERS_AT_ONCE = 4;
/** Customers hold back above this many unanswered messages, so that a slow machine does the same test. */
const MAX_UNANSWERED = 12;
const PATIENCE_MS = 60_000;
const KEY = "a-service-key-for-tests-and-nothing-else";

/** Model calls and writes. Kills are timed by these and not by the clock. */
let activity = 0;

async function until(holds: () => boolean): Promise<boolean> {
  for (const giveUpAt = Date.now() + PATIENCE_MS; !holds() && Date.now() < giveUpAt; ) await sleep(2);
  return holds();
}

// Each message is one order, named after the write that it asks for: "refund-7" or "resend-8".
const ordersIn = (text: string): string[] => text.match(/\b(refund|resend)-\d+/g) ?? [];
const count = (order: string, orders: string[]): number => orders.filter((each) => each === order).length;

/** Reads up on each message since its last reply, makes its write, and names them all in the next reply. */
async function model(prompt: Prompt): Promise<Reply> {
  activity++;
  await sleep(randomInt(20));
  const replied = prompt.messages.findLastIndex(
    ({ role, content }) => role === "assistant" && !content.some(({ type }) => type === "tool_use"),
  );
  const messages = prompt.messages.slice(replied + 1);
  const orders = messages.flatMap(({ content }) =>
    content.flatMap((block) => (block.type === "text" ? ordersIn(block.text) : [])),
  );
  const made = toolExchanges({ messages }).filter(({ output }) => !output.startsWith("Cancelled"));
  for (const order of orders) {
    const next = ["history", order.replace(/-.*/, "")].find(
      (tool) => !made.some(({ name, input }) => name === tool && input.order === order),
    );
    if (next) return call(next, { order });
  }
  return `Seen to: ${orders.join(", ")}.`;
}

const ledger: string[] = [];
const keys = new Set<string>();
let sentAgain = 0;
/** By webhook-id, as a receiver would keep them. */
const delivered = new Map<unknown, string[]>();
const answered = (): string[] => [...delivered.values()].flat();

const shop = createServer(async (request, response) => {
  type Body = { order: string; key?: string; data?: { author?: string; text?: string } };
  const body = (await json(request).catch(() => undefined)) as Body | undefined;
  if (body && request.url === "/ledger") {
    activity++;
    if (body.key && keys.has(body.key)) sentAgain++;
    else ledger.push(body.order);
    if (body.key) keys.add(body.key);
    await sleep(randomInt(40));
  } else if (body?.data?.author === "agent")
    delivered.set(request.headers["webhook-id"], ordersIn(body.data.text ?? ""));
  response.end("Done.");
});
await once(shop.listen(0, "127.0.0.1"), "listening");

// Miniflare starts workerd, and starts it again whenever it dies.
const children: ChildProcess[] = [];
subscribe("child_process", (message) => children.push((message as { process: ChildProcess }).process));
const workerds = (): ChildProcess[] => children.filter(({ spawnfile }) => spawnfile.includes("workerd"));

const simulator = new Stage({ model, keepRequests: false });
const served = await serveSimulator(simulator);
const state = await mkdtemp(join(tmpdir(), "caseboard-kill-"));
const miniflare = new Miniflare(
  convertV4MiniflareOptions({
    cf: false,
    log: new Log(LogLevel.ERROR),
    logRequests: false,
    handleStructuredLogs() {},
    resourcePersistencePath: state,
    modules: true,
    compatibilityDate: "2026-12-01",
    script: await bundle("test/endurance/kill-worker.ts"),
    durableObjects: { CASES: { className: "SupportCase", useSQLite: true } },
    d1Databases: ["DB"],
    r2Buckets: ["BLOBS"],
    bindings: {
      CASEBOARD_KEY: KEY,
      ANTHROPIC_API_KEY: "simulated",
      ANTHROPIC_BASE_URL: served.url,
      WEBHOOK_URL: `http://127.0.0.1:${(shop.address() as AddressInfo).port}/events`,
      WEBHOOK_SECRET: `whsec_${btoa(KEY)}`,
    },
  }),
);

async function connect(): Promise<Desk> {
  return new Desk({ url: (await miniflare.ready).origin, key: KEY, simulator, close: served.close });
}

let desk: Desk;
let open = true;
let messagesSent = 0;
let requestsCut = 0;
const accepted: string[] = [];
const unanswered = (): string[] => {
  const done = new Set(answered());
  return accepted.filter((order) => !done.has(order));
};

/** Sends one message, again under the same key if it gets no answer. Gives the id of what it created. */
async function send(path: string, field: string): Promise<string | undefined> {
  const order = `${randomInt(2) ? "refund" : "resend"}-${++messagesSent}`;
  while (open) {
    const headers = { "Idempotency-Key": order };
    const answer = await desk.api("POST", path, { [field]: order }, { headers }).catch((error) => {
      if (!(error instanceof TypeError)) throw error;
    });
    if (answer && answer.status < 300) {
      accepted.push(order);
      return answer.body.id;
    }
    if (answer) throw new Error(`${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`);
    requestsCut++;
    const dead = desk;
    await until(() => desk !== dead || !open);
  }
}

/** Opens case after case, writes to each up to three times, and never asks after it again. */
async function customer(): Promise<void> {
  while (open && (await until(() => unanswered().length < MAX_UNANSWERED || !open))) {
    const caseId = await send("/v1/cases", "message");
    for (let more = randomInt(3); more > 0 && caseId; more--) {
      await sleep(randomInt(150));
      await send(`/v1/cases/${caseId}/messages`, "text");
    }
  }
}

try {
  const startedAt = Date.now();
  const { DB } = await miniflare.getBindings<{ DB: D1Database }>();
  const schema = readMigrationFiles({ migrationsFolder: join(ROOT, "migrations") }).flatMap(({ sql }) => sql);
  await DB.batch(schema.map((statement) => DB.prepare(statement)));
  desk = await connect();
  const customers = Promise.allSettled(Array.from({ length: CUSTOMERS_AT_ONCE }, customer));

  let kills = 0;
  let owedAtTheEnd = 0;
  while (kills < KILLS) {
    const moment = activity + randomInt(10, 50);
    if (!(await until(() => activity >= moment))) break;
    await sleep(randomInt(30));
    const victim = workerds().at(-1);
    open = ++kills < KILLS;
    victim?.kill("SIGKILL");
    owedAtTheEnd = unanswered().length;
    await until(() => workerds().at(-1) !== victim);
    desk = await connect();
  }
  open = false;
  const refused = (await customers).flatMap((each) =>
    each.status === "rejected" ? [String(each.reason)] : [],
  );
  const restartedAt = Date.now();
  await until(() => unanswered().length === 0);
  const recoveryMs = Date.now() - restartedAt;
  const replies = answered();

  // Only now is a case asked anything.
  const cases = [];
  for (const { id } of await desk.list<{ id: string }>("/v1/cases")) {
    const handle = await desk.caseById(id);
    const { status } = await handle.settled();
    const [messages, writes, approvals] = await Promise.all([
      handle.messages(),
      handle.writes(),
      handle.approvals(),
    ]);
    cases.push({ id, status, messages, writes, approvals });
  }
  const logged = (author: string): string[] =>
    cases.flatMap(({ messages }) =>
      messages.flatMap((message) => (message.author === author ? ordersIn(message.text) : [])),
    );
  const [asked, told] = [logged("customer"), logged("agent")];
  const writes = cases.flatMap((each) => each.writes);
  const ordersWith = (outcome: string): string[] =>
    writes.filter((write) => write.outcome === outcome).map(({ input }) => String(input.order));
  const [done, unknown] = [ordersWith("done"), ordersWith("unknown")];
  const shown = cases.flatMap(({ approvals }) => approvals.map(({ input }) => String(input.order)));
  const killed = workerds().filter(({ signalCode }) => signalCode === "SIGKILL").length;

  console.table({
    "workerd killed": killed,
    cases: cases.length,
    "messages accepted": accepted.length,
    "requests cut short": requestsCut,
    "writes in the ledger": ledger.length,
    "idempotent writes sent again": sentAgain,
    "writes shown as unknown": unknown.length,
    "of those, in the ledger": unknown.filter((order) => ledger.includes(order)).length,
    "unanswered at the last kill": owedAtTheEnd,
    "ms from the last start to the last reply": recoveryMs,
    "seconds in all": Math.round((Date.now() - startedAt) / 1_000),
  });
  conclude({
    [`workerd was killed ${KILLS} times`]: killed === KILLS ? [] : [killed],
    "kills cut both kinds of write short":
      sentAgain > 0 && unknown.length > 0 ? [] : [{ sentAgain, unknown }],
    "no request was refused": refused,
    "every accepted message is in the log once": accepted.filter((order) => count(order, asked) !== 1),
    "each got one reply, with no further request": accepted.filter((order) => count(order, replies) !== 1),
    "the log has one reply to each message": asked.filter((order) => count(order, told) !== 1),
    "the ledger holds no double": ledger.filter((order) => count(order, ledger) > 1),
    "every write logged as done is in the ledger": done.filter((order) => !ledger.includes(order)),
    "every write in the ledger is logged as done or unknown": ledger.filter(
      (order) => count(order, [...done, ...unknown]) !== 1,
    ),
    "every unknown write is shown to a person": unknown.filter((order) => !shown.includes(order)),
    "no case gave up": cases.filter(({ status }) => status === "handed_off").map(({ id }) => id),
    "the model's API took every request": simulator.calls
      .filter(({ rejected }) => rejected)
      .map(({ error }) => error),
  });
} finally {
  open = false;
  await miniflare.dispose();
  await served.close();
  shop.close().closeAllConnections();
  await rm(state, { recursive: true, force: true });
}
