import { vendorOfKernelLine, vendorOfName } from '../devices/vendors.ts';
import { isSoftwareName } from '../ggml/test-output.ts';
import { NAME_WITHIN, REST_WITHIN } from './process-attribution.ts';
import { captureOf, type LogSignature } from './rule.ts';
import { NAMED_GPU_ERROR, REPORT_NAME, REPORT_REST, REPORT_START } from './rules/other-programs.ts';

/** What is known of a program that went wrong, by which a system's log can be tied to it. */
export interface FailedProgram {
  /** Its file's name, with no folder. */
  name: string;
  /** Its own id first, then those of threads and children that were seen. All are the host's. */
  pids: number[];
  /** The signal that ended it, unless vklab sent that. */
  signal: string | null;
  /** It printed its summary, so nothing took its GPU away. */
  finished: boolean;
  gpu: { name?: string; pci?: string };
}

/** Lines about one process, with its id or its thread's, and the signals that they go with. */
const PROCESS_LINES: { pattern: RegExp; signal?: RegExp }[] = [
  { pattern: /\[(\d+)\]: segfault at /, signal: /SEGV|BUS/ },
  { pattern: /\btraps: .{1,32}?\[(\d+)\] /, signal: /SEGV|BUS|ILL|FPE|TRAP/ },
  { pattern: /[Oo]ut of memory\b(?:.{0,80}? process (\d+))?/, signal: /KILL/ },
  { pattern: /\boom-kill:(?:.*,pid=(\d+))?/, signal: /KILL/ },
  // FreeBSD, macOS and Windows
  { pattern: /\bpid (\d+) \(.{0,80}(?:exited on signal|was killed)/, signal: /SIG/ },
  { pattern: /\[([1-9]\d*)\]:? +\(Metal\)/ },
  { pattern: /Resource-Exhaustion-Detector/ },
];

/** Linux keeps only so much of a program's name. */
const NAME_LENGTH = 15;
const NO_NAME = /^(<unknown>|kworker|no process)/;
const PID = /(?:\bpid[= ]|[\w)-] ?\[)(\d+)\b(?![.:]\d)/g;

/** Without the function, which NVIDIA's driver leaves out. */
const PCI_DEVICE = /\b[\da-f]{4}:[\da-f]{2}:[\da-f]{2}\b/;

const shows = ({ patterns }: LogSignature, line: string): boolean =>
  patterns.some((it) => it.test(line));

/** Those lines of a system's log that are about this program's processes or about its GPU. */
export function linesTiedTo(program: FailedProgram, lines: string[]): string[] {
  // A report of several lines may name its GPU only in the first.
  let source = '';
  return lines.filter((line, index) => {
    const aboutProcess = isOwnProcess(program, line);
    if (aboutProcess !== null) return aboutProcess;
    if (PCI_DEVICE.test(line) || vendorOfKernelLine(line)) source = line;
    return isOwnGpuError(program, source, namingLine(lines, index));
  });
}

/** Null for a line that is not about one process. */
function isOwnProcess(program: FailedProgram, line: string): boolean | null {
  const kind = PROCESS_LINES.find(({ pattern }) => pattern.test(line));
  if (!kind) return null;
  const pid = Number(kind.pattern.exec(line)?.[1]);
  if (program.pids.includes(pid)) return true;
  // A thread may live too briefly to be seen. But another job runs a program of the same name,
  // so this one must have started before that thread, and ended as the line says.
  const isOlder = pid < (program.pids[0] ?? 0);
  const endedSo = kind.signal?.test(program.signal ?? '') ?? true;
  return line.includes(program.name.slice(0, NAME_LENGTH)) && endedSo && !isOlder;
}

/** `source` is the line that tells the GPU, and `naming` the one that tells whose work it was. */
function isOwnGpuError(
  program: FailedProgram,
  source: string,
  naming: string | undefined,
): boolean {
  const gpu = whoseGpu(program.gpu, source);
  if (!naming) return gpu === 'own';
  if ([...naming.matchAll(PID)].some(([, pid]) => program.pids.includes(Number(pid)))) return true;
  if (nameIn(naming)?.startsWith(program.name.slice(0, NAME_LENGTH))) return gpu !== 'other';
  // Another program's hang can stall or reset the GPU under this one, but spoils no result.
  return gpu === 'own' && !program.finished;
}

function whoseGpu({ name, pci }: FailedProgram['gpu'], line: string): 'own' | 'other' | 'unknown' {
  const address = PCI_DEVICE.exec(line)?.[0];
  if (address && pci) return pci.startsWith(address) ? 'own' : 'other';
  if (!name) return 'unknown';
  if (isSoftwareName(name)) return address ? 'other' : 'unknown';
  const vendor = vendorOfKernelLine(line);
  return !vendor || vendor === vendorOfName(name) ? 'own' : 'other';
}

/** The line of this line's report that names a program, if one does. */
function namingLine(lines: string[], index: number): string | undefined {
  const line = lines[index] ?? '';
  if (nameIn(line)) return line;
  const endsSearch = (other: string): boolean => shows(REPORT_START, other) || !!nameIn(other);
  const found = shows(REPORT_START, line)
    ? lines.slice(index + 1, index + 1 + NAME_WITHIN).find(endsSearch)
    : shows(REPORT_REST, line) &&
      lines.slice(Math.max(0, index - REST_WITHIN), index).findLast(endsSearch);
  return found && shows(REPORT_NAME, found) && nameIn(found) ? found : undefined;
}

function nameIn(line: string): string | null {
  const name = captureOf(NAMED_GPU_ERROR, line) ?? captureOf(REPORT_NAME, line);
  return name === null || NO_NAME.test(name) ? null : name;
}
