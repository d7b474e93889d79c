import type { Outcome } from '../../cases/outcome.ts';
import type { SideName } from '../../protocol/job.ts';
import { describeExit, type Execution, endedAbnormally } from './execution.ts';
import type { Launch } from './launch.ts';

// The lines that vklab adds to a log around each process, since no program says these things itself.

function subjectOf({ side, program }: Launch): string {
  return program ? 'a control or combined build' : side;
}

export const startLine = (launch: Launch): string => `vklab: running ${subjectOf(launch)}`;

/** Null for a process that came to its own end. */
export function endingLine(launch: Launch, execution: Execution): string | null {
  const { stoppedFor, silentSeconds, code, transcript } = execution;
  const subject = subjectOf(launch);
  if (stoppedFor === 'silence') {
    return `vklab: stopped ${subject}, as it gave no result for ${Math.round(silentSeconds)} s`;
  }
  if (stoppedFor === 'budget') {
    return `vklab: stopped ${subject}, to keep to the budget or to confirm a failure`;
  }
  if (transcript.problem) return `vklab: the harness gave up on ${subject}: ${transcript.problem}`;
  const hasDied = endedAbnormally(execution) || (!stoppedFor && code !== 0 && !transcript.closed);
  return hasDied ? `vklab: ${subject} died: ${describeExit(execution)}` : null;
}

/** A case that takes its process down prints no line. Without `outcome`, this is what to search for. */
export function fatalCaseLine(side: SideName, name: string, outcome?: Outcome): string {
  return `vklab: ${side} went down in ${name}, which ${outcome ?? ''}`;
}
