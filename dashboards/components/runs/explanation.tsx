import type { ReactNode } from 'react';
import { pathOf } from '../../../core/api/http-request.ts';
import type { Finding } from '../../../core/diagnosis/finding.ts';
import type { GuiltyShader } from '../../../core/ggml/compute-pipeline.ts';
import { withConstants } from '../../../core/layer/shader-names.ts';
import type { Explanation } from '../../../core/protocol/result.ts';
import { explainVariables } from '../../../core/reports/command-variables.ts';
import { adviceOf, describeCures, sides } from '../../../core/reports/explanations.ts';
import { CodeBlock, Snippet } from '../code-block.tsx';
import { Paragraph, Words } from '../report.tsx';
import { WhereWrong } from './wrong-elements.tsx';

interface ExplainedProps {
  explanation: Omit<Explanation, 'cases'>;
  jobId: string;
}

/** What was seen, what it means, and how to see it again. */
export function Explained({ explanation, jobId }: ExplainedProps): ReactNode {
  const { finding, cures, reproducer, needsNeighbours, replay } = explanation;
  const seen = [
    sides(explanation),
    needsNeighbours && 'It shows only after other cases have run in the same process.',
    cures && describeCures(explanation),
  ].filter(Boolean);
  return (
    <>
      {seen.length > 0 && <Paragraph text={seen.join(' ')} />}
      {finding && (
        <Diagnosis finding={{ ...finding, advice: adviceOf(explanation) }} jobId={jobId} />
      )}
      {replay?.wrong && <WhereWrong wrong={replay.wrong} />}
      <Commands explanation={explanation} />
      {reproducer && (
        <details>
          <summary>A C program that shows it without vklab</summary>
          <Snippet text={reproducer} name="the program that shows it" />
        </details>
      )}
    </>
  );
}

/** Folded, since they are long and much the same for each failure of a job. */
function Commands({ explanation }: Pick<ExplainedProps, 'explanation'>): ReactNode {
  const { command, replay } = explanation;
  if (!command && !replay?.command) return null;
  const variables = explainVariables(command ?? '');
  return (
    <details>
      <summary>Commands that show it</summary>
      <div className="stack tight">
        {command && <Snippet text={command} name="the command that shows it" />}
        {variables.length > 0 && <Paragraph text={variables.join(' ')} />}
        {replay?.command && (
          <>
            <p>On the same inputs:</p>
            <Snippet text={replay.command} name="the command that repeats its inputs" />
          </>
        )}
      </div>
    </details>
  );
}

/** A diagnosis and the lines that show it. The job is the one that keeps the shader's code. */
export function Diagnosis({ finding, jobId }: { finding: Finding; jobId?: string }): ReactNode {
  const { summary, lines, shader, advice } = finding;
  return (
    <>
      <Paragraph text={summary} />
      {lines.length > 0 && <CodeBlock text={lines.join('\n')} />}
      {shader && <Shader shader={shader} jobId={jobId} />}
      {advice.length > 0 && (
        <p>
          <strong>Try:</strong> <Words text={advice.join(' ')} />
        </p>
      )}
    </>
  );
}

function Shader({ shader, jobId }: { shader: GuiltyShader; jobId?: string }): ReactNode {
  const stage = shader.stage === 'compile' ? 'being compiled' : 'dispatched';
  return (
    <p>
      <strong>Shader {stage}:</strong> <Words text={`${withConstants(shader)}. `} />
      {shader.saved && jobId && (
        <a href={pathOf('GET /api/jobs/:id/shaders/:key', { id: jobId, key: shader.key })} download>
          Download its SPIR-V
        </a>
      )}
    </p>
  );
}
