import type { ReactNode } from 'react';
import { grouped } from '../../core/text-format.ts';
import { Icon } from './icon.tsx';
import './status.css';
import { STATUSES, type StatusName } from './status-styles.ts';

interface StatusProps {
  of: StatusName;
  pill?: boolean;
  /** In place of its usual word. */
  children?: ReactNode;
}

export function Status({ of, pill, children }: StatusProps): ReactNode {
  const [tone, icon, label] = STATUSES[of];
  return (
    <span className={pill ? 'status pill' : 'status'} data-tone={tone}>
      <Icon name={icon} />
      {children || label}
    </span>
  );
}

/** A compact status: an icon and a figure. The words go to a tooltip and to screen readers. */
export function Mark(props: { of: StatusName; words: string; figure: string | number }): ReactNode {
  const figure = typeof props.figure === 'number' ? grouped(props.figure) : props.figure;
  return (
    <span title={props.words}>
      <Status of={props.of}>
        <span aria-hidden="true">{figure}</span>
        <span className="visually-hidden">{props.words}</span>
      </Status>
    </span>
  );
}

/** The legend for a table of `Mark`s. */
export function StatusKey({ of }: { of: StatusName[] }): ReactNode {
  return (
    <span className="marks">
      {of.map((status) => (
        <Status key={status} of={status} />
      ))}
    </span>
  );
}

export function Tags({ names }: { names: string[] }): ReactNode {
  return (
    <span className="row">
      {names.map((name) => (
        <Tag key={name}>{name}</Tag>
      ))}
    </span>
  );
}

export function Tag({ children, warns }: { children: ReactNode; warns?: boolean }): ReactNode {
  return (
    <span className="tag" data-tone={warns ? 'doubtful' : 'quiet'}>
      {children}
    </span>
  );
}

/** The page's main result, as a large heading. */
export function Banner(props: { of: StatusName; title?: string; children?: ReactNode }): ReactNode {
  const [tone, icon, label] = STATUSES[props.of];
  return (
    <div className="banner" data-tone={tone}>
      <h2 aria-live="polite">
        <Icon name={icon} />
        {props.title ?? label}
      </h2>
      {props.children && <div>{props.children}</div>}
    </div>
  );
}
