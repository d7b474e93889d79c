import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { shellVariables } from '../../agent/platforms/host-variables.ts';
import { jobObjectVariables } from '../../agent/platforms/process-tree.ts';
import type { SidePrograms } from '../../agent/suites/run-suite.ts';
import { runLocally } from '../../agent/suites/standalone-run.ts';
import { findNative, type LayerLocation } from '../../agent/toolchains/build-probe-and-layer.ts';
import { localTransport } from '../../agent/transports/local.ts';
import type { BasePolicy } from '../../core/engine/policy.ts';
import type { JobFacts, Suite, SuiteSpec } from '../../core/engine/suite.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { isTinyModel } from '../../core/ggml/tiny-models.ts';
import type { ChosenTwin } from '../../core/layer/twin.ts';
import { complaintIn, FAULTS } from '../../core/layer/variables.ts';
import { readFlags } from '../../core/options/flags.ts';
import { type Model, modelsSchema } from '../../core/options/model-source.ts';
import type { OptionPlace } from '../../core/options/option.ts';
import { plainText, printable } from '../../core/reports/document.ts';
import { describeProgress } from '../../core/reports/progress.ts';
import { needsOf, suiteNamed } from '../../core/suites/registry.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import { listed } from '../../core/text-format.ts';
import { interruption } from '../interruption.ts';
import { layerIfBuilt, machineLayer, nativeLocation } from '../machine/build-tools.ts';
import { modelsFolder } from '../machine/folders.ts';
import { addSuiteOptions } from '../options/suite.ts';
import { openOutput } from '../output/file.ts';
import { showProgress } from '../output/progress.ts';
import type { ShaderFlags } from '../output/saved-shaders.ts';
import { isUrl } from '../source/repository-names.ts';
import { ggmlLibraries } from './binaries.ts';
import { onCurrentLavapipe } from './choose-drivers.ts';
import { combinerOf } from './cross-check.ts';

export interface SessionFlags extends ShaderFlags {
  device?: string;
  twin?: ChosenTwin;
  log?: string;
}

export function addSessionOptions(command: Command, place: OptionPlace): Command {
  return addSuiteOptions(command, place).option('--log <file>', 'keep all that the program prints');
}

/** With no config and no history, a policy follows from the flags alone. */
export function readPolicy<Policy extends BasePolicy>(
  suite: Pick<Suite<Policy>, 'options' | 'policyOf'>,
  place: OptionPlace,
  flags: SessionFlags,
  facts: Partial<JobFacts> = {},
): Policy {
  const given = readFlags(place, suite.options, flags);
  const models = modelsSchema.optional().parse(given.models)?.map(located);
  const settings = { ...given, ...(models && { models }) };
  return suite.policyOf(
    settings,
    { seed: randomInt(2 ** 31), twin: flags.twin, ...facts },
    settings,
  );
}

function located(model: Model): Model {
  if (isUrl(model.source) || isTinyModel(model.source)) return model;
  if (!existsSync(model.source)) throw new InputError(`The model ${model.source} does not exist.`);
  return { ...model, source: resolve(model.source) };
}

/** Runs the suite on this machine with progress on stderr, and refuses what is a user's mistake. */
export async function runHere(
  given: SidePrograms,
  spec: SuiteSpec,
  logFile?: string,
  logMode: 'w' | 'a' = 'w',
): Promise<Evidence[]> {
  const signal = interruption();
  const programs = await onCurrentLavapipe(given, signal);
  const probe = await findNative(nativeLocation('probe', process.env));
  const layer = await layerFor(programs, spec, signal);
  const log = logFile === undefined ? null : openOutput(logFile, logMode);
  const display = showProgress();
  try {
    const evidence = await runLocally({
      spec,
      modelsFolder: modelsFolder(process.env),
      programs,
      combine: combinerOf(programs, spec),
      probe,
      layer,
      transport: localTransport({ ...shellVariables(process.env), ...jobObjectVariables(probe) }),
      log: (line) => log?.write(`${line}\n`),
      progress: (progress) => display.update(describeProgress(progress)),
      signal,
    });
    refuseMistakes(evidence, programs, spec);
    return evidence;
  } finally {
    display.stop();
    if (signal.aborted) console.error(`vklab: ${messageOf(signal.reason)}`);
    log?.close();
  }
}

/** A run waits for the layer and the harness to be built only if it would lose much without them. */
async function layerFor(
  { base, head }: SidePrograms,
  spec: SuiteSpec,
  signal: AbortSignal,
): Promise<LayerLocation> {
  const { layer, testProgram } = needsOf(spec);
  const isNeeded = layer === 'required' || (layer && (head.env[FAULTS] ?? base?.env[FAULTS]));
  const built = await layerIfBuilt(process.env);
  if ('folder' in built) return built;
  const takesHarness =
    testProgram && (await ggmlLibraries(head)).some((it) => it.includes('ggml-base'));
  return isNeeded || takesHarness ? machineLayer(process.env, signal) : built;
}

function refuseMistakes(evidence: Evidence[], programs: SidePrograms, { suite }: SuiteSpec): void {
  const end = evidence.find((item) => item.type === 'end');
  if (end?.reason === 'no-match') {
    const what = end.lines.length > 0 ? `-o ${listed(end.lines, 'or')}` : '-o and -p';
    const message = `No ${suiteNamed(suite).caseNoun} case matches ${what}. ${end.advice ?? ''}`;
    throw new InputError(plainText(message).trimEnd());
  }
  const refusal = evidence.find((item) => item.type === 'fuzz-refusal');
  if (refusal?.of === 'input') throw new InputError(plainText(refusal.problem));
  const complaint = end?.reason === 'no-device' && complaintIn(end.lines);
  if (complaint) throw new InputError(printable(complaint));
  if (end?.reason === 'nonsense') {
    const said = end.lines.map((line) => `\n  ${printable(line)}`).join('');
    throw new InputError(
      `${programs[end.side]?.file} does not answer as test-backend-ops does:${said}`,
    );
  }
}
