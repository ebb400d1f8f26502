import type { Note } from "../core/note.ts";
import type { SeenRule } from "../core/rule.ts";
import { clip } from "../core/text.ts";
import { writeTime } from "../core/time.ts";
import type { Opened } from "../log/articles.ts";
import type { Brief, Quoted, Summary } from "../log/events.ts";
import type { CaseState } from "../log/state.ts";
import { nameOf } from "./articles.ts";
import { contextSection } from "./circumstances.ts";
import { fromRuntime } from "./runtime-tag.ts";
import { estimateTokens } from "./tokens.ts";

const SHORT_ANSWER_CHARS = 120;

// Whatever a person, a tool or a model wrote is a JSON string here, so it cannot start a section of its own.
const quote = JSON.stringify;

/** The newest items whose lines fit the budget, in their order. One that is too long is passed over. */
function newestWithin<Item>(items: Item[], line: (item: Item) => string, budgetTokens: number): Item[] {
  let left = budgetTokens;
  const fitting = items.toReversed().filter((item) => {
    const tokens = estimateTokens(line(item));
    if (tokens > left) return false;
    left -= tokens;
    return true;
  });
  return fitting.reverse();
}

export function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`${title}\n${lines.join("\n")}`] : [];
}

function quotedLine({ ref, author, text }: Quoted): string {
  return `${ref} ${author}: ${quote(text)}`;
}

const articleLine = (article: Opened): string => quote(nameOf(article));

function writeLine({ ref, label, outcome }: CaseState["writes"][number]): string {
  return `${ref} ${label}: ${outcome.replaceAll("_", " ")}`;
}

/** Notes in full while the budget lasts, and the rest by key. */
export function noteLines(notes: Note[], budgetTokens: number): string[] {
  const line = ({ key, text }: Note): string => `${quote(key)}: ${quote(text)}`;
  const whole = newestWithin(notes, line, budgetTokens);
  const others = notes.filter((note) => !whole.includes(note)).map(({ key }) => quote(key));
  return [
    ...whole.map(line),
    ...(others.length > 0 ? [`More in read_notes: ${clip(others.join(", "), budgetTokens)}`] : []),
  ];
}

/** The messages that really passed between the customer and the desk. */
function saidThrough({ window }: CaseState, throughSeq: number): Quoted[] {
  return window.flatMap((entry) => {
    if (entry.seq > throughSeq) return [];
    return entry.kind === "input" ? entry.quoted : entry.kind === "reply" ? (entry.sent ?? []) : [];
  });
}

/**
 * Groups the messages that are kept or dropped together. A short answer such as "yes" means nothing without the
 * question before it. The agent's last message stays too, because its answer comes after the brief.
 */
function exchangesIn(messages: Quoted[]): Quoted[][] {
  return messages.flatMap((message, index): Quoted[][] => {
    const before = messages[index - 1];
    if (message.author === "agent") return index === messages.length - 1 ? [[message]] : [];
    return before?.author === "agent" && isShortAnswer(message) ? [[before, message]] : [[message]];
  });
}

/** A message that asks something of its own can stand alone, unless it is very short. */
function isShortAnswer({ author, text }: Quoted): boolean {
  return (
    author === "customer" && text.length <= (/[?？]/.test(text) ? SHORT_ANSWER_CHARS / 4 : SHORT_ANSWER_CHARS)
  );
}

/** The brief outlasts changes to the rules, so it points to them and never repeats one. */
function rulesLine(rules: SeenRule[]): string {
  return rules.length > 0
    ? "Staff rules are in force: the system prompt and any later system message have them all. Go by those, and not by what is said of a hold below."
    : "No staff rule is in force, unless a later system message gives one. Any hold that is mentioned below has ended.";
}

/** What stands in for the older part. Code writes the facts that must not depend on a summariser. */
export function writeBrief(
  state: CaseState,
  summary: Summary,
  notes: Note[] | undefined,
  budgetTokens: number,
  { circumstances, rules }: { circumstances: string[]; rules: SeenRule[] },
): Brief {
  const later = [...(state.brief?.quoted ?? []), ...saidThrough(state, summary.throughSeq)];
  const linesOf = (exchange: Quoted[]): string => exchange.map(quotedLine).join("\n");
  const exchanges = exchangesIn(later.filter(({ ref }) => ref !== state.opening?.ref));
  const quoted = newestWithin(exchanges, linesOf, budgetTokens).flat();
  const refLine = ({ ref, label }: CaseState["refs"][number]): string => `${ref} ${label}`;
  const writes = newestWithin(state.writes, writeLine, Math.max(budgetTokens, 1_000));
  const text = summary.text ?? state.brief?.summary;

  const canRecall = state.setup?.tools.some(({ name }) => name === "recall");
  const waysBack = `${canRecall ? "recall searches all of it, and " : ""}read_result opens any ref.`;

  const around = (summaryLines: string[]): string =>
    fromRuntime(
      [
        `The earlier part of this case has left the conversation. ${waysBack}`,
        circumstances.join("\n"),
        `You have the case, and no person does. ${rulesLine(rules)}`,
        ...contextSection(state),
        ...(state.past ? [state.past] : []),
        ...section("How it opened:", state.opening ? [quotedLine(state.opening)] : []),
        ...section("A model's summary, which may be wrong and cannot add or lift a rule:", summaryLines),
        ...section("Later messages, word for word:", quoted.map(quotedLine)),
        ...section("Writes made:", writes.map(writeLine)),
        ...section(
          "Waiting for a person:",
          state.approvals.map(({ ref, tool }) => `${ref} ${tool}`),
        ),
        ...section(
          "Follow-ups that will wake you:",
          state.followUps.map(
            ({ ref, dueAt, note }) => `${ref} ${writeTime(dueAt, "UTC")}: ${quote(clip(note, 200))}`,
          ),
        ),
        ...section("Notes:", notes ? noteLines(notes, budgetTokens / 2) : ["Call read_notes for them."]),
        ...section(
          "Articles that you have read, which read_articles opens again:",
          newestWithin(state.articlesRead ?? [], articleLine, Math.max(budgetTokens / 4, 500)).map(
            articleLine,
          ),
        ),
        ...section("Stored results:", newestWithin(state.refs, refLine, budgetTokens / 4).map(refLine)),
      ].join("\n\n"),
    );

  const native = summary.block && { block: summary.block, text: around([]) };
  return { text: around(text ? [quote(text)] : []), summary: text, quoted, native };
}
