import picomatch from 'picomatch';
import type { SensorFile, SensorFiles } from '../../../core/devices/vendors/vendor.ts';
import { groupBy } from '../../../core/group-by.ts';
import type { SensorReading } from '../../../core/protocol/timing.ts';
import { type AskHost, askFiles } from '../host-tools.ts';
import { numberIn, readingOf } from './reading.ts';

const ZONES = '/sys/class/thermal/thermal_zone*';

/** Reads sysfs, if it shows just one GPU of that vendor. */
export async function readFiles(
  ask: AskHost,
  sensor: SensorFiles,
  { vendorId }: { vendorId: number },
): Promise<SensorReading | null> {
  const { folder, vendorFile, clockMhz = [], celsius = [], busyPercent = [], thermalZone } = sensor;
  const names = [...clockMhz, ...celsius, ...busyPercent].map(([file]) => file);
  const patterns = [...names, ...(vendorFile ? [vendorFile] : [])].map((it) => `${folder}/${it}`);
  const depth = folder.split('/').length;
  const folders = groupBy(await askFiles(ask, patterns), ([path]) => path.split('/')[depth - 1]);
  const valueIn = (files: [string, string][], name: string): string | undefined =>
    files.find(([path]) => picomatch.isMatch(path, `${folder}/${name}`))?.[1];
  const [files, another] = [...folders.values()].filter(
    (it) => !vendorFile || Number(valueIn(it, vendorFile)) === vendorId,
  );
  if (!files || another) return null;
  const read = (gauges: SensorFile[]): number | null =>
    gauges.map(([name, unit]) => numberIn(valueIn(files, name), unit)).find((it) => it !== null) ??
    null;
  return readingOf({
    clockMhz: read(clockMhz),
    celsius: read(celsius) ?? (thermalZone ? await hottestZone(ask, thermalZone) : null),
    busyPercent: read(busyPercent),
  });
}

async function hottestZone(ask: AskHost, type: RegExp): Promise<number | null> {
  const files = new Map(await askFiles(ask, [`${ZONES}/type`, `${ZONES}/temp`]));
  const temperatures = [...files]
    .filter(([path, value]) => path.endsWith('/type') && type.test(value))
    .flatMap(([path]) => numberIn(files.get(path.replace(/type$/, 'temp')), 1000) ?? []);
  return temperatures.length > 0 ? Math.max(...temperatures) : null;
}
