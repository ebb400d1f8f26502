import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { type Desk, startDesk } from "../../src/kit/testing/index.ts";

/** Runs the real wrangler.toml, but for its entry, which lets a test change the agent's settings. */
export function useNorthwind(): () => Desk {
  let desk: Desk;
  let folder: string;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "northwind-"));
    const config = (await readFile("wrangler.toml", "utf8")).replace(
      /^(main|directory|migrations_dir) = "(.*)"$/gm,
      (_, key, path) =>
        `${key} = ${JSON.stringify(resolve(key === "main" ? "test/northwind/worker.ts" : path))}`,
    );
    await writeFile(join(folder, "wrangler.toml"), config);
    desk = await startDesk({ config: join(folder, "wrangler.toml") });
  });
  beforeEach(async () => {
    desk.simulator.reset();
    await desk.ok("PUT", "/test/settings", {});
  });
  afterAll(async () => {
    await desk?.stop();
    await rm(folder, { recursive: true });
  });
  return () => desk;
}
