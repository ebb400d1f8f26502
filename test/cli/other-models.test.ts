import { startDesk } from "caseboard/testing";
import { expect, it, onTestFinished } from "vitest";
import { launch } from "../../src/kit/cli/launch.ts";
import { folderWith } from "./folder.ts";

/** A project whose Worker asks the model that the path names, and passes the answer on. */
const project = () =>
  folderWith({
    "package.json": JSON.stringify({ caseboard: { configs: ["agent.json"] } }),
    "agent.json": JSON.stringify({
      name: "agent",
      main: "worker.js",
      compatibility_date: "2026-12-01",
      d1_databases: [{ binding: "DB", database_name: "db" }],
    }),
    "migrations/0001.sql": "CREATE TABLE cases (id TEXT);",
    "worker.js": `export default {
      fetch: (request, env) => fetch(env.ANTHROPIC_BASE_URL + "/v1/messages", {
        method: "POST",
        headers: { "x-api-key": "any", "anthropic-version": "2023-06-01", "content-type": "application/json" },
        body: JSON.stringify({
          model: new URL(request.url).pathname.slice(1),
          max_tokens: 100000,
          messages: [{ role: "user", content: "Hello" }],
        }),
      }),
    };`,
  });

async function expectOtherModelsAt(url) {
  const statusOf = async (model) => (await fetch(`${url}/${model}`)).status;
  expect(await statusOf("claude-sonnet-6")).toBe(200);
  expect(await statusOf("global.anthropic.claude-sonnet-5-5")).toBe(200);
  // A cloud's name keeps the model's own limits, and Haiku 4.5 cannot write 100,000 tokens.
  expect(await statusOf("claude-haiku-4-5@20251001")).toBe(400);
}

it("plays a new model, or one under a cloud's name, in a test", async () => {
  const desk = await startDesk({ root: project(), model: () => "Hello." });
  onTestFinished(() => desk.stop());
  desk.simulator.allowRejections = true;
  await expectOtherModelsAt(desk.url);
});

it("plays them for `caseboard dev`", async () => {
  const server = await launch({ root: project(), settings: { ANTHROPIC_API_KEY: "" } });
  onTestFinished(() => server.stop());
  await expectOtherModelsAt(server.url);
});
