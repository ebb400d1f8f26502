import type { Suggestion } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Markdown } from "../../widget/markdown.tsx";
import { ArticleEditor } from "../articles/editor.tsx";
import { SyncWarning } from "../articles/history.tsx";
import { useAction } from "../hooks/action.ts";
import { type Loaded, useLoad } from "../hooks/load.ts";
import { articleLink, caseLink, linkTo } from "../route.ts";
import { useDesk } from "../session.ts";
import { Button, Confirm } from "../ui/controls.tsx";
import { Await, Problem } from "../ui/loading.tsx";
import { Badge, Empty, Time, Title } from "../ui/parts.tsx";
import { REFRESH_MS } from "./gaps.tsx";

const MOST_SHOWN = 100;
const FIRST_SHOWN = 3;
const CASES_LINKED = 10;

const useSuggestions = (live?: "in view"): Loaded<{ items: Suggestion[] }> =>
  useLoad("suggestions", (client) => client.suggestions({ limit: MOST_SHOWN }), {
    live,
    everyMs: REFRESH_MS,
  });

export function Suggestions(): VNode {
  const loaded = useSuggestions("in view");
  const [shown, setShown] = useState(FIRST_SHOWN);
  return (
    <section class="card panel" aria-label="Suggestions">
      <div>
        <h2>Suggestions</h2>
        <p class="hint">
          A model wrote these from what your team told customers. Only a person publishes one.
        </p>
      </div>
      <Await loaded={loaded}>
        {({ items }) => (
          <>
            {items.length === 0 && (
              <p class="muted">None yet. They come when staff answer a gap or correct a draft.</p>
            )}
            <ul class="improvements">
              {items.slice(0, shown).map((each) => (
                <Row key={each.id} suggestion={each} onDismissed={loaded.reload} />
              ))}
            </ul>
            {items.length > shown && (
              <button type="button" class="quiet more" onClick={() => setShown(MOST_SHOWN)}>
                Show {items.length - shown} more
              </button>
            )}
          </>
        )}
      </Await>
    </section>
  );
}

function Row({ suggestion, onDismissed }: { suggestion: Suggestion; onDismissed(): void }): VNode {
  const { id, articleId, title, adds, replaces, version, hasBlanks, isOutdated } = suggestion;
  const action = useAction();
  const [isDismissing, setDismissing] = useState(false);
  const publish = (): unknown =>
    action.run(async (client) => {
      const published = await client.decideSuggestion(id, "publish", { ifVersion: version });
      location.assign(articleLink(published.articleId ?? ""));
    }, "Publishing the suggestion");
  return (
    <li class="stack">
      <h3>
        <Badge tone={articleId ? "info" : "good"}>{articleId ? "Change" : "New article"}</Badge>{" "}
        <bdi>{articleId ? <a href={articleLink(articleId)}>{title}</a> : title}</bdi>
      </h3>
      {replaces && (
        <p class="muted" dir="auto">
          In place of: <del>{replaces}</del>
        </p>
      )}
      <div class="proposed prose markdown">
        <Markdown text={adds} />
      </div>
      <Origin suggestion={suggestion} />
      <SyncWarning from={suggestion.syncedFrom} />
      {useDesk().isSupervisor && (
        <div class="row">
          {!hasBlanks && !isOutdated && (
            <Button class="primary" off={action.busy} onPress={publish}>
              Publish
            </Button>
          )}
          <Button onPress={() => location.assign(linkTo("articles", { suggestion: id }))}>
            Edit or try it
          </Button>
          <Button class="quiet" onPress={() => setDismissing(true)}>
            Dismiss
          </Button>
        </div>
      )}
      <Problem error={action.error} />
      {isDismissing && (
        <Confirm
          title="Dismiss this suggestion?"
          label="Dismiss"
          work={(client) => client.decideSuggestion(id, "dismiss").then(onDismissed)}
          onClose={() => setDismissing(false)}
        >
          <p>Its words are deleted. The help centre stays as it is.</p>
        </Confirm>
      )}
    </li>
  );
}

/** Where a suggestion came from, and what has to be mended before it can be published. */
function Origin({
  suggestion: { from, caseIds, createdAt, hasBlanks, isOutdated },
}: {
  suggestion: Suggestion;
}): VNode {
  return (
    <>
      <p class="hint">
        {from === "gap" ? "Staff answered a gap" : "Staff corrected a draft"} <Time at={createdAt} />. From{" "}
        {caseIds.slice(0, CASES_LINKED).flatMap((id, index) => [
          index > 0 && ", ",
          <a key={id} href={caseLink(id)}>
            {caseIds.length > 1 ? `case ${index + 1}` : "this case"}
          </a>,
        ])}
        {caseIds.length > CASES_LINKED && ` and ${caseIds.length - CASES_LINKED} more`}.
      </p>
      {hasBlanks && (
        <p class="notice warn">Each […] may have been a customer's detail. Fill it in or take it out.</p>
      )}
      {isOutdated && <p class="notice warn">The article has changed since, so fit these words in by hand.</p>}
    </>
  );
}

/** The article editor, filled with a suggestion. It is read once, so that a newer one cannot take the typing away. */
export function SuggestionPage({ id }: { id: string }): VNode {
  return (
    <div class="stack loose">
      <Title>Edit a suggestion</Title>
      <Await loaded={useSuggestions()}>
        {({ items }) => {
          const found = items.find((each) => each.id === id);
          if (!found)
            return <Empty>This suggestion has been decided, replaced or erased with its case.</Empty>;
          const { articleId, title, body, version, question } = found;
          return (
            <>
              <Origin suggestion={found} />
              <ArticleEditor
                id={articleId ?? undefined}
                start={{ title, body, ifVersion: version }}
                about={id}
                asked={{ question }}
                publish={(client, articleId, fields) =>
                  client.decideSuggestion(id, "publish", { ...fields, articleId })
                }
                onDone={(saved) => location.replace(saved ? articleLink(saved) : linkTo("articles"))}
              />
            </>
          );
        }}
      </Await>
    </div>
  );
}
