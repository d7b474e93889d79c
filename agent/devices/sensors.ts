import { groupBy } from '../../core/groups.ts';
import type { Reading } from '../../core/suites/timing/evidence.ts';
import type { Transport } from '../transports/transport.ts';

export interface Gpu {
  name: string;
  /** The probe's `id`, which begins with the GPU's UUID. It tells two cards of one model apart. */
  id?: string;
}

type Ask = (file: string, args: string[]) => Promise<string[]>;

/** A tool that asks a sick driver can wait forever. */
const PATIENCE_MS = 10_000;

/** What the platform tells of a GPU, or null when it tells nothing or can't say which one is meant. */
export async function readSensors(
  transport: Transport,
  gpu: Gpu,
  signal: AbortSignal,
): Promise<Reading | null> {
  const ask: Ask = async (file, args) => {
    const lines: string[] = [];
    await transport
      .run({
        file,
        args,
        env: {},
        onLine: (line, stream) => void (stream === 'stdout' && lines.push(line)),
        signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]),
      })
      // Most hosts lack the tool.
      .catch(() => null);
    return lines;
  };
  if (/NVIDIA|GeForce|Quadro|Tesla|RTX/i.test(gpu.name)) return readNvidia(ask, gpu);
  const vendor = DRM_VENDORS.find(([name]) => name.test(gpu.name))?.[1];
  return vendor ? drmReading(await ask('sh', ['-c', PRINT_DRM]), vendor) : null;
}

/** Null for `[N/A]` and the like. */
function numberIn(text: string | undefined, unit = 1): number | null {
  const number = Number.parseFloat(text ?? '');
  return Number.isFinite(number) ? Math.round(number / unit) : null;
}

const NVIDIA_FIELDS = [
  ...['uuid', 'name', 'clocks.sm', 'temperature.gpu', 'utilization.gpu'],
  ...['hw', 'sw'].map((kind) => `clocks_throttle_reasons.${kind}_thermal_slowdown`),
];

async function readNvidia(ask: Ask, { name, id }: Gpu): Promise<Reading | null> {
  const query = async (what: string): Promise<string[][]> => {
    const lines = await ask('nvidia-smi', [what, '--format=csv,noheader,nounits']);
    return lines.map((line) => line.split(', '));
  };
  const all = await query(`--query-gpu=${NVIDIA_FIELDS}`);
  const named = all.filter((row) => row[1] === name);
  const row =
    all.find(([uuid = '']) => uuid && id?.startsWith(uuid.replace(/^GPU|-/g, ''))) ??
    (named.length === 1 ? named[0] : undefined);
  if (!row) return null;
  const [uuid, , clock, temperature, busy, ...slowdowns] = row;
  const programs = await query('--query-compute-apps=gpu_uuid,process_name');
  return {
    clockMhz: numberIn(clock),
    celsius: numberIn(temperature),
    busyPercent: numberIn(busy),
    throttled: slowdowns.includes('Active'),
    // A report may be public, and a path can hold a person's name.
    users: programs.flatMap(([gpu, path = '']) =>
      gpu === uuid ? path.replace(/.*[/\\]/, '') : [],
    ),
  };
}

const DRM_VENDORS: [name: RegExp, id: string][] = [
  [/AMD|Radeon/i, '0x1002'],
  [/Intel/i, '0x8086'],
];

/** amdgpu's files, then i915's and xe's. */
const DRM_FILES = [
  'device/vendor',
  'device/gpu_busy_percent',
  'device/hwmon/*/temp[12]_input',
  'device/hwmon/*/freq1_input',
  'gt_act_freq_mhz',
  'device/tile0/gt0/freq0/act_freq',
];
const PRINT_DRM = `grep -sH . ${DRM_FILES.map((file) => `/sys/class/drm/card?/${file}`).join(' ')}`;

/** Reads `PATH:VALUE` lines of sysfs, if they show just one card of that vendor. */
export function drmReading(lines: string[], vendor: string): Reading | null {
  const cards = [...groupBy(lines, (line) => /card\d+/.exec(line)?.[0]).values()];
  const [card, another] = cards.filter((it) =>
    it.some((line) => line.endsWith(`vendor:${vendor}`)),
  );
  if (!card || another) return null;
  const value = (file: RegExp): string | undefined =>
    card.find((line) => file.test(line))?.replace(/.*:/, '');
  return {
    clockMhz: numberIn(value(/freq1_input:/), 1e6) ?? numberIn(value(/act_freq(_mhz)?:/)),
    celsius: numberIn(value(/temp\d_input:/), 1000),
    busyPercent: numberIn(value(/gpu_busy_percent:/)),
    throttled: false,
    users: [],
  };
}
