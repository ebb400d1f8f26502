import type { Article, ArticleDraft, Client } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Markdown } from "../../widget/markdown.tsx";
import { type Action, useAction } from "../hooks/action.ts";
import { type Draft, newKey, useDraft } from "../hooks/draft.ts";
import { Button, Confirm, Form } from "../ui/controls.tsx";
import { Await, Problem } from "../ui/loading.tsx";
import { AUDIENCES } from "./changes.tsx";
import { History, type Newest, NO_VERSION, SyncWarning, useNewest } from "./history.tsx";
import { type Asked, TryFirst } from "./try.tsx";

interface Typed extends Pick<Article, "title" | "body" | "audience"> {
  url: string;
  /** The version that the typing began from. */
  ifVersion: string;
  /** The id under which a new article was first sent. A second try must not make a second article. */
  sentAs?: string;
}

interface Props {
  /** Without it, the article is new. */
  id?: string;
  /** What the form holds before anything is typed, in place of the stored article. */
  start?: Partial<Typed>;
  /** The name under which the typing is kept. By default it is the article's. */
  about?: string;
  asked?: Asked;
  publish?(client: Client, id: string, fields: ArticleDraft): Promise<unknown>;
  /** The id is absent if a new article was discarded. */
  onDone(id: string | undefined): void;
}

export function useArticleDraft(id: string | undefined, about?: string): Draft<Typed> {
  return useDraft(about ?? (id === undefined ? "new article" : `article ${id}`));
}

/** The random ending keeps it apart from an article of the same title, and from any file that is synced later. */
function idFor(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]{1,20}/gu) ?? [];
  return [...words.slice(0, 5), Number.parseInt(newKey(), 10).toString(36)].join("-");
}

export function ArticleEditor(props: Props): VNode {
  // A new article has nothing to wait for, and its form must stay put when a failed try makes it look for one.
  const { sentAs } = useArticleDraft(props.id, props.about).value ?? {};
  const action = useAction();
  const loaded = useNewest(props.id ?? (action.busy ? undefined : sentAs));
  const data = loaded.data ?? (props.id === undefined ? { syncedFrom: null } : undefined);
  return (
    <Await loaded={{ ...loaded, data }}>
      {(stored) => <Editor {...props} {...stored} action={action} />}
    </Await>
  );
}

function Editor(props: Props & Newest & { action: Action }): VNode {
  const { id, newest, action, onDone, publish = (client, ...rest) => client.putArticle(...rest) } = props;
  const draft = useArticleDraft(id, props.about);
  const storedVersion = newest?.version ?? NO_VERSION;
  const form: Typed = draft.value ?? {
    title: newest?.title ?? "",
    body: newest?.body ?? "",
    url: newest?.url ?? "",
    audience: newest?.audience ?? "customer",
    ifVersion: storedVersion,
    ...props.start,
  };
  const { title, body, url, audience, ifVersion } = form;
  const set = (change: Partial<Typed>): void => draft.set({ ...form, ...change });
  // A save whose answer was lost is no colleague's change, and sending it again does no harm.
  const isStored =
    newest?.title === title.trim() &&
    newest.body === body.trim() &&
    newest.audience === audience &&
    newest.url === (URL.parse(url)?.href ?? null);
  const isOvertaken = newest !== undefined && !action.busy && ifVersion !== storedVersion && !isStored;
  const [isDiscarding, setDiscarding] = useState(false);

  async function save(client: Client): Promise<void> {
    const sentAs = id ?? form.sentAs ?? idFor(title);
    const screen = location.hash;
    set({ sentAs });
    await draft.submit(() => publish(client, sentAs, { title, body, url, audience, ifVersion }));
    if (location.hash === screen) onDone(sentAs);
  }

  async function discard(): Promise<void> {
    draft.set(undefined);
    onDone(id);
  }

  return (
    <div class="stack loose">
      <SyncWarning from={props.syncedFrom} />
      {props.asked?.question && (
        <p class="muted">
          A customer asked: <bdi>“{props.asked.question}”</bdi>
        </p>
      )}
      <Form
        class="stack loose"
        label="Article"
        onSubmit={() => isOvertaken || action.run(save, "Your article")}
      >
        <div class="side-by-side">
          <div class="stack">
            <label>
              Title
              <input
                required
                dir="auto"
                maxLength={300}
                value={title}
                readOnly={action.busy}
                onInput={(event) => set({ title: event.currentTarget.value })}
              />
            </label>
            <label>
              Text
              <textarea
                required
                rows={10}
                dir="auto"
                placeholder="Plain words, or Markdown"
                value={body}
                readOnly={action.busy}
                onInput={(event) => set({ body: event.currentTarget.value })}
              />
            </label>
            <div class="row">
              <label>
                For
                <select
                  value={audience}
                  onChange={(event) => set({ audience: event.currentTarget.value as Typed["audience"] })}
                >
                  {Object.entries(AUDIENCES).map(([value, words]) => (
                    <option key={value} value={value}>
                      {words}
                    </option>
                  ))}
                </select>
              </label>
              <label class="grow">
                Web address (optional)
                <input
                  type="url"
                  pattern="[Hh][Tt][Tt][Pp][Ss]?://.*"
                  placeholder="https://"
                  value={url}
                  readOnly={action.busy}
                  onInput={(event) => set({ url: event.currentTarget.value })}
                />
              </label>
            </div>
            <p class="hint">
              {audience === "staff"
                ? "The agent follows it, and may repeat only what you put between <say> and </say>."
                : "The agent may tell customers anything in it, and links to the address."}
            </p>
          </div>
          <section class="preview" aria-label="Preview">
            <span>Preview</span>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it */}
            <article class="card prose markdown" tabIndex={0}>
              {title && <h2 dir="auto">{title}</h2>}
              <Markdown text={body} />
            </article>
          </section>
        </div>
        <section class="card stack" aria-label="Try it first">
          <h2>Try it first</h2>
          <TryFirst
            unsaved={{ article: { id: id ?? form.sentAs ?? "new-article", title, body, url, audience } }}
            isBlank={!(title.trim() && body.trim())}
            asked={props.asked}
          />
        </section>
        {isOvertaken ? (
          <div class="fate warn" role="alert">
            <p>
              <strong>This article changed while you were editing.</strong> Your text is kept. Publishing it
              will replace the change, so first copy in what should stay.
            </p>
            <History newest={newest} since={ifVersion} />
            <p>
              <Button
                onPress={() => {
                  action.clear();
                  set({ ifVersion: storedVersion });
                }}
              >
                I have read the change
              </Button>
            </p>
          </div>
        ) : (
          <Problem error={action.error} />
        )}
        <div class="row">
          <button type="submit" class="primary" aria-disabled={action.busy || isOvertaken}>
            Publish
          </button>
          <button type="button" onClick={() => (draft.value ? setDiscarding(true) : onDone(id))}>
            {draft.value ? "Discard" : "Cancel"}
          </button>
          {draft.value && (
            <span class="hint">
              {isStored
                ? "This text is published."
                : "Not published yet. Your typing is kept in this browser."}
            </span>
          )}
        </div>
      </Form>
      {isDiscarding && (
        <Confirm
          title="Discard your typing?"
          label="Discard"
          work={discard}
          onClose={() => setDiscarding(false)}
        >
          <p>What is published stays as it is.</p>
        </Confirm>
      )}
    </div>
  );
}
