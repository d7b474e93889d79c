import { describe, expect, it } from 'vitest';
import { diagnoseLines } from '../../../core/diagnosis/diagnose.ts';

const diagnose = (log) => diagnoseLines(log.split('\n'));

it.each([
  ['panic: failed to sample token: sample: logits sum to NaN', 'wrong-result crash'],
  ['{"error":"failed to encode response: json: unsupported value: NaN"}', 'wrong-result'],
  ['decode: NaN detected in the logits', 'wrong-result'],
  ['check: no NaN in the logits', 'none'],
  ['panic: runtime error: index out of range [3] with length 3', 'crash'],
  ['Error: an error was encountered while running the model: unexpected EOF', 'crash'],
  ['The model has crashed without additional information. (Exit code: null)', 'crash'],
  ['(Exit code: 6). Please check settings and try loading the model again.', 'crash'],
  ['(Exit code: 18446744073709515000). Unknown error.', 'crash'],
  ['exit status 0xc000041d', 'crash'],
  ['exit code 3221225781', 'init-failure'],
  ['exit code -1073741511', 'init-failure'],
  ['(Exit code: 0). Done.', 'none'],
  ['seed = 18446744073709551615', 'none'],
])('reads "%s" as %s', (log, kinds) => {
  const { kind, also } = diagnose(log);
  expect([kind, ...also].join(' ')).toBe(kinds);
});

it.each([
  ['18446744072635809797', /^The process ended with 0xC0000005/],
  ['0xFFFFFFFFC0000005', /^The process ended with 0xC0000005/],
  ['18446744072635810000', /rounded.+0xC0000005.+0xC000001D/],
  ['18446744072635812000', /rounded.+0xC0000409/],
  ['18446744073179853000', /rounded.+0xE06D7363/],
])('names the Windows code in %s', (code, summary) => {
  expect(diagnose(`(Exit code: ${code}). Unknown error.`).summary).toMatch(summary);
});

describe('a run of one symbol', () => {
  it.each([...'!@#$%&*/\\-=_3aZ▅．的'])(
    'is garbled output when a reply decays into %s',
    (symbol) => {
      const run = symbol.repeat(40);
      const logs = [
        `The capital of France is ${run} [end of text]`,
        `>>> Hello\n\n${run}`,
        JSON.stringify({ role: 'assistant', content: `Sure${run}`, done: true }),
      ];
      for (const log of logs) expect(diagnose(log).kind, log).toBe('wrong-result');
    },
  );

  it.each([
    '!'.repeat(64),
    '@'.repeat(31),
    '#'.repeat(300),
    `Once upon a${' time'.repeat(20)}`,
    '<unused32>'.repeat(20),
    `Paris is ${'@'.repeat(12)}${'#'.repeat(15)}${'$'.repeat(9)}${'%'.repeat(9)}`,
  ])('is garbled output in %s', (log) => {
    expect(diagnose(log).kind).toBe('wrong-result');
  });

  it.each([
    ...[...'-=_*#~/─█'].map((symbol) => `results\n${symbol.repeat(100)}`),
    `${'.'.repeat(300)}\ndone`,
    `${'='.repeat(40)} the tests of this file ${'='.repeat(40)}`,
    `${'@'.repeat(59)}\n@    WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED!     @`,
    `${'!'.repeat(40)}\n!!! WARNING: debug build !!!\n${'!'.repeat(40)}`,
    `Fetching the model from the hub ${'#'.repeat(60)}`,
    `pulling 6a07: 100% ▕${'█'.repeat(50)}▏ 4.7 GB`,
    `  |   ${'~'.repeat(40)}^${'~'.repeat(40)}`,
    `sha256:${'0'.repeat(64)}`,
    `mask = 0x${'f'.repeat(32)}`,
    `data:image/png;base64,iVBOR${'A'.repeat(80)}`,
    `n_head = [${'32, '.repeat(40)}`,
    'ΓöÇ'.repeat(40),
    `{"content":"| a |\\n|${'-'.repeat(60)}|\\n| b |"}`,
  ])('is nothing in %s', (log) => {
    expect(diagnose(log).kind).toBe('none');
  });
});

describe('a result line that was tidied by hand', () => {
  const name = 'MUL_MAT(type_a=q4_0,n=1,bs=[1,1])';

  it.each([
    `${name} FAIL`,
    `${name}: FAIL (ERR 0.9)`,
    `${name} -> FAILED`,
    `${name} failed`,
    `FAIL: ${name}`,
    `- \`${name}\`: **FAIL**`,
    `| ${name} | 0.93 | FAIL |`,
    'MUL_MAT (type_a=q4_0, n=1, bs=[1, 1]) ... FAIL',
  ])('names its case in "%s"', (log) => {
    expect(diagnose(log)).toMatchObject({ kind: 'wrong-result', failedCases: [name] });
  });

  it.each([
    'MUL_MAT q4_0 m=16 n=1: FAIL',
    'FLASH_ATTN_EXT  f16  FAIL',
    'ADD f16: NMSE=3.1e-7 > 1e-7',
    'n=1  ERR 0.93 > 0.0005',
    'NaN at index 25 (Vulkan0=-nan CPU=-0.48)',
    'Result: **167 / 860 tests FAIL**.',
    '527 of 618 tests passed',
  ])('is a wrong result in "%s"', (log) => {
    expect(diagnose(log)).toMatchObject({ kind: 'wrong-result', failedCases: [] });
  });

  it.each([
    `test-backend-ops -o '${name}' | grep FAIL`,
    'MUL_MAT: 860 OK, 0 FAIL',
    'MUL_MAT f16: OK 12, FAIL: 0',
    '0 / 860 tests FAIL',
    '618 of 618 tests passed',
    '-- Performing Test HAVE_SVE - FAILED',
  ])('is no failure in "%s"', (log) => {
    expect(diagnose(log)).toMatchObject({ kind: 'none', failedCases: [] });
  });
});

describe('advice', () => {
  const adviceFor = (log) => diagnose(log).advice.join('\n');

  it.each([
    '#0  0x00007fffb6a33de0 in ?? ()',
    '    #00 pc 0b8d94  /data/app/base.apk',
    '  * frame #0: 0x0000000100003f88 main`run',
    './libllama.so(+0x1a2b)[0x7f3c1a2b]',
    '   at LLama.Native.Handle.llama_decode(IntPtr)',
  ])('asks for a stack only when the log has none, unlike %s', (frame) => {
    for (const death of ['Segmentation fault', 'Aborted', 'exit status 0xc0000005']) {
      expect(adviceFor(death)).toContain('under a debugger');
      expect(adviceFor(`${death}\n${frame}`)).not.toContain('under a debugger');
      expect(adviceFor(`${death}\n${frame}`)).toContain('Read the stack');
    }
  });

  it.each([
    ['a Vulkan layer', 'SIGSEGV', '#2  0x7f in ?? () from /lib/libVkLayer_MESA_device_select.so'],
    ['shutting down', 'SIGSEGV', '#3  0x7f in vkDestroyInstance () from /lib/libvulkan.so.1'],
    ['its compiler', '#00 /vendor/libllvm-qgl.so', '#14 qglinternal::vkCreateComputePipelines'],
  ])('speaks of %s only when the stack does', (words, log, frame) => {
    expect(adviceFor(log)).not.toContain(words);
    expect(adviceFor(`${log}\n${frame}`)).toContain(words);
  });

  it.each([
    ['add `dmesg`', 'ErrorDeviceLost', 'NVRM: Xid (PCI:0000:01:00): 13, Graphics Exception'],
    ['SERIALIZE', 'GPU HANG: ecode 12:1', 'ggml_vulkan: device lost on Vulkan0 (nodes 4 to 9):'],
    ['-fsanitize', 'double free detected', 'ERROR: AddressSanitizer: attempting double-free'],
    ['catch throw', 'terminate called after throwing', '#5  0x7f in __cxa_throw ()'],
  ])('leaves out "%s" when the log has the answer', (words, log, answer) => {
    expect(adviceFor(log)).toContain(words);
    expect(adviceFor(`${log}\n${answer}`)).not.toContain(words);
  });

  it('speaks of no failing case for a model that gave NaN', () => {
    expect(adviceFor('Final estimate: PPL = nan')).toMatch(/^Check that .+-ngl 0/);
  });

  it('says what to try when nothing is found', () => {
    expect(adviceFor('all is well')).toMatch(/dmesg.+vklab ops/s);
  });
});

it('names the device of a banner that is wrapped within the name', () => {
  const log = `ggml_vulkan: 0 = Intel(R) Arc(tm) A770 Graphics (DG2) (Intel open-source Mesa
driver) | uma: 0 | fp16: 1 | warp size: 32 | matrix cores: none`;
  expect(diagnose(log).device).toBe('Intel(R) Arc(tm) A770 Graphics (DG2)');
});
