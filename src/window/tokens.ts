/** Multiply an estimate by this for Opus 4.6, Sonnet 4.6, Haiku 4.5 and earlier. */
export const OLDER_TOKENIZER_SCALE = 0.75;

/** The role markers around one message. */
export const MESSAGE_TOKENS = 3;
/** What wraps one tool result, beyond its content. */
export const TOOL_RESULT_TOKENS = 36;
/** The instructions that the API adds to a request once it defines any tool. */
export const TOOLS_PREAMBLE_TOKENS = 600;

// Weights are in the older tokenizer's tokens, the only one for which long conversations with real usage are
// public. Those for ASCII are checked by scripts/check-counting.ts; the others are unmeasured and meant to err high.
const WORD = 1.05;
const FREE_LETTERS = 9;
const LATE_LETTER = 0.25;
const INNER_CAPITAL = 0.8;
const THREE_DIGITS = 1;
const FIRST_MARK = 1;
const LATER_MARK = 0.1;
const FREE_MARKS = 4;
const LATE_MARK = 0.4;
const LINE_BREAK = 0.5;
const LATER_SPACE = 0.1;
const ALPHABET_LETTER = 0.45;
const IDEOGRAPH = 1.1;
const SURROGATE = 1.25;

type Kind = "letter" | "digit" | "mark" | "space" | "other";

const ASCII_KINDS = Array.from({ length: 128 }, (_, code): Kind => {
  const char = String.fromCharCode(code);
  if (/[a-z]/i.test(char)) return "letter";
  if (/\d/.test(char)) return "digit";
  return /\s/.test(char) ? "space" : "mark";
});

/** What one character adds, given how many of its kind came straight before it. */
function weigh(code: number, kind: Kind, run: number): number {
  switch (kind) {
    case "letter":
      if (run === 0) return WORD;
      if (code <= 0x5a) return INNER_CAPITAL;
      return run < FREE_LETTERS ? 0 : LATE_LETTER;
    case "digit":
      return run % 3 === 0 ? THREE_DIGITS : 0;
    case "mark":
      if (run === 0) return FIRST_MARK;
      return run < FREE_MARKS ? LATER_MARK : LATE_MARK;
    case "space":
      if (run > 0) return LATER_SPACE;
      return code === 0x20 ? 0 : LINE_BREAK;
    case "other":
      if (code < 0x800) return ALPHABET_LETTER;
      return code >= 0xd800 && code < 0xe000 ? SURROGATE : IDEOGRAPH;
  }
}

/** An estimate, in the tokens of current Claude models. Real usage corrects it after each call. */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let previous: Kind | undefined;
  let run = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const kind = code < 128 ? (ASCII_KINDS[code] as Kind) : "other";
    run = kind === previous ? run + 1 : 0;
    previous = kind;
    tokens += weigh(code, kind, run);
  }
  return Math.ceil(tokens / OLDER_TOKENIZER_SCALE);
}
