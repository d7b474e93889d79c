import { asTwin } from '../devices/classes.ts';
import type { Environment } from '../protocol/build-and-environment.ts';
import type { JobResult } from '../protocol/result.ts';
import { count } from '../text-format.ts';
import { literal, type Phrase, strong, words } from './document.ts';

type Named = Pick<JobResult, 'device' | 'twin'>;

const MAX_LISTED = 8;

const SOFTWARE_CAVEAT = 'This is a software device, not a GPU.';
const COMPILE_ONLY_CAVEAT = "No shader ran, and the compiler is Mesa's, not the vendor's own.";

/** Such as `NVIDIA H100 as twin mtt-x300`, or empty if no device was found. */
export function deviceLabel({ device, twin }: Named): string {
  if (!device) return '';
  const name = `${device.name}${device.software ? ' (software)' : ''}`;
  if (!twin) return name;
  return `${asTwin(name, twin.name)}${twin.noCompiler ? ' (no compiler)' : ''}`;
}

export function deviceLine(result: Named & Pick<JobResult, 'environments'>): Phrase[] {
  const { device, twin, environments } = result;
  const environment: Environment = environments.head ?? {};
  const name = device?.name ?? environment['gpu.name'];
  if (name === undefined) return [];
  const driver = [environment['driver.name'], environment['driver.version']]
    .filter(Boolean)
    .join(' ');
  const software = device?.software ?? environment['gpu.type'] === 'cpu';
  const caveat = (device?.compileOnly && COMPILE_ONLY_CAVEAT) || (software && SOFTWARE_CAVEAT);
  return [
    ...words('Device: '),
    literal(name),
    ...(twin ? [...words(' as twin '), literal(twin.name)] : []),
    ...(driver ? [...words(', driver '), literal(driver)] : []),
    ...words(caveat ? '. ' : '.'),
    ...(caveat ? [strong(caveat, 'doubtful')] : []),
  ];
}

export function twinLine({ twin }: Named): Phrase[] {
  if (!twin) return [];
  const { notImitated } = twin;
  const rest = notImitated.length - MAX_LISTED;
  const items = [
    ...notImitated.slice(0, MAX_LISTED),
    ...(rest > 0 ? [`and ${count(rest, 'more value')}, all in the JSON report`] : []),
  ];
  return [
    strong('This is a twin.', 'doubtful'),
    ...words(' '),
    literal(twin.name),
    ...words(" has that GPU's limits, and not its driver, rounding or speed."),
    ...words(twin.noCompiler ? ' It has no compiler: its cases were only traced.' : ''),
    ...words(items.length > 0 ? ` Not imitated: ${items.join('; ')}.` : ''),
  ];
}
