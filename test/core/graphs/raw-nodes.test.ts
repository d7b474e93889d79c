import { describe, expect, test } from 'vitest';
import { GPU_LIMITS, varyCase } from '../../../core/graphs/cases.ts';
import { casesOfNodes } from '../../../core/graphs/listed-nodes.ts';
import { casesOfLines, checkTestFile } from '../../../core/graphs/test-file.ts';

function listed(ne: number[], sourceShape: number[], params = [0]) {
  const nb = sourceShape.map((_, axis) => sourceShape.slice(0, axis).reduce((a, b) => a * b, 4));
  const source = { tensorType: 'f32', ne: sourceShape, nb, min: -1, max: 1 };
  return { name: 'NEW', op: 'NEW', tensorType: 'f32', ne, params, sources: [source] };
}

describe('listed nodes', () => {
  test('get a free size where the cases show how the tensors follow it', () => {
    const [first] = casesOfNodes([
      listed([3, 5, 1, 1], [6, 5, 1, 1]),
      listed([8, 5, 1, 1], [16, 5, 1, 1]),
    ]);
    expect(first).toBe(
      'NEW(op=NEW,op_params=[],dst=f32:[n,5,1,1],src0=f32:[2n,5,1,1]:[-1,1],n=3,seed=0)',
    );
    const varied = Array.from({ length: 30 }, (_, seed) => varyCase(first, seed, GPU_LIMITS));
    expect(varied.filter((name) => !name.startsWith(first.slice(0, first.indexOf(',n='))))).toEqual(
      [],
    );
    for (const change of [/,n=\d\d/, /view0=/, /values=/]) expect(varied.join()).toMatch(change);
  });

  test.each([
    ['one is a sum', [listed([5, 1, 1, 1], [3, 1, 1, 1]), listed([9, 1, 1, 1], [7, 1, 1, 1])]],
    [
      'a parameter follows them',
      [listed([3, 1, 1, 1], [3, 1, 1, 1], [3]), listed([7, 1, 1, 1], [7, 1, 1, 1], [7])],
    ],
  ])('keep their sizes where %s', (_, nodes) => {
    expect(casesOfNodes(nodes).map((name) => /dst=f32:\[\d+,/.test(name))).toEqual([true, true]);
  });
});

describe('a test file', () => {
  const NAMES = { ops: ['NONE', 'GET_ROWS'], types: ['f32', 'i32'] };
  const LINE = '1 0 8 2 1 1 0 2 0 8 5 1 1 4 40 200 200 1 2 1 1 1 4 8 8 8 embeddings of layer 0';
  const casesOf = (text: string) => casesOfLines(checkTestFile(text), NAMES);

  test('gives each distinct line as a case, with its strides and with indexes in range', () => {
    expect(casesOf(`${LINE}\r\n\n${LINE}\n`)).toEqual([
      'GET_ROWS(op=GET_ROWS,op_params=[],dst=f32:[8,2,1,1],src0=f32:[8,5,1,1]:[-1,1]:[4,40,200,200],src1=i32:[2,1,1,1]:[0,4.5],seed=0)',
    ]);
  });

  test.each([
    ['\n', 'The test file has no cases.'],
    [
      `${LINE}\n${LINE.slice(0, 28)}`,
      'Line 2 of the test file: it ends before the strides of source 0.',
    ],
    [LINE.replace(/ emb.*/, ''), "it ends before the node's name"],
    ['GET_ROWS(type=f32)', 'the op must be a whole number from 0 to 255, not GET_ROWS(type=f32).'],
    [LINE.replace('1 0 8', '1 0 -8'), "the result's shape must be a whole number"],
    [LINE.replace('1 0 8', '7 0 8'), 'this ggml has no op 7'],
    [LINE.replace('8 5 1 1', '8 0 1 1'), 'a tensor would have the shape [8,0,1,1]'],
  ])('%j is refused', (text, message) => {
    expect(() => casesOf(text)).toThrow(message);
  });
});
