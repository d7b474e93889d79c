import { cleanLine } from './clean-line.ts';
import { signsIn } from './diagnose.ts';
import type { Kind } from './finding.ts';
import { isHarmless } from './rules/harmless.ts';
import { RULES } from './rules/rules.ts';

/** The rules that a line proves by itself. */
const SELF_EVIDENT = RULES.filter(({ needs }) => !needs);

/** Gives each line that shows a failure the kind of that failure. */
export function markLines<Line extends { text: string }>(
  lines: Line[],
): (Line & { kind?: Kind })[] {
  return lines.map((line, index) => {
    const kind = kindOf(cleanLine(line.text), lines[index - 1]?.text ?? '');
    return kind ? { ...line, kind } : line;
  });
}

function kindOf(line: string, previous: string): Kind | undefined {
  const signs = signsIn(line);
  if (signs.length === 0 || isHarmless(line, previous)) return undefined;
  return SELF_EVIDENT.find((rule) => signs.includes(rule))?.kind;
}
