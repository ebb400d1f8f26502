// How a case's text and a search are both spelled for the index. Stored rows depend on this spelling, so a
// change to it needs a migration that has every case indexed again.
import { stemmer as english } from "@orama/stemmers/english";
import { stemmer as russian } from "@orama/stemmers/russian";

/** A pasted log can hold any number of different words, and the index is shared by all cases. */
const MAX_WORDS_PER_TEXT = 2_000;
const MAX_WORD_CHARS = 40;

const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}]";
/** A run of a script without spaces, a word, or a number. So "ORD4417" is found by "4417" too. */
const TOKEN = new RegExp(`(${UNSPACED}+)|[[\\p{L}\\p{M}]--${UNSPACED}]+|\\p{N}+`, "gv");

/** Text without what people type in different ways: letter case, accents and invisible characters. */
function plain(text: string): string {
  const lower = text.normalize("NFKD").toUpperCase().toLowerCase();
  // The mark on й stays, because the Russian stemmer needs it.
  const bare = lower.replace(/\p{Cf}|(?!(?<=и)\u0306)\p{Mn}/gu, "");
  return bare.normalize("NFC").replaceAll("ς", "σ").replaceAll("ß", "ss");
}

function stem(word: string): string {
  return (/\p{sc=Cyrillic}/u.test(word) ? russian : english)(word.slice(0, MAX_WORD_CHARS));
}

/** A script without spaces is found by each pair of characters in it, and a lone character by itself. */
function* tokensIn(text: string, withSingles: boolean): Generator<string> {
  for (const [token, run] of plain(text).matchAll(TOKEN)) {
    const characters = [...(run ?? "")];
    if (characters.length < 2) yield token;
    else if (withSingles) yield* characters;
    for (let at = 1; at < characters.length; at++) yield `${characters[at - 1]}${characters[at]}`;
  }
}

function spell(tokens: Iterable<string>): string[] {
  const different = new Set<string>();
  for (const token of tokens) if (different.add(token).size === MAX_WORDS_PER_TEXT) break;
  return [...new Set([...different].map(stem))];
}

export const wordsToIndex = (text: string): string[] => spell(tokensIn(text, true));
export const wordsToFind = (search: string): string[] => spell(tokensIn(search, false));
