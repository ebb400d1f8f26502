// This code runs in the case. It checks a subagent's quotes, sizes and shapes, and trusts none of them.
import { z } from "zod";
import { byteLength, clip } from "../core/text.ts";
import { estimateTokens } from "../window/tokens.ts";
import type { Finding, Report } from "./assignment.ts";

export const REPORT_TOKENS = 2_000;
/** Reports aim below the limit, because the token estimate can be too low and the limit must hold. */
const BUDGET_TOKENS = 0.9 * REPORT_TOKENS;
/** Findings are limited in number, because checking each one costs a read of its source. */
const MAX_CHECKED = 24;
/**
 * A shorter quote would be found in almost any source. The length is in bytes, because a Chinese character says
 * more than a letter.
 */
const MIN_QUOTE_BYTES = 8;
const MAX_QUOTE_CHARS = 4_000;
const SHOWN_CHARS = 300;
const MAX_REF_CHARS = 40;
/** Findings are dropped to leave this much room for the answer, if the answer needs it. */
const ANSWER_TOKENS = 700;
const TRANSCRIPT_REF = /^r\d+t$/;

type Holds = (ref: string, quote: string) => Promise<boolean>;
type Checked = Finding & { quote_found: boolean };

const text = z.string().trim().catch("");
const received = z.object({
  answer: text,
  stopped: text,
  findings: z
    .array(z.object({ claim: text, quote: text, ref: text }).catch({ claim: "", quote: "", ref: "" }))
    .catch([]),
});

/** The report as the parent reads it: JSON of at most REPORT_TOKENS, in which each finding says whether its quote was found. */
export async function checkedReport(report: Report, holds: Holds, transcriptRef: string): Promise<string> {
  const { answer, stopped, findings } = received.parse({ ...report });
  const checked: Checked[] = [];
  // The findings are checked one at a time, because a source can be many megabytes.
  for (const { claim, quote, ref } of findings.slice(0, MAX_CHECKED)) {
    // A quote from a subagent's own words proves nothing, so it is not looked for.
    const citable = ref !== transcriptRef && !TRANSCRIPT_REF.test(ref) && ref.length <= MAX_REF_CHARS;
    const isFound = citable && isTelling(quote) && (await holds(ref, quote).catch(() => false));
    const shown = { claim: clip(claim, SHOWN_CHARS), quote: clip(quote, SHOWN_CHARS) };
    checked.push({ ...shown, ref: clip(ref, MAX_REF_CHARS), quote_found: isFound });
  }

  const render = (answerShown: string): string =>
    JSON.stringify({
      answer: answerShown,
      findings: checked,
      findings_left_out: findings.length - checked.length || undefined,
      stopped: clip(stopped, SHOWN_CHARS) || undefined,
      note: noteOn(checked),
      transcript: transcriptRef,
    });

  const core = longest(answer, (shown) => tokensOf(JSON.stringify(shown)) <= ANSWER_TOKENS);
  while (checked.length > 0 && tokensOf(render(core)) > BUDGET_TOKENS) {
    // Drop the last finding whose quote was not found. If all were found, the index is -1, which drops the last finding.
    checked.splice(
      checked.findLastIndex(({ quote_found }) => !quote_found),
      1,
    );
  }
  return render(longest(answer, (shown) => tokensOf(render(shown)) <= BUDGET_TOKENS));
}

/** The only words of a checked report that are known not to be the subagent's own. */
export function foundQuotesIn(report: string): string[] {
  try {
    const { findings }: { findings: Checked[] } = JSON.parse(report);
    return findings.filter(({ quote_found }) => quote_found).map(({ quote }) => quote);
  } catch {
    // An earlier deploy may have had a tool of its own called `delegate`.
    return [];
  }
}

function isTelling(quote: string): boolean {
  if (quote.length > MAX_QUOTE_CHARS) return false;
  return byteLength(quote.replace(/[^\p{L}\p{N}]/gu, "")) >= MIN_QUOTE_BYTES;
}

function noteOn(findings: Checked[]): string {
  if (findings.length === 0) return "No quote backs this answer.";
  const checked =
    "Code checked only that a quote is in its source. Read it to see whether it supports the claim.";
  return findings.every(({ quote_found }) => quote_found)
    ? checked
    : `${checked} A quote that was not found is missing there, or too short to look for. Check it before you act on it.`;
}

/** Current models average 2.5 characters a token, so dense text is held to that too. */
function tokensOf(json: string): number {
  return Math.max(estimateTokens(json), json.length / 2.5);
}

function longest(whole: string, fits: (shown: string) => boolean): string {
  let shown = clip(whole, 3 * REPORT_TOKENS);
  while (shown.length > 1 && !fits(shown)) shown = clip(whole, Math.floor(shown.length * 0.95));
  return shown;
}
