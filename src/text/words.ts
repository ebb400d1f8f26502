// What a word is. Every search, index and comparison of words goes by this file, and by stems.ts.
import transliterate from "@sindresorhus/transliterate";

/**
 * Stored indexes hold words as this file and stems.ts spell them, and note this number. Raise it when the spelling
 * changes, and each index rebuilds itself.
 */
export const SPELLING = 2;

/** The scripts in which spaces do not set words apart. Each of their characters counts as a word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]\p{M}*/gu;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
/** Accents, and the vowels of Arabic and Hebrew. In other scripts a mark is part of its letter, as it is in й. */
const OPTIONAL_MARKS =
  /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])(?!(?<=и)\u0306)\p{Mn}+/gu;
/** Letters such as ł, ø and ß, which are not a plain letter with a mark. */
const OTHER_LATIN = /[\p{sc=Latin}--[a-z]]/gv;

/** Text without what people type in different ways: letter case, accents and invisible characters. */
export function fold(text: string): string {
  if (!/\P{ASCII}/u.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(INVISIBLE, "")
    .replace(OPTIONAL_MARKS, "")
    .normalize("NFC")
    .replace(OTHER_LATIN, (letter) => transliterate(letter))
    .replaceAll("ς", "σ");
}

/** Folded text with straight apostrophes and single spaces, for comparing whole phrases. */
export function plainly(text: string): string {
  return fold(text)
    .replace(/\s\s+|[^\S ]/g, " ")
    .replace(/[’‘]/g, "'");
}

/** Folded text in which something other than a letter or digit stands between any two words. */
export function spaced(text: string): string {
  return fold(text).replace(UNSPACED, " $& ");
}

export function wordsOf(text: string): string[] {
  return spaced(text).match(WORD) ?? [];
}

/** Whether a word is one character of a script without spaces. */
export function isUnspaced(word: string): boolean {
  return word.search(UNSPACED) === 0;
}

/** Takes camelCase apart, so that `trackingNumber` and `getURLList` have the words that a reader sees in them. */
export function namesApart(text: string): string {
  return text.replace(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ");
}

/** Parts letters from digits, since people type ORD4417 for ORD-4417. */
export function digitsApart(text: string): string {
  return text.replace(/(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})/gu, " ");
}

/** Each item with the one after it. */
export function pairsOf(items: string[]): [string, string][] {
  return items.slice(1).map((item, index) => [items[index] as string, item]);
}

const UNSPACED_RUN = new RegExp(`((?:${UNSPACED.source})+)`, "u");

/**
 * The words to search by. One character of an unspaced script says too little, so a run of them is given as each of its
 * pairs, with `between` between the two.
 */
export function pairedWordsOf(text: string, between = ""): string[] {
  return fold(text)
    .split(UNSPACED_RUN)
    .flatMap((stretch) => {
      const words = wordsOf(stretch);
      return words.length > 1 && isUnspaced(stretch)
        ? pairsOf(words).map((pair) => pair.join(between))
        : words;
    });
}

const FILLER = new Set(
  `a about after all also am an and any are as at be been before both but by can could did do does for from had has
  have he hello her here his how i if in into is it its just like me more much my need not of on only or other our out
  over please s she should so some than thank thanks that the their them then there these they this those to us very
  want was we were what when where which while who why will with would you your`.split(/\s+/),
);

/** Whether a folded word is one of the English ones that say nothing of what is sought. */
export const isFiller = (word: string): boolean => FILLER.has(word);

/** A digit of any script as 0 to 9. Unicode keeps each script's digits in a run of ten, from zero. */
export function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}
