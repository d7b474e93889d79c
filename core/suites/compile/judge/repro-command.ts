import { opOf } from '../../../cases/case.ts';
import { COMPILE_ONLY, compileOnlyGpuNamed } from '../../../devices/compile-only.ts';
import { buildLines } from '../../../engine/judge/repro-commands.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { RebuildSteps } from '../../../engine/suite.ts';
import { FAULTS } from '../../../layer/variables.ts';
import { SIDES } from '../../../protocol/job.ts';
import { shellLine } from '../../../shell.ts';
import type { CompilePolicy } from '../policy.ts';

/** The plain program would run the case, so vklab repeats it. */
export function commandFor(
  [first]: string[],
  { base, head }: Ledger,
  { failOn, allPipelines }: CompilePolicy,
  rebuild?: RebuildSteps,
): string | null {
  if (!first || !base.program || !head.program) return null;
  const programs = { base: base.program, head: head.program };
  const { os, env, backend, twin } = programs.head;
  // The others only say where this agent keeps its driver. `--device` picks a compile-only one.
  const isSetting = (name: string): boolean =>
    name === 'GGML_VK_VISIBLE_DEVICES'
      ? !env[COMPILE_ONLY]
      : /^GGML_/.test(name) || name === FAULTS;
  const flags = [
    ['--device', compileOnlyGpuNamed(env[COMPILE_ONLY])?.title ?? backend],
    ['--twin', twin],
    ['-o', opOf(first)],
    ['--fail-on', failOn.join()],
    ...SIDES.flatMap((side) =>
      Object.entries(programs[side].env).flatMap(([name, value]) => {
        const isShared = SIDES.every((other) => programs[other].env[name] === value);
        if (!isSetting(name) || (isShared && side === 'head')) return [];
        return [[isShared ? '--env' : `--${side}-env`, `${name}=${value}`]];
      }),
    ),
  ].flatMap(([flag, value]) => (flag && value ? [flag, value] : []));
  const builds = SIDES.map((side) => (rebuild ? `build-${side}` : programs[side].file));
  const args = ['compare', ...builds, '--suite', 'compile', ...flags];
  if (allPipelines) args.push('--all-pipelines');
  const line = shellLine({ env: {}, file: 'vklab', args }, os);
  return [...(rebuild ? buildLines(rebuild, os) : []), line].join('\n');
}
