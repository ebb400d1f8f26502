import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { forgetDrafts } from "../hooks/kept.ts";
import { useDesk } from "../session.ts";
import { Loading, Problem } from "../ui/loading.tsx";
import { CaseContext } from "./context.ts";
import { CaseLog } from "./log.ts";
import { RefDialog } from "./refs.tsx";

/** Events that come closer together than this are drawn at once. */
const REDRAW_MS = 50;

interface Followed {
  log?: CaseLog;
  error?: Error;
}

/** Gives the log once its history is all here, and again whenever it grows. */
function useLog(id: string): Followed {
  const { client } = useDesk();
  const [state, setState] = useState<Followed>({});
  useEffect(() => {
    const stop = new AbortController();
    let log = new CaseLog();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isWhole = false;
    function redraw(): void {
      timer = undefined;
      setState({ log });
    }
    async function follow(): Promise<void> {
      for await (const event of client
        .case(id)
        .follow({ withCase: true, rewinds: true, signal: stop.signal })) {
        if (event.type === "erased") {
          forgetDrafts(id);
          throw new Error("This case was erased.");
        }
        if (event.type === "rewound") {
          // The old log stays on the screen until the new one is all here.
          clearTimeout(timer);
          [log, isWhole, timer] = [new CaseLog(), false, undefined];
        }
        log.apply(event);
        isWhole ||= event.type === "ready";
        // A run of events is drawn with the case that follows it, so that the two agree.
        if (isWhole && !("seq" in event)) timer ??= setTimeout(redraw, REDRAW_MS);
        else if (event.type === "disconnected")
          setState({ error: new Error("The case cannot be reached. Still trying…") });
      }
    }
    follow().catch((error: Error) => {
      clearTimeout(timer);
      setState({ error });
    });
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [id]);
  return state;
}

/** Follows a case's stream, and gives the case to everything inside. `until` is drawn while there is no log. */
export function FollowCase(props: { id: string; until?: VNode; children: ComponentChildren }): VNode {
  const { id } = props;
  const { log, error } = useLog(id);
  const [ref, openRef] = useState<string>();
  if (!log) {
    return (
      <div class="stack loose">
        {props.until}
        {error ? <Problem error={error} /> : <Loading />}
      </div>
    );
  }
  return (
    <CaseContext.Provider value={{ id, log, seen: log.seq, openRef }}>
      {props.children}
      {ref && <RefDialog key={ref} name={ref} onClose={() => openRef(undefined)} />}
    </CaseContext.Provider>
  );
}
