// What a maintainer does without a lab: rebuild in a kept folder, and run the plain program.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { split } from 'shlex';
import { builtTree, recordBuilt, workspaceAt } from '../../agent/toolchains/workspace.ts';
import { Transcript } from '../../core/engine/process/transcript.ts';
import { workersFor } from '../../core/engine/session.ts';

const TARGET = 'test-backend-ops';
const cores = availableParallelism();

/** The processes in a job's log, with ggml's variables and none of the layer's. */
export function commandsIn(log) {
  return [...log.matchAll(/^\$ (.+)$/gm)].map(([, line]) => {
    const words = split(line);
    const start = words.findIndex((word) => word.endsWith(TARGET));
    const variables = words.slice(0, start).filter((word) => word.startsWith('GGML_'));
    const env = Object.fromEntries(variables.map((word) => word.split('=')));
    return { file: words[start], args: words.slice(start + 1), env };
  });
}

/** How long these take with nobody reading what they print. */
export async function replay(commands) {
  const began = performance.now();
  for (const { file, args, env } of commands) {
    await execa(file, args, { env, stdio: 'ignore', reject: false });
  }
  return (performance.now() - began) / 1000;
}

/** The folder in which the agent last built this tree, which saves a second cold build. */
export async function borrowWorkspace(dataFolder, tree) {
  const folder = join(dataFolder, 'agent', 'workspaces');
  for (const name of await readdir(folder)) {
    const workspace = workspaceAt(join(folder, name));
    if ((await builtTree(workspace)) !== tree) continue;
    await recordBuilt(workspace, '');
    return workspace;
  }
  throw new Error(`The agent has no workspace with ${tree}.`);
}

/** Puts an edit of the sample's file in the workspace, and times the build. */
export async function rebuild({ source, build }, sample, { path, edit }) {
  await writeFile(join(source, path), edit(await readFile(join(sample, path), 'utf8')));
  const args = ['--build', build, '--target', TARGET, '--parallel', String(cores)];
  return (await execa('cmake', args)).durationMs / 1000;
}

/** Runs the workspace's program until it ends, `limitSeconds` pass, or a result is `enough`. */
export async function runPlain({ bin }, { args = [], env, limitSeconds, enough }) {
  const flags = ['test', '-b', 'Vulkan0', '-j', String(workersFor({}, { cores })), ...args];
  const program = execa(join(bin, TARGET), flags, {
    env,
    timeout: Math.ceil(limitSeconds * 1000),
    buffer: false,
    stderr: 'ignore',
    reject: false,
  });
  const transcript = new Transcript();
  createInterface({ input: program.stdout }).on('line', (line) => {
    if (transcript.push(line, 'stdout') && enough?.(transcript.results.at(-1))) program.kill();
  });
  const { durationMs, timedOut } = await program;
  return { seconds: durationMs / 1000, timedOut, transcript };
}
