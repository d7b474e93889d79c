import { closestName } from '../closest-name.ts';
import { count, listed } from '../text-format.ts';
import { opOf } from './case.ts';
import { isCaseName, type Selection, selectionMatcher } from './selection.ts';

/** What to try when a selection fits none of these cases. `unmatched` are entries of its `-o`. */
export function selectionAdvice(
  names: string[],
  { ops, params }: Selection,
  unmatched: string[],
): string | undefined {
  if (unmatched.length > 0) return adviceOnEntries(names, unmatched);
  const chosen = names.filter(selectionMatcher({ ops }));
  if (params === undefined || chosen.length === 0) return undefined;
  const [key] = /\w+=/.exec(params) ?? [''];
  const example = chosen.find((name) => name.includes(key)) ?? chosen[0];
  return `Without \`-p\` there would be ${count(chosen.length, 'case')}, such as \`${example}\`.`;
}

function adviceOnEntries(names: string[], entries: string[]): string | undefined {
  const ops = [...new Set(names.map(opOf))];
  const meant = entries.flatMap((entry) => {
    const op = closestName((isCaseName(entry) ? opOf(entry) : entry).toUpperCase(), ops);
    return op ? `\`-o ${op}\`` : [];
  });
  if (meant.length > 0) return `Did you mean ${listed([...new Set(meant)])}?`;
  return entries.some((entry) => !isCaseName(entry) && entry.includes('='))
    ? 'Parameters are chosen with `-p`.'
    : undefined;
}
