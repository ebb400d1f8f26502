import type { CaseStub, Signal } from "../../../src/case/api.ts";
import { type LiveCase, loadCase } from "../../../src/case/case.ts";
import { runDirectly } from "../../../src/case/platform.ts";
import type { Env } from "../../../src/core/env.ts";
import type { Agent } from "../../../src/define/agent.ts";
import type { Runtime } from "../../../src/define/runtime.ts";
import { LIBRARY_NAME } from "../../../src/knowledge/remote.ts";
import type { ModelRequest } from "../../../src/log/content.ts";
import type { Model } from "../../../src/model/client.ts";
import { Rulebook } from "../../../src/services/rulebook.ts";
import { database, KEEPER_NAME, type KeeperHost } from "../../../src/store/database.ts";
import { Keeper } from "../../../src/store/keeper.ts";
import { type CaseLine, investigate } from "../../../src/subagent/investigate.ts";
import { type Anthropic, CONNECTION } from "./anthropic.ts";
import { Host, type Life } from "./host.ts";
import { type Caller, call, WORKER } from "./network.ts";
import type { Run } from "./run.ts";
import { Stores } from "./stores.ts";

/** Long enough that a turn which waited for it would show, and just inside the engine's patience. */
export const SLOW_SUMMARY_MS = 220_000;
const WEBHOOK_ORIGIN = "http://webhooks.invalid";

/** How the oracle watches a case from outside. */
export interface Watcher {
  /** A turn's request has reached the model. */
  asked(request: ModelRequest): void;
  /** Any call on the turn's behalf, from when it leaves until it is answered. */
  busyWith(work: Promise<unknown>): void;
  summaryEnding(): void;
  delivered(seq: number): void;
  /** The customer's end of the live stream. */
  screen: { connected(): void; modelWrote(text: string): void; signalled(signal: Signal): void };
}

/** Cloudflare in one process: a Durable Object for each case, and the bindings between them. */
export class Platform {
  readonly hosts = new Map<string, Host>();
  readonly keeper: Host<Keeper>;
  readonly stores: Stores;
  readonly anthropic: Anthropic;
  readonly runtime: Runtime;
  /** The Worker's. */
  readonly env: Env;
  readonly rulebook: Rulebook;
  agent: Agent;
  sendsWebhooks = false;
  /** The project's own bindings, for one life of a case. */
  bindings: (life: Life) => object = () => ({});
  watcherOf!: (caseId: string) => Watcher;
  readonly #run: Run;
  readonly #lives: Life[] = [];

  constructor(run: Run, anthropic: Anthropic, agent: Agent) {
    this.#run = run;
    this.anthropic = anthropic;
    this.agent = agent;
    this.stores = new Stores(run);
    this.keeper = new Host(
      run,
      KEEPER_NAME,
      (life) => new Keeper(life.ports().sql, this.stores.d1(life), run.time),
    );
    this.runtime = { agent: () => this.agent, clock: run.time };
    this.env = this.#envFor(WORKER);
    this.rulebook = new Rulebook(this.runtime, this.env, this.#modelFor(WORKER));
  }

  host(caseId: string): Host {
    const host = this.hosts.get(caseId) ?? new Host(this.#run, caseId, (life) => this.#load(life));
    this.hosts.set(caseId, host);
    return host;
  }

  deploy(agent: Agent): void {
    for (const { life } of [...this.hosts.values(), this.keeper]) life?.crash();
    this.agent = agent;
  }

  /** All that the global `fetch` can reach. */
  async fetch(request: Request): Promise<Response> {
    const run = this.#run;
    const { origin, pathname } = new URL(request.url);
    if (origin !== WEBHOOK_ORIGIN) return this.anthropic.fetch(request);
    const life = this.#lives[Number(pathname.slice(1))] as Life;
    const { data } = await request.json();
    return call(run, life, () => {
      if (run.strikes("webhook")) return new Response(null, { status: run.dice.pick([500, 503, 429]) });
      this.watcherOf(data.caseId).delivered(data.seq);
      return new Response();
    });
  }

  close(): void {
    for (const { disk } of [...this.hosts.values(), this.keeper]) disk.database.close();
    this.stores.rows.database.close();
  }

  #envFor(from: Caller): Env {
    const stub = (caseId: string): CaseStub => ({
      ask: async (name, args) => {
        const answer = await call(this.#run, from, () =>
          this.host(caseId).enter(({ api }) => Reflect.apply(api[name], api, args)),
        );
        this.#run.note(`case accepted ${name}`, caseId);
        return structuredClone(answer);
      },
    });
    const keeper: KeeperHost = {
      keeper: (name, args) =>
        call(this.#run, from, () =>
          this.keeper
            .enter(async (live) => structuredClone(await Reflect.apply(live[name], live, args)))
            .catch((error: unknown) => {
              // To a case, a keeper that crashes is a D1 that fails.
              this.stores.failedAt.d1 = this.#run.now;
              throw error;
            }),
        ),
    };
    return {
      // No simulated agent has a help centre, so the library has no suggestions for an erasure to take out.
      CASES: {
        getByName: (name: string) =>
          ({ [LIBRARY_NAME]: { suggestions() {} }, [KEEPER_NAME]: keeper })[name] ?? stub(name),
      },
      DB: this.stores.d1(from),
      BLOBS: this.stores.r2(from),
      ANTHROPIC_API_KEY: CONNECTION.apiKey,
      ANTHROPIC_BASE_URL: CONNECTION.baseUrl,
    } as unknown as Env;
  }

  #modelFor(from: Caller): Model {
    const run = this.#run;
    return (request, modelCall) => {
      const { kind, caseId } = modelCall;
      const watcher = caseId === undefined ? undefined : this.watcherOf(caseId);
      if (kind === "turn") from.whenSynced(() => watcher?.asked(request));
      const onText = (text: string): void => {
        if (kind === "turn") watcher?.screen.modelWrote(text);
        modelCall.onText?.(text);
      };
      const answered = call(run, from, async () => {
        const reply = await this.anthropic.ask(request, { ...modelCall, onText });
        const isSlow = run.dice.chance(kind === "summary" ? 0.4 : 0.02);
        await run.time.sleep(
          isSlow ? (kind === "summary" ? SLOW_SUMMARY_MS : 100_000) : run.dice.between(50, 2_500),
        );
        if (kind === "summary" && isSlow && from.alive) watcher?.summaryEnding();
        return reply;
      });
      if (kind === "turn") watcher?.busyWith(answered);
      return answered;
    };
  }

  #load(life: Life): LiveCase {
    const run = this.#run;
    const webhooks = {
      WEBHOOK_URL: `${WEBHOOK_ORIGIN}/${this.#lives.push(life) - 1}`,
      WEBHOOK_SECRET: `whsec_${btoa("a secret for the simulation")}`,
    };
    const env = { ...this.#envFor(life), ...this.bindings(life), ...(this.sendsWebhooks && webhooks) };
    const back = <Result>(work: () => Promise<Result>) => call(run, WORKER, () => life.serve(work));
    const { screen } = this.watcherOf(life.host.id);
    screen.connected();
    return loadCase({
      ...life.ports(),
      agent: () => this.agent,
      env,
      db: database(env),
      model: this.#modelFor(life),
      runTool: runDirectly,
      investigate: (assignment, line) => {
        life.countBindingCall();
        const remote: CaseLine = {
          mayCall: () => back(() => line.mayCall()),
          spent: (usage) => back(() => line.spent(usage)),
          callTool: (name, input) => back(() => line.callTool(name, input)),
        };
        const report = call(run, life, () =>
          investigate(assignment, remote, this.#modelFor(WORKER), run.time),
        );
        this.watcherOf(life.host.id).busyWith(report);
        return report;
      },
      broadcast: (signal) => life.whenSynced(() => screen.signalled(signal)),
      random: () => run.dice.next(),
    });
  }
}
