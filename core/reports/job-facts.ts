import prettyMs from 'pretty-ms';
import type { Outcome } from '../cases/outcome.ts';
import { SIDES } from '../protocol/job.ts';
import type { JobResult, Verdict } from '../protocol/result.ts';
import { count, grouped } from '../text-format.ts';
import { compilationLine } from './compilation.ts';
import { deviceLine, twinLine } from './device.ts';
import { type Block, list, paragraph, words } from './document.ts';
import { impactLines } from './impact.ts';
import { shaderLines } from './shaders.ts';

/** A job's result, or that of one program with no base. */
export type Reportable = Omit<JobResult, 'verdict' | Comparisons> &
  Partial<Pick<JobResult, Comparisons>> & { verdict: Verdict | 'failure' };
type Comparisons = 'changes' | 'builds' | 'timings' | 'timingSummary';

/** What ran, and on what. */
export function factBlocks(result: Reportable, shadersTold = false): Block[] {
  const facts = [
    deviceLine(result),
    twinLine(result),
    words(casesLine(result)),
    words(compilationLine(result.compilation)),
    ...result.leftOut.map(({ cases, reason }) =>
      words(`Left out: ${count(cases, 'case')} ${reason}.`),
    ),
    words(harnessLine(result)),
    ...impactLines(result).map(words),
    ...shaderLines(result.shaders, shadersTold).map(words),
    words(result.timingSummary ? '' : buildLine(result)),
    ...result.notes.map(words),
  ].filter((line) => line.length > 0);
  return list(facts.map((line) => [paragraph(...line)]));
}

const COUNTED: Outcome[] = ['passed', 'failed', 'crashed', 'hung', 'unsupported'];

function casesLine({ counts, changes = [], compilation }: Reportable): string {
  const wordFor = (outcome: Outcome): string =>
    compilation && outcome === 'passed' ? 'traced and not run' : outcome;
  const outcomes = COUNTED.filter((outcome) => counts[outcome] > 0).map(
    (outcome) => `${grouped(counts[outcome])} ${wordFor(outcome)}`,
  );
  // A new case that fails is listed under what it means, but it was added all the same.
  const added = changes.filter(({ base }) => base === null).length;
  const removed = changes.filter(({ head }) => head === null).length;
  const turnover =
    added + removed > 0
      ? ` Head adds ${count(added, 'case')} and removes ${grouped(removed)}.`
      : '';
  return outcomes.length > 0 ? `Cases: ${outcomes.join(', ')}.${turnover}` : turnover.trim();
}

function harnessLine({ withoutHarness }: Reportable): string {
  if (!withoutHarness) return '';
  return `The plain program ran the cases, and not vklab's harness: ${withoutHarness}.`;
}

function buildLine({ builds = {} }: Reportable): string {
  const parts = SIDES.flatMap((side) => {
    const build = builds[side];
    if (!build || build.failure) return [];
    const time = prettyMs(build.seconds * 1000, { secondsDecimalDigits: 0 });
    return [build.cached ? `${side} was at hand` : `${side} took ${time}`];
  });
  return parts.length > 0 ? `Builds: ${parts.join(', ')}.` : '';
}
