// Keeps a customer's details out of a suggestion, whatever the helper wrote.

import { BLANK_MARK } from "../../knowledge/suggestions.ts";
import { isUnspaced } from "../../text/words.ts";
import type { Engine } from "../engine.ts";
import { unseenIdentifiers } from "../replies/identifiers.ts";
import { linksIn } from "../replies/links.ts";

/** A string or a number in JSON, with its field's name if it has one. It reads a preview that was cut short too. */
const VALUE = /(?:"([^"\\]*)": ?)?(?:"((?:[^"\\]|\\.)*)"(?!:)|(\d+))/g;
/** A name, a place or a reference has a capital, a script without capitals, or a long number. "delivered" has none. */
const PARTICULAR = /[\p{Lu}\p{Lo}]|\d{4}/u;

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
 * Blanks the case's people, the values in what it was `told`, and every identifier and link. Of all but the people,
 * whatever `published` holds already stays. It gives undefined if an identifier is written so that it cannot be blanked.
 */
export function withoutDetails(
  engine: Engine,
  texts: string[],
  { told, published }: { told: Iterable<string>; published: string[] },
): string[] | undefined {
  const all = texts.join("\n").normalize();
  const lower = all.toLowerCase();
  const known = published.join("\n").toLowerCase();
  const others = [
    ...valuesIn([JSON.stringify(engine.journal.state.metadata ?? {}), ...told]),
    ...linksIn(all).map(({ text }) => text),
  ].filter((detail) => !known.includes(detail.toLowerCase()));
  const patterns = [...new Set([...peopleIn(engine), ...others, ...unseenIdentifiers(all, published)])]
    .map((detail) => detail.normalize().trim())
    .filter((detail) => detail.length > 1 && lower.includes(detail.toLowerCase()))
    .sort((a, b) => b.length - a.length)
    .map(patternOf);
  const blanked = texts.map((text) =>
    patterns.reduce((rest, each) => rest.replace(each, BLANK_MARK), text.normalize()),
  );
  return unseenIdentifiers(blanked.join("\n"), published).length > 0 ? undefined : blanked;
}
