import {
  type Deployment,
  flatten,
  type Hook,
  type HookAnswer,
  type HookRequest,
  revive,
} from "./protocol.ts";

interface Running {
  abort: AbortController;
  answer: PromiseWithResolvers<HookAnswer>;
  identified?: PromiseWithResolvers<void>;
}

/** Runs the functions of a test's agent for the puppet Worker. */
export class Host {
  readonly #hooks: ((input: unknown, context: object) => unknown)[] = [];
  readonly #running = new Map<string, Running>();
  readonly #env: object;

  constructor(env: object) {
    this.#env = env;
  }

  /** The hooks of earlier deploys are kept, because a call in flight finishes on the code that began it. */
  serialise(deployment: Deployment): string {
    const hooks = this.#hooks;
    return JSON.stringify(deployment, function (this: object, _, value) {
      if (value instanceof RegExp) return { puppetPattern: value.source };
      return typeof value === "function"
        ? ({ puppetHookId: hooks.push(value.bind(this)) - 1 } satisfies Hook)
        : value;
    });
  }

  async handle(request: HookRequest): Promise<HookAnswer> {
    if (request.type === "call") return this.#start(request);
    const running = this.#running.get(request.callId);
    if (!running) return {};
    if (request.type === "abort") {
      running.abort.abort(revive(request.reason));
      return {};
    }
    running.answer = Promise.withResolvers();
    if (request.error) running.identified?.reject(revive(request.error));
    else running.identified?.resolve();
    return running.answer.promise;
  }

  #start({ callId, hookId, input, context }: HookRequest & { type: "call" }): Promise<HookAnswer> {
    const running: Running = { abort: new AbortController(), answer: Promise.withResolvers() };
    const { promise } = running.answer;
    this.#running.set(callId, running);
    const toolContext = {
      ...context,
      env: this.#env,
      signal: running.abort.signal,
      async identify(customerId: string): Promise<void> {
        running.identified = Promise.withResolvers();
        running.answer.resolve({ identify: customerId ?? "" });
        await running.identified.promise;
        toolContext.customerId = customerId;
      },
    };
    Promise.resolve()
      .then(() => this.#hooks[hookId]?.(input, toolContext))
      .then(
        (value) => running.answer.resolve({ value }),
        (error) => running.answer.resolve({ error: flatten(error) }),
      )
      .finally(() => this.#running.delete(callId));
    return promise;
  }
}
