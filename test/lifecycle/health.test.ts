import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { describe, expect, inject, it, onTestFinished } from "vitest";
import { zendesk } from "../../src/channels/index.ts";
import type { Env } from "../../src/core/env.ts";
import { defineAgent } from "../../src/define/agent.ts";
import { problemsOf } from "../../src/services/health.ts";
import { useDesk } from "../support/desk.ts";
import { startPuppetDesk } from "../support/puppet/desk.ts";

const SECRET = "xyzzy!";

describe("/health", () => {
  const desk = useDesk();
  const health = () => desk.api("GET", "/health", undefined, { token: null });
  const chatwoot = { url: "https://chat.example", accountId: 1, secret: SECRET, token: SECRET };

  it("is ok when nothing is missing", async () => {
    expect(await health()).toMatchObject({ status: 200, body: { status: "ok" } });
  });

  it.each([
    ["mcp: 0.url", { mcp: [{ name: "crm", url: SECRET }] }],
    [
      "headers.key",
      { mcp: [{ name: "crm", url: "https://crm.example", headers: { key: `${SECRET}\n${SECRET}` } }] },
    ],
    ["Another channel is called chatwoot", { channels: [{ chatwoot }, { chatwoot }] }],
  ])("names a bad setting, and not its value: %s", async (named, agent) => {
    onTestFinished(() => desk.deploy());
    await desk.deploy(agent);
    const { status, body } = await health();
    expect({ status, problems: body.problems }).toEqual({
      status: 503,
      problems: [expect.stringContaining(named)],
    });
    expect(JSON.stringify(body)).not.toContain(SECRET);
  });

  it.each(["dollarsPerDay", "dollarsPerAnonymousDay"])(
    "fails until the next day once %s is spent",
    async (limit) => {
      onTestFinished(() => desk.deploy());
      await desk.deploy({ limits: { [limit]: 0.000_001 } });
      const ada = await desk.openCase();
      await ada.says("Hello");
      await expect.poll(() => desk.sql(ada.id, "SELECT name FROM jobs")).toEqual([]);
      await expect
        .poll(health)
        .toMatchObject({ status: 503, body: { problems: [expect.stringContaining(limit)] } });
      await desk.advance(24 * 3_600_000);
      expect((await health()).status).toBe(200);
    },
  );

  it("fails while the help centre is down, and warns while R2 is", async () => {
    onTestFinished(() => desk.deploy());
    await desk.deploy({ knowledge: true });
    await desk.fail("sql");
    await desk.fail("r2");
    expect((await health()).body).toMatchObject({
      problems: [expect.stringContaining("second copy"), expect.stringContaining("help centre is down")],
      warnings: [expect.stringContaining("R2 is down")],
    });
    await desk.mend();
    expect((await health()).body).toEqual({ status: "ok" });
  });

  it("fails from when a case finds the project's own search down, until one finds it up", async () => {
    onTestFinished(() => desk.deploy());
    let isDown = true;
    await desk.deploy({
      knowledge: { search: async () => (isDown ? Promise.reject(new Error(SECRET)) : []) },
    });
    const ada = await desk.openCase();
    await ada.says("What is your returns policy?");
    expect((await health()).body.problems).toEqual([expect.stringContaining("knowledge.search fails")]);
    isDown = false;
    await ada.says("And your shipping policy?");
    expect((await health()).status).toBe(200);
  });

  it("answers while D1 hangs, and so does the doctor", async () => {
    await desk.fail("d1", { stalls: true });
    const answers = await Promise.all([health(), desk.api("POST", "/v1/doctor")]);
    await desk.mend();
    for (const { body } of answers) expect(body.problems).toEqual([expect.stringContaining("D1 is down")]);
  });

  it("finds a migration that was missed", async () => {
    await desk.db.exec("ALTER TABLE claims DROP COLUMN held_by");
    expect((await health()).body.problems).toEqual([
      expect.stringContaining("d1 migrations apply DB --remote"),
    ]);
  });

  it("answers with no bindings and no secrets, and names each", async () => {
    const bare = await startPuppetDesk({
      bundlePath: inject("puppetBundlePath"),
      vars: {
        CASEBOARD_KEY: undefined,
        ANTHROPIC_API_KEY: undefined,
        WEBHOOK_URL: SECRET,
        WEBHOOK_SECRET: SECRET,
      },
      worker: { durableObjects: {}, r2Buckets: [], serviceBindings: {} },
    });
    onTestFinished(() => bare.stop());
    const { problems } = (await bare.api("GET", "/health", undefined, { token: null })).body;
    expect(problems.map((line) => line.replace(/(?<=\.) .*/, ""))).toEqual([
      "The binding CASES is missing.",
      "The binding BLOBS is missing.",
      "The binding SUBAGENT is missing.",
      "The secret CASEBOARD_KEY is not set.",
      "The secret ANTHROPIC_API_KEY is not set.",
      "WEBHOOK_URL is not an http or https URL.",
      "WEBHOOK_SECRET is not base64.",
    ]);
  });

  it("shows a helpdesk's complaint about its options, and not what a project's own function throws", () => {
    const agent = defineAgent({
      instructions: "Help.",
      mcp: () => JSON.parse(SECRET),
      channels: () => [zendesk({ url: SECRET } as never)],
    });
    const problems = problemsOf(agent, {} as Env).join("\n");
    expect(problems).toMatch(/binding DB.*mcp: The function threw.*options: url/s);
    expect(problems).not.toContain(SECRET);
  });
});

it("does not start a Worker whose agent is badly defined, and names the field", async () => {
  const contents = `
    import { createCaseboard, defineAgent } from "../../src/index.ts";
    export default createCaseboard(defineAgent({ instructions: "Help.", window: { clear: { keep: -1 } } })).worker;`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    write: false,
  });
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      modules: true,
      script: outputFiles[0]?.text ?? "",
      compatibilityDate: "2026-12-01",
      cf: false,
      handleStructuredLogs() {},
    }),
  );
  onTestFinished(() => miniflare.dispose().catch(() => {}));
  await expect(miniflare.ready).rejects.toThrow("Agent definition: window.clear.keep");
});
