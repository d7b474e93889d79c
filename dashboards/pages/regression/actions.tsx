import type { ReactNode } from 'react';
import type { RegressionDetail } from '../../../core/protocol/regression.ts';
import { path, post } from '../../api/request.ts';
import { ActionButton } from '../../components/action-button.tsx';

export function RegressionActions({ regression }: { regression: RegressionDetail }): ReactNode {
  const { id, repository, state, acknowledgement, bisections } = regression;
  if (state === 'fixed') return null;
  const right = { act: repository };
  return (
    <>
      <ActionButton
        label={acknowledgement ? 'Replace the note' : 'Acknowledge'}
        icon="eye"
        right={right}
        question="Acknowledge this regression?"
        note={{ label: 'Note', required: true, maxLength: 2000 }}
        perform={(note) => post(path`/api/regressions/${id}/acknowledge`, { note })}
      >
        It stays tracked until a night sees it fixed. Say what is known, or who is on it.
      </ActionButton>
      {bisections.every((bisection) => bisection.state !== 'running') && (
        <ActionButton
          label="Bisect"
          icon="repeat"
          right={right}
          question="Bisect this regression?"
          perform={() => post(path`/api/regressions/${id}/bisect`)}
        >
          The lab builds and tests commits between the last good one and the first bad one.
        </ActionButton>
      )}
    </>
  );
}
