// The real runtime, with an agent and a clock that a test can change. Locally a Worker and its Durable
// Objects share one isolate, so module state reaches every case.
import { assemble } from "../../../src/assemble.ts";
import type { Env } from "../../../src/core/env.ts";
import { movableClock as clock, setOffset } from "../../../src/core/movable-clock.ts";
import type { SqlValue } from "../../../src/core/ports.ts";
import { chatwoot, defineAgent, email, zendesk } from "../../../src/index.ts";
import { catchUp } from "../../../src/services/test-clock.ts";
import { KEEPER_NAME } from "../../../src/store/database.ts";
import { deliverMail, withErrorCodes } from "./mail.ts";
import { note, readMeter, stopMeter } from "./meter.ts";
import { endOutages, startOutage, watchBindings, watchSql } from "./outages.ts";
import { CONTROL_PATH, ECHO_LINE, flatten, type Outage } from "./protocol.ts";
import { deserialise } from "./remote.ts";

let agent = defineAgent({ instructions: "Nothing is deployed yet." });
const caseIds = new Set<string>();
const { worker, SupportCase } = assemble({ agent: () => agent, clock });

export class PuppetCase extends SupportCase {
  readonly #exec = watchSql(this.ctx.storage.sql);

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    if (ctx.id.name) caseIds.add(ctx.id.name);
  }

  override async alarm(): Promise<void> {
    note("alarm");
    try {
      await super.alarm?.();
    } finally {
      note("alarm ended");
    }
  }

  puppetSql(query: string, values: SqlValue[]): object[] {
    return this.#exec(query, ...values).toArray();
  }

  puppetBytes(): number {
    return this.ctx.storage.sql.databaseSize;
  }

  puppetAlarm(): Promise<number | null> {
    return this.ctx.storage.getAlarm();
  }

  puppetSetAlarm(at: number | null): Promise<void> {
    return at === null ? this.ctx.storage.deleteAlarm() : this.ctx.storage.setAlarm(at);
  }

  /** workerd fires an alarm that is past, so a stuck one has to be faked. It lasts until the alarm is next set. */
  puppetJamAlarm(at: number): void {
    const { storage } = this.ctx;
    const { getAlarm, setAlarm } = storage;
    storage.getAlarm = async () => at;
    storage.setAlarm = (time) => Object.assign(storage, { getAlarm, setAlarm }).setAlarm(time);
  }

  async puppetCrash(wipe: boolean): Promise<void> {
    await this.ctx.blockConcurrencyWhile(async () => {
      if (wipe) await this.ctx.storage.deleteAll();
      await this.ctx.storage.sync();
      this.ctx.abort("Crashed by the test.");
    });
  }
}

function puppet(env: Env, caseId: string): PuppetCase {
  return env.CASES.getByName(caseId) as unknown as PuppetCase;
}

function crash(env: Env, caseId: string, wipe = false): Promise<void> {
  return puppet(env, caseId)
    .puppetCrash(wipe)
    .catch((error) => {
      if (!error.durableObjectReset) throw error;
    });
}

const commands = {
  deploy(_: Env, deployment: string): void {
    const { mcp, channels, ...settings } = deserialise(deployment);
    const built = channels?.map((each) =>
      "chatwoot" in each
        ? chatwoot(each.chatwoot)
        : "email" in each
          ? email(withErrorCodes(each.email))
          : zendesk(each.zendesk),
    );
    for (const line of ["delayMessage", "cancelledMessage"] as const)
      if (settings[line] === ECHO_LINE) settings[line] = (facts) => JSON.stringify({ line, ...facts });
    agent = defineAgent({
      ...settings,
      mcp: mcp && (() => mcp),
      channels: built && (() => built),
    });
  },
  moveClock: async (_: Env, offsetMs: number): Promise<void> => setOffset(offsetMs),
  async setClock(env: Env, offsetMs: number): Promise<void> {
    setOffset(offsetMs);
    await catchUp(env, [...caseIds]);
  },
  async reset(env: Env): Promise<void> {
    endOutages();
    stopMeter();
    await Promise.all([...caseIds].map((caseId) => crash(env, caseId, true)));
    caseIds.clear();
    setOffset(0);
    const { results } = await env.DB.prepare(
      "select name from sqlite_master where type = 'table' and name not glob '_cf_*' and name not glob 'sqlite_*'",
    ).all<{ name: string }>();
    await env.DB.batch(results.map(({ name }) => env.DB.prepare(`delete from "${name}"`)));
    // A request that was still on its way may have woken the keeper, which would find the empty D1 behind.
    await crash(env, KEEPER_NAME, true);
    for (let page = await env.BLOBS.list(); page.objects.length > 0; page = await env.BLOBS.list()) {
      await env.BLOBS.delete(page.objects.map(({ key }) => key));
    }
  },
  async migrate(env: Env, statements: string[]): Promise<void> {
    await env.DB.batch(statements.map((statement) => env.DB.prepare(statement)));
  },
  crash,
  mail: (env: Env, base64: string, from: string, to: string) => deliverMail(worker, env, base64, from, to),
  sql: (env: Env, caseId: string, query: string, values: SqlValue[]) =>
    puppet(env, caseId).puppetSql(query, values),
  objects: () => [...caseIds],
  storedBytes: (env: Env, caseId: string) => puppet(env, caseId).puppetBytes(),
  alarm: (env: Env, caseId: string) => puppet(env, caseId).puppetAlarm(),
  setAlarm: (env: Env, caseId: string, at: number | null) => puppet(env, caseId).puppetSetAlarm(at),
  jamAlarm: (env: Env, caseId: string, at: number) => puppet(env, caseId).puppetJamAlarm(at),
  fail: (env: Env, outage: Outage) => startOutage(env, outage),
  mend: endOutages,
  collectGarbage: () => (globalThis.gc as () => void)(),
  meter(env: Env) {
    watchBindings(env);
    return readMeter();
  },
};

export type Command = keyof typeof commands;

export default {
  ...worker,
  async fetch(request, env, ctx) {
    if (new URL(request.url).pathname !== CONTROL_PATH) return worker.fetch(request, env, ctx);
    const [command, ...args] = await request.json<[Command, ...unknown[]]>();
    try {
      return Response.json({ value: await Reflect.apply(commands[command], undefined, [env, ...args]) });
    } catch (error) {
      return Response.json({ error: flatten(error) });
    }
  },
} satisfies ExportedHandler<Env>;
