import { expect, test } from 'vitest';
import { labelFailureLines } from '../../../core/diagnosis/failure-lines.ts';

const kindsOf = (lines: string[]) =>
  labelFailureLines(lines.map((text) => ({ text }))).map((it) => it.kind);

test('a software device is no failure in a job that was sent to it', () => {
  const log = [
    'ggml_vulkan: 0 = llvmpipe (LLVM 15.0.6, 256 bits) (llvmpipe) | uma: 0 | fp16: 0',
    'ggml_vulkan: Warning: Device type is CPU. This is probably not the device you want.',
    '[SCALE] ERR = 0.250000000 > 0.000000100   SCALE(type=f32,ne=[8,1,1,1]): FAIL',
    'ggml_vulkan: No devices found.',
  ];
  expect(kindsOf(log)).toEqual([undefined, undefined, 'wrong-result', 'no-gpu']);
});
