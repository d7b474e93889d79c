/** The stems that a compiled shader, such as `add_id_f32`, may be made from. The longest is first. */
export function stemsOf(shader: string): string[] {
  const words = shader.replace(/^matmul/, 'mul_mat').split('_');
  return words.map((_, dropped) => words.slice(0, words.length - dropped).join('_'));
}

/** The one of these ops that a shader is named after. It may serve others too: only a trace tells. */
export function opNamedBy(shader: string, ops: string[]): string | undefined {
  return stemsOf(shader)
    .map((stem) => stem.toUpperCase())
    .find((name) => ops.includes(name));
}
