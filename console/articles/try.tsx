import type { Client, Trial, TrialAnswer, Unsaved } from "caseboard/client";
import type { TargetedKeyboardEvent, VNode } from "preact";
import { useState } from "preact/hooks";
import { Markdown } from "../../widget/markdown.tsx";
import { errorWords } from "../errors.ts";
import { useRead } from "../hooks/action.ts";
import { useLoad } from "../hooks/load.ts";
import { caseLink } from "../route.ts";
import { callWords, useTools } from "../tools.ts";
import { Button } from "../ui/controls.tsx";

/** A little longer than the server waits for the agent. */
const TRIAL_MS = 100_000;
const OFFERED = 20;

export interface Asked {
  question: string;
  /** The case in which a customer asked it. */
  caseId?: string;
}

/** A case is offered by its subject, and its customer's own words are fetched once it is picked. */
async function realQuestions(client: Client): Promise<Record<string, (Asked & { isSubject?: true })[]>> {
  const [gaps, cases] = await Promise.all([
    client.articleGaps({ limit: OFFERED }),
    client.cases({ limit: OFFERED }),
  ]);
  return {
    "No article answered": gaps.items.map(({ question, search, caseId }) => ({
      question: question || search,
      caseId,
    })),
    "Recent cases": cases.items.flatMap(({ id, subject }) =>
      subject ? [{ question: subject, caseId: id, isSubject: true }] : [],
    ),
  };
}

/** Shows today's answer to a question beside the answer with what is unsaved. It may stand inside a form. */
export function TryFirst(props: { unsaved: Unsaved; isBlank: boolean; asked?: Asked }): VNode {
  const { unsaved, isBlank } = props;
  const [asked, setAsked] = useState<Asked>(props.asked ?? { question: "" });
  const [tried, setTried] = useState<Trial & { of: string }>();
  const action = useRead(TRIAL_MS);
  const picking = useRead();
  const real = useLoad("real questions", realQuestions).data ?? {};
  const request = { ...unsaved, ...asked };
  const isOff = isBlank || !asked.question.trim() || action.busy || picking.busy;

  function run(): void {
    if (isOff) return;
    setTried(undefined);
    action.run(async (client) => setTried({ ...(await client.trial(request)), of: JSON.stringify(request) }));
  }

  async function pick(client: Client, choice: string): Promise<void> {
    const { question, caseId, isSubject } = JSON.parse(choice);
    const said = isSubject ? (await client.case(caseId).messages()).items : [];
    setAsked({ question: said.find(({ author }) => author === "customer")?.text || question, caseId });
  }

  // The same keys would submit the form around it, and so publish what was only to be tried.
  function tryOnControlEnter(event: TargetedKeyboardEvent<HTMLElement>): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.stopPropagation();
    run();
  }

  const error = action.error ?? picking.error;
  return (
    <fieldset class="trial" aria-label="Trial" onKeyDown={tryOnControlEnter}>
      <label>
        A customer's question
        <textarea
          rows={2}
          dir="auto"
          value={asked.question}
          onInput={({ currentTarget: { value } }) =>
            setAsked({ question: value, caseId: value ? asked.caseId : undefined })
          }
        />
      </label>
      <div class="row">
        <Button off={isOff} onPress={run}>
          Try it
        </Button>
        <select
          aria-label="Pick a real question"
          // It belongs to no form, or Enter would submit the one around it.
          form="none"
          value=""
          onChange={({ currentTarget: { value } }) => picking.run((client) => pick(client, value))}
        >
          <option value="" hidden>
            Or pick a real question
          </option>
          {Object.entries(real).map(
            ([label, questions]) =>
              questions.length > 0 && (
                <optgroup key={label} label={label}>
                  {questions.map((each, index) => (
                    <option key={index} value={JSON.stringify(each)}>
                      {each.question}
                    </option>
                  ))}
                </optgroup>
              ),
          )}
        </select>
        {asked.caseId && (
          <span class="hint">
            Asked as the customer of <a href={caseLink(asked.caseId)}>this case</a>.{" "}
            <button type="button" class="quiet" onClick={() => setAsked({ question: asked.question })}>
              Ask as a visitor
            </button>
          </span>
        )}
      </div>
      <p class="hint" role="status">
        {action.busy
          ? "The agent is answering…"
          : tried && tried.of !== JSON.stringify(request)
            ? "You have changed something since these answers. Try it again."
            : "Nothing is saved or sent to anyone, and the agent stops before it changes anything."}
      </p>
      {error && (
        <p class="notice bad" role="alert">
          {errorWords(error)}
        </p>
      )}
      {tried && (
        <div class="columns">
          <Answer title="Today" answer={tried.today} />
          <Answer title="With your change" answer={tried.changed} articleId={unsaved.article?.id} />
        </div>
      )}
    </fieldset>
  );
}

function Answer(props: { title: string; answer: TrialAnswer; articleId?: string }): VNode {
  const { text, sources, read, write, handoff, isFinished } = props.answer;
  const tools = useTools();
  return (
    <section class="stack" aria-label={props.title}>
      <strong>{props.title}</strong>
      {text && (
        <div class="effect prose markdown">
          <Markdown text={text} />
        </div>
      )}
      {sources.length > 0 && <p class="hint">Sources: {sources.map(({ title }) => title).join(", ")}</p>}
      {write && (
        <p class="notice info">
          It asks for “{callWords(tools, write.tool, write.input)}”, which your rules and limits would then
          judge. The trial stopped here.
        </p>
      )}
      {handoff !== null && <p class="notice info">It goes to a person: {handoff}</p>}
      {!isFinished && <p class="notice warn">The agent had not finished in time.</p>}
      {isFinished && !text && !write && handoff === null && <p class="hint">The agent sends no reply.</p>}
      {props.articleId && !read.includes(props.articleId) && (
        <p class="notice warn">The agent did not read this article. Use the customer's words in its title.</p>
      )}
    </section>
  );
}
