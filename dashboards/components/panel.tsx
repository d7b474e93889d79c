import type { ReactNode } from 'react';
import './panel.css';

export interface PanelProps {
  title: string;
  /** A few quiet words beside the title, such as a count. */
  note?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, note, actions, children }: PanelProps): ReactNode {
  return (
    <section className="panel divided">
      <header className="row apart">
        <div className="row">
          <h2>{title}</h2>
          {note && <span className="muted">{note}</span>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
