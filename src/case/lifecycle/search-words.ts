// How a case's text and a search are both spelled for the index of all cases.
import { stemsOf } from "../../text/stems.ts";
import { digitsApart, fold, isUnspaced, pairedWordsOf, wordsOf } from "../../text/words.ts";

/** A pasted log can hold any number of different words, and the index is shared by all cases. */
const MAX_WORDS_PER_TEXT = 2_000;
const MAX_WORD_CHARS = 40;

function spell(words: string[]): string[] {
  const different = [...new Set(words)].slice(0, MAX_WORDS_PER_TEXT);
  return [...new Set(stemsOf(different.map((word) => word.slice(0, MAX_WORD_CHARS))))];
}

const searchWordsOf = (text: string): string[] => pairedWordsOf(digitsApart(fold(text)));

export function wordsToFind(search: string): string[] {
  return spell(searchWordsOf(search));
}

/** A character of a script without spaces is also stored alone, for a search that has only one. */
export function wordsToIndex(text: string): string[] {
  return spell([...searchWordsOf(text), ...wordsOf(text).filter(isUnspaced)]);
}
