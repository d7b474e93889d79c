import { type ReactNode, use, useLayoutEffect, useRef } from 'react';
import { type ConfirmedAction, OpenActionDialog } from './action-dialog.tsx';
import { Icon, type IconName } from './icon.tsx';

interface ActionButtonProps extends ConfirmedAction {
  icon: IconName;
  quiet?: boolean;
}

/** A button that opens a confirmation dialog, and gets the focus back afterwards. */
export function ActionButton({ icon, quiet, ...action }: ActionButtonProps): ReactNode {
  const openDialog = use(OpenActionDialog);
  const button = useRef<HTMLButtonElement>(null);
  // An action often replaces its own button, as Drain does.
  useLayoutEffect(() => {
    const own = button.current;
    return () => {
      if (own && own === document.activeElement) queueMicrotask(refocuserOf(own));
    };
  }, []);

  return (
    <button
      ref={button}
      type="button"
      className={quiet ? 'quiet' : undefined}
      onClick={({ currentTarget }) =>
        openDialog({ ...action, onClosed: refocuserOf(currentTarget) })
      }
    >
      <Icon name={icon} />
      {action.label}
    </button>
  );
}

/** Gives a function that focuses the button, or once it is gone a neighbour of it, or the page. */
function refocuserOf(button: HTMLElement): () => void {
  const { parentElement } = button;
  return () => {
    const choices = [
      button,
      parentElement?.querySelector('button'),
      document.querySelector('main'),
    ];
    choices.find((element) => element?.isConnected)?.focus({ preventScroll: true });
  };
}
