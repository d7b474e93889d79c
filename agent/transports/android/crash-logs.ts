import { groupBy } from '../../../core/group-by.ts';
import type { RemoteShell } from '../remote/shell.ts';

const MAX_FRAMES = 32;
const MAX_DRIVER_LINES = 20;

const REPORT_START = /^(\*\*\* ){4}/;
const FRAME = /^#\d+ pc /;
const HEADING = /^(Build fingerprint|pid|signal \d+|Abort message|Cause)\b/;

/** `-v epoch`: seconds, process, thread, level, tag and text. */
const ENTRY = /^\s*(\d+\.\d+) +(\d+) +\d+ [VDIWEF] (.*?) *: ?(.*)$/;
const DRIVER_TAG = /^(Adreno|vulkan|mali|kgsl|IMGSRV|MESA)/i;

/** Precedes each tombstone, with the time that it was written. */
const FILE_START = 'vklab-tombstone ';

/**
 * A retail phone may keep its tombstones from the shell, and its owner may have turned logcat off,
 * so both are read. The first line is the phone's time, which need not be the agent's.
 */
function printLogs(seconds: number): string {
  return `date +%s.%N
start=$(($(date +%s) - ${seconds}))
logcat -d -b main,system,crash -v threadtime -v epoch -T "$start.0" '*:W' 2>/dev/null
for file in /data/tombstones/tombstone_*[0-9]; do
  [ -r "$file" ] && [ "$(stat -c %Y "$file")" -ge "$start" ] || continue
  echo "${FILE_START}$(date -r "$file" +%s.%N)"; head -n 200 "$file"
done; true`;
}

/** The phone reads its clock only once the request has reached it, which can take this long. */
const MAX_DELAY_SECONDS = 30;

/** The report of the crash of process `pid`, which began at `since`, and the GPU driver's complaints in it. */
export async function readAndroidLog(
  shell: RemoteShell,
  root: string,
  since: Date,
  pid?: number,
): Promise<string[]> {
  const age = Math.ceil((Date.now() - since.getTime()) / 1000) + MAX_DELAY_SECONDS;
  const [now, ...lines] = await shell.lines('read the logs', printLogs(age));
  return linesOfInterest(lines, root, Number.parseFloat(String(now)) - age, pid);
}

/** A report may be public, so nothing of the owner's apps is kept. */
export function linesOfInterest(
  lines: string[],
  root: string,
  since: number,
  pid?: number,
): string[] {
  const [logcat = [], ...files] = splitAt(lines, (line) => line.startsWith(FILE_START));
  const entries = logcat.flatMap((line) => {
    const [, time, writer, tag = '', text = ''] = ENTRY.exec(line) ?? [];
    return Number(time) >= since ? [{ writer, tag, text }] : [];
  });
  // The reports of two crashes can be written at once, and logcat may drop the line that parts them.
  const dumps = entries.filter(({ tag }) => tag === 'DEBUG');
  const logged = [...groupBy(dumps, ({ writer }) => writer).values()].flatMap((dump) => {
    const texts = dump.map(({ text }) => text);
    return splitAt(texts, (line) => REPORT_START.test(line));
  });
  const tombstones = files.filter(([first]) => Number(first?.slice(FILE_START.length)) >= since);
  const reports = [...logged, ...tombstones];
  const namesUs = (line: string): boolean =>
    line.startsWith(`pid: ${pid},`) && line.includes(`>>> ${root}/`);
  const ours = reports.findLast((report) => report.some(namesUs));
  const complaints = entries
    .filter(({ writer, tag }) => Number(writer) === pid && DRIVER_TAG.test(tag))
    .slice(-MAX_DRIVER_LINES);
  return [...complaints.map(({ tag, text }) => `${tag}: ${text}`), ...summarise(ours ?? [], root)];
}

/** The cause, and the stack of the thread that died, which comes first. */
function summarise(report: string[], root: string): string[] {
  const ownFolder = new RegExp(`${root}/\\w+/\\w+/`, 'g');
  const lines = report.map((line) => line.trim().replace(ownFolder, ''));
  const top = lines.findIndex((line) => FRAME.test(line));
  if (top < 0) return lines.filter((line) => HEADING.test(line));
  const [stack = []] = splitAt(lines.slice(top), (line) => !FRAME.test(line));
  const headings = lines.slice(0, top).filter((line) => HEADING.test(line));
  return [...headings, ...stack.slice(0, MAX_FRAMES)];
}

/** Each part but the first begins with such a line. */
function splitAt(lines: string[], begins: (line: string) => boolean): string[][] {
  const parts: string[][] = [[]];
  for (const line of lines) {
    if (begins(line)) parts.push([]);
    parts.at(-1)?.push(line);
  }
  return parts;
}
