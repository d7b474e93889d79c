import { randomUUID } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import { join, quote } from 'shlex';
import { LineSplitter } from '../../../core/line-splitter.ts';
import type { Invocation, ProcessExit } from '../../platforms/process.ts';
import { type OutputStream, runScript } from './run-script.ts';
import type { ShellClient } from './shell-client.ts';

/** Each side gives the other up only after it has missed this many pings. */
const PINGS_PER_TIMEOUT = 10;

/** Runs a program on a host to its end, and leaves none of its descendants behind. */
export async function runRemotely(link: ShellClient, invocation: Invocation): Promise<ProcessExit> {
  const { onLine, onOutput, signal } = invocation;
  const { timeoutSeconds } = link;
  const readers = { stdout: lineReader('stdout', onLine), stderr: lineReader('stderr', onLine) };
  const ended = new AbortController();
  try {
    const ending = await runScript(link, {
      script: watchedScript(invocation, timeoutSeconds * 2),
      timeoutSeconds,
      onPid: invocation.onStart,
      onOutput(bytes, stream) {
        onOutput?.(bytes.length);
        readers[stream].push(bytes);
      },
      onBegin(input) {
        const everyMs = (timeoutSeconds * 1000) / PINGS_PER_TIMEOUT;
        const pings = setInterval(() => input.write('ping\n'), everyMs);
        ended.signal.addEventListener('abort', () => clearInterval(pings));
        // The host must confirm it, or a dead connection would pass for a program that hung.
        const stop = (): void => void input.write('stop\n');
        signal.addEventListener('abort', stop, { signal: ended.signal });
        if (signal.aborted) stop();
      },
    });
    for (const reader of Object.values(readers)) reader.end();
    return /^\d+$/.test(ending)
      ? { code: Number(ending), signal: null }
      : { code: null, signal: `SIG${ending}` };
  } finally {
    ended.abort();
  }
}

function lineReader(
  stream: OutputStream,
  onLine: Invocation['onLine'],
): { push: (bytes: Buffer) => void; end: () => void } {
  const decoder = new StringDecoder();
  const lines = new LineSplitter((line) => onLine(line, stream));
  return { push: (bytes) => lines.push(decoder.write(bytes)), end: () => lines.end() };
}

/**
 * sshd and adbd give each shell a process group of its own. Where there is a /proc, a variable
 * that every descendant inherits also finds those that left the group.
 */
const END_TREE = `end_tree() {
  for file in $(grep -lsz "^$mark" /proc/[0-9]*/environ); do
    file=\${file#/proc/}; kill -s KILL "\${file%/*}"
  done
  kill -s KILL -- -$$
} >/dev/null 2>&1`;

/**
 * Answers the agent's pings, and ends the tree when told to, when its input closes, or when the
 * pings stay away. The first shell goes first, so that it can't report that death as a crash.
 */
const WATCHER = `give_up() { kill -s KILL $$; end_tree; }
{
  trap '' HUP PIPE
  while
    { sleep "$timeout" && give_up; } >/dev/null 3>&- 4>&- 5<&- &
    timer=$!
    read -r order && [ "$order" = ping ]
  do kill $timer; say here; done
  [ "$order" = stop ] && say end KILL
  give_up
} <&5 2>/dev/null &`;

/**
 * A shell gives 128 and a signal's number both for that signal and for such an exit code. Only a
 * signal makes it print a message too, but for INT, PIPE and TERM, which it may keep quiet about.
 */
const REPORT = `status=\${report##*=}
case $report in
  =130 | =141 | =143 | ?*=129 | ?*=1[3-9]?) say end "$(kill -l "$status")" ;;
  *) say end "$status" ;;
esac
end_tree`;

/** In a subshell `$$` is still its parent's, so a child is asked. */
const SAY_PID = `say pid "$(exec sh -c 'echo $PPID')"`;

function watchedScript({ file, args, env, cwd = '.' }: Invocation, timeout: number): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const program = `env -i "$mark" ${join([...variables, file, ...args])}`;
  const streams = '</dev/null >&3 2>&4 3>&- 4>&- 5<&-';
  return [
    `mark=VKLAB_PROCESS_TREE=${randomUUID()} timeout=${timeout}`,
    // A core file for each crash would fill a small disk.
    'exec 3>&1 4>&2 5<&0; ulimit -c 0',
    END_TREE,
    WATCHER,
    `report=$({ (exec ${streams}; ${SAY_PID}; cd ${quote(cwd)} && exec ${program}); echo "=$?"; } 2>&1)`,
    REPORT,
  ].join('\n');
}
