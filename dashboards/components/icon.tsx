import type { ReactNode } from 'react';
import './icon.css';

/** Strokes on a 16 by 16 grid. No two states share a shape, so none rests on its colour. */
const PATHS = {
  check: 'M3 8.5l3.2 3.2L13 4.8',
  cross: 'M4 4l8 8M12 4l-8 8',
  question: 'M5.3 5.6a2.7 2.7 0 1 1 4.2 2.3C8.6 8.5 8 9 8 10M8 13v.1',
  warning: 'M8 2.2l6.2 11H1.8zM8 6.8V9M8 11.2v.1',
  clock: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3.2l2 1.3',
  spinner: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  dash: 'M4.5 8h7',
  dot: 'M8 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1z',
  ban: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM3.8 12.2l8.4-8.4',
  half: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM8 2.5v11M6.3 3v10M4.7 4v8',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  wave: 'M2 9c1.5-4 3.5-4 6-1s4.5 3 6-1',
  up: 'M8 13V3.5M4 7l4-4 4 4',
  down: 'M8 3v9.5M4 9l4 4 4-4',
  plus: 'M8 3.5v9M3.5 8h9',
  equal: 'M4 6h8M4 10h8',
  eye: 'M1.5 8C3 5 5.2 3.5 8 3.5S13 5 14.5 8C13 11 10.8 12.5 8 12.5S3 11 1.5 8zM8 7a1 1 0 1 0 0 2 1 1 0 0 0 0-2z',
  download: 'M8 2.5V10M5 7.2l3 3 3-3M3 13.2h10',
  copy: 'M5.5 5.5h8v8h-8zM2.5 10.5v-8h8',
  repeat: 'M13 8a5 5 0 1 1-1.7-3.7L13 6M13 2.5V6H9.5',
  sun: 'M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  moon: 'M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
