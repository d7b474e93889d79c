import * as z from 'zod';
import type { Finding } from '../../diagnosis/finding.ts';
import type { ServerReply } from '../../engine/process/execution.ts';
import { count, size } from '../../text-format.ts';
import { PROMPTS } from './policy.ts';

/** JSON has no NaN, so such a probability comes as null. */
const candidateSchema = z.object({ id: z.int(), logprob: z.number().nullable() });
const stepSchema = z.object({ id: z.int(), top_logprobs: z.array(candidateSchema).min(1) });
const bodySchema = z.object({ completion_probabilities: z.array(stepSchema).min(1) });
type Step = z.infer<typeof stepSchema>;

/** The same sums in another order move a log-probability by far less. */
const MAX_DRIFT = 0.25;

/** Null for an error, or for anything else that is no completion. */
export function stepsOf({ body }: ServerReply): Step[] | null {
  try {
    return bodySchema.parse(JSON.parse(body)).completion_probabilities;
  } catch {
    return null;
  }
}

/** The first answer that is no longer what the same prompt got at first. */
export function outputDriftIn(answers: Step[][]): Finding | null {
  for (const [index, steps] of answers.entries()) {
    const drift = driftOf(answers[index % PROMPTS] ?? [], steps);
    if (drift <= MAX_DRIFT) continue;
    const how = Number.isFinite(drift)
      ? `its log-probabilities are up to ${drift.toFixed(2)} from those of the same prompt before`
      : 'its probabilities are not numbers, or belong to other tokens than before';
    return {
      kind: 'wrong-result',
      summary: `The output decays at request ${index + 1} of ${answers.length}: ${how}.`,
      lines: [],
      advice: ['Look for state that outlives a request, such as a KV cache that is not cleared.'],
    };
  }
  return null;
}

/**
 * Two tokens can be almost equally likely, so nothing is compared after the answers first differ.
 */
function driftOf(first: Step[], later: Step[]): number {
  const fork = later.findIndex(({ id }, place) => id !== first[place]?.id);
  const drifts = later.slice(0, fork < 0 ? undefined : fork + 1).map((step, place) => {
    const [best] = step.top_logprobs;
    const before = first[place]?.top_logprobs.find(({ id }) => id === best?.id)?.logprob;
    return Math.abs((best?.logprob ?? Number.NaN) - (before ?? Number.NaN));
  });
  return drifts.some(Number.isNaN) ? Number.POSITIVE_INFINITY : Math.max(...drifts);
}

/** Buffers settle once each prompt has been seen. A leak goes on to the last round. */
export function memoryGrowthIn(answers: ServerReply[]): Finding | null {
  const peaks = answers
    .filter((_, index) => (index + 1) % PROMPTS === 0)
    .map(({ peakBytes }) => peakBytes ?? 0);
  const rises = peaks.slice(1).map((peak, round) => peak > (peaks[round] ?? 0));
  const isLeak = rises.filter(Boolean).length >= 3 && rises.slice(-2).includes(true);
  if (!isLeak) return null;
  const [from, to] = [peaks[0] ?? 0, peaks.at(-1) ?? 0];
  return {
    kind: 'memory-accounting',
    summary:
      `The server's GPU memory keeps growing: by ${size(to - from)} from ${size(from)}, over ` +
      `${count((peaks.length - 1) * PROMPTS, 'request')} that it had answered before.`,
    lines: [],
    advice: ['GGML_VK_MEMORY_LOGGER=1 prints each allocation.'],
  };
}
