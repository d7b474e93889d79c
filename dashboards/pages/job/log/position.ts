import { useNavigate } from '@tanstack/react-router';
import type { UrlParameters } from '../../../state/url-parameters.ts';

/** Offsets in bytes. With none given, the view follows the end of the log as it grows. */
export interface LogPosition {
  /** The line to highlight and scroll to. */
  line?: number;
  from?: number;
  until?: number;
}

export function positionIn({ line, from, until }: UrlParameters): LogPosition {
  const offset = (text = ''): number | undefined => (/^\d{1,15}$/.test(text) ? +text : undefined);
  return { line: offset(line), from: offset(from), until: offset(until) };
}

function searchOf(attempt: string, { line, from, until }: LogPosition): UrlParameters {
  const [at, start, end] = [line, from, until].map((offset) => offset?.toString());
  return { tab: 'log', attempt, line: at, from: start, until: end };
}

export function useGoTo(): (attempt: string, position: LogPosition) => void {
  const navigate = useNavigate();
  return (attempt, position) =>
    void navigate({
      to: '.',
      search: (old) => ({ ...old, ...searchOf(attempt, position) }),
      resetScroll: false,
    });
}
