import type { GuiltyShader } from '../ggml/compute-pipeline.ts';

export const FAILURE_KINDS = [
  'build-failure',
  'no-gpu',
  'init-failure',
  'device-limit',
  'validation',
  'pipeline-failure',
  'driver-crash',
  'gpu-hang',
  'memory-corruption',
  'device-lost',
  'out-of-memory',
  'assertion',
  'crash',
  'wrong-result',
  'memory-accounting',
  'incomplete',
  'none',
] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

/** A diagnosed failure: its kind, the lines that show it, and what to try. */
export interface Finding {
  kind: FailureKind;
  /** What went wrong, in one sentence. */
  summary: string;
  lines: string[];
  advice: string[];
  /** Known only where vklab's Vulkan layer was loaded. */
  shader?: GuiltyShader;
}
