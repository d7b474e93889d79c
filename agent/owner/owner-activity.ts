import { setTimeout as delay } from 'node:timers/promises';
import type { AskHost } from '../devices/host-tools.ts';
import type { Transport } from '../transports/transport.ts';
import { anyIsOwners } from './agent-processes.ts';

/** Whether the owner is using the host right now. */
type Detector = (ask: AskHost) => Promise<boolean>;

/** A desktop that only draws its clock stays well below this share of a GPU's engine. */
const BUSY_PERCENT = 20;

/** Longer than a poll, so that no keystroke falls between two looks. */
const INPUT_SECONDS = 30;

/** Unlike the names of performance counters, those of this class are the same in every language. */
const BUSY_ON_WINDOWS = `Get-CimInstance Win32_PerfFormattedData_GPUPerformanceCounters_GPUEngine |
  Where-Object UtilizationPercentage -ge ${BUSY_PERCENT} | ForEach-Object Name`;

const BY_SCREEN: Record<string, Detector> = {
  android: async (ask) =>
    (await ask('dumpsys', ['power'])).some((line) => line.trim() === 'mWakefulness=Awake'),
  async darwin(ask) {
    const lines = await ask('ioreg', ['-r', '-d', '1', '-c', 'IOHIDSystem']);
    const [, nanoseconds] = /"HIDIdleTime" = (\d+)/.exec(lines.join('\n')) ?? [];
    return Number(nanoseconds) < INPUT_SECONDS * 1e9;
  },
};

/** Only on its own machine can the agent tell its processes from the owner's. */
const BY_PROCESSES: Record<string, Detector> = {
  async linux(ask) {
    const [nvidia, others] = await Promise.all([busyOnNvidia(ask), busyOnDrm(ask, BUSY_PERCENT)]);
    return anyIsOwners([...nvidia, ...others]);
  },
  async win32(ask) {
    const engines = await ask('powershell', ['-NoProfile', '-Command', BUSY_ON_WINDOWS]);
    return anyIsOwners(engines.map((name) => Number(/^pid_(\d+)/.exec(name)?.[1])));
  },
};

export function activityDetector({
  os,
  isRemote,
}: Pick<Transport, 'os' | 'isRemote'>): Detector | undefined {
  return BY_SCREEN[os] ?? (isRemote ? undefined : BY_PROCESSES[os]);
}

/** A compute program counts between its kernels too, since it holds the GPU's memory. */
async function busyOnNvidia(ask: AskHost): Promise<number[]> {
  const lines = await ask('nvidia-smi', ['pmon', '-c', '1', '-s', 'u']);
  return lines.flatMap((line) => {
    const [, pid, type, percent] = line.trim().split(/\s+/);
    return type === 'C' || Number(percent) >= BUSY_PERCENT ? Number(pid) : [];
  });
}

const SAMPLE_MS = 500;

const FIND_CLIENTS = "find /proc/[0-9]*/fd -lname '/dev/dri/*'";

/** The processes that keep a GPU this busy, of those that the agent's user may look at. */
async function busyOnDrm(ask: AskHost, percent: number): Promise<number[]> {
  const links = await ask('sh', ['-c', FIND_CLIENTS]);
  const busy = await Promise.all(
    links.map(async (link) => {
      // The driver writes this file as it is read, and a hung one never finishes.
      const read = async (): Promise<string> =>
        (await ask('cat', [link.replace('/fd/', '/fdinfo/')])).join('\n');
      const [before, started] = [await read(), performance.now()];
      await delay(SAMPLE_MS);
      const load = loadBetween(before, await read(), performance.now() - started);
      return load >= percent ? [Number(link.split('/')[2])] : [];
    }),
  );
  return busy.flat();
}

/** The busiest engine's percentage. Most drivers count nanoseconds, and xe counts cycles. */
export function loadBetween(before: string, after: string, ms: number): number {
  const [earlier, later] = [countersIn(before), countersIn(after)];
  const growth = (name: string): number => Number(later.get(name)) - Number(earlier.get(name));
  const shares = [...later.keys()].map((name) => {
    if (name.startsWith('engine-')) return growth(name) / (ms * 1e6);
    return name.startsWith('cycles-') ? growth(name) / growth(`total-${name}`) : 0;
  });
  return 100 * Math.max(0, ...shares.filter(Number.isFinite));
}

function countersIn(fdinfo: string): Map<string, number> {
  const lines = [...fdinfo.matchAll(/^drm-([\w-]+):\s*(\d+)/gm)];
  return new Map(lines.map(([, name = '', count]) => [name, Number(count)]));
}
