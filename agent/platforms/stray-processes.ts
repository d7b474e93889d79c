import { askLocally } from './operating-system.ts';
import { linuxPids, startOf } from './process-table.ts';
import { runWithin } from './run-with-timeout.ts';

const READING_MS = 3000;

/**
 * The processes of a Unix that inherited this `NAME=value` from vklab, wherever they are in the tree.
 * `since` is the `startOf` the first that had it.
 */
export function processesWith(
  variable: string,
  since: number,
  os = process.platform,
): Promise<number[]> {
  return os === 'linux' ? foundInProc(variable, since) : foundByPs(variable);
}

async function foundInProc(variable: string, since: number): Promise<number[]> {
  // Reading variables is slow, and nearly all of a host's processes are too old to have this one.
  const pids = (await linuxPids()).filter((pid) => pid !== process.pid && startOf(pid) >= since);
  const files = await filesHolding(
    variable,
    pids.map((pid) => `/proc/${pid}/environ`),
  );
  return files.map((file) => Number(file.split('/')[2]));
}

/**
 * A process that is stuck in a GPU driver can block the readers of its `environ` for good. Node
 * can't abandon a read, and has only four threads for all its files, so another program reads.
 */
export async function filesHolding(text: string, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const { PATH } = process.env;
  const found = await runWithin(READING_MS, 'grep', ['-lsF', '--', text, ...files], { PATH });
  if (found || files.length === 1) return found?.stdout ?? [];
  const each = await Promise.all(files.map((file) => filesHolding(text, [file])));
  return each.flat();
}

async function foundByPs(variable: string): Promise<number[]> {
  // Without a dash, `e` adds the variables on FreeBSD and on macOS alike.
  const lines = await askLocally({})('/bin/ps', ['axeww', '-o', 'pid=', '-o', 'command=']);
  const pids = lines?.flatMap((line) => (line.includes(variable) && /^ *\d+/.exec(line)) || []);
  return pids?.map(Number) ?? [];
}
