import type { ReactNode } from 'react';
import { describeWrongElements } from '../../../core/harness/wrong-elements.ts';
import type { WrongElements } from '../../../core/protocol/replay.ts';
import { grouped } from '../../../core/text-format.ts';
import { Paragraph } from '../report.tsx';
import './wrong-elements.css';

/** Where one failure went wrong, in words and as a picture. */
export function WhereWrong({ wrong }: { wrong: WrongElements }): ReactNode {
  return (
    <>
      <Paragraph text={describeWrongElements(wrong)} />
      <Picture wrong={wrong} />
    </>
  );
}

function Picture({ wrong: { picture, shape } }: { wrong: WrongElements }): ReactNode {
  const [columns = 1, ...outer] = shape;
  const rows = outer.reduce((product, length) => product * length);
  const cells = picture.flatMap((digits, y) =>
    [...digits].flatMap((digit, x) => (digit === '0' ? [] : { x, y, ninths: Number(digit) })),
  );
  return (
    <figure className="wrong-elements">
      <svg
        role="img"
        aria-label="Where the result is wrong"
        viewBox={`0 0 ${picture[0]?.length ?? 1} ${picture.length}`}
        preserveAspectRatio="none"
        shapeRendering="crispEdges"
      >
        {cells.map(({ x, y, ninths }) => (
          // One wrong element among thousands must still show.
          <rect key={`${x} ${y}`} x={x} y={y} width={1} height={1} opacity={(ninths + 3) / 12} />
        ))}
      </svg>
      <figcaption>
        {grouped(columns)} columns across and {grouped(rows)} rows down. A stronger colour means
        more wrong elements.
      </figcaption>
    </figure>
  );
}
