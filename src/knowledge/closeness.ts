// Whether an article is plainly about what a customer wrote. A search always has a best hit, and its score says little
// in a small library, so this goes by the words that the two share.
import { type Language, stemsOf } from "../text/stems.ts";
import { isUnspaced, pairedWordsOf } from "../text/words.ts";
import { isFiller } from "./languages.ts";
import { sentencesOf } from "./passage.ts";

const NAME_SHARE = 1 / 2;
const SENTENCE = { share: 3 / 4, words: 3 };

/**
 * It is close if the message and its title or heading share half of the words of the shorter one, or if one of its
 * sentences, with the title, has most of the words of a sentence in the message.
 */
export function isClose(
  message: string,
  { title, heading, text, language }: { title: string; heading: string; text: string; language: Language },
): boolean {
  const isTelling = (word: string): boolean =>
    (word.length > 2 || isUnspaced(word)) && !isFiller(word, [language]);
  const stemsIn = (stretch: string): Set<string> =>
    new Set(stemsOf(pairedWordsOf(stretch).filter(isTelling), language));
  const written = stemsIn(message);
  const isNamed = (name: Set<string>): boolean =>
    name.intersection(written).size >= Math.max(1, NAME_SHARE * Math.min(name.size, written.size));
  if ([title, heading].map(stemsIn).some(isNamed)) return true;
  const answers = sentencesOf(text).map((sentence) => stemsIn(`${title} ${sentence}`));
  const isAnswered = (asked: Set<string>): boolean =>
    answers.some(
      (answer) => answer.intersection(asked).size >= Math.max(SENTENCE.words, SENTENCE.share * asked.size),
    );
  return sentencesOf(message).map(stemsIn).some(isAnswered);
}
