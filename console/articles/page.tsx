import type { ArticleVersion, ListedArticle } from "caseboard/client";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { usePages } from "../hooks/load.ts";
import { Gaps } from "../insights/gaps.tsx";
import { Suggestions } from "../insights/suggestions.tsx";
import { articleLink, linkTo, writeLink } from "../route.ts";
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
  const list = usePages(
    `articles ${search}`,
    (client, cursor) => client.articles({ search, cursor, limit: 50 }),
    {
      live: undefined,
      remember: true,
    },
  );
  return (
    <div class="stack loose">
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
      <div class="side-by-side">
        <div class="stack loose">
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
        <div class={`stack loose ${search ? "" : "first-when-stacked"}`}>
          <Gaps />
          <Suggestions />
        </div>
      </div>
    </div>
  );
}

function Row({ article }: { article: ListedArticle }): VNode {
  const { id, title, snippet, audience, file, updatedBy, updatedAt } = article;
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
        <span class="hint">
          <bdi>{file === null ? updatedBy : "Synced"}</bdi>, <Time at={updatedAt} />
        </span>
      </a>
    </li>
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
