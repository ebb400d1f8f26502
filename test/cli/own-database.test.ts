import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDesk } from "caseboard/testing";
import { expect, it, onTestFinished } from "vitest";
import { launch } from "../../src/kit/cli/launch.ts";
import { ownDatabases, readProject } from "../../src/kit/testing/project.ts";
import { folderWith } from "./folder.ts";

const database = (binding: string, rest: object = {}) => ({
  binding,
  database_name: binding.toLowerCase(),
  ...rest,
});

const worker = (name: string, d1_databases: object[]) =>
  JSON.stringify({ name, main: "worker.js", compatibility_date: "2026-12-01", d1_databases });

function shopWith(...databases: object[]) {
  return folderWith({
    "package.json": JSON.stringify({ caseboard: { configs: ["agent.json", "depot.json"] } }),
    "agent.json": worker("agent", [
      database("DB"),
      database("SHOP", { migrations_dir: "shop" }),
      ...databases,
    ]),
    "depot.json": worker("depot", [database("DB", { database_id: "depot", migrations_dir: "shop" })]),
    "migrations/0001.sql": "CREATE TABLE cases (id TEXT);",
    "shop/0001.sql": "CREATE TABLE orders (status TEXT); INSERT INTO orders VALUES ('pending');",
    "worker.js": `export default {
      fetch: async (_, env) => new Response(await env.SHOP.prepare("SELECT * FROM orders").first("status")),
    };`,
  });
}

it("migrates a project's own databases for a test, which can seed and read them", async () => {
  const desk = await startDesk({ root: shopWith() });
  onTestFinished(() => desk.stop());
  expect(await desk.ok("GET", "/")).toBe("pending");

  const { SHOP } = await desk.env<{ SHOP: D1Database }>();
  await SHOP.exec("UPDATE orders SET status = 'delivered'");
  expect(await desk.ok("GET", "/")).toBe("delivered");

  const { DB } = await desk.env("depot");
  expect(await DB.prepare("SELECT * FROM orders").first("status")).toBe("pending");
});

it("migrates them for `caseboard dev`", async () => {
  const root = shopWith();
  writeFileSync(join(root, "package.json"), JSON.stringify({ caseboard: { configs: ["agent.json"] } }));
  const server = await launch({ root, settings: { ANTHROPIC_API_KEY: "" } });
  onTestFinished(() => server.stop());
  expect(await (await fetch(server.url)).text()).toBe("pending");
});

it("leaves alone a database that is remote, or has no migrations", async () => {
  const root = shopWith(database("LIVE", { migrations_dir: "shop", remote: true }), database("BARE"));
  expect(await ownDatabases(await readProject(root))).toEqual([
    { config: "agent.json", worker: "agent", binding: "SHOP" },
    { config: "depot.json", worker: "depot", binding: "DB" },
  ]);
});
