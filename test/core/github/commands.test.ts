import { expect, test } from 'vitest';
import { DEFAULT_CONFIG } from '../../../core/config/config.ts';
import { InputError } from '../../../core/errors.ts';
import { findCommand, parseCommand } from '../../../core/github/comment-command.ts';
import { allowedOptions } from '../../../core/github/custom-run-options.ts';
import { matchesAny } from '../../../core/github/globs.ts';
import { surelyMeans } from '../../../core/github/trust.ts';

test.each([
  ['\uFEFF  /VKLAB  Cancel \r\nThanks', 'Cancel'],
  ['Thanks!\n\n/vklab run a', 'run a'],
  ['> /vklab approve', null],
  ['```\n/vklab approve\n```', null],
  ['Please type /vklab approve', null],
  ['/vklabs run', null],
])('the command in %j is %j', (comment, line) => {
  expect(findCommand(comment)).toBe(line);
});

test('an experiment takes targets, cases and settings, also as a phone types them', () => {
  const line = 'RUN a,b\u00A0-o ADD -p “n=1, m” —env GGML_VK_A=1 --head-env=GGML_VK_B=2 c';
  expect(parseCommand(line).experiment).toEqual({
    options: { targets: ['a', 'b', 'c'], selection: { ops: 'ADD', params: 'n=1, m' } },
    env: { base: { GGML_VK_A: '1' }, head: { GGML_VK_A: '1', GGML_VK_B: '2' } },
  });
});

test('a short option may take its value after `=`', () => {
  const { selection } = parseCommand('run -o=ADD -p=type=f16').experiment.options;
  expect(selection).toEqual({ ops: 'ADD', params: 'type=f16' });
});

test.each([
  ['', /The commands are/],
  ['run -o', /`-o` needs a value/],
  ['run — -o ADD', /no option `--`/],
  ['run -p (', /not a regular expression/],
  ['run -p "a', /left open/],
  ['run --upload-pack=sh', /no option `--upload-pack`/],
  ['run --env GGML_VK_DISABLE_F16=$(id)', /NAME=VALUE/],
  ['run --env GGML_VK_VISIBLE_DEVICES=1', /can't set/],
  ['run --base-env PATH=x', /can't set/],
  ['run --head-env VKLAB_LAYER_FAULTS=hang', /can't set/],
  ['time --model /etc/passwd', /no model/],
  ['approve master', /commit's id/],
  ['accept', /needs a reason/],
  [`run ${'a'.repeat(3000)}`, /limited to/],
])('mistake %# is explained', (line, message) => {
  const obey = () => allowedOptions(parseCommand(line).experiment, DEFAULT_CONFIG);
  expect(obey).toThrow(InputError);
  expect(obey).toThrow(message);
});

test('a comment means a commit that it names in full, or that was there to be read', () => {
  const sha = 'abcdef0'.padEnd(40, '1');
  const means = (named, seconds, replacesAnother) =>
    surelyMeans(
      { sha: named, at: new Date(seconds * 1000) },
      { sha, seenAt: new Date(100_500), replacesAnother },
    );
  expect([means('', 100, false), means('abcdef0', 200, true), means(sha, 0, true)]).not.toContain(
    false,
  );
  expect([
    means('', 99, false),
    means('abcdef0', 130, true),
    means('1234567', 900, false),
  ]).not.toContain(true);
});

test("by default only the Vulkan backend, ggml's core, the CPU, the op tests and CMake start a run", () => {
  const starts = matchesAny(DEFAULT_CONFIG.github.paths);
  const inGgml = ['src/ggml-vulkan/vulkan-shaders/a.comp', 'src/ggml-cpu/ops.cpp', 'src/ggml.c'];
  const shared = ['src/ggml-common.h', 'include/ggml-backend.h', 'cmake/common.cmake'];
  const starting = [...inGgml, ...shared].flatMap((path) => [path, `ggml/${path}`]);
  const idle = ['README.md', 'src/llama.cpp', 'ggml/src/ggml-cuda/a.cu', 'include/ggml-metal.h'];
  const all = [...starting, 'CMakeLists.txt', 'tests/test-backend-ops.cpp'];
  expect([...all, ...idle].filter(starts)).toEqual(all);
});
