const UNARY_OPS = [
  ...['ABS', 'SGN', 'NEG', 'STEP', 'EXP', 'EXPM1', 'SQR', 'SQRT', 'SIN', 'COS', 'CLAMP'],
  ...['FLOOR', 'CEIL', 'ROUND', 'TRUNC', 'TANH', 'SIGMOID', 'HARDSIGMOID', 'HARDSWISH'],
  ...['ELU', 'RELU', 'GELU', 'SILU', 'XIELU', 'SOFTPLUS', 'UNARY'],
];

/**
 * The ops of each shader that is not simply named after them. The first row that fits the file's
 * stem counts. An op stands for every op name that holds it as whole words, so `ROPE` covers
 * `ROPE_BACK` and `RMS_NORM_MUL_ROPE`. Tests that build their graph from other ops, as `SOFTCAP`
 * does from `SCALE` and `TANH`, are listed under those.
 */
const SHADER_OPS: [stem: RegExp, ops: string[]][] = [
  [/^mul_mat_split_k_reduce$/, ['MUL_MAT', 'CONV_3D', 'CONV_1D_DW']],
  [/^(mul_mm|mul_mat_|quantize_q8_1$|count_experts$|fwht$)/, ['MUL_MAT', 'CONV_1D_DW']],
  [/^dequant_/, ['MUL_MAT', 'GET_ROWS', 'CPY', 'FLASH_ATTN_EXT']],
  [/^flash_attn/, ['FLASH_ATTN_EXT']],
  [/copy/, ['CPY', 'CONT', 'DUP', 'SET_ROWS']],
  [/^unary$/, [...UNARY_OPS, 'SOFTCAP', 'SNAKE', 'TOPK_MOE']],
  [/glu/, ['\\w*GLU', 'MUL_MAT_(ID_|VEC_)?FUSION']],
  [/^rope_/, ['ROPE']],
  [/^(topk_|argsort)/, ['TOP_K', 'TOPK', 'ARGSORT']],
  [/^acc$/, ['ACC', 'SET(?!_ROWS)']],
  [/^sum_rows$/, ['SUM', 'MEAN', 'CROSS_ENTROPY_LOSS', 'TOPK_MOE']],
  [/^(multi_)?add$/, ['ADD', 'MOE', 'SNAKE']],
  [/^mul$/, ['MUL(?!_MAT)', 'MOE', 'SNAKE']],
  [/^div$/, ['DIV', 'TOPK_MOE']],
  [/^scale$/, ['SCALE', 'SOFTCAP']],
  [/^add_id$/, ['ADD_ID', 'MUL_MAT_(ID_|VEC_)?FUSION']],
  [/^get_rows(_quant)?$/, ['GET_ROWS', 'TOPK']],
  [/^soft_max(_large\d)?$/, ['SOFT_MAX', 'TOPK_MOE']],
  [/^rms_norm_partials$/, ['RMS_NORM']],
  [/^concat_transpose$/, ['CONCAT']],
  [/^cumsum_/, ['CUMSUM']],
  [/^gated_delta_net_/, ['GATED_DELTA_NET']],
  [/^im2col$/, ['IM2COL', 'CONV_1D_DW']],
  [/^conv2d_mm$/, ['CONV_2D', 'CONV_TRANSPOSE_2D']],
  [/^conv2d_dw$/, ['CONV_2D_DW']],
  [/^conv3d_mm$/, ['CONV_3D']],
  [/^pool1d$/, ['POOL_1D']],
  [/^pool2d$/, ['POOL_2D']],
  [/^wkv/, ['RWKV']],
  [/^gla$/, ['GATED_LINEAR_ATTN']],
];

/** A regular expression for the names of the ops that the shader `STEM.comp` serves. */
export function opsPatternOf(stem: string): string {
  const row = SHADER_OPS.find(([pattern]) => pattern.test(stem));
  const ops = row?.[1] ?? [stem.toUpperCase().replace(/\W/g, '_')];
  return `(^|_)(${ops.join('|')})(_|$)`;
}

/** The stems that a compiled shader, such as `add_id_f32`, may be made from. The longest is first. */
function stemsOf(shader: string): string[] {
  const words = shader.replace(/^matmul/, 'mul_mat').split('_');
  return words.map((_, dropped) => words.slice(0, words.length - dropped).join('_'));
}

/** The one of these ops that a compiled shader is named after. */
export function opNamedBy(shader: string, ops: string[]): string | undefined {
  return stemsOf(shader)
    .map((stem) => stem.toUpperCase())
    .find((name) => ops.includes(name));
}

/** Those of these ops that compiled shaders serve, as far as their names tell. */
export function opsServedBy(shaders: Iterable<string>, ops: string[]): Set<string> {
  const served = new Set<string>();
  for (const shader of shaders) {
    for (const stem of stemsOf(shader)) {
      const pattern = new RegExp(opsPatternOf(stem));
      const matching = ops.filter((op) => pattern.test(op));
      for (const op of matching) served.add(op);
      if (matching.length > 0) break;
    }
  }
  return served;
}
