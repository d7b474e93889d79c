import { type FailedProgram, linesTiedTo } from '../../core/diagnosis/system-log-filter.ts';
import type { Execution, ServerReply } from '../../core/engine/process/execution.ts';
import {
  ALARM_SECONDS,
  isAlarmed,
  type Launch,
  type Program,
} from '../../core/engine/process/launch.ts';
import { endingLine, startLine } from '../../core/engine/process/log-lines.ts';
import type { Progress } from '../../core/protocol/job.ts';
import { shellLine } from '../../core/shell.ts';
import { collectThreadIds } from '../platforms/process-table.ts';
import { pathsOn } from '../platforms/program-paths.ts';
import type { Transport } from '../transports/transport.ts';
import type { LayerEventReader } from './layer-event-reader.ts';
import { sendRequests } from './llama-server-client.ts';
import { Watchdog } from './watchdog.ts';

/** How a suite reaches the device, and who is told what it does. */
export interface LaunchContext {
  transport: Transport;
  log: (line: string) => void;
  progress: (progress: Progress) => void;
  signal: AbortSignal;
  /** Whether a model may be fetched. It may unless this is false. */
  mayDownload?: boolean;
  /** The owner allows no binaries that were built elsewhere. */
  ownBuildsOnly?: boolean;
  guard?: LaunchGuard;
  /** An abort ends a process as a budget does, so that the results it has printed are kept. */
  keepsResults?: boolean;
}

/** Learns how each process went, and may forbid any more. */
export interface LaunchGuard {
  /** Throws a LabError if no process may start. */
  check(): void;
  note(execution: Execution, activity: string, signal: AbortSignal): Promise<void>;
}

export interface ObservedLaunch extends Launch {
  /** Gets each line too. */
  onOutput?: (line: string, stream: 'stdout' | 'stderr') => void;
}

/** On an abort ggml would attach gdb, which takes seconds and can wait forever. */
const ALWAYS = { GGML_NO_BACKTRACE: '1' };

const MAX_LOGGED_COMMAND = 2000;
const MAX_KERNEL_LINES = 40;

/** Runs a process to its end, or until it stops making progress. */
export async function runProgram(
  launch: ObservedLaunch,
  program: Program,
  runner: LaunchContext,
  events?: LayerEventReader,
): Promise<Execution> {
  const { transport, log, progress, signal, guard } = runner;
  guard?.check();
  const { file, args, cwd, transcript, activity, counter, listOnly } = launch;
  const invocation = { file, args, cwd, env: { ...ALWAYS, ...program.env, ...launch.env } };
  log(startLine(launch));
  log(`$ ${shellLine(invocation, transport.os).slice(0, MAX_LOGGED_COMMAND)}`);
  counter?.catchUp();
  progress({ activity, ...counter?.counts });

  const started = new Date();
  // A host that can't be asked fails the run itself.
  const watchdog = new Watchdog(
    launch,
    async () => (await transport.shaderCache(invocation.env).catch(() => null))?.bytes ?? 0,
  );
  const onLine = (line: string, stream: 'stdout' | 'stderr'): void => {
    launch.onOutput?.(line, stream);
    const isResult = transcript.push(line, stream);
    const logged = isResult && listOnly ? null : transcript.forLog(line);
    if (logged !== null) log(logged);
    if (transcript.isRefused) watchdog.stop('computing');
    if (isResult) onResult();
  };
  const onResult = (): void => {
    watchdog.feed();
    if (isAlarmed(launch, transcript)) watchdog.pauseWithin(ALARM_SECONDS);
    const result = transcript.results.at(-1);
    if (counter && result && launch.side === 'head' && !listOnly) {
      counter.add(result);
      progress({ activity, ...counter.counts });
    }
    if (listOnly && transcript.computed) watchdog.stop('computing');
  };
  const ended = new AbortController();
  const stop = AbortSignal.any([signal, watchdog.signal, ended.signal]);
  const pids = new Set<number>();
  const onStart = (pid: number): void => {
    pids.add(pid);
    if (transport.os === 'linux' && !transport.isRemote)
      void collectThreadIds(pid, pids, ended.signal);
  };
  const running = transport.run({ ...invocation, onLine, onStart, signal: stop }).finally(() => {
    watchdog.dismiss();
    ended.abort();
  });
  // A recording that can't be read ends the program too, or it would run on into the next task.
  const following = events
    ?.follow(watchdog.lookEveryMs, (seen) => watchdog.observe(seen), ended.signal)
    .finally(() => ended.abort());
  const replies: ServerReply[] = [];
  const requesting = sendRequests(
    launch,
    replies,
    { ...runner, signal: ended.signal },
    events,
  ).then(
    (isDone) => isDone && watchdog.stop('served'),
    (error: unknown) => {
      ended.abort();
      throw error;
    },
  );
  await Promise.allSettled([running, following, requesting]);
  const [exit] = await Promise.all([running, following, requesting]);
  if (!(runner.keepsResults && launch.mayBeCutShort)) signal.throwIfAborted();
  const report = { ...watchdog.report(), ...(signal.aborted && { stoppedFor: 'budget' as const }) };

  const wentWrong = !transcript.closed || transcript.failing.size > 0;
  const failed: FailedProgram = {
    name: pathsOn(transport.os).basename(file),
    pids: [...pids],
    signal: report.stoppedFor ? null : exit.signal,
    finished: transcript.closed,
    gpu: { name: program.deviceName ?? transcript.description ?? undefined, pci: program.pci },
  };
  const systemLog = wentWrong && !listOnly ? await systemLogOf(failed, transport, started) : [];
  for (const line of systemLog) log(line);
  const execution = { transcript, ...exit, ...report, systemLog, replies };
  const ending = endingLine(launch, execution);
  if (ending) log(ending);
  await guard?.note(execution, activity, signal);
  return execution;
}

async function systemLogOf(
  program: FailedProgram,
  transport: Transport,
  since: Date,
): Promise<string[]> {
  const lines = await transport.systemLog(since, program.pids[0]);
  return transport.os === 'android'
    ? lines
    : linesTiedTo(program, lines).slice(0, MAX_KERNEL_LINES);
}
