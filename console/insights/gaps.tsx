import type { VNode } from "preact";
import { count } from "../format.ts";
import { useLoad } from "../hooks/load.ts";
import { linkTo } from "../route.ts";
import { Await } from "../ui/loading.tsx";
import { type Period, timesOf } from "./period.ts";

const GAPS_SHOWN = 10;

export function Gaps({ period }: { period: Period }): VNode {
  const query = { ...timesOf(period), limit: GAPS_SHOWN };
  const gaps = useLoad(`gaps ${JSON.stringify(query)}`, (client) => client.articleGaps(query), {
    remember: true,
  });
  return (
    <section class="card panel" aria-label="Gaps in the help centre">
      <div>
        <h2>Gaps in the help centre</h2>
        <p class="hint">The commonest searches in these days after which the agent read no article.</p>
      </div>
      <Await loaded={gaps}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="muted">There were none.</p>
          ) : (
            <ul class="lines">
              {items.map(({ search, count: cases }) => (
                <li key={search}>
                  <a class="gap" href={linkTo("insights", { ...period, gap: search })}>
                    <bdi>{search}</bdi>
                    <strong>{count(cases, "case")}</strong>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Await>
    </section>
  );
}
