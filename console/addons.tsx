import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { AddonAction } from "./addon.ts";
import { useWork } from "./hooks/action.ts";
import { announceChange, useLoad } from "./hooks/load.ts";
import { boardLink } from "./route.ts";
import { useDesk } from "./session.ts";
import { Problem } from "./ui/loading.tsx";

/** The console ships an empty list. A project's Worker can answer this path with its own modules. */
async function loadActions(): Promise<AddonAction[]> {
  const paths: string[] = await (await fetch("/console/addons.json")).json();
  const modules = await Promise.all(paths.map((path) => import(path)));
  return modules.flatMap((addon) => addon.default);
}

/** The banner: whether the model is scripted, and the project's own buttons. */
export function Addons(): VNode | null {
  const { token, scripted, isSupervisor } = useDesk();
  const loaded = useLoad("addons", loadActions);
  // Add-ons are written for a supervisor's token.
  const actions =
    loaded.data?.filter(({ scriptedOnly }) => isSupervisor && (scripted || !scriptedOnly)) ?? [];
  const [running, setRunning] = useState<{ action: AddonAction; stop: AbortController }>();
  const [narration, setNarration] = useState("");
  const { error, run } = useWork(start);
  useEffect(() => () => running?.stop.abort(), [running]);

  async function start(action: AddonAction): Promise<void> {
    const stop = new AbortController();
    setRunning({ action, stop });
    setNarration("");
    try {
      await action.run({
        token: token(),
        signal: stop.signal,
        showBoard: (caseId) => location.assign(boardLink(caseId)),
        narrate(text) {
          setNarration(text);
          announceChange();
        },
      });
    } catch (failure) {
      setNarration("");
      if (!stop.signal.aborted) throw failure;
    } finally {
      setRunning(undefined);
    }
  }

  if (!scripted && actions.length === 0) return null;
  return (
    <div class="banner">
      <div class="row">
        {scripted && (
          <p class="grow">
            <strong>The model is scripted.</strong> Tokens and dollars are the simulator's count.
          </p>
        )}
        {actions.map((action) => (
          <button
            key={action.label}
            type="button"
            aria-disabled={running !== undefined && running.action !== action}
            onClick={({ detail }) =>
              detail < 2 && (running?.action === action ? running.stop.abort() : run(action))
            }
          >
            {running?.action === action ? "Stop" : action.label}
          </button>
        ))}
      </div>
      <p class="narration" role="status">
        {narration}
      </p>
      <Problem error={error} />
    </div>
  );
}
