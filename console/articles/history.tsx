import { type ArticleVersion, type ArticleVersions, CaseboardError, type Client } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Loaded, useLoad, usePages } from "../hooks/load.ts";
import { Button, Confirm } from "../ui/controls.tsx";
import { Await, More } from "../ui/loading.tsx";
import { Fold, Time } from "../ui/parts.tsx";
import { Changes } from "./changes.tsx";

export const NO_VERSION = "none";
const OWN_SEARCH = "knowledge.search";
const ACTIONS = {
  created: "Written",
  changed: "Changed",
  deleted: "Deleted",
  purged: "Earlier versions forgotten",
};

function unlessMissing<Answer>(request: Promise<Answer>): Promise<Answer | undefined> {
  return request.catch((error) => {
    if (!(error instanceof CaseboardError && error.status === 404)) throw error;
    return undefined;
  });
}

export interface Newest extends Pick<ArticleVersions, "syncedFrom"> {
  newest?: ArticleVersion;
}

/** An article's last change, which is read again so that a colleague's shows. An id that was never saved has none. */
export function useNewest(id: string | undefined): Loaded<Newest> {
  async function load(client: Client): Promise<Newest> {
    const found = id ? await unlessMissing(client.articleVersions(id, { limit: 1 })) : undefined;
    return { newest: found?.items[0], syncedFrom: found?.syncedFrom ?? null };
  }
  return useLoad(`newest ${id}`, load, { live: "in view" });
}

export function Signature({ of }: { of: ArticleVersion }): VNode {
  const { action, file, updatedBy, updatedAt } = of;
  const isSynced = action !== "purged" && (file !== null || updatedBy === OWN_SEARCH);
  return (
    <span>
      {ACTIONS[action]} by <bdi>{isSynced ? "a sync" : updatedBy}</bdi>, <Time at={updatedAt} />
    </span>
  );
}

export function SyncWarning({
  from,
  isDeleting,
}: {
  from: string | null;
  isDeleting?: boolean;
}): VNode | null {
  if (from === null) return null;
  const effect = isDeleting ? "bring it back" : "replace your change";
  return (
    <div class="notice warn" role="note">
      {from === OWN_SEARCH ? (
        <p>
          This article comes from your own help centre's search, which will {effect} when it next finds it.
        </p>
      ) : (
        <p>
          This article was synced from <bdi class="source">{from}</bdi>. While it is there, the next sync can{" "}
          {effect}, so {isDeleting ? "delete" : "change"} it there too.
        </p>
      )}
    </div>
  );
}

/** A change that a person has been asked to confirm. Without `to`, the article goes. */
export interface Reversal {
  label: string;
  from: ArticleVersion;
  to?: ArticleVersion;
}

export function Reverse(props: Newest & { reversal: Reversal; onClose(): void }): VNode {
  const { label, from, to } = props.reversal;
  function work(client: Client): Promise<unknown> {
    if (!to?.body) return unlessMissing(client.deleteArticle(from.id, from.version));
    const { title, body, url, audience } = to;
    return client.putArticle(from.id, { title, body, url, audience, ifVersion: from.version });
  }
  const isOvertaken = props.newest?.version !== from.version;
  return (
    <Confirm
      title={`${label}?`}
      label={label}
      outdated={isOvertaken ? `${props.newest?.updatedBy} has just changed this article.` : undefined}
      work={work}
      onClose={props.onClose}
    >
      <p>
        {to?.body ? "The agent uses this text at once." : "The agent stops using the article at once."} You
        can undo this too.
      </p>
      <SyncWarning from={props.syncedFrom} isDeleting={!to?.body} />
      <Changes before={from} after={to} />
    </Confirm>
  );
}

/** With `since`, only the changes after that version, laid open. */
export function History(props: {
  newest: ArticleVersion;
  since?: string;
  onReverse?(reversal: Reversal): void;
}): VNode {
  const { newest, since, onReverse } = props;
  const list = usePages(
    `versions ${newest.seq}`,
    (client, cursor) => client.articleVersions(newest.id, { cursor }),
    {
      live: undefined,
    },
  );

  function reversalAt(items: ArticleVersion[], index: number): Reversal | undefined {
    const [from = newest, to] = [items[0], items[index || 1]];
    if (index === 0) return to || from.action === "created" ? { label: "Undo", from, to } : undefined;
    return to?.body && to.version !== from.version ? { label: "Go back to this", from, to } : undefined;
  }

  return (
    <Await loaded={list}>
      {({ items, nextCursor }) => {
        const seen = items.findIndex(({ version }) => version === since);
        // The last one on a page cannot be compared with the one before it until that is loaded.
        const shown = items.slice(0, seen >= 0 ? seen : nextCursor ? -1 : undefined);
        return (
          <>
            <ol class="versions">
              {shown.map((version, index) => {
                const reversal = onReverse && reversalAt(items, index);
                const changes = <Changes before={items[index + 1]} after={version} />;
                return since ? (
                  <li key={version.seq} class="stack">
                    <Signature of={version} />
                    {changes}
                  </li>
                ) : (
                  <li key={version.seq} class="row start unwrapped">
                    <Fold summary={<Signature of={version} />}>{changes}</Fold>
                    {reversal && (
                      <Button class="quiet" onPress={() => onReverse(reversal)}>
                        {reversal.label}
                      </Button>
                    )}
                  </li>
                );
              })}
            </ol>
            {seen < 0 && <More list={list} />}
            {onReverse && items.length > 1 && <Purge id={newest.id} />}
          </>
        );
      }}
    </Await>
  );
}

function Purge({ id }: { id: string }): VNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button class="quiet more" onPress={() => setAsking(true)}>
        Forget earlier versions
      </Button>
      {isAsking && (
        <Confirm
          title="Forget earlier versions?"
          label="Forget them"
          work={(client) => client.request("DELETE", `/v1/articles/${encodeURIComponent(id)}/versions`)}
          onClose={() => setAsking(false)}
        >
          <p>This is for words that should never have been saved. It cannot be undone.</p>
        </Confirm>
      )}
    </>
  );
}
