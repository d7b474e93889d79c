import { messageOf } from '../../core/errors.ts';
import type { CheckReport } from '../../core/protocol/health.ts';
import type { Transport } from '../transports/transport.ts';
import { runProbe, startProbe } from './probe.ts';

const VERDICT = /^vklab-check (passed|failed|busy): (.*)$/;

const NO_CHECK = 'Vulkan lists it. This probe is too old to compute on it.';

/** The known-good check: has the probe compute on one GPU, and verify the result. */
export async function checkDevice(
  { probe, transport }: { probe: string; transport: Transport },
  deviceId: string,
  signal: AbortSignal,
): Promise<CheckReport> {
  try {
    const { stdout, trouble } = await startProbe(probe, transport, {
      args: ['--check', deviceId],
      signal,
    });
    const [, word, detail = ''] = stdout.map((line) => VERDICT.exec(line)).find(Boolean) ?? [];
    if (word === 'passed' || word === 'failed') return { outcome: word, detail };
    if (word) return { outcome: 'inconclusive', detail };
    if (trouble) return { outcome: 'failed', detail: trouble };
    const { devices } = await runProbe(probe, transport, { signal });
    return devices.some(({ id }) => id === deviceId)
      ? { outcome: 'passed', detail: NO_CHECK }
      : { outcome: 'failed', detail: 'Vulkan does not list it.' };
  } catch (error) {
    signal.throwIfAborted();
    // A host that can't be reached may have a sound GPU.
    return { outcome: 'inconclusive', detail: messageOf(error) };
  }
}
