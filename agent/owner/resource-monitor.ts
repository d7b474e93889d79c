import { setTimeout as delay } from 'node:timers/promises';
import { LabError } from '../../core/errors.ts';
import { size } from '../../core/text-format.ts';
import type { AgentContext } from '../context.ts';
import { HandBack, pauseReason } from '../pause-checks.ts';
import { memoryOfWork } from './agent-processes.ts';
import { diskCheck } from './disk-limit.ts';

const LOOK_EVERY_MS = 2000;

/** Does some work, and stops it as soon as the owner wants the host or a limit of theirs is passed. */
export async function withResourceMonitor(
  context: AgentContext,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const stopping = new AbortController();
  const either = AbortSignal.any([signal, stopping.signal]);
  const monitoring = monitor(context, either).catch((reason: unknown) => stopping.abort(reason));
  try {
    await work(either);
  } catch (error) {
    // A killed process fails with an error of its own, which would hide why it was killed.
    throw either.aborted ? either.reason : error;
  } finally {
    stopping.abort();
    await monitoring;
  }
}

/** Exceeding a limit uses up an attempt, or a task that always does so would be retried forever. */
async function monitor(
  { owner, ownerChecks, site }: AgentContext,
  signal: AbortSignal,
): Promise<never> {
  const { memoryBytes, disk } = owner;
  while (true) {
    await delay(LOOK_EVERY_MS, undefined, { signal });
    const reason = await pauseReason(ownerChecks, signal);
    if (reason) throw new HandBack(reason);
    const shortage = await pauseReason([diskCheck(site.folder, disk)], signal);
    if (shortage) throw new LabError(`The agent stopped the task, as ${shortage}.`);
    if (memoryBytes && (await memoryOfWork()) > memoryBytes) {
      const limit = `the ${size(memoryBytes)} of memory that this machine's owner allows`;
      throw new LabError(`The agent stopped the task, as it used more than ${limit}.`);
    }
  }
}
