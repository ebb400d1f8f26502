import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Link, Markdown } from "../../widget/markdown.tsx";
import { SuggestionPage } from "../insights/suggestions.tsx";
import { linkTo, type Route, writeLink } from "../route.ts";
import { useDesk } from "../session.ts";
import { Button } from "../ui/controls.tsx";
import { Await } from "../ui/loading.tsx";
import { Badge, Empty, Title } from "../ui/parts.tsx";
import { ArticleEditor, useArticleDraft } from "./editor.tsx";
import { History, type Reversal, Reverse, Signature, useNewest } from "./history.tsx";
import { ArticlesPage } from "./page.tsx";

export function ArticlesScreen({ query }: Pick<Route, "query">): VNode {
  const { id, edit, search, question = "", case: caseId, gap, suggestion } = query;
  const { isSupervisor } = useDesk();
  if (suggestion && isSupervisor) return <SuggestionPage key={suggestion} id={suggestion} />;
  if (!(edit && isSupervisor)) return id ? <ArticlePage id={id} /> : <ArticlesPage search={search} />;
  return (
    <div class="stack loose">
      <Title>{id ? "Edit article" : "New article"}</Title>
      <ArticleEditor
        id={id}
        about={gap && `gap ${gap}`}
        asked={{ question, caseId }}
        publish={async (client, savedId, fields) => {
          await client.putArticle(savedId, fields);
          if (gap) await client.markGap(gap, true, savedId);
        }}
        onDone={(shown) => location.replace(linkTo("articles", { id: shown }))}
      />
    </div>
  );
}

function ArticlePage({ id }: { id: string }): VNode {
  const loaded = useNewest(id);
  const { isSupervisor } = useDesk();
  const hasDraft = useArticleDraft(id).value !== undefined;
  const [reversal, setReversal] = useState<Reversal>();
  const article = loaded.data?.newest;
  return (
    <div class="stack loose narrow">
      <div class="row">
        <div class="grow wide">
          <Title>{article?.title ?? "Article"}</Title>
        </div>
        {isSupervisor && (article?.body || hasDraft) && (
          <button type="button" onClick={() => location.assign(writeLink({ id }))}>
            {hasDraft ? "Continue your unsaved edit" : "Edit"}
          </button>
        )}
        {isSupervisor && article?.body && (
          <Button class="danger" onPress={() => setReversal({ label: "Delete", from: article })}>
            Delete
          </Button>
        )}
      </div>
      <Await loaded={loaded}>
        {({ newest, syncedFrom }) =>
          newest ? (
            <>
              <p class="row muted">
                {newest.audience === "staff" && <Badge tone="warn">Staff only</Badge>}
                <Signature of={newest} />
                {newest.url && <Link href={newest.url}>Open in the help centre</Link>}
              </p>
              {newest.body === null ? (
                <Empty>This article is deleted, and the agent does not use it.</Empty>
              ) : (
                <article class="card prose markdown">
                  <Markdown text={newest.body} />
                </article>
              )}
              <section class="stack" aria-label="History">
                <h2>History</h2>
                <History newest={newest} onReverse={isSupervisor ? setReversal : undefined} />
              </section>
              {reversal && (
                <Reverse {...{ reversal, newest, syncedFrom }} onClose={() => setReversal(undefined)} />
              )}
            </>
          ) : (
            <Empty>There is no such article.</Empty>
          )
        }
      </Await>
    </div>
  );
}
