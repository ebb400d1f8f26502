import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { useListener } from "../hooks/listener.ts";
import type { Plot, Scene } from "./plots.ts";

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

export type Range = [first: number, last: number];

export interface ChartProps {
  plot: Plot;
  label: string;
  scene: Scene;
  range: Range;
  onHover(step: number | undefined): void;
  /** `at` is on the axis of steps, and not rounded. `isAbove` is a click among the marks over the plot. */
  onPick(at: number, isAbove: boolean): void;
  onZoom(range: Range): void;
}

/** A uPlot, kept in step with its props. The canvas is for the pointer: the board has the same for a keyboard. */
export function Chart(props: ChartProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;
  const isDark = useListener(darkScheme, "change", () => darkScheme.matches);

  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    const { plot, scene } = latest.current;
    const options = plot.options(() => latest.current.scene);
    const made = new uPlot(
      {
        ...options,
        width: element.clientWidth,
        legend: { show: false },
        cursor: {
          y: false,
          points: { show: false },
          drag: { setScale: false, dist: 8 },
          bind: { dblclick: () => null },
        },
        hooks: {
          ...options.hooks,
          setCursor: [
            ({ cursor: { idx }, data }) => latest.current.onHover(idx == null ? undefined : data[0][idx]),
          ],
          setSelect: [zoom],
        },
      },
      plot.data(scene),
      element,
    );
    function zoom({ select: { left, width } }: uPlot): void {
      if (width === 0) return;
      latest.current.onZoom([
        Math.round(made.posToVal(left, "x")),
        Math.round(made.posToVal(left + width, "x")),
      ]);
      made.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    }
    made.root.addEventListener("click", ({ clientX, clientY }) => {
      const { left, top } = made.over.getBoundingClientRect();
      latest.current.onPick(made.posToVal(clientX - left, "x"), clientY < top);
    });
    const resizing = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: options.height }),
    );
    resizing.observe(element);
    chart.current = made;
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, []);

  const { plot, scene, range, label } = props;
  useLayoutEffect(() => {
    chart.current?.setData(plot.data(scene), false);
    chart.current?.setScale("x", { min: range[0] - 0.5, max: range[1] + 0.5 });
  }, [scene, ...range, isDark]);

  return <div ref={frame} class="chart" role="img" aria-label={label} />;
}
