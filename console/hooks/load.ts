import type { Client, Page } from "caseboard/client";
import { useEffect, useRef, useState } from "preact/hooks";
import { useDesk } from "../session.ts";

/** The lists have no stream, so they are read again this often while the tab is in view. */
const POLL_MS = 3_000;
/** A hidden tab reads less often. So does a list whose reads fail, since the server may be in trouble. */
const SLOW_POLL_MS = 30_000;

export interface Loading {
  /** When the data is read again. By default it is read once. */
  live?: "in view" | "always";
  /** Keeps the data after the screen is left, so that Back draws it at once. The key must be unique to it. */
  remember?: boolean;
  timeoutMs?: number;
  everyMs?: number;
}

const changes = new EventTarget();

/** Has every live list on the screen read again now. */
export function announceChange(): void {
  changes.dispatchEvent(new Event("change"));
}

export interface Loaded<Data> {
  /** The last data that was read, even if a later read failed. */
  data?: Data;
  error?: Error;
  reload(): void;
}

/** Loads when `key` changes, and never shows one key's data under another. */
export function useLoad<Data>(
  key: string,
  load: (client: Client) => Promise<Data>,
  { live, remember, timeoutMs, everyMs = POLL_MS }: Loading = {},
): Loaded<Data> {
  const { ask, memory } = useDesk();
  const [state, setState] = useState<{ key?: string; data?: Data; error?: Error }>({});
  const [attempt, setAttempt] = useState(0);
  const reload = (): void => setAttempt((count) => count + 1);

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const reloadIfSeen = (): unknown => document.hidden || reload();
    const reloadIfWanted = live === "always" ? reload : reloadIfSeen;
    async function run(): Promise<void> {
      const outcome = await ask(load, timeoutMs).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (signal.aborted) return;
      if (remember && "data" in outcome) memory.set(key, outcome.data);
      setState((last) => ({ ...(last.key === key && last), key, ...outcome }));
      const waitMs = outcome.error || document.hidden ? SLOW_POLL_MS : everyMs;
      if (live) timer = setTimeout(reloadIfWanted, waitMs);
      else if (outcome.error) addEventListener("online", reload, { signal });
    }
    run();
    if (live) {
      addEventListener("online", reloadIfWanted, { signal });
      if (everyMs === POLL_MS) changes.addEventListener("change", reload, { signal });
      document.addEventListener("visibilitychange", reloadIfSeen, { signal });
    }
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, attempt]);

  const { data, error } = state.key === key ? state : ({} as typeof state);
  return { data: data ?? (remember ? (memory.get(key) as Data) : undefined), error, reload };
}

export interface Paged<Item> extends Loaded<Page<Item> & { pages: number }> {
  showMore(): void;
}

/** Reads up to that many pages as one list. */
export async function readPages<Item>(
  read: (cursor?: string) => Promise<Page<Item>>,
  wanted: number,
): Promise<Page<Item> & { pages: number }> {
  const all = { ...(await read()), pages: 1 };
  for (; all.pages < wanted && all.nextCursor; all.pages++) {
    const { items, nextCursor } = await read(all.nextCursor);
    Object.assign(all, { items: [...all.items, ...items], nextCursor });
  }
  return all;
}

/** A live list. Every page on the screen is read again, since rows come and go in all of them. */
export function usePages<Item>(
  key: string,
  read: (client: Client, cursor?: string) => Promise<Page<Item>>,
  options?: Loading,
): Paged<Item> {
  const wanted = useRef({ key, pages: 1 });
  if (wanted.current.key !== key) wanted.current = { key, pages: 1 };
  const loaded = useLoad(key, (client) => readPages((cursor) => read(client, cursor), wanted.current.pages), {
    live: "in view",
    ...options,
  });
  wanted.current.pages = Math.max(wanted.current.pages, loaded.data?.pages ?? 1);
  function showMore(): void {
    wanted.current.pages++;
    loaded.reload();
  }
  return { ...loaded, showMore };
}

/** Keeps an item that has left a live list in its old place, marked as gone, so that its neighbours stay put. */
export function useSteady<Item extends { id: string }>(items: Item[]): (Item & { isGone?: true })[] {
  const shown = useRef<(Item & { isGone?: true })[]>([]);
  const next: typeof shown.current = [...items];
  let place = 0;
  for (const old of shown.current) {
    const found = next.findIndex(({ id }) => id === old.id);
    if (found < 0) next.splice(place, 0, { ...old, isGone: true });
    place = (found < 0 ? place : found) + 1;
  }
  shown.current = next;
  return next;
}
