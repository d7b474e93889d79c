import { buildLines } from '../../../engine/judge/repro-commands.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { RebuildSteps } from '../../../engine/suite.ts';
import { sourceText } from '../../../options/model-source.ts';
import { SIDES } from '../../../protocol/job.ts';
import { shellLine } from '../../../shell.ts';
import type { ModelCase } from '../cases.ts';
import { type Axis, USUAL } from '../matrix.ts';
import type { ModelPolicy } from '../policy.ts';

/** A case takes several programs and a model that vklab may have made, so vklab runs it again. */
export function commandFor(
  { name, check, source, settings }: ModelCase,
  { head, base }: Ledger,
  policy: ModelPolicy,
  rebuild?: RebuildSteps,
): string | null {
  if (!head.program || !base.program) return null;
  const programs = { base: base.program, head: head.program };
  const { os, backend, twin } = programs.head;
  const sha256 = policy.models.find((model) => model.source === source)?.sha256;
  const flags = [
    ['--model', sourceText({ source, sha256 })],
    ...Object.entries(settings)
      .filter(([axis, value]) => USUAL[axis as Axis] !== value)
      .map((entry) => ['--setting', entry.join('=')]),
    ['-o', name],
    ['--tolerance', check === 'OUTPUT' && policy.tolerance],
    ['--requests', check === 'SERVER' && policy.requests],
    ['--twin', twin],
    ['--device', backend !== 'Vulkan0' && backend],
    ...SIDES.flatMap((side) =>
      Object.entries(programs[side].env).flatMap(([variable, value]) => {
        // An agent pins a job to one GPU, and a split under that pin would be left out.
        const isPin = variable === 'GGML_VK_VISIBLE_DEVICES' && !value.includes(',');
        if (isPin && settings.gpus === 'all') return [];
        const isShared = SIDES.every((other) => programs[other].env[variable] === value);
        if (isShared && side === 'head') return [];
        return [[isShared ? '--env' : `--${side}-env`, `${variable}=${value}`]];
      }),
    ),
  ].flatMap(([flag, value]) => (value ? [String(flag), String(value)] : []));
  const released = policy.archive && sourceText(policy.archive);
  const folders = SIDES.map(
    (side) => released ?? (rebuild ? `build-${side}` : programs[side].file),
  );
  const args = ['compare', ...folders, '--suite', 'model', ...flags];
  const line = shellLine({ env: {}, file: 'vklab', args }, os);
  return [...(rebuild && !released ? buildLines(rebuild, os) : []), line].join('\n');
}
