import { messageOf } from "../../core/text.ts";
import {
  type Call,
  createSimulator,
  type Fault,
  type FaultFilter,
  type Prompt,
  passingChecks,
  type Reply,
  type ScriptedModel,
  type Simulator,
  type SimulatorOptions,
  script,
} from "../simulator/index.ts";
import { housekeepingReply } from "./stand-ins.ts";

/** A reply, or a function that reads the prompt and gives one. */
export type Step = Reply | ScriptedModel;

/** The step that calls one tool. */
export function call(name: string, input: object = {}): Reply {
  return { calls: [{ name, input }] };
}

const ANY_CASE = Symbol("any case");

/**
 * The simulator, with the controls that a test needs. The runtime recovers from a model's errors by design,
 * which would hide them. A rejected request or a script that threw is therefore kept here and thrown in the
 * test.
 */
export class Stage implements Simulator {
  /** For the test that provokes a 400 on purpose. */
  allowRejections = false;
  readonly #options: SimulatorOptions;
  readonly #scripts = new Map<string | symbol, ScriptedModel>();
  readonly #watchers = new Set<() => void>();
  #model: ScriptedModel;
  #simulator: Simulator;
  #failures: unknown[] = [];

  constructor(options: SimulatorOptions) {
    this.#options = options;
    this.#model = options.model;
    this.#simulator = this.#fresh();
  }

  get calls(): Call[] {
    return this.#simulator.calls;
  }

  get model(): ScriptedModel {
    return this.#model;
  }

  set model(model: ScriptedModel) {
    this.#scripts.clear();
    this.#model = model;
  }

  /** Sets the model's next turn replies, for one case or for any. It replaces what was left of the last script. */
  script(steps: Step[], caseId?: string): void {
    this.#scripts.set(caseId ?? ANY_CASE, script(...steps));
  }

  inject(fault: Fault, when?: FaultFilter): void {
    this.#simulator.inject(fault, when);
  }

  async fetch(request: Request): Promise<Response> {
    const failures = this.#failures;
    const answering = this.#simulator.fetch(request);
    const sent = this.calls.at(-1);
    const response = await answering;
    if (sent?.rejected && !this.allowRejections) {
      const where = `${sent.kind} request of case ${sent.caseId}`;
      this.#fail(failures, new Error(`The simulator rejected a ${where} (${sent.status}): ${sent.error}`));
    }
    return response;
  }

  /** Throws the first failure since the last check. */
  check(): void {
    const failures = this.#failures.splice(0);
    if (failures.length > 0) throw failures[0];
  }

  /** Waits for `work`, or throws as soon as there is a failure. */
  async watch<T>(work: Promise<T>): Promise<T> {
    const failed = Promise.withResolvers<void>();
    this.#watchers.add(failed.resolve);
    if (this.#failures.length > 0) failed.resolve();
    await Promise.race([work, failed.promise]).finally(() => this.#watchers.delete(failed.resolve));
    this.check();
    return work;
  }

  /** Forgets calls, faults, scripts and the cache. */
  reset(): void {
    this.allowRejections = false;
    this.model = this.#options.model;
    this.#failures = [];
    this.#simulator = this.#fresh();
  }

  // A call that is still running at a reset reports to the old list, so it cannot fail the next test.
  #fail(failures: unknown[], error: unknown): void {
    failures.push(error);
    if (failures === this.#failures) for (const notify of this.#watchers) notify();
  }

  #fresh(): Simulator {
    const failures = this.#failures;
    const model = async (prompt: Prompt): Promise<Reply> => {
      try {
        return await this.#playerOf(prompt)(prompt);
      } catch (error) {
        const standIn = messageOf(error).startsWith("The script has no reply") && housekeepingReply(prompt);
        if (standIn) return standIn;
        if (!prompt.signal.aborted) this.#fail(failures, error);
        throw error;
      }
    };
    return createSimulator({ ...this.#options, model });
  }

  #playerOf({ kind, caseId }: Prompt): ScriptedModel {
    if (kind !== "turn") return passingChecks(this.#model);
    return this.#scripts.get(caseId ?? ANY_CASE) ?? this.#scripts.get(ANY_CASE) ?? this.#model;
  }
}
