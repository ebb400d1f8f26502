import { DurableObject } from "cloudflare:workers";
import type { CaseStub, Method } from "../src/case/api.ts";
import { type Signal, throwIfRefusal } from "../src/case/api.ts";
import { loadCase } from "../src/case/case.ts";
import type { Platform } from "../src/case/platform.ts";
import { surroundingsOf } from "../src/case/rehearsal.ts";
import type { Env } from "../src/core/env.ts";
import { isRejection, isTryLater } from "../src/core/errors.ts";
import type { Sql } from "../src/core/ports.ts";
import { withoutText } from "../src/core/report.ts";
import type { Runtime } from "../src/define/runtime.ts";
import { Library } from "../src/knowledge/library.ts";
import type { LibraryHost } from "../src/knowledge/remote.ts";
import { Suggestions } from "../src/knowledge/suggestions.ts";
import { modelOf } from "../src/model/connection.ts";
import { observed } from "../src/model/observed.ts";
import { database, type KeeperHost } from "../src/store/database.ts";
import { Keeper } from "../src/store/keeper.ts";
import { sendSubagent } from "../src/subagent/remote.ts";

export type SupportCaseClass = new (ctx: DurableObjectState, env: Env) => DurableObject<Env>;

function send(socket: WebSocket, signal: Signal): void {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(signal));
}

function platformOf(deployed: Runtime, bindings: Env, ctx: DurableObjectState): Platform {
  const { storage } = ctx;
  const sql: Sql = {
    all: <Row>(query: string, ...values: unknown[]) => storage.sql.exec(query, ...values).toArray() as Row[],
    transaction: (work) => storage.transactionSync(work),
  };
  const runtime = surroundingsOf(deployed, bindings, ctx.id.name ?? "", sql);
  const { env } = runtime;
  // The platform's alarms keep real time, and the runtime's clock may be ahead of it in a test.
  const aheadMs = (): number => runtime.clock.now() - Date.now();
  const model = observed(modelOf(runtime.agent, env), runtime);
  return {
    ...runtime,
    db: database(env),
    model,
    sql,
    sync: () => storage.sync(),
    alarm: {
      async get() {
        const at = await storage.getAlarm();
        return at === null ? null : at + aheadMs();
      },
      set: (at) =>
        void (at === undefined
          ? storage.deleteAlarm()
          : storage.setAlarm(Math.max(at - aheadMs(), Date.now()))),
    },
    investigate: (assignment, line) => sendSubagent(runtime.agent(), env, model, assignment, line),
    broadcast(signal) {
      for (const socket of ctx.getWebSockets()) send(socket, signal);
    },
    random: Math.random,
  };
}

/** The shell: storage, the alarm, sockets and RPC. What a case does is in src/case. */
export function supportCase(runtime: Runtime): SupportCaseClass {
  return class SupportCase extends DurableObject<Env> implements CaseStub, LibraryHost, KeeperHost {
    readonly #platform = platformOf(runtime, this.env, this.ctx);
    readonly #case = loadCase(this.#platform);
    #library: Library | undefined;
    #suggestions: Suggestions | undefined;
    #keeper: Keeper | undefined;

    /** Only the one object that holds the articles is asked this. It is never a case. */
    library(method: keyof Library, args: unknown[]): unknown {
      this.#library ??= new Library(this.#platform.sql);
      return Reflect.apply(this.#library[method], this.#library, args);
    }

    suggestions(method: keyof Suggestions, args: unknown[]): unknown {
      this.#suggestions ??= new Suggestions(this.#platform.sql);
      return Reflect.apply(this.#suggestions[method], this.#suggestions, args);
    }

    /** Only the one object that holds the second copy of D1 is asked this. */
    keeper(method: keyof Keeper, args: unknown[]): Promise<unknown> {
      this.#keeper ??= new Keeper(this.#platform.sql, this.env.DB, runtime.clock);
      const keeper = this.#keeper;
      return Promise.try(() => Reflect.apply(keeper[method], keeper, args)).catch((error: unknown) => error);
    }

    /** Every method of `CaseApi` comes through here. */
    async ask(method: Method, args: unknown[]): Promise<unknown> {
      const { api } = this.#case;
      try {
        return await Reflect.apply(api[method], api, args);
      } catch (error) {
        // `caseById` throws it again on the other side.
        if (isRejection(error) || isTryLater(error)) return error;
        throw this.#withoutText(error, method);
      }
    }

    override alarm(): Promise<void> {
      return this.#case.alarm().catch((error: unknown) => {
        throw this.#withoutText(error, "alarm");
      });
    }

    override async fetch(): Promise<Response> {
      throwIfRefusal(await this.ask("view", []));
      const { 0: client, 1: server } = new WebSocketPair();
      this.ctx.acceptWebSocket(server);
      for (const signal of this.#case.greeting()) send(server, signal);
      return new Response(null, { status: 101, webSocket: client });
    }

    /** A D1 error quotes its query's values, and must not leave the object for the platform to log. */
    #withoutText(error: unknown, method: string): Error {
      return withoutText(error, "case.failed", { caseId: this.ctx.id.name, method });
    }
  };
}
