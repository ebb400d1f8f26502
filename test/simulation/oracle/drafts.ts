// Draft mode: nothing reaches the customer, and no write runs, without a person.
import type { Logged } from "../../../src/log/events.ts";
import type { Run } from "../world/run.ts";

export class Drafts {
  isOn = false;
  hasDrafted = false;
  /** The last event was a draft that a person sent. */
  isByPerson = false;
  /** What the person who approved each draft asked to have sent. */
  readonly asked = new Map<string, string>();
  readonly #run: Run;
  readonly #caseId: string;
  readonly #isDeskDraft: (from: number, to: number) => boolean;
  #proposedAt = 0;
  /** The card that is up, and whether the customer has written since. */
  #card: { id: string; isStale: boolean } | undefined;
  #dueText: string | undefined;

  constructor(run: Run, caseId: string, isDeskDraft: (from: number, to: number) => boolean) {
    this.#isDeskDraft = isDeskDraft;
    this.#run = run;
    this.#caseId = caseId;
  }

  restarted(): void {
    if (this.#card) this.#run.note("restarts with a draft", this.#caseId);
  }

  see(event: Logged): void {
    this.isByPerson = false;
    if (event.type === "case.opened" || event.type === "mode.changed") this.isOn = event.mode === "draft";
    if (event.type === "mode.changed") this.#run.note(`modes ${event.draftedBy ?? event.mode}`, this.#caseId);
    if (event.type === "approval.requested" && event.approval.kind === "reply") {
      this.#expect(this.isOn && !this.#card, "has a draft that it should not");
      this.#card = { id: event.approval.id, isStale: false };
      this.hasDrafted = true;
    }
    if (event.type === "approval.decided") this.#seeDecision(event);
    if (event.type === "reply.proposed") this.#proposedAt = event.at;
    if (event.type !== "message.created") return;
    if (event.author === "customer" && this.#card) this.#card.isStale = true;
    if (event.author === "staff") this.#expect(!this.#card, "kept a draft after a person answered");
    if (event.author !== "agent") return;
    this.isByPerson = event.text === this.#dueText;
    this.#dueText = undefined;
    const wasStopped = !event.purpose && this.#isDeskDraft(this.#proposedAt, event.at);
    this.#expect(
      this.isByPerson || !(this.isOn || wasStopped),
      `sent ${event.ref}, which no person asked for`,
    );
  }

  #seeDecision({ id, decision, draft }: Extract<Logged, { type: "approval.decided" }>): void {
    if (id !== this.#card?.id) return;
    this.#run.note(`drafts ${draft}`, this.#caseId);
    if (decision === "approve") {
      this.#expect(!this.#card.isStale, "sent a draft from before the customer's last message");
      this.#dueText = this.asked.get(id);
    }
    this.#card = undefined;
  }

  #expect(holds: boolean, what: string): void {
    this.#run.expect(holds, "draft mode", `The draft case ${this.#caseId} ${what}`);
  }
}
