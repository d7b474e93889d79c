import { quote } from 'shlex';
import { type Device, isHardware } from '../../core/devices/device.ts';
import { deathOf, type Execution } from '../../core/engine/process/execution.ts';
import { LabError } from '../../core/errors.ts';
import type { AgentContext } from '../context.ts';
import { type AskHost, askFiles, askThrough } from '../devices/host-tools.ts';
import { queryNvidiaCard } from '../devices/sensors/nvidia-smi.ts';
import type { LaunchGuard } from '../suites/run-program.ts';

/** Keeps a job that has hung a display's GPU off that GPU, in its later attempts too. */
export class DisplayGuard {
  readonly #context: Pick<AgentContext, 'owner' | 'transport'>;
  readonly #refusals = new Map<string, LabError>();

  constructor(context: Pick<AgentContext, 'owner' | 'transport'>) {
    this.#context = context;
  }

  guardFor(jobId: string, device: Device | undefined): LaunchGuard | undefined {
    const { owner, transport } = this.#context;
    if (owner.allow.displayHangs || !device || !isHardware(device)) return undefined;
    const key = `${jobId} ${device.id}`;
    return {
      check: () => {
        const refusal = this.#refusals.get(key);
        if (refusal) throw refusal;
      },
      note: async (execution, activity, signal) => {
        if (!hungTheGpu(execution)) return;
        if (!(await drivesDisplay(askThrough(transport, signal), transport.os, device))) return;
        this.#refusals.set(key, refusalAfter(execution, activity));
      },
    };
  }
}

function hungTheGpu(execution: Execution): boolean {
  const { stoppedFor, stall, code } = execution;
  if (stoppedFor) return stoppedFor === 'silence' && stall?.on !== 'compile';
  return code !== 0 && ['device-lost', 'gpu-hang'].includes(deathOf(execution).finding.kind);
}

function refusalAfter({ transcript }: Execution, activity: string): LabError {
  const last = transcript.results.at(-1);
  const when = last ? `${activity}, after \`${last.name}\`` : activity;
  const rule = 'It drives a display, and its owner has not allowed `display-hangs`';
  return new LabError(`The GPU hung while ${when}. ${rule}, so that was not repeated.`);
}

/** True where the host can't tell. */
async function drivesDisplay(ask: AskHost, os: string, device: Device): Promise<boolean> {
  const [active] = (await queryNvidiaCard(ask, device, ['display_active']))?.values ?? [];
  if (active) return active !== 'Disabled';
  if (os !== 'linux') return true;
  // The display controller of a chip is a device of its own, which shows what the GPU draws.
  const cards = device.pci
    ? `/sys/bus/pci/devices/${quote(device.pci)}/drm/card*`
    : '/sys/class/drm';
  const connectors = await askFiles(ask, [`${cards}/card*-*/status`]);
  return connectors.some(([, status]) => status === 'connected');
}
