import type { Stats } from "caseboard/client";
import type { VNode } from "preact";
import { linkTo } from "../route.ts";
import { PANELS } from "./panels.ts";
import { casesLink, oneDay, periodWords } from "./period.ts";

/** Every chart as numbers, with the latest day first. */
export function DayTable({ stats }: { stats: Stats }): VNode {
  const panels = PANELS.filter((panel) => panel.headline(stats));
  return (
    <div class="card day-table">
      <table>
        <thead>
          <tr>
            <th scope="col">Day</th>
            {panels.map(({ title }) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {stats.days.toReversed().map((day) => {
            const period = oneDay(day.date);
            return (
              <tr key={day.date}>
                <th scope="row">
                  <a href={linkTo("insights", { ...period })}>{periodWords(period)}</a>
                </th>
                {panels.map(({ title, figure, headline }) => {
                  const words = headline(day);
                  return (
                    <td key={title}>
                      {words && figure ? <a href={casesLink(period, figure)}>{words}</a> : words}
                    </td>
                  );
                })}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
