import { compileOnlyLabel } from '../devices/compile-only.ts';
import { type CaseEvidence, isCaseEvidence } from '../engine/evidence.ts';
import { type CaseResult, outcomesOfHead } from '../engine/judge/case-results.ts';
import { buildLines } from '../engine/judge/repro-commands.ts';
import type { JobSpec, RebuildSteps, SuiteJudgement, SuiteSpec } from '../engine/suite.ts';
import { lacksValidation, NO_VALIDATION_LAYER } from '../layer/validation.ts';
import type { Build } from '../protocol/build-and-environment.ts';
import { SIDES, type SideName } from '../protocol/job.ts';
import { explanationOf, type JobResult, unjudged } from '../protocol/result.ts';
import { listed } from '../text-format.ts';
import { sameVariables } from '../variables.ts';
import { blamedForSkips, unjudgedForSkips } from './class-skips.ts';
import { logicOf } from './loaded-logic.ts';
import { checksCases, needsOf, suiteNamed } from './registry.ts';
import type { Evidence } from './schemas.ts';

export interface Judgement extends SuiteJudgement {
  result: JobResult;
}

/** Judges a job of the lab, which built both sides itself. */
export function judgeJob(spec: JobSpec, evidence: Evidence[]): Judgement {
  const { base, head } = spec;
  const isIdentical = base.tree === head.tree && sameVariables(base.env, head.env);
  const judged = isIdentical ? withIdenticalSides(spec) : spec;
  const judgement = judgeEvidence(evidence, judged, rebuildOf(spec));
  return { ...judgement, result: unjudgedForSkips(spec, blamedForSkips(spec, judgement.result)) };
}

/** The spec under which nothing is blamed on head, since it does not differ from base. */
export function withIdenticalSides<Spec extends SuiteSpec>(spec: Spec): Spec {
  return { ...spec, policy: { ...spec.policy, identicalSides: true } };
}

export function judgeEvidence(
  evidence: Evidence[],
  spec: SuiteSpec,
  rebuild?: RebuildSteps,
): Judgement {
  const { builds, environments } = sortEvidence(evidence);
  const unvalidated = lacksValidation(needsOf(spec), environments.head)
    ? unjudged(NO_VALIDATION_LAYER)
    : null;
  const broken =
    unvalidated ??
    judgeBuilds(
      builds,
      rebuild && buildLines(rebuild, environments.head?.['host.os'] ?? '').join('\n'),
    );
  const { result, labFault, learnt } = broken
    ? { result: broken, labFault: false, learnt: {} }
    : judgeSuite(evidence, spec, rebuild);
  const notes = [...result.notes, ...untestedNote(builds.head)];
  const compileOnly = (environments.head ?? environments.base)?.['gpu.compileOnly'];
  const device = compileOnly
    ? { name: compileOnlyLabel(compileOnly), software: false, compileOnly: true }
    : result.device;
  return { result: { ...result, device, notes, builds, environments }, labFault, learnt };
}

function judgeSuite(evidence: Evidence[], spec: SuiteSpec, rebuild?: RebuildSteps): Judgement {
  const suite = suiteNamed(spec.suite);
  const types = new Set(suite.evidenceSchemas.map(({ shape }) => shape.type.value));
  const own = evidence.filter(({ type }) => types.has(type));
  const { result, ...rest } = logicOf(spec.suite).judge(own, spec.policy, rebuild);
  // A shader that was only compiled must not count as tested, now or in later jobs.
  if (suite.executesNothing) {
    delete result.shaders;
    delete rest.learnt.dispatched;
  }
  return { result: { ...unjudged(result.reason), ...result }, ...rest };
}

/** Every selected case with its outcome on head. A job that measures its cases has none. */
export function outcomesOf(spec: SuiteSpec, evidence: Evidence[]): CaseResult[] {
  return checksCases(spec) ? outcomesOfHead(evidence.filter(isCaseEvidence), spec.policy) : [];
}

export function sortEvidence(
  evidence: Evidence[],
): Pick<JobResult, 'builds' | 'environments'> & { suite: CaseEvidence[] } {
  const builds: JobResult['builds'] = {};
  const environments: JobResult['environments'] = {};
  for (const item of evidence) {
    if (item.type === 'build') {
      const { type: _, side, ...build } = item;
      builds[side] ??= build;
    } else if (item.type === 'environment') environments[item.side] ??= item.environment;
  }
  return { builds, environments, suite: evidence.filter(isCaseEvidence) };
}

function judgeBuilds({ base, head }: JobResult['builds'], command?: string): JobResult | null {
  const failure = base?.failure ?? head?.failure;
  if (!failure) return null;
  // A base that doesn't build may be this machine's fault, and then so is head.
  const isHeads = !base?.failure;
  return {
    ...unjudged(
      isHeads
        ? 'Head does not build.'
        : 'Base does not build, so there is nothing to compare with.',
    ),
    verdict: isHeads ? 'regression' : 'unjudged',
    explanations: [
      explanationOf({
        change: isHeads ? 'regressed' : 'pre-existing',
        title: `The build of ${isHeads ? 'head' : 'base'} failed`,
        finding: failure,
        command: isHeads ? (command ?? null) : null,
      }),
    ],
  };
}

function untestedNote(build: Build | undefined): string[] {
  if (!build || build.untested.length === 0) return [];
  return [
    `The agent's glslc is too old for this device's ${listed(build.untested)}, so those shaders ` +
      'went unbuilt and untested. `vklab setup` can install a current one.',
  ];
}

/** A failure of a model or a compile is repeated with `vklab compare`, which takes both sides. */
function rebuildOf(spec: JobSpec): RebuildSteps {
  const { cmakeArgs, target, tools = [target] } = spec.build;
  const stepsOf = (side: SideName, folder: string): RebuildSteps['commands'] => {
    const { commit } = spec[side];
    return [
      ...(commit ? [{ file: 'git', args: ['checkout', commit] }] : []),
      { file: 'cmake', args: ['-B', folder, '-DCMAKE_BUILD_TYPE=Release', ...cmakeArgs] },
      { file: 'cmake', args: ['--build', folder, '--target', ...tools] },
    ];
  };
  const takesBoth = needsOf(spec).llamaTools || suiteNamed(spec.suite).executesNothing;
  const commands = takesBoth
    ? SIDES.flatMap((side) => stepsOf(side, `build-${side}`))
    : stepsOf('head', 'build');
  const file = `build/bin/${target}`;
  if (!spec.base.commit) return { commands, file };
  // Edits that were never committed are put aside, not overwritten.
  const first = spec.head.commit ? ['checkout', spec.head.commit] : ['stash', 'push', 'tests'];
  const restore = ['restore', '--source', spec.base.commit, 'tests'];
  const combining = [
    ...[first, restore].map((args) => ({ file: 'git', args })),
    ...commands.filter((command) => command.file !== 'git'),
  ];
  return { commands, file, withBaseTests: { commands: combining, file } };
}
