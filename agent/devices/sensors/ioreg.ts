import type { SensorReading } from '../../../core/protocol/timing.ts';
import type { AskHost } from '../host-tools.ts';
import { numberIn, readingOf } from './reading.ts';

/** macOS' statistics of its GPU, if it has just one. */
export async function readIoreg(ask: AskHost): Promise<SensorReading | null> {
  const lines = await ask('ioreg', ['-r', '-d', '1', '-w', '0', '-c', 'IOAccelerator']);
  const [statistics, another] = lines.filter((line) => line.includes('"PerformanceStatistics"'));
  if (!statistics || another) return null;
  const field = (key: string): number | null => numberIn(statistics.split(`"${key}"=`)[1]);
  return readingOf({
    clockMhz: field('Core Clock(MHz)'),
    celsius: field('Temperature(C)'),
    busyPercent: field('Device Utilization %'),
  });
}
