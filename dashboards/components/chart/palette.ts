import type Plot from 'uplot';

const TOKENS = ['text', 'muted', 'line', 'edge', 'surface', 'accent', 'good', 'bad'] as const;

export type Palette = Record<(typeof TOKENS)[number] | 'fontFamily', string>;

/** A canvas knows no variables, so each token is tried on an element and read back. */
export function paletteOf(element: HTMLElement): Palette {
  const colours = TOKENS.map((token) => {
    element.style.color = `var(--${token})`;
    return [token, getComputedStyle(element).color];
  });
  element.style.color = '';
  return { ...Object.fromEntries(colours), fontFamily: getComputedStyle(element).fontFamily };
}

export function axisStyle({ muted, line, fontFamily }: Palette): Plot.Axis {
  return {
    stroke: muted,
    font: `11px ${fontFamily}`,
    grid: { stroke: line, width: 1 },
    ticks: { show: false },
  };
}
