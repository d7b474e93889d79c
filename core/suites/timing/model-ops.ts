import type { GgufHeader } from '../../ggml/gguf-header.ts';
import { groupBy } from '../../group-by.ts';
import type { ModelRow } from './models.ts';

/** Matrices of a layer that are convolved with or looked up in, and not multiplied by. */
const NO_FACTOR = /conv1d|norm|_embd\./;
/** llama.cpp pads the part of the KV cache that attention reads to this many tokens. */
const KV_PADDING = 256;

/**
 * The matrix products and the attention of one pass through a model, as names of graphs, each with
 * how often the pass has it. They take nearly all of a large model's time.
 */
export function opsOfPass(header: GgufHeader, row: ModelRow): [shape: string, times: number][] {
  const { metadata, tensors } = header;
  const numberOf = (key: string): number =>
    Number(metadata.get(`${metadata.get('general.architecture')}.${key}`) ?? 0);
  const n = row.width;

  const products = tensors
    .filter(({ name }) => /^blk\..*\.weight$/.test(name) && !NO_FACTOR.test(name))
    .flatMap(({ name, type, shape: [k, m = 1, experts = 1] }) => {
      const sizes = `type_a=${type},m=${m},n=${n},k=${k}`;
      if (!name.includes('_exps.')) {
        return m > 1 ? [`MUL_MAT(${sizes}${experts > 1 ? `,batch=[${experts}]` : ''})`] : [];
      }
      const used = numberOf('expert_used_count');
      // Only the last of an expert's products has an input of its own.
      const shared = Number(!name.includes('ffn_down'));
      return [`MUL_MAT_ID(${sizes},used=${used},unused=${experts - used},shared_b=${shared})`];
    });

  // Without a matrix of its own, the output shares the embedding's. Only the last token needs it.
  const output = ['output.weight', 'token_embd.weight']
    .flatMap((wanted) => tensors.filter(({ name }) => name === wanted))
    .slice(0, 1)
    .map(({ type, shape: [k, m] }) => `MUL_MAT(type_a=${type},m=${m},n=1,k=${k})`);

  const attention = attentionOf(numberOf, row);
  const layers = tensors.filter(({ name }) => name.endsWith('.attn_output.weight'));
  const all = [...products, ...output, ...layers.flatMap(() => attention)];
  return [...groupBy(all, (shape) => shape)].map(([shape, { length }]) => [shape, length]);
}

/** None where the heads differ from layer to layer, or where there is no flash attention. */
function attentionOf(numberOf: (key: string) => number, row: ModelRow): string[] {
  const { setting, tokens, width } = row;
  const [heads, kvHeads] = [numberOf('attention.head_count'), numberOf('attention.head_count_kv')];
  if (!setting.fa || !heads || !kvHeads) return [];
  const size = numberOf('attention.key_length') || numberOf('embedding_length') / heads;
  // The cache fills during the test, so this is its length half-way.
  const kv = Math.ceil((setting.depth + (tokens + width) / 2) / KV_PADDING) * KV_PADDING;
  const shape = `hsk=${size},kv=${kv},n=${width},heads=${kvHeads},gqa=${heads / kvHeads}`;
  return [`FLASH_ATTN_EXT(type_k=${setting.kv},${shape},mask=zeros,f32_sums=1)`];
}
