import type { LogLine } from '../../core/protocol/log.ts';
import type { Attempt, JobSummary } from '../../core/protocol/summary.ts';
import { printable } from '../../core/reports/document.ts';

/** Lines that follow each other in one attempt's log. */
export interface LogPiece {
  job: JobSummary;
  attempt: Attempt;
  lines: LogLine[];
}

/** Prints each piece as it comes, since one log may have 128 MiB. */
export interface LogPrinter {
  print(piece: LogPiece): void;
  end(): void;
}

/** Plain lines, under a heading wherever another attempt's begin. */
export function textLogPrinter(): LogPrinter {
  let current: string | undefined;
  return {
    print({ job, attempt, lines }) {
      const heading = `==> ${job.target} ${job.suite}, on ${attempt.agent} (job ${job.id}) <==`;
      const texts = lines.map(({ text }) => text);
      console.log(printable((attempt.id === current ? texts : [heading, ...texts]).join('\n')));
      current = attempt.id;
    },
    end() {
      if (!current) console.error('No job has a log yet.');
    },
  };
}

/** One JSON array, with an item for each line. */
export function jsonLogPrinter(): LogPrinter {
  let isOpen = false;
  return {
    print({ job: { id: jobId, target, suite }, attempt, lines }) {
      const place = { jobId, target, suite, attemptId: attempt.id };
      const items = lines.map((line) => JSON.stringify({ ...place, ...line }));
      process.stdout.write(`${isOpen ? ',' : '['}\n${items.join(',\n')}`);
      isOpen = true;
    },
    end: () => console.log(isOpen ? '\n]' : '[]'),
  };
}
