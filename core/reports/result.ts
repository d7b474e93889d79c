import prettyMs from 'pretty-ms';
import type { Outcome } from '../cases/outcome.ts';
import { SIDES } from '../protocol/job.ts';
import type { JobResult, Verdict } from '../protocol/result.ts';
import { count, grouped } from '../words.ts';
import { deviceLine, twinLine } from './device.ts';
import { type Block, heading, list, type Phrase, paragraph, strong, words } from './document.ts';
import { explanationBlocks } from './explanations.ts';
import { type Format, type Style, write } from './format.ts';
import { shaderLines } from './shaders.ts';
import { timingBlocks, timingDetails } from './timing/blocks.ts';

/** A job's result, or that of one program with no base. */
export type Reportable = Omit<JobResult, 'verdict' | Comparisons> &
  Partial<Pick<JobResult, Comparisons>> & { verdict: Verdict | 'failure' };
type Comparisons = 'changes' | 'builds' | 'timings' | 'timingSummary';

export function renderResult(result: Reportable, format: Format, style?: Style): string {
  const title = heading(2, verdictWord(result.verdict), `: ${result.reason}`);
  return write([title, ...resultBlocks(result)], format, style);
}

export function verdictWord(verdict: Reportable['verdict']): Phrase {
  return {
    pass: strong('Pass', 'good'),
    regression: strong('Regression', 'bad'),
    failure: strong('Failure', 'bad'),
    unjudged: strong('Unjudged', 'doubtful'),
  }[verdict];
}

/** All of a result but its verdict. */
export function resultBlocks(result: Reportable, shadersTold = false): Block[] {
  const timings = timingBlocks({ timings: [], timingSummary: null, ...result });
  return [...timings, ...factBlocks(result, shadersTold), ...findingBlocks(result)];
}

/** What differs between the sides, and why. The table of timings stands apart. */
export function findingBlocks({ timings = [], explanations }: Reportable): Block[] {
  return [...timingDetails(timings), ...explanationBlocks(explanations)];
}

/** What ran, and on what. */
export function factBlocks(result: Reportable, shadersTold = false): Block[] {
  const facts = [
    deviceLine(result),
    twinLine(result),
    words(casesLine(result)),
    ...result.leftOut.map(({ cases, reason }) =>
      words(`Left out: ${count(cases, 'case')} ${reason}.`),
    ),
    ...shaderLines(result.shaders, shadersTold).map(words),
    words(result.timingSummary ? '' : buildLine(result)),
    ...result.notes.map(words),
  ].filter((line) => line.length > 0);
  return list(facts.map((line) => [paragraph(...line)]));
}

const COUNTED: Outcome[] = ['passed', 'failed', 'crashed', 'hung', 'unsupported'];

function casesLine({ counts, changes = [] }: Reportable): string {
  const outcomes = COUNTED.filter((outcome) => counts[outcome] > 0).map(
    (outcome) => `${grouped(counts[outcome])} ${outcome}`,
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

function buildLine({ builds = {} }: Reportable): string {
  const parts = SIDES.flatMap((side) => {
    const build = builds[side];
    if (!build || build.failure) return [];
    const time = prettyMs(build.seconds * 1000, { secondsDecimalDigits: 0 });
    return [build.cached ? `${side} was at hand` : `${side} took ${time}`];
  });
  return parts.length > 0 ? `Builds: ${parts.join(', ')}.` : '';
}
