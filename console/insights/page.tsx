import type { Stats } from "caseboard/client";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { count, dollars, figure, percent } from "../format.ts";
import { useLoad } from "../hooks/load.ts";
import { linkTo, type Route } from "../route.ts";
import { Form } from "../ui/controls.tsx";
import { Await } from "../ui/loading.tsx";
import { Empty, Fold, Title } from "../ui/parts.tsx";
import { CasesBehind } from "./cases.tsx";
import { Gaps } from "./gaps.tsx";
import { PanelCard } from "./panel.tsx";
import { PANELS } from "./panels.ts";
import {
  casesLink,
  daysLater,
  daysOf,
  lastDays,
  type Period,
  periodOf,
  periodWords,
  USUAL_DAYS,
} from "./period.ts";
import { Suggestions } from "./suggestions.tsx";
import { DayTable } from "./table.tsx";

const PRESETS = { Today: 1, "7 days": 7, "30 days": USUAL_DAYS, "90 days": 90, "A year": 365 };
/** These numbers move slowly. Each read also has more old cases counted, so it comes sooner while there are any. */
const REFRESH_MS = 60_000;
const COUNTING_REFRESH_MS = 5_000;
/** What can be done about it comes straight after what became of the cases, and why. */
const LEADING_PANELS = 2;

export function InsightsPage({ query }: { query: Route["query"] }): VNode {
  const period = periodOf(query);
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const asked = { since: period.from, until: daysLater(period.to, 1), timeZone };
  const stats = useLoad(`stats ${JSON.stringify(asked)}`, (client) => client.stats(asked), {
    remember: true,
  });
  const refreshMs = stats.data?.uncounted ? COUNTING_REFRESH_MS : REFRESH_MS;
  useEffect(() => {
    const timer = setInterval(() => document.hidden || stats.reload(), refreshMs);
    return () => clearInterval(timer);
  }, [refreshMs]);
  const { figure: name, gap } = query;
  // A list is read as it opens, so its number is too, or the two would be from different moments.
  useEffect(() => void (name && stats.reload()), [name]);
  useLayoutEffect(() => void scrollTo({ top: 0, behavior: "instant" }), [name, gap, period.from, period.to]);

  if (name || gap) {
    return (
      <div key="cases" class="stack loose">
        <a href={linkTo("insights", { ...period })}>← Insights</a>
        <Caveats stats={stats.data} />
        <CasesBehind period={period} figure={name} gap={gap} stats={stats.data} />
      </div>
    );
  }
  return (
    <div key="numbers" class="stack loose">
      <div class="row">
        <div class="grow">
          <Title>Insights</Title>
        </div>
        <Dates key={periodWords(period)} period={period} />
      </div>
      <nav class="tabs views" aria-label="Periods">
        {Object.entries(PRESETS).map(([label, days]) => {
          const { from, to } = lastDays(days);
          const isShown = from === period.from && to === period.to;
          return (
            <a
              key={label}
              href={linkTo("insights", { from, to })}
              aria-current={isShown ? "page" : undefined}
            >
              {label}
            </a>
          );
        })}
      </nav>
      <Caveats stats={stats.data} />
      <Await loaded={stats}>
        {(data) =>
          data.cases > 0 ? (
            <Numbers stats={data} period={period} />
          ) : (
            !data.uncounted && <Empty>No case opened in these days.</Empty>
          )
        }
      </Await>
    </div>
  );
}

function Dates({ period }: { period: Period }): VNode {
  const [typed, setTyped] = useState(period);
  const day = (name: keyof Period, label: string): VNode => (
    <label class="choice">
      {label}
      <input
        type="date"
        required
        min="2000-01-01"
        max="2999-12-30"
        value={typed[name]}
        onInput={(event) => setTyped({ ...typed, [name]: event.currentTarget.value })}
      />
    </label>
  );
  return (
    <Form
      class="row dates"
      label="Choose the days"
      onSubmit={() => location.assign(linkTo("insights", { ...typed }))}
    >
      {day("from", "Opened from")}
      {day("to", "to")}
      <button type="submit">Show</button>
    </Form>
  );
}

/** Says why the numbers, or the lists behind them, are not whole. */
function Caveats({ stats }: { stats: Stats | undefined }): VNode {
  const { uncounted = 0, erased = 0 } = stats ?? {};
  return (
    <>
      {uncounted > 0 && (
        <p class="notice warn" role="status">
          These numbers still lack {count(uncounted, "case")} from before the upgrade. Counting is under way.
        </p>
      )}
      {erased > 0 && (
        <p class="notice info">
          The numbers include {count(erased, "case")} that retention has since erased, which the lists cannot
          show.
        </p>
      )}
    </>
  );
}

function Numbers({ stats, period }: { stats: Stats; period: Period }): VNode {
  const { cases, resolvedByAgent, answeredByAgent, everNeededPerson, handedOff } = stats;
  const stillOpen = answeredByAgent
    ? `, and ${figure(answeredByAgent)} more are answered and still open`
    : "";
  const tiles = [
    ["Cases", figure(cases), "cases", periodWords(period)],
    [
      "Resolved by the agent alone",
      percent(resolvedByAgent, cases),
      "resolvedByAgent",
      count(resolvedByAgent, "case") + stillOpen,
    ],
    [
      "Needed a person",
      percent(everNeededPerson, cases),
      "everNeededPerson",
      `${count(everNeededPerson, "case")}, of which ${figure(handedOff)} had a handoff`,
    ],
    ["Cost", dollars(stats.dollars), "cases", `${dollars(stats.dollarsPerCase ?? 0)} for each case`],
  ];
  const days = daysOf(period, stats);
  const panels = PANELS.map((panel) => (
    <PanelCard key={panel.title} panel={panel} totals={stats} days={days} period={period} />
  ));
  return (
    <>
      <dl class="totals">
        {tiles.map(([label, value, name, detail]) => (
          <div key={label} class="card">
            <dt class="muted">{label}</dt>
            <dd class="total">
              <a href={casesLink(period, name)}>{value}</a>
            </dd>
            <dd class="hint">{detail}</dd>
          </div>
        ))}
      </dl>
      <div class="panels">
        {panels.slice(0, LEADING_PANELS)}
        <Gaps period={period} />
        <Suggestions />
        {panels.slice(LEADING_PANELS)}
      </div>
      <Fold summary="The same by day, as a table">
        <DayTable stats={stats} />
      </Fold>
      <p class="hint">
        Whatever happens to a case counts on the day that it opened, so recent days are still changing. Days
        are in the time zone {stats.timeZone}.
      </p>
    </>
  );
}
