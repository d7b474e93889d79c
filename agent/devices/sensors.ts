import { vendorOfName } from '../../core/devices/vendors.ts';
import type { SensorReading } from '../../core/protocol/timing.ts';
import type { Transport } from '../transports/transport.ts';
import { askThrough } from './host-tools.ts';
import { readIoreg } from './sensors/ioreg.ts';
import { readMthreadsGmi } from './sensors/mthreads-gmi.ts';
import { readNvidiaSmi } from './sensors/nvidia-smi.ts';
import type { GpuIdentity } from './sensors/reading.ts';
import { readFiles } from './sensors/sysfs.ts';

const TOOLS = { 'nvidia-smi': readNvidiaSmi, 'mthreads-gmi': readMthreadsGmi, ioreg: readIoreg };

/** What the platform tells of a GPU, or null when it tells nothing or can't say which one is meant. */
export async function readSensors(
  transport: Transport,
  gpu: GpuIdentity,
  signal: AbortSignal,
): Promise<SensorReading | null> {
  const ask = askThrough(transport, signal);
  const { id = 0, sensors = [] } = vendorOfName(gpu.name) ?? {};
  for (const sensor of sensors) {
    const reading = await ('tool' in sensor
      ? TOOLS[sensor.tool](ask, gpu)
      : readFiles(ask, sensor, { ...gpu, vendorId: id }));
    if (reading) return reading;
  }
  return null;
}
