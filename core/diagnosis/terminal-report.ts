import type { Diagnosis } from './diagnose.ts';

const CASES_SHOWN = 10;

function block(title: string, items: string[]): string[] {
  return items.length === 0 ? [] : ['', `${title}:`, ...items.map((item) => `  ${item}`)];
}

/** A diagnosis for the terminal. Its text was rid of control characters when it was read. */
export function describeDiagnosis(diagnosis: Diagnosis): string {
  const { kind, summary, also, device, lines, failedCases, advice } = diagnosis;
  const atLeast = diagnosis.failedCasesTruncated ? 'over ' : '';
  const cases = failedCases.slice(0, CASES_SHOWN);
  if (failedCases.length > CASES_SHOWN) cases.push('… (--json lists more)');
  return [
    `${kind}: ${summary}`,
    ...(also.length > 0 ? [`Also: ${also.join(', ')}`] : []),
    ...(device ? [`Device: ${device}`] : []),
    ...block('Shown by', lines),
    ...block(`Failed cases (${atLeast}${failedCases.length})`, cases),
    ...block(
      'What to try',
      advice.map((step) => `- ${step}`),
    ),
  ].join('\n');
}
