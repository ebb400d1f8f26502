// What each panel of the screen shows. The API defines the numbers, and nothing here does more than divide them.
import type { Totals } from "caseboard/client";
import { amount, count, dollars, figure, percent, short } from "../format.ts";
import { bandWords, duration, figureWords } from "./words.ts";

export type Colour = "green" | "pale-green" | "blue" | "amber" | "red" | "grey";

/** A count, and the name by which its cases are listed. */
export interface Line {
  figure: string;
  label: string;
  value: number;
  colour?: Colour;
  /** What it counts, if that is not cases. One case may then count several times. */
  unit?: string;
}

export interface Panel {
  title: string;
  note: string;
  /** The cases that the headline is about. */
  figure: string;
  /** Undefined when there is nothing to say, and the panel then shows `empty`. */
  headline(totals: Totals): string | undefined;
  empty: string;
  /** One day's bar, from the bottom up. */
  bar(totals: Totals): [Colour, number][];
  /** Words for a height of the chart, and the top of its scale if that is fixed. */
  scale(value: number): string;
  top?: number;
  lines?(totals: Totals): Line[];
  footnote?(totals: Totals): string;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const line = (name: string, value: number, colour?: Colour, unit?: string): Line => ({
  figure: name,
  label: figureWords(name),
  value,
  colour,
  unit,
});
const stacked = (lines: Line[]): [Colour, number][] =>
  lines.map(({ colour = "blue", value }) => [colour, value]);

function bandLines(bands: Totals["cost"]["bands"], words: (end: number) => string): Line[] {
  const lines = bands.map(({ under, cases, figure }, index) => ({
    figure,
    label: bandWords(bands[index - 1]?.under, under, words),
    value: cases,
  }));
  return lines.filter(({ value }) => value);
}

const outcomes = (totals: Totals): Line[] => [
  line("resolvedByAgent", totals.resolvedByAgent, "green"),
  line("answeredByAgent", totals.answeredByAgent, "pale-green"),
  line("neededPerson", totals.neededPerson, "amber"),
  line("unanswered", totals.unanswered, "grey"),
];

const stops = (totals: Totals): Line[] => [
  line("refusedWrites", totals.refusedWrites, "red", "write"),
  line("stoppedReplies", totals.stoppedReplies, "amber", "time"),
];

const drafts = ({ drafts: fates }: Totals): Line[] => [
  line("drafts.as_written", fates.as_written, "green", "draft"),
  line("drafts.edited", fates.edited, "blue", "draft"),
  line("drafts.discarded", fates.discarded, "red", "draft"),
];

const SPENDERS: Record<keyof Totals["dollarsByKind"], string> = {
  turn: "turns",
  check: "checks",
  summary: "summaries",
  subagent: "subagents",
  rule: "rules",
  suggestion: "suggestions",
};

function waitPanel(name: "firstReply" | "toPerson"): Pick<Panel, "figure" | "headline" | "bar" | "scale"> {
  return {
    figure: name,
    headline: ({ [name]: { meanSeconds } }) =>
      meanSeconds === null ? undefined : `${duration(meanSeconds)} on average`,
    bar: (totals) => [["blue", totals[name].meanSeconds ?? 0]],
    scale: duration,
  };
}

export const PANELS: Panel[] = [
  {
    title: "What became of the cases",
    note: "A case is resolved once it closes with the customer answered, and with no handoff, card or message from staff.",
    figure: "cases",
    headline: ({ cases }) => count(cases, "case"),
    empty: "",
    bar: (totals) => stacked(outcomes(totals)),
    scale: figure,
    lines: outcomes,
  },
  {
    title: "Why a person was needed",
    note: "Handoffs, approvals and drafts. A case counts once under each reason that it had, so the lines may add up to more.",
    figure: "everNeededPerson",
    headline: ({ everNeededPerson }) => (everNeededPerson ? count(everNeededPerson, "case") : undefined),
    empty: "No case needed a person.",
    bar: ({ everNeededPerson }) => [["amber", everNeededPerson]],
    scale: figure,
    lines: ({ reasons }) =>
      Object.entries(reasons)
        .filter(([, value]) => value)
        .sort(([, a], [, b]) => b - a)
        .map(([reason, value]) => line(`reasons.${reason}`, value)),
    footnote({ everNeededPerson, neededPerson }) {
      const waiting = everNeededPerson - neededPerson;
      if (waiting < 0) return "Some cases from before the upgrade have no reason yet, and are missing here.";
      return waiting ? `${figure(neededPerson)} dealt with, and ${figure(waiting)} not yet.` : "";
    },
  },
  {
    ...waitPanel("firstReply"),
    title: "Time to first reply",
    note: "From the customer's first message to a reply from the agent or a person. Those still waiting are not in the average.",
    empty: "No customer has had a reply yet.",
    lines: ({ firstReply }) => bandLines(firstReply.bands, duration),
  },
  {
    ...waitPanel("toPerson"),
    title: "Time to a person",
    note: "From a handoff to the first message from staff. Those still waiting are not in the average.",
    empty: "Nobody has had a person's answer after a handoff.",
    lines: ({ toPerson: { bands, waiting } }) => [
      ...bandLines(bands, duration),
      ...(waiting ? [line("toPerson.waiting", waiting)] : []),
    ],
  },
  {
    title: "Ratings",
    note: "Each case's latest score.",
    figure: "ratings",
    headline: ({ ratings: { mean, cases } }) =>
      mean === null ? undefined : `${mean.toFixed(1)} out of 5, from ${count(cases, "case")}`,
    empty: "No customer has given a rating.",
    bar: ({ ratings }) => [["green", ratings.mean ?? 0]],
    scale: figure,
    top: 5,
    lines: ({ ratings: { cases, scores } }) =>
      cases
        ? Object.entries(scores)
            .map(([score, value]) => line(`ratings.${score}`, value))
            .reverse()
        : [],
  },
  {
    title: "Cost for each case",
    note: "Every model call that a case has made.",
    figure: "cases",
    headline: ({ dollarsPerCase }) => `${dollars(dollarsPerCase ?? 0)} on average`,
    empty: "",
    bar: ({ dollarsPerCase }) => [["blue", dollarsPerCase ?? 0]],
    scale: dollars,
    lines: ({ cost }) => bandLines(cost.bands, (end) => `$${amount(end)}`),
    footnote: ({ dollarsByKind }) =>
      Object.entries(SPENDERS)
        .flatMap(([kind, name]) => {
          const spent = dollarsByKind[kind as keyof typeof SPENDERS];
          return spent ? `${dollars(spent)} on ${name}` : [];
        })
        .join(", "),
  },
  {
    title: "Cache hits",
    note: "The share of input tokens that were read from the cache, at a fraction of the price.",
    figure: "cases",
    headline: ({ cacheHitRate }) => (cacheHitRate === null ? undefined : percent(cacheHitRate, 1)),
    empty: "No model has been called.",
    bar: ({ cacheHitRate }) => [["blue", cacheHitRate ?? 0]],
    scale: (share) => percent(share, 1),
    top: 1,
  },
  {
    title: "Saved by managing the window",
    note: "An estimate of the input tokens that pointers, clearing and summaries saved, less what the summaries read.",
    figure: "cases",
    headline({ window: { savedTokens, unmanagedTokens } }) {
      if (savedTokens < 0) return `None: about ${short(-savedTokens)} tokens more`;
      return savedTokens
        ? `About ${short(savedTokens)} tokens, or ${percent(savedTokens, unmanagedTokens)}`
        : undefined;
    },
    empty: "No window has needed managing.",
    bar: ({ window }) => [["green", Math.max(0, window.savedTokens)]],
    scale: short,
  },
  {
    title: "Stopped in time",
    note: "Writes that a rule or a guard refused, and replies that the check kept from the customer.",
    figure: "",
    headline: ({ refusedWrites, stoppedReplies }) =>
      refusedWrites + stoppedReplies ? `${figure(refusedWrites + stoppedReplies)} in all` : undefined,
    empty: "No write was refused, and no reply was stopped.",
    bar: (totals) => stacked(stops(totals)),
    scale: figure,
    lines: (totals) =>
      [...stops(totals), line("uncheckedReplies", totals.uncheckedReplies, undefined, "time")].filter(
        ({ value }) => value,
      ),
  },
  {
    title: "Drafts sent unedited",
    note: "Of the drafts that were sent or discarded.",
    figure: "drafts.as_written",
    headline(totals) {
      const decided = sum(drafts(totals).map(({ value }) => value));
      return decided ? `${percent(totals.drafts.as_written, decided)} of ${figure(decided)}` : undefined;
    },
    empty: "No draft has been sent or discarded.",
    bar: (totals) => stacked(drafts(totals)),
    scale: figure,
    lines: (totals) =>
      [...drafts(totals), line("drafts.replaced", totals.drafts.replaced, undefined, "draft")].filter(
        ({ value }) => value,
      ),
  },
];
