import { demand, product, quadOf, times, zip } from '../builder.ts';
import { family, type GraphGenerator, generator } from '../generator.ts';
import {
  choice,
  count,
  entry,
  flag,
  perAxis,
  rarely,
  repeats,
  rowSize,
  shape,
  shift,
  size,
  values,
} from '../parameters.ts';
import { blockOf, CACHE_TYPES, FLOAT_TYPES, QUANTISED_TYPES } from '../tensor-types.ts';
import { ARITHMETIC, between, EXACT, indexesBelow, type Precision, VALUES } from '../values.ts';
import { offset, PLAIN, stridesOf, view } from '../views.ts';
import { floatType } from './elementwise.ts';

const PLAIN_TYPES = [...FLOAT_TYPES, 'i32', 'i16'];
const margins = () => perAxis(rarely(0.4, size(40, 0)));

/** A value on the edge between two levels can be quantised to either. */
export function precisionOfCopy(from: string, to: string): Precision {
  if (blockOf(to).elements > 1 && from !== to) return { nmse: 1e-6, floor: 0, jitter: 1e-3 };
  return blockOf(from).elements > 1 ? { ...ARITHMETIC, nmse: 1e-6 } : EXACT;
}

const CPY = generator(
  {
    type: choice('f32', 'f32', 'f16', 'bf16', 'i32', ...CACHE_TYPES),
    direction: choice('to_f32', 'from_f32', 'same'),
    ne: shape(),
    a: view(0.5),
    b: view(0.5),
    reshaped: flag(0.2),
    values: values('halves', 'zeros', 'sparse', 'tens', 'large', 'wide', 'positive', 'negative'),
  },
  (g, p) => {
    const from = p.direction === 'from_f32' ? 'f32' : p.type;
    const to = p.direction === 'to_f32' ? 'f32' : p.type;
    const a = g.input(from, p.ne, p.values, p.a);
    const ne = p.reshaped ? [p.ne[0] * p.ne[2], p.ne[3], p.ne[1]] : p.ne;
    g.check(g.op('cpy', a, g.tensor(to, ne, p.b)), precisionOfCopy(from, to));
  },
);

function copy(name: string): GraphGenerator {
  return generator({ type: choice(...PLAIN_TYPES), ne: shape(), a: view(0.9) }, (g, p) => {
    g.check(g.op(name, g.input(p.type, p.ne, VALUES.large, p.a)), EXACT);
  });
}

/** Writes or adds `b` to a part of `a`, which has these margins before and after it. */
function update(name: string, types: string[]): GraphGenerator {
  const parameters = {
    type: choice(...types),
    ne: shape(),
    before: margins(),
    after: margins(),
    a: offset(),
    b: view(),
    inplace: flag(),
  };
  return generator(parameters, (g, p) => {
    const ne = zip(
      zip(p.ne, p.before, (a, b) => a + b),
      p.after,
      (a, b) => a + b,
    );
    const nb = stridesOf(ne, 4, PLAIN);
    const start = times(nb, p.before).reduce((sum, bytes) => sum + bytes);
    const [a, b] = [
      g.input(p.type, ne, VALUES.large, p.a),
      g.input(p.type, p.ne, VALUES.large, p.b),
    ];
    g.check(g.opOrInPlace(p.inplace, name, a, b, ...nb.slice(1), start), ARITHMETIC);
  });
}

const ROW_TABLE = {
  n: rowSize(20_000),
  rows: size(70_000),
  batch: repeats(2),
  a: view(0.25),
  ids: view(0.25),
};

const SCALE_MODES = {
  nearest: 0,
  bilinear: 1,
  bicubic: 2,
  corners: 0x101,
  bicubic_corners: 0x102,
  antialias: 0x201,
};

/** Ops that copy, gather, pad or rearrange. */
export const MOVEMENT: Record<string, GraphGenerator> = {
  CPY,
  ...family({ cont: 0, dup: 0 }, copy),
  ...family({ set: ['f32', 'i32'], acc: ['f32'] }, update),
  GET_ROWS: generator(
    {
      type: choice(...FLOAT_TYPES, ...FLOAT_TYPES, 'i32', ...QUANTISED_TYPES),
      ...ROW_TABLE,
      table: size(300),
    },
    (g, p) => {
      g.spend(product([p.n, p.rows, ...p.batch]));
      const a = g.input(p.type, [p.n, p.table, ...p.batch], VALUES.large, p.a);
      const ids = g.input('i32', [p.rows, ...p.batch], indexesBelow(p.table), p.ids);
      g.check(g.op('get_rows', a, ids), precisionOfCopy(p.type, 'f32'));
    },
  ),
  GET_ROWS_BACK: generator(
    { n: size(5000), rows: size(300), table: size(70_000), a: view(0.2), ids: offset() },
    (g, p) => {
      g.spend(0, 4 * product([p.n, p.rows, p.table]));
      const gradient = g.input('f32', [p.n, p.rows], VALUES.unit, p.a);
      const ids = g.input('i32', [p.rows], indexesBelow(p.table), p.ids);
      g.check(g.op('get_rows_back', gradient, ids, g.tensor('f32', [p.n, p.table])), ARITHMETIC);
    },
  ),
  SET_ROWS: generator(
    {
      type: choice(...FLOAT_TYPES, ...CACHE_TYPES),
      type_b: choice('f32', 'f32', 'f16'),
      type_ids: choice('i64', 'i32'),
      ...ROW_TABLE,
      spare: size(40, 0),
      nr: repeats(2),
      b: view(0.25),
      values: values('halves', 'zeros', 'sparse', 'large', 'positive'),
    },
    (g, p) => {
      const batch = times(p.batch, p.nr);
      const a = g.input(p.type, [p.n, p.rows + p.spare, ...batch], VALUES.unit, p.a);
      const b = g.input(p.type_b, [p.n, p.rows, ...batch], p.values, p.b);
      const ids = g.input(p.type_ids, [p.rows, ...p.batch], { below: p.rows + p.spare }, p.ids);
      g.check(g.op('set_rows', a, b, ids), precisionOfCopy(p.type_b, p.type));
    },
  ),
  REPEAT: generator(
    { type: choice(...PLAIN_TYPES), ne: shape(), nr: repeats(), a: view() },
    (g, p) => {
      g.spend(product(times(p.ne, p.nr)));
      g.check(
        g.op('repeat_4d', g.input(p.type, p.ne, VALUES.large, p.a), ...times(p.ne, p.nr)),
        EXACT,
      );
    },
  ),
  REPEAT_BACK: generator({ ne: shape(), nr: repeats(), a: view() }, (g, p) => {
    const a = g.input('f32', times(p.ne, p.nr), VALUES.unit, p.a);
    g.check(g.op('repeat_back', a, g.tensor('f32', p.ne)), ARITHMETIC);
  }),
  CONCAT: generator(
    {
      type: choice('f32', ...PLAIN_TYPES, 'i8', 'i64', 'q8_0', 'q4_0'),
      ne: shape(),
      dim: count(0, 1, 2, 3),
      length: rowSize(600),
      transposed_b: flag(0.2),
      a: view(),
      b: view(),
    },
    (g, p) => {
      demand(p.dim < 4, 'a tensor has four axes');
      const a = g.input(p.type, p.ne, between(-100, 100), p.a);
      const b = g.input(
        p.type,
        p.ne.with(p.dim, p.length),
        between(-100, 100),
        p.transposed_b ? { ...p.b, order: [1, 0, 2, 3] } : p.b,
      );
      g.check(g.op('concat', a, b, p.dim), EXACT);
    },
  ),
  PAD: generator(
    { ne: shape(), before: margins(), after: margins(), circular: flag(0.3), a: view() },
    (g, p) => {
      const amounts = p.before.flatMap((before, axis) => [before, p.after[axis] ?? 0]);
      const fits = amounts.every((amount, place) => amount <= (p.ne[place >> 1] ?? 1));
      demand(fits || !p.circular, 'circular padding is longer than the tensor');
      g.spend(
        product(p.ne.map((length, axis) => length + (p.before[axis] ?? 0) + (p.after[axis] ?? 0))),
      );
      const a = g.input('f32', p.ne, VALUES.unit, p.a);
      g.check(g.op(p.circular ? 'pad_ext_circular' : 'pad_ext', a, ...amounts), EXACT);
    },
  ),
  PAD_REFLECT_1D: generator(
    { ne: shape(), before: size(600, 0), after: size(600, 0), a: offset() },
    (g, p) => {
      demand(Math.max(p.before, p.after) < p.ne[0], 'the padding is not shorter than a row');
      g.check(
        g.op('pad_reflect_1d', g.input('f32', p.ne, VALUES.unit, p.a), p.before, p.after),
        EXACT,
      );
    },
  ),
  ROLL: generator({ ne: shape(), shift: perAxis(shift(300_000)), a: view() }, (g, p) => {
    // A shift wraps round, so that any suits any shape.
    const shifts = zip(p.shift, p.ne, (amount, length) => amount % length);
    g.check(g.op('roll', g.input('f32', p.ne, VALUES.unit, p.a), ...shifts), EXACT);
  }),
  TRI: generator(
    { type: floatType(), n: size(600), batch: repeats(2), kind: count(0, 1, 2, 3), a: offset() },
    (g, p) => {
      g.check(
        g.op('tri', g.input(p.type, [p.n, p.n, ...p.batch], VALUES.unit, p.a), p.kind),
        EXACT,
      );
    },
  ),
  DIAG: generator({ type: floatType(), n: size(600), batch: repeats(2), a: view() }, (g, p) => {
    g.spend(product([p.n, p.n, ...p.batch]));
    g.check(g.op('diag', g.input(p.type, [p.n, 1, ...p.batch], VALUES.unit, p.a)), EXACT);
  }),
  UPSCALE: generator(
    {
      ne: shape(4, 600),
      to: perAxis(size(300), 2),
      nr: rarely(0.3, repeats(2)),
      mode: entry(SCALE_MODES),
      a: view(),
    },
    (g, p) => {
      const batch = times(quadOf(p.ne.slice(2)), p.mode === 0 ? p.nr : []);
      const ne = [p.to[0], p.to[1], batch[0], batch[1]];
      g.spend(4 * product(ne));
      const result = g.op('interpolate', g.input('f32', p.ne, VALUES.unit, p.a), ...ne, p.mode);
      g.check(result, { nmse: 1e-7, floor: 2e-4, jitter: 0 });
    },
  ),
  TOP_K_MASK: generator(
    {
      type: choice('f16', 'f32'),
      ne: shape(4, 20_000),
      nr: repeats(3),
      picks: size(600),
      scored: flag(),
      block: count(0, 0, 1, 4, 32),
      extra: count(0, 1, 70),
      a: view(0.2),
    },
    (g, p) => {
      const [cells, ...rows] = times(p.ne, [1, ...p.nr]);
      g.spend(product([cells, ...rows]), 400 * product(rows));
      // Picks that are out of range are skipped.
      const anyCell = between(-1, cells + 1);
      const mask = g.input(p.type, p.ne, VALUES.masked, p.a);
      const picks = g.input('i32', [p.picks, ...rows], anyCell);
      const scores = p.scored ? g.input('f32', [cells, ...rows], VALUES.masked) : null;
      const blocks = p.block > 0 ? g.input('i32', [p.block, cells], anyCell) : null;
      const extra = p.extra > 0 ? g.input('i32', [p.extra, ...rows], anyCell) : null;
      g.check(g.op('top_k_mask', mask, picks, scores, blocks, extra), EXACT);
    },
  ),
};
