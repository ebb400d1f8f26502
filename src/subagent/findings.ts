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
type Checked = Finding & { verified: boolean };

const text = z.string().trim().catch("");
const received = z.object({
  answer: text,
  stopped: text,
  findings: z
    .array(z.object({ claim: text, quote: text, ref: text }).catch({ claim: "", quote: "", ref: "" }))
    .catch([]),
});

/** The report as the parent reads it: JSON of at most REPORT_TOKENS, each finding marked `verified` or not. */
export async function checkedReport(report: Report, holds: Holds, transcriptRef: string): Promise<string> {
  const { answer, stopped, findings } = received.parse({ ...report });
  const checked: Checked[] = [];
  // The findings are checked one at a time, because a source can be many megabytes.
  for (const { claim, quote, ref } of findings.slice(0, MAX_CHECKED)) {
    // A quote from a subagent's own words proves nothing, so it is not verified.
    const citable = ref !== transcriptRef && !TRANSCRIPT_REF.test(ref) && ref.length <= MAX_REF_CHARS;
    const verified = citable && isTelling(quote) && (await holds(ref, quote).catch(() => false));
    const shown = { claim: clip(claim, SHOWN_CHARS), quote: clip(quote, SHOWN_CHARS) };
    checked.push({ ...shown, ref: clip(ref, MAX_REF_CHARS), verified });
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
    // Drop the last unverified finding. If all are verified, the index is -1, which drops the last finding.
    checked.splice(
      checked.findLastIndex(({ verified }) => !verified),
      1,
    );
  }
  return render(longest(answer, (shown) => tokensOf(render(shown)) <= BUDGET_TOKENS));
}

function isTelling(quote: string): boolean {
  if (quote.length > MAX_QUOTE_CHARS) return false;
  return byteLength(quote.replace(/[^\p{L}\p{N}]/gu, "")) >= MIN_QUOTE_BYTES;
}

function noteOn(findings: Checked[]): string | undefined {
  if (findings.length === 0) return "No quote backs this answer.";
  if (findings.every(({ verified }) => verified)) return undefined;
  return "An unverified quote was not found in its source, or is too short to prove anything. Check it before you act on it.";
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
