import { isPlainResult } from '../ggml/test-output.ts';
import { cleanLine } from './clean-line.ts';
import { signaturesIn } from './diagnose.ts';
import type { FailureKind } from './finding.ts';
import { CPU_FALLBACK_RULES } from './rules/cpu-fallback.ts';
import { isHarmless } from './rules/harmless.ts';
import { RULES } from './rules/rules.ts';

/** The rules that one line proves. A software device is no failure, as a job may ask for it. */
const SELF_EVIDENT = RULES.filter((rule) => !rule.needs && !CPU_FALLBACK_RULES.includes(rule));

/** Gives each line that shows a failure the kind of that failure. */
export function labelFailureLines<Line extends { text: string }>(
  lines: Line[],
): (Line & { kind?: FailureKind })[] {
  return lines.map((line, index) => {
    if (isPlainResult(line.text)) return line;
    const kind = kindOf(cleanLine(line.text), lines[index - 1]?.text ?? '');
    return kind ? { ...line, kind } : line;
  });
}

function kindOf(line: string, previous: string): FailureKind | undefined {
  const signatures = signaturesIn(line, previous);
  if (signatures.length === 0 || isHarmless(line, previous)) return undefined;
  return SELF_EVIDENT.find((rule) => signatures.includes(rule))?.kind;
}
