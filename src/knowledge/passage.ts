// Chooses the few words of an article that show why it matched a search.
import { charBoundary } from "../core/text.ts";
import { type Language, stemsOf } from "../text/stems.ts";
import { wordsOf } from "../text/words.ts";
import { partsOf, type Query, respellingsIn } from "./terms.ts";

/** A line break alone may be only the wrapping of a paragraph, so it ends a sentence only around a heading or an item. */
const LINE_ENDS = /\n\s*\n|\n(?= *(?:[-*+>|#]|\d+[.)] ))|\n(?<=^#.*\n)/m;
const SENTENCE_ENDS = / (?<=[.!?] )(?<!^ ?\d+\. )(?=\p{Lu})|(?<=[。！？])/u;
/** A passage that cannot hold its whole sentence starts this far before the first word that matched. */
const LEAD_SHARE = 0.2;

/** Drops Markdown's marks and the addresses of its links, which would use up the passage. */
function plain(line: string): string {
  return line
    .replace(/^\s*(?:#+|[-*+>|]|\d+[.)]) +/, "")
    .replace(/!?\[([^[\]]*)\]\([^()]*\)/g, "$1")
    .replace(/\*\*|`/g, "")
    .trim();
}

export function sentencesOf(text: string): string[] {
  return text
    .split(LINE_ENDS)
    .flatMap((line) => line.replace(/\s+/g, " ").split(SENTENCE_ENDS))
    .filter((sentence) => /[\p{L}\p{N}]/u.test(sentence));
}

/**
 * Quotes the sentence with the most of the query's stems or, if the text has none, of its roots. A word that is also in
 * the title counts less, since the title is shown.
 */
export function passageOf(
  { title, text, language }: { title: string; text: string; language: Language },
  query: Query | undefined,
  maxChars: number,
): string {
  const byStem = (stretch: string): string[] => {
    const words = [...wordsOf(stretch), ...respellingsIn(stretch)];
    const all = new Set([...stemsOf(words, language), ...partsOf(language, words)]);
    return [...all].filter((stem) => query?.stems.has(stem));
  };
  const byRoot = (stretch: string): string[] => {
    const words = wordsOf(stretch);
    return query?.roots.filter((root) => words.some((word) => word.startsWith(root))) ?? [];
  };
  const matching = byStem(text).length > 0 ? byStem : byRoot;
  const inTitle = new Set(matching(title));
  const sentences = sentencesOf(text);
  const scores = sentences.map((sentence) => {
    const score = matching(sentence).reduce((sum, stem) => sum + (inTitle.has(stem) ? 1 : 3), 0);
    // A sentence wins a tie with a heading, because it says more.
    return sentence.startsWith("#") ? score - 0.5 : score;
  });
  const best = scores.indexOf(Math.max(...scores));
  const sentence = plain(sentences[best] ?? "");
  // A heading or an item of a list has no full stop to part it from what follows.
  const onward = sentences
    .slice(best + 1, best + 3)
    .reduce(
      (soFar, next) => `${soFar}${/[.!?:;,。！？，；：]$/.test(soFar) ? " " : "; "}${plain(next)}`,
      sentence,
    );
  const first = sentence.matchAll(/\p{sc=Han}|[\p{L}\p{N}]+/gu).find(([word]) => matching(word).length > 0);
  const from = Math.min((first?.index ?? 0) - maxChars * LEAD_SHARE, sentence.length - maxChars);
  const passage = excerpt(onward, Math.max(0, Math.floor(from)), maxChars);
  // Without a "…", a few whole sentences look like the whole article, and the model would answer from them.
  if (best + 3 < sentences.length) return passage.endsWith("…") ? passage : `${passage}…`;
  return best > 0 && !/^…|…$/.test(passage) ? `…${passage}` : passage;
}

/** Cuts between words, where the text has spaces. */
function excerpt(text: string, from: number, maxChars: number): string {
  const end = charBoundary(text, from + maxChars);
  let kept = text.slice(charBoundary(text, from), end);
  if (from > 0) kept = `…${kept.replace(/^\S{0,10} /, "")}`;
  return end < text.length ? `${kept.replace(/ \S{0,15}$/, "")}…` : kept;
}
