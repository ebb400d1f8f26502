// Which words of a tool's name, its description or a search say something, and which mean the same.
import { isFiller, namesApart, pairedWordsOf } from "../text/words.ts";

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

/** The words of a name or of prose, with snake_case, kebab-case and camelCase taken apart. */
export function toolWordsOf(text: string): string[] {
  return pairedWordsOf(namesApart(text));
}

export function isStopWord(word: string): boolean {
  return isFiller(word) || word === "tool" || word === "tools";
}

export function synonymsOf(word: string): string[] {
  return VERBS.filter((family) => family.includes(word)).flat();
}

/** Whether a word of a name says what the tool is about, and not just what it does. */
export function isTopic(word: string): boolean {
  return /^\p{L}{2,20}$/u.test(word) && !isStopWord(word) && synonymsOf(word).length === 0;
}
