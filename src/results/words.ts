// What a word is, and what its stem is. Recall, the search in a result and the search for tools all go by this.
import { stemmer as dutch } from "@orama/stemmers/dutch";
import { stemmer as english } from "@orama/stemmers/english";
import { stemmer as french } from "@orama/stemmers/french";
import { stemmer as german } from "@orama/stemmers/german";
import { stemmer as italian } from "@orama/stemmers/italian";
import { stemmer as portuguese } from "@orama/stemmers/portuguese";
import { stemmer as russian } from "@orama/stemmers/russian";
import { stemmer as spanish } from "@orama/stemmers/spanish";
import { decodeHTMLStrict } from "entities/decode";

/** One character of a script whose words are matched by pairs of characters, since spaces do not set them apart. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/gu;

const LATIN_STEMMERS = [english, german, french, spanish, italian, portuguese, dutch];
/** A shorter start of a word would find too many other words. */
const MIN_ROOT_LETTERS = 4;
const ESCAPED_SPACE: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

export function splitWords(text: string): string[] {
  return text.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
}

/** Each item with the one after it. */
export function pairsOf(items: string[]): [string, string][] {
  return items.slice(1).map((item, index) => [items[index] as string, item]);
}

const isCyrillic = (word: string): boolean => /\p{sc=Cyrillic}/u.test(word);
const unaccented = (text: string): string =>
  text
    .normalize("NFD")
    .replace(/(?<=[a-z])\p{M}+/gu, "")
    .normalize("NFC");

/** The stem of a lower-case word, taken for Russian or English by its script. An index can store it. */
export function stemOf(word: string): string {
  return isCyrillic(word) ? russian(word.replaceAll("ё", "е")) : english(unaccented(word));
}

/**
 * The start that a lower-case word shares with its other forms, for a search by prefix. One word does not tell
 * its language, so every stemmer is asked and the shortest answer is taken: "rückgaben" gives "ruckgab".
 */
export function rootOf(word: string): string {
  const plain = unaccented(word).replaceAll("ё", "е");
  if (!/^\p{L}{4,40}$/u.test(plain)) return plain;
  const stems = isCyrillic(word) ? [stemOf(word)] : LATIN_STEMMERS.map((stem) => unaccented(stem(word)));
  // A stem need not be a start of its word: "delivery" gives "deliveri".
  const shared = stems
    .map((stem) => [...stem].findIndex((letter, at) => letter !== plain[at]))
    .map((at, index) => (at < 0 ? (stems[index] ?? "").length : at));
  return plain.slice(
    0,
    Math.min(
      plain.length,
      ...shared.filter((letters) => letters >= Math.max(MIN_ROOT_LETTERS, plain.length / 2)),
    ),
  );
}

/** Undoes JSON's escapes and HTML's entities in any fragment of text, since back ends write letters both ways. */
export function unescaped(text: string): string {
  const plain = text.replace(
    /\\(?:u([\da-fA-F]{4})|(["\\/nrt]))/g,
    (_, hex: string | undefined, char: string) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPED_SPACE[char] ?? char),
  );
  return plain.includes("&") ? decodeHTMLStrict(plain) : plain;
}

/** Text without what people type in different ways: case, accents, curly quotes and runs of white space. */
export function plainly(text: string): string {
  const lower = text.toLowerCase().replace(/\s\s+|[^\S ]/g, " ");
  if (/^[ -~]*$/.test(lower)) return lower;
  return unaccented(lower.normalize("NFKC"))
    .replace(/\p{Cf}/gu, "")
    .replace(/[’‘]/g, "'")
    .replaceAll("ё", "е")
    .replaceAll("ß", "ss");
}
