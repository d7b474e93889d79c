import * as z from 'zod';
import { COMPILE_ONLY } from '../../core/devices/compile-only.ts';
import { deviceSchema } from '../../core/devices/device.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import type { Variables } from '../../core/variables.ts';
import { collectOutput } from '../platforms/process.ts';
import type { Transport } from '../transports/transport.ts';

/** `layers` are those that are installed, whether or not a program enables them. */
const loaderSchema = z.object({ version: z.string(), layers: z.array(z.string()) });
export type VulkanLoader = z.infer<typeof loaderSchema>;

const listedDeviceSchema = deviceSchema.extend({
  /** The device's place in the loader's list. It moves when GPUs, drivers or layers change. */
  index: z.int(),
});
export type ListedDevice = z.infer<typeof listedDeviceSchema>;

const reportSchema = z.object({ loader: loaderSchema, devices: z.array(listedDeviceSchema) });
export type ProbeReport = z.infer<typeof reportSchema>;

const TIME_LIMIT_SECONDS = 60;

interface Probing {
  env?: Variables;
  signal?: AbortSignal;
}

/** Runs the probe. `trouble` says how it hung or died, which is most likely a fault of the driver. */
export async function startProbe(
  probe: string,
  transport: Transport,
  { args = [], env = {}, signal }: Probing & { args?: string[] },
): Promise<{ stdout: string[]; trouble: string | null }> {
  const timeLimit = AbortSignal.timeout(TIME_LIMIT_SECONDS * 1000);
  const { stdout, stderr, ...exit } = await collectOutput(transport, {
    file: await transport.push(probe),
    args,
    env,
    signal: signal ? AbortSignal.any([signal, timeLimit]) : timeLimit,
  });
  signal?.throwIfAborted();
  if (timeLimit.aborted) {
    return { stdout, trouble: `The Vulkan driver did not answer in ${TIME_LIMIT_SECONDS} s.` };
  }
  const ending = `The probe ended with ${exit.signal ?? `exit code ${exit.code}`}.`;
  return { stdout, trouble: exit.code === 0 ? null : [ending, ...stderr.slice(-5)].join('\n') };
}

/** Lists the devices that a program with these variables would see on the transport's host. */
export async function runProbe(
  probe: string,
  transport: Transport,
  probing: Probing = {},
): Promise<ProbeReport> {
  const { stdout, trouble } = await startProbe(probe, transport, probing);
  if (trouble) throw new LabError(trouble);
  try {
    const { loader, devices } = parseReport(stdout);
    const compileOnly = probing.env?.[COMPILE_ONLY];
    if (!compileOnly) return { loader, devices };
    // A shim makes up its PCI address, which may be that of a real card in the host.
    return {
      loader,
      devices: devices.map(({ pci: _, ...device }) => ({ ...device, compileOnly })),
    };
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new LabError(`${probe} did not print the report of vklab's probe: ${cause}`);
  }
}

function parseReport(lines: string[]): ProbeReport {
  // Drivers and layers print around the report, whose own braces stand alone and unindented.
  const start = lines.findIndex((line, at) => line === '{' && lines[at + 1]?.includes('"loader"'));
  const report = lines.slice(start, lines.indexOf('}', start) + 1);
  return reportSchema.parse(JSON.parse(report.join('\n')));
}
