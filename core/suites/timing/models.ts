import { labelsOf, type Model } from '../../options/model-source.ts';
import type { BenchMatrix } from './policy.ts';

/** One test of one model under one combination of settings. */
export interface ModelRow {
  kind: 'model';
  /** Written as a case is, so that reports can take both apart alike. */
  name: string;
  source: string;
  tokens: number;
  setting: BenchSetting;
  /** How many tokens go through the model at once. */
  width: number;
  /** For `llama-bench`, after the model's. */
  args: string[];
}

interface BenchSetting {
  depth: number;
  batch: number;
  kv: string;
  fa: number;
}

/** The mean of these many is one sample. Pairs, not repeats, are what shows the noise. */
const REPETITIONS = '3';

export function modelRows(models: Model[], matrix: BenchMatrix): ModelRow[] {
  const tests = [
    ...matrix.prompt.map((tokens) => ({ label: `pp${tokens}`, tokens, p: tokens, n: 0 })),
    ...matrix.generate.map((tokens) => ({ label: `tg${tokens}`, tokens, p: 0, n: tokens })),
  ].filter(({ tokens }) => tokens > 0);
  const rows = settingsOf(matrix).flatMap(({ setting, ...written }) =>
    [...labelsOf(models, /[()`]/g)].flatMap(([source, model]) =>
      tests.map(({ label, tokens, p, n }): ModelRow => {
        const name = `${model}(test=${label},${written.label})`;
        const args = ['-p', String(p), '-n', String(n), ...written.args, '-r', REPETITIONS];
        const width = p > 0 ? Math.min(p, setting.batch) : 1;
        return { kind: 'model', name, source, tokens, setting, width, args };
      }),
    ),
  );
  return [...new Map(rows.map((row) => [row.name, row])).values()];
}

/** llama.cpp can't quantise the V cache without flash attention, so there only K takes the type. */
function settingsOf(
  matrix: BenchMatrix,
): { setting: BenchSetting; label: string; args: string[] }[] {
  return matrix.depth.flatMap((depth) =>
    matrix.batch.flatMap((batch) =>
      matrix.kvType.flatMap((kv) =>
        matrix.flashAttention.map(Number).map((fa) => {
          const flags = { fa, d: depth, ctk: kv, ctv: fa ? kv : 'f16', b: batch, ub: batch };
          return {
            setting: { depth, batch, kv, fa },
            label: `fa=${fa},depth=${depth},kv=${kv},batch=${batch}`,
            args: Object.entries(flags).flatMap(([flag, value]) => [`-${flag}`, String(value)]),
          };
        }),
      ),
    ),
  );
}
