// How text is spelled for the full-text index, and how a search becomes an FTS5 query.
import { pairsOf, UNSPACED } from "../results/words.ts";
import { isFiller, type Language, splitsOf, stemIn, wordsOf } from "./languages.ts";

const MAX_WORDS = 32;
/** Two neighbouring words of a search score extra when an article has them within this many words of each other. */
const NEAR_WORDS = 10;
const MIN_STEM_LETTERS = 4;

export function stemsOf(language: Language, words: string[]): string[] {
  const stems = new Map([...new Set(words)].map((word) => [word, stemIn(language, word)]));
  return words.map((word) => stems.get(word) as string);
}

/** The stems of every part that these words might be made of. A part that is not a real word simply matches nothing. */
export function partsOf(language: Language, words: string[]): string[] {
  const parts = [...new Set(words)].flatMap((word) => splitsOf(language, word).flat());
  return [...new Set(stemsOf(language, parts))].filter((stem) => stem.length >= MIN_STEM_LETTERS);
}

/** The other ways in which people spell these words: "wifi" for Wi-Fi, and "iphone" and "15" for iPhone15. */
export function respellingsIn(text: string): string[] {
  const written = text
    .split(/\s+/)
    .filter((word) => /[-‐‑\d]/.test(word))
    .join(" ");
  if (!written) return [];
  const joined = written.replace(/(?<=\p{L})[-‐‑]/gu, "");
  const parted = written.replace(/(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/gu, " ");
  return [...new Set(wordsOf(`${joined} ${parted}`)).difference(new Set(wordsOf(written)))];
}

export interface Query {
  /** Holds only letters and digits inside its quotes, so nothing in a search can act as an operator. */
  match: string;
  /** What to look for in a hit, to choose its passage. */
  stems: Set<string>;
}

const isUnspaced = (word: string): boolean => word.search(UNSPACED) === 0;

/** A run of Chinese is searched for as each of its pairs of characters. */
function unspacedTerms(search: string): string[] {
  const runs = search.normalize("NFKC").match(new RegExp(`(?:${UNSPACED.source}\\p{M}*)+`, "gu")) ?? [];
  return runs.flatMap((run) => {
    const characters = wordsOf(run);
    return characters.length > 1 ? pairsOf(characters).map((pair) => pair.join(" ")) : characters;
  });
}

/** A search is too short to tell its language, so it is stemmed in each language that the library holds. */
export function queryOf(search: string, languages: Language[]): Query | undefined {
  const all = wordsOf(search);
  const spaced = all.filter((word) => !isUnspaced(word));
  const telling = spaced.filter((word) => !isFiller(word, languages));
  const words = (telling.length > 0 || all.some(isUnspaced) ? telling : spaced).slice(0, MAX_WORDS);
  const terms = new Set(
    unspacedTerms(search)
      .slice(0, MAX_WORDS)
      .map((term) => `"${term}"`),
  );
  const stems = new Set(all.filter(isUnspaced));
  for (const language of languages) {
    const own = stemsOf(language, words);
    const respelt = stemsOf(language, respellingsIn(search).slice(0, MAX_WORDS));
    for (const stem of [...own, ...respelt]) terms.add(`"${stem}"`);
    for (const [one, next] of pairsOf(own)) terms.add(`NEAR("${one}" "${next}", ${NEAR_WORDS})`);
    // Only whole words may match a part, or a compound would score again for each of its own parts.
    const parts = partsOf(language, words);
    for (const part of parts) terms.add(`{title body}: "${part}"`);
    for (const stem of [...own, ...respelt, ...parts]) stems.add(stem);
  }
  return terms.size > 0 ? { match: [...terms].join(" OR "), stems } : undefined;
}

/** A key that groups searches into one gap. It ignores case, filler, English or Russian endings, and word order. */
export function topicOf(search: string): string {
  const telling = wordsOf(search).filter((word) => !isFiller(word, ["english"]));
  return [...new Set(stemsOf("english", telling))].sort().join(" ");
}
