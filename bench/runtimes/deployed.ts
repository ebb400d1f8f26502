import { resolve } from "node:path";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Miniflare } from "miniflare";
import { Desk } from "../../src/kit/testing/desk.ts";
import { politeModel } from "../../src/kit/testing/index.ts";
import { Stage } from "../../src/kit/testing/stage.ts";
import { type Fetch, serveFetch } from "./peer.ts";
import { startWorker } from "./workerd.ts";

const KEY = "a-service-key-for-the-benchmark-and-nothing-else";

/** Caseboard with its tools inside the Worker, for as long as `work` takes. */
export async function withDeployment<Result>(
  fetchModel: Fetch,
  work: (desk: Desk, miniflare: Miniflare) => Promise<Result>,
  { entry = "runtimes/caseboard-worker.ts", vars = {} } = {},
): Promise<Result> {
  const served = await serveFetch(fetchModel);
  const { miniflare, url } = await startWorker(entry, {
    bindings: { CASEBOARD_KEY: KEY, ANTHROPIC_API_KEY: "simulated", ANTHROPIC_BASE_URL: served.url, ...vars },
    durableObjects: { CASES: { className: "SupportCase", useSQLite: true } },
    d1Databases: ["DB"],
    r2Buckets: ["BLOBS"],
    // Nothing delegates here, but the binding has to exist.
    serviceBindings: { SUBAGENT: "main" },
  });
  const close = (): Promise<void> => miniflare.dispose().finally(served.close);
  try {
    const db = await miniflare.getD1Database("DB");
    const migrations = readMigrationFiles({
      migrationsFolder: resolve(import.meta.dirname, "../../migrations"),
    });
    await db.batch(migrations.flatMap(({ sql }) => sql).map((statement) => db.prepare(statement)));
    // The desk serves only as a REST client: `fetchModel` plays the model.
    return await work(
      new Desk({ url, key: KEY, simulator: new Stage({ model: politeModel }), close }),
      miniflare,
    );
  } finally {
    await close();
  }
}
