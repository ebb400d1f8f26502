import { expect, it } from "vitest";
import { Shop } from "../channels/loopback/shop.ts";
import { byKind, call, ToolError, useDesk } from "../support/desk.ts";
import { MINUTE_MS, photo, reaches, talks, tool } from "./support.ts";

/** In every secret, and in all that a customer, a supervisor, a tool or a model says. */
const MARK = "xyzzy";
/** Its second line passes for a stack frame. */
const TEXT = `${MARK} lives\n    at ${MARK} Street (${MARK}.js:1:1)`;

const shop = new Shop();
shop.serve().deskUrl = () => desk.url;
const desk = useDesk(() => ({
  tail: true,
  vars: {
    ...shop.vars(),
    WEBHOOK_URL: `${shop.url}/missing?token=${MARK}`,
    CASEBOARD_KEY: `${MARK}-is-a-service-key-of-some-length`,
    ANTHROPIC_API_KEY: `sk-${MARK}`,
  },
}));

const throws = (error: Error) => () => Promise.reject(error);
const tools = [
  tool("large", () => `${TEXT}\n`.repeat(2_000)),
  tool("broken", throws(new Error(TEXT))),
  tool("declined", throws(new ToolError(TEXT))),
  tool("guarded", () => TEXT, { guard: throws(new Error(TEXT)) }),
  tool("lost", throws(new Error(TEXT)), { effect: "write" }),
  tool("sign_in", (_, { identify }) => identify(MARK)),
];
const everyTool = {
  text: TEXT,
  calls: [
    ...[...tools.map(({ name }) => name), MARK, "read_notes"].map((name) => ({
      name,
      input: { said: TEXT },
    })),
    { name: "write_note", input: { key: MARK, text: TEXT } },
    { name: "recall", input: { search: MARK } },
    { name: "read_result", input: { ref: "r1", query: TEXT } },
    { name: "delegate", input: { task: TEXT } },
  ],
};

const opening = { subject: TEXT, metadata: { email: TEXT } };

async function expectLogged(events: string[], caseId?: string) {
  const expected = events.map((event) => expect.objectContaining({ event, ...(caseId && { caseId }) }));
  await expect.poll(() => desk.logs).toEqual(expect.arrayContaining(expected));
  const secrets = new RegExp(`${MARK}|${shop.vars().WEBHOOK_SECRET.slice(6, 20)}`, "i");
  expect(desk.logs.filter((line) => secrets.test(JSON.stringify(line)))).toEqual([]);
}

it("names the case and quotes nobody when tools, the model and deliveries fail", async () => {
  await desk.deploy({
    tools,
    mcp: [{ name: "crm", url: `${shop.url}/mcp?key=${MARK}`, headers: { authorization: MARK } }],
  });
  const ada = await desk.openCase(opening);
  desk.simulator.model = byKind({
    subagent: call("broken"),
    summary: `ORD-99999 is for ${MARK}`,
    rule: TEXT,
    turn: TEXT,
  });
  desk.simulator.inject({ status: 529, message: TEXT, retryAfterMs: 1 });
  ada.script(everyTool, { text: TEXT, stopReason: "max_tokens" }, TEXT, TEXT, TEXT);
  await ada.says(TEXT);
  await talks(ada, 2);
  await ada.rule({ text: TEXT });
  await ada.compact();
  desk.simulator.inject({ status: 403, message: TEXT }, { kind: "turn" });
  await ada.says(TEXT);
  await expectLogged(
    [
      "job.failed",
      "tool.threw",
      "tool.answered",
      "model.replied",
      "model.setback",
      "compaction.failed",
      "case.handed_off",
    ],
    ada.id,
  );
  await expectLogged(["mcp.unlisted"]);
});

it.each(["d1", "r2"] as const)("quotes none of the values that it sent while %s is down", async (store) => {
  await desk.deploy({ tools });
  desk.simulator.model = byKind({ subagent: TEXT, turn: TEXT });
  const ada = await desk.openCase(opening);
  ada.script(call("large"), TEXT, everyTool, TEXT);
  await ada.says(TEXT);
  await desk.fail(store);
  await ada.says(TEXT);

  const path = `/v1/cases/${ada.id}`;
  const answers = await Promise.all([
    desk.api("GET", `${path}/notes`),
    desk.api("GET", `${path}/results/r1?search=${MARK}`),
    desk.api("POST", `${path}/rules`, { text: TEXT, guard: null }),
    desk.api("POST", `${path}/attachments?name=${MARK}`, photo()),
    desk.api("GET", `/v1/cases?customerId=${MARK}`),
    shop.deliver(JSON.stringify({ type: "note.created", data: { conversationId: MARK, text: TEXT } })),
  ]);
  await desk.api("DELETE", `/v1/customers/${MARK}`);
  await desk.api("DELETE", path);
  await desk.cron().catch(() => {});
  expect(JSON.stringify(answers.filter(({ status }) => status >= 500))).not.toContain(MARK);
  await expectLogged(["request.failed", "case.failed", "job.failed"], ada.id);
  await expectLogged(
    store === "d1"
      ? ["rules.unreadable", "webhook.failed", "sweep.failed", "uncaught"]
      : ["result.unstored", "recall.unindexed"],
  );
});

it("lets no text out in an error that nothing catches", async () => {
  await desk.deploy();
  const ada = await desk.openCase({ ...opening, customerId: MARK });
  desk.simulator.inject({ status: 429, retryAfterMs: MINUTE_MS });
  await ada.sends(TEXT);
  await expectLogged(["job.failed"], ada.id);
  // The message of JSON.parse quotes the text that it could not read.
  await desk.sql(ada.id, "UPDATE events SET body = ? WHERE ref = 'm1'", TEXT);
  await desk.crash(ada.id);
  await desk.meter();
  await desk.setAlarm(ada.id, desk.now());
  await reaches(desk, /^alarm ended/);
  expect((await desk.api("GET", `/v1/cases/${ada.id}`)).status).toBe(500);
  await expectLogged(["case.failed", "request.failed"], ada.id);
  await expectLogged(["uncaught"]);
  await expect
    .poll(() => desk.logs)
    .toContainEqual(expect.objectContaining({ method: "alarm", error: "SyntaxError" }));
});
