import { describe, expect, it } from "vitest";
import { call, useDesk } from "../support/desk.ts";
import { listen, lookUp, PHOTO, refund } from "./support.ts";

// Written out here, and not read from the routes, so that a new route fails until someone decides who may use it.
const OPEN = ["get /health"];
const SIGNED_IN = ["get /v1/session"];
const OWN_CUSTOMER = [
  "get /v1/cases/{id}",
  "get /v1/cases/{id}/messages",
  "post /v1/cases/{id}/messages",
  "get /v1/cases/{id}/events",
  "post /v1/cases/{id}/attachments",
  "get /v1/cases/{id}/attachments/{ref}",
];
const CUSTOMER_ONLY = ["post /v1/cases/{id}/rating"];
const STAFF = [
  "post /v1/desk/resume",
  "get /v1/cases",
  "get /v1/overview",
  "get /v1/stats",
  "get /v1/staff",
  "get /v1/desk",
  "patch /v1/desk",
  "post /v1/cases/{id}/mode",
  "post /v1/cases/{id}/assign",
  "post /v1/cases/{id}/handoff",
  "post /v1/cases/{id}/resume",
  "post /v1/cases/{id}/close",
  "delete /v1/cases/{id}/follow-ups/{ref}",
  "post /v1/cases/{id}/compact",
  "get /v1/cases/{id}/window",
  "get /v1/cases/{id}/notes",
  "get /v1/cases/{id}/results/{ref}",
  "get /v1/cases/{id}/rules",
  "post /v1/cases/{id}/rules",
  "get /v1/rules",
  "post /v1/rules",
  "get /v1/rules/{id}",
  "get /v1/articles",
  "get /v1/articles/{id}",
  "get /v1/articles/{id}/versions",
  "get /v1/article-versions",
  "get /v1/article-gaps",
  "get /v1/suggestions",
  "get /v1/tools",
  "get /v1/agent",
  "get /v1/approvals",
  "get /v1/approvals/{id}/facts",
  "post /v1/approvals/{id}",
];
const SUPERVISOR = [
  "patch /v1/rules/{id}",
  "post /v1/rules/dismiss",
  "put /v1/articles/{id}",
  "post /v1/article-gaps",
  "post /v1/suggestions/{id}",
  "delete /v1/articles/{id}",
  "delete /v1/articles/{id}/versions",
  "post /v1/trials",
  "get /v1/cases/{id}/export",
  "get /v1/customers/{id}/export",
  "post /v1/cases/{id}/redactions",
  "delete /v1/rules/{id}",
  "post /v1/staff",
  "delete /v1/staff/{name}",
  "delete /v1/staff/{name}/tokens",
];
const SERVICE = [
  "post /v1/repair",
  "get /v1/backup",
  "get /v1/backup/objects",
  "get /v1/backup/objects/{name}",
  "get /v1/backup/files",
  "get /v1/backup/file",
  "put /v1/restore",
  "put /v1/restore/objects/{name}",
  "put /v1/restore/file",
  "post /v1/doctor",
  "post /v1/tokens",
  "post /v1/chats",
  "post /v1/cases",
  "post /v1/cases/{id}/updates",
  "delete /v1/cases/{id}",
  "delete /v1/customers/{id}",
];

describe("with a service key", () => {
  const desk = useDesk({
    agent: { tools: [refund, lookUp], allowedOrigins: ["https://shop.example"] },
    worker: { ratelimits: { RATE_LIMIT: { namespace_id: "1", simple: { limit: 100, period: 60 } } } },
  });

  it("lets each role use its own routes and no others", async () => {
    const [ada, bo] = [await desk.openCase(), await desk.openCase()];
    const expired = await desk.ok("POST", "/v1/tokens", { role: "supervisor", name: "Sam", ttlSeconds: 1 });
    await desk.advance(2_000);
    const [header, , signature] = ada.token.split(".");
    const supervisor = await desk.supervisorToken();
    const staff = await desk.ok("POST", "/v1/tokens", { role: "staff", name: "Tim" });
    const revoked = await desk.supervisorToken("Gone");
    await desk.ok("DELETE", "/v1/staff/Gone/tokens");
    const team = [...SIGNED_IN, ...OWN_CUSTOMER, ...STAFF];
    const roles = {
      none: { token: null, may: [], refusal: 401 },
      bad: { token: `${desk.key}x`, may: [], refusal: 401 },
      altered: { token: [header, supervisor.split(".")[1], signature].join("."), may: [], refusal: 401 },
      expired: { token: expired.token, may: [], refusal: 401 },
      "another customer": { token: bo.token, may: SIGNED_IN, refusal: 403 },
      customer: { token: ada.token, may: [...SIGNED_IN, ...OWN_CUSTOMER, ...CUSTOMER_ONLY], refusal: 403 },
      revoked: { token: revoked, may: [], refusal: 401 },
      staff: { token: staff.token, may: team, refusal: 403 },
      supervisor: { token: supervisor, may: [...team, ...SUPERVISOR], refusal: 403 },
      service: { token: desk.key, may: [...team, ...CUSTOMER_ONLY, ...SUPERVISOR, ...SERVICE], refusal: 0 },
    };
    const { paths } = await desk.ok("GET", "/openapi.json", undefined, { token: null });
    const routes = Object.entries(paths)
      .filter(([path]) => !path.startsWith("/webhooks/"))
      .flatMap(([path, methods]) => Object.keys(methods).map((method) => `${method} ${path}`));
    expect(routes.toSorted()).toEqual([...OPEN, ...roles.service.may].toSorted());

    for (const [role, { token, may, refusal }] of Object.entries(roles)) {
      for (const route of routes) {
        const [method, path] = route.replace("{id}", ada.id).replace("{ref}", "a1").split(" ");
        const { status } = await desk.api(method.toUpperCase(), path, undefined, { token });
        const allowed = OPEN.includes(route) || may.includes(route);
        const outcome = [401, 403, 429].includes(status) || status >= 500 ? status : "let in";
        expect(outcome, `${role}: ${route}`).toBe(allowed ? "let in" : refusal);
      }
    }
  });

  it("shows a customer the conversation and nothing of the desk", async () => {
    const ada = await desk.openCase({
      customerId: "SECRET-ID",
      subject: "SECRET",
      metadata: { tier: "SECRET" },
    });
    const stream = await listen(desk, ada);
    await ada.rule({ text: "SECRET rule.", guard: { tool: "refund", effect: "approve" } });
    desk.script(
      call("look_up", { order_id: "1" }),
      call("write_note", { key: "mood", text: "SECRET note" }),
      call("refund", { order_id: "SECRET-ORDER" }),
      "A colleague will confirm it.",
    );
    const path = `/v1/cases/${ada.id}`;
    const asAda = (method, route, body?) => desk.ok(method, path + route, body, { token: ada.token });
    const photo = await asAda("POST", "/attachments", PHOTO);
    const answer = await asAda("POST", "/messages?wait=30", { text: "Refund me.", attachments: [photo.ref] });
    await desk.ok("POST", `${path}/handoff`, { reason: "SECRET suspicion" });
    await expect.poll(() => stream.of("status.changed").at(-1).status).toBe("handed_off");

    const { items: events } = await asAda("GET", "/events");
    expect(new Set(events.map(({ type }) => type))).toEqual(new Set(["message.created", "status.changed"]));
    expect((await asAda("GET", "/events?types=tool.answered,case.opened")).items).toEqual([]);
    expect(await asAda("GET", "")).toEqual({ id: ada.id, status: "handed_off" });
    const seen = JSON.stringify([photo, answer, events, await asAda("GET", "/messages"), stream.frames]);
    expect(seen).toContain("A colleague will confirm it.");
    expect(seen).not.toMatch(/SECRET|dollars|tokens|"key"/i);
    expect(JSON.stringify(await ada.events())).toContain("SECRET-MARGIN");
  });

  it("takes the author from the credential, whatever the body says", async () => {
    const ada = await desk.openCase();
    const path = `/v1/cases/${ada.id}/messages?wait=30`;
    await desk.ok("POST", path, { text: "One.", author: "staff", name: "Boss" }, { token: ada.token });
    await desk.ok("POST", path, { text: "Two.", author: "staff" });
    const taken = await desk.ok(
      "POST",
      path,
      { text: "Three." },
      { token: await desk.supervisorToken("Zoë") },
    );
    expect(taken).toEqual({ status: "handed_off", reply: null });
    const written = (await ada.messages()).filter(({ author }) => author !== "agent");
    expect(written.map(({ author, name }) => [author, name])).toEqual([
      ["customer", undefined],
      ["customer", undefined],
      ["staff", "Zoë"],
    ]);
  });

  it("says whose credential it is", async () => {
    const ada = await desk.openCase();
    const session = (token) => desk.ok("GET", "/v1/session", undefined, { token });
    expect(await session(desk.key)).toEqual({ role: "service", expiresAt: null });
    expect(await session(ada.token)).toMatchObject({ role: "customer", caseId: ada.id });
    expect(await session(await desk.supervisorToken("李"))).toMatchObject({ role: "supervisor", name: "李" });
    expect((await desk.api("POST", "/v1/tokens", { role: "customer", caseId: "nobody" })).status).toBe(404);
  });

  it("opens to the listed origins only, on errors too", async () => {
    const from = (origin, method) =>
      desk.api(method, "/v1/session", undefined, {
        token: null,
        headers: { Origin: origin, "Access-Control-Request-Headers": "authorization,last-event-id" },
      });
    const preflight = await from("https://shop.example", "OPTIONS");
    expect(preflight.status).toBe(204);
    expect(preflight.headers.get("access-control-allow-headers")).toBe("authorization,last-event-id");
    const refused = await from("https://shop.example", "GET");
    expect(refused.status).toBe(401);
    expect(refused.headers.get("access-control-allow-origin")).toBe("https://shop.example");
    const other = await from("https://shop.example.test", "OPTIONS");
    expect(other.headers.get("access-control-allow-origin")).toBeNull();
  });

  it("slows one customer down and nobody else", async () => {
    const [ada, bo] = [await desk.openCase(), await desk.openCase()];
    const ask = (token) => desk.api("GET", "/v1/session", undefined, { token });
    let answer = await ask(ada.token);
    // Twice the limit, since the minute may turn on the way.
    for (let sent = 0; sent < 205 && answer.status === 200; sent++) answer = await ask(ada.token);
    expect([answer.status, answer.headers.get("retry-after")]).toEqual([429, "60"]);
    expect([(await ask(bo.token)).status, (await ask(desk.key)).status]).toEqual([200, 200]);
  });
});

describe("without a service key", () => {
  const desk = useDesk({ vars: { CASEBOARD_KEY: undefined }, reset: false });

  it("refuses every request, and says why on /health", async () => {
    for (const token of [null, "", "undefined"]) {
      const { status, body } = await desk.api("POST", "/v1/cases", {}, { token });
      expect([status, body.detail]).toEqual([401, expect.stringContaining("CASEBOARD_KEY")]);
    }
    expect(await desk.api("GET", "/health")).toMatchObject({
      status: 503,
      body: { problems: [expect.stringContaining("CASEBOARD_KEY")] },
    });
  });
});
