import { CaseboardError, ConnectionError } from "caseboard/client";
import { capitalised } from "./format.ts";
import { fieldWords } from "./money.ts";
import { TimedOut } from "./session.ts";

/** What the forms call the parts of a request. The API names them by their path. */
const PARTS: [path: RegExp, words: string][] = [
  [/^guard\.total/, "The limit on the total"],
  [/^guard\.where/, "A condition"],
  [/^guard/, "What the rule holds"],
  [/^until/, "What releases the rule"],
  [/^expiresAt/, "The expiry"],
  [/^customerId/, "The customer id"],
  [/^(article\.)?title$/, "The title"],
  [/^(article\.)?url$/, "The address"],
  [/^(text|reason|name|search|(article\.)?body)$/, "The text"],
];

/** A validator's message, or one that tells a programmer what JSON to send. */
const FOR_PROGRAMMERS = /^(Invalid|Expected|Must |Too |At most)|[{}]|\b(guard|until)\.\w|its own where/;
const NAME_FROM_CODE = /\b[a-z]+(?:[_.][a-z]+|[A-Z][a-z]+)+\b/g;

function faultWords({ field, detail }: CaseboardError["errors"][number]): string {
  const sentences = detail.split(/(?<=\.) /).filter((sentence) => !FOR_PROGRAMMERS.test(sentence));
  if (sentences.length > 0)
    return capitalised(
      sentences
        .join(" ")
        .replace(NAME_FROM_CODE, fieldWords)
        .replace(/[^.!?]$/, "$&."),
    );
  const part = PARTS.find(([path]) => path.test(field))?.[1] ?? "Something that you entered";
  if (/^(Too big|At most)/.test(detail)) return `${part} is too long.`;
  return /blank/.test(detail) ? `${part} is blank.` : `${part} cannot be used as it is. Please check it.`;
}

/** A bare `fetch` reports a lost connection as a TypeError, in words that differ by browser. */
const isUnreachable = (error: Error): boolean =>
  error instanceof ConnectionError || error instanceof TypeError;

/** Whether it is unknown if the server did what was asked. */
export function isInDoubt(error: Error): boolean {
  return error instanceof CaseboardError
    ? error.status >= 500
    : isUnreachable(error) || error instanceof TimedOut;
}

/** An error in words for someone who has never seen the API. */
export function errorWords(error: Error): string {
  if (error instanceof TimedOut) return "The server did not answer in time.";
  if (isUnreachable(error)) return "The server cannot be reached.";
  if (!(error instanceof CaseboardError)) return error.message;
  if (error.status >= 500) return "The server is having trouble.";
  if (error.status === 413) return "That is too long to send.";
  return error.errors.length > 0 ? [...new Set(error.errors.map(faultWords))].join(" ") : error.message;
}
