// The statistics as the API shows them. log/figures.ts says what each figure counts.
import { z } from "@hono/zod-openapi";
import type { CallKind } from "../log/content.ts";
import type { DraftFate } from "../log/events.ts";
import { BANDS, type Banded, bandName, type Figures, NANOS_PER_DOLLAR } from "../log/figures.ts";
import { HANDOFFS } from "../log/handoffs.ts";
import { REASONS } from "../log/reasons.ts";

/** The compiler insists on every key, so a new reason or kind cannot be left out of the statistics. */
const keysOf = <Key extends string>(all: Record<Key, unknown>): Key[] => Object.keys(all) as Key[];

const HANDOFF_REASONS = keysOf(HANDOFFS);
const CALL_KINDS = keysOf<CallKind>({ turn: 0, check: 0, summary: 0, subagent: 0, rule: 0, suggestion: 0 });
const SCORES = ["1", "2", "3", "4", "5"] as const;
const DRAFT_FATES = keysOf<DraftFate>({ as_written: 0, edited: 0, discarded: 0, replaced: 0 });
const MEASURES = Object.keys(BANDS) as Banded[];

/** The figures that the answer shows just as they are counted. */
const COUNTS = {
  resolvedByAgent:
    "Cases that closed with the customer answered, and never needed a person. It does not say that the customer was content.",
  answeredByAgent: "Cases that will be resolved by the agent alone if they close as they are.",
  neededPerson:
    "Cases with a handoff, a card or a message from staff, in which the customer is not waiting for a reply.",
  unanswered:
    "The other cases: the customer is waiting for a reply, or the case closed without one, or they never wrote.",
  everNeededPerson:
    "`neededPerson`, and the `unanswered` cases that have had a handoff, a card or a message from staff.",
  handedOff: "Cases that were ever handed off, even if the agent has them back.",
  refusedWrites: "Writes that a rule or a tool's guard refused. One that a person denied is not among them.",
  stoppedReplies: "Replies that the check stopped.",
  uncheckedReplies: "Replies that release 0.2.0 sent while the model's check was unavailable.",
};
const COUNT_NAMES = Object.keys(COUNTS) as (keyof typeof COUNTS)[];

const endsOf = (measure: Banded): (number | undefined)[] => [...BANDS[measure], undefined];

/** What `GET /v1/cases?figure=` takes. */
export const figureName = z.enum(
  [
    ...COUNT_NAMES,
    "firstReply",
    "toPerson",
    "toPerson.waiting",
    "ratings",
    "drafts",
    ...HANDOFF_REASONS.map((reason) => `handoffs.${reason}`),
    ...REASONS.map((reason) => `reasons.${reason}`),
    ...SCORES.map((score) => `ratings.${score}`),
    ...DRAFT_FATES.map((fate) => `drafts.${fate}`),
    ...MEASURES.flatMap((measure) => endsOf(measure).map((under) => bandName(measure, under))),
  ],
  { error: "Expected a figure of /v1/stats, such as handedOff, reasons.draft or ratings.1" },
);

function each<Key extends string, Value>(
  keys: readonly Key[],
  value: (key: Key) => Value,
): Record<Key, Value> {
  return Object.fromEntries(keys.map((key) => [key, value(key)])) as Record<Key, Value>;
}

const whole = z.int();
const wholes = <Key extends string>(keys: readonly Key[]): z.ZodObject<Record<Key, z.ZodInt>> =>
  z.object(each(keys, () => whole));
const orNone = z.number().nullable();
const bands = z.array(z.object({ under: orNone, cases: whole, figure: z.string() })).openapi({
  description: "The cases under each number of seconds or dollars, and not under the one before.",
});
const wait = z.object({ cases: whole, meanSeconds: orNone, bands });

const totals = z.object({
  cases: whole.openapi({
    description:
      "Each is in exactly one of `resolvedByAgent`, `answeredByAgent`, `neededPerson` and `unanswered`.",
  }),
  ...each(COUNT_NAMES, (name) => whole.openapi({ description: COUNTS[name] })),
  reasons: wholes(REASONS).openapi({
    description:
      "The cases of `everNeededPerson`, by why. Each has at least one reason, and counts once under each that it has. " +
      "The agent's own handoffs are under their kind, or under `agent` if it named none.",
  }),
  handoffs: wholes(HANDOFF_REASONS).openapi({
    description: "Every handoff, so a case may count several times.",
  }),
  firstReply: wait.openapi({
    description:
      "From the customer's first message to the first reply. A line that only announces a handoff or a delay is none.",
  }),
  toPerson: wait.extend({ waiting: whole }).openapi({
    description:
      "From a handoff that staff did not make to the first message from staff, once for each case. Those that are `waiting` are not in the mean.",
  }),
  ratings: z
    .object({ cases: whole, mean: orNone, scores: wholes(SCORES) })
    .openapi({ description: "Each case's latest score." }),
  drafts: wholes(DRAFT_FATES).openapi({ description: "Every draft reply that has ended, by its fate." }),
  dollars: z.number().openapi({
    description:
      "Every model call that these cases have made, whenever it was billed. A rule placed outside a case is left out.",
  }),
  dollarsPerCase: orNone,
  dollarsByKind: z.object(each(CALL_KINDS, () => z.number())),
  cost: z.object({ bands }),
  usage: wholes(["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"]),
  cacheHitRate: orNone.openapi({
    description: "The share of all input tokens that were read from the cache.",
  }),
  window: wholes(["sentTokens", "summaryTokens", "unmanagedTokens", "savedTokens"]).openapi({
    description:
      "The input tokens that turns sent, and an estimate of what they would have sent with no window management. " +
      "`savedTokens` is the difference, less what summaries read.",
  }),
  erased: whole.openapi({
    description:
      "Cases that are counted here, but that retention has since erased, so no list shows them. One that you erase leaves every number.",
  }),
});

export const stats = totals
  .extend({
    timeZone: z.string(),
    uncounted: whole.openapi({
      description: "Cases from an earlier release that are in no other figure yet.",
    }),
    days: z
      .array(totals.extend({ date: z.iso.date(), since: z.iso.datetime(), until: z.iso.datetime() }))
      .openapi({ description: "Each day on which a case opened, oldest first." }),
  })
  .openapi("Stats");

export type Totals = z.infer<typeof totals>;
export type Stats = z.infer<typeof stats>;

const ratio = (part: number, all: number): number | null => (all > 0 ? part / all : null);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export function totalsOf(figures: Figures): Totals {
  const count = (name: string): number => figures[name] ?? 0;
  const amount = (name: string): number => count(`sum.${name}`);
  const bandsOf = (measure: Banded): z.infer<typeof bands> =>
    endsOf(measure).map((under) => {
      const figure = bandName(measure, under);
      return { under: under ?? null, cases: count(figure), figure };
    });
  const waitOf = (measure: "firstReply" | "toPerson"): z.infer<typeof wait> => ({
    cases: count(measure),
    meanSeconds: ratio(amount(`${measure}Ms`) / 1_000, count(measure)),
    bands: bandsOf(measure),
  });
  const stars = sum(SCORES.map((score) => Number(score) * count(`ratings.${score}`)));
  const dollars = sum(CALL_KINDS.map((kind) => amount(`nanodollars.${kind}`))) / NANOS_PER_DOLLAR;
  const usage = each(["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"], amount);
  const window = each(["sentTokens", "summaryTokens", "unmanagedTokens"], amount);
  return {
    cases: count("cases"),
    ...each(COUNT_NAMES, count),
    reasons: each(REASONS, (reason) => count(`reasons.${reason}`)),
    handoffs: each(HANDOFF_REASONS, (reason) => count(`handoffs.${reason}`)),
    firstReply: waitOf("firstReply"),
    toPerson: { ...waitOf("toPerson"), waiting: count("toPerson.waiting") },
    ratings: {
      cases: count("ratings"),
      mean: ratio(stars, count("ratings")),
      scores: each(SCORES, (score) => count(`ratings.${score}`)),
    },
    drafts: each(DRAFT_FATES, (fate) => count(`drafts.${fate}`)),
    dollars,
    dollarsPerCase: ratio(dollars, count("cases")),
    dollarsByKind: each(CALL_KINDS, (kind) => amount(`nanodollars.${kind}`) / NANOS_PER_DOLLAR),
    cost: { bands: bandsOf("cost") },
    usage,
    cacheHitRate: ratio(
      usage.cacheReadTokens,
      usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
    ),
    window: { ...window, savedTokens: window.unmanagedTokens - window.sentTokens - window.summaryTokens },
    erased: count("erased"),
  };
}
