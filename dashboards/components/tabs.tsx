import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';

interface TabsProps {
  /** The label of each tab, by its name in the address. */
  tabs: Record<string, string>;
  current: string;
}

/** Each tab is a link that sets `tab` in the address, and clears the previous tab's filters. */
export function Tabs({ tabs, current }: TabsProps): ReactNode {
  return (
    <nav className="tabs" aria-label="Views">
      {Object.entries(tabs).map(([tab, label]) => (
        <Link
          key={tab}
          to="."
          search={({ repository }) => ({ repository, tab })}
          resetScroll={false}
          data-current={tab === current}
          aria-current={tab === current ? 'page' : undefined}
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
