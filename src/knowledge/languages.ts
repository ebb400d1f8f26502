// Which language an article is in, and what follows from that for the index.
import type { Language } from "../text/stems.ts";

const listed = (words: string): Set<string> => new Set(words.split(" "));

/** A language's commonest words. They show which language an article is in, and are left out of a search. */
const FILLER: Record<Language, Set<string>> = {
  english: listed(
    "a an and are at be can did do does for from how i if in is it my of on or that the this to was were what when where which who with you your",
  ),
  german: listed(
    "auf bei das dem den der des die ein eine einen fur ich ihr ihre im ist kann mein meine mit oder sie sind und von wann werden wie wir wird wo zu zum zur",
  ),
  french: listed(
    "au avec comment dans de des du est et je la le les ma mes mon nous pour que un une votre vous",
  ),
  spanish: listed("como con de del el en es la las los mi para por puedo que se su tu un una y"),
  italian: listed("che con del della di e gli il la le mio posso sono un una"),
  portuguese: listed("ao da de dos e em meu o os para posso que seu sua um uma voce"),
  dutch: listed("de een en het hoe ik je kan met mijn naar op te uw van voor wordt zijn"),
};

const RUSSIAN_FILLER = listed("в во где для за и из к как ли мне мой можно моя на о от по с у что я");

/** Prose in one of these languages has more of its filler than this. Other languages share a few of the words by chance. */
const SURE = { share: 1 / 8, different: 5 };

/** The language whose filler the words hold most often, and whether they hold enough to be sure. A tie goes to English. */
export function languageOf(words: string[]): { language: Language; isSure: boolean } {
  const { language, hits } = (Object.keys(FILLER) as Language[])
    .map((language) => ({ language, hits: words.filter((word) => FILLER[language].has(word)) }))
    .reduce((best, each) => (each.hits.length > best.hits.length ? each : best));
  return {
    language,
    isSure: hits.length >= SURE.share * words.length && new Set(hits).size >= SURE.different,
  };
}

export function isFiller(word: string, languages: Language[]): boolean {
  return RUSSIAN_FILLER.has(word) || languages.some((language) => FILLER[language].has(word));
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
