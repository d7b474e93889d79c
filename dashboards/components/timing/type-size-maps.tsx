import { type ReactNode, useMemo } from 'react';
import type { Timing } from '../../../core/protocol/timing.ts';
import { printable } from '../../../core/reports/document.ts';
import { shortCell, wordFor } from '../../../core/reports/timing/cells.ts';
import { change } from '../../../core/reports/timing/number-format.ts';
import { mapsOf } from '../../../core/reports/timing/type-size-map.ts';
import { useParameters } from '../../state/url-parameters.ts';
import { ChoiceFilter } from '../filters.tsx';
import { CaseLink } from '../links.tsx';
import { Report } from '../report.tsx';
import { Scroller } from '../scroller.tsx';
import './type-size-maps.css';

const TONES = { slower: 'bad', faster: 'good', same: undefined, inconclusive: undefined };

interface TypeSizeMapsProps {
  repository: string;
  timings: Timing[];
}

/** One op's changes by type and size: the op in the address, or else the one that changed most. */
export function TypeSizeMaps({ repository, timings }: TypeSizeMapsProps): ReactNode {
  const { map: named } = useParameters();
  const maps = useMemo(() => mapsOf(timings), [timings]);
  const map = maps.find(({ op }) => op === named) ?? maps[0];
  if (!map) return null;
  const choices = maps.map(({ op }): [string, string] => [op, printable(op)]).sort();
  return (
    <div className="type-size-map stack tight">
      <ChoiceFilter name="map" label="Type against size" value={map.op} choices={choices} />
      <Scroller label={`${printable(map.op)} by type and size`}>
        <table>
          <thead>
            <tr>
              <th scope="col">Type</th>
              {map.sizes.map((size) => (
                <th key={size} scope="col">
                  {size}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {map.rows.map(({ type, cells }) => (
              <tr key={type}>
                <th scope="row">{printable(type) || 'any'}</th>
                {map.sizes.map((size, column) => (
                  <Cell key={size} repository={repository} timings={cells[column] ?? []} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      <p className="muted small">
        A cell shows its weightiest case: = is no change, and ? is not confirmed.
      </p>
    </div>
  );
}

function Cell({ repository, timings }: TypeSizeMapsProps): ReactNode {
  const [weightiest] = timings;
  if (!weightiest) return <td />;
  const lines = timings.map((it) => `${change(it.ratio ?? 1)} ${wordFor(it)}: ${it.name}`);
  return (
    <td data-tone={TONES[weightiest.result]} title={printable(lines.join('\n'))}>
      <CaseLink repository={repository} name={weightiest.name}>
        <Report nodes={shortCell(weightiest)} />
      </CaseLink>
    </td>
  );
}
