import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { RunSummary, Successor } from '../../../core/protocol/summary.ts';
import { shortId } from '../../../core/text-format.ts';
import { post } from '../../api/request.ts';
import { ActionButton } from '../../components/action-button.tsx';
import { commitOf } from '../../components/runs/run-name.tsx';

export function RunActions({ run }: { run: RunSummary }): ReactNode {
  const navigate = useNavigate();
  const { id, actions } = run;
  const right = { act: run.repository };
  const commit = commitOf(run);

  async function openSuccessor({ runId }: Successor): Promise<void> {
    if (runId) await navigate({ to: '/runs/$id', params: { id: runId } });
  }

  return (
    <>
      {actions.includes('approve') && commit && (
        <ActionButton
          label="Approve"
          icon="check"
          right={right}
          question="Let this commit run?"
          perform={() =>
            post('POST /api/runs/:id/approve', { id, body: { commit } }).then(openSuccessor)
          }
        >
          The lab's machines will build and run <code>{shortId(commit)}</code> as untrusted code.
          Read it first. A later push needs an approval of its own.
        </ActionButton>
      )}
      {actions.includes('rerun') && (
        <ActionButton
          label="Re-run"
          icon="repeat"
          right={right}
          question="Run this again?"
          perform={() => post('POST /api/runs/:id/rerun', { id }).then(openSuccessor)}
        >
          It becomes a new run, and this one stays as it is.
        </ActionButton>
      )}
      {actions.includes('cancel') && (
        <ActionButton
          label="Cancel run"
          icon="ban"
          right={right}
          question="Cancel this run?"
          perform={() => post('POST /api/runs/:id/cancel', { id })}
        >
          Its unfinished jobs stop. It keeps any regression that it has found, and can't pass.
        </ActionButton>
      )}
    </>
  );
}
