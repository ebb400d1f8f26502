import type { AgentSettings } from "caseboard/client";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useCase } from "../case/context.ts";
import type { EditItem, Step } from "../case/items.ts";
import { count, dollars, figure, percent } from "../format.ts";
import { useLoad } from "../hooks/load.ts";
import { boardLink, type Focus } from "../route.ts";
import { Problem } from "../ui/loading.tsx";
import { Empty } from "../ui/parts.tsx";
import { Chart, type ChartProps, type Range } from "./chart.tsx";
import { EditDetail } from "./edit.tsx";
import { KINDS, promptTokens } from "./kinds.ts";
import { Moments } from "./moments.tsx";
import { costPlot, type Scene, unmanagedPlot, windowPlot } from "./plots.ts";
import { StepDetail } from "./step.tsx";
import { Totals } from "./totals.tsx";

/** A young case is drawn on this many steps, so that its first bars do not fill the chart. */
const MIN_STEPS_SHOWN = 12;
/** About half a mark's width, as a share of the chart's. */
const MARK_REACH = 0.008;

export function Board({ focus }: { focus: Focus | undefined }): VNode {
  const { log } = useCase();
  const agent = useLoad("agent", (client) => client.agent());
  const totals = useRef<HTMLDivElement>(null);
  // What was picked opens below the charts, so the page moves until they are at the top, and no further.
  useEffect(() => {
    const below = totals.current?.getBoundingClientRect().bottom ?? 0;
    if (focus && below > 0) scrollBy(0, below);
  }, [JSON.stringify(focus)]);
  const last = log.steps.at(-1);
  if (!last) return <Empty>The model has not been called yet. Each call will be a bar here.</Empty>;

  const edit = focus && "edit" in focus ? log.edits.find(({ seq }) => seq === focus.edit) : undefined;
  const wanted = focus && "step" in focus ? focus.step : edit?.step;
  const step = log.steps.find((each) => each.step === wanted) ?? last;
  return (
    <>
      <div ref={totals}>
        <Totals agent={agent.data} />
      </div>
      <Problem error={agent.error} retry={agent.reload} />
      <Charts agent={agent.data} step={step} last={last} />
      <div class="inspector">
        <Moments step={edit ? undefined : step.step} edit={edit} />
        {edit ? <EditDetail key={edit.seq} edit={edit} /> : <StepDetail key={step.step} step={step} />}
      </div>
    </>
  );
}

function triggersOf(agent: AgentSettings | undefined): Scene["triggers"] {
  const { clearTrigger, compactTrigger } = agent?.window ?? {};
  const named = { "Clearing trigger": clearTrigger, "Compaction trigger": compactTrigger };
  return Object.entries(named).flatMap(([name, tokens]) => (tokens ? { label: name, tokens } : []));
}

function Charts({ agent, step, last }: { agent: AgentSettings | undefined; step: Step; last: Step }): VNode {
  const { id, log } = useCase();
  const { steps, edits } = log;
  const [hovered, setHovered] = useState<number>();
  // Where the slider is while it moves. The request is fetched only where it comes to rest.
  const [slid, setSlid] = useState<number>();
  const [zoom, setZoom] = useState<Range>();
  const selectedStep = slid ?? step.step;
  const scene = useMemo(
    (): Scene => ({ steps, edits, triggers: triggersOf(agent), selectedStep }),
    [steps.length, edits.length, agent, selectedStep],
  );
  const show = (focus: Focus): void => location.replace(boardLink(id, focus));

  const range = zoom ?? [1, Math.max(last.step, MIN_STEPS_SHOWN)];
  const shared: Omit<ChartProps, "plot" | "label"> = {
    scene,
    range,
    onHover: setHovered,
    onZoom: setZoom,
    onPick(at, isAbove) {
      // In a long case, several clearings can lie under one compaction's mark.
      const reach = (range[1] - range[0]) * MARK_REACH;
      const distance = (edit: EditItem): number =>
        Math.abs(edit.step - 0.5 - at) - (edit.epoch.compaction ? reach : 0);
      const [nearest] = isAbove ? edits.toSorted((a, b) => distance(a) - distance(b)) : [];
      show(nearest ? { edit: nearest.seq } : { step: Math.min(last.step, Math.max(1, Math.round(at))) });
    },
  };
  const read = steps.find((each) => each.step === (hovered ?? selectedStep)) ?? step;
  return (
    <section class="card charts">
      <div class="plots">
        <div class="row">
          <h2 class="grow">Tokens in the window at each step</h2>
          <span class="hint">▼ clearing</span>
          <span class="hint">
            <span class="compaction-mark">◆</span> compaction
          </span>
          {zoom && (
            <button type="button" class="quiet" onClick={() => setZoom(undefined)}>
              Show all steps
            </button>
          )}
        </div>
        <Chart
          {...shared}
          plot={windowPlot}
          label={`Window size over ${count(steps.length, "step")}, stacked by kind`}
        />
        <h3>The same steps, against an estimate with nothing offloaded, cleared or compacted</h3>
        <Chart {...shared} plot={unmanagedPlot} label="The window against the unmanaged estimate" />
        <h3>Cost of each step</h3>
        <Chart {...shared} plot={costPlot} label="The cost of each step" />
      </div>
      <div class="legend">
        <label>
          Step {figure(read.step)} of {figure(last.step)}
          <input
            type="range"
            aria-label="Step"
            min={1}
            max={last.step}
            value={selectedStep}
            onInput={(event) => setSlid(event.currentTarget.valueAsNumber)}
            onChange={(event) => {
              show({ step: event.currentTarget.valueAsNumber });
              addEventListener("hashchange", () => setSlid(undefined), { once: true });
            }}
          />
        </label>
        <dl>
          {KINDS.toReversed().map(({ kind, label }) => (
            <Reading key={kind} swatch={kind} label={label} value={figure(read.byKind[kind] ?? 0)} />
          ))}
        </dl>
        <dl>
          <Reading swatch="sent" label="Sent" value={figure(read.windowTokens)} />
          <Reading swatch="unmanaged" label="Unmanaged (estimate)" value={figure(read.unmanagedTokens)} />
        </dl>
        <dl>
          <Reading label="From the cache" value={percent(read.usage.cacheReadTokens, promptTokens(read))} />
          <Reading label="Cost" value={dollars(read.usage.dollars)} />
        </dl>
        <dl class="muted">
          {scene.triggers.map(({ label, tokens }) => (
            <Reading key={label} label={label} value={figure(tokens)} />
          ))}
        </dl>
        <p class="hint">Click a bar or a mark to open it. Drag across the chart to zoom.</p>
      </div>
    </section>
  );
}

function Reading({ swatch, label, value }: { swatch?: string; label: string; value: string }): VNode {
  return (
    <div>
      <dt>
        {swatch && <span class={`swatch ${swatch}`} />}
        {label}
      </dt>
      <dd>{value}</dd>
    </div>
  );
}
