import { SuiteEnded } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { LLAMA_TOOLS } from '../../../ggml/llama-tools.ts';
import { NOT_A_GPU } from '../../../ggml/test-output.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { Variables } from '../../../variables.ts';
import { deathIn, type GpuNames } from '../checks.ts';
import { LIST_DEVICES } from '../command.ts';
import type { ModelSession, ProgramRole } from './session.ts';

const LAST_LINES = 5;

/** The variables under which a program sees all of its host's GPUs that the job may use. */
export function splitVariables({ host }: ModelSession, role: ProgramRole): Variables {
  const visible = host.programs[role]?.allGpus;
  return visible ? { GGML_VK_VISIBLE_DEVICES: visible } : {};
}

/** Finds what a program can compute on. Where that is nothing, gives what it said instead. */
export function* findDevices(session: ModelSession, role: ProgramRole): Steps<string[] | null> {
  const { backend, deviceName = '' } = session.host.programs[role] ?? {};
  const listing = yield* list(session, role, {});
  // One that dies here dies in its cases too, where that is held against base.
  const assumed: GpuNames = new Map([[backend ?? 'Vulkan0', deviceName]]);
  const gpus = listing.died ? assumed : listing.gpus;
  const chosen = [...gpus].find(([name]) => name === (backend ?? name));
  if (!chosen) return listing.said;

  const isSplit = session.cases.some(({ settings }) => settings.gpus === 'all');
  const shown = isSplit ? (yield* list(session, role, splitVariables(session, role))).gpus : gpus;
  const kindOf = (name: string): string => name.replace(/\d+$/, '');
  const all = [...shown].filter(([name]) => kindOf(name) === kindOf(chosen[0]));
  session.found.set(role, { one: new Map([chosen]), all: new Map(all) });
  return null;
}

function* list(
  session: ModelSession,
  role: ProgramRole,
  env: Variables,
): Steps<{ gpus: GpuNames; died: boolean; said: string[] }> {
  const tool = LLAMA_TOOLS.find((name) => session.host.programs[role]?.tools?.[name]);
  if (!tool) return { gpus: new Map(), died: false, said: ["It has none of llama.cpp's tools."] };
  const execution = yield* session.execute({ role, tool, args: LIST_DEVICES, env });
  const { devices, tail } = execution.transcript;
  return {
    gpus: new Map([...devices].filter(([name]) => !NOT_A_GPU.test(name))),
    died: deathIn(execution) !== null,
    said: tail.slice(-LAST_LINES),
  };
}

/** Records a side's device and its cases, or ends the suite if that is not the device it should be. */
export function* recordDeviceAndCases(session: ModelSession, side: SideName): Steps {
  const { host, policy, cases } = session;
  const { file, env, deviceName } = host.programs[side];
  const said = yield* findDevices(session, side);
  const [backend, device] = [...(session.found.get(side)?.one ?? [])][0] ?? [];
  if (!backend) throw new SuiteEnded(side, 'no-device', said ?? []);
  if (deviceName && device !== deviceName) {
    throw new SuiteEnded(side, 'wrong-device', [`${backend} is ${device}, not ${deviceName}.`]);
  }
  yield* session.record({
    type: 'program',
    ...{ side, os: host.os, file, env, backend, device: device || backend },
    ...{ traits: {}, partialListing: false, twin: policy.twin?.source },
  });
  yield* session.record({ type: 'listing', side, cases: cases.map(({ name }) => name) });
}
