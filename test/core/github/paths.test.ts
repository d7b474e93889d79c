import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { matchesPaths } from '../../../core/github/globs.ts';

const LLAMA = ['src/llama-graph.cpp', 'src/models/llama.cpp', 'include/llama.h', 'common/arg.cpp'];
const SERVER = 'tools/server/server.cpp';
const BENCH = 'tools/llama-bench/llama-bench.cpp';
const BLAS = 'ggml/src/ggml-blas/ggml-blas.cpp';
const OTHER = ['README.md', 'tools/server/README.md', 'ggml/src/ggml-cuda/a.cu', 'my/tests.cpp'];
const ALL = [...LLAMA, SERVER, BENCH, BLAS, ...OTHER];

test.each([
  ['targets: { a: { suites: [ops, timing] } }', []],
  ['targets: { a: {}, b: { suites: model } }', [...LLAMA, SERVER]],
  ['targets: { a: { suites: timing, timing: { models: a.gguf } } }', [...LLAMA, BENCH]],
  ['{ timing: { models: a.gguf }, targets: { a: { suites: timing } } }', [...LLAMA, BENCH]],
  ['timing: { models: a.gguf }', []],
  ['build: { cmake-args: [-DGGML_BLAS=ON, -DGGML_CUDA=OFF] }', [BLAS]],
  ['build: { target: my-tests }', ALL.filter((path) => !path.endsWith('.md'))],
  ['{ github: { paths: common }, targets: { a: { suites: model } } }', ['common/arg.cpp']],
])('the files that start a run follow from what is built and run: %s', (yaml, starting) => {
  expect(ALL.filter(matchesPaths(parseConfig(yaml).github.paths))).toEqual(starting);
});
