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
  returned?: PromiseWithResolvers<unknown>;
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
    if (request.error) running.returned?.reject(revive(request.error));
    else running.returned?.resolve(request.value);
    return running.answer.promise;
  }

  #start({ callId, hookId, input, context }: HookRequest & { type: "call" }): Promise<HookAnswer> {
    const running: Running = { abort: new AbortController(), answer: Promise.withResolvers() };
    const { promise } = running.answer;
    this.#running.set(callId, running);
    // One request to the runtime is open at a time, so a prefetch's reads run one after another here.
    let asked: Promise<unknown> = Promise.resolve();
    const ask = (name: "identify" | "read", ...args: unknown[]): Promise<unknown> => {
      const answered = asked.then(() => {
        running.returned = Promise.withResolvers();
        running.answer.resolve({ asks: { name, args } });
        return running.returned.promise;
      });
      asked = answered.catch(() => {});
      return answered;
    };
    const given = Object(input).read === true ? { ...Object(input), read: ask.bind(null, "read") } : input;
    const toolContext = {
      ...context,
      env: this.#env,
      signal: running.abort.signal,
      async identify(customerId: string): Promise<void> {
        await ask("identify", customerId ?? "");
        toolContext.customerId = customerId;
      },
    };
    Promise.resolve()
      .then(() => this.#hooks[hookId]?.(given, toolContext))
      .finally(() => asked)
      .then(
        (value) => running.answer.resolve({ value }),
        (error) => running.answer.resolve({ error: flatten(error) }),
      )
      .finally(() => this.#running.delete(callId));
    return promise;
  }
}
