import { useLocation } from '@tanstack/react-router';
import { createContext, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { client } from '../api/client.ts';
import { type RequiredRight, useMissingRight } from '../state/session.ts';
import { useSubmission } from '../state/submission.ts';
import './action-dialog.css';

export interface ConfirmedAction {
  label: string;
  right: RequiredRight;
  /** Such as "Cancel this run?". */
  question: string;
  /** Asks for a few words, which `perform` is given. */
  note?: { label: string; required: boolean; maxLength: number };
  perform: (note: string) => Promise<unknown>;
  /** What will happen. */
  children: ReactNode;
}

type DialogRequest = ConfirmedAction & { onClosed: () => void };

export const OpenActionDialog = createContext<(request: DialogRequest) => void>(() => {});

/** Holds the dialog outside the page, where a live update can't move or remove it. */
export function ActionDialogProvider({ children }: { children: ReactNode }): ReactNode {
  const [request, setRequest] = useState<DialogRequest | null>(null);
  function onClosed(): void {
    setRequest(null);
    request?.onClosed();
  }
  return (
    <OpenActionDialog value={setRequest}>
      {children}
      {request && <ActionDialog {...request} onClosed={onClosed} />}
    </OpenActionDialog>
  );
}

/** Asks first, and shows a missing right or the lab's refusal. */
function ActionDialog(props: DialogRequest): ReactNode {
  const { label, right, question, note, perform, onClosed, children } = props;
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const pathname = useLocation({ select: (location) => location.pathname });
  const openedOn = useRef(pathname).current;
  useEffect(() => {
    if (pathname === openedOn) dialog.current?.showModal();
    else dialog.current?.close();
  }, [pathname, openedOn]);

  const missingRight = useMissingRight(right);
  const { onSubmit, isPending, error } = useSubmission(async (form) => {
    await perform(String(form.get('note') ?? ''));
    dialog.current?.close();
    void client.invalidateQueries();
  });
  const problem = error?.message ?? missingRight;

  return (
    <dialog className="action" ref={dialog} aria-labelledby={id} onClose={onClosed}>
      <form className="stack" onSubmit={onSubmit}>
        <h2 id={id}>{question}</h2>
        <p>{children}</p>
        {note && !missingRight && (
          <label className="stack tight">
            {note.label}
            <textarea name="note" rows={3} required={note.required} maxLength={note.maxLength} />
          </label>
        )}
        {problem && (
          <p className="problem" role="alert" data-tone="bad">
            {problem}
          </p>
        )}
        <footer className="row">
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button
            type="submit"
            className="primary"
            disabled={!!missingRight}
            // A disabled button would lose the focus.
            aria-disabled={isPending || undefined}
            // The dialog may have opened under the second half of a double click.
            onClick={(event) => event.detail > 1 && event.preventDefault()}
          >
            {label}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
