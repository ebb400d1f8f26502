import type { Stats } from "caseboard/client";
import type { VNode } from "preact";
import { count } from "../format.ts";
import { usePages } from "../hooks/load.ts";
import { CaseRow } from "../inbox/row.tsx";
import { Await, More } from "../ui/loading.tsx";
import { Empty, Title } from "../ui/parts.tsx";
import { PANELS } from "./panels.ts";
import { type Period, periodWords, timesOf } from "./period.ts";
import { figureWords } from "./words.ts";

/** The title of a figure's list, and the number that led to it. */
function describe(
  figure: string,
  stats: Stats | undefined,
): { title: string; value?: number; unit?: string } {
  for (const { title, lines } of PANELS) {
    const line = stats && lines?.(stats).find((each) => each.figure === figure);
    // A line such as "Under 10 s" says little without its panel.
    if (line) return { ...line, title: figure.includes(".") ? `${title}: ${line.label}` : line.label };
  }
  const total = stats?.[figure as "cases" | "ratings"];
  return { title: figureWords(figure), value: typeof total === "object" ? total.cases : total };
}

/** The cases behind one number, or those that asked the question of a `gap`. */
export function CasesBehind(props: {
  period: Period;
  figure?: string;
  gap?: string;
  stats: Stats | undefined;
}): VNode {
  const { period, figure = "cases", gap, stats } = props;
  const { title, value, unit } = describe(figure, gap ? undefined : stats);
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
        <Title>{gap ? `No article for “${gap}”` : title}</Title>
        <p class="muted">
          {value === undefined ? "Cases" : count(value, unit ?? "case")}
          {unit && ", in cases"} {gap ? "that asked" : "opened"} {periodWords(period)}.
          {unit && " A case is listed once, however often it was counted."}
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
