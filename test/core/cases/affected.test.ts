import { describe, expect, it } from 'vitest';
import { affectedOps, isShaderSource, touchesOnlyTests } from '../../../core/cases/affected.ts';

const OPS = `ACC ADD ADD_ID CONT CONV_2D CONV_3D CONV_TRANSPOSE_2D CPY FLASH_ATTN_EXT GEGLU_ERF GELU
  GET_ROWS MEAN MUL MUL_MAT MUL_MAT_ID NORM_SCALE POOL_2D RMS_NORM RMS_NORM_MUL_ROPE ROLL ROPE
  RWKV_WKV7 SCALE SET SET_ROWS SOFTCAP SOFT_MAX SUM SUM_ROWS SWIGLU UPSCALE`.split(/\s+/);

describe.each(['src', 'ggml/src'])('affectedOps under %s', (root) => {
  const path = (file) => `${root}/ggml-vulkan/vulkan-shaders/${file}`;
  const sources = new Map(
    Object.entries({
      'roll.comp': '#include "types.glsl"\r\n#include "head.glsl"\r\n',
      'acc.comp': '#if A\n  #  include "inner.glsl" // why\n#endif',
      'upscale.comp': '// #include "inner.glsl"',
      'head.glsl': '#include "inner.glsl"',
      'inner.glsl': '#include "head.glsl"',
    }).map(([file, text]) => [path(file), text]),
  );
  const select = (...files) => {
    const patterns = affectedOps(files.map(path), sources);
    return patterns && OPS.filter((op) => patterns.some((each) => new RegExp(each).test(op)));
  };

  it.each([
    ['scale', 'NORM_SCALE SCALE SOFTCAP'],
    ['mul', 'MUL RMS_NORM_MUL_ROPE'],
    ['mul_mat_vec_q4_k', 'MUL_MAT MUL_MAT_ID'],
    ['mul_mat_split_k_reduce', 'CONV_3D MUL_MAT MUL_MAT_ID'],
    ['dequant_q8_0', 'CPY FLASH_ATTN_EXT GET_ROWS MUL_MAT MUL_MAT_ID'],
    ['copy_to_quant', 'CONT CPY SET_ROWS'],
    ['unary', 'GELU SOFTCAP'],
    ['swiglu', 'GEGLU_ERF SWIGLU'],
    ['rope_neox', 'RMS_NORM_MUL_ROPE ROPE'],
    ['sum_rows', 'MEAN SUM SUM_ROWS'],
    ['soft_max_large2', 'SOFT_MAX'],
    ['conv2d_mm', 'CONV_2D CONV_TRANSPOSE_2D'],
    ['pool2d', 'POOL_2D'],
    ['wkv7', 'RWKV_WKV7'],
  ])('maps %s.comp, even when it was deleted, to %s', (stem, ops) => {
    expect(select(`${stem}.comp`)).toEqual(ops.split(' '));
  });

  it('follows includes through other includes', () => {
    expect(select('inner.glsl')).toEqual(['ACC', 'ROLL', 'SET']);
  });

  it('keeps a pattern that fits no op apart, for the runner to notice', () => {
    const patterns = affectedOps([path('new(+.comp'), path('roll.comp')], sources);
    const hits = patterns.map((pattern) => OPS.filter((op) => new RegExp(pattern).test(op)));
    expect(hits).toEqual([[], ['ROLL']]);
  });

  it.each(['types.glsl', 'unused.glsl', 'vulkan-shaders-gen.cpp', 'feature-tests/coopmat.comp'])(
    'selects everything for %s',
    (file) => expect(select('roll.comp', file)).toBeNull(),
  );

  it('selects everything when nothing changed', () => expect(select()).toBeNull());
});

it("takes only the Vulkan backend's shaders for shaders", () => {
  expect(isShaderSource('ggml/src/ggml-vulkan/vulkan-shaders/utils.glsl')).toBe(true);
  expect(isShaderSource('ggml/src/ggml-kompute/kompute-shaders/op_add.comp')).toBe(false);
});

it.each([
  [['tests/test-backend-ops.cpp', 'tests/CMakeLists.txt'], true],
  [['tests/test-backend-ops.cpp', 'src/ggml.c'], false],
  [['src/ggml-vulkan/vulkan-shaders/feature-tests/coopmat.comp'], false],
  [[], false],
])('says whether %j touches only tests', (files, expected) => {
  expect(touchesOnlyTests(files)).toBe(expected);
});
