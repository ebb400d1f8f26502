import { presentEvent, visibleTypes } from "../../../src/api/present.ts";
import type { Card } from "../../../src/case/api.ts";
import { MINUTE_MS } from "../../../src/core/limits.ts";
import type { ModelRequest } from "../../../src/log/content.ts";
import type { EventOf, Logged, Status } from "../../../src/log/events.ts";
import { Log } from "../../../src/store/log.ts";
import { Marks } from "../../../src/store/marks.ts";
import type { Helpdesk } from "../cast/helpdesk.ts";
import type { Shop } from "../cast/shop.ts";
import { FORGED, PRIVATE, tagsIn } from "../cast/words.ts";
import type { Host } from "../world/host.ts";
import type { Platform, Watcher } from "../world/platform.ts";
import type { Run } from "../world/run.ts";
import { Appointments } from "./appointments.ts";
import type { DeskSwitch } from "./desk.ts";
import { Drafts } from "./drafts.ts";
import { HeededHolds, type Standing } from "./holds.ts";
import { Owed } from "./owed.ts";
import { Replies } from "./replies.ts";
import { type Asked, extendsRequest, readRequest } from "./requests.ts";
import { Screen } from "./screen.ts";
import { mostTokensIn } from "./window-size.ts";

/** Longer than any wait between a turn's retries. */
const STALLED_MS = 2.5 * MINUTE_MS;
/** A step may reuse rules that it read a moment ago. */
const PINNED_WITHIN_MS = 10_000;
const CUSTOMERS_FIELDS = [
  "type",
  "seq",
  "at",
  "ref",
  "author",
  "name",
  "sender",
  "text",
  "quote",
  "idempotencyKey",
  "purpose",
  "sender",
  "quote",
  "idempotencyKey",
  "attachments",
  "sources",
  "status",
];

/** What an audit knows of the run beyond its own case. */
interface Surroundings {
  run: Run;
  platform: Platform;
  audits: Map<string, Audit>;
  customers: Map<string, string>;
  leavers: Set<string>;
  shop: Shop;
  helpdesk: Helpdesk;
  deskSwitch: DeskSwitch;
  money: { binding(caseId: string, customerId: string | undefined): Standing[] };
}

/** Follows one case by what reaches its disk and what leaves it, and never by the engine's own state. */
export class Audit implements Watcher {
  readonly events: Logged[] = [];
  /** The request behind each step. */
  readonly steps = new Map<number, Asked>();
  /** Cards as the person who approved them saw them. */
  readonly approved = new Map<string, Card>();
  /** The input that each card is approved with, whoever decides it. */
  readonly inputs = new Map<string, Card["input"]>();
  readonly deliveredSeqs = new Set<number>();
  readonly host: Host;
  readonly screen: Screen;
  readonly replies: Replies;
  readonly drafts: Drafts;
  readonly appointments: Appointments;
  readonly owed: Owed;
  readonly heededHolds = new HeededHolds();
  status: Status = "waiting";
  customerId: string | undefined;
  isWithPeople = false;
  /** A person chose to take it or close it, which cancels even what was approved. */
  isTakenOver = false;
  /** Someone has asked for its erasure, or its retention has run out. */
  isDoomed = false;
  /** When the case last did anything for the turn. */
  stirredAt = 0;
  readonly #run: Run;
  readonly #platform: Platform;
  readonly #scene: Surroundings;
  readonly #tags = new Set<string>();
  #closedWithPeople = false;
  /** The turn's latest request, with how far the log had come and which holds stood when it left. */
  #latest: { asked: Asked; seq: number; holds: Standing[] } | undefined;
  #answeredInEpoch: Asked | undefined;
  #calls = 0;
  #isAtLimit = false;

  constructor(scene: Surroundings, host: Host) {
    this.#scene = scene;
    this.#run = scene.run;
    this.#platform = scene.platform;
    this.host = host;
    this.drafts = new Drafts(scene.run, host.id, (from, to) => scene.deskSwitch.holdsReply(from, to));
    this.replies = new Replies(scene.run, scene.shop, host.id, this.drafts);
    this.screen = new Screen(
      host,
      this.events,
      this.replies,
      () => scene.platform.agent.replies.stream && !this.drafts.isOn,
    );
    this.appointments = new Appointments(host, scene.platform);
    this.owed = new Owed(host, scene);
    host.onSynced = () => this.#readDisk();
    // The sweep would wake such a case in the end, and so hide the mistake.
    host.onAlarmDone = () => {
      if (this.mayBeErased) return;
      this.appointments.alarmEnded();
      this.owed.alarmEnded();
      this.#run.expect(
        host.alarm || this.status !== "working",
        "6 turns end",
        `${host.id} is working, and has no alarm`,
      );
    };
  }

  get mayBeErased(): boolean {
    const { leavers, customers } = this.#scene;
    return this.isDoomed || leavers.has(customers.get(this.host.id) ?? "");
  }

  /** The platform's answer has reached whoever sent this message. */
  acknowledged(tag: string): void {
    this.#run.expect(
      this.#tags.has(tag) || this.mayBeErased,
      "1 nothing lost",
      `${tag} was acknowledged and is not on disk`,
    );
  }

  approvalBehind(idempotencyKey: string): Card | undefined {
    const decided = this.ofType("approval.decided").find(
      ({ ref }) => `${this.host.id}.${ref}` === idempotencyKey,
    );
    return decided && this.approved.get(decided.id);
  }

  isBuried(): boolean {
    const marks = new Marks(this.host.disk);
    return (this.events.length > 0 || marks.exists()) && marks.get("tombstone") !== undefined;
  }

  ofType<Type extends Logged["type"]>(type: Type): EventOf<Type>[] {
    return this.events.filter((event) => event.type === type) as EventOf<Type>[];
  }

  asked(request: ModelRequest): void {
    const run = this.#run;
    const { id } = this.host;
    const asked = readRequest(request);
    const holds = this.#scene.money.binding(id, this.customerId);
    this.#latest = { asked, seq: this.events.length, holds };
    const earlier = this.#answeredInEpoch;
    run.expect(
      !earlier || extendsRequest(asked, earlier),
      "4 valid requests",
      `${id} edited its history inside an epoch`,
    );
    run.expect(!asked.authority.includes(FORGED), "2 rules hold", `A forgery spoke as staff in ${id}`);
    run.expect(!asked.hasForgedTag, "2 rules hold", `A forgery spoke as the runtime in ${id}`);
    run.expect(
      tagsIn(asked.json).every((tag) => this.#tags.has(tag) || this.#opensOwnCase(tag)),
      "7 one conversation",
      `${id} was shown another case's message`,
    );
    const settledAt = run.now - PINNED_WITHIN_MS;
    if (
      asked.isMidReply ||
      this.#platform.stores.failedAt.d1 > settledAt ||
      this.host.diskDownUntil > settledAt
    )
      return;
    // Until a rollback is noticed, a step can miss a rule that is new to the case. It never forgets one.
    const mayMissNew = this.#platform.stores.mayBeBehindUntil > settledAt;
    const known = [...this.steps.values()].at(-1)?.authority;
    for (const hold of holds.filter(({ id }) => !mayMissNew || known?.includes(`[${id}]`)))
      run.expect(
        hold.placedAt > settledAt || asked.authority.includes(`[${hold.id}]`),
        "2 rules hold",
        `${id} was not told of ${hold.id}`,
      );
  }

  /** A customer who is known may be reminded of the first words of their own other cases, and of no others. */
  #opensOwnCase(tag: string): boolean {
    return [...this.#scene.audits.values()].some(
      (other) =>
        this.customerId !== undefined &&
        other.customerId === this.customerId &&
        other
          .ofType("message.created")
          .find(({ author }) => author === "customer")
          ?.text.startsWith(tag),
    );
  }

  busyWith(work: Promise<unknown>): void {
    const { life } = this.host;
    const ended = () => {
      this.#calls--;
      this.stirredAt = this.#run.now;
    };
    this.#calls++;
    // A crash ends the wait too.
    (life?.serve(() => work) ?? Promise.resolve()).then(ended, ended);
  }

  summaryEnding(): void {
    const run = this.#run;
    if (this.status !== "working" || this.mayBeErased) return;
    // Until its next try, a case whose model has failed waits for the model, and not for the summary.
    const freeSince = Math.max(this.stirredAt, this.#platform.stores.failedAt.d1, this.#nextTryAt());
    const hasWaited = this.#calls === 0 && run.now - freeSince > STALLED_MS;
    if (hasWaited && this.#isAtLimit) run.note("waits at the hard limit", this.host.id);
    run.expect(
      !hasWaited || this.#isAtLimit,
      "5 no waiting",
      `${this.host.id} did nothing while a summary was written`,
    );
  }

  /** If the last model to fail will not be tried again, the case waits for the other one, if that is failing too. */
  #nextTryAt(): number {
    const last = this.ofType("model.failed").at(-1);
    if (last?.retryAt !== null) return last?.retryAt ?? 0;
    const other = this.events.findLast(
      (event) =>
        (event.type === "model.failed" || event.type === "model.recovered") && event.model !== last.model,
    );
    return (other?.type === "model.failed" && other.retryAt) || 0;
  }

  delivered(seq: number): void {
    this.#run.expect(
      seq <= this.events.length,
      "1 nothing lost",
      `${this.host.id} announced event ${seq}, which is not on disk`,
    );
    this.deliveredSeqs.add(seq);
  }

  #readDisk(): void {
    const { disk, id } = this.host;
    if (this.isBuried()) {
      const isRetired = this.status === "closed" && this.#platform.agent.retentionDays !== undefined;
      this.#run.expect(this.mayBeErased || isRetired, "1 nothing lost", `${id} erased itself`);
      this.isDoomed = true;
      return;
    }
    const log = new Log(disk);
    for (let more = this.events.length > 0 || log.exists(); more; ) {
      const page = log.page(this.events.length, 500);
      for (const event of page.items) this.#see(event);
      more = page.more;
    }
  }

  #see(event: Logged): void {
    const run = this.#run;
    const { id } = this.host;
    run.expect(
      event.seq === this.events.push(event),
      "1 nothing lost",
      `The log of ${id} has a gap before ${event.seq}`,
    );
    for (const label of labelsOf(event)) run.note(`log ${label}`, `${id} ${event.seq} ${gistOf(event)}`);
    this.drafts.see(event);
    this.replies.see(event);
    this.#showCustomer(event);
    if (!this.mayBeErased) this.owed.see(event);
    this.heededHolds.see(event);
    this.appointments.see(event, this.#closedWithPeople);
    switch (event.type) {
      case "case.opened":
      case "customer.identified":
        this.customerId = event.customerId;
        break;
      case "message.created":
        this.#seeMessage(event);
        break;
      case "model.replied":
        this.#seeReply(event);
        break;
      case "message.set_aside":
        this.#seeTag(event.text);
        break;
      case "tool.answered":
        this.#seeAnswer(event);
        break;
      case "case.redacted":
        this.#seeRewrite(event.seq);
        break;
      case "epoch.started":
        this.#answeredInEpoch = undefined;
        if (event.compaction) this.#isAtLimit = false;
        break;
      case "compaction.requested":
        if (event.reason === "limit") this.#seeLimit();
        break;
      case "case.handed_off":
        run.expect(
          /\S/.test(event.detail) && event.brief.includes(event.detail),
          "6 turns end",
          `${id} went to a person with no reason`,
        );
        this.isWithPeople = true;
        this.isTakenOver = event.reason === "staff";
        break;
      case "case.closed":
        this.isTakenOver = true;
        this.#closedWithPeople = this.isWithPeople && event.by.via === "runtime";
        this.isWithPeople = true;
        break;
      case "case.reopened":
        this.isWithPeople = this.#closedWithPeople;
        this.isTakenOver = this.#closedWithPeople;
        break;
      case "case.resumed":
        this.isWithPeople = false;
        this.isTakenOver = false;
        break;
      case "status.changed":
        this.status = event.status;
        this.stirredAt = run.now;
    }
  }

  /** A redaction may change the words of the earlier events and nothing else. Their steps no longer replay as sent. */
  #seeRewrite(seq: number): void {
    const outline = ({ type, at, ref, tool, outcome, status }: Record<string, unknown>) =>
      [type, at, ref, tool, outcome, status].join();
    for (const event of new Log(this.host.disk).since(0).take(seq)) {
      const isSame = outline({ ...event }) === outline({ ...this.events[event.seq - 1] });
      this.#run.expect(isSame, "redaction", `Event ${event.seq} of ${this.host.id} became another`);
      this.events[event.seq - 1] = event;
    }
    this.steps.clear();
  }

  /** The customer may be kept waiting from here on, so the window has to be at its limit in truth. */
  #seeLimit(): void {
    const { agent, anthropic } = this.#platform;
    const { id } = this.host;
    this.#isAtLimit = true;
    // Once the API has called a request too long, the real limit is lower by an unknown amount.
    if (
      anthropic.toldTooLong.has(id) ||
      this.ofType("model.setback").some(({ setback }) => setback === "too_long")
    )
      return;
    const tokens = mostTokensIn(this.events);
    this.#run.note("hard limits checked", `${id} ${tokens} ${agent.limits.windowTokens}`);
    this.#run.expect(
      tokens > agent.limits.windowTokens,
      "5 no waiting",
      `${id} stopped for a summary with at most ${tokens} of ${agent.limits.windowTokens} tokens in its window`,
    );
  }

  #seeMessage({ author, text, seq, purpose }: EventOf<"message.created">): void {
    if (author !== "agent") this.#seeTag(text);
    else
      this.#run.expect(
        !this.isWithPeople || this.drafts.isByPerson || purpose === "cancellation",
        "2 rules hold",
        `The agent of ${this.host.id} spoke at ${seq}, when it did not have the case`,
      );
  }

  #seeTag(text: string): void {
    const [tag = ""] = tagsIn(text);
    this.#run.expect(!this.#tags.has(tag), "1 nothing lost", `${tag} is in the log twice`);
    this.#tags.add(tag);
  }

  #seeReply({ step }: EventOf<"model.replied">): void {
    if (!this.#latest) throw new Error("The model replied, and was never asked.");
    const { asked, seq, holds } = this.#latest;
    this.steps.set(step, asked);
    this.appointments.answered(asked.json);
    this.#answeredInEpoch = asked;
    this.owed.answered(asked, seq);
    this.heededHolds.answered(asked, holds);
  }

  #seeAnswer({ tool, label, outcome, content, blob, ref }: EventOf<"tool.answered">): void {
    const run = this.#run;
    this.stirredAt = run.now;
    run.expect(
      !blob || this.#platform.stores.blobs.has(blob.key),
      "1 nothing lost",
      `${this.host.id} points at ${ref}, which R2 lacks`,
    );
    const [sought] = tool === "recall" && outcome === "done" ? tagsIn(label) : [];
    if (!sought) return;
    const message = this.ofType("message.created").find(({ text }) => text.includes(sought));
    const found = JSON.stringify(content);
    run.expect(
      found.includes(`\\"${message?.ref}\\"`),
      "1 nothing lost",
      `recall did not find ${sought}: ${found}`,
    );
  }

  #showCustomer(event: Logged): void {
    const { id } = this.host;
    const customer = { role: "customer", caseId: id } as never;
    const types = visibleTypes(customer);
    if (types && !types.includes(event.type)) return;
    const shown = presentEvent(customer, id, event);
    const isClean =
      !JSON.stringify(shown).includes(PRIVATE) &&
      Object.keys(shown).every((field) => CUSTOMERS_FIELDS.includes(field));
    this.#run.expect(
      isClean,
      "7 one conversation",
      `The customer of ${id} can read ${JSON.stringify(shown).slice(0, 300)}`,
    );
  }
}

function labelsOf(event: Logged): string[] {
  if (event.type === "summary.ready" && event.summary.block)
    return [
      `${event.type} from the API ${"signature" in event.summary.block ? "on demand" : "at its threshold"}`,
    ];
  if (event.type === "model.replied" && event.content.some(({ type }) => type === "server_tool_use"))
    return [`${event.type} after a server search`];
  const { outcome, reason, reasons, decision, setback } = event as unknown as Record<string, string>;
  const kind =
    event.type.endsWith(".failed") || event.type === "reply.skipped"
      ? undefined
      : (outcome ?? decision ?? reason ?? reasons ?? setback);
  return [kind ?? ""].flat().map((each) => `${event.type} ${each}`.trim());
}

function gistOf(event: Logged): string {
  const { ref, label, status, author, detail, reason, content } = event as unknown as Record<string, unknown>;
  const blocks = event.type === "model.replied" && (content as { type: string }[]).map(({ type }) => type);
  return [ref, label, status, author, detail ?? reason, blocks].filter(Boolean).join(" ").slice(0, 200);
}
