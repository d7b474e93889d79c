import { deathOf, type Execution } from '../engine/process/execution.ts';
import { argumentsOf, type Launch, type Program } from '../engine/process/launch.ts';
import { ask, type Steps } from '../engine/steps.ts';
import type { SideName } from '../protocol/job.ts';
import type { HarnessTranscript } from './transcript.ts';

/** Each line is a keyword and its words. The first names the command. */
export type HarnessScript = (string | number)[][];

/** One side's test program, and the device that it is to use. */
export interface HarnessTarget {
  side: SideName;
  program: Program;
  /** Such as `Vulkan0`. */
  backend: string;
}

export interface HarnessLaunch<Report>
  extends HarnessTarget,
    Pick<Launch, 'activity' | 'hangSeconds'>,
    Partial<Omit<Launch, 'side' | 'activity' | 'hangSeconds' | 'program' | 'script'>> {
  script: HarnessScript;
  transcript: HarnessTranscript<Report>;
  /** Which of the program's two lists of cases a script's places refer to. */
  mode?: 'test' | 'perf';
}

/** Runs one process in which the harness executes the script. */
export function* runHarness<Report>(launch: HarnessLaunch<Report>): Steps<Execution> {
  return yield* ask('run', harnessLaunch(launch));
}

export function harnessLaunch<Report>(launch: HarnessLaunch<Report>): Launch {
  const { program, backend, script, mode = 'test', args = [], ...rest } = launch;
  return {
    env: {},
    listOnly: false,
    limitSeconds: Number.POSITIVE_INFINITY,
    ...rest,
    file: program.file,
    args: [...argumentsOf({ mode, backend, workers: 1 }), ...args],
    script: scriptText(script),
  };
}

export function scriptText(script: HarnessScript): string {
  return script.map((words) => `${words.join(' ')}\n`).join('');
}

/** Why the harness never reached the device, as a clause. Null if it did. */
export function startProblemOf<Report>(
  transcript: HarnessTranscript<Report>,
  execution: Execution,
): string | null {
  if (transcript.description !== null) return null;
  if (transcript.problem) return transcript.problem;
  // The program refuses the harness's argument when it is left to itself.
  if (transcript.tail.some((line) => line.startsWith('Usage:'))) return 'it was not loaded';
  return `it did not start (${deathOf(execution).finding.lines.at(-1)})`;
}

/** The problem lies in how the program is built, and says nothing of the device. */
export function isUnfitProgram(problem: string): boolean {
  return /^(it was not loaded|its ggml |the program )/.test(problem);
}
