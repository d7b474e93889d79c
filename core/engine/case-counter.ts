import { isFailure } from '../cases/outcome.ts';
import { MAX_FAILING_OPS, type Progress } from '../protocol/job.ts';
import type { SideLedger } from './ledger/ledger.ts';
import type { ProgressCounter } from './process/launch.ts';
import type { PrintedResult } from './process/transcript.ts';

const MAX_OP_LENGTH = 64;

/** Counts each of head's cases once, however many processes a job takes. No plan reads it. */
export class CaseCounter implements ProgressCounter {
  readonly #head: SideLedger;
  readonly #total: number;
  readonly #pending: Set<number>;
  /** How many cases of each op have failed, in the order of each op's first failure. */
  readonly #failures = new Map<string, number>();

  constructor(head: SideLedger, planned: number[]) {
    this.#head = head;
    this.#pending = new Set(planned);
    this.#total = this.#pending.size;
  }

  get counts(): Omit<Progress, 'activity'> {
    const failing = [...this.#failures]
      .slice(0, MAX_FAILING_OPS)
      .map(([op, cases]) => ({ op, cases }));
    const failed = [...this.#failures.values()].reduce((sum, cases) => sum + cases, 0);
    return { done: this.#total - this.#pending.size, total: this.#total, failed, failing };
  }

  /** The ledger also has the cases that print no result: those that crash, hang or are given up. */
  catchUp(): void {
    const { cases, abandoned } = this.#head;
    for (const id of this.#pending) {
      const history = cases.get(id);
      if (history || abandoned.has(id))
        this.#count(id, history !== undefined && isFailure(history.outcome));
    }
  }

  add({ name, verdict }: PrintedResult): void {
    const id = this.#head.catalogue.idOf(name);
    if (id !== undefined) this.#count(id, verdict === 'failed');
  }

  #count(id: number, hasFailed: boolean): void {
    if (!this.#pending.delete(id) || !hasFailed) return;
    const op = this.#head.catalogue.opOf(id).slice(0, MAX_OP_LENGTH);
    this.#failures.set(op, (this.#failures.get(op) ?? 0) + 1);
  }
}
