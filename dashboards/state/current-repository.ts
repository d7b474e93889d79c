import { useEffect, useSyncExternalStore } from 'react';
import { useParameters } from './url-parameters.ts';

let latest: string | undefined;
const changes = new EventTarget();

/** For a page about one repository, which its address may not name. */
export function useShownRepository(name: string | undefined): void {
  useEffect(() => {
    if (!name) return;
    latest = name;
    changes.dispatchEvent(new Event('change'));
  }, [name]);
}

/** The one in the address, or else the last that a page was about. */
export function useCurrentRepository(): string | undefined {
  const shown = useSyncExternalStore(subscribe, () => latest);
  return useParameters().repository ?? shown;
}

function subscribe(notify: () => void): () => void {
  changes.addEventListener('change', notify);
  return () => changes.removeEventListener('change', notify);
}
