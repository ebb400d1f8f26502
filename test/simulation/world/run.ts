import { createHash } from "node:crypto";
import { Dice } from "./dice.ts";
import { Timeline } from "./timeline.ts";

export type Check =
  | "1 nothing lost"
  | "2 rules hold"
  | "3 at most once"
  | "4 valid requests"
  | "5 no waiting"
  | "6 turns end"
  | "6 nobody waits"
  | "7 one conversation"
  | "8 checked replies"
  | "10 owners"
  | "11 rebuilt"
  | "draft mode"
  | "writes get through"
  | "limits"
  | "replay"
  | "erasure"
  | "redaction"
  | "statistics"
  | "no bugs thrown";

/** The chance of each kind of fault, at each place where it can strike. */
export const CALM = {
  crash: 0,
  d1: 0,
  r2: 0,
  model: 0,
  oddReply: 0,
  shop: 0,
  webhook: 0,
  helpdesk: 0,
  repeatedAlarm: 0,
};
export type Weather = typeof CALM;

/** What all parts of one seed's run share. */
export class Run {
  readonly dice: Dice;
  readonly time: Timeline;
  readonly counts: Record<string, number> = {};
  readonly trace: string[] = [];
  weather: Weather = CALM;
  violation: { check: Check; detail: string } | undefined;

  constructor(seed: number, startedAt: number) {
    this.dice = new Dice(seed);
    this.time = new Timeline(startedAt);
  }

  get now(): number {
    return this.time.now();
  }

  strikes(fault: keyof Weather): boolean {
    return this.dice.chance(this.weather[fault]);
  }

  /** Counts it, and adds it to the trace. */
  note(what: string, detail = ""): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.trace.push(`${((this.now - this.time.startedAt) / 1000).toFixed(3).padStart(11)} ${what} ${detail}`);
  }

  /** It does not throw, since the engine would catch that. The first violation ends the run. */
  expect(holds: unknown, check: Check, detail: string): void {
    if (!holds) this.violation ??= { check, detail };
  }

  fingerprint(): string {
    return createHash("sha256").update(this.trace.join("\n")).digest("hex").slice(0, 16);
  }
}
