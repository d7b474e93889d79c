import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useId, useRef } from 'react';
import { client } from '../api/client.ts';
import { type RequiredRight, useMissingRight } from '../state/session.ts';
import './action-button.css';
import { Icon, type IconName } from './icon.tsx';

interface ActionProps {
  label: string;
  icon: IconName;
  right: RequiredRight;
  /** Such as "Cancel this run?". */
  question: string;
  /** Asks for a few words, which `perform` is given. */
  note?: { label: string; required: boolean; maxLength: number };
  perform: (note: string) => Promise<unknown>;
  quiet?: boolean;
  /** What will happen. */
  children: ReactNode;
}

/** A button with a confirmation dialog, which also shows a missing right or the lab's refusal. */
export function ActionButton(props: ActionProps): ReactNode {
  const { label, icon, right, question, note, perform, quiet, children } = props;
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const missingRight = useMissingRight(right);
  const acting = useMutation({
    mutationFn: (form: FormData) => perform(String(form.get('note') ?? '')),
    onSuccess: () => {
      dialog.current?.close();
      void client.invalidateQueries();
    },
  });
  const problem = acting.error?.message ?? missingRight;

  return (
    <>
      <button
        type="button"
        className={quiet ? 'quiet' : undefined}
        onClick={() => dialog.current?.showModal()}
      >
        <Icon name={icon} />
        {label}
      </button>
      <dialog className="action" ref={dialog} aria-labelledby={id} onClose={() => acting.reset()}>
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            acting.mutate(new FormData(event.currentTarget));
          }}
        >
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
            <button type="submit" className="primary" disabled={!!missingRight || acting.isPending}>
              {label}
            </button>
          </footer>
        </form>
      </dialog>
    </>
  );
}
