import MiniSearch from "minisearch";
import { isFields } from "../core/json.ts";
import type { Tool } from "../define/tool.ts";
import { stemOf, stemsOf } from "../text/stems.ts";
import { pairsOf } from "../text/words.ts";
import type { Toolbox } from "./toolbox.ts";
import { isStopWord, synonymsOf, toolWordsOf } from "./words.ts";

const MAX_FOUND = 5;
const MAX_SEARCH_CHARS = 1_000;
const MAX_FIELD_CHARS = 4_000;

/** A description's first sentence says what the tool does; the rest often says what other tools do. */
const FIELD_WEIGHTS = { name: 3, summary: 1.5, description: 1, inputs: 0.5 };
/** Which common verb a search uses says less than its nouns do. */
const VERB_WEIGHT = 0.7;
const SYNONYM_WEIGHT = 0.4;
/** From this length a term also matches the words that it begins: "repo", "config". */
const MIN_PREFIX_CHARS = 4;

interface Index {
  tools: Tool[];
  words: MiniSearch;
  /** The terms of each tool's name. */
  names: string[][];
}

const indexes = new WeakMap<Toolbox, Index>();

/** The deferred tools that best match, best first. Tools that the search names outright lead. */
export function findTools(toolbox: Toolbox, search: string): Tool[] {
  const index = indexes.get(toolbox) ?? indexOf(toolbox);
  indexes.set(toolbox, index);
  const text = search.slice(0, MAX_SEARCH_CHARS);
  const ranked = rank(index, text).map((at) => index.tools[at] as Tool);
  return [...new Set([...namedIn(text, index.tools), ...ranked])].slice(0, MAX_FOUND);
}

/** With or without the server's prefix. A one-word name counts only alone, or prose would name it by chance. */
function namedIn(search: string, tools: Tool[]): Tool[] {
  const parts = search.match(/[\w-]+/g) ?? [];
  return parts
    .filter((part) => part === search.trim() || toolWordsOf(part).length > 1)
    .map((part) => part.toLowerCase())
    .flatMap((part) => tools.filter(({ name }) => `__${name.toLowerCase()}`.endsWith(`__${part}`)));
}

/** A term that may stand for a word of the search, and how far to trust it. */
type Reading = [term: string, weight: number];

function rank({ words: index, names }: Index, search: string): number[] {
  const scores = new Map<number, number>();
  const matched = new Set<string>();
  // Summed here because MiniSearch multiplies by the number of terms matched, which favours long descriptions.
  for (const readings of readingsOf(search)) {
    const best = new Map<number, number>();
    for (const [term, weight] of readings) {
      for (const { id, score, terms } of index.search(term, { prefix: term.length >= MIN_PREFIX_CHARS })) {
        best.set(id, Math.max(best.get(id) ?? 0, weight * score));
        for (const each of terms) matched.add(each);
      }
    }
    for (const [id, score] of best) scores.set(id, (scores.get(id) ?? 0) + score);
  }
  // Of `get_order` and `get_order_label`, a search for an order means the one with nothing left over.
  const covered = (name: string[] = []): number =>
    name.filter((term) => matched.has(term)).length / Math.max(1, name.length);
  return [...scores]
    .map(([id, score]) => ({ id, score: score * (1 + covered(names[id])) }))
    .sort((a, b) => b.score - a.score || a.id - b.id)
    .map(({ id }) => id);
}

/** For each thing that the search says, the ways in which a tool might say it. */
function readingsOf(search: string): Reading[][] {
  const words = tellingWordsOf(search);
  const alone = [...new Map(words.map((word) => [stemOf(word), word]))].map(([stem, word]): Reading[] => {
    const synonyms = synonymsOf(word).map((each): Reading => [stemOf(each), SYNONYM_WEIGHT]);
    return [[stem, synonyms.length > 0 ? VERB_WEIGHT : 1], ...synonyms];
  });
  // "Gift card" should meet `giftcard`.
  const joined = new Set(pairsOf(words).map((pair) => stemOf(pair.join(""))));
  return [...alone, ...[...joined].map((term): Reading[] => [[term, 1]])];
}

function tellingWordsOf(text: string): string[] {
  return toolWordsOf(text.slice(0, MAX_FIELD_CHARS)).filter((word) => !isStopWord(word));
}

function indexOf(toolbox: Toolbox): Index {
  const tools = toolbox.tools.filter(({ deferred }) => deferred);
  // Stemming is most of the work, and a catalogue repeats its words.
  const stems = new Map<string, string>();
  const words = new MiniSearch({
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: tellingWordsOf,
    processTerm: (word) => stems.get(word) ?? stems.set(word, stemOf(word)).get(word),
    searchOptions: { boost: FIELD_WEIGHTS, tokenize: (term) => [term], processTerm: (term) => term },
  });
  words.addAll(
    tools.map(({ name, description, schema }, id) => ({
      id,
      name,
      summary: description.trim().split(/\.\s|\n|。/, 1)[0],
      description,
      inputs: inputsOf(schema).join(" "),
    })),
  );
  return { tools, words, names: tools.map(({ name }) => stemsOf(tellingWordsOf(name))) };
}

/** Argument names, their descriptions and their allowed values. */
function inputsOf(schema: unknown): string[] {
  if (!isFields(schema)) return [];
  const properties = Object.entries(isFields(schema.properties) ? schema.properties : {});
  return [
    ...[schema.description, schema.enum].flat().filter((text) => typeof text === "string"),
    ...properties.flatMap(([name, property]) => [name, ...inputsOf(property)]),
    ...[schema.items, schema.anyOf, schema.oneOf].flat().flatMap(inputsOf),
  ];
}
