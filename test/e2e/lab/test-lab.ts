import { mkdtemp, readdir, readFile, readlink, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, vi } from 'vitest';
import { type Run, runSchema } from '../../../core/protocol/run.ts';
import { onlyLavapipe } from '../../support/lavapipe.ts';
import { createMiniGgml, EDITS, MINI_CASES } from '../../support/mini-ggml.ts';
import { sharedNativeParts } from '../../support/native.ts';
import { vklab } from '../../support/vklab.ts';

export const PATIENCE = { timeout: 110_000, interval: 50 };

type Variables = Record<string, string>;

/** Nothing from the shell that runs the tests may point them at another lab. */
const OWN_VARIABLES = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(VKLAB_|DATABASE_URL|REDIS_URL)/.test(name)),
);

/** The tiny ggml with a `planted` branch, and commands to run in it. One serves a whole file. */
export async function createTestLab(binary?: string) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'vklab-e2e-')));
  const repo = await createMiniGgml(join(folder, 'mini-ggml'));
  await repo.branch('planted', EDITS.breakScale);
  const machine = { ...(await onlyLavapipe(folder)), ...(await sharedNativeParts(folder)) };
  const running = new Set<() => Promise<unknown>>();
  afterAll(async () => {
    await Promise.all([...running].map((stop) => stop()));
    await rm(folder, { recursive: true, force: true });
  });

  /** Starts vklab on the data folder called `data`. */
  function launch(data: string, args: string[], env: Variables = {}) {
    const subprocess = vklab(
      args,
      {
        cwd: repo.folder,
        env: {
          ...OWN_VARIABLES,
          ...machine,
          TMPDIR: folder,
          VKLAB_DATA_DIR: join(folder, data),
          ...env,
        },
        extendEnv: false,
        forceKillAfterDelay: false,
      },
      binary,
    );
    let output = '';
    let ended = false;
    const ending = subprocess.then(({ exitCode, stdout, stderr }) => {
      ended = true;
      return { exitCode, stdout: String(stdout), stderr: String(stderr) };
    });
    subprocess.stderr?.on('data', (text) => {
      output += text;
    });
    const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
      subprocess.kill(signal);
      return ending;
    };
    running.add(stop);
    return {
      pid: Number(subprocess.pid),
      ending,
      stop,
      /** Waits for it to say this on stderr. */
      says: (pattern: RegExp) =>
        vi.waitUntil(() => {
          const match = pattern.exec(output);
          if (!match && ended) throw new Error(`vklab ended without saying ${pattern}:\n${output}`);
          return match;
        }, PATIENCE),
    };
  }

  /** As `launch`, for a process that must not outlive the test. */
  function start(data: string, args: string[], env: Variables = {}) {
    const launched = launch(data, args, env);
    onTestFinished(async () => void (await launched.stop()));
    return launched;
  }

  return { folder, repo, launch, start };
}

export type Launched = ReturnType<Awaited<ReturnType<typeof createTestLab>>['launch']>;

export async function urlOf(lab: Launched) {
  const [, url] = await lab.says(/The lab is up at (http:[/\d.:]+)/);
  return url;
}

/** The run that a `--json` command printed, once it has ended with this code. */
export async function reportOf(command: Launched, exitCode: number) {
  const ending = await command.ending;
  expect(ending.exitCode, ending.stderr + ending.stdout).toBe(exitCode);
  return runSchema.parse(JSON.parse(ending.stdout));
}

export function expectPlantedBug(run: Run) {
  expect(run.verdict).toBe('regression');
  expect(run.jobs).not.toEqual([]);
  for (const { result } of run.jobs) {
    const changes = result?.changes.map(({ name, change }) => `${name.split('(')[0]} ${change}`);
    expect(changes).toEqual(Array(MINI_CASES.scale).fill('SCALE regressed'));
  }
}

/** Exit code 2, and one line that names the cause. */
export async function expectRefusal(command: Launched, cause: string | RegExp) {
  const { exitCode, stdout, stderr } = await command.ending;
  expect(stderr).toMatch(cause);
  expect(stderr).toMatch(/^vklab: .+$/);
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
}

/** The processes that work in a data folder, run a program from it or were given it. */
export async function processesOf(dataFolder: string) {
  const found: Array<{ pid: number; command: string }> = [];
  for (const pid of (await readdir('/proc')).map(Number).filter(Number.isInteger)) {
    const text = (name: string) => readFile(`/proc/${pid}/${name}`, 'utf8').catch(() => '');
    const command = (await text('cmdline')).replaceAll('\0', ' ');
    const cwd = await readlink(`/proc/${pid}/cwd`).catch(() => '');
    const given = (await text('environ')).includes(`VKLAB_DATA_DIR=${dataFolder}\0`);
    if (given || `${command} ${cwd}/`.includes(`${dataFolder}/`)) found.push({ pid, command });
  }
  return found;
}
