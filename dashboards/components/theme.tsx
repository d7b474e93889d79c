import { type ReactNode, useSyncExternalStore } from 'react';
import { Icon } from './icon.tsx';

const KEY = 'vklab-theme';
const SYSTEM_IS_DARK = matchMedia('(prefers-color-scheme: dark)');
const page = document.documentElement;

type Theme = 'light' | 'dark';

const systemTheme = (): Theme => (SYSTEM_IS_DARK.matches ? 'dark' : 'light');

export function restoreTheme(): void {
  page.dataset.theme = localStorage.getItem(KEY) ?? '';
}

function choose(theme: Theme): void {
  // Choosing what the system has means following the system again.
  localStorage.setItem(KEY, theme === systemTheme() ? '' : theme);
  restoreTheme();
}

function onChange(notify: () => void): () => void {
  const observer = new MutationObserver(notify);
  observer.observe(page, { attributeFilter: ['data-theme'] });
  SYSTEM_IS_DARK.addEventListener('change', notify);
  return () => {
    observer.disconnect();
    SYSTEM_IS_DARK.removeEventListener('change', notify);
  };
}

export function useTheme(): string {
  return useSyncExternalStore(onChange, () => page.dataset.theme || systemTheme());
}

export function ThemeButton(): ReactNode {
  const other = useTheme() === 'dark' ? 'light' : 'dark';
  const label = `Use the ${other} theme`;
  return (
    <button
      type="button"
      className="quiet"
      aria-label={label}
      title={label}
      onClick={() => choose(other)}
    >
      <Icon name={other === 'dark' ? 'moon' : 'sun'} />
    </button>
  );
}
