import { setTimeout as delay } from 'node:timers/promises';
import type { AskHost } from '../../devices/host-tools.ts';

const SAMPLE_MS = 500;

const FIND_CLIENTS = "find /proc/[0-9]*/fd -lname '/dev/dri/*'";

/** The processes that keep a GPU this busy, of those that the agent's user may look at. */
export async function busyOnDrm(ask: AskHost, percent: number): Promise<number[]> {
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
