import { createSimulator, passingChecks } from "../../src/kit/simulator/index.ts";
import { scriptedModel } from "../case/model.ts";
import { type Story, turnOf } from "../case/story.ts";
import { withDeployment } from "../runtimes/deployed.ts";
import type { Fetch } from "../runtimes/peer.ts";
import type { Options, Sheet } from "../sheet.ts";
import { TUNED_ON } from "./papers.ts";
import { quantile } from "./quantile.ts";

const STORY: Story = { papers: TUNED_ON, eventful: false };
/** Ten turns are timed, so these cover the sixty steps around step 60 and around step 600. */
const YOUNG_FROM_TURN = 6;
const OLD_FROM_TURN = 96;
const TIMED_TURNS = 10;

/** Times a runtime from the model's side: from a whole response leaving to the next whole request arriving. */
class Stopwatch {
  /** For each request of the current turn. The first is counted from the customer's message. */
  #gapsMs: number[] = [];
  #since = 0;
  readonly #simulator = createSimulator({
    model: passingChecks((prompt) => scriptedModel(prompt, STORY)),
    thinking: false,
    keepRequests: false,
  });

  readonly fetch: Fetch = async (input, init) => {
    const arrivedAt = performance.now();
    const request = new Request(input, init);
    const isStep = (request.headers.get("x-caseboard-call") ?? "turn") === "turn";
    if (isStep) this.#gapsMs.push(arrivedAt - this.#since);
    const response = await this.#simulator.fetch(request);
    const whole = new Response(await response.arrayBuffer(), response);
    if (isStep) this.#since = performance.now();
    return whole;
  };

  async time(turn: () => Promise<void>): Promise<number[]> {
    this.#gapsMs = [];
    this.#since = performance.now();
    await turn();
    return this.#gapsMs;
  }
}

/** One case, played a turn at a time. */
class Runner {
  readonly name: string;
  readonly stepsMs: number[] = [];
  readonly wakesMs: number[] = [];
  readonly #say: (message: string) => Promise<string | null>;
  readonly #evict: (() => Promise<void>) | undefined;
  #turn = 0;

  constructor(name: string, say: (message: string) => Promise<string | null>, evict?: () => Promise<void>) {
    this.name = name;
    this.#say = say;
    this.#evict = evict;
  }

  async playUpTo(turn: number): Promise<void> {
    while (this.#turn < turn - 1) await this.#play();
  }

  async playTimed(stopwatch: Stopwatch): Promise<void> {
    await this.#evict?.();
    const [first = 0, ...steps] = await stopwatch.time(() => this.#play());
    if (this.#evict) this.wakesMs.push(first);
    this.stepsMs.push(...steps);
  }

  async #play(): Promise<void> {
    const { message, findings } = turnOf(STORY, ++this.#turn);
    const reply = await this.#say(message);
    if (!findings.every((line) => reply?.includes(line)))
      throw new Error(`${this.name} got turn ${this.#turn} wrong.`);
  }
}

/** The cases take their timed turns in rotation, so that a busy machine slows them alike. */
export async function overhead(sheet: Sheet, options: Options): Promise<void> {
  const stopwatch = new Stopwatch();
  const think = await (await options.peers?.())?.TIMED_THINK.open(STORY, stopwatch.fetch);
  const warmUp = await (await options.peers?.())?.TIMED_THINK.open(STORY, stopwatch.fetch);
  try {
    await withDeployment(stopwatch.fetch, async (desk, miniflare) => {
      async function caseboard(name: string): Promise<Runner> {
        const handle = await desk.openCase({ customerId: name });
        async function evict(): Promise<void> {
          // An object that the platform has dropped already cannot be evicted.
          await handle.view();
          await miniflare.unsafeEvictDurableObject("main", "SupportCase", { name: handle.id });
        }
        return new Runner(name, async (message) => (await handle.says(message)).reply, evict);
      }
      const [young, old] = [await caseboard("Caseboard, step 60"), await caseboard("Caseboard, step 600")];
      const peer = think && new Runner("Think, step 60", think.say);
      sheet.progress("playing a case up to step 570");
      await old.playUpTo(OLD_FROM_TURN);
      await young.playUpTo(YOUNG_FROM_TURN);
      // The long case has warmed Caseboard's compiler, so Think's is given a case of its own.
      if (warmUp) await new Runner("Think", warmUp.say).playUpTo(2 * TIMED_TURNS);
      await peer?.playUpTo(YOUNG_FROM_TURN);
      const runners = peer ? [young, old, peer] : [young, old];
      for (let turn = 0; turn < TIMED_TURNS; turn++) {
        for (const runner of runners) await runner.playTimed(stopwatch);
      }

      const step = ({ stepsMs }: Runner): number => quantile(stepsMs, 0.5);
      const wake = ({ wakesMs }: Runner): number => quantile(wakesMs, 0.5);
      const ms = (value: number): string => (Number.isNaN(value) ? "" : `${value.toFixed(1)} ms`);
      sheet.table([
        ["Case", "Step, median", "Waking, median"],
        ...runners.map((runner) => [runner.name, ms(step(runner)), ms(wake(runner))]),
      ]);
      if (peer) sheet.atMost("a step against Think's", step(young) / step(peer), 0.5);
      sheet.atMost("step 600 against step 60", step(old) / step(young), 1.2);
      sheet.atMost("waking at step 600 against step 60", wake(old) / wake(young), 1.2);
    });
  } finally {
    await Promise.all([think?.close?.(), warmUp?.close?.()]);
  }
}
