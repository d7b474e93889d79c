import type { SeriesReading } from '../../core/history/series-readings.ts';
import {
  EMPTY_SERIES,
  extendSeries,
  type SeriesShift,
  type StoredSeries,
} from '../../core/history/time-series.ts';
import { insertRows } from '../store/bulk.ts';
import type { Transaction } from '../store/database.ts';
import type { Point, Series } from '../store/generated/client.ts';

function seriesOf({ pointIds, values, steps }: Series): StoredSeries {
  return { pointIds, values, steps: steps as unknown as StoredSeries['steps'] };
}

/** Adds a point's readings to its track's series, and gives the changes that they bring to light. */
export async function recordSeries(
  tx: Transaction,
  { id, trackId }: Point,
  readings: SeriesReading[],
  pointOf: (id: number) => Point,
): Promise<SeriesShift[]> {
  const where = { trackId, name: { in: [...new Set(readings.map(({ name }) => name))] } };
  const keyOf = ({ quantity, name }: Pick<Series, 'quantity' | 'name'>): string =>
    `${quantity} ${name}`;
  const rows = new Map((await tx.series.findMany({ where })).map((row) => [keyOf(row), row]));
  const movements: SeriesShift[] = [];
  const updated = new Map<string, object>(rows);
  for (const reading of readings) {
    const { quantity, name } = reading;
    const row = rows.get(keyOf(reading));
    const { series, movement } = extendSeries(
      row ? seriesOf(row) : EMPTY_SERIES,
      id,
      reading,
      pointOf,
    );
    updated.set(keyOf(reading), { trackId, quantity, name, ...series });
    if (movement) movements.push(movement);
  }
  // Two statements, in place of an upsert for each of a night's hundreds of cases.
  await tx.series.deleteMany({ where });
  await insertRows(tx, 'Series', [...updated.values()]);
  return movements;
}
