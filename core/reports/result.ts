import { pathBlocks, statisticsBlocks } from './compilation.ts';
import { deviceLabel } from './device.ts';
import { type Block, heading, literal, type Phrase, strong } from './document.ts';
import { explanationBlocks } from './explanations.ts';
import { factBlocks, type Reportable } from './job-facts.ts';
import { type ReportFormat, type ReportStyle, write } from './output-format.ts';
import { timingBlocks, timingDetails } from './timing/tables.ts';
import { type TunedHead, tuningBlocks } from './timing/tuning.ts';

export function renderResult(
  result: Reportable,
  format: ReportFormat,
  style?: ReportStyle,
): string {
  const title = heading(2, verdictWord(result.verdict), `: ${result.reason}`);
  return write([title, ...resultBlocks(result)], format, style);
}

/** Several heads, each timed against the same base. */
export function renderTuning(
  heads: (Reportable & TunedHead)[],
  format: ReportFormat,
  style?: ReportStyle,
): string {
  const ofEach = heads.flatMap((head) => [
    heading(3, literal(head.label), ': ', verdictWord(head.verdict), `. ${head.reason}`),
    ...factBlocks(head),
    ...findingBlocks(head),
  ]);
  return write([...tuningBlocks(heads), ...ofEach], format, style);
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
  const statistics = statisticsBlocks([{ ...result, device: deviceLabel(result) }]);
  return [...timings, ...factBlocks(result, shadersTold), ...findingBlocks(result), ...statistics];
}

/** What differs between the sides, and why. The tables of timings and statistics stand apart. */
export function findingBlocks({ timings = [], explanations, compilation }: Reportable): Block[] {
  return [
    ...timingDetails(timings),
    ...explanationBlocks(explanations),
    ...pathBlocks(compilation),
  ];
}
