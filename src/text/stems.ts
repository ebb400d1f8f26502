// How the forms of a word meet: by a stemmer where its language is known, and otherwise by how the word begins.
// Every word here is one that words.ts has folded.
import { stemmer as dutch } from "@orama/stemmers/dutch";
import { stemmer as english } from "@orama/stemmers/english";
import { stemmer as french } from "@orama/stemmers/french";
import { stemmer as german } from "@orama/stemmers/german";
import { stemmer as italian } from "@orama/stemmers/italian";
import { stemmer as portuguese } from "@orama/stemmers/portuguese";
import { stemmer as russian } from "@orama/stemmers/russian";
import { stemmer as spanish } from "@orama/stemmers/spanish";

const LATIN_STEMMERS = {
  english,
  // People with no umlauts on their keyboard write Ruecksendung.
  german: (word: string) => german(word.replace(/(?<=[aou])e/g, "")),
  french,
  spanish,
  italian,
  portuguese,
  dutch,
};

/** A shorter start would find too many other words. */
const ROOT_LETTERS = 4;

export type Language = keyof typeof LATIN_STEMMERS;

/** A Latin word is stemmed in `language`, and a Cyrillic one as Russian. Any other is its own stem. */
export function stemOf(word: string, language: Language = "english"): string {
  if (/^[a-z]{3,40}$/.test(word)) return LATIN_STEMMERS[language](word);
  // Drop the vowel before a final к or ц, which only some forms of a word have: посылка and посылок, продавец and продавца.
  return /^[а-я]{3,40}$/.test(word) ? russian(word).replace(/(?<=...)[ое]([кц])$/, "$1") : word;
}

/** Stemming is most of the work of indexing, and a text repeats its words, so each is stemmed once. */
export function stemsOf(words: string[], language?: Language): string[] {
  const stems = new Map([...new Set(words)].map((word) => [word, stemOf(word, language)]));
  return words.map((word) => stems.get(word) as string);
}

/**
 * The start that a word is likely to share with its other forms, in any language that changes its endings. It is a little
 * over half of the word, or more of a short one: "cena" gives "cen", and "zwroty" gives "zwro". A code has no other forms.
 */
export function rootOf(word: string): string {
  if (!/^[\p{L}\p{M}]{4,}$/u.test(word)) return word;
  const letters = [...word];
  const shortest = Math.min(letters.length - 1, ROOT_LETTERS);
  return letters.slice(0, Math.max(shortest, Math.floor(letters.length / 2) + 1)).join("");
}
