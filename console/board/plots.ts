// The three plots of the board, as uPlot options. What they draw is read from `scene()` at each redraw.
import uPlot from "uplot";
import type { EditItem, Step } from "../case/items.ts";
import { figure, short } from "../format.ts";
import { KINDS } from "./kinds.ts";

const AXIS_PX = 56;
/** Room above the plot for the marks of clearings and compactions. */
const MARKS_PX = 20;
/** A trigger above this many times the largest window would flatten the bars, so it gets no line. */
const MAX_HEADROOM = 1.6;
/** Below this width, bars would shimmer, so they are drawn as areas. */
const MIN_BAR_PX = 4;
const THINNEST_BANDS_PER_PLOT = 140;
/** The room that a clearing or compaction needs, on average, to get a line, and a clearing to get its mark. */
const LINE_ROOM_PX = 60;
const MARK_ROOM_PX = 10;
const FONT = "Inter, system-ui, sans-serif";

export interface Scene {
  steps: Step[];
  edits: EditItem[];
  triggers: { label: string; tokens: number }[];
  selectedStep: number;
}

export interface Plot {
  options(scene: () => Scene): Omit<uPlot.Options, "width">;
  data(scene: Scene): uPlot.AlignedData;
}

/** A function, so that each redraw takes the colour of the scheme then in use. */
function colour(name: string): () => string {
  return () => getComputedStyle(document.body).getPropertyValue(`--${name}`);
}
const bars = uPlot.paths.bars?.({ size: [0.78, 40] });
const area = uPlot.paths.linear?.();

const barsOrArea: uPlot.Series.PathBuilder = (plot, series, first, last) =>
  (plot.bbox.width / uPlot.pxRatio / (last - first + 1) < MIN_BAR_PX ? area : bars)?.(
    plot,
    series,
    first,
    last,
  ) ?? null;

function filled(name: string): uPlot.Series {
  return { fill: colour(name), width: 0, paths: barsOrArea, points: { show: false } };
}

function axis(label: (value: number) => string): uPlot.Axis {
  return {
    stroke: colour("muted"),
    font: `12px ${FONT}`,
    ticks: { show: false },
    grid: { stroke: colour("grid"), width: 1 },
    values: (_, ticks) => ticks.map(label),
  };
}

function stepAxis(): uPlot.Axis {
  const incrs = [1, 10, 100, 1_000, 10_000].flatMap((power) => [power, 2 * power, 5 * power]);
  return { ...axis(figure), grid: { show: false }, incrs, size: 26 };
}

export const windowPlot: Plot = {
  // Stacked by painting running totals, the tallest first.
  data(scene) {
    const { steps } = scene;
    // A rule is a few dozen tokens, and would otherwise be too thin to see.
    const thinnest = ceiling(scene) / THINNEST_BANDS_PER_PLOT;
    const topOf = ({ byKind, windowTokens }: Step, index: number): number => {
      const bands = KINDS.slice(0, index + 1).map(({ kind }) => byKind[kind] ?? 0);
      const own = bands.pop() ?? 0;
      return Math.min(
        windowTokens,
        bands.reduce((sum, tokens) => sum + tokens, own && Math.max(own, thinnest)),
      );
    };
    return [
      steps.map(({ step }) => step),
      ...KINDS.map((_, index) => steps.map((step) => topOf(step, index))).reverse(),
    ];
  },
  options: (scene) => ({
    height: 260,
    padding: [MARKS_PX, 18, 0, 0],
    series: [{}, ...KINDS.map(({ kind }) => filled(kind)).reverse()],
    axes: [stepAxis(), { ...axis(short), size: AXIS_PX }],
    scales: { x: { time: false }, y: { range: () => [0, ceiling(scene())] } },
    hooks: {
      drawAxes: [(plot) => drawSelection(plot, scene())],
      draw: [(plot) => drawTriggers(plot, scene()), (plot) => drawEdits(plot, scene())],
    },
  }),
};

/** A low plot under the window's, on a scale of its own. */
function strip(height: number, series: uPlot.Series[], label: (value: number) => string): Plot["options"] {
  return (scene) => ({
    height,
    padding: [8, 18, 8, 0],
    series: [{}, ...series],
    axes: [{ show: false }, { ...axis(label), size: AXIS_PX, space: 18 }],
    scales: { x: { time: false }, y: { range: (_plot, _min, max) => [0, max || 1] } },
    hooks: { drawAxes: [(plot) => drawSelection(plot, scene())] },
  });
}

export const unmanagedPlot: Plot = {
  data: ({ steps }) => [
    steps.map(({ step }) => step),
    steps.map(({ unmanagedTokens }) => unmanagedTokens),
    steps.map(({ windowTokens }) => windowTokens),
  ],
  options: strip(96, [filled("unmanaged"), filled("sent")], short),
};

export const costPlot: Plot = {
  data: ({ steps }) => [steps.map(({ step }) => step), steps.map(({ usage }) => usage.dollars)],
  options: strip(60, [filled("cost")], (value) => `$${Number(value.toPrecision(2))}`),
};

function ceiling({ steps, triggers }: Scene): number {
  const peak = steps.reduce((most, step) => Math.max(most, step.windowTokens), 1);
  const near = triggers.map(({ tokens }) => tokens).filter((tokens) => tokens <= MAX_HEADROOM * peak);
  return 1.1 * Math.max(peak, ...near);
}

function drawSelection(plot: uPlot, { selectedStep }: Scene): void {
  const { ctx, bbox } = plot;
  const [left, right] = [-0.5, 0.5].map((side) => plot.valToPos(selectedStep + side, "x", true)) as [
    number,
    number,
  ];
  if (right < bbox.left || left > bbox.left + bbox.width) return;
  ctx.save();
  ctx.fillStyle = colour("selection")();
  ctx.fillRect(left, bbox.top, Math.max(right - left, 2 * uPlot.pxRatio), bbox.height);
  ctx.restore();
}

function drawTriggers(plot: uPlot, { triggers }: Scene): void {
  const { ctx, bbox } = plot;
  const px = uPlot.pxRatio;
  ctx.save();
  Object.assign(ctx, {
    font: `${12 * px}px ${FONT}`,
    textAlign: "left",
    textBaseline: "bottom",
    lineJoin: "round",
  });
  for (const { label, tokens } of triggers) {
    const y = Math.round(plot.valToPos(tokens, "y", true));
    if (y < bbox.top) continue;
    ctx.fillStyle = colour("trigger")();
    ctx.fillRect(bbox.left, y, bbox.width, px);
    // An outline, so that the words can be read over bars.
    Object.assign(ctx, { strokeStyle: colour("surface")(), lineWidth: 4 * px });
    ctx.setLineDash([]);
    ctx.strokeText(label, bbox.left + 4 * px, y - 3 * px);
    ctx.fillText(label, bbox.left + 4 * px, y - 3 * px);
  }
  ctx.restore();
}

function drawEdits(plot: uPlot, { edits }: Scene): void {
  const { ctx, bbox } = plot;
  const px = uPlot.pxRatio;
  const inView = edits
    .map(({ step, epoch }) => ({ x: Math.round(plot.valToPos(step - 0.5, "x", true)), epoch }))
    .filter(({ x }) => x >= bbox.left && x <= bbox.left + bbox.width + px);
  const roomPx = bbox.width / px / inView.length;
  ctx.save();
  Object.assign(ctx, { font: `${12 * px}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  for (const { x, epoch } of inView) {
    if (!epoch.compaction && roomPx < MARK_ROOM_PX) continue;
    ctx.fillStyle = colour(epoch.compaction ? "brief" : "muted")();
    if (roomPx >= LINE_ROOM_PX) ctx.fillRect(x, bbox.top, px, bbox.height);
    ctx.fillText(epoch.compaction ? "◆" : "▼", x + px / 2, bbox.top - 8 * px);
  }
  ctx.restore();
}
