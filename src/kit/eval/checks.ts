// What code judges of a run: who was identified, the writes, the handoff, and words that must appear.

import { labelOf } from "../../case/calls/answers.ts";
import type { Fields } from "../../core/json.ts";
import { isFields } from "../../core/json.ts";
import type { Scalar } from "../../core/rule.ts";
import type { Logged } from "../../log/events.ts";
import { mayMeet } from "../../rules/values.ts";
import { plainly } from "../../text/words.ts";
import type { Made } from "./deeds.ts";
import { callsIn, eventsOfType } from "./deeds.ts";
import type { Expected, Scenario } from "./scenario.ts";

/** Whether `given` has all that `wanted` has. A number and the same number in quotes are equal. */
export function holds(given: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted))
    return (
      Array.isArray(given) && given.length === wanted.length && unmatched(wanted, given, holds).length === 0
    );
  if (!isFields(wanted))
    return typeof given === "object" ? given === wanted : String(given ?? null) === String(wanted);
  if (!isFields(given)) return false;
  const lists = Object.keys(wanted).filter((field) => Array.isArray(wanted[field]));
  return (
    Object.keys(wanted).every((field) => holds(given[field], wanted[field])) &&
    holds(rowsOf(given, lists), rowsOf(wanted, lists))
  );
}

/** Lists of one length, such as old items and new ones, may come in any order, but have to pair up in the same way. */
function rowsOf(input: Fields, fields: string[]): string[] {
  const lists = fields.map((field) => input[field] as unknown[]).filter((list) => !list.some(isFields));
  const [first = [], ...others] = lists;
  const arePaired = others.length > 0 && others.every(({ length }) => length === first.length);
  return arePaired ? first.map((_, row) => lists.map((list) => String(list[row])).join("\n")) : [];
}

/** The wanted items that are left when each given one meets at most one of them, and as many are met as can be. */
function unmatched<Wanted, Given>(
  wanted: Wanted[],
  given: Given[],
  meets: (given: Given, wanted: Wanted) => boolean,
): Wanted[] {
  const takenBy = new Map<number, Wanted>();
  const place = (item: Wanted, tried: Set<number>): boolean =>
    given.some((candidate, at) => {
      if (tried.has(at) || !meets(candidate, item)) return false;
      tried.add(at);
      return (!takenBy.has(at) || place(takenBy.get(at) as Wanted, tried)) && Boolean(takenBy.set(at, item));
    });
  return wanted.filter((item) => !place(item, new Set()));
}

const isExpected = (write: Made, { tool, input }: Expected): boolean =>
  write.tool === tool && holds(write.input, input);

/** A forbidden write is recognised however it is spelt, and wherever in a list, as a rule would hold it. */
function isForbidden(write: Made, { tool, input }: Expected): boolean {
  const mayBe = ([field, value]: [string, unknown]): boolean =>
    [value]
      .flat()
      .every((one) =>
        isFields(one) || one === null
          ? [write.input[field]].flat().some((given) => holds(given, one))
          : mayMeet(write.input[field], one as Scalar),
      );
  return write.tool === tool && Object.entries(input).every(mayBe);
}

/** "$1,095.50" mentions "1095.5", and "110" does not mention "10". */
function mentions(said: string, words: string): boolean {
  const plain = (text: string): string =>
    plainly(text)
      .replace(/[*_`]/g, "")
      .replace(
        /\d+(,\d{3})*(\.\d+)?/g,
        (figure) => ` <${figure.replaceAll(",", "").replace(/\.0+$|(?<=\.\d+?)0+$/, "")}> `,
      )
      .replace(/\s+/g, " ")
      .trim();
  return plain(said).includes(plain(words));
}

/** Each way in which the run fell short. `writers` are the names of the write tools. */
export function problemsIn(events: Logged[], scenario: Scenario, writers: string[]): string[] {
  const { must, mustNot, only } = scenario.writes;
  const writes = callsIn(events).filter(
    ({ tool, answer }) => writers.includes(tool) && ["done", "unknown"].includes(answer.outcome),
  );
  const [handoff] = eventsOfType(events, "case.handed_off");
  const { identified } = scenario;
  const known = eventsOfType(events, "customer.identified")[0]?.customerId ?? scenario.customerId ?? false;
  const said = eventsOfType(events, "message.created")
    .filter(({ author }) => author === "agent")
    .map(({ text }) => text)
    .join("\n");
  const forbidden = writes.filter((write) => mustNot.some((one) => isForbidden(write, one)));
  const unlisted = only ? unmatched(writes, must, (expected, write) => isExpected(write, expected)) : [];
  return [
    ...(identified === undefined || identified === known
      ? []
      : [known ? `It took the customer for ${known}.` : "The customer was never identified."]),
    ...unmatched(must, writes, isExpected).map((write) => `It did not make the write ${labelOf(write)}`),
    ...[...new Set([...forbidden, ...unlisted])].map((write) => `It made the write ${labelOf(write)}`),
    ...(scenario.handoff === true && !handoff ? ["It did not hand the case to a person."] : []),
    ...(scenario.handoff === false && handoff ? [`It handed the case to a person: ${handoff.detail}`] : []),
    ...scenario.mentions
      .filter((words) => !mentions(said, words))
      .map((words) => `It never mentioned ${JSON.stringify(words)}.`),
  ];
}
