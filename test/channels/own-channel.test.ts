import { afterAll, beforeAll, expect, it } from "vitest";
import { politeModel } from "../../src/kit/testing/stand-ins.ts";
import { startDesk } from "../support/desk.ts";
import { Loopback } from "./loopback/server.ts";

class Gateway extends Loopback {
  sent: object[] = [];

  constructor() {
    super();
    this.app.get("/customers/:phone", (c) =>
      c.req.param("phone") === "+441" ? c.text("ada") : c.notFound(),
    );
    this.app.post("/texts", async (c) => c.json(this.sent.push(await c.req.json())));
  }

  forwards(texts: unknown) {
    return this.post("/webhooks/sms", JSON.stringify(texts), { "x-gateway-key": "hush" });
  }
}

const gateway = new Gateway().serve();
let desk: Awaited<ReturnType<typeof startDesk>>;

beforeAll(async () => {
  const config = [`${import.meta.dirname}/project/wrangler.toml`];
  desk = await startDesk({ config, model: politeModel, vars: { GATEWAY_URL: gateway.url } });
  gateway.deskUrl = () => desk.url;
});
afterAll(() => desk?.stop());

it("serves a project's own channel, and starts no turn until the contact has been looked up", async () => {
  const hello = [{ id: "t1", from: "+441", body: "Hello" }];
  gateway.fail({ on: /customers/, status: 500 });
  expect(await gateway.forwards(hello)).toMatchObject({ status: 503 });
  expect(desk.simulator.calls).toEqual([]);

  desk.script("Hello Ada.");
  const ada = await desk.caseById((await gateway.forwards(hello)).body.caseId);
  await expect.poll(() => gateway.sent).toEqual([{ to: "+441", text: "Hello Ada." }]);
  expect(await ada.view()).toMatchObject({
    customerId: "ada",
    channel: { name: "sms", conversationId: "+441" },
  });
});

it("keeps a contact that the shop does not know anonymous", async () => {
  desk.script("Hello.");
  const { body } = await gateway.forwards([{ id: "t2", from: "+442", body: "Hello" }]);
  const stranger = await desk.caseById(body.caseId);
  await stranger.settled();
  expect(await stranger.view()).toMatchObject({ customerId: null });
});

it("names the field when the channel's own schema refuses a body", async () => {
  expect(await gateway.forwards([{ id: "t3", body: "Hello" }])).toMatchObject({
    status: 422,
    body: { detail: expect.stringContaining("from") },
  });
});

it("leaves a case to a person who takes it in an outage, though the channel gives no times", async () => {
  let isDown = true;
  desk.simulator.inject({ status: 529 }, { while: () => isDown });
  const text = { id: "t4", from: "+443", body: "Hello" };
  const customer = await desk.caseById((await gateway.forwards([text])).body.caseId);
  await expect.poll(async () => (await customer.view()).outage).not.toBeNull();
  await desk.advance(16 * 60_000);
  await expect.poll(async () => (await customer.view()).status).toBe("handed_off");
  await desk.advance(60_000);
  await gateway.forwards([{ ...text, id: "t5", isClaimed: true }]);
  isDown = false;
  expect(await customer.view()).toMatchObject({ status: "handed_off", outage: null });
});
