import { createServer } from "node:http";
import { Hono } from "hono";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { authenticate } from "../../src/api/auth.ts";
import { answerError } from "../../src/api/problem.ts";
import { systemClock } from "../../src/core/ports.ts";
import { cloudflareAccess } from "../../src/define/staff.ts";
import { call, useDesk } from "../support/desk.ts";
import { listen, refund } from "./support.ts";

describe("on a desk", () => {
  const desk = useDesk({ agent: { tools: [refund] } });
  const tokenFor = async (name, role = "staff") =>
    (await desk.ok("POST", "/v1/tokens", { role, name })).token;
  const statusWith = async (token) => (await desk.api("GET", "/v1/session", undefined, { token })).status;

  it("lets staff reply, hold and deny, but neither approve money nor lift a stop", async () => {
    const token = await tokenFor("Tim");
    const asTim = async (method, path, body?) => desk.api(method, path, body, { token });
    const ada = await desk.openCase({ customerId: "ada" });
    await asTim("POST", `/v1/cases/${ada.id}/rules`, {
      text: "Ask.",
      guard: { tool: "refund", effect: "approve" },
    });
    desk.script(call("refund", { order_id: "1" }), "It is being checked.", "Sorry.");
    await ada.says("Refund me.");
    const [card] = await ada.approvals();
    for (const decision of ["approve", "happened", "did_not_happen"])
      expect((await asTim("POST", `/v1/approvals/${card.id}`, { decision })).status).toBe(403);
    expect((await asTim("POST", `/v1/approvals/${card.id}`, { decision: "deny" })).status).toBe(200);
    await ada.settled();
    expect(await ada.writes()).toEqual([]);

    const { body: stop } = await asTim("POST", "/v1/rules", { text: "Stop.", guard: { tool: "*" } });
    expect((await asTim("DELETE", `/v1/rules/${stop.id}`)).body.detail).toBe(
      "Only a supervisor can do this.",
    );
    expect((await asTim("PATCH", `/v1/rules/${stop.id}`, { guard: null })).status).toBe(403);
    expect((await asTim("GET", "/v1/overview")).body.stoppedBy).toMatchObject([
      { id: stop.id, author: "Tim" },
    ]);

    await asTim("POST", `/v1/cases/${ada.id}/messages`, { text: "This is Tim." });
    expect((await ada.messages()).at(-1)).toMatchObject({ author: "staff", name: "Tim" });
  });

  it("revokes every token of one person, however their name is typed, and nobody else's", async () => {
    const tokens = [await tokenFor("Zoë Li"), await tokenFor("zoë  li", "supervisor"), await tokenFor("Sam")];
    const ada = await desk.openCase();
    const stream = await listen(desk, { id: ada.id, token: tokens[0] });
    expect((await desk.api("DELETE", "/v1/staff/Zoe%20Lee/tokens")).status).toBe(404);
    await desk.ok("DELETE", `/v1/staff/${encodeURIComponent("ZOË LI".normalize("NFD"))}/tokens`);
    expect(await Promise.all(tokens.map(statusWith))).toEqual([401, 401, 200]);

    await ada.says("My address is secret.");
    await expect.poll(() => stream.ended).toBe(true);
    expect(stream.texts()).toEqual([]);
    expect(await statusWith(await tokenFor("Zoë Li"))).toBe(200);
    expect(await statusWith(tokens[0])).toBe(401);
  });

  it("adds a colleague whose link lasts until they are removed, which frees their cases", async () => {
    const add = async (role, token?) => desk.api("POST", "/v1/staff", { name: "Noor Ali", role }, { token });
    const tokenIn = ({ body }) => body.link.split("/console/#token=")[1];
    const demoted = tokenIn(await add("supervisor"));
    const token = tokenIn(await add("staff"));
    await desk.advance(400 * 86_400_000);
    expect(await Promise.all([demoted, token].map(statusWith))).toEqual([401, 200]);
    expect((await add("supervisor", token)).status).toBe(403);

    const [theirs, other] = [await desk.openCase(), await desk.openCase()];
    await desk.ok("POST", `/v1/cases/${theirs.id}/messages`, { text: "I will find out." }, { token });
    await other.handOff();
    const stream = await listen(desk, { id: theirs.id, token });
    expect(await desk.ok("DELETE", "/v1/staff/noor%20ali")).toMatchObject({ freedCases: 1 });
    expect(await statusWith(token)).toBe(401);
    await expect.poll(() => stream.ended).toBe(true);
    expect(await desk.list("/v1/cases?needsPerson=true")).toContainEqual(
      expect.objectContaining({ id: theirs.id, assignee: null }),
    );
    expect((await other.view()).assignee).not.toBeNull();
    expect(JSON.stringify(await desk.list("/v1/staff"))).not.toContain("Noor");
    expect(await Promise.all([tokenIn(await add("staff")), token].map(statusWith))).toEqual([200, 401]);
  });

  it("goes by what it last knew while D1 is down, and lets in nobody whom it cannot check", async () => {
    const [known, revoked, unseen] = [await tokenFor("Ann"), await tokenFor("Bob"), await tokenFor("Cy")];
    await desk.ok("DELETE", "/v1/staff/Bob/tokens");
    await Promise.all([known, revoked].map(statusWith));
    await desk.fail("d1");
    expect(await Promise.all([known, revoked, unseen].map(statusWith))).toEqual([200, 401, 503]);
  });
});

/** Answers with whoever the request is taken to be from. */
function whoIs(hook, headers, body?) {
  const runtime = { clock: systemClock, agent: () => ({ authenticate: hook }) };
  const app = new Hono()
    .onError(answerError)
    .post("/", async (c) =>
      c.json({ ...(await authenticate(runtime, c.env, c.req.raw)), body: await c.req.text() }),
    );
  return app.request("https://desk.example/", { method: "POST", headers, body }, { CASEBOARD_KEY: "key" });
}

describe("a project's own authenticate", () => {
  const sam = { name: "Sam", role: "supervisor" };
  const byCookie = async (request) => {
    await request.text();
    return request.headers.get("cookie") === "sam" ? sam : null;
  };

  it("names the caller, after the key, and leaves the body to the route", async () => {
    expect(await (await whoIs(byCookie, { cookie: "sam" }, "Hi")).json()).toMatchObject({
      ...sam,
      body: "Hi",
    });
    expect(
      await (await whoIs(byCookie, { cookie: "sam", authorization: "Bearer key" })).json(),
    ).toMatchObject({ role: "service" });
    expect((await whoIs(byCookie, { cookie: "sam", authorization: "Bearer our-own-sso" })).status).toBe(200);
    expect((await whoIs(byCookie, { cookie: "eve" })).status).toBe(401);
  });

  it.each([
    [{ origin: "https://desk.example" }, 200],
    [{ "sec-fetch-site": "same-origin" }, 200],
    [{ origin: "https://other.example" }, 401],
    [{ origin: "null" }, 401],
    [{ "sec-fetch-site": "same-site" }, 401],
    [{ "sec-fetch-site": "cross-site" }, 401],
  ])("with a cookie and %o answers %i", async (headers, status) => {
    expect((await whoIs(byCookie, { cookie: "sam", ...headers })).status).toBe(status);
  });

  it.each([{ name: "Sam", role: "service" }, { name: " ", role: "staff" }, true])(
    "refuses the answer %o",
    async (answer) => {
      expect((await whoIs(() => answer, {})).status).toBe(500);
    },
  );
});

describe("Cloudflare Access, against a stand-in for its keys", () => {
  let team, own, other;
  const server = createServer(async (request, response) => {
    response.statusCode = request.url === "/cdn-cgi/access/certs" ? 200 : 404;
    response.end(JSON.stringify({ keys: [{ ...(await exportJWK(own.publicKey)), kid: "1" }] }));
  });
  beforeAll(async () => {
    [own, other] = [await generateKeyPair("RS256"), await generateKeyPair("RS256")];
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    team = `http://127.0.0.1:${server.address().port}`;
  });
  afterAll(() => server.close());

  async function signedIn(claims = {}, key = own, role?) {
    const payload = {
      iss: team,
      aud: ["desk"],
      email: "sam@shop.example",
      exp: Date.now() / 1_000 + 60,
      ...claims,
    };
    const token = await new SignJWT(payload)
      .setProtectedHeader({ alg: "RS256", kid: "1" })
      .sign(key.privateKey);
    const answer = await whoIs(cloudflareAccess({ team, audience: "desk", role }), {
      "cf-access-jwt-assertion": token,
    });
    return answer.ok ? answer.json() : answer.status;
  }

  it("makes everyone staff, unless the project gives roles", async () => {
    expect(await signedIn()).toMatchObject({ name: "sam@shop.example", role: "staff" });
    expect(await signedIn({}, own, () => "supervisor")).toMatchObject({ role: "supervisor" });
    expect(await signedIn({}, own, () => null)).toBe(401);
  });

  it("refuses a token that is for another application, from another team, expired, forged or not a person's", async () => {
    for (const claims of [
      { aud: ["wiki"] },
      { iss: "https://other.example" },
      { exp: 1 },
      { email: undefined },
    ])
      expect(await signedIn(claims)).toBe(401);
    expect(await signedIn({}, other)).toBe(401);
    expect(() => cloudflareAccess({ team, audience: "" })).toThrow("needs a team and an audience");
  });
});
