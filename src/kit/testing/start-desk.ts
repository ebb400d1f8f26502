import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { TEST_CLOCK_PATH } from "../../core/movable-clock.ts";
import { type ScriptedModel, serveSimulator } from "../simulator/index.ts";
import { preload } from "../sync/sync.ts";
import { Desk } from "./desk.ts";
import {
  ownDatabases,
  readProject,
  requireConfigs,
  scriptedModelOf,
  wranglerEnvironment,
} from "./project.ts";
import { Stage } from "./stage.ts";
import { nearestModel } from "./stand-ins.ts";

export interface DeskOptions {
  /** The folder with package.json. By default, the current one. */
  root?: string;
  /** The main Worker's wrangler config, or a list of every Worker's. By default, those that package.json names. */
  config?: string | string[];
  /** Plays whatever `script` does not. By default, the project's scripted model. */
  model?: ScriptedModel;
  /** Variables and secrets for the main Worker. */
  vars?: Record<string, string>;
}

/** Runs a project's real Workers on empty storage, with the simulator in place of Claude. */
export async function startDesk({ root, config, model, vars }: DeskOptions = {}): Promise<Desk> {
  const project = await readProject(root);
  const configs = typeof config === "string" ? project.configs.with(0, config) : (config ?? project.configs);
  requireConfigs({ root: project.root, configs });
  Object.assign(process.env, wranglerEnvironment());
  // Loaded here, because it takes a second and those who import only the simulator do not need it.
  const { createTestHarness } = await import("wrangler");

  const clock = { offsetMs: 0 };
  const simulator = new Stage({
    model: model ?? (await scriptedModelOf(project)),
    now: () => Date.now() + clock.offsetMs,
    otherModel: nearestModel,
  });
  const served = await serveSimulator(simulator);
  const secrets = {
    CASEBOARD_KEY: randomUUID(),
    CASEBOARD_TEST_KEY: randomUUID(),
    ANTHROPIC_API_KEY: "simulated",
    ANTHROPIC_BASE_URL: served.url,
    // A test must not post to the endpoint in a developer's .dev.vars.
    WEBHOOK_URL: "",
    // The local runtime has no jurisdictions.
    CASE_JURISDICTION: "none",
    ...vars,
  };
  const harness = createTestHarness({
    root: project.root,
    workers: configs.map((configPath, index) => (index === 0 ? { configPath, secrets } : { configPath })),
  });
  const close = async (): Promise<void> => {
    await harness.close().finally(served.close);
  };
  try {
    const { url } = await harness.listen();
    await harness.getWorker().applyD1Migrations("DB");
    for (const { worker, binding } of await ownDatabases({ root: project.root, configs })) {
      await harness.getWorker(worker).applyD1Migrations(binding);
    }
    if (project.articles) {
      const problems = await preload(
        { url: url.origin, key: secrets.CASEBOARD_KEY },
        resolve(project.root, project.articles),
      );
      if (problems.length > 0) throw new Error(problems.join("\n"));
    }
    const env = (worker?: string): Promise<unknown> => harness.getWorker(worker).getEnv();
    const send = async (): Promise<void> => {
      const headers = { authorization: `Bearer ${secrets.CASEBOARD_TEST_KEY}` };
      const { status } = await fetch(new URL(TEST_CLOCK_PATH, url), {
        method: "POST",
        headers,
        body: String(clock.offsetMs),
      });
      if (status !== 204)
        throw new Error(
          `The Worker answered ${status} at ${TEST_CLOCK_PATH}. Pass that path on to Caseboard.`,
        );
    };
    // Set the clock once now, because only timers that start afterwards follow it. If the project's Worker does not
    // pass the path on, everything but `advance` still works, so that error is left for `advance` to throw.
    await send().catch(() => {});
    return new Desk({
      url: url.origin,
      key: secrets.CASEBOARD_KEY,
      simulator,
      env,
      clock: Object.assign(clock, { send }),
      close,
    });
  } catch (error) {
    await close();
    throw error;
  }
}
