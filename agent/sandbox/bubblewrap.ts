import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { LabError } from '../../core/errors.ts';
import { type Invocation, type ProcessExit, runProcess } from '../platforms/process.ts';
import { isRunning } from '../platforms/process-table.ts';
import { sendSignal } from '../platforms/process-tree.ts';
import type { Cgroup } from './cgroup.ts';
import { seccompFilter } from './seccomp.ts';

/** Namespaces of its own, no network among them, and no way to make more or to gain a privilege. */
export const ISOLATION = [
  ...['--unshare-all', '--unshare-user', '--disable-userns', '--hostname', 'sandbox'],
  ...['--cap-drop', 'ALL', '--new-session', '--die-with-parent', '--clearenv'],
];

/**
 * Joins a cgroup through each file before `--`, and closes what vklab may have inherited, which
 * bubblewrap would hand on. bubblewrap reads its filter from `$0.bpf` and reports to `$0`. A plain
 * `sh` can't close a descriptor above 9.
 */
const LAUNCHER = [
  'while [ "$1" != -- ]; do echo 0 >"$1" || exit; shift; done; shift',
  'cd /proc/self/fd && for fd in *; do [ "$fd" -le 2 ] || exec {fd}>&-; done',
  'cd / && exec bwrap --json-status-fd 9 --seccomp 8 "$@" 9>"$0" 8<"$0.bpf"',
].join(' && ');

/** A process stuck in a GPU driver ends only when the driver lets it, but runs no more code. */
const EMPTYING_MS = 10_000;
const POLL_MS = 5;

/**
 * Runs bubblewrap with the invocation's arguments until nothing is left in the sandbox, and gives
 * the exit of the program inside. Throws a LabError if that program was never started.
 * `folder` takes files that the program must not see.
 */
export async function runBubblewrap(
  invocation: Omit<Invocation, 'file'>,
  folder: string,
  cgroup: Cgroup | null,
): Promise<ProcessExit> {
  const statusFile = join(folder, `status-${randomUUID()}`);
  const filterFile = `${statusFile}.bpf`;
  await writeFile(filterFile, seccompFilter({ hasCgroup: cgroup !== null }));
  let lastLine = '';
  const exit = await runProcess({
    ...invocation,
    file: 'bash',
    args: ['-c', LAUNCHER, statusFile, ...(cgroup?.joinFiles ?? []), '--', ...invocation.args],
    onLine(line, stream) {
      lastLine = line;
      invocation.onLine(line, stream);
    },
  });
  const status = await readFile(statusFile, 'utf8').catch(() => '');
  await Promise.all([statusFile, filterFile].map((file) => rm(file, { force: true })));
  const firstProcess = /"child-pid": *(\d+)/.exec(status)?.[1];
  if (firstProcess) await empty(Number(firstProcess));

  if (exit.signal || invocation.signal.aborted) return exit;
  if (!status.includes('"exit-code"')) throw new LabError(`The sandbox did not start: ${lastLine}`);
  return withSignalNamed(exit);
}

/** The first process of a namespace takes all others with it, and is the last to go. */
async function empty(firstProcess: number): Promise<void> {
  const deadline = performance.now() + EMPTYING_MS;
  while ((await isRunning(firstProcess)) && performance.now() < deadline) {
    sendSignal(firstProcess, 'SIGKILL');
    await delay(POLL_MS);
  }
}

/** bubblewrap exits with 128 + n for a program that died of signal n. */
function withSignalNamed(exit: ProcessExit): ProcessExit {
  const named = Object.entries(constants.signals).find(([, number]) => exit.code === 128 + number);
  return named ? { code: null, signal: named[0] } : exit;
}
