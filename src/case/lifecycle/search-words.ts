// How a case's text and a search are both spelled for the index of all cases.
import { stemOf } from "../../text/stems.ts";
import { digitsApart, fold, isUnspaced, pairedWordsOf, wordsOf } from "../../text/words.ts";

/** A pasted log can hold any number of different words, and the index is shared by all cases. */
const MAX_WORDS_PER_TEXT = 2_000;
const MAX_WORD_CHARS = 40;

const different = (words: string[]): string[] => [...new Set(words)].slice(0, MAX_WORDS_PER_TEXT);
const wordsIn = (text: string): string[] => different(pairedWordsOf(digitsApart(fold(text))));
const spell = (word: string): string => stemOf(word.slice(0, MAX_WORD_CHARS));

/** The words of a search, under the index's spelling of each. */
export function wordsToFind(search: string): Map<string, string> {
  return new Map(wordsIn(search).map((word) => [spell(word), word]));
}

/** A character of a script without spaces is also stored alone, for a search that has only one. */
export function wordsToIndex(text: string): string[] {
  const words = wordsIn(text);
  return different([...words, ...words.filter(isUnspaced).flatMap(wordsOf)]).map(spell);
}
