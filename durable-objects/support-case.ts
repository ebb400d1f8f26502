import { DurableObject } from "cloudflare:workers";
import { type Signal, throwIfRefusal } from "../src/case/api.ts";
import { type LiveCase, loadCase } from "../src/case/case.ts";
import { connectionOf, type World } from "../src/case/platform.ts";
import type { Env } from "../src/core/env.ts";
import { isRejection, isTryLater } from "../src/core/errors.ts";
import { withoutText } from "../src/core/report.ts";
import type { Runtime } from "../src/define/runtime.ts";
import { type Connection, createModel } from "../src/model/client.ts";
import { database } from "../src/store/database.ts";
import type { Assignment, CaseLine, Report } from "../src/subagent/assignment.ts";

export type SupportCaseClass = new (ctx: DurableObjectState, env: Env) => DurableObject<Env>;

interface SubagentWorker {
  investigate(assignment: Assignment, connection: Connection, line: CaseLine): Promise<Report>;
}

function send(socket: WebSocket, signal: Signal): void {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(signal));
}

function worldOf(runtime: Runtime, ctx: DurableObjectState, env: Env): World {
  const { storage } = ctx;
  // The platform's alarms keep real time, and the runtime's clock may be ahead of it in a test.
  const aheadMs = (): number => runtime.clock.now() - Date.now();
  return {
    ...runtime,
    env,
    db: database(env.DB),
    model: createModel(connectionOf(env)),
    sql: {
      all: <Row>(query: string, ...values: unknown[]) =>
        storage.sql.exec(query, ...values).toArray() as Row[],
      transaction: (work) => storage.transactionSync(work),
    },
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
    investigate: (assignment, line) =>
      (env.SUBAGENT as unknown as SubagentWorker).investigate(assignment, connectionOf(env), line),
    broadcast(signal) {
      for (const socket of ctx.getWebSockets()) send(socket, signal);
    },
    random: Math.random,
  };
}

type Api = LiveCase["api"];

/** A D1 error quotes its query's values, and must not leave the object for the platform to log. */
function discreet({ api, desk, alarm }: LiveCase, caseId: string | undefined): LiveCase {
  const methods = Object.entries(api).map(([method, run]) => [
    method,
    (...args: unknown[]) =>
      Reflect.apply(run, api, args).catch((error: unknown) => {
        // `caseById` throws it again on the other side.
        if (isRejection(error) || isTryLater(error)) return error;
        throw withoutText(error, "case.failed", { caseId, method });
      }),
  ]);
  return {
    desk,
    api: Object.fromEntries(methods),
    alarm: () =>
      alarm().catch((error: unknown) => {
        throw withoutText(error, "case.failed", { caseId, method: "alarm" });
      }),
  };
}

/** The shell: storage, the alarm, sockets and RPC. What a case does is in src/case. */
export function supportCase(runtime: Runtime): SupportCaseClass {
  return class SupportCase extends DurableObject<Env> implements Api {
    readonly #case = discreet(loadCase(worldOf(runtime, this.ctx, this.env)), this.ctx.id.name);

    override alarm(): Promise<void> {
      return this.#case.alarm();
    }

    override async fetch(): Promise<Response> {
      const { lastSeq } = throwIfRefusal(await this.#case.api.view());
      const { 0: client, 1: server } = new WebSocketPair();
      this.ctx.acceptWebSocket(server);
      const { state, draft } = this.#case.desk;
      send(server, { type: "logged", seq: Math.max(lastSeq, state.seq) });
      if (draft) send(server, { type: "draft", text: draft });
      return new Response(null, { status: 101, webSocket: client });
    }

    // RPC reaches only methods on the prototype, so each is written out.
    open(...args: Parameters<Api["open"]>): ReturnType<Api["open"]> {
      return this.#case.api.open(...args);
    }
    post(...args: Parameters<Api["post"]>): ReturnType<Api["post"]> {
      return this.#case.api.post(...args);
    }
    settled(...args: Parameters<Api["settled"]>): ReturnType<Api["settled"]> {
      return this.#case.api.settled(...args);
    }
    view(...args: Parameters<Api["view"]>): ReturnType<Api["view"]> {
      return this.#case.api.view(...args);
    }
    peek(...args: Parameters<Api["peek"]>): ReturnType<Api["peek"]> {
      return this.#case.api.peek(...args);
    }
    events(...args: Parameters<Api["events"]>): ReturnType<Api["events"]> {
      return this.#case.api.events(...args);
    }
    window(...args: Parameters<Api["window"]>): ReturnType<Api["window"]> {
      return this.#case.api.window(...args);
    }
    notes(...args: Parameters<Api["notes"]>): ReturnType<Api["notes"]> {
      return this.#case.api.notes(...args);
    }
    read(...args: Parameters<Api["read"]>): ReturnType<Api["read"]> {
      return this.#case.api.read(...args);
    }
    attach(...args: Parameters<Api["attach"]>): ReturnType<Api["attach"]> {
      return this.#case.api.attach(...args);
    }
    attachment(...args: Parameters<Api["attachment"]>): ReturnType<Api["attachment"]> {
      return this.#case.api.attachment(...args);
    }
    compact(...args: Parameters<Api["compact"]>): ReturnType<Api["compact"]> {
      return this.#case.api.compact(...args);
    }
    handOff(...args: Parameters<Api["handOff"]>): ReturnType<Api["handOff"]> {
      return this.#case.api.handOff(...args);
    }
    resume(...args: Parameters<Api["resume"]>): ReturnType<Api["resume"]> {
      return this.#case.api.resume(...args);
    }
    close(...args: Parameters<Api["close"]>): ReturnType<Api["close"]> {
      return this.#case.api.close(...args);
    }
    mirror(...args: Parameters<Api["mirror"]>): ReturnType<Api["mirror"]> {
      return this.#case.api.mirror(...args);
    }
    approvals(...args: Parameters<Api["approvals"]>): ReturnType<Api["approvals"]> {
      return this.#case.api.approvals(...args);
    }
    decide(...args: Parameters<Api["decide"]>): ReturnType<Api["decide"]> {
      return this.#case.api.decide(...args);
    }
    charge(...args: Parameters<Api["charge"]>): ReturnType<Api["charge"]> {
      return this.#case.api.charge(...args);
    }
    rulesChanged(...args: Parameters<Api["rulesChanged"]>): ReturnType<Api["rulesChanged"]> {
      return this.#case.api.rulesChanged(...args);
    }
    wake(...args: Parameters<Api["wake"]>): ReturnType<Api["wake"]> {
      return this.#case.api.wake(...args);
    }
    erase(...args: Parameters<Api["erase"]>): ReturnType<Api["erase"]> {
      return this.#case.api.erase(...args);
    }
  };
}
