import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { count } from '../../../../core/text-format.ts';
import { findInLog, type LogKey, logMarks } from '../../../api/queries.ts';
import { Icon } from '../../../components/icon.tsx';
import { type LogPosition, useGoTo } from './position.ts';

interface ToolsProps {
  log: LogKey;
  position: LogPosition;
}

export function Tools({ log, position }: ToolsProps): ReactNode {
  const goTo = useGoTo();
  return (
    <div className="row apart padded log-tools">
      <Marks log={log} position={position} />
      <Find log={log} position={position} />
      <div className="row">
        <button type="button" onClick={() => goTo(log.attemptId, { from: 0 })}>
          Start
        </button>
        <button type="button" onClick={() => goTo(log.attemptId, {})}>
          End
        </button>
      </div>
    </div>
  );
}

/** Steps through the marked lines, and wraps around at either end. */
function Marks({ log, position }: ToolsProps): ReactNode {
  const goTo = useGoTo();
  const marks = useQuery(logMarks(log)).data?.marks ?? [];
  if (marks.length === 0) return <span className="muted">No line is marked</span>;
  const here = position.line ?? position.from ?? position.until ?? Number.POSITIVE_INFINITY;
  const steps = [
    ['Previous', 'up', marks.findLast(({ offset }) => offset < here) ?? marks.at(-1)],
    ['Next', 'down', marks.find(({ offset }) => offset > here) ?? marks[0]],
  ] as const;
  const number = marks.findIndex(({ offset }) => offset === position.line) + 1;
  return (
    <div className="row">
      {steps.map(([name, icon, mark]) => (
        <button
          key={name}
          type="button"
          aria-label={`${name} marked line`}
          title={`${name} marked line`}
          onClick={() => goTo(log.attemptId, { line: mark?.offset })}
        >
          <Icon name={icon} />
        </button>
      ))}
      <output>
        {number > 0 && `${number} of `}
        {count(marks.length, 'marked line')}
      </output>
    </div>
  );
}

/** The lab searches the whole log, where the browser would search only the window. */
function Find({ log, position }: ToolsProps): ReactNode {
  const goTo = useGoTo();
  const finding = useMutation({
    mutationFn: (text: string) => findInLog(log, text, position.line),
    onSuccess: (line) => line !== null && goTo(log.attemptId, { line }),
  });
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        finding.mutate(String(new FormData(event.currentTarget).get('text')));
      }}
    >
      <input
        name="text"
        type="search"
        aria-label="Text to find in the log"
        placeholder="Exact text"
        required
        maxLength={2048}
        autoCapitalize="off"
        onChange={() => finding.reset()}
      />
      <button type="submit">Find next</button>
      <output>{finding.data === null ? 'Not in this log' : finding.error?.message}</output>
    </form>
  );
}
