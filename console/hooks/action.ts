import type { Client } from "caseboard/client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { errorWords, isInDoubt } from "../errors.ts";
import { TIMEOUT_MS, useDesk } from "../session.ts";
import { keptName, write } from "./kept.ts";
import { announceChange } from "./load.ts";

export type Work = (client: Client) => Promise<unknown>;

export interface Action {
  busy: boolean;
  /** Why the last work failed. It stays until the next begins. */
  error?: Error;
  /**
   * Says whether the work succeeded. It does nothing while the last is running, so a double click acts once.
   * `what` names it, as in "Your reply", for a person who has left the screen by the time that it fails.
   */
  run(work: Work, what?: string): Promise<boolean>;
  clear(): void;
}

/** An action whose sender has not seen how it ended. */
export interface Unfinished {
  what: string;
  /** The address and the heading of the screen that it was sent from. */
  href: string;
  title: string;
  /** Why it certainly or possibly failed. There is none while it runs, or if its tab was closed meanwhile. */
  problem?: string;
  isInDoubt: boolean;
  /** From when to tell its sender. */
  dueAt: number;
}

export const UNFINISHED = "action ";

/** Each action is kept from when it starts until it has worked, or its own screen has shown why it did not. */
export function useAction(timeoutMs = TIMEOUT_MS): Action {
  const { ask, name } = useDesk();
  const isShown = useRef(true);
  useLayoutEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );
  async function perform([work, what]: [Work, string]): Promise<void> {
    const href = location.hash;
    const kept = keptName(name, `${UNFINISHED}${href} ${what}`);
    const action = { what, href, title: document.querySelector("h1")?.textContent ?? "" };
    let unseen: Unfinished | undefined;
    write(kept, { ...action, isInDoubt: true, dueAt: Date.now() + timeoutMs } satisfies Unfinished);
    try {
      await ask(work, timeoutMs);
    } catch (thrown) {
      const error = thrown as Error;
      if (!isShown.current)
        unseen = { ...action, problem: errorWords(error), isInDoubt: isInDoubt(error), dueAt: 0 };
      throw error;
    } finally {
      write(kept, unseen);
    }
  }
  const action = useWork(perform);
  return { ...action, run: (work, what = "What you did") => action.run([work, what]) };
}

/** An action that changes nothing, so nobody needs to hear of it once they have left its screen. */
export function useRead(timeoutMs?: number): Action {
  const { ask } = useDesk();
  return useWork((work) => ask(work, timeoutMs));
}

/** The state of an action, for one that does not go through the signed-in client. */
export function useWork<Job = Work>(
  perform: (job: Job) => Promise<unknown>,
): Omit<Action, "run"> & { run(job: Job): Promise<boolean> } {
  const [state, setState] = useState<Pick<Action, "busy" | "error">>({ busy: false });
  const running = useRef(false);
  async function run(job: Job): Promise<boolean> {
    if (running.current) return false;
    running.current = true;
    setState({ busy: true });
    const error = await perform(job).then(
      () => undefined,
      (failure: Error) => failure,
    );
    running.current = false;
    setState({ busy: false, error });
    announceChange();
    return !error;
  }
  return { ...state, run, clear: () => setState({ busy: running.current }) };
}
