import type { SensorReading } from '../../../core/protocol/timing.ts';
import type { AskHost } from '../host-tools.ts';
import { cardOf, type GpuIdentity, numberIn } from './reading.ts';

const FIELDS = [
  ...['clocks.sm', 'temperature.gpu', 'utilization.gpu'],
  ...['hw', 'sw'].map((kind) => `clocks_throttle_reasons.${kind}_thermal_slowdown`),
];

async function query(ask: AskHost, what: string): Promise<string[][]> {
  const lines = await ask('nvidia-smi', [what, '--format=csv,noheader,nounits']);
  return lines.map((line) => line.split(', '));
}

/** The values of these fields of `nvidia-smi` for one GPU. */
export async function queryNvidiaCard(
  ask: AskHost,
  gpu: GpuIdentity,
  fields: string[],
): Promise<{ uuid: string; values: string[] } | undefined> {
  const rows = await query(ask, `--query-gpu=uuid,name,${fields}`);
  return cardOf(
    gpu,
    rows.map(([uuid = '', name = '', ...values]) => ({ uuid, name, values })),
  );
}

export async function readNvidiaSmi(ask: AskHost, gpu: GpuIdentity): Promise<SensorReading | null> {
  const card = await queryNvidiaCard(ask, gpu, FIELDS);
  if (!card) return null;
  const [clock, temperature, busy, ...slowdowns] = card.values;
  const programs = await query(ask, '--query-compute-apps=gpu_uuid,process_name');
  return {
    clockMhz: numberIn(clock),
    celsius: numberIn(temperature),
    busyPercent: numberIn(busy),
    throttled: slowdowns.includes('Active'),
    // A report may be public, and a path can hold a person's name.
    users: programs.flatMap(([uuid, path = '']) =>
      uuid === card.uuid ? path.replace(/.*[/\\]/, '') : [],
    ),
  };
}
