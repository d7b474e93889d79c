import { expect, test } from 'vitest';
import {
  needsPlainProgram,
  touchesOnlyShaders,
  touchesOnlyTests,
  wideningReasonOf,
} from '../../../core/cases/widening.ts';

const HOST = 'src/ggml-vulkan/ggml-vulkan.cpp';
const TESTS = 'tests/test-backend-ops.cpp';
const reasonOf = (paths, diffs = {}) =>
  wideningReasonOf({ paths, target: 'test-backend-ops', hostDiff: '', testDiff: '', ...diffs });
const hunk = (where, ...lines) =>
  [`--- a/x`, `+++ b/x`, `@@ -1,2 +1,2 @@ ${where}`, ...lines].join('\n');

test.each([
  'src/ggml-vulkan/vulkan-shaders/types.glsl',
  'ggml/src/ggml-vulkan/vulkan-shaders/vulkan-shaders-gen.cpp',
  'ggml/src/ggml-cuda/scale.cu',
  'include/ggml-metal.h',
  'src/llama-model.cpp',
  'tools/server/CMakeLists.txt',
  'tests/test-rope.cpp',
  'src/ggml-vulkan/README.md',
  HOST,
])('traces show all that an edit of %s does', (path) => {
  expect(reasonOf([path])).toBeNull();
});

test.each([
  ['src/ggml-cpu/ops.cpp', 'reference'],
  ['ggml/src/ggml-quants.c', 'reference'],
  ['ggml/src/ggml.c', 'reference'],
  ['include/ggml.h', 'reference'],
  ['src/ggml-backend.cpp', 'reference'],
  ['ggml/CMakeLists.txt', 'built'],
  ['src/ggml-vulkan/CMakeLists.txt', 'built'],
  [TESTS, 'tolerances'],
])('an edit of %s widens the selection', (path, word) => {
  expect(reasonOf([HOST, path])).toContain(word);
});

test('new cases widen nothing, and a new tolerance does', () => {
  const added = hunk('static void cases()', '+    test_cases.emplace_back(new test_roll(3));');
  expect(reasonOf([TESTS], { testDiff: added })).toBeNull();
  expect(
    reasonOf([TESTS], { testDiff: hunk('struct test_roll', '+  return 1e-3;') }),
  ).not.toBeNull();
});

const CASES = 'static std::vector<std::unique_ptr<test_case>> make_test_cases_eval() {';
const TYPES = 'static const ggml_type all_types[] = {';
const LOOP = ['-  for (int k : {1, 3}) {', '+  for (int k : {1, 2, 3}) { // more'];

test.each([
  [hunk(CASES, ...LOOP), false],
  [hunk(TYPES, '-  // GGML_TYPE_TQ2_0, // later', '+  GGML_TYPE_TQ2_0, GGML_TYPE_Q6_K,'), false],
  [hunk(CASES, ...LOOP, '+  tolerance *= 2;'), true],
  [`${hunk(CASES, ...LOOP)}\n${hunk('struct test_roll : public test_case {', ...LOOP)}`, true],
])('the values that cases are made from widen nothing (%#)', (testDiff, widens) => {
  expect(reasonOf([TESTS], { testDiff }) !== null).toBe(widens);
});

test.each([
  [hunk('void ggml_vk_roll(', '+  memcpy(&scale, dst->op_params, sizeof(float));'), null],
  [hunk('void ggml_vk_roll(', '+  memcpy(&a, (float *) dst->op_params + 1, 4);'), null],
  [hunk('void ggml_vk_roll(', '+  memcpy(buffer->ptr, dst->op_params, 4);'), 'transfers'],
  [hunk('void ggml_vk_roll(vk_context ctx)', '-  a = 1;', '+  a = 2; // not a memcpy'), null],
  [hunk('void ggml_vk_roll(vk::Fence fence)', '   memcpy(a, b, n);', '+  a = 2;'), null],
  [hunk('void ggml_vk_roll(', '-  std::lock_guard guard(it);'), 'threading'],
  [hunk('void ggml_vk_buffer_write_2d(', '+  width -= 1;'), 'transfers'],
  [
    hunk('void ggml_vk_get_device(', '+  device_extensions.push_back("x");'),
    'setting the device up',
  ],
  [null, 'too large'],
])('host code is read by its edited lines and their functions (%#)', (hostDiff, words) => {
  expect(reasonOf([HOST], { hostDiff })).toEqual(words && expect.stringContaining(words));
});

test('only what the fast runner replaces is left to the plain program', () => {
  const host = (line) => reasonOf([HOST, 'src/ggml.c'], { hostDiff: hunk('void f(', line) });
  const replaced = ['+ mutex.lock(); memcpy(a, b, n);', '- ctx->descriptor_set_idx++;'].map(host);
  expect([...replaced, reasonOf(['src/ggml-alloc.c'])].map(needsPlainProgram)).toEqual([
    true,
    true,
    true,
  ]);
  expect([host('+ mutex.lock();'), host('+ a = 1;'), null].some(needsPlainProgram)).toBe(false);
});

test('a change touches only tests if it touches any, and nothing else', () => {
  expect([[TESTS], ['ggml/tests/a.cpp'], [TESTS, HOST], []].map(touchesOnlyTests)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test.each([
  ['scale.comp', true],
  ['types.glsl', true],
  ['vulkan-shaders-gen.cpp', false],
  ['CMakeLists.txt', false],
  ['feature-tests/coopmat.comp', false],
])('whether an edit of %s leaves the host code as it is: %s', (name, expected) => {
  const paths = [`ggml/src/ggml-vulkan/vulkan-shaders/${name}`, 'README.md'];
  expect(touchesOnlyShaders(paths)).toBe(expected);
  expect(touchesOnlyShaders([...paths, HOST])).toBe(false);
});
