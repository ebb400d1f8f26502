// Finds runs of words that two texts share, however each is spelled, spaced or formatted.
import { isUnspaced, pairsOf, wordsOf } from "../../text/words.ts";

/** Shorter runs, such as "a refund on your order", are shared by chance. */
const RUN_WORDS = 8;

/** An apostrophe or an asterisk inside a word does not part it. */
const spokenWordsOf = (text: string): string[] => wordsOf(text.replace(/['’*]/g, ""));

function* runsIn(text: string): Generator<string, undefined> {
  const words = spokenWordsOf(text);
  for (let start = 0; start < words.length; start++) {
    let run = "";
    let length = 0;
    for (const word of words.slice(start, start + 2 * RUN_WORDS)) {
      run += `${word} `;
      // In a script that puts no spaces between words, a word is about two characters long.
      length += isUnspaced(word) ? 0.5 : 1;
      if (length >= RUN_WORDS) break;
    }
    if (length >= RUN_WORDS) yield run;
  }
}

/** The stretch of `text` that shares runs with `sources`, if there are any that none of `excuses` holds too. */
export function quotedIn(
  text: string,
  sources: Iterable<string>,
  excuses: Iterable<string>,
): string | undefined {
  const own = new Set(runsIn(text));
  const shared = new Set<string>();
  if (own.size === 0) return undefined;
  for (const source of sources) for (const run of runsIn(source)) if (own.has(run)) shared.add(run);
  if (shared.size === 0) return undefined;
  for (const excuse of excuses) {
    for (const run of runsIn(excuse)) shared.delete(run);
    if (shared.size === 0) return undefined;
  }
  const holdsAll = (stretch: string): boolean => shared.isSubsetOf(new Set(runsIn(stretch)));
  const start = text.slice(
    0,
    shortest(text.length, (length) => holdsAll(text.slice(0, length))),
  );
  return start.slice(-shortest(start.length, (length) => holdsAll(start.slice(-length))));
}

/** The least length up to `most` that is enough, found by halving. */
function shortest(most: number, isEnough: (length: number) => boolean): number {
  let [low, high] = [1, most];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isEnough(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

/** Makes a test of whether a passage repeats one of `sources`: a run of a long one, or the whole of a short one. */
export function repeatsAnyOf(sources: string[]): (passage: string) => boolean {
  const spelled = (text: string): string => ` ${spokenWordsOf(text).join(" ")} `;
  const runs = new Set(sources.flatMap((source) => [...runsIn(source)]));
  const wholes = sources.filter((source) => spokenWordsOf(source).length >= RUN_WORDS / 2).map(spelled);
  return (passage) => {
    const words = spelled(passage);
    return runsIn(passage).some((run) => runs.has(run)) || wholes.some((whole) => words.includes(whole));
  };
}

/** How much of `original` is still in `text`, from 0 to 1. It counts pairs of words, since any two texts share single ones. */
export function shareKept(original: string, text: string): number {
  const pairsIn = (some: string): string[] =>
    pairsOf(["", ...spokenWordsOf(some)]).map((pair) => pair.join(" "));
  const kept = new Set(pairsIn(text));
  const pairs = pairsIn(original);
  return pairs.filter((pair) => kept.has(pair)).length / Math.max(pairs.length, 1);
}
