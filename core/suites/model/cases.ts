import type { LlamaTool } from '../../ggml/llama-tools.ts';
import { labelsOf } from '../../options/model-source.ts';
import { type ModelSettings, rowsOf } from './matrix.ts';
import type { ModelPolicy } from './policy.ts';

/** Each check stands where a case has its op, with the program of llama.cpp's that it runs. */
export const TOOL_OF_CHECK = {
  SMOKE: 'llama-completion',
  MEMORY: 'llama-completion',
  OUTPUT: 'llama-perplexity',
  SERVER: 'llama-server',
} as const satisfies Record<string, LlamaTool>;
type ModelCheck = keyof typeof TOOL_OF_CHECK;

const CHECKS = Object.keys(TOOL_OF_CHECK) as ModelCheck[];

/** One check of one model under one combination of settings. */
export interface ModelCase {
  name: string;
  check: ModelCheck;
  /** As the name has it. */
  model: string;
  source: string;
  settings: ModelSettings;
}

/** A case's number is its place here, on both sides. */
export function casesOf({ models, matrix }: Pick<ModelPolicy, 'models' | 'matrix'>): ModelCase[] {
  const labels = [...labelsOf(models, /[^\p{L}\p{N}_.+-]/gu)];
  return CHECKS.flatMap((check) =>
    labels.flatMap(([source, model]) =>
      rowsOf(matrix).map((settings) => {
        const params = Object.entries({ model, ...settings }).map((entry) => entry.join('='));
        return { name: `${check}(${params.join()})`, check, model, source, settings };
      }),
    ),
  );
}

/** The name of another check of the same model and settings. */
export function siblingOf({ name, check }: ModelCase, other: ModelCheck): string {
  return other + name.slice(check.length);
}
