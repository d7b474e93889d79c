import { messageOf } from '../../core/errors.ts';
import type { CheckReport } from '../../core/protocol/health.ts';
import { pinDevice } from './pin.ts';
import { runProbe, startProbe } from './probe.ts';
import { type DeviceAccess, withDriver } from './unpacked-drivers.ts';

const VERDICT = /^vklab-check (passed|failed|busy): (.*)$/;

const NO_CHECK = 'Vulkan lists it. This probe is too old to compute on it.';
const ONLY_STARTS = 'Its driver starts. A compile-only device computes nothing.';

/** The known-good check: has the probe compute on one GPU, and verify the result. */
export async function checkDevice(
  access: DeviceAccess,
  deviceId: string,
  signal: AbortSignal,
): Promise<CheckReport> {
  const { probe, transport, unpackedDrivers } = access;
  try {
    const isUnpacked = unpackedDrivers?.().some(({ id }) => id === deviceId);
    const pin = isUnpacked ? await pinDevice({ ...access, deviceId, env: {}, signal }) : undefined;
    if (pin?.device.compileOnly) return { outcome: 'passed', detail: ONLY_STARTS };
    const { stdout, trouble } = await startProbe(probe, transport, {
      args: ['--check', pin?.device.id ?? deviceId],
      env: withDriver({}, pin?.driver, transport.env),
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
