import type { ComponentChildren, VNode } from "preact";
import { useContext } from "preact/hooks";
import { errorWords, isInDoubt } from "../errors.ts";
import type { Loaded, Paged } from "../hooks/load.ts";
import { ToolsContext } from "../tools.ts";

export function Loading(): VNode {
  return (
    <p class="empty loading" role="status">
      Loading…
    </p>
  );
}

/** With `retry`, the error is of a read. Without it, it is of an action, which may have been done after all. */
export function Problem({ error, retry }: { error: Error | undefined; retry?(): void }): VNode | null {
  if (!error) return null;
  return (
    <div class="notice bad" role="alert">
      <p>
        {errorWords(error)}
        {!retry && isInDoubt(error) && " It may have gone through. Trying again will not do it twice."}
      </p>
      {retry && isInDoubt(error) && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Draws the data once it is here. A failed refresh floats over the page, so that it moves nothing. */
export function Await<Data>(props: { loaded: Loaded<Data>; children(data: Data): ComponentChildren }): VNode {
  const { data, error, reload } = props.loaded;
  if (data === undefined) return error ? <Problem error={error} retry={reload} /> : <Loading />;
  return (
    <>
      {props.children(data)}
      {error && (
        <div class="floating">
          <Problem error={error} retry={reload} />
        </div>
      )}
    </>
  );
}

/** Only the tools say which fields are in cents, so nothing that approves or takes an amount is drawn without them. */
export function AwaitTools({ children }: { children: ComponentChildren }): VNode {
  return <Await loaded={useContext(ToolsContext)}>{() => children}</Await>;
}

export function More({ list }: { list: Paged<unknown> }): VNode | null {
  return list.data?.nextCursor ? (
    <button type="button" class="quiet more" onClick={list.showMore}>
      Show more
    </button>
  ) : null;
}
