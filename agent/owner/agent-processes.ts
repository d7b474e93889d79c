import { sum } from 'simple-statistics';
import { LabError } from '../../core/errors.ts';
import { askLocally } from '../platforms/operating-system.ts';
import { descendantsOf, linuxProcesses, type ProcessInfo } from '../platforms/process-table.ts';

const WINDOWS = `Get-CimInstance Win32_Process |
  ForEach-Object { $_.ProcessId, $_.ParentProcessId, ($_.WorkingSetSize -shr 10) -join ' ' }`;

/** Every process on the agent's machine. */
async function listProcesses(): Promise<ProcessInfo[]> {
  if (process.platform === 'linux') return linuxProcesses();
  const ask = askLocally(process.env);
  const lines = await (process.platform === 'win32'
    ? ask('powershell', ['-NoProfile', '-Command', WINDOWS])
    : ask('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'rss=']));
  if (!lines) throw new LabError("This machine's processes can't be listed.");
  return lines.map((line) => {
    const [pid = 0, parent = 0, kib = 0] = line.trim().split(/\s+/).map(Number);
    return { pid, parent, bytes: kib * 1024 };
  });
}

/** What the programs that the agent has started use between them. */
export async function memoryOfWork(): Promise<number> {
  return sum(descendantsOf(process.pid, await listProcesses()).map(({ bytes }) => bytes));
}

/** Whether one of these is running and is not the agent's. An ended one may have been the agent's. */
export async function anyIsOwners(pids: number[]): Promise<boolean> {
  if (pids.length === 0) return false;
  const all = await listProcesses();
  const own = new Set(descendantsOf(process.pid, all));
  return all.some((it) => pids.includes(it.pid) && !own.has(it));
}
