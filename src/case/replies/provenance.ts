// Gathers a case's words for the code checks. The log is read only when a reply has a link, an identifier, an amount
// or a suspect run in it.

import type { SeenRule } from "../../core/rule.ts";
import { articleTextsIn, textOf } from "../../log/content.ts";
import type { Author, EventOf } from "../../log/events.ts";
import { isFromDraft } from "../../log/mode.ts";
import type { CaseState } from "../../log/state.ts";
import { isStopNotice } from "../../log/stop-notice.ts";
import { foundQuotesIn } from "../../subagent/findings.ts";
import { unescaped } from "../../text/escapes.ts";
import type { Engine } from "../engine.ts";
import { staffArticlesSeen } from "./article-words.ts";
import type { Provenance } from "./code-checks.ts";
import { linksIn } from "./links.ts";
import { sortRule, sortStaffText } from "./staff-text.ts";

type Result = EventOf<"tool.answered" | "subagent.read">;

/** The rules in force, and then every other that the model has been shown. A released hold is still private. */
export function rulesEverSeen({ announced, formerRules }: CaseState, inForce: SeenRule[] = []): SeenRule[] {
  const others = [...announced, ...formerRules];
  return [...inForce, ...others.filter((seen) => !inForce.some(({ text }) => text === seen.text))];
}

/** `alsoPublic` is the text of public articles that the case has not read. */
export function provenanceOf(engine: Engine, inForce: SeenRule[], alsoPublic: string[] = []): Provenance {
  const { platform, journal } = engine;
  const { state, log } = journal;
  const everSeen = rulesEverSeen(state, inForce);
  // An edit takes back whatever the earlier version let the customer hear.
  const isReplaced = (rule: SeenRule): boolean =>
    everSeen.some(({ id, version }) => id === rule.id && version > rule.version);
  const rules = everSeen.map((rule) => sortRule(isReplaced(rule) ? { text: rule.text } : rule));
  const staffArticles = staffArticlesSeen(engine);
  const procedures = staffArticles.map(({ text }) => sortStaffText(text));

  const allResults = (): Generator<Result> => log.since(0, ["tool.answered", "subagent.read"]);

  /** A copy or a subagent's report may hold the customer's words. A page is the shop's if what it shows is. */
  function isFromShop({ isCopy, shows, tool }: Result): boolean {
    if (!isCopy) return !isReport(tool);
    const shown = shows && log.find(shows.ref);
    if (shown?.type === "tool.answered" || shown?.type === "subagent.read") return isFromShop(shown);
    return shown?.type === "update.created";
  }

  function isReport(tool: string): boolean {
    return tool === "delegate" && !platform.agent().tools.some(({ name }) => name === tool);
  }

  function* messagesBy(author: Author): Generator<string> {
    for (const event of log.since(0, ["message.created"]))
      if (event.author === author) {
        yield event.text;
        for (const file of event.attachments ?? []) if ("pointer" in file) yield unescaped(file.pointer);
      }
  }

  return {
    staffOnly: () =>
      [...rules, ...procedures, ...state.privateNotes.map(sortStaffText)].flatMap(({ forStaff }) => forStaff),
    staffLinks: () => staffArticles.flatMap(({ url }) => url ?? []),
    *published() {
      yield platform.agent().instructions;
      yield* [...rules, ...procedures].flatMap(({ forCustomers }) => forCustomers);
      yield* messagesBy("staff");
      yield* alsoPublic;
      // An article that was public when it was first read may be for staff by now.
      for (const { key, url, text } of allResults().flatMap(({ content }) => articleTextsIn(content)))
        if (!staffArticles.some((staff) => staff.key === key)) yield `${url ?? ""}\n${text}`;
    },
    *results() {
      yield state.context?.text ?? "";
      yield* state.setup?.tools.map(({ description }) => description) ?? [];
      for (const { text, data } of log.since(0, ["update.created"])) yield `${text} ${JSON.stringify(data)}`;
      for (const { content } of allResults().filter(isFromShop))
        yield textOf(content.filter((part) => articleTextsIn([part]).length === 0));
    },
    *copies() {
      // A failed call may only repeat its own input.
      for (const { tool, content } of allResults().filter(
        (each) => each.outcome === "done" && !isFromShop(each),
      ))
        yield unescaped(isReport(tool) ? foundQuotesIn(textOf(content)).join("\n") : textOf(content));
    },
    fromCustomer: () => messagesBy("customer"),
    *told() {
      yield JSON.stringify(state.setup?.tools ?? []);
      // The notice of a stop names what was made up.
      for (const { parts } of log.since(0, ["inbox.read"]))
        yield textOf(parts.filter((part) => !isStopNotice(textOf([part]))));
    },
    hasMedia: () => state.hasSeenMedia === true,
  };
}

/** What people have cleared for the customer by deciding a card. */
export function clearedByDecisions({ journal: { state, log } }: Engine): string[] {
  return log
    .since(0, ["approval.decided", "message.created"])
    .flatMap((event) => {
      // In a draft case a person sent each of the agent's messages, and may have edited it.
      if (event.type === "message.created")
        return event.author === "agent" && isFromDraft(state, event) ? [event.text] : [];
      if (!event.reason) return [];
      // The reason for discarding a draft says what to write, and a person reads the next draft too.
      const links = event.draft ? linksIn(event.reason).map(({ text }) => text) : [];
      return [...sortStaffText(event.reason).forCustomers, ...links];
    })
    .toArray();
}
