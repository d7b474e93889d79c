import { groupBy } from '../group-by.ts';
import type { EnvironmentMismatch } from '../reproduction/environment-diff.ts';
import type { Reproduction } from '../reproduction/recorded-failures.ts';
import { isUndecided, type Recurrence } from '../reproduction/recurrence.ts';
import type { Rate } from '../statistics/fisher.ts';
import { count, grouped, percent } from '../text-format.ts';
import { type Block, literal, paragraph, strong, table } from './document.ts';

/** Null stands for a result that recorded no environment. */
export function differenceBlocks(differences: EnvironmentMismatch[] | null): Block[] {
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
  {
    verdict,
    wasNarrowed,
    noun = 'failure',
  }: { verdict: string; wasNarrowed: boolean; noun?: string },
): Block[] {
  if (verdict === 'unjudged' && !reproduced && recurred.length === 0) {
    return [paragraph(strong('Could not be tried', 'doubtful'), ': the rerun is unjudged.')];
  }
  const total = recurred.length + missing.length;
  const word = reproduced ? strong('Reproduced') : strong('Not reproduced', 'doubtful');
  const detail =
    total === 0
      ? `no ${noun} was recorded, and the verdict here is ${reproduced ? 'the same' : 'another'}`
      : `${grouped(recurred.length)} of ${count(total, `recorded ${noun}`)} recurred`;
  const advice = 'Some failures need the cases that ran before them: `--all` runs those too.';
  return [
    paragraph(word, `: ${detail}.`),
    ...(wasNarrowed && !reproduced ? [paragraph(advice)] : []),
  ];
}

/** The rates of the recorded failures. Those that fared alike share a row. */
export function recurrenceBlocks(recurrences: Recurrence[]): Block[] {
  if (recurrences.length === 0) return [];
  const alike = groupBy(recurrences, (it) => ratesOf(it).join());
  const rows = [...alike.values()].map(([first, ...others]) => [
    `\`${first.name.replaceAll('`', '')}\`${others.length > 0 ? ` and ${grouped(others.length)} more` : ''}`,
    ...ratesOf(first),
  ]);
  const undecided = recurrences.filter(isUndecided).length;
  const doubt = `: ${count(undecided, 'failure')} had too few runs here to be called gone.`;
  return [
    table([['Failure', 'Recorded', 'Here', 'Chance that it was missed'], ...rows]),
    ...(undecided > 0 ? [paragraph(strong('Undecided', 'doubtful'), doubt)] : []),
  ];
}

function ratesOf({ recorded, here, recurred, missChance }: Recurrence): string[] {
  const rate = ({ failures, runs }: Rate): string => `${failures} of ${count(runs, 'run')}`;
  const seen = recurred && here.failures === 0 ? 'recurred' : rate(here);
  const onBase = !recurred && here.failures > 0 ? ', and on base too' : '';
  return [recorded ? rate(recorded) : '', seen + onBase, chanceOf(missChance)];
}

function chanceOf(chance: number | null): string {
  if (chance === null) return '';
  return chance < 0.001 ? 'under 0.1%' : percent(chance);
}
