// How text is spelled for the full-text index, and how a search becomes FTS5 terms.
import { rootOf, stemOf } from "../../text/stems.ts";
import { isFiller, isUnspaced, namesApart, pairsOf, spaced, wordsOf } from "../../text/words.ts";

const MAX_TERMS = 24;
const MAX_PHRASE_WORDS = 12;

/** Text as the index is given it. People type C118 for C-118, and order4417. */
export function spelled(text: string): string {
  return spaced(text).replace(/(?<![a-z\d])([a-z]+)(?=\d+(?![a-z\d]))/g, "$1 ");
}

/** Also lists the words inside camelCase names, so that "tracking" finds `trackingNumber`. */
export function indexed(text: string): string {
  const names = new Set(text.match(/\b[A-Za-z][a-z]{1,30}(?:[A-Z][a-z]{1,30}){1,8}\b/g));
  return spelled(`${text} ${namesApart([...names].join(" "))}`);
}

export interface Term {
  /** Only letters and digits inside quotes, so nothing in a search can act as an operator. */
  match: string;
  /** Finds the term in spelled text, for choosing a snippet. */
  pattern: RegExp;
}

const indexWordsOf = (text: string): string[] => wordsOf(spelled(text));
const startingWith = (source: string): RegExp => new RegExp(`(?<![\\p{L}\\p{N}])(?:${source})`, "u");

const NUMBER_ENDS = "(?!\\p{N})";

function phraseTerm(words: string[]): Term {
  return {
    match: `"${words.join(" ")}"`,
    pattern: startingWith(`${words.join("[^\\p{L}\\p{N}]+")}${NUMBER_ENDS}`),
  };
}

function wordTerm(word: string): Term {
  if (!/^[a-z]+$/.test(word)) return phraseTerm([word]);
  // The index stems English by itself. A stem's last letter may not be the word's, as in "deliveri".
  return { match: `"${word}"`, pattern: startingWith(stemOf(word).replace(/(?<=...)[ie]$/, "")) };
}

/** 1249.50 and 1,249.50 are one amount. */
function amountTerm(digits: string, fraction: string): Term {
  const spellings = [digits, digits.replace(/\B(?=(?:\d{3})+$)/g, ",")];
  const terms = spellings.map((spelling) => phraseTerm(wordsOf(spelling + fraction)));
  return {
    match: `(${terms.map(({ match }) => match).join(" OR ")})`,
    pattern: new RegExp(terms.map(({ pattern }) => pattern.source).join("|"), "u"),
  };
}

/** An id such as C-118 is one phrase; a run of Chinese is each of its pairs of characters. */
function termsOfPart(part: string): Term[] {
  const [, whole, fraction = ""] = /^[$€£]?(\d{4,15}|\d{1,3}(?:,\d{3}){1,4})(\.\d+)?$/.exec(part) ?? [];
  if (whole) return [amountTerm(whole.replaceAll(",", ""), fraction)];
  const words = indexWordsOf(part);
  if (words.length > 1 && words.some(isUnspaced)) {
    const others = spaced(part)
      .split(" ")
      .filter((each) => !isUnspaced(each))
      .flatMap(termsOfPart);
    const pairs = pairsOf(words).filter((pair) => pair.every(isUnspaced));
    return [...others, ...pairs.map(phraseTerm)];
  }
  if (words.length > 1 && /\d|@/.test(part)) return [phraseTerm(words.slice(0, MAX_PHRASE_WORDS))];
  return words.map(wordTerm);
}

/** The index stems only English, so a word in another language is sought by its root. */
export function asRoot(term: Term): Term {
  const word = /^"([\p{L}\p{M}]{4,})"$/u.exec(term.match)?.[1];
  if (!word) return term;
  const root = rootOf(word);
  return { match: `("${word}" OR "${root}"*)`, pattern: startingWith(root) };
}

/** A long code may be known only in part. */
export function asStart(term: Term): Term {
  if (!/^"[\p{L}\d ]{8,}"$/u.test(term.match)) return term;
  return { match: `${term.match}*`, pattern: new RegExp(term.pattern.source.replace(NUMBER_ENDS, ""), "u") };
}

/** The terms of a search, and the whole of it as a phrase. */
export function termsOf(search: string): { terms: Term[]; phrase: string } {
  const parts = search.normalize("NFKC").split(/[\s;"]+|(?<!\d),|,(?!\d{3}\b)/);
  // A question should rank by what it is about.
  const telling = parts.filter((part) => !isFiller(part.toLowerCase())).flatMap(termsOfPart);
  const all = telling.length > 0 ? telling : parts.flatMap(termsOfPart);
  return {
    terms: [...new Map(all.map((term) => [term.match, term])).values()].slice(0, MAX_TERMS),
    phrase: phraseTerm(indexWordsOf(search).slice(0, MAX_PHRASE_WORDS)).match,
  };
}
