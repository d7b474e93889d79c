import { type Block, literal, paragraph, strong, table } from '../reports/document.ts';
import { count, grouped } from '../words.ts';
import type { Difference } from './differences.ts';
import type { Reproduction } from './failures.ts';

/** Null stands for a result that recorded no environment. */
export function differenceBlocks(differences: Difference[] | null): Block[] {
  if (!differences) return [paragraph('The result has no environment to compare this one with.')];
  if (differences.length === 0) return [paragraph('This environment matches the recorded one.')];
  const cell = (value: string | null) => (value === null ? 'not set' : literal(value));
  const rows = differences.map(({ key, recorded, here }) => [
    literal(key),
    cell(recorded),
    cell(here),
  ]);
  return [
    paragraph('This environment differs from the recorded one:'),
    table([['What', 'Recorded', 'Here'], ...rows]),
  ];
}

export function reproductionBlocks(
  { reproduced, recurred, missing }: Reproduction,
  { verdict, wasNarrowed }: { verdict: string; wasNarrowed: boolean },
): Block[] {
  if (verdict === 'unjudged' && !reproduced && recurred.length === 0) {
    return [paragraph(strong('Could not be tried', 'doubtful'), ': the rerun is unjudged.')];
  }
  const total = recurred.length + missing.length;
  const word = reproduced ? strong('Reproduced') : strong('Not reproduced', 'doubtful');
  const detail =
    total === 0
      ? `no failure was recorded, and the verdict here is ${reproduced ? 'the same' : 'another'}`
      : `${grouped(recurred.length)} of ${count(total, 'recorded failure')} recurred`;
  const advice = 'Some failures need the cases that ran before them: `--all` runs those too.';
  return [
    paragraph(word, `: ${detail}.`),
    ...(wasNarrowed && !reproduced ? [paragraph(advice)] : []),
  ];
}
