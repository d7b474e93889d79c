import type { WrongElements } from '../protocol/replay.ts';
import { count, grouped, listed } from '../text-format.ts';

const DIMENSIONS = ['column', 'row', 'channel', 'batch'] as const;
const MAX_RANGES = 3;

/** Such as "4,096 of 16,384 elements of `ADD` are wrong: rows 32 to 63, every column." */
export function describeWrongElements(wrong: WrongElements): string {
  const { tensor, shape, indexes, first } = wrong;
  const parts = DIMENSIONS.flatMap((noun, at) => {
    const length = shape[at] ?? 1;
    const ranges = indexes[at] ?? '';
    return length > 1 ? { noun, ranges, isAll: ranges === `0-${length - 1}` } : [];
  });
  const where = [
    ...parts.filter(({ isAll }) => !isAll).map(({ noun, ranges }) => describeRanges(noun, ranges)),
    ...parts.filter(({ isAll }) => isAll).map(({ noun }) => `every ${noun}`),
  ];
  const total = shape.reduce((product, length) => product * length);
  const share = `${grouped(wrong.count)} of ${count(total, 'element')} of \`${tensor}\``;
  const place = parts.some(({ isAll }) => !isAll) ? `: ${where.join(', ')}` : '';
  const example = `The first is ${first.got} where the CPU has ${first.expected}.`;
  return `${share} ${wrong.count === 1 ? 'is' : 'are'} wrong${place}. ${example}`;
}

function describeRanges(noun: string, packed: string): string {
  if (/^\d+$/.test(packed)) return `${noun} ${packed}`;
  const ranges = packed.split(',').map((range) => range.replace('-', ' to '));
  const shown = ranges.length > MAX_RANGES ? [...ranges.slice(0, MAX_RANGES), 'others'] : ranges;
  return `${noun}${noun === 'batch' ? 'es' : 's'} ${listed(shown)}`;
}
