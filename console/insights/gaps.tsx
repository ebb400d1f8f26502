import type { ArticleGap } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.ts";
import { useAction } from "../hooks/action.ts";
import { useLoad, useSteady } from "../hooks/load.ts";
import { linkTo, writeLink } from "../route.ts";
import { useDesk } from "../session.ts";
import { Button } from "../ui/controls.tsx";
import { Await, Problem } from "../ui/loading.tsx";
import { Time } from "../ui/parts.tsx";
import { lastDays, type Period, periodWords, timesOf, USUAL_DAYS } from "./period.ts";

const FIRST_SHOWN = 5;
const MOST_SHOWN = 100;
/** Counting gaps reads every question of the period, so it is done less often than the inbox is read. */
export const REFRESH_MS = 30_000;

export function Gaps({ period = lastDays(USUAL_DAYS) }: { period?: Period }): VNode {
  const query = { ...timesOf(period), limit: MOST_SHOWN };
  const key = `gaps ${JSON.stringify(query)}`;
  const gaps = useLoad(key, (client) => client.articleGaps(query), { live: "in view", everyMs: REFRESH_MS });
  return (
    <section class="card panel" aria-label="Gaps in the help centre">
      <div>
        <h2>Gaps in the help centre</h2>
        <p class="hint">Questions that no article answered, {periodWords(period)}.</p>
      </div>
      <Await loaded={gaps}>{({ items }) => <List key={key} gaps={items} period={period} />}</Await>
    </section>
  );
}

function List({ gaps, period }: { gaps: ArticleGap[]; period: Period }): VNode {
  const [shown, setShown] = useState(FIRST_SHOWN);
  const steady = useSteady(gaps.map((gap) => ({ ...gap, id: gap.search })));
  if (steady.length === 0) return <p class="muted">There are none.</p>;
  return (
    <>
      <ul class="improvements">
        {steady.slice(0, shown).map((gap) => (
          <Row key={gap.id} gap={gap} period={period} />
        ))}
      </ul>
      {steady.length > shown && (
        <button type="button" class="quiet more" onClick={() => setShown(Number.POSITIVE_INFINITY)}>
          Show {steady.length - shown} more
        </button>
      )}
    </>
  );
}

function Row({ gap, period }: { gap: ArticleGap & { isGone?: true }; period: Period }): VNode | null {
  const { search, caseId } = gap;
  const question = gap.question || search;
  const { isSupervisor } = useDesk();
  const action = useAction();
  const [isDone, setDone] = useState<boolean>();
  const toggle = async (): Promise<unknown> =>
    (await action.run((client) => client.markGap(search, !isDone), "Marking the gap")) && setDone(!isDone);
  // A gap that this person has marked stays in its place, so that they can take that back.
  if (gap.isGone && isDone === undefined) return null;
  return (
    <li class="row">
      <div class="grow">
        <p class={isDone ? "question muted" : "question"} dir="auto">
          {question}
        </p>
        <p class="hint">
          {isDone ? (
            "Marked done. It comes back if someone asks in vain again."
          ) : (
            <>
              <a href={linkTo("insights", { ...period, gap: search })}>{count(gap.count, "case")}</a>, the
              latest <Time at={gap.lastAt} />
              {search !== question && (
                <>
                  . Searched for <bdi>“{search}”</bdi>
                </>
              )}
            </>
          )}
        </p>
        <Problem error={action.error} />
      </div>
      {isSupervisor && !isDone && <a href={writeLink({ question, caseId, gap: search })}>Write an article</a>}
      {isSupervisor && (
        <Button off={action.busy} onPress={toggle}>
          {isDone ? "Undo" : "Mark done"}
        </Button>
      )}
    </li>
  );
}
