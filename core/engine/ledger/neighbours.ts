import type { Request } from './case-history.ts';

/** A worker of ggml's takes up to 100 cases at a time. */
export const REACH = 100;

/** The part of a batch within reach of these cases: before them, and `after` places beyond. */
export function neighbourhood(batch: Request, centres: number[], after = 0): Request {
  const isCentre = new Set(centres);
  const near = new Set<number>();
  for (const [place, id] of batch.cases.entries()) {
    if (!isCentre.has(id)) continue;
    const stretch = batch.cases.slice(Math.max(0, place - REACH), place + after + 1);
    for (const neighbour of stretch) near.add(neighbour);
  }
  return { cases: [...new Set([...near, ...centres])], workers: batch.workers, open: false };
}
