import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { opOf } from '../../core/cases/case.ts';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { readSideVariables } from '../../core/options/variables.ts';
import type { Explanation } from '../../core/protocol/result.ts';
import { isFuzzEvidence } from '../../core/suites/fuzz/evidence.ts';
import { judgeOneBuild } from '../../core/suites/fuzz/judge/judge.ts';
import { fuzzSuite } from '../../core/suites/fuzz/suite.ts';
import { sortEvidence } from '../../core/suites/judge.ts';
import { saveShaders } from '../output/saved-shaders.ts';
import { findBinary } from '../standalone/binaries.ts';
import {
  addPublishOptions,
  type PublishFlags,
  preparePublishing,
} from '../standalone/publish-report.ts';
import {
  addSessionOptions,
  readPolicy,
  runHere,
  type SessionFlags,
} from '../standalone/run-here.ts';

interface FuzzFlags extends SessionFlags, PublishFlags {
  reproducers?: string;
}

const EXAMPLES = `
Each distinct bug is shrunk to its smallest graph. Confirming and shrinking can outlast the budget.
Exits with 0 for a pass, 1 for a failure, 2 for bad input and 3 when it could not tell.

Examples:
  vklab fuzz build
  vklab fuzz build -o 'SOFT_MAX,ARGMAX' --budget 600 --reproducers bugs
  vklab fuzz build -o 'SOFT_MAX(ne=[2048,3])'     one graph
  vklab fuzz build --model model.gguf
  vklab fuzz build --test-file model-ops.txt`;

export function define(command: Command): void {
  command.argument('<binary>', 'test-backend-ops, or a build folder that holds it');
  addSessionOptions(command, 'fuzz');
  addPublishOptions(command);
  command
    .option('--reproducers <folder>', 'write a C program for each failure there')
    .addHelpText('after', EXAMPLES)
    .action(fuzz);
}

async function fuzz(binary: string, flags: FuzzFlags): Promise<void> {
  const env = readSideVariables('fuzz', flags).head;
  const programs = { head: { file: findBinary(binary), env, backend: flags.device } };
  const policy = readPolicy(fuzzSuite, 'fuzz', flags);
  const spec = { suite: fuzzSuite.name, policy };
  const publish = preparePublishing(flags, process.env);
  if (flags.reproducers !== undefined) await makeFolder(flags.reproducers);
  const evidence = await runHere(programs, spec, flags.log);
  const { environments } = sortEvidence(evidence);
  const result = judgeOneBuild(evidence.filter(isFuzzEvidence), policy);
  const report = { ...result, environments, ...spec, programs };
  publish({ report, cases: report.cases });
  if (flags.reproducers !== undefined)
    await saveReproducers(flags.reproducers, result.explanations);
  await saveShaders(report, evidence, flags);
}

async function makeFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw new InputError(`Cannot make the folder ${folder}: ${fileProblemOf(error)}`);
  });
}

async function saveReproducers(folder: string, explanations: Explanation[]): Promise<void> {
  for (const [place, { cases, reproducer }] of explanations.entries()) {
    const name = `${place + 1}-${opOf(cases[0] ?? '').toLowerCase()}.c`;
    if (reproducer) await writeFile(join(folder, name), reproducer);
  }
}
