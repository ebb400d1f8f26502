// What the help centre answered, what it did not, and what people said in its place.

import { clip } from "../../core/text.ts";
import type { Source } from "../articles.ts";
import { openedIn } from "../content.ts";
import type { EventOf, Logged } from "../events.ts";
import { HANDOFFS } from "../handoffs.ts";
import type { Asking, CaseState, QuestionsState } from "../state.ts";

const REMEMBERED_QUESTIONS = 50;
const QUESTION_CHARS = 500;
const ANSWER_CHARS = 4_000;
/** A person's first words are often only that they will find out, so the next ones count too. */
const ANSWERS_PER_GAP = 3;

type Change = Partial<QuestionsState> | undefined;

export function foldQuestions(state: CaseState, event: Logged): Change {
  const { asking, lesson } = state;
  switch (event.type) {
    case "inbox.read":
      return inboxRead(state, event.at);
    case "tool.answered":
      return asking && { asking: { ...asking, ...learntFrom(state, event) } };
    case "approval.requested":
      return event.approval.kind === "reply" ? turnEnded(state, event.approval) : undefined;
    case "approval.decided":
      return event.draft === "edited" || event.draft === "discarded"
        ? draftCorrected(state, event)
        : undefined;
    case "message.created":
      if (event.author === "staff") return { asking: undefined, ...personAnswered(state, event) };
      if (event.author === "customer") return undefined;
      // An edited draft goes out under the agent's name.
      if (lesson?.awaitsEdit) return personAnswered(state, event);
      return event.purpose ? undefined : turnEnded(state, event);
    case "case.handed_off":
      return HANDOFFS[event.reason].cause === "turn" ? turnEnded(state, {}) : undefined;
    case "reply.skipped":
    case "case.closed":
      return { asking: undefined };
    case "lesson.studied":
      return lesson?.due?.seq === event.answerSeq ? { lesson: { ...lesson, due: undefined } } : undefined;
  }
}

/** All that the customer writes before a reply is one question. */
function inboxRead({ inbox, asking }: CaseState, at: number): Change {
  const messages = inbox
    .filter((item) => item.kind === "message")
    .filter(({ author }) => author === "customer");
  if (!messages[0]) return undefined;
  const text = clip([asking?.text, ...messages.map(({ text }) => text)].join("\n").trim(), QUESTION_CHARS);
  return { asking: { ref: messages[0].ref, at, ...asking, text } };
}

function learntFrom({ asking, calls }: CaseState, event: EventOf<"tool.answered">): Partial<Asking> {
  if (event.content.some((part) => part.type === "text" && part.listed)) {
    const search = String(calls.find(({ ref }) => ref === event.ref)?.input.search ?? "").trim();
    // The agent would not search if a procedure that it has read were enough.
    return { search: asking?.search ?? clip(search, QUESTION_CHARS), hasProcedure: false };
  }
  const opened = openedIn(event.content);
  if (opened.some(({ audience }) => audience === "staff")) return { hasProcedure: true };
  return opened.length > 0 ? { hasArticles: true } : { hasOtherResults: true };
}

/** Whether a question that ended with no citation was one for the help centre. */
function isGap({ handOffKind, lesson }: CaseState, asking: Asking): boolean {
  // A "yes" to the offer of a colleague is no new question: the gap is the one before it.
  if (handOffKind === "answer_unknown")
    return Boolean(asking.search) || !lesson?.search || lesson.answers.length > 0;
  // The agent has named another cause, or follows a staff-only article, which no reply can cite.
  if (handOffKind || asking.hasProcedure) return false;
  if (asking.search) return true;
  // Articles also come with a message that the shop's own systems answer.
  return Boolean(asking.hasArticles) && !asking.hasOtherResults;
}

/** `id` is the reply's if it is a draft. */
function turnEnded(state: CaseState, { id, sources }: { id?: string; sources?: Source[] }): Change {
  const { asking, questions } = state;
  if (!asking) return undefined;
  const { ref, at, text } = asking;
  const search = asking.search || text;
  const isAnswered = sources !== undefined;
  // Words such as "and yes, please" say nothing of a topic, unless they led to a search or brought an article.
  const counts = isAnswered ? asking.search || asking.hasArticles : isGap(state, asking);
  if (!counts || !search) return { asking: undefined };
  return {
    asking: undefined,
    questions: [...questions, { ref, at, text, search, isAnswered }].slice(-REMEMBERED_QUESTIONS),
    ...(!isAnswered && { lesson: { ref, question: text, search, draftId: id, answers: [] } }),
  };
}

function draftCorrected(
  { lesson, draft, lastHeard = "" }: CaseState,
  event: EventOf<"approval.decided">,
): Change {
  const about = lesson?.draftId === event.id ? lesson : { ref: event.id, question: lastHeard };
  return { lesson: { ...about, draft, answers: [], awaitsEdit: event.decision === "approve" } };
}

function personAnswered({ lesson }: CaseState, { text, seq, at }: EventOf<"message.created">): Change {
  if (!lesson || lesson.answers.length >= (lesson.search ? ANSWERS_PER_GAP : 1)) return undefined;
  const answers = [...lesson.answers, clip(text, ANSWER_CHARS)];
  return { lesson: { ...lesson, answers, awaitsEdit: false, due: { seq, at } } };
}
