import { askLocally } from './operating-system.ts';
import { linuxPids, originOf } from './process-table.ts';
import { runWithin } from './run-with-timeout.ts';

const READING_MS = 3000;

/** The first process that had a variable. It led a process group, which has been killed. */
export interface EndedProgram {
  pid: number;
  /** Its `startOf`. */
  start: number;
}

/** The processes of a Unix that inherited this `NAME=value` from a program, and outlived its group. */
export function processesWith(
  variable: string,
  program: EndedProgram,
  os = process.platform,
): Promise<number[]> {
  return os === 'linux' ? foundInProc(variable, program) : foundByPs(variable);
}

/**
 * The processes that may descend from the program. Nearly always there are none, and then no
 * variables need be read. Linux gives an orphan to the first process or to another of our ancestors,
 * so a new process below any other old one is not the program's.
 */
export async function possibleStrays(program: EndedProgram): Promise<number[]> {
  const table = new Map((await linuxPids()).map((pid) => [pid, originOf(pid)]));
  const adopters = new Set([1]);
  for (let pid = process.ppid; pid > 0 && !adopters.has(pid); pid = table.get(pid)?.parent ?? 0)
    adopters.add(pid);

  const mayDescend = (pid: number): boolean => {
    const origin = table.get(pid);
    // A parent that is not in the table has just ended.
    if (!origin || pid === program.pid) return true;
    if (origin.start < program.start || pid === process.pid) return false;
    return adopters.has(origin.parent) || mayDescend(origin.parent);
  };
  return [...table].flatMap(([pid, origin]) =>
    origin && !origin.ended && origin.group !== program.pid && mayDescend(pid) ? pid : [],
  );
}

async function foundInProc(variable: string, program: EndedProgram): Promise<number[]> {
  const pids = await possibleStrays(program);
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
