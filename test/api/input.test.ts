import { describe, expect, it } from "vitest";
import { lastUserText, useDesk } from "../support/desk.ts";
import { keyed, PHOTO, refund } from "./support.ts";

const desk = useDesk({ agent: { tools: [refund] } });

describe("input as people send it", () => {
  it("keeps any script, emoji and line ending, and mends half a surrogate pair", async () => {
    const text = "Лампа разбита 💔\r\nالمصباح مكسور\r\n灯坏了\u0000 ";
    const ada = await desk.openCase();
    desk.script((prompt) => (lastUserText(prompt).includes("灯坏了") ? "Read." : "Lost."));
    expect(await ada.says(`${text}\ud83d`)).toEqual({ status: "waiting", reply: "Read." });
    expect((await ada.messages())[0].text).toBe(`${text}\ufffd`);
  });

  it("reads JSON under any content type, after a BOM, with nulls and extra fields", async () => {
    const json =
      '\ufeff{\r\n"customerId": 4417, "message": null, "subject": null, "metadata": null, "x": 1e99}';
    for (const type of [undefined, "text/plain", "application/x-www-form-urlencoded", "APPLICATION/JSON;"]) {
      const headers = type && { "content-type": type };
      const { id } = await desk.ok("POST", "/v1/cases", new TextEncoder().encode(json), { headers });
      expect(await desk.ok("GET", `/v1/cases/${id}/`)).toMatchObject({ customerId: "4417", subject: null });
    }
  });

  it("refuses an unknown field on every route that decides a card or saves a rule or an article", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    const { paths } = await desk.ok("GET", "/openapi.json");
    const tried = [];
    for (const [path, methods] of Object.entries(paths))
      for (const [method, { requestBody }] of Object.entries(methods)) {
        if (!requestBody || !/approvals|rules|articles/.test(path)) continue;
        const body = { ...requestBody.content["application/json"].examples.example.value, internal: true };
        const answer = await desk.api(method.toUpperCase(), path.replace("{id}", ada.id), body);
        expect([path, answer.status, answer.body.errors]).toEqual([
          path,
          422,
          [{ field: "internal", detail: "There is no such field" }],
        ]);
        tried.push(path);
      }
    expect(tried.length).toBeGreaterThanOrEqual(6);
    expect([await desk.list("/v1/rules"), await desk.list("/v1/articles")]).toEqual([[], []]);
  });

  it("needs no body where there is nothing to say", async () => {
    const { id } = await desk.ok("POST", "/v1/cases");
    expect((await desk.ok("POST", `/v1/cases/${id}/handoff`)).status).toBe("handed_off");
  });

  it("keeps a pasted 200 KB log whole", async () => {
    const log = "2026-12-31 12:00:00 ошибка: payment 502\r\n".repeat(5_000);
    const ada = await desk.openCase();
    expect((await ada.says(log)).status).toBe("waiting");
    expect((await ada.messages())[0].text).toBe(log);
  });

  it("takes a message that is only a photo, and gives the photo back safely", async () => {
    const ada = await desk.openCase();
    const path = `/v1/cases/${ada.id}`;
    const form = new FormData();
    form.set("photo", new File([PHOTO], "лампа (1).html", { type: "text/html" }));
    const photo = await desk.ok("POST", `${path}/attachments`, form, { token: ada.token });
    expect(photo).toEqual({ ref: "a1", name: "лампа (1).html", mediaType: "image/png", bytes: PHOTO.length });
    desk.script((prompt) => (JSON.stringify(prompt.messages).includes("image/png") ? "I see it." : "Where?"));
    const answer = await desk.ok("POST", `${path}/messages?wait=30`, { text: null, attachments: ["a1"] });
    expect(answer.reply).toBe("I see it.");

    const file = await fetch(`${desk.url}${path}/attachments/a1`, {
      headers: { authorization: `bearer ${ada.token}` },
    });
    expect(await file.bytes()).toEqual(PHOTO);
    expect(Object.fromEntries(file.headers)).toMatchObject({
      "content-type": "image/png",
      "content-disposition": "attachment; filename*=UTF-8''%D0%BB%D0%B0%D0%BC%D0%BF%D0%B0%20%281%29.html",
      "content-security-policy": "default-src 'none'; sandbox",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    });
  });
});

describe("a malformed request", () => {
  const guarded = (guard) => ({ text: "Hold.", guard: { tool: "refund", ...guard } });
  const requests = [
    ["POST /v1/cases", '{"message": "Hi"', 400, "body"],
    ["POST /v1/cases", Buffer.from('{"message": "café"}', "latin1"), 400, "body"],
    ["POST /v1/cases", "[]", 422, "body"],
    ["POST /v1/cases", '{"customerId": 9007199254740993}', 422, "customerId"],
    ["POST /v1/cases", '{"metadata": {"ids": [9007199254740993]}}', 422, "metadata.ids.0"],
    ["POST /v1/cases", { customerId: " " }, 422, "customerId"],
    ["POST /v1/cases", { customer_id: "ada" }, 422, "customer_id"],
    ["POST /v1/cases", { customerId: null, customerID: "ada" }, 422, "customerID"],
    ["PATCH /v1/rules/any", { expires_at: null }, 422, "expires_at"],
    ["POST /v1/cases", { customerId: "ada", text: "Hi" }, 422, "text"],
    ["POST /v1/cases", { message: 7 }, 422, "message"],
    ["POST /v1/cases", { metadata: { log: "x".repeat(16_000) } }, 422, "metadata"],
    ["POST /v1/cases", `{"metadata": ${"[".repeat(100_000)}${"]".repeat(100_000)}}`, 422, "metadata"],
    ["POST /v1/cases?wait=soon", {}, 422, "wait"],
    ["POST CASE/messages", { text: " \r\n" }, 422, "text"],
    ["POST CASE/messages", { message: "Hi" }, 422, "text"],
    ["POST CASE/messages", { text: "я".repeat(500_001) }, 422, "text"],
    ["POST CASE/messages", { text: "See", attachments: ["a9"] }, 422, "attachments"],
    ["POST CASE/attachments", new FormData(), 422, "file"],
    ["POST CASE/rules", guarded({ wehre: { order_id: "1" } }), 422, "guard.wehre"],
    ["POST CASE/rules", guarded({ tool: "refnud" }), 422, "guard.tool"],
    ["POST CASE/rules", guarded({ where: { order_id: 2 ** 53 } }), 422, "guard.where.order_id"],
    ["POST CASE/rules", guarded({ where: { order_id: { gt: 1, let: 5 } } }), 422, "guard.where.order_id"],
    [
      "POST CASE/rules",
      { ...guarded(), until: { tool: "refund", result: { a: 1 }, were: {} } },
      422,
      "until.were",
    ],
    ["POST CASE/rules", { text: "Hold.", expiresAt: "2099-01-02 10:00" }, 422, "expiresAt"],
    ["POST /v1/rules", { text: "Hold.", scope: "case" }, 422, "caseId"],
    ["POST /v1/tokens", { role: "supervisor" }, 422, "name"],
    ["POST /v1/tokens", { role: "service" }, 422, "role"],
    ["POST /v1/approvals/x.p1", { decision: "yes" }, 422, "decision"],
    ["GET /v1/cases?status=open", undefined, 422, "status"],
    ["GET /v1/cases?cursor=2", undefined, 422, "cursor"],
    ["GET CASE/events?types=message", undefined, 422, "types"],
  ];

  it("names the field and stores nothing", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    const before = await ada.events();
    for (const [request, body, status, field] of requests) {
      const answer = await desk.api(...request.replace("CASE", `/v1/cases/${ada.id}`).split(" "), body);
      expect.soft(answer.body, `${request} ${field}`).toMatchObject({
        status,
        title: expect.any(String),
        detail: expect.stringContaining(field),
        errors: [{ field: expect.stringContaining(field) }],
      });
      expect([answer.status, answer.headers.get("content-type")]).toEqual([
        status,
        "application/problem+json",
      ]);
    }
    expect(await ada.events()).toEqual(before);
    await expect.poll(() => desk.list("/v1/cases")).toHaveLength(1);
    expect(await desk.list("/v1/rules")).toEqual([]);
  });

  it("is refused by its count of values, before each is checked", async () => {
    const guard = { tool: Array(200_000).fill(1) };
    expect(await desk.api("POST", "/v1/rules", { text: "Hold.", guard })).toMatchObject({
      status: 413,
      body: { detail: expect.stringContaining("20000 values") },
    });
    await desk.openCase({ message: '",[{\\'.repeat(30_000) });
  });

  it("is refused past the size limits, and when the file is no photo or PDF", async () => {
    const { id } = await desk.openCase();
    const statusOf = async (route, body) => (await desk.api("POST", `/v1/cases/${id}/${route}`, body)).status;
    expect(await statusOf("messages", { text: "x".repeat(4_000_000) })).toBe(413);
    expect(await statusOf("attachments", new Uint8Array(20_000_000))).toBe(413);
    expect(await statusOf("attachments", "<svg></svg>")).toBe(415);
    expect((await desk.blobs.list()).objects).toHaveLength(0);
  });
});

describe("Idempotency-Key", () => {
  it("opens one case for requests that race, and refuses the key with another body", async () => {
    const open = (body) => desk.api("POST", "/v1/cases?wait=30", body, keyed("k"));
    desk.script("Hello, Ada.");
    const answers = await Promise.all([
      open({ customerId: 7, message: "Hi" }),
      open({ message: "Hi", customerId: "7" }),
    ]);
    const { id } = answers[0].body;
    for (const answer of answers)
      expect(answer).toMatchObject({ status: 201, body: { id, reply: "Hello, Ada." } });
    expect((await open({ customerId: 8, message: "Hi" })).status).toBe(422);
    expect(await desk.list(`/v1/cases/${id}/messages`)).toHaveLength(2);
  });

  it("stores a message, a photo and a rule once", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    const rule = { text: "Hold.", guard: { tool: "refund" } };
    for (const [route, body, other] of [
      ["messages", { text: "Hi" }, { text: "Bye" }],
      ["attachments", PHOTO, Uint8Array.from([...PHOTO, 0])],
      ["rules", rule, { ...rule, guard: { tool: "*" } }],
    ]) {
      const send = (sent) => desk.api("POST", `/v1/cases/${ada.id}/${route}`, sent, keyed("k"));
      const first = await send(body);
      expect(first.status).toBeLessThan(300);
      expect(await send(body)).toMatchObject({ status: first.status, body: first.body });
      expect((await send(other)).status, route).toBe(422);
    }
    expect(await desk.list("/v1/rules")).toHaveLength(1);
  });

  it("does not let a late retry of a resume undo a later takeover", async () => {
    const ada = await desk.openCase();
    const post = (route, body?) => desk.api("POST", `/v1/cases/${ada.id}/${route}`, body, keyed("k"));
    await post("handoff", { reason: "Angry." });
    expect((await post("resume")).body.status).toBe("waiting");
    await ada.staffSays("I have this one.");
    expect(await post("resume")).toMatchObject({ status: 200, body: { status: "handed_off" } });
    expect((await post("handoff", { reason: "Calm." })).status).toBe(422);
    await desk.ok("DELETE", `/v1/cases/${ada.id}`);
    expect((await desk.blobs.list()).objects).toHaveLength(0);
  });

  it("compacts once, though the case has grown by the time of the repeat", async () => {
    const ada = await desk.openCase();
    const compact = () => desk.ok("POST", `/v1/cases/${ada.id}/compact`, undefined, keyed("k"));
    for (const round of [1, 2]) {
      for (const text of ["One.", "Two.", "Three."]) await ada.says(text);
      expect(await compact(), `round ${round}`).toEqual({ outcome: "compacted" });
    }
    expect((await ada.view()).compactions).toBe(1);
  });

  it("keeps the keys of different callers apart", async () => {
    const ada = await desk.openCase();
    const tokens = [
      await desk.supervisorToken("Sam"),
      await desk.supervisorToken("service"),
      ada.token,
      desk.key,
    ];
    for (const token of tokens)
      await desk.ok("POST", `/v1/cases/${ada.id}/messages`, { text: "Hi" }, keyed("k", token));
    expect((await ada.messages()).filter(({ text }) => text === "Hi")).toHaveLength(4);
  });
});
