import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { useStore } from "../state/store.ts";
import { repaints } from "../state/theme.ts";
import { type ChartProps, HEIGHT, optionsFor } from "./chart-options.ts";
import { NONE } from "./format.ts";

export function Chart(props: ChartProps): VNode {
  const { summary, xs, series, format, formatX } = props;
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [pointed, setPointed] = useState<number | undefined>(undefined);
  const data: uPlot.AlignedData = [xs, ...series.map(({ values }) => values)];
  const repaint = useStore(repaints);
  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    const hooks = { setCursor: [({ cursor }: uPlot) => setPointed(cursor.idx ?? undefined)] };
    const made = new uPlot({ ...optionsFor(element, props), hooks }, data, element);
    const resizing = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    plot.current = made;
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, [repaint]);
  useLayoutEffect(() => plot.current?.setData(data), [JSON.stringify(data)]);
  const x = pointed === undefined ? undefined : xs[pointed];
  const reading = (value: number | null | undefined): string => (typeof value === "number" ? format(value) : NONE);
  return (
    <figure class="chart">
      <figcaption>
        {series.map(({ name, tone, values }) => (
          <span key={name}>
            <i class={`key ${tone}`} /> {name} {pointed !== undefined && <b>{reading(values[pointed])}</b>}
          </span>
        ))}
        <span class="when">{x !== undefined && formatX(x)}</span>
      </figcaption>
      <div ref={frame} role="img" aria-label={summary} />
    </figure>
  );
}
