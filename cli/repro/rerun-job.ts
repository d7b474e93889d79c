import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { AgentContext } from '../../agent/context.ts';
import { describeEnvironment } from '../../agent/devices/environment.ts';
import { pinDevice } from '../../agent/devices/pin.ts';
import type { ListedDevice } from '../../agent/devices/probe.ts';
import { probeHost } from '../../agent/devices/unpacked-drivers.ts';
import { performJob } from '../../agent/job.ts';
import { chosenTools, glslcExtensions, versionOf } from '../../agent/toolchains/toolchain.ts';
import type { JobDetail } from '../../core/api/requests.ts';
import { isSoftware } from '../../core/devices/device.ts';
import { devicesMeant } from '../../core/devices/selector.ts';
import { withEnd } from '../../core/engine/evidence.ts';
import type { JobSpec } from '../../core/engine/suite.ts';
import { InputError, LabError } from '../../core/errors.ts';
import type { Environment } from '../../core/protocol/build-and-environment.ts';
import type { JobResult } from '../../core/protocol/result.ts';
import { describeProgress } from '../../core/reports/progress.ts';
import type { RerunRecord } from '../../core/reproduction/recurrence.ts';
import { judgeJob } from '../../core/suites/judge.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import type { LabClient } from '../client/lab-client.ts';
import { lockFolder } from '../folder-lock.ts';
import { dataFolder } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { createMachineContext } from '../machine/machine-context.ts';
import { chooseContainment, type SandboxFlags } from '../options/sandbox.ts';
import { showProgress } from '../output/progress.ts';
import type { RerunRequest } from './rerun-until-sure.ts';

/** Builds a lab's job on this machine and runs it, as an agent would. */
export async function rerunJob(
  lab: LabClient,
  job: JobDetail,
  rerun: RerunRequest,
  flags: SandboxFlags,
): Promise<RerunRecord<JobResult>> {
  const signal = interruption();
  const spec = { ...job.spec, policy: rerun.policy };
  // A folder of its own, since an agent may be building in the agent's.
  const folder = join(dataFolder(process.env), 'repro');
  const unlock = await lockFolder(folder, 'vklab repro');
  const display = showProgress();
  try {
    const machine = await createMachineContext(process.env, folder, signal);
    const context =
      job.trust === 'trusted' ? machine : await requireSandbox(machine, flags, signal);
    const { devices } = await probeHost(context, { env: spec.head.env, signal });
    const running = devices.filter(({ compileOnly }) => !compileOnly);
    const { id: deviceId } = chooseDevice(running, job, rerun.device);
    rerun.onEnvironment(await expectedEnvironment(context, spec, deviceId, signal));

    const evidence: Evidence[] = [];
    await performJob(context, {
      repository: job.repository,
      trust: job.trust,
      baseTrust: job.baseTrust,
      spec,
      deviceId,
      fetchSource: async (_, packFile) => {
        const { body } = await lab.call('GET /api/jobs/:id/source', { id: job.id });
        await pipeline(body ?? [], createWriteStream(packFile));
      },
      record: async (item) => void evidence.push(item),
      log: () => {},
      progress: (progress) => display.update(describeProgress(progress)),
      signal,
    }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    const all = signal.aborted ? withEnd(evidence) : evidence;
    return { result: judgeJob(spec, all).result, evidence: all };
  } finally {
    display.stop();
    await unlock();
  }
}

async function requireSandbox(
  context: AgentContext,
  flags: SandboxFlags,
  signal: AbortSignal,
): Promise<AgentContext> {
  const { containment, problem } = await chooseContainment(context, flags, process.env, signal);
  if (containment) return { ...context, containment };
  const advice = 'If you have read its code and trust it, pass --allow-unsandboxed.';
  throw new InputError(`The job is untrusted, and there is no sandbox here. ${problem}\n${advice}`);
}

function chooseDevice(devices: ListedDevice[], job: JobDetail, wanted?: string): ListedDevice {
  const [first] = devices;
  if (!first) throw new LabError('This machine has no Vulkan device. `vklab doctor` says why.');
  if (wanted !== undefined) return namedDevice(devices, wanted.trim());
  const sameModel = devices.find(({ name }) => name === job.result?.device?.name);
  return sameModel ?? devices.find((device) => !isSoftware(device)) ?? first;
}

function namedDevice(devices: ListedDevice[], wanted: string): ListedDevice {
  const [device] = devicesMeant(devices, wanted);
  if (device) return device;
  const present = devices.map(({ index, name }) => `\n  ${index}  ${name}`).join('');
  throw new InputError(`No device here matches "${wanted}". This machine has:${present}`);
}

/** What head's environment will be, told before the minutes that a build can take. */
async function expectedEnvironment(
  context: AgentContext,
  spec: JobSpec,
  deviceId: string,
  signal: AbortSignal,
): Promise<Environment> {
  const { site, host, transport } = context;
  const pin = await pinDevice({ ...context, deviceId, env: spec.head.env, signal });
  const tools = chosenTools([...site.toolchain.cmakeArgs, ...spec.build.cmakeArgs], site.env);
  const build = {
    compiler: await versionOf(tools.compiler, transport),
    glslc: await versionOf(tools.glslc, transport),
    glslcExtensions: await glslcExtensions(tools.glslc, transport),
    cmakeFlags: [],
  };
  return describeEnvironment({ ...pin, transport, host, build });
}
