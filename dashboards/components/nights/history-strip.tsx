import { useNavigate } from '@tanstack/react-router';
import type { KeyboardEvent, MouseEvent, ReactNode } from 'react';
import type { HistoryNight } from '../../../core/protocol/history.ts';
import { shortId } from '../../../core/text-format.ts';
import type { StatusTone } from '../status-styles.ts';
import { dayOf } from '../time.tsx';
import './history-strip.css';

export interface NightBar {
  night: HistoryNight;
  href: string;
  tone: StatusTone;
  words: string;
  /** The first night with another driver. */
  marked?: boolean;
}

export function nameOfNight({ at, commit }: HistoryNight): string {
  return commit ? `${dayOf(at)}, ${shortId(commit)}` : dayOf(at);
}

/** A bar for each night, oldest first. It is one stop of the Tab key, and the arrows move within it. */
export function Strip({ bars }: { bars: NightBar[] }): ReactNode {
  const navigate = useNavigate();

  // A page can have thousands of these, too many for links that each watch the router.
  function follow(event: MouseEvent, href: string): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    void navigate({ href });
  }

  return (
    <span className="strip" style={{ '--bars': bars.length }}>
      {bars.map(({ night, href, tone, words, marked }, place) => (
        // biome-ignore lint/a11y/useAnchorContent: its title names it.
        <a
          key={night.runId}
          href={href}
          title={`${nameOfNight(night)}: ${words}`}
          data-tone={tone}
          data-marked={marked || undefined}
          tabIndex={place === bars.length - 1 ? 0 : -1}
          onClick={(event) => follow(event, href)}
          onKeyDown={moveFocus}
        />
      ))}
    </span>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const { previousElementSibling, nextElementSibling } = event.currentTarget;
  const next = { ArrowLeft: previousElementSibling, ArrowRight: nextElementSibling }[event.key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

export function StripLegend({
  entries,
}: {
  entries: [StatusTone | 'marked', string][];
}): ReactNode {
  return entries.map(([look, meaning]) => (
    <span key={look} className="strip-key">
      <span className="strip">
        <i data-tone={look} data-marked={look === 'marked' || undefined} />
      </span>
      {meaning}
    </span>
  ));
}
