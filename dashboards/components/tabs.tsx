import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';

interface TabsProps<Name extends string> {
  tabs: [name: Name, label: string][];
  current: Name;
}

/** Each tab is a link that sets `tab` in the address, and leaves the last tab's filters behind. */
export function Tabs<Name extends string>({ tabs, current }: TabsProps<Name>): ReactNode {
  return (
    <nav className="tabs" aria-label="Views">
      {tabs.map(([tab, label]) => (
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
