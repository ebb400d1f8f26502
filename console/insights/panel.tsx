import type { Totals } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { figure } from "../format.ts";
import { linkTo } from "../route.ts";
import type { Line, Panel } from "./panels.ts";
import { casesLink, type Day, dateWords, oneDay, type Period } from "./period.ts";

export function PanelCard(props: { panel: Panel; totals: Totals; days: Day[]; period: Period }): VNode {
  const { panel, totals, days, period } = props;
  const headline = panel.headline(totals);
  const lines = panel.lines?.(totals) ?? [];
  return (
    <section class="card panel" aria-label={panel.title}>
      <div>
        <div class="row">
          <h2 class="grow">{panel.title}</h2>
          {headline &&
            (panel.figure ? (
              <a href={casesLink(period, panel.figure)}>{headline}</a>
            ) : (
              <strong>{headline}</strong>
            ))}
        </div>
        <p class="hint">{panel.note}</p>
      </div>
      {!headline && <p class="muted">{panel.empty}</p>}
      {headline && days.length > 1 && <DayChart panel={panel} days={days} />}
      {lines.length > 0 && <Lines lines={lines} period={period} />}
      {panel.footnote && <p class="hint">{panel.footnote(totals)}</p>}
    </section>
  );
}

/**
 * A bar for each day. Pointing at one, or touching it, shows its number, and a click opens that day. The table at
 * the foot of the screen has the same for a keyboard.
 */
function DayChart({ panel, days }: { panel: Panel; days: Day[] }): VNode {
  const [pointed, setPointed] = useState<string>();
  const bars = days.map(({ totals }) => (totals ? panel.bar(totals) : []));
  const top =
    panel.top ?? Math.max(...bars.map((bar) => bar.reduce((height, [, value]) => height + value, 0)));
  const day = days.find(({ date }) => date === pointed);
  const dayLink = ({ date }: Day): string => linkTo("insights", { ...oneDay(date) });
  return (
    <div
      class="by-day"
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setPointed(undefined)}
    >
      <div class="ends hint">
        <span>{panel.scale(top)}</span>
        {day && (
          <a href={dayLink(day)}>
            {dateWords(day.date)}: {(day.totals && panel.headline(day.totals)) ?? "none"}
          </a>
        )}
      </div>
      <div class="bars" role="img" aria-label={`${panel.title}, by day`}>
        {days.map((each, index) => (
          <div
            key={each.date}
            class={each === day ? "pointed" : undefined}
            onPointerEnter={() => setPointed(each.date)}
            onPointerUp={({ pointerType, button }) =>
              pointerType === "mouse" && button === 0 && location.assign(dayLink(each))
            }
          >
            {bars[index]?.map(([colour, value]) => (
              <span key={colour} class={colour} style={{ height: `${top && (100 * value) / top}%` }} />
            ))}
          </div>
        ))}
      </div>
      <div class="ends hint">
        {[days[0], days.at(-1)].map((end) => end && <span key={end.date}>{dateWords(end.date)}</span>)}
      </div>
    </div>
  );
}

function Lines({ lines, period }: { lines: Line[]; period: Period }): VNode {
  const most = Math.max(...lines.map(({ value }) => value));
  return (
    <ul class="lines">
      {lines.map(({ figure: name, label, value, colour }) => (
        <li key={name}>
          <a href={casesLink(period, name)}>
            <span>{label}</span>
            <span class="share">
              <span class={colour ?? "grey"} style={{ width: `${most && (100 * value) / most}%` }} />
            </span>
            <strong>{figure(value)}</strong>
          </a>
        </li>
      ))}
    </ul>
  );
}
