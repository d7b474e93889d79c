import type { ReactNode } from 'react';
import type { Explanation } from '../../../core/protocol/result.ts';
import { adviceOf, describeCures, sides } from '../../../core/reports/explanations.ts';
import { Snippet } from '../code-block.tsx';
import { Words } from '../report.tsx';
import { Diagnosis } from './finding.tsx';

interface ExplainedProps {
  explanation: Omit<Explanation, 'cases'>;
  jobId: string;
}

/** What was seen, what it means, and how to see it again. */
export function Explained({ explanation, jobId }: ExplainedProps): ReactNode {
  const { finding, cures, command, needsNeighbours } = explanation;
  const seen = [
    sides(explanation),
    needsNeighbours && 'It shows only after other cases have run in the same process.',
    cures && describeCures(explanation),
  ].filter(Boolean);
  return (
    <>
      {seen.length > 0 && (
        <p>
          <Words text={seen.join(' ')} />
        </p>
      )}
      {finding && (
        <Diagnosis finding={{ ...finding, advice: adviceOf(explanation) }} jobId={jobId} />
      )}
      {command && <Snippet text={command} name="the command that shows it" />}
    </>
  );
}
