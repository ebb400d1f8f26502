// Turns a person's answer to a gap, or their correction of a draft, into a proposal for the help centre.
// Nobody waits for this job, and whatever becomes of it, the case goes on as it would have.

import { sha256 } from "../../core/json.ts";
import { DAY_MS, MINUTE_MS } from "../../core/limits.ts";
import { isRehearsal } from "../../core/rehearsal.ts";
import type { Page } from "../../knowledge/library.ts";
import { libraryOf, suggestionsOf } from "../../knowledge/remote.ts";
import { keyOf } from "../../knowledge/sections.ts";
import type { Content } from "../../knowledge/suggestions.ts";
import { topicOf } from "../../knowledge/terms.ts";
import type { Lesson } from "../../log/state.ts";
import { ModelFailure } from "../../model/client.ts";
import { askHelper } from "../../model/helper.ts";
import type { Engine } from "../engine.ts";
import { provenanceOf } from "../replies/provenance.ts";
import { repeatsAnyOf } from "../replies/quoting.ts";
import type { Job } from "../scheduler.ts";
import { isOverBudget } from "../turn/spending.ts";
import { withoutDetails } from "./details.ts";
import { type Proposed, readSuggestion, suggestionRequest } from "./request.ts";

const SECTIONS_SHOWN = 4;

export const suggestionJob: Job = {
  name: "suggestion",
  isIncidental: true,
  maxAttempts: 3,
  backoffMs: (attempts) => attempts * 5 * MINUTE_MS,
  dueAt({ platform, journal: { state } }) {
    // Without this, an upgrade or turning `knowledge` on would pay for a request in every old case.
    const isRecent = (state.lesson?.due?.at ?? 0) > platform.clock.now() - DAY_MS;
    return isRecent && platform.agent().knowledge && !isRehearsal(state.caseId) ? 0 : undefined;
  },
  async run(engine) {
    const { lesson } = engine.journal.state;
    await engine.spending.refresh();
    if (lesson && !isOverBudget(engine)) await study(engine, lesson);
    endStudy(engine, lesson);
  },
  giveUp: (engine) => endStudy(engine, engine.journal.state.lesson),
};

function endStudy({ journal }: Engine, lesson: Lesson | undefined): void {
  if (lesson?.due) journal.commit([{ type: "lesson.studied", answerSeq: lesson.due.seq }]);
}

async function study(engine: Engine, lesson: Lesson): Promise<void> {
  const { platform, journal } = engine;
  const { caseId } = journal.state;
  const pages = await articlesAbout(engine, lesson);
  const result = await askHelper(
    {
      requestTo: (model) => suggestionRequest(lesson, pages, model),
      read: (json) => readSuggestion(json, pages),
    },
    {
      send: platform.model,
      clock: platform.clock,
      call: { kind: "suggestion", caseId, signal: journal.erasureSignal },
      // A suggestion is not worth the main model's price, so nobody is asked in the helper's place.
      helper: undefined,
      main: { model: platform.agent().helperModel, withinMs: MINUTE_MS },
      onSpent: (usage) => journal.commit([{ type: "model.spent", kind: "suggestion", usage }]),
    },
  );
  if (result instanceof ModelFailure) throw result;
  const content = result.answer && (await fitToShow(engine, result.answer, pages));
  if (!content) return;
  const topic = await topicOf(lesson.search ?? content.question);
  await suggestionsOf(platform.env).propose({
    caseId,
    ref: lesson.ref,
    id: `suggestion_${(await sha256(JSON.stringify([caseId, lesson.ref, content]))).slice(0, 24)}`,
    subject: topic,
    at: platform.clock.now(),
    content: { ...content, gap: lesson.search && topic },
  });
}

/** The sections of public articles that are nearest to the lesson, with those that the draft cited first. */
async function articlesAbout({ platform, journal }: Engine, lesson: Lesson): Promise<Page[]> {
  const library = libraryOf(platform.env);
  const { hits } = await library.search([lesson.search ?? lesson.question, ...lesson.answers].join("\n"), []);
  const cited = journal.state.articlesRead?.filter(({ id }) =>
    lesson.draft?.sources?.some((each) => each.id === id),
  );
  const keys = [...(cited ?? []).map(({ key }) => key), ...hits.map(keyOf)];
  return (await library.read([...new Set(keys)]))
    .filter((page) => page?.audience === "customer")
    .slice(0, SECTIONS_SHOWN) as Page[];
}

/** The helper's words without the customer's details. Any that repeat staff's private words are not kept at all. */
async function fitToShow(engine: Engine, proposed: Proposed, pages: Page[]): Promise<Content | undefined> {
  const words = provenanceOf(engine, await engine.rules.fresh());
  const written = [proposed.question, proposed.title, proposed.text];
  if (written.some(repeatsAnyOf([...words.staffOnly()]))) return undefined;
  const articles = pages.flatMap(({ title, url, text }) => [title, url ?? "", text]);
  const published = [engine.platform.agent().instructions, ...articles];
  const [question, title, text] = withoutDetails(engine, written, words, published) ?? [];
  if (!question || !title || !text) return undefined;
  const { articleId, replaces } = proposed;
  return { question, title, text, ...(articleId && { change: { articleId, replaces: replaces ?? "" } }) };
}
