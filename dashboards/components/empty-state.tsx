import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';
import './empty-state.css';

interface NoticeProps {
  title: string;
  icon?: IconName;
  /** What to do next. */
  children?: ReactNode;
}

/** Stands where there is nothing to show, and says why. */
export function EmptyState({ title, icon, children }: NoticeProps): ReactNode {
  return (
    <div className="notice">
      <strong>
        {icon && <Icon name={icon} />} {title}
      </strong>
      {children && <p>{children}</p>}
    </div>
  );
}
