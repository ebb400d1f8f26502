import { Validator } from "@cfworker/json-schema";
import { expect, it } from "vitest";
import { call, useDesk } from "../support/desk.ts";
import { ISO_TIME, keyed, lookUp, refund } from "./support.ts";

const desk = useDesk({
  agent: { tools: [refund, lookUp], window: { clear: { trigger: 9_000 }, compact: false } },
});

/** A request by Sam, whose answer must be what the OpenAPI document promises. */
async function sam(request, body?, token?) {
  const [method, path] = request.split(" ");
  const answer = await desk.api(method, path, body, { token: token ?? (await desk.supervisorToken("Sam")) });
  const document = await desk.ok("GET", "/openapi.json");
  const template = Object.keys(document.paths).find((each) =>
    new RegExp(`^${each.replace(/{\w+}/g, "[^/?]+")}(\\?|$)`).test(path),
  );
  const promised = document.paths[template][method.toLowerCase()].responses[answer.status];
  expect(promised, `${request}: ${JSON.stringify(answer.body)}`).toBeDefined();
  const schema = { ...promised.content["application/json"].schema, components: document.components };
  expect(new Validator(structuredClone(schema), "2020-12").validate(answer.body).errors, request).toEqual([]);
  return answer.body;
}

it("opens a case, shows what the model saw and what it cost, and closes it", async () => {
  desk.script(
    call("look_up", { order_id: "1" }),
    call("write_note", { key: "k", text: "Calm." }),
    "Found it.",
  );
  const opened = await sam("POST /v1/cases?wait=30", { customerId: "ada", message: "Order 1?" }, desk.key);
  expect(opened).toMatchObject({ status: "waiting", reply: "Found it.", expiresAt: ISO_TIME });
  const path = `/v1/cases/${opened.id}`;

  const view = await sam(`GET ${path}`);
  expect(view).toMatchObject({ customerId: "ada", steps: 3, createdAt: ISO_TIME });
  expect(view.usage.dollars).toBeGreaterThan(0);
  const { items: steps } = await sam(`GET ${path}/events?types=model.replied`);
  expect(steps).toMatchObject(Array(3).fill({ at: ISO_TIME, sentAt: ISO_TIME }));
  const { request } = await sam(`GET ${path}/window?at=${steps[1].step}`);
  expect(request.messages).toEqual(desk.simulator.calls[1].request.messages);
  expect((await sam(`GET ${path}/results/r1`)).content).toContain("SECRET-MARGIN");
  expect((await sam(`GET ${path}/notes`)).items).toMatchObject([{ text: "Calm.", updatedAt: ISO_TIME }]);
  expect((await sam(`POST ${path}/compact`)).outcome).toBe("compacted");

  const handedOff = await sam(`POST ${path}/handoff`, { reason: "A regular." });
  expect(handedOff.handoff).toMatchObject({ reason: "staff", detail: "A regular." });
  expect((await sam(`POST ${path}/resume`)).status).toBe("waiting");
  expect((await sam(`POST ${path}/close`)).status).toBe("closed");
  await expect
    .poll(async () => (await sam("GET /v1/cases?status=closed")).items)
    .toMatchObject([{ id: opened.id }]);
  await sam(`POST ${path}/messages`, { text: "One more thing." });
  expect((await sam(`GET ${path}/messages`)).items.at(-1)).toMatchObject({ author: "staff", name: "Sam" });
});

it("says which triggers are deployed, and which are turned off", async () => {
  expect(await sam("GET /v1/agent")).toMatchObject({
    window: { clearTrigger: 9_000, compactTrigger: null },
    limits: { dollarsPerCase: 10 },
  });
});

it("takes a rule from plain words to a confirmed guard and its release, on the record", async () => {
  const ada = await desk.openCase({ customerId: "ada" });
  const conditions = [{ field: "order_id", operator: "equals", value: "4417" }];
  desk.simulator.model = () => JSON.stringify({ tools: ["refund"], conditions, effect: "deny", until: null });
  const placed = await sam(`POST /v1/cases/${ada.id}/rules`, { text: "Do not refund order 4417." });
  expect(placed).toMatchObject({ state: "unconfirmed", scope: "customer", customerId: "ada", author: "Sam" });
  const path = `/v1/rules/${placed.id}`;
  const guard = { tool: "refund", where: { order_id: "4417" } };
  await expect.poll(() => sam(`GET ${path}`)).toMatchObject({ proposal: { guard }, tools: ["refund"] });

  const confirmed = await sam(`PATCH ${path}`, { confirm: true, version: placed.version });
  expect(confirmed).toMatchObject({ state: "enforced", guard, proposal: null });
  expect((await desk.api("PATCH", path, { guard: null, version: placed.version })).status).toBe(409);
  expect((await desk.api("PATCH", path, { gaurd: null })).status).toBe(422);
  expect((await desk.api("PATCH", path, { text: "Everyone.", scope: "all" })).status).toBe(422);
  const edited = await sam(`PATCH ${path}`, { expiresAt: "2099-01-01 02:00:00+0200" });
  expect(edited).toMatchObject({ guard, expiresAt: "2099-01-01T00:00:00.000Z" });

  expect(await sam(`DELETE ${path}`, undefined, desk.key)).toMatchObject({ state: "released" });
  expect((await sam(`GET ${path}`)).history).toMatchObject([
    { action: "created", by: "Sam", at: ISO_TIME },
    { action: "proposed" },
    { action: "confirmed", by: "Sam" },
    { action: "edited", change: { expiresAt: "2099-01-01T00:00:00.000Z" } },
    { action: "released", by: "service" },
  ]);
});

it("tells guidance from a guard, and lists the rules that apply to a case", async () => {
  const ada = await desk.openCase({ customerId: "ada" });
  const expiresAt = new Date(desk.now() + 60_000).toISOString();
  await sam("POST /v1/rules", { text: "Be brief.", guard: null, until: null, scope: null });
  await sam("POST /v1/rules", { text: "Not for Bo.", customerId: 80, guard: { tool: "*" } });
  await sam(`POST /v1/cases/${ada.id}/rules`, {
    text: "Wait.",
    guard: { tool: "*", where: null },
    expiresAt,
  });
  const misaddressed = { text: "Not for Bo.", caseId: ada.id, customerId: 80 };
  expect((await desk.api("POST", "/v1/rules", misaddressed)).status).toBe(422);
  await desk.advance(61_000);
  expect((await sam(`GET /v1/cases/${ada.id}/rules`)).items).toMatchObject([
    { text: "Wait.", state: "expired", tools: ["refund"] },
    { text: "Be brief.", state: "guidance", scope: "all", tools: [] },
  ]);
  expect((await sam("GET /v1/rules?inForce=true&customerId=80&scope=customer")).items).toMatchObject([
    { text: "Not for Bo.", state: "enforced" },
  ]);
  expect((await sam("GET /v1/tools")).items).toMatchObject([{ name: "refund", fields: ["order_id"] }]);
});

it("lists approvals across cases and runs only the approved call", async () => {
  await sam("POST /v1/rules", { text: "Ask first.", guard: { tool: "refund", effect: "approve" } });
  const [ada, bo] = [await desk.openCase({ customerId: "ada" }), await desk.openCase({ customerId: "bo" })];
  for (const customer of [ada, bo]) {
    customer.script(call("refund", { order_id: "1" }), "I have asked.", "It is decided.");
    await customer.says("Refund me.");
  }
  await expect
    .poll(() => desk.list("/v1/approvals?limit=1"))
    .toMatchObject([{ caseId: bo.id }, { caseId: ada.id }]);
  const [approval] = (await sam(`GET /v1/approvals?caseId=${ada.id}`)).items;
  expect(approval).toMatchObject({
    input: { order_id: "1" },
    rules: [{ text: "Ask first." }],
    expiresAt: ISO_TIME,
  });
  expect((await ada.events("approval.requested"))[0].approval).toEqual({
    ...approval,
    seq: expect.any(Number),
  });
  await desk.openCase({ customerId: "cy" });
  expect((await sam("GET /v1/cases?withApprovals=true")).items).toMatchObject([
    { id: bo.id },
    { id: ada.id },
  ]);

  const decide = (decision) => desk.api("POST", `/v1/approvals/${approval.id}`, { decision }, keyed("k"));
  for (const [decision, status] of [
    ["approve", 200],
    ["approve", 200],
    ["deny", 422],
  ])
    expect((await decide(decision)).status).toBe(status);
  await sam(`POST /v1/approvals/${approval.id}`, { decision: "approve" });
  expect((await desk.api("POST", `/v1/approvals/${approval.id}`, { decision: "deny" })).status).toBe(409);
  await ada.settled();
  expect([(await ada.writes()).length, (await bo.writes()).length]).toEqual([1, 0]);
});

it("pages cases and messages without a gap or a repeat", async () => {
  const cases = await Promise.all([1, 2, 3, 4, 5].map(() => desk.openCase({ customerId: "ada" })));
  await expect.poll(() => desk.list("/v1/cases?customerId=ada&status=")).toHaveLength(5);
  const first = await sam("GET /v1/cases?limit=2");
  await desk.openCase();
  const rest = await desk.list(`/v1/cases?limit=2&cursor=${first.nextCursor}`);
  expect([...first.items, ...rest].map(({ id }) => id).toSorted()).toEqual(
    cases.map(({ id }) => id).toSorted(),
  );

  for (const text of ["1", "2", "3"]) await cases[0].staffSays(text);
  const messages = await desk.list(`/v1/cases/${cases[0].id}/messages?limit=2`);
  expect(messages.map(({ text }) => text)).toEqual(["1", "2", "3"]);
});

it("erases a customer, whose token then opens nothing", async () => {
  const ada = await desk.openCase({ customerId: "ада/1@example.com" });
  const erased = await sam(
    `DELETE /v1/customers/${encodeURIComponent("ада/1@example.com")}`,
    undefined,
    desk.key,
  );
  expect(erased.cases).toBe(1);
  expect((await desk.api("GET", `/v1/cases/${ada.id}/messages`, undefined, ada)).status).toBe(410);
});

it("answers 404 for what is not there", async () => {
  const { id } = await desk.openCase();
  const inCase = ["results/r9", "attachments/a9", "window?at=9"].map((route) => `cases/${id}/${route}`);
  for (const path of ["cases/x", "cases/x/events", "cases/x/rules", "rules/x", "nothing", ...inCase]) {
    expect.soft((await desk.api("GET", `/v1/${path}`)).body.status, path).toBe(404);
  }
});

it("serves a reference page that names no other origin", async () => {
  const { body, headers } = await desk.api("GET", "/docs", undefined, { token: null });
  expect(body).toContain('spec-url="/openapi.json"');
  expect(body).not.toContain("//");
  expect(headers.get("content-security-policy")).toContain("default-src 'none'; script-src 'self';");
});
