// The stems that the index stores. Latin words are stemmed in the language of their article, and Cyrillic ones as Russian.
import { stemmer as dutch } from "@orama/stemmers/dutch";
import { stemmer as english } from "@orama/stemmers/english";
import { stemmer as french } from "@orama/stemmers/french";
import { stemmer as german } from "@orama/stemmers/german";
import { stemmer as italian } from "@orama/stemmers/italian";
import { stemmer as portuguese } from "@orama/stemmers/portuguese";
import { stemmer as russian } from "@orama/stemmers/russian";
import { stemmer as spanish } from "@orama/stemmers/spanish";
import { splitWords, UNSPACED } from "../results/words.ts";

const listed = (words: string): Set<string> => new Set(words.split(" "));

/** `filler` is a language's commonest words. They show which language an article is in, and are left out of a search. */
const LANGUAGES = {
  english: {
    stem: english,
    filler: listed(
      "a an and are at be can did do does for from how i if in is it my of on or that the this to was were what when where which who with you your",
    ),
  },
  german: {
    // People with no umlauts on their keyboard write Ruecksendung.
    stem: (word: string) => german(word.replace(/(?<=[aou])e/g, "")),
    filler: listed(
      "auf bei das dem den der des die ein eine einen fur ich ihr ihre im ist kann mein meine mit oder sie sind und von wann werden wie wir wird wo zu zum zur",
    ),
  },
  french: {
    stem: french,
    filler: listed(
      "au avec comment dans de des du est et je la le les ma mes mon nous pour que un une votre vous",
    ),
  },
  spanish: {
    stem: spanish,
    filler: listed("como con de del el en es la las los mi para por puedo que se su tu un una y"),
  },
  italian: { stem: italian, filler: listed("che con del della di e gli il la le mio posso sono un una") },
  portuguese: {
    stem: portuguese,
    filler: listed("ao da de dos e em meu o os para posso que seu sua um uma voce"),
  },
  dutch: {
    stem: dutch,
    filler: listed("de een en het hoe ik je kan met mijn naar op te uw van voor wordt zijn"),
  },
};

const RUSSIAN_FILLER = listed("в во где для за и из к как ли мне мой можно моя на о от по с у что я");

export type Language = keyof typeof LANGUAGES;

/** Splits text into lower-case words without accents or optional vowel marks. Each Chinese character is a word. */
export function wordsOf(text: string): string[] {
  const bare = text
    .normalize("NFKD")
    .replace(/(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}])\p{Mn}+|\p{Cf}/gu, "");
  const lower = bare.normalize("NFC").toLowerCase().replaceAll("ё", "е").replaceAll("ß", "ss");
  return splitWords(lower.replace(UNSPACED, " $& "));
}

/** The language whose filler the words hold most often. A tie goes to English. */
export function languageOf(words: string[]): Language {
  const count = (language: Language): number =>
    words.filter((word) => LANGUAGES[language].filler.has(word)).length;
  const counts = (Object.keys(LANGUAGES) as Language[]).map((language) => ({
    language,
    hits: count(language),
  }));
  return counts.reduce((best, each) => (each.hits > best.hits ? each : best)).language;
}

export function isFiller(word: string, languages: Language[]): boolean {
  return RUSSIAN_FILLER.has(word) || languages.some((language) => LANGUAGES[language].filler.has(word));
}

export function stemIn(language: Language, word: string): string {
  if (/^[a-z]{3,40}$/.test(word)) return LANGUAGES[language].stem(word);
  // Drop the vowel before a final к or ц, which only some forms of a word have: посылка and посылок, продавец and продавца.
  return /^[а-я]{3,40}$/.test(word) ? russian(word).replace(/(?<=...)[ое]([кц])$/, "$1") : word;
}

const MIN_PART_LETTERS = 4;

/** Every way in which a German or Dutch compound might be made of two words: Versand and Kosten in Versandkosten. */
export function splitsOf(language: Language, word: string): [head: string, tail: string][] {
  if (!["german", "dutch"].includes(language) || !/^[a-z]{8,40}$/.test(word)) return [];
  return Array.from({ length: word.length - 2 * MIN_PART_LETTERS + 1 }, (_, index) => [
    word.slice(0, MIN_PART_LETTERS + index),
    word.slice(MIN_PART_LETTERS + index),
  ]);
}
