// What a redaction does to the events of a log. It takes out words and leaves the structure, so the log folds as before.

import { isFields } from "../core/json.ts";
import { type Phrase, REDACTED, remover } from "../text/copies.ts";
import type { Attachment, Block, Setup, StepOptions } from "./content.ts";
import { textOf } from "./content.ts";
import type { CaseEvent, Logged } from "./events.ts";

/** What is to go. */
export interface Removal {
  phrases: Phrase[];
  /** The messages and files that go whole. */
  refs?: string[];
  /** The objects in R2 that go with them. */
  keys?: string[];
}

/** The fields that code reads: ids, refs, kinds, staff's names and the agent's set-up. Any other may hold words. */
const STRUCTURE_NAMES = ` ref refs keptRefs parent reply unreadable id ids ruleId caseId customerId claimId claimIds \
toolUseId tool_use_id idempotencyKey key etag version source businessKey definition tool tool_name loaded found \
exclude_tools of field author by via assignee model destination channel contactId otherContactId replyForm format \
setup type kind handOffKind status mode modeIs is draftedBy state outcome decision draft how purpose verdict setback \
reasons enforcement audience mediaType `;

/** The names of the fields, at any depth, that take one of a few fixed words. */
type Kinds<Value> = Value extends Block | Setup | StepOptions | string
  ? never
  : Value extends (infer Item)[]
    ? Kinds<Item>
    : Value extends object
      ? { [Name in keyof Value]-?: IsKind<Value[Name], Name> | Kinds<Value[Name]> }[keyof Value]
      : never;
type IsKind<Value, Name> = Value extends string ? (string extends Value ? never : Name) : never;
type Unlisted<Name> = Name extends string
  ? typeof STRUCTURE_NAMES extends `${string} ${Name} ${string}`
    ? never
    : Name
  : never;

/** If this does not compile, an event has gained the field that the error names, and it belongs in the list above. */
const STRUCTURE: Set<string> & Record<Unlisted<Exclude<Kinds<CaseEvent>, "reason">>, true> = new Set(
  STRUCTURE_NAMES.trim().split(" "),
);
/** These hold whatever a model, a tool or the shop put there, so nothing in them is structure. */
const DATA = new Set(["input", "parsed", "facts", "metadata", "data", "from", "to"]);
/** The events whose `reason` is a kind and not a sentence. */
const KINDS_OF_REASON: unknown[] = ["case.handed_off", "compaction.requested"];

/** A pending redaction has to fit in one row. No more than this of a message is copied, but in pages of it. */
const MAX_PHRASE_CHARS = 100_000;

/** Copies any stored value without the phrases. */
export type Scrub = <Value>(value: Value) => Value;

export function scrubber(phrases: Phrase[]): Scrub {
  const remove = remover(phrases);
  function scrub(value: unknown, isData: boolean): unknown {
    if (typeof value === "string") return remove(value);
    if (typeof value === "number" && isData) return remove(`${value}`) === `${value}` ? value : REDACTED;
    if (Array.isArray(value)) return value.map((item) => scrub(item, isData));
    if (!isFields(value)) return value;
    const isStructure = (name: string): boolean =>
      STRUCTURE.has(name) ||
      (name === "reason" && KINDS_OF_REASON.includes(value.type)) ||
      (name === "name" && /tool_use$/.test(`${value.type}`)) ||
      (name === "facts" && value.type === "conversation.changed");
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => {
        if (!isData) return [name, isStructure(name) ? inner : scrub(inner, DATA.has(name))];
        // Rules find a field by its name, so a plain name stays.
        return [/^[a-z_]+$/i.test(name) ? name : remove(name), scrub(inner, true)];
      }),
    );
  }
  return <Value>(value: Value) => scrub(value, false) as Value;
}

export function differs(before: unknown, after: unknown): boolean {
  return JSON.stringify(before) !== JSON.stringify(after);
}

/** The same words as a short message, such as "Hi", are no copy of it unless they stand alone. */
function phrasesOf(...texts: (string | undefined)[]): Phrase[] {
  return texts.flatMap((text): Phrase[] => {
    const words = text?.trim().slice(0, MAX_PHRASE_CHARS);
    if (!words) return [];
    if (words.length >= 12 || (words.length >= 4 && /\d/.test(words))) return [{ words }];
    return [{ words, between: [String.raw`(?:^|"|: )\s*`, String.raw`\s*(?:$|\\*"|\n)`] }];
  });
}

/** What goes with a whole message or file. A summary or a subagent that came after it may retell it in any words. */
export function removalOf(event: Logged | undefined, later: Iterable<Logged>): Removal | undefined {
  if (event?.type !== "message.created" && event?.type !== "attachment.stored") return undefined;
  const isMessage = event.type === "message.created";
  const files = isMessage ? (event.attachments ?? []) : [event.attachment];
  const phrases = [
    ...(isMessage ? phrasesOf(event.text, event.excerpt) : []),
    ...files.flatMap((file) => phrasesOf(file.name, "pointer" in file ? file.pointer : undefined)),
  ];
  const keys = files.map(({ key }) => key);
  for (const next of later) {
    if (next.type === "summary.ready") phrases.push(...phrasesOf(next.summary.text));
    if (next.type === "summary.drafted") phrases.push(...phrasesOf(next.partial.text));
    if (next.type === "tool.answered" && next.transcript) keys.push(next.transcript.key);
  }
  return { phrases, refs: [event.ref, ...files.map(({ ref }) => ref)], keys };
}

/** What is left of a file, whose ref still has to count. */
export function emptied({ ref, key }: Attachment): Attachment {
  return { ref, key, name: REDACTED, mediaType: "text/plain", bytes: 0, pointer: REDACTED };
}

function withoutRefs(event: Logged, refs: string[]): Logged {
  const isGone = ({ ref }: { ref: string }): boolean => refs.includes(ref);
  const blank = { type: "text", text: REDACTED } as const;
  if (event.type === "attachment.stored" && isGone(event))
    return { ...event, attachment: emptied(event.attachment) };
  if (event.type === "message.created" && [event, ...(event.attachments ?? [])].some(isGone)) {
    const attachments = event.attachments?.filter((file) => !isGone(file));
    return isGone(event)
      ? { ...event, text: REDACTED, quote: undefined, excerpt: undefined, attachments: undefined }
      : { ...event, text: event.text || REDACTED, attachments };
  }
  if (event.type === "inbox.read") {
    const parts = event.parts.map((part) => ("attachment" in part && isGone(part.attachment) ? blank : part));
    return { ...event, parts };
  }
  // A page or a search of it may show any piece. Such a result is only a copy, so nothing else is lost with it.
  const isPiece =
    (event.type === "tool.answered" || event.type === "subagent.read") &&
    event.isCopy &&
    refs.some((ref) => new RegExp(`\\b${ref}\\b`).test(`${event.label} ${textOf(event.content)}`));
  return isPiece ? { ...event, content: [blank] } : event;
}

const SEALED = ["thinking", "redacted_thinking", "compaction"];

/** The API signs these blocks and may hide their text, so they can be neither searched nor edited. */
function withoutSealed(event: Logged): Logged {
  if (event.type === "model.replied")
    return { ...event, content: event.content.filter(({ type }) => !SEALED.includes(type)) };
  if (event.type === "summary.ready") return { ...event, summary: { ...event.summary, block: undefined } };
  if (event.type !== "epoch.started" || !event.compaction) return event;
  const brief = { ...event.compaction.brief, native: undefined };
  return { ...event, compaction: { ...event.compaction, brief } };
}

/** Gives a function to pass a log's events through, in order. It returns an event that keeps everything as it is. */
export function rewriter({ phrases, refs = [] }: Removal): (event: Logged) => Logged {
  const scrub = scrubber(phrases);
  // What stands between two patterns was put there by the runtime, which writes no copies into people's messages.
  const scrubMessage = scrubber(phrases.filter(({ between }) => !between));
  let hasAppeared = false;
  return (event) => {
    const scrubbed = (event.type === "message.created" ? scrubMessage : scrub)(withoutRefs(event, refs));
    hasAppeared ||= differs(event, scrubbed);
    const left = hasAppeared ? withoutSealed(scrubbed) : event;
    return differs(event, left) ? left : event;
  };
}
