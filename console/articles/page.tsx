import type { ArticleVersion, ListedArticle } from "caseboard/client";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { count } from "../format.ts";
import { useLoad, usePages } from "../hooks/load.ts";
import { articleLink, caseLink, linkTo, writeLink } from "../route.ts";
import { useDesk } from "../session.ts";
import { Form } from "../ui/controls.tsx";
import { Await, More } from "../ui/loading.tsx";
import { Badge, Empty, Fold, Time, Title } from "../ui/parts.tsx";
import { useArticleDraft } from "./editor.tsx";
import { Signature } from "./history.tsx";

export function ArticlesPage({ search = "" }: { search: string | undefined }): VNode {
  const [typed, setTyped] = useState(search);
  useLayoutEffect(() => setTyped(search), [search]);
  const { isSupervisor } = useDesk();
  const hasDraft = useArticleDraft(undefined).value !== undefined;
  const find = (text: string): void => location.assign(linkTo("articles", { search: text.trim() }));
  const list = usePages(`articles ${search}`, (client, cursor) => client.articles({ search, cursor }), {
    live: undefined,
    remember: true,
  });
  return (
    <div class="stack loose narrow">
      <div class="row">
        <div class="grow">
          <Title>Articles</Title>
        </div>
        <Form class="row grow unwrapped wide" label="Find articles" onSubmit={() => find(typed)}>
          <input
            type="search"
            class="grow"
            aria-label="Search articles"
            placeholder="Search as the agent does"
            value={typed}
            onInput={({ currentTarget: { value } }) => {
              setTyped(value);
              if (!value) find("");
            }}
          />
          <button type="submit">Find</button>
        </Form>
        {isSupervisor && (
          <button type="button" class="primary" onClick={() => location.assign(writeLink({}))}>
            {hasDraft ? "Continue your new article" : "New article"}
          </button>
        )}
      </div>
      <Fold summary="What the agent looked for and did not find">
        <Gaps />
      </Fold>
      <Fold summary="Recent changes and deletions">
        <RecentChanges />
      </Fold>
      <Await loaded={list}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>{search ? "No article matches." : "There are no articles yet."}</Empty>
          ) : (
            <ul class="card rows cases">
              {items.map((article) => (
                <Row key={article.id} article={article} />
              ))}
            </ul>
          )
        }
      </Await>
      <More list={list} />
    </div>
  );
}

function Row({ article: { id, title, snippet, audience } }: { article: ListedArticle }): VNode {
  return (
    <li>
      <a href={articleLink(id)}>
        <span class="about">
          <strong dir="auto">{title}</strong>
          <span class="muted" dir="auto">
            {snippet}
          </span>
        </span>
        {audience === "staff" && <Badge tone="warn">Staff only</Badge>}
      </a>
    </li>
  );
}

function Gaps(): VNode {
  const gaps = useLoad("gaps", (client) => client.articleGaps());
  return (
    <Await loaded={gaps}>
      {({ items }) => (
        <ul class="stack">
          {items.length === 0 && <li class="muted">Every search so far led to an article.</li>}
          {items.map((gap) => (
            <li key={gap.search}>
              <bdi>“{gap.search}”</bdi>{" "}
              <span class="hint">
                {count(gap.count, "time")}, last <Time at={gap.lastAt} /> in{" "}
                <a href={caseLink(gap.caseId)}>this case</a>
              </span>{" "}
              <a href={writeLink({ question: gap.search, caseId: gap.caseId })}>Write an article</a>
            </li>
          ))}
        </ul>
      )}
    </Await>
  );
}

/** This is also where a deleted article is found again. */
function RecentChanges(): VNode {
  const list = usePages<ArticleVersion>(
    "article changes",
    (client, cursor) => client.request("GET", "/v1/article-versions", { query: { cursor } }),
    { live: undefined },
  );
  return (
    <Await loaded={list}>
      {({ items }) => (
        <>
          <ul class="stack">
            {items.length === 0 && <li class="muted">Nothing has been written yet.</li>}
            {items.map((version) => (
              <li key={version.seq}>
                <a href={articleLink(version.id)} dir="auto">
                  {version.title}
                </a>{" "}
                <span class="hint">
                  <Signature of={version} />
                </span>
              </li>
            ))}
          </ul>
          <More list={list} />
        </>
      )}
    </Await>
  );
}
