// How text is spelled for the full-text index, and how a search becomes an FTS5 query.
import { sha256 } from "../core/json.ts";
import { type Language, rootOf, stemsOf } from "../text/stems.ts";
import { digitsApart, isUnspaced, pairedWordsOf, pairsOf, wordsOf } from "../text/words.ts";
import { isFiller, splitsOf } from "./languages.ts";

const MAX_WORDS = 32;
/** Two neighbouring words of a search score extra when an article has them within this many words of each other. */
const NEAR_WORDS = 10;
const MIN_STEM_LETTERS = 4;
const TOPIC_CHARS = 16;
/** The index holds this term for each article that is surely in the language that it was stemmed in. No word is spelled so. */
export const STEMMED = "·";

/** The stems of every part that these words might be made of. A part that is not a real word simply matches nothing. */
export function partsOf(language: Language, words: string[]): string[] {
  const parts = [...new Set(words)].flatMap((word) => splitsOf(language, word).flat());
  return [...new Set(stemsOf(parts, language))].filter((stem) => stem.length >= MIN_STEM_LETTERS);
}

/** The other ways in which people spell these words: "wifi" for Wi-Fi, and "iphone" and "15" for iPhone15. */
export function respellingsIn(text: string): string[] {
  const written = text
    .split(/\s+/)
    .filter((word) => /[-‐‑\d]/.test(word))
    .join(" ");
  if (!written) return [];
  const joined = written.replace(/(?<=\p{L})[-‐‑]/gu, "");
  return [...new Set(wordsOf(`${joined} ${digitsApart(written)}`)).difference(new Set(wordsOf(written)))];
}

export interface Query {
  /** Holds only letters and digits inside its quotes, so nothing in a search can act as an operator. */
  match: string;
  /** Finds other forms of the words, in the articles that no stemmer is known to fit. */
  forms?: string;
  /** What to look for in a hit, to choose its passage. */
  stems: Set<string>;
  roots: string[];
}

/**
 * The terms that find a word's other forms where no stemmer does: the words that begin with its root, and the shorter words
 * that it begins with. A form that differs only at its very end matches a second term, and so ranks higher.
 */
function formTerms(word: string, languages: Language[]): string[] {
  if (!/^[\p{L}\p{M}]{3,40}$/u.test(word)) return [];
  const letters = [...word];
  const root = rootOf(word);
  const starts = letters.map((_, index) => letters.slice(0, index).join("")).slice(MIN_STEM_LETTERS);
  const shorter = starts.filter((start) => start.length <= root.length);
  return [
    ...[root, ...starts.slice(-1)].map((start) => `"${start}"*`),
    ...languages.flatMap((language) => stemsOf(shorter, language)).map((stem) => `"${stem}"`),
  ];
}

/** A search is too short to tell its language, so it is stemmed in each language that the library holds. */
export function queryOf(search: string, languages: Language[]): Query | undefined {
  const all = wordsOf(search);
  const spaced = all.filter((word) => !isUnspaced(word));
  const telling = spaced.filter((word) => !isFiller(word, languages));
  const words = (telling.length > 0 || all.some(isUnspaced) ? telling : spaced).slice(0, MAX_WORDS);
  const unspaced = pairedWordsOf(search, " ").filter(isUnspaced).slice(0, MAX_WORDS);
  const terms = new Set(unspaced.map((pair) => `"${pair}"`));
  const stems = new Set(all.filter(isUnspaced));
  for (const language of languages) {
    const own = stemsOf(words, language);
    const respelt = stemsOf(respellingsIn(search).slice(0, MAX_WORDS), language);
    for (const stem of [...own, ...respelt]) terms.add(`"${stem}"`);
    for (const [one, next] of pairsOf(own)) terms.add(`NEAR("${one}" "${next}", ${NEAR_WORDS})`);
    // Only whole words may match a part, or a compound would score again for each of its own parts.
    const parts = partsOf(language, words);
    for (const part of parts) terms.add(`{title body}: "${part}"`);
    for (const stem of [...own, ...respelt, ...parts]) stems.add(stem);
  }
  if (terms.size === 0) return undefined;
  const forms = [...new Set(words.flatMap((word) => formTerms(word, languages)))].join(" OR ");
  return {
    match: [...terms].join(" OR "),
    forms: forms && `(${forms}) NOT "${STEMMED}"`,
    stems,
    roots: words.map(rootOf),
  };
}

/**
 * A key that groups searches into one gap. It ignores case, filler, English or Russian endings, and word order.
 * It is a hash, so a gap's done mark holds no customer's words and can outlast their case.
 */
export async function topicOf(search: string): Promise<string> {
  const telling = wordsOf(search).filter((word) => !isFiller(word, ["english"]));
  return (await sha256([...new Set(stemsOf(telling))].sort().join(" "))).slice(0, TOPIC_CHARS);
}
