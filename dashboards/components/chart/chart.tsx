import { type ReactNode, useEffect, useRef, useState } from 'react';
import Plot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { useTheme } from '../theme.tsx';
import './chart.css';
import { type Palette, paletteOf } from './palette.ts';

export interface ChartDefinition {
  data: Plot.AlignedData;
  options: Omit<Plot.Options, 'width' | 'height'>;
}

interface ChartProps {
  /** What it shows, for those who can't see it. The same figures are in a table or CSV. */
  label: string;
  height: number;
  /** The chart is drawn again whenever this is another function. */
  draw: (palette: Palette) => ChartDefinition;
  /** Words for the point under the cursor, or for none. */
  caption: (point: number | null) => ReactNode;
}

export function Chart({ label, height, draw, caption }: ChartProps): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const [point, setPoint] = useState<number | null>(null);
  const theme = useTheme();

  // biome-ignore lint/correctness/useExhaustiveDependencies: the palette is that of the theme.
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const { data, options } = draw(paletteOf(element));
    const size = (): { width: number; height: number } => ({ width: element.clientWidth, height });
    const setCursor = [({ cursor }: Plot) => setPoint(cursor.idx ?? null)];
    const plot = new Plot(
      {
        ...options,
        ...size(),
        legend: { show: false },
        cursor: { y: false, drag: { x: false, y: false } },
        hooks: { ...options.hooks, setCursor },
      },
      data,
      element,
    );
    const observer = new ResizeObserver(() => plot.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [draw, height, theme]);

  return (
    <figure className="chart">
      <div ref={holder} role="img" aria-label={label} style={{ height }} />
      <figcaption className="muted small">{caption(point)}</figcaption>
    </figure>
  );
}
