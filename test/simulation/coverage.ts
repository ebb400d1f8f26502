// What the runs must reach. Each table is exhaustive by type, so a new reason or action has to be given its place here.
import type { Method } from "../../src/case/api.ts";
import type { Incoming } from "../../src/define/channel.ts";
import type { Decision, DraftFate } from "../../src/log/events.ts";
import type { HandoffReason } from "../../src/log/handoffs.ts";
import type { Rulebook } from "../../src/services/rulebook.ts";

const HANDOFFS: Record<HandoffReason, true> = {
  agent: true,
  staff: true,
  step_limit: true,
  spend_limit: true,
  window_limit: true,
  reply_limit: true,
  reply_rejected: true,
  refusal: true,
  model_unavailable: true,
  approval_expired: true,
  undeliverable: true,
  contact_changed: true,
  unproven_sender: true,
  automatic_mail: true,
  fault: true,
};

/** The simulation has to do whatever staff can do. The others only read, or are not for staff. */
type Use = "by staff" | "reads" | "by others";

const ON_A_CASE: Record<Method, Use> = {
  post: "by staff",
  attach: "by staff",
  handOff: "by staff",
  assign: "by staff",
  resume: "by staff",
  retryModel: "by staff",
  close: "by staff",
  decide: "by staff",
  cancelFollowUp: "by staff",
  compact: "by staff",
  erase: "by staff",
  redact: "by staff",
  mirror: "by staff",
  setMode: "by staff",
  deskChanged: "by staff",
  free: "by staff",
  approvals: "reads",
  attachment: "reads",
  currentFacts: "reads",
  events: "reads",
  exists: "reads",
  notes: "reads",
  peek: "reads",
  read: "reads",
  settled: "reads",
  view: "reads",
  window: "reads",
  repair: "by others",
  version: "reads",
  dump: "reads",
  load: "by others",
  catchUp: "by others",
  charge: "by others",
  forget: "by others",
  open: "by others",
  rate: "by others",
  restore: "by others",
  rulesChanged: "by others",
  tryOut: "by others",
  undelivered: "by others",
  update: "by others",
  wake: "by others",
};

const ON_RULES: Record<keyof Rulebook, Use> = {
  place: "by staff",
  edit: "by staff",
  release: "by staff",
  dismiss: "by staff",
  get: "reads",
  list: "reads",
  reach: "reads",
  waitingCases: "reads",
  propose: "by others",
};

const DECISIONS: Record<Decision, true> = { approve: true, deny: true, happened: true, did_not_happen: true };
const DRAFTS: Record<DraftFate, true> = { as_written: true, edited: true, discarded: true, replaced: true };

/** A private note is placed as a rule, and never reaches its case as an event. */
const IN_THE_HELPDESK: Record<Exclude<Incoming["type"], "note" | "note_deleted">, true> = {
  customer: true,
  reply: true,
  taken: true,
  given_back: true,
  resolved: true,
  changed: true,
  undelivered: true,
};

const named = (prefix: string, table: Record<string, Use | true>): string[] =>
  Object.entries(table).flatMap(([name, use]) =>
    use === true || use === "by staff" ? `${prefix} ${name}` : [],
  );

/** These are the names under which a run counts them. */
export const EVERY_HANDOFF = named("log case.handed_off", HANDOFFS);
export const EVERY_STAFF_ACTION = [
  ...named("case accepted", ON_A_CASE),
  ...named("rulebook accepted", ON_RULES),
  ...named("log approval.decided", DECISIONS),
  ...named("drafts", DRAFTS),
  ...named("helpdesk", IN_THE_HELPDESK),
];
