import type { Pipeline } from '../ggml/compute-pipeline.ts';

export function nameOfShader({ name, key }: Pipeline): string {
  return name === null ? `an unidentified shader (\`${key}\`)` : `\`${name}\``;
}

/** Such as "`mul_mat_vec_f32_f32_f32`, constants 64, 1, 1". */
export function withConstants(pipeline: Pipeline): string {
  const { constants } = pipeline;
  if (constants.length === 0) return nameOfShader(pipeline);
  const inOrder = constants.every(({ id }, place) => id === place);
  const values = constants.map(({ id, value }) => (inOrder ? value : `${id}=${value}`));
  return `${nameOfShader(pipeline)}, constant${values.length > 1 ? 's' : ''} ${values.join(', ')}`;
}
