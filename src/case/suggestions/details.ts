// Keeps a customer's details out of a suggestion, whatever the helper wrote.

import { isFiller } from "../../knowledge/languages.ts";
import { BLANK_MARK } from "../../knowledge/suggestions.ts";
import { isUnspaced } from "../../text/words.ts";
import type { Engine } from "../engine.ts";
import type { Provenance } from "../replies/code-checks.ts";
import { unseenIdentifiers } from "../replies/identifiers.ts";
import { linksIn } from "../replies/links.ts";

/** A string or a number in JSON, with its field's name if it has one. It reads a preview that was cut short too. */
const VALUE = /(?:"([^"\\]*)": ?)?(?:"((?:[^"\\]|\\.)*)"(?!:)|(\d+))/g;
/** A name, a place or a reference has a capital, a script without capitals, or a long number. "delivered" has none. */
const PARTICULAR = /[\p{Lu}\p{Lo}]|\d{4}/u;
/** How people type a name, an address or a reference: capitalised words in a row, one that signs off, or a long number. */
const TYPED =
  /(?:\d{1,6}\w? )?\p{Lu}[\p{L}'’-]{1,40}(?: \p{Lu}[\p{L}'’-]{1,40}){1,5}|^\p{Lu}\p{L}{1,40}$|\d{4,}/gmu;

const wordsIn = (name: string): string[] => name.match(/[\p{L}\p{M}]{2,}/gu) ?? [];

/** Who is in the case, as its messages and its opening declare. */
function peopleIn({ journal: { state, log } }: Engine): string[] {
  const names = log
    .since(0, ["message.created"])
    .flatMap((event) => ("name" in event && event.name ? [event.name] : []));
  const mailboxes = state.senders.map(({ address }) => address.split("@")[0] ?? "");
  const ids = [state.caseId, state.customerId, state.channel?.conversationId, state.conversation?.contactId];
  return [
    ...ids.filter((id) => id !== undefined),
    ...[...names, ...mailboxes, state.customerId ?? ""].flatMap(wordsIn),
  ];
}

/** The values in these texts. A name also counts word by word, and an address line by line. */
function* valuesIn(texts: Iterable<string>): Generator<string> {
  for (const text of texts)
    for (const [, field = "", string, number = ""] of text.matchAll(VALUE)) {
      const value = string ?? number;
      const parts = /name/i.test(field) ? wordsIn(value) : value.split(/, |\\n/);
      yield* [value, ...parts].filter((each) => PARTICULAR.test(each));
    }
}

/** What a customer may have typed about themselves. It also finds "Apple Pay", which the person who publishes puts back. */
function typedIn(messages: string[]): string[] {
  const names = messages.flatMap((text) => text.match(TYPED) ?? []);
  return [...names, ...names.flatMap(wordsIn).filter((word) => !isFiller(word.toLowerCase(), ["english"]))];
}

/** A single word counts only with a capital, so that a customer called Will leaves "will" alone. */
function patternOf(detail: string): RegExp {
  const isWord = /^\p{L}+$/u.test(detail);
  const spellings = isWord
    ? [detail.replace(/^./u, (first) => first.toUpperCase()), detail.toUpperCase()]
    : [detail];
  const any = spellings.map((each) => each.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|");
  const edge = String.raw`[\p{L}\p{N}]`;
  return new RegExp(isUnspaced(detail) ? any : `(?<!${edge})(?:${any})(?!${edge})`, isWord ? "gu" : "giu");
}

/**
 * Blanks the names of the case's people. It also blanks what the shop's systems and the customer have said about them,
 * and every identifier and link, unless `published` holds it already. It gives undefined if an identifier is written in
 * a way that cannot be blanked.
 */
export function withoutDetails(
  engine: Engine,
  texts: string[],
  words: Provenance,
  published: string[],
): string[] | undefined {
  const all = texts.join("\n").normalize();
  const lower = all.toLowerCase();
  const known = published.join("\n").normalize();
  const written = (details: string[]): string[] =>
    [...new Set(details.map((detail) => detail.normalize().trim()))].filter(
      (detail) => detail.length > 1 && lower.includes(detail.toLowerCase()),
    );
  const unpublished = written([
    ...valuesIn([JSON.stringify(engine.journal.state.metadata ?? {}), ...words.results()]),
    ...typedIn([...words.fromCustomer()]),
    ...linksIn(all).map(({ text }) => text),
  ]).filter((detail) => !patternOf(detail).test(known));
  const patterns = written([...peopleIn(engine), ...unpublished, ...unseenIdentifiers(all, published)])
    .sort((a, b) => b.length - a.length)
    .map(patternOf);
  const blanked = texts.map((text) =>
    patterns.reduce((rest, each) => rest.replace(each, BLANK_MARK), text.normalize()),
  );
  return unseenIdentifiers(blanked.join("\n"), published).length > 0 ? undefined : blanked;
}
