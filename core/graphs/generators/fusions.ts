import { demand, float, type GraphBuilder, type GraphTensor, product, times } from '../builder.ts';
import { family, type GraphGenerator, generator } from '../generator.ts';
import { choice, count, flag, rarely, real, repeats, shape, size, values } from '../parameters.ts';
import {
  ARITHMETIC,
  between,
  EXACT,
  FUNCTION,
  HALF,
  indexesBelow,
  PRODUCT,
  type Precision,
  SINE,
  VALUES,
} from '../values.ts';
import { offset, view } from '../views.ts';
import { floatType } from './elementwise.ts';
import { EXPERTS, MATRICES, mulMat, mulMatId } from './products.ts';
import { epsilon, spendOnRows } from './rows.ts';
import {
  ROTATED,
  ROTATION,
  rotate,
  SHORT_CONVOLUTION,
  shapeToRotate,
  ssmConv,
} from './sequences.ts';

/** `swapped` puts the earlier result second, and `kept` makes it an output too, which forbids fusing. */
const LINK = { w: view(0.2), swapped: flag(0.15), kept: flag(0.1) };

function combine(
  g: GraphBuilder,
  name: string,
  earlier: GraphTensor,
  other: GraphTensor,
  isSwapped: boolean,
) {
  return isSwapped ? g.op(name, other, earlier) : g.op(name, earlier, other);
}

/** Writes each token's rows into a cache, as a model does. */
function store(
  g: GraphBuilder,
  rows: GraphTensor,
  [n = 1, heads = 1, tokens = 1]: number[],
  type: string,
) {
  const flat = g.alias('view_2d', rows, n * heads, tokens, 4 * n * heads, 0);
  const ids = g.input('i64', [tokens], { below: tokens + 3 });
  return g.op('set_rows', g.input(type, [n * heads, tokens + 3]), flat, ids);
}

function activationTimes(name: string, precision: Precision): GraphGenerator {
  const activation = name.replace('_mul', '');
  return generator(
    {
      type: floatType(),
      ne: shape(),
      nr: repeats(),
      a: view(0.2),
      values: values('tens', 'halves', 'large'),
      ...LINK,
    },
    (g, p) => {
      const [own, other] = p.swapped ? [p.ne, times(p.ne, p.nr)] : [times(p.ne, p.nr), p.ne];
      const activated = g.op(activation, g.input(p.type, own, p.values, p.a));
      const result = combine(
        g,
        'mul',
        activated,
        g.input(p.type, other, VALUES.unit, p.w),
        p.swapped,
      );
      g.check(result, p.type === 'f32' ? precision : { ...HALF, nmse: 1e-4 });
      if (p.kept) g.check(activated, precision);
    },
  );
}

const RMS_NORM_MUL = generator(
  {
    type: choice('f32', 'f32', 'f32', 'bf16'),
    f32_w: flag(),
    one_row: flag(0.3),
    ne: shape(),
    nr: repeats(),
    after: choice('nothing', 'add', 'add_mul'),
    adds_before: count(0, 0, 1, 2),
    eps: epsilon(),
    a: view(0.2),
    values: values('tens', 'tiny', 'zeros'),
    ...LINK,
  },
  (g, p) => {
    // The sums of squares of a single row come from the addition before it.
    const ne = p.one_row ? [p.ne[0]] : times(p.ne, p.nr);
    spendOnRows(g, ne);
    let a = g.input(p.type, ne, p.values, p.a);
    for (let adds = 0; adds < Math.min(p.adds_before, 8); adds++)
      a = g.op('add', a, g.input(p.type, ne, p.values));
    const normed = g.op('rms_norm', a, float(p.eps));
    const type = p.f32_w ? 'f32' : p.type;
    const weights = g.input(type, p.swapped || p.one_row ? ne : p.ne, VALUES.unit, p.w);
    let result = combine(g, 'mul', normed, weights, p.swapped);
    if (p.after !== 'nothing') result = g.op('add', result, g.input(p.type, ne, VALUES.unit, p.w));
    if (p.after === 'add_mul') result = g.op('mul', result, g.input(type, [1]));
    const precision = p.type === 'f32' ? FUNCTION : PRODUCT;
    g.check(result, precision);
    if (p.kept) g.check(normed, precision);
  },
);

function attentionInput(name: string): GraphGenerator {
  const cache = name.endsWith('set_rows') ? choice('f16', 'f32') : choice('none', 'f16', 'f32');
  return generator(
    { ...ROTATION, batch: count(1), cache, a: view(0.2), w: offset(), eps: epsilon() },
    (g, p) => {
      const ne = shapeToRotate(p);
      spendOnRows(g, ne);
      let result = g.input('f32', ne, VALUES.unit, p.a);
      if (name.includes('rms_norm')) result = g.op('rms_norm', result, float(p.eps));
      if (name.includes('mul'))
        result = g.op('mul', result, g.input('f32', ne.slice(0, 1), VALUES.unit, p.w));
      if (name.includes('rope')) result = rotate(g, p, result);
      g.check(p.cache === 'none' ? result : store(g, result, ne, p.cache), ROTATED);
    },
  );
}

const GATES = ['soft_max', 'sigmoid', 'sqrt_softplus', 'late_soft_max'] as const;

const TOPK_MOE = generator(
  {
    gate: choice(...GATES),
    used: size(16),
    unused: size(1030, 0),
    tokens: size(300),
    normalised: flag(0.7),
    biased: flag(),
    scale: real(1, 2.5),
    a: offset(),
  },
  (g, p) => {
    const experts = p.used + p.unused;
    g.spend(16 * experts * p.tokens, 400 * p.tokens);
    // Logits and biases lie on grids that keep any two experts' scores apart.
    const logits = g.input('f32', [experts, p.tokens], { below: experts, scale: 2 / experts }, p.a);
    let scores = logits;
    if (p.gate === 'sqrt_softplus') scores = g.op('sqrt', g.op('softplus', logits));
    else if (p.gate !== 'late_soft_max') scores = g.op(p.gate, logits);
    const bias = { min: 0, max: 8, step: 4 };
    const ranked = p.biased ? g.op('add', scores, g.input('f32', [experts], bias)) : scores;
    const ids = g.op('argsort_top_k', ranked, p.used);
    let weights = g.op('get_rows', g.alias('reshape_3d', scores, 1, experts, p.tokens), ids);
    const asRows = (): GraphTensor => g.alias('reshape_2d', weights, p.used, p.tokens);
    const asCells = (rows: GraphTensor): GraphTensor =>
      g.alias('reshape_3d', rows, 1, p.used, p.tokens);
    if (p.gate === 'late_soft_max') weights = asCells(g.op('soft_max', asRows()));
    else if (p.normalised) {
      const rows = asRows();
      const sums = g.op(
        'clamp',
        g.op('sum_rows', rows),
        float(2 ** -14),
        float(Number.POSITIVE_INFINITY),
      );
      weights = asCells(g.op('div', rows, sums));
    }
    g.check(p.scale === 1 ? weights : g.op('scale', weights, float(p.scale)), FUNCTION);
    g.compare(ids, EXACT);
  },
);

/** Runs of ops that the Vulkan backend fuses, and near misses that it must not. */
export const FUSIONS: Record<string, GraphGenerator> = {
  ...family(
    { gelu_mul: HALF, sigmoid_mul: FUNCTION, silu_mul: FUNCTION, softplus_mul: FUNCTION },
    activationTimes,
  ),
  ...family({ rms_norm_mul_rope: 0, rms_norm_set_rows: 0, rope_set_rows: 0 }, attentionInput),
  RMS_NORM_MUL,
  TOPK_MOE,
  MULTI_ADD: generator(
    { ne: shape(), adds: count(2, 3, 4, 5, 6, 7, 8, 9, 16), a: view(), ...LINK },
    (g, p) => {
      demand(p.adds <= 32, 'it can have at most 32 additions');
      let sum = g.input('f32', p.ne, VALUES.unit, p.a);
      for (let adds = 0; adds < p.adds; adds++) {
        sum = combine(g, 'add', sum, g.input('f32', p.ne, VALUES.unit, p.w), p.swapped);
        if (p.kept && adds === 0) g.check(sum, ARITHMETIC);
      }
      g.check(sum, ARITHMETIC);
    },
  ),
  MUL_MAT_ADD: generator(
    { ...MATRICES, n: rarely(0.3, MATRICES.n), twice: flag(), one_row: flag(0.2), ...LINK },
    (g, p) => {
      const { ne, result } = mulMat(g, p);
      const bias = (): GraphTensor => g.input('f32', p.one_row ? [p.m] : ne, VALUES.tens, p.w);
      const once = combine(g, 'add', result, bias(), p.swapped && !p.one_row);
      g.check(p.twice ? g.op('add', once, bias()) : once, PRODUCT);
      if (p.kept) g.check(result, PRODUCT);
    },
  ),
  MUL_MAT_ID_FUSION: generator(
    {
      ...EXPERTS,
      n: rarely(0.4, EXPERTS.n),
      after: choice('add_id', 'mul', 'add_id_mul'),
      w: view(0.2),
    },
    (g, p) => {
      const { experts, ids, result: multiplied } = mulMatId(g, p);
      let result = multiplied;
      if (p.after !== 'mul')
        result = g.op('add_id', result, g.input('f32', [p.m, experts], VALUES.tens, p.w), ids);
      if (p.after !== 'add_id')
        result = g.op('mul', result, g.input('f32', [1, p.used, p.n], VALUES.unit, p.w));
      g.check(result, PRODUCT);
    },
  ),
  SSM_CONV_BIAS_SILU: generator({ ...SHORT_CONVOLUTION, biased: flag(), w: offset() }, (g, p) => {
    const sums = ssmConv(g, p);
    const biased = p.biased
      ? g.op('add', sums, g.input('f32', [p.channels], VALUES.unit, p.w))
      : sums;
    g.check(g.op('silu', biased), FUNCTION);
  }),
  SNAKE_FUSE: generator({ type: floatType(), ne: shape(3), a: view(0.2), w: offset() }, (g, p) => {
    const x = g.input(p.type, p.ne, between(-3, 3), p.a);
    const perChannel = (): GraphTensor => g.input('f32', [1, p.ne[1]], VALUES.unit, p.w);
    const wave = g.op('sqr', g.op('sin', g.op('mul', x, perChannel())));
    g.check(g.op('add', x, g.op('mul', wave, perChannel())), p.type === 'f32' ? SINE : PRODUCT);
  }),
  TOPK_QSA: generator(
    {
      k: count(1, 64, 1023, 1024, 1025, 2048, 2051),
      rest: size(9000, 0),
      blocks: size(600),
      tokens: size(9),
      streams: count(1, 2),
    },
    (g, p) => {
      const ne = [p.k + p.rest, p.tokens, p.streams];
      g.spend(8 * product(ne));
      const turned = (tensor: GraphTensor): GraphTensor =>
        g.op('cont', g.alias('permute', tensor, 1, 0, 2, 3));
      const scores = g.input('f32', ne.with(0, p.blocks), VALUES.halves);
      const cells = g.input('i32', [p.k + p.rest, p.streams], indexesBelow(p.blocks));
      const mask = g.op('cast', g.input('f16', ne, VALUES.masked), { type: 'f32' });
      const keys = g.op(
        'add',
        turned(g.op('get_rows', turned(scores), cells)),
        g.alias('reshape_3d', mask, ...ne),
      );
      g.check(g.op('top_k', keys, p.k), EXACT, { keys, isUnordered: true });
    },
  ),
};
