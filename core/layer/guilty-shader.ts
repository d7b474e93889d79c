import type { FailureKind } from '../diagnosis/finding.ts';
import type { PipelineCompile, Recording } from './recording.ts';

/** What the driver was stuck on when the runner ended a process, and for how long. */
export interface Stall {
  on: 'compile' | 'fence';
  seconds: number;
}

/** How a process came to die, and the pipelines that may be to blame, oldest first. */
export interface Culprit {
  event: 'crashed' | 'refused' | 'failed' | 'never-compiled' | 'never-signalled' | 'lost';
  suspects: PipelineCompile[];
}

export interface ProcessEnding {
  /** The runner ended it. */
  hung: boolean;
  stall?: Stall;
  /** What its output shows. */
  kind: FailureKind;
}

/**
 * Causes come before effects: a failed compile or a lost device ends the program, and that can
 * crash any thread that is still compiling.
 */
export function culpritOf(recording: Recording, ending: ProcessEnding): Culprit | null {
  const { failedCompile, lost, compiling, earliestWait } = recording;
  if (failedCompile) {
    return { event: failedCompile.refusal ? 'refused' : 'failed', suspects: [failedCompile] };
  }
  if (lost) return { event: 'lost', suspects: lost };
  const crashedIn = crashedCompile(recording, ending);
  if (crashedIn) return { event: 'crashed', suspects: [crashedIn] };
  if (ending.stall?.on === 'compile') {
    return { event: 'never-compiled', suspects: [...compiling].slice(0, 1) };
  }
  if (ending.stall) return { event: 'never-signalled', suspects: earliestWait?.suspects ?? [] };
  return null;
}

function crashedCompile(
  { crash, compiling }: Recording,
  { hung, kind }: ProcessEnding,
): PipelineCompile | null {
  if (crash) return crash.compile;
  // A compiler can also exit, or be killed for its memory. Then no thread gets to say so.
  const isUnexplained = !hung && (kind === 'crash' || kind === 'driver-crash');
  const [only = null] = isUnexplained && compiling.size === 1 ? compiling : [];
  return only;
}
