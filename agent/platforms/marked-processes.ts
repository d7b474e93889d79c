import { readFile } from 'node:fs/promises';
import { askLocally } from './operating-system.ts';
import { linuxPids, startOf } from './process-table.ts';

/** The processes of a Unix that inherited this `NAME=value` from vklab, wherever they are in the tree. */
export function processesWith(variable: string, os = process.platform): Promise<number[]> {
  return os === 'linux' ? foundInProc(variable) : foundByPs(variable);
}

async function foundInProc(variable: string): Promise<number[]> {
  // No descendant is older than vklab, and a large host has a thousand processes that are.
  const ownStart = startOf('self');
  const pids = (await linuxPids()).filter((pid) => startOf(pid) >= ownStart);
  const environments = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/environ`, 'latin1').catch(() => '')),
  );
  return pids.filter((_, index) => environments[index]?.includes(variable));
}

async function foundByPs(variable: string): Promise<number[]> {
  // Without a dash, `e` adds the variables on FreeBSD and on macOS alike.
  const lines = await askLocally({})('/bin/ps', ['axeww', '-o', 'pid=', '-o', 'command=']);
  const pids = lines?.flatMap((line) => (line.includes(variable) && /^ *\d+/.exec(line)) || []);
  return pids?.map(Number) ?? [];
}
