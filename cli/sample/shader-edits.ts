import { LabError } from '../../core/errors.ts';

export const SHADER = 'src/ggml-vulkan/vulkan-shaders/scale.comp';

/** The index and the value change from one release of ggml to the next. The store does not. */
const STORE = /\bdata_d\s*\[([^;]+?)\]\s*=(?!=)\s*([^;]+);/g;

/** Halves every result. */
export function plantError(shader: string): string {
  return rewriteStores(shader, 'data_d[$1] = D_TYPE(FLOAT_TYPE($2) * 0.5);');
}

/** Caps the index where no tensor reaches: other SPIR-V, the same results. */
export function editHarmlessly(shader: string): string {
  return rewriteStores(shader, 'data_d[min(uint($1), 0xFFFFFFFEu)] = $2;');
}

function rewriteStores(shader: string, replacement: string): string {
  const edited = shader.replace(STORE, replacement);
  if (edited === shader) {
    throw new LabError(`Cannot make the sample: ${SHADER} has no store to data_d[...] to edit.`);
  }
  return edited;
}
