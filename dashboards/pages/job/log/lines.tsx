import { useQuery } from '@tanstack/react-query';
import { memo, type ReactNode, type UIEvent, useLayoutEffect, useRef, useState } from 'react';
import type { LogLine } from '../../../../core/protocol/log.ts';
import { printable } from '../../../../core/reports/document.ts';
import { type LogKey, logWindow } from '../../../api/queries.ts';
import { EmptyState } from '../../../components/empty-state.tsx';
import { Loaded } from '../../../components/loading-state.tsx';
import { Scroller } from '../../../components/scroller.tsx';
import { type LogPosition, useGoTo } from './position.ts';

/** How near its end the view must be to go on following the log, in pixels. */
const NEAR = 24;

/** One window of the log, so a log of any size costs the same. Each position gets a view of its own. */
export function Lines({ log, position }: { log: LogKey; position: LogPosition }): ReactNode {
  const { line, from, until } = position;
  const isAtEnd = (line ?? from ?? until) === undefined;
  const goTo = useGoTo();
  const view = useRef<HTMLElement>(null);
  // New lines would push away the ones that someone has scrolled back to read.
  const [isHeld, setHeld] = useState(false);
  const query = useQuery({
    ...logWindow(log, { around: line, from, before: until }),
    enabled: !isHeld,
  });
  const lines = query.data?.lines;
  const picked = line === undefined ? undefined : lines?.findLast(({ offset }) => offset <= line);

  const isPlaced = useRef(false);
  useLayoutEffect(() => {
    if (!view.current || !lines || (isPlaced.current && (!isAtEnd || isHeld))) return;
    isPlaced.current = true;
    if (from === undefined) bringIntoView(view.current);
  }, [lines, isAtEnd, isHeld, from]);

  function hold({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent): void {
    if (isAtEnd) setHeld(scrollHeight - scrollTop - clientHeight > NEAR);
  }

  const more = (label: string, to: LogPosition): ReactNode => (
    <button type="button" className="quiet" onClick={() => goTo(log.attemptId, to)}>
      {label}
    </button>
  );
  return (
    <Scroller label="Lines of the log" className="log" ref={view} onScroll={hold}>
      <Loaded query={query}>
        {(window) => (
          <>
            {window.from > 0 && more('Earlier lines', { until: window.from })}
            {window.lines.map((each) => (
              <Line key={each.offset} {...each} isPicked={each === picked} />
            ))}
            {window.to < window.size && more('Later lines', { from: window.to })}
            {window.lines.length === 0 && window.size === 0 && <Empty isLive={window.live} />}
          </>
        )}
      </Loaded>
    </Scroller>
  );
}

/** The picked line goes near the top, with some lines before it. Without one, the view goes to its end. */
function bringIntoView(view: HTMLElement): void {
  const picked = view.querySelector<HTMLElement>('[aria-current]');
  view.scrollTop = picked ? picked.offsetTop - view.clientHeight / 3 : view.scrollHeight;
  picked?.scrollIntoView({ block: 'nearest' });
}

const Line = memo(function Line({ text, kind, isPicked }: LogLine & { isPicked: boolean }) {
  return (
    <div
      className={text.startsWith('$ ') ? 'line command' : 'line'}
      data-tone={kind && 'bad'}
      aria-current={isPicked ? 'location' : undefined}
    >
      {kind && <span className="kind">{kind}</span>}
      {printable(text)}
    </div>
  );
});

function Empty({ isLive }: { isLive: boolean }): ReactNode {
  if (isLive)
    return <EmptyState title="Nothing is logged yet">Lines turn up here as they come.</EmptyState>;
  return (
    <EmptyState title="This attempt logged nothing">
      The timeline in the job's summary says how it ended.
    </EmptyState>
  );
}
