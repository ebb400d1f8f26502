import type { Stats } from "caseboard/client";
import type { VNode } from "preact";
import { usePages } from "../hooks/load.ts";
import { CaseRow } from "../inbox/row.tsx";
import { Await, More } from "../ui/loading.tsx";
import { Empty, Title } from "../ui/parts.tsx";
import { PANELS } from "./panels.ts";
import { type Period, periodWords, timesOf } from "./period.ts";
import { figureWords } from "./words.ts";

function titleOf(figure: string, stats: Stats | undefined): string {
  for (const { title, lines } of PANELS) {
    const line = stats && lines?.(stats).find((each) => each.figure === figure);
    // A line such as "Under 10 s" says little without its panel.
    if (line) return figure.includes(".") ? `${title}: ${line.label}` : line.label;
  }
  return figureWords(figure);
}

/** The cases behind one number, or those that searched the help centre in vain for `gap`. */
export function CasesBehind(props: {
  period: Period;
  figure?: string;
  gap?: string;
  stats: Stats | undefined;
}): VNode {
  const { period, figure = "cases", gap, stats } = props;
  const filter = { ...timesOf(period), gap, figure: figure === "cases" ? undefined : figure };
  const cases = usePages(
    `cases ${JSON.stringify(filter)}`,
    (client, cursor) => client.cases({ ...filter, cursor }),
    {
      live: undefined,
      remember: true,
    },
  );
  return (
    <>
      <div>
        <Title>{gap ? `No article for “${gap}”` : titleOf(figure, stats)}</Title>
        <p class="muted">
          {gap ? "Cases that searched for it" : "Cases opened"} {periodWords(period)}
        </p>
      </div>
      <Await loaded={cases}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>There are none.</Empty>
          ) : (
            <ul class="card rows cases">
              {items.map((row) => (
                <CaseRow key={row.id} row={row} />
              ))}
            </ul>
          )
        }
      </Await>
      <More list={cases} />
    </>
  );
}
