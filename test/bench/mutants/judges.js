// Each judge says whether it catches a mutant: true, false, or null where it could not tell.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { installation } from '../../../cli/installation.ts';
import { opOf } from '../../../core/cases/case.ts';
import { NAME_ONLY } from '../../../core/engine/listing.ts';
import { readResult } from '../../../core/ggml/test-output.ts';
import { FIRST_DEVICE } from '../sample-build.js';

const PLAIN_MINUTES = 30;
const WORKERS = String(Math.min(availableParallelism(), 16));

const programIn = (bin) => join(bin, 'test-backend-ops');
const opsFlags = (ops) => (ops.length > 0 ? ['-o', ops.join()] : []);

/** Only lavapipe needs variables, and the second of them would weaken the test of a real GPU. */
export async function variablesFor(bin) {
  const { names } = await runPlain(bin, [], NAME_ONLY);
  return names.length > 0 ? {} : FIRST_DEVICE;
}

async function runPlain(bin, ops, env) {
  const args = ['test', '-b', 'Vulkan0', '-j', WORKERS, ...opsFlags(ops)];
  const options = { reject: false, timeout: PLAIN_MINUTES * 60_000, lines: true };
  const variables = { GGML_NO_BACKTRACE: '1', ...env };
  const { stdout, exitCode } = await execa(programIn(bin), args, { ...options, env: variables });
  const results = stdout.flatMap((line) => readResult(line.replace(/\p{Cc}\[[\d;]*m/gu, '')) ?? []);
  return {
    names: results.map(({ name }) => name),
    failing: results.filter(({ verdict }) => verdict === 'failed').map(({ name }) => name),
    died: exitCode !== 0 && exitCode !== 1,
  };
}

export async function listedOps(bin, env) {
  const { names } = await runPlain(bin, [], { ...env, ...NAME_ONLY });
  return [...new Set(names.map(opOf))];
}

/** Upstream's way: a case that fails on the mutant and not without it, or the program's death. */
export async function plainProgram({ base, head, env }, ops) {
  const mutated = await runPlain(head, ops, env);
  if (!mutated.died && mutated.failing.length === 0) return false;
  const unchanged = await runPlain(base, ops, env);
  if (mutated.failing.some((name) => !unchanged.failing.includes(name))) return true;
  return unchanged.died ? null : mutated.died;
}

/** Gives whether it was caught, and the ops that were blamed. */
export async function compare({ base, head, env }, ...flags) {
  const variables = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const args = ['compare', programIn(base), programIn(head), '--json', ...variables, ...flags];
  const { stdout, stderr, exitCode } = await execa(
    process.execPath,
    [installation.binary, ...args],
    {
      reject: false,
    },
  );
  if (exitCode === 2 || stdout === '') throw new Error(`vklab compare failed: ${stderr}`);
  const { verdict, changes } = JSON.parse(stdout);
  const blamed = changes
    .filter(({ change }) => change === 'regressed')
    .map(({ name }) => opOf(name));
  return {
    isCaught: { regression: true, pass: false }[verdict] ?? null,
    ops: [...new Set(blamed)],
  };
}

export async function fastRunner(sides, ops) {
  return (await compare(sides, '--scope', 'all', ...opsFlags(ops))).isCaught;
}
