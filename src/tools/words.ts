// How tool names, descriptions and searches are cut into words that can meet.
import { pairsOf, splitWords, UNSPACED } from "../results/words.ts";

const STOP_WORDS = new Set(
  `a about all am an and any are as at be been by can could do does for from has have how i if in into is it
  its me my need of on or our please s should so some that the their them there these they this those to
  tool tools us want was we were what when where which will with would you your`.split(/\s+/),
);

/** Tool names are mostly a verb and a noun, and a search seldom picks the same verb. */
const VERBS = [
  "get show read fetch retrieve view see display describe inspect check",
  "list show enumerate browse",
  "search find query lookup look locate",
  "create add new make open start",
  "update edit change modify set rename write",
  "delete remove erase drop destroy",
  "cancel stop abort",
  "run execute trigger start launch",
  "send post submit publish",
].map((family) => family.split(" "));

const UNSPACED_RUN = new RegExp(`${UNSPACED.source}+`, "gu");

function inPairs(run: string): string {
  const pairs = pairsOf([...run]).map((pair) => pair.join(""));
  return ` ${pairs.join(" ") || run} `;
}

/** Lower-case words, with snake_case, kebab-case and camelCase taken apart. */
export function wordsOf(text: string): string[] {
  const spaced = text
    .normalize("NFKC")
    .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ")
    .replace(UNSPACED_RUN, inPairs);
  return splitWords(spaced.toLowerCase());
}

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}

export function synonymsOf(word: string): string[] {
  return VERBS.filter((family) => family.includes(word)).flat();
}

/** Whether a word of a name says what the tool is about, and not just what it does. */
export function isTopic(word: string): boolean {
  return /^\p{L}{2,20}$/u.test(word) && !isStopWord(word) && synonymsOf(word).length === 0;
}
