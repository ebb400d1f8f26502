import type { ListedArticle } from "caseboard/client";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Link, Markdown } from "../../widget/markdown.tsx";
import { count } from "../format.ts";
import { useLoad, usePages } from "../hooks/load.ts";
import { articleLink, caseLink, linkTo } from "../route.ts";
import { Form } from "../ui/controls.tsx";
import { Await, More } from "../ui/loading.tsx";
import { Badge, Empty, Fold, Time, Title } from "../ui/parts.tsx";

export function ArticlesPage({ search = "" }: { search: string | undefined }): VNode {
  const [typed, setTyped] = useState(search);
  useLayoutEffect(() => setTyped(search), [search]);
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
      </div>
      <Fold summary="What the agent looked for and did not find">
        <Gaps />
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
              </span>
            </li>
          ))}
        </ul>
      )}
    </Await>
  );
}

export function ArticlePage({ id }: { id: string }): VNode {
  const article = useLoad(id, (client) => client.article(id));
  return (
    <div class="stack loose narrow">
      <Title>{article.data?.title ?? "Article"}</Title>
      <Await loaded={article}>
        {({ body, url, audience, updatedAt, updatedBy }) => (
          <>
            <p class="row muted">
              {audience === "staff" && <Badge tone="warn">Staff only</Badge>}
              <span>
                Updated by {updatedBy}, <Time at={updatedAt} />
              </span>
              {url && <Link href={url}>Open in the help centre</Link>}
            </p>
            <article class="card prose markdown">
              <Markdown text={body} />
            </article>
          </>
        )}
      </Await>
    </div>
  );
}
