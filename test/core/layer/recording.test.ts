import { expect, it } from 'vitest';
import { Recording } from '../../../core/layer/recording.ts';
import { fingerprintOf } from '../../../core/layer/spirv.ts';
import { compile, compiled, event, ran, recordingOf, textOf } from '../../support/recordings.ts';

function read(...chunks: string[]) {
  const recording = new Recording();
  for (const chunk of chunks) recording.push(chunk);
  return recording;
}

it('is read as far as its last whole line, wherever it was cut', () => {
  const text = textOf([...ran(1, 'add'), compile(2, 'scale', [64])]);
  for (let cut = 0; cut <= text.length; cut++) {
    const [before, after] = [text.slice(0, cut), text.slice(cut)];
    expect(read(before)).toEqual(read(before.slice(0, before.lastIndexOf('\n') + 1)));
    expect(read(before, after)).toEqual(read(text));
  }
  expect(read(text.slice(0, -1)).compiling.size).toBe(0);
  expect([...read(text).compiling]).toMatchObject([{ pipeline: 2, constants: [64] }]);
});

it('passes over what is no event that it knows', () => {
  const noise = [
    '{"event":"compile","pipeline":',
    '\0\0\0',
    'null',
    JSON.stringify(event('teleport')),
    JSON.stringify(compile(7, 'add', [], { shader: '../../etc/passwd' })),
    `{"event":"start","padding":"${'x'.repeat(100_000)}"}`,
  ];
  const events = ran(1, 'add', { novelty: true });
  expect(read(`${noise.join('\n')}\n`, textOf(events))).toEqual(recordingOf(ran(1, 'add')));
});

it('keeps only so much of an endless recording', () => {
  const recording = recordingOf(Array.from({ length: 20_100 }, (_, n) => compile(n + 1, 'add')));
  expect(recording.pipelines.size).toBe(20_000);
});

it('tells of a compile that began and ended between two looks, once', () => {
  const recording = recordingOf([compile(1, 'add'), compiled(1)]);
  expect([recording.look().compiling, recording.look().compiling]).toEqual([true, false]);
});

it('takes the wait for the earliest submission, for as long as it lasts', () => {
  const wait = (thread, submission, pipelines) => event('wait', { thread, submission, pipelines });
  const recording = recordingOf([
    ...ran(1, 'add'),
    ...ran(2, 'scale'),
    ...[wait(1, 0, []), wait(2, 9, [1, 2]), wait(3, 8, [1])],
  ]);
  expect(recording.look().wait).toMatchObject({ submission: 8, suspects: [{ pipeline: 1 }] });
  recording.push(textOf([event('waited', { thread: 3 })]));
  expect(recording.look().wait).toMatchObject({ submission: 9 });
});

it('does not hold a wait that no submission will end against the GPU', () => {
  const idleThread = event('wait', { thread: 2, on: 'semaphore', submission: 0, pipelines: [] });
  expect(recordingOf([idleThread, compile(1, 'add')]).look()).toEqual({
    compiling: true,
    wait: null,
  });
});

it('gives a module one key, whatever ggml patches into it, and another for other code', () => {
  const header = [0x0723_0203, 0x1_0500, 0, 42, 0];
  const instruction = (opcode, ...operands) => [
    ((operands.length + 1) << 16) | opcode,
    ...operands,
  ];
  const print = (...words) => fingerprintOf(new Uint8Array(Uint32Array.from(words.flat()).buffer));
  const plain = print(header, instruction(43, 1, 2, 3));
  const patches = [instruction(17, 4467), instruction(10, 7), instruction(16, 4, 4462, 16)];

  expect(plain).toEqual({ key: expect.stringMatching(/^[0-9a-f]{16}$/), idBound: 42 });
  expect(print(header, ...patches, instruction(43, 1, 2, 3))).toEqual(plain);
  expect(print(header, instruction(43, 1, 2, 3), [0, 0])).toEqual(plain);
  expect(print(header, instruction(43, 1, 2, 4)).key).not.toBe(plain.key);
  expect([print(header.slice(0, 4)), print([1, 2, 3, 4, 5])]).toEqual([null, null]);
});
