import { expect, test } from 'vitest';
import { readGgufHeader } from '../../../../core/ggml/gguf-header.ts';
import { tinyModel } from '../../../../core/ggml/tiny-models.ts';
import { graphsOfModel } from '../../../../core/suites/fuzz/model-graphs.ts';

const MODEL = Buffer.concat(tinyModel('tiny-moe-q4_K'));

test("a model's graphs have its shapes and types, each once", () => {
  const graphs = graphsOfModel(readGgufHeader(MODEL));
  expect(new Set(graphs).size).toBe(graphs.length);
  expect(graphs).toEqual(
    expect.arrayContaining([
      'MUL_MAT(type_a=q4_K,m=256,k=256,n=512,seed=0)',
      'MUL_MAT_ID(type_a=q4_K,m=256,k=256,used=2,unused=2,seed=0)',
      'RMS_NORM_MUL(ne=[256,8],seed=0)',
      expect.stringMatching(/^FLASH_ATTN_EXT\(hsk=64,.*heads=2,gqa=2,/),
      expect.stringMatching(/^ROPE\(pairs=32,heads=4,/),
    ]),
  );
});
