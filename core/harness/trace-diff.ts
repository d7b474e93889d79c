import { type CaseTrace, type TracedPipeline, UNSUPPORTED } from './traces.ts';

/** A case that could not be traced, or whose trace is incomplete, may differ in any way. */
export function differs(base: CaseTrace | undefined, head: CaseTrace | undefined): boolean {
  if (head?.exactHash && head.exactHash === base?.exactHash) return false;
  return !head?.hash || head.hash !== base?.hash;
}

/** Both dispatch the same pipelines in the same order, whatever else differs. */
export function samePipelines(base: CaseTrace | undefined, head: CaseTrace): boolean {
  const keysOf = ({ pipelines }: CaseTrace): string => pipelines.map(({ key }) => key).join();
  return base !== undefined && keysOf(base) === keysOf(head);
}

export function isSupported(trace: CaseTrace | undefined): boolean {
  return trace !== undefined && trace.hash !== UNSUPPORTED;
}

/** All that these cases dispatch, by key. */
export function pipelinesOf(traces: Iterable<CaseTrace>): Map<string, TracedPipeline> {
  const all = new Map<string, TracedPipeline>();
  for (const { pipelines } of traces) for (const it of pipelines) all.set(it.key, it);
  return all;
}

/** ggml names its pipelines only where the loader has `VK_EXT_debug_utils`. */
export function nameOfPipeline({ name, shader }: TracedPipeline): string {
  return name || shader;
}
