import type { Client } from "caseboard/client";
import { useRef, useState } from "preact/hooks";
import { useDesk } from "../session.ts";
import { announceChange } from "./load.ts";

export type Work = (client: Client) => Promise<unknown>;

export interface Action {
  busy: boolean;
  /** Why the last work failed. It stays until the next begins. */
  error?: Error;
  /** Says whether the work succeeded. It does nothing while the last is running, so a double click acts once. */
  run(work: Work): Promise<boolean>;
  clear(): void;
}

export function useAction(timeoutMs?: number): Action {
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
