// Promise 6 over time: a case wakes for each follow-up, update and retry, and is never taken from a person.
import { MINUTE_MS } from "../../../src/core/limits.ts";
import type { EventOf, Logged } from "../../../src/log/events.ts";
import type { Host } from "../world/host.ts";
import type { Platform } from "../world/platform.ts";

/** Longer than a lost alarm, two sweeps and a job's longest back-off. */
const LATE_MS = 30 * MINUTE_MS;

/** Keeps its own list, from the log, of what a case has still to wake up for. */
export class Appointments {
  readonly #host: Host;
  readonly #platform: Platform;
  readonly #followUps = new Map<string, number>();
  /** The follow-ups that came due while people had the case. Each waits for the agent to have it again. */
  readonly #missed = new Set<string>();
  /** Updates and follow-ups that have come due, by the words that the model must be shown. */
  readonly #unread = new Set<string>();
  /** When each failing model is to be tried again. */
  readonly #retries = new Map<string, number | null>();
  #failingSince: number | undefined;
  #holder: "agent" | "people in an outage" | "people" = "agent";
  #isDraft = false;
  #heldSince = 0;
  #cancelledAt = 0;
  #wasToldOfDelay = false;

  constructor(host: Host, platform: Platform) {
    this.#host = host;
    this.#platform = platform;
  }

  /** The earliest time at which the case has to wake. */
  get dueAt(): number {
    const followUps = [...this.#followUps].flatMap(([ref, dueAt]) =>
      this.#holder === "agent" || !this.#missed.has(ref) ? dueAt : [],
    );
    const { model, fallbackModel } = this.#platform.agent;
    const retries =
      this.#holder === "people"
        ? []
        : [model, fallbackModel].map((each) => this.#retries.get(each ?? "") ?? null);
    return Math.max(this.#heldSince, Math.min(...followUps, ...retries.filter((at) => at !== null)));
  }

  alarmEnded(): void {
    const alarmAt = this.#host.alarm?.at ?? Infinity;
    const dueAt = Math.max(this.dueAt, this.#host.run.now);
    this.#expect(alarmAt <= dueAt + LATE_MS, "has an appointment, and no alarm for it");
  }

  checkNothingIsOverdue(): void {
    this.#expect(this.#host.run.now < this.dueAt + LATE_MS, "has missed an appointment");
  }

  /** The model has answered this request. */
  answered(request: string): void {
    for (const words of this.#unread) if (request.includes(words)) this.#unread.delete(words);
  }

  see(event: Logged, isWithPeople: boolean): void {
    switch (event.type) {
      case "case.opened":
      case "mode.changed":
        this.#isDraft = event.mode === "draft";
        break;
      case "follow_up.set":
        this.#followUps.set(event.ref, event.dueAt);
        break;
      case "follow_up.missed":
        this.#missed.add(event.ref);
        break;
      case "follow_up.ended":
        this.#seeFollowUpEnd(event);
        break;
      case "update.created":
        if (this.#holder === "agent") this.#unread.add(event.text ?? "");
        break;
      case "model.failed":
        this.#failingSince ??= event.sentAt;
        this.#retries.set(event.model, event.retryAt);
        break;
      case "model.recovered":
        this.#endOutage();
        break;
      case "epoch.started":
        // A summary may stand in for news that a failed request had already put in the window.
        if (event.compaction) this.#unread.clear();
        break;
      case "message.created":
        this.#seeMessage(event);
        break;
      case "case.handed_off":
        this.#seeHandoff(event);
        break;
      case "case.closed":
        this.#expect(
          event.by.via !== "runtime" || event.at > this.#cancelledAt,
          "closed as idle before a follow-up",
        );
        this.#hold("people", event);
        break;
      case "case.assigned":
        if (this.#holder !== "agent" && event.assignee) this.#hold("people", event);
        break;
      case "case.kept":
        this.#hold("people", event);
        break;
      case "case.resumed":
        if (event.by.via === "runtime") this.#host.run.note("cases taken back", this.#host.id);
        this.#expect(
          event.by.via !== "runtime" || this.#holder === "people in an outage",
          "was taken from a person",
        );
        this.#hold("agent", event);
        break;
      case "case.reopened":
        if (!isWithPeople) this.#hold("agent", event);
        break;
      case "status.changed":
        if (event.status === "working") break;
        this.#wasToldOfDelay = false;
        this.#expect(this.#unread.size === 0, `came to rest without reading ${[...this.#unread]}`);
    }
  }

  #seeFollowUpEnd({ ref, how, at, by }: EventOf<"follow_up.ended">): void {
    const dueAt = this.#followUps.get(ref);
    this.#expect(dueAt !== undefined, `ended follow-up ${ref} twice`);
    this.#followUps.delete(ref);
    if (how === "cancelled") {
      if (at < (dueAt ?? 0) && !by) this.#cancelledAt = at;
      return;
    }
    this.#host.run.note("follow-ups kept", this.#host.id);
    this.#expect(
      at >= (dueAt ?? 0) && this.#holder === "agent",
      `was woken by ${ref} early, or over a person`,
    );
    this.#unread.add(`follow-up ${ref} is due`);
  }

  #seeMessage(event: EventOf<"message.created">): void {
    // A draft case stays with the agent when a person replies.
    if (event.author === "staff")
      this.#hold(this.#isDraft && this.#holder === "agent" ? "agent" : "people", event);
    if (event.author !== "agent") return;
    const isDelay = event.purpose === "delay";
    if (isDelay) this.#host.run.note("customers told of a delay", this.#host.id);
    this.#expect(!isDelay || !this.#wasToldOfDelay, "told its customer twice of one delay");
    this.#wasToldOfDelay = isDelay;
  }

  #seeHandoff(event: EventOf<"case.handed_off">): void {
    const since = this.#failingSince;
    if (event.reason !== "model_unavailable" || since === undefined) {
      this.#hold("people", event);
      return;
    }
    const mayClear = [...this.#retries.values()].some((at) => at !== null);
    const { fallbackModel, model, limits } = this.#platform.agent;
    const isAboutThese = [...this.#retries.keys()].every((each) => [model, fallbackModel].includes(each));
    this.#expect(
      !mayClear || !isAboutThese || event.at >= since + limits.outageMs,
      "went to people before outageMs",
    );
    this.#hold("people in an outage", event);
  }

  #hold(holder: "agent" | "people in an outage" | "people", { at }: Logged): void {
    this.#holder = holder;
    this.#heldSince = at;
    this.#unread.clear();
    if (holder !== "people in an outage") this.#endOutage();
  }

  #endOutage(): void {
    this.#failingSince = undefined;
    this.#retries.clear();
  }

  #expect(holds: boolean, what: string): void {
    this.#host.run.expect(holds, "6 turns end", `${this.#host.id} ${what}`);
  }
}
