import { describe, expect, test } from 'vitest';
import { InputError } from '../../../core/errors.ts';
import {
  checkCase,
  conditionsOf,
  drawCase,
  GRAPH_OPS,
  graphOf,
  SOFTWARE_LIMITS,
  simplerCases,
  varyCase,
} from '../../../core/graphs/cases.ts';
import { isGraphName } from '../../../core/graphs/name.ts';
import { scriptOf } from '../../../core/graphs/script.ts';

const drawn = GRAPH_OPS.flatMap((op) =>
  [0, 1, 2, 3].map((seed) => drawCase(op, seed, SOFTWARE_LIMITS)),
);

function shrink(name: string, fails: (name: string) => boolean) {
  for (let steps = 0; steps < 200; steps++) {
    const simpler = simplerCases(name).find(fails);
    if (!simpler) return name;
    name = simpler;
  }
  throw new Error(`${name} shrinks without end.`);
}

describe('a drawn case', () => {
  test('follows from its seed, and its name parses back to it', () => {
    expect(drawCase(GRAPH_OPS[0], 0, SOFTWARE_LIMITS)).toBe(drawn[0]);
    expect(new Set(drawn).size).toBe(drawn.length);
    expect(drawn.map(checkCase)).toEqual(drawn);
    expect(drawn.filter((name) => !isGraphName(name))).toEqual([]);
    expect(isGraphName('SCALE(type=f32,ne=[10,10,10,10],scale=2.000000)')).toBe(false);
  });

  test('stays within its limits, also when it is varied', () => {
    const varied = drawn.map((name, seed) => varyCase(name, seed, SOFTWARE_LIMITS));
    const isTooLarge = (name: string) => {
      const { bytes, work } = graphOf(name);
      return bytes > SOFTWARE_LIMITS.bytes || work > SOFTWARE_LIMITS.work;
    };
    expect([...drawn, ...varied].filter(isTooLarge)).toEqual([]);
    expect(varied.filter((name, at) => name === drawn[at]).length).toBeLessThan(3);
  });

  test('has a script with a check, and no gap in its numbers', () => {
    for (const name of drawn) {
      const text = scriptOf(graphOf(name)).join('\n');
      expect(text, name).toMatch(/^check,/m);
      expect(text, name).not.toMatch(/NaN|undefined|,i-?\d+\.\d/);
    }
  });

  test('reaches the sizes at which kernels change', () => {
    const rows = Array.from({ length: 300 }, (_, seed) =>
      Number(/ne=\[(\d+)/.exec(drawCase('SOFT_MAX', seed, SOFTWARE_LIMITS))?.[1] ?? 1),
    );
    for (const [from, to] of [
      [1, 31],
      [33, 1024],
      [1025, 16_384],
      [16_385, 300_000],
    ])
      expect(rows.filter((length) => length >= from && length <= to).length).toBeGreaterThan(10);
  });
});

describe('shrinking', () => {
  test('ends for every op', () => {
    for (const name of drawn.filter((_, at) => at % 4 === 0))
      expect(shrink(name, () => true).length).toBeLessThanOrEqual(name.length);
  });

  test('leaves what the failure takes', () => {
    const fails = (name: string) =>
      Number(/ne=\[(\d+)/.exec(name)?.[1]) > 1024 && /off\d*[13579]\b/.test(name);
    const shrunk = shrink(
      'SQR(type=f16,ne=[7001,3,2],a=pad2+off1+order0213,values=ties,poison=nan,seed=7)',
      fails,
    );
    expect(shrunk).toBe('SQR(ne=[1025],a=off1,seed=0)');
    expect(conditionsOf(shrunk)).toEqual([
      'ne is [1025]',
      'a is a view at an offset of 1 element or block',
    ]);
  });
});

describe("a user's case", () => {
  test('may have spaces, any order and no seed', () => {
    expect(checkCase('MUL_MAT(k=64, type_a=q4_0, m=1)')).toBe('MUL_MAT(type_a=q4_0,k=64,seed=0)');
  });

  test.each([
    [
      'MUL_MAT(type_a=q4_0,type_b=f32,m=17,n=3,k=256,bs=[3,1],nr=[2,1],per=[0,1,2,3],k_v=0,o=1)',
      'MUL_MAT(type_a=q4_0,m=17,k=256,n=3,batch=[3,1],nr=[2,1],seed=0)',
    ],
    [
      'SOFT_MAX(type=f32,ne=[2048,3,1,1],mask=0,sinks=0,m_prec=f32,nr23=[2,1],scale=0.100000,max_bias=0.000000,inplace=0)',
      'SOFT_MAX(ne=[2048,3,1,1],nr=[2,1],scale=0.1,seed=0)',
    ],
    [
      'MUL_MAT_ID(type_a=f16,type_b=f32,n_mats=16,n_used=4,b=1,m=72,n=13,k=64)',
      'MUL_MAT_ID(type_a=f16,m=72,k=64,n=13,used=4,unused=12,shared_b=1,seed=0)',
    ],
  ])("may be written in upstream's way: %s", (name, own) => {
    expect(checkCase(name)).toBe(own);
  });

  test.each([
    ['MUL_MAT(per=[0,2,1,3])', 'MUL_MAT has no parameter per.'],
    ['SOFTMAX(ne=[4])', 'No graphs are made for the op SOFTMAX. Did you mean SOFT_MAX?'],
    ['constructor()', 'No graphs are made for the op constructor.'],
    ['SOFT_MAX(ne=[4]', 'is not a case'],
    ['SOFT_MAX(scal=2)', 'SOFT_MAX has no parameter scal. Did you mean scale?'],
    ['SOFT_MAX(ne=[0])', "SOFT_MAX can't have ne=[0]: it must be a whole number from 1"],
    ['SOFT_MAX(ne=[1,2,3,4,5])', 'a list of at most 4 numbers'],
    ['SOFT_MAX(scale=much)', 'it must be a number'],
    ['SQR(a=order0012)', 'it must be a view'],
    ['SQR(type=q9_9)', 'it must be one of f32, f16, bf16'],
    ['MUL_MAT(type_a=q4_K,k=100)', 'is impossible: a row of q4_K is a multiple of 256, not 100.'],
    ['TOP_K(ne=[4],k=5)', 'k is more than a row has'],
    ['CONV_2D(ne=[2,2],kernel=[3,3])', 'the kernel is larger than the padded input'],
    ['SQR(ne=[2000000000,2000000000])', 'too large for any device'],
    ['NEW(op=NEW,dst=f32:[4],src0=f32:four)', "NEW can't have src0=f32:four"],
  ])('%s is refused', (name, message) => {
    expect(() => checkCase(name)).toThrow(InputError);
    expect(() => checkCase(name)).toThrow(message);
  });
});
