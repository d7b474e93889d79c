import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';
import './empty-state.css';

interface EmptyStateProps {
  title: string;
  icon?: IconName;
  /** What to do next. */
  children?: ReactNode;
}

/** Takes the place of content when there is none, and says why. */
export function EmptyState({ title, icon, children }: EmptyStateProps): ReactNode {
  return (
    <div className="notice">
      <strong>
        {icon && <Icon name={icon} />} {title}
      </strong>
      {children && <p>{children}</p>}
    </div>
  );
}
