import { demand, float, type GraphBuilder, type GraphTensor, product, times } from '../builder.ts';
import { type GraphGenerator, generator, type ValuesOf } from '../generator.ts';
import {
  choice,
  count,
  entry,
  flag,
  rarely,
  real,
  repeats,
  rowSize,
  size,
  values,
} from '../parameters.ts';
import { CACHE_TYPES, FLOAT_TYPES, QUANTISED_TYPES } from '../tensor-types.ts';
import { ARITHMETIC, between, MASKS, PRODUCT, VALUES } from '../values.ts';
import { offset, view } from '../views.ts';

const ACCUMULATE_IN_F32 = 10;
const IS_HADAMARD = 1;

/** Up to 8 columns have kernels of their own, and wider products go by tiles. */
const columns = (max: number) => ({
  ...size(max),
  draw: ((dice) =>
    String(
      dice.pick([1, dice.integer(2, 9), 8 + dice.size(max), dice.size(max)]),
    )) satisfies ReturnType<typeof size>['draw'],
});

const FACTORS = {
  type_a: choice(...FLOAT_TYPES, ...FLOAT_TYPES, 'f32', 'f16', ...QUANTISED_TYPES),
  type_b: rarely(0.3, choice('f32', 'f16', 'bf16')),
  m: size(70_000),
  k: rowSize(17_000),
  a: view(0.25),
  b: view(0.25),
  values: values('halves', 'sparse', 'positive', 'large'),
  f32_sums: flag(0.3),
};

/** Sums of 16 bits overflow on large values, which is why a model can ask for 32. */
function factorValues(p: ValuesOf<typeof FACTORS>) {
  const isSmall = p.values.max <= VALUES.halves.max;
  return isSmall || p.f32_sums ? p.values : VALUES.unit;
}

function withSums(
  g: GraphBuilder,
  node: GraphTensor,
  areF32: boolean,
  op = 'mul_mat',
): GraphTensor {
  if (areF32) g.call(`prec_set_acc|${op}_set_prec`, node, ACCUMULATE_IN_F32);
  return node;
}

/** The CPU takes floats of 16 bits only beside their own type. */
const secondType = (p: ValuesOf<typeof FACTORS>): string =>
  p.type_a === p.type_b ? p.type_b : 'f32';

export const MATRICES = {
  ...FACTORS,
  n: columns(600),
  batch: rarely(0.6, repeats(2)),
  nr: rarely(0.5, repeats(2)),
};

export function mulMat(g: GraphBuilder, p: ValuesOf<typeof MATRICES>) {
  const batch = times(p.batch, p.nr);
  const ne = [p.m, p.n, batch[0], batch[1]];
  g.spend(product(ne), product(ne) * Math.max(p.k, 128));
  const a = g.input(p.type_a, [p.k, p.m, ...p.batch], VALUES.unit, p.a);
  const b = g.input(secondType(p), [p.k, p.n, ...batch], factorValues(p), p.b);
  return { ne, result: withSums(g, g.op('mul_mat', a, b), p.f32_sums) };
}

export const EXPERTS = {
  ...FACTORS,
  m: size(2100),
  n: columns(600),
  used: size(10),
  unused: size(260, 0),
  shared_b: flag(),
  ids: view(0.4),
};

export function mulMatId(g: GraphBuilder, p: ValuesOf<typeof EXPERTS>) {
  const experts = p.used + p.unused;
  const ne = [p.m, p.used, p.n];
  g.spend(product(ne), (product(ne) + 32 * experts) * Math.max(p.k, 128));
  const a = g.input(p.type_a, [p.k, p.m, experts], VALUES.unit, p.a);
  const b = g.input('f32', [p.k, p.shared_b ? 1 : p.used, p.n], factorValues(p), p.b);
  const ids = g.input('i32', [p.used, p.n], { below: experts }, p.ids);
  return { ne, experts, ids, result: withSums(g, g.op('mul_mat_id', a, b, ids), p.f32_sums) };
}

const KV_TYPES = ['f16', 'f16', 'f16', 'f16', 'f32', 'bf16', ...CACHE_TYPES.slice(0, 6)];
const HEAD_SIZES = [8, 32, 40, 64, 64, 64, 72, 80, 96, 128, 128, 192, 256, 576] as const;

const FLASH_ATTN_EXT = generator(
  {
    type_k: choice(...KV_TYPES),
    other_v: rarely(0.15, choice('same', 'f16', 'q8_0', 'q4_0')),
    hsk: { ...count(...HEAD_SIZES), isSize: true },
    hsv: rarely(0.2, count(0, 32, 64, 128, 512)),
    kv: size(9000),
    n: columns(130),
    heads: size(4),
    gqa: count(1, 1, 2, 4, 6, 8, 16, 32),
    batch: count(1, 1, 1, 2, 3),
    mask: entry(MASKS),
    mask_per_head: flag(0.15),
    mask_per_batch: flag(),
    sparse: flag(0.1),
    max_bias: real(0, 0, 8),
    softcap: real(0, 0, 2),
    sinks: flag(0.3),
    f32_sums: flag(0.6),
    q: view(0.3),
    k: view(0.3),
    v: view(0.3),
    values: values('halves', 'zeros', 'positive', 'tens'),
  },
  (g, p) => {
    const heads = p.heads * p.gqa;
    const hsv = p.hsv || p.hsk;
    g.spend(0, 2 * product([p.hsk + hsv, p.kv + 32, p.n, heads, p.batch]));
    const q = g.input('f32', [p.hsk, p.n, heads, p.batch], p.values, p.q);
    const k = g.input(p.type_k, [p.hsk, p.kv, p.heads, p.batch], VALUES.unit, p.k);
    const typeV = p.other_v === 'same' ? p.type_k : p.other_v;
    const v = g.input(typeV, [hsv, p.kv, p.heads, p.batch], VALUES.unit, p.v);
    const maskShape = [p.kv, p.n, p.mask_per_head ? heads : 1, p.mask_per_batch ? p.batch : 1];
    const sparse = { ...VALUES.masked, holes: 0.95 };
    const mask = p.mask && g.input('f16', maskShape, p.sparse ? sparse : p.mask);
    const settings = [p.hsk ** -0.5, mask ? p.max_bias : 0, p.softcap].map(float);
    const result = g.op('flash_attn_ext', q, k, v, mask, ...settings);
    if (p.sinks) g.call('flash_attn_ext_add_sinks', result, g.input('f32', [heads], VALUES.tens));
    // No row of such a mask has this many cells that are not masked.
    if (mask && p.sparse) g.call('flash_attn_ext_set_n_kv_max', result, Math.ceil(p.kv / 10) + 32);
    g.check(withSums(g, result, p.f32_sums, 'flash_attn_ext'), PRODUCT);
  },
);

export const PRODUCTS: Record<string, GraphGenerator> = {
  MUL_MAT: generator(MATRICES, (g, p) => g.check(mulMat(g, p).result, PRODUCT)),
  MUL_MAT_ID: generator(EXPERTS, (g, p) => g.check(mulMatId(g, p).result, PRODUCT)),
  MUL_MAT_HADAMARD: generator(
    {
      type_b: choice('f32', 'f16'),
      doublings: count(1, 5, 6, 7, 8, 9),
      n: size(600),
      batch: repeats(2),
      b: view(0.2),
    },
    (g, p) => {
      demand(p.doublings <= 12, 'it can have at most 12 doublings');
      const k = 2 ** p.doublings;
      g.spend(2 * k * k, 2 * k * product([p.n, ...p.batch]));
      let matrix = g.input('f32', [1], between(k ** -0.5, k ** -0.5));
      for (let doubling = 0; doubling < p.doublings; doubling++) {
        const lower = g.op('concat', matrix, g.op('neg', matrix), 0);
        matrix = g.op('concat', g.op('concat', matrix, matrix, 0), lower, 1);
      }
      const result = g.op(
        'mul_mat',
        matrix,
        g.input(p.type_b, [k, p.n, ...p.batch], VALUES.unit, p.b),
      );
      g.call('mul_mat_set_hint', result, IS_HADAMARD);
      g.check(result, PRODUCT);
    },
  ),
  FLASH_ATTN_EXT,
  OUT_PROD: generator(
    {
      m: size(600),
      n: size(600),
      k: size(600),
      batch: repeats(2),
      nr: repeats(2),
      a: offset(),
      b: offset(),
    },
    (g, p) => {
      const batch = times(p.batch, p.nr);
      g.spend(product([p.m, p.n, ...batch]), 4 * product([p.m, p.n, p.k, ...batch]));
      const a = g.input('f32', [p.m, p.k, ...p.batch], VALUES.unit, p.a);
      g.check(
        g.op('out_prod', a, g.input('f32', [p.n, p.k, ...batch], VALUES.unit, p.b)),
        ARITHMETIC,
      );
    },
  ),
  SOLVE_TRI: generator({ n: size(140), k: size(140), batch: repeats(2), b: offset() }, (g, p) => {
    g.spend(0, 4 * product([p.n, p.n, p.k, ...p.batch]));
    // A heavy diagonal keeps the system well-conditioned.
    const a = g.input('f32', [p.n, p.n, ...p.batch], between(-1 / p.n, 1 / p.n));
    const matrix = 4 * p.n * p.n;
    const strides = [4 * (p.n + 1), matrix, matrix * p.batch[0]];
    g.fill(g.alias('view_4d', a, 1, p.n, p.batch[0], p.batch[1], ...strides, 0), VALUES.positive);
    const b = g.input('f32', [p.k, p.n, ...p.batch], VALUES.unit, p.b);
    g.check(g.op('solve_tri', a, b, true, true, false), ARITHMETIC);
  }),
  LIGHTNING_INDEXER: generator(
    {
      type_k: choice(...KV_TYPES),
      heads: size(70),
      kv: size(4200),
      n: size(70),
      batch: count(1, 1, 2, 4),
      mask_per_batch: flag(),
      q: view(0.2),
      k: view(0.2),
    },
    (g, p) => {
      g.spend(0, 4 * product([128, p.heads, p.kv, p.n, p.batch]));
      const q = g.input('f32', [128, p.heads, p.n, p.batch], VALUES.unit, p.q);
      const k = g.input(p.type_k, [128, 1, p.kv, p.batch], VALUES.unit, p.k);
      const weights = g.input('f32', [p.heads, p.n, 1, p.batch]);
      const mask = g.input('f16', [p.kv, p.n, 1, p.mask_per_batch ? p.batch : 1], VALUES.masked);
      g.check(g.op('lightning_indexer', q, k, weights, mask), PRODUCT);
    },
  ),
};
