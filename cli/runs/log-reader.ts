import type { LogLine } from '../../core/protocol/log.ts';
import type { Attempt, JobSummary } from '../../core/protocol/summary.ts';
import type { LabClient } from '../client/lab-client.ts';
import type { LogPiece } from '../output/log-printers.ts';

/** The most that the API gives at once. */
const WINDOW_BYTES = 2 ** 20;

/** Reads the logs of jobs a window at a time. Each call gives only what no earlier one has. */
export class JobLogReader {
  /** By attempt: how far its log has been read. */
  readonly #offsets = new Map<string, number>();
  readonly #finished = new Set<string>();

  async *read(lab: LabClient, jobs: JobSummary[]): AsyncGenerator<LogPiece> {
    for (const job of jobs) {
      for (const attempt of job.timeline) {
        if (this.#finished.has(attempt.id)) continue;
        for await (const lines of this.#newLines(lab, job, attempt)) {
          if (lines.length > 0) yield { job, attempt, lines };
        }
      }
    }
  }

  async *#newLines(
    lab: LabClient,
    job: JobSummary,
    { id, ending, reason }: Attempt,
  ): AsyncGenerator<LogLine[]> {
    for (;;) {
      const query = { from: this.#offsets.get(id) ?? 0, bytes: WINDOW_BYTES };
      const { lines, to, size } = await lab.call('GET /api/jobs/:id/logs/:attempt', {
        id: job.id,
        attempt: id,
        query,
      });
      this.#offsets.set(id, to);
      yield lines;
      if (to < size && to > query.from) continue;
      // It had ended before this window was read, so nothing can follow.
      if (ending) this.#finished.add(id);
      if (ending && reason) yield [{ offset: to, text: `[vklab: this attempt ended. ${reason}]` }];
      return;
    }
  }
}
