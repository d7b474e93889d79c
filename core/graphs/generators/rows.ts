import { demand, float, type GraphBuilder, product, times } from '../builder.ts';
import { family, type GraphGenerator, generator } from '../generator.ts';
import {
  choice,
  count,
  entry,
  flag,
  type Quad,
  rarely,
  real,
  repeats,
  shape,
  size,
  values,
} from '../parameters.ts';
import { ARITHMETIC, between, EXACT, FUNCTION, MASKS, VALUES } from '../values.ts';
import { offset, view } from '../views.ts';
import { OPERAND } from './elementwise.ts';

/** Each row takes a whole workgroup, however short it is. */
export function spendOnRows(g: GraphBuilder, ne: number[]): void {
  g.spend(0, 400 * product(ne.slice(1)));
}

export const epsilon = () => real(1e-6, 0, 1e-4, 0.1, 10);

function reduction(name: string): GraphGenerator {
  return generator({ ne: shape(), a: view(), values: values() }, (g, p) => {
    spendOnRows(g, p.ne);
    g.check(g.op(name, g.input('f32', p.ne, p.values, p.a)), ARITHMETIC);
  });
}

function norm(name: string, types: string[]): GraphGenerator {
  return generator({ ...OPERAND, type: choice(...types), eps: epsilon() }, (g, p) => {
    spendOnRows(g, p.ne);
    // A few values can lie so close together that their variance is lost in rounding.
    const isShort = name === 'norm' && p.ne[0] < 8;
    const a = g.input(p.type, p.ne, isShort ? VALUES.halves : p.values, p.a);
    g.check(g.opOrInPlace(p.inplace, name, a, float(p.eps)), FUNCTION);
  });
}

const RANKED = {
  a: offset(),
  values: values('ties', 'halves', 'zeros', 'sparse', 'negative', 'wide', 'masked'),
};
const LOGITS = values('halves', 'zeros', 'tens', 'large', 'huge', 'negative', 'wide');

function crossEntropy(name: string, isBackward: boolean): GraphGenerator {
  return generator({ ne: shape(), a: offset(), b: offset(), values: LOGITS }, (g, p) => {
    spendOnRows(g, p.ne);
    const gradient = isBackward ? [g.input('f32', [1])] : [];
    const logits = g.input('f32', p.ne, p.values, p.a);
    const labels = g.input('f32', p.ne, between(0, 2 / p.ne[0]), p.b);
    g.check(g.op(name, ...gradient, logits, labels), FUNCTION);
  });
}

const SOFT_MAX = generator(
  {
    ne: shape(),
    nr: rarely(0.4, repeats(2)),
    a: offset(),
    values: LOGITS,
    inplace: flag(0.2),
    scale: real(1, 0.1, 3),
    mask: entry(MASKS),
    type_mask: choice('f32', 'f16'),
    m: offset(),
    extra_rows: count(0, 0, 3),
    max_bias: real(0, 8),
    sinks: flag(0.3),
  },
  (g, p) => {
    const ne = times(p.ne, [1, 1, ...p.nr]);
    spendOnRows(g, ne);
    const a = g.input('f32', ne, p.values, p.a);
    const maskShape: Quad = [p.ne[0], p.ne[1] + p.extra_rows, p.ne[2], p.ne[3]];
    const mask = p.mask && g.input(p.type_mask, maskShape, p.mask, p.m);
    const maxBias = float(mask ? p.max_bias : 0);
    const result = g.opOrInPlace(p.inplace, 'soft_max_ext', a, mask, float(p.scale), maxBias);
    if (p.sinks) g.call('soft_max_add_sinks', result, g.input('f32', [ne[2]], VALUES.tens));
    g.check(result, { ...FUNCTION, floor: 0 });
  },
);

/** Ops that reduce, normalise or rank each row. */
export const ROWS: Record<string, GraphGenerator> = {
  ...family({ sum: 0, sum_rows: 0, mean: 0, cumsum: 0 }, reduction),
  ...family({ norm: ['f32'], l2_norm: ['f32'], rms_norm: ['f32', 'f32', 'bf16'] }, norm),
  ...family({ cross_entropy_loss: false, cross_entropy_loss_back: true }, crossEntropy),
  SOFT_MAX,
  SOFT_MAX_BACK: generator(
    { ne: shape(), a: offset(), b: offset(), scale: real(1, 0.1), inplace: flag(0.3) },
    (g, p) => {
      spendOnRows(g, p.ne);
      const gradient = g.input('f32', p.ne, VALUES.unit, p.a);
      const output = g.input('f32', p.ne, between(0, 1), p.b);
      g.check(
        g.opOrInPlace(p.inplace, 'soft_max_ext_back', gradient, output, float(p.scale), float(0)),
        ARITHMETIC,
      );
    },
  ),
  RMS_NORM_BACK: generator({ ne: shape(), a: offset(), b: view(0.15), eps: epsilon() }, (g, p) => {
    spendOnRows(g, p.ne);
    const [a, b] = [
      g.input('f32', p.ne, VALUES.unit, p.a),
      g.input('f32', p.ne, VALUES.positive, p.b),
    ];
    g.check(g.op('rms_norm_back', a, b, float(p.eps)), FUNCTION);
  }),
  GROUP_NORM: generator(
    {
      ne: shape(),
      groups: size(32),
      a: offset(),
      values: values(),
      eps: epsilon(),
      inplace: flag(0.2),
    },
    (g, p) => {
      demand(p.groups <= p.ne[2], 'it has more groups than channels');
      const a = g.input('f32', p.ne, p.values, p.a);
      g.check(g.opOrInPlace(p.inplace, 'group_norm', a, p.groups, float(p.eps)), FUNCTION);
    },
  ),
  ARGMAX: generator({ ne: shape(2), ...RANKED }, (g, p) => {
    spendOnRows(g, p.ne);
    const keys = g.input('f32', p.ne, p.values, p.a);
    g.check(g.op('argmax', keys), EXACT, { keys });
  }),
  ARGSORT: generator({ ne: shape(4, 70_000), descending: flag(), ...RANKED }, (g, p) => {
    spendOnRows(g, p.ne);
    g.spend(product(p.ne) * Math.log2(p.ne[0]));
    const keys = g.input('f32', p.ne, p.values, p.a);
    g.check(g.op('argsort', keys, p.descending), EXACT, { keys });
  }),
  TOP_K: generator({ ne: shape(), k: size(3000), ...RANKED }, (g, p) => {
    demand(p.k <= p.ne[0], 'k is more than a row has');
    spendOnRows(g, times(p.ne, [1, 4]));
    g.spend(product(p.ne));
    const keys = g.input('f32', p.ne, p.values, p.a);
    g.check(g.op('top_k', keys, p.k), EXACT, { keys, isUnordered: true });
  }),
  COUNT_EQUAL: generator({ ne: shape(2), a: offset(), b: offset() }, (g, p) => {
    const [a, b] = [g.input('i32', p.ne, VALUES.ties, p.a), g.input('i32', p.ne, VALUES.ties, p.b)];
    g.check(g.op('count_equal', a, b), EXACT);
  }),
};
