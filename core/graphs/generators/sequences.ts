import { demand, float, type GraphBuilder, type GraphTensor, product } from '../builder.ts';
import { family, type GraphGenerator, generator, type ValuesOf } from '../generator.ts';
import { choice, count, entry, flag, rarely, real, size, values } from '../parameters.ts';
import {
  ARITHMETIC,
  between,
  FUNCTION,
  indexesBelow,
  type Precision,
  VALUES,
  type ValueRange,
} from '../values.ts';
import { offset, PLAIN, view } from '../views.ts';

const ROPE_MODES = { normal: 0, neox: 2, mrope: 8, imrope: 40, vision: 24 };

/** A row is pairs of elements, of which the first are rotated. */
export const ROTATION = {
  pairs: size(600),
  unrotated: rarely(0.4, size(70, 0)),
  heads: size(70),
  tokens: size(600),
  batch: count(1, 1, 1, 2, 3),
  mode: entry(ROPE_MODES),
  positions: count(2, 500, 500),
  factors: flag(0.3),
  skipped: rarely(0.15, size(8, 0)),
  freq_base: real(10_000, 1e6),
  freq_scale: real(1, 1, 0.25, 1.4),
  ext_factor: real(0, 0, 1, 0.7),
  attn_factor: real(1, 1.4),
};
type Rotation = ValuesOf<typeof ROTATION>;

/** An angle of 500 has lost three digits before its sine is taken. */
export const ROTATED: Precision = { nmse: 1e-7, floor: 1e-3, jitter: 1e-5 };

export function shapeToRotate(p: Rotation): number[] {
  const isVision = p.mode === ROPE_MODES.vision;
  return [2 * (isVision ? 2 * p.pairs : p.pairs + p.unrotated), p.heads, p.tokens, p.batch];
}

export function rotate(g: GraphBuilder, p: Rotation, a: GraphTensor, suffix = ''): GraphTensor {
  const isMulti = p.mode >= ROPE_MODES.mrope;
  const isVision = p.mode === ROPE_MODES.vision;
  const positions = g.input('i32', [p.tokens * (isMulti ? 4 : 1)], indexesBelow(p.positions));
  const factors = p.factors ? g.input('f32', [2 * p.pairs], between(0.9, 1.1)) : null;
  const third = Math.floor(p.pairs / 3);
  const sections = isVision ? [p.pairs, p.pairs, 0, 0] : [p.pairs - 2 * third, third, third, 0];
  const scaling = [p.freq_base, p.freq_scale, p.ext_factor, p.attn_factor, 32, 1].map(float);
  const mode = [2 * p.pairs, ...(isMulti ? [sections] : []), p.mode, 4096, ...scaling];
  const result = g.op(`rope_${isMulti ? 'multi' : 'ext'}${suffix}`, a, positions, factors, ...mode);
  const skipped = Math.min(p.skipped, p.unrotated);
  if (skipped > 0 && !isVision) g.call('rope_set_offset', result, 2 * skipped);
  return result;
}

function rope(_: string, isBackward: boolean): GraphGenerator {
  return generator(
    { type: choice('f32', 'f16'), ...ROTATION, a: view(), inplace: flag(0.25) },
    (g, p) => {
      const a = g.input(p.type, shapeToRotate(p), VALUES.unit, p.a);
      const inPlace = p.inplace ? '_inplace' : '';
      g.check(rotate(g, p, a, isBackward ? '_back' : inPlace), ROTATED);
    },
  );
}

const SEQUENCES = { heads: size(9), tokens: size(140), sequences: count(1, 1, 2, 3) };

/** Ops with a square state for each head. */
function recurrence(name: string, letters: string): GraphGenerator {
  return generator({ ...SEQUENCES, head: count(64) }, (g, p) => {
    const ne = [p.head, p.heads, p.tokens * p.sequences];
    g.spend(0, 8 * p.head * product(ne));
    // A decay below 1 and small updates keep the state from growing without bound.
    const ranges = { x: VALUES.unit, d: between(0.2, 0.95), s: between(-0.1, 0.1) };
    const inputs = [...letters].map((letter) =>
      letter === 'f'
        ? g.input('f32', [p.head, p.heads])
        : g.input('f32', ne, ranges[letter as 'x']),
    );
    const state = g.input('f32', [p.head * p.head * p.heads, p.sequences]);
    g.check(
      g.op(name, ...inputs, state, ...(name.startsWith('gated') ? [float(0.125)] : [])),
      FUNCTION,
    );
  });
}

export const STREAMS = { n: size(9000), tokens: size(300), a: view(0.2), b: view(0.2) };

export const SHORT_CONVOLUTION = {
  taps: count(2, 3, 4, 4, 9),
  channels: size(2100),
  tokens: size(140),
  sequences: count(1, 1, 2, 4),
  a: view(0.2),
  b: offset(),
};

export function ssmConv(g: GraphBuilder, p: ValuesOf<typeof SHORT_CONVOLUTION>): GraphTensor {
  const a = g.input('f32', [p.taps - 1 + p.tokens, p.channels, p.sequences], VALUES.unit, p.a);
  return g.op('ssm_conv', a, g.input('f32', [p.taps, p.channels], VALUES.unit, p.b));
}

/** Ops over the tokens of a sequence: rotations, recurrences and mixing of streams. */
export const SEQUENCE_OPS: Record<string, GraphGenerator> = {
  ...family({ rope: false, rope_back: true }, rope),
  // A letter for each input: x is plain, d a decay, s small, and f the same for every token.
  ...family({ rwkv_wkv6: 'xxxfd', rwkv_wkv7: 'xdxxss', gated_linear_attn: 'xxxd' }, recurrence),
  SSM_CONV: generator(SHORT_CONVOLUTION, (g, p) => g.check(ssmConv(g, p), ARITHMETIC)),
  SSM_SCAN: generator(
    {
      state: count(96, 128, 256),
      head: count(16, 32, 64, 80),
      ...SEQUENCES,
      groups: count(1, 1, 2, 4),
      snapshots: count(1, 1, 2, 4),
      x: view(0.2),
      b: view(0.2),
      values: values('tens', 'halves', 'large'),
    },
    (g, p) => {
      demand(p.snapshots <= p.tokens, 'it has more snapshots than tokens');
      const heads = p.heads * p.groups;
      const states = [p.state, p.head, heads, p.sequences];
      g.spend(product(states) * p.snapshots, 16 * product(states) * p.tokens);
      const perToken = [p.tokens, p.sequences];
      const x = g.input('f32', [p.head, heads, ...perToken], VALUES.unit, p.x);
      const dt = g.input('f32', [heads, ...perToken], p.values);
      const decay = g.input('f32', [1, heads], between(-1, -0.01));
      const [b, c] = [0, 1].map(() =>
        g.input('f32', [p.state, p.groups, ...perToken], VALUES.unit, p.b),
      );
      const ids = g.input('i32', [p.sequences], { below: p.sequences });
      g.check(
        g.op(
          'ssm_scan',
          g.input('f32', states),
          x,
          dt,
          decay,
          b ?? null,
          c ?? null,
          ids,
          p.snapshots,
        ),
        FUNCTION,
      );
    },
  ),
  GATED_DELTA_NET: generator(
    {
      head: count(16, 32, 64, 128),
      ...SEQUENCES,
      nr: count(1, 1, 2, 3),
      gate_per_element: flag(0.4),
      pending: count(0, 0, 0, 1, 3),
      keep: flag(),
      snapshots: count(1, 1, 1, 2, 4),
      q: view(0.25),
      v: view(0.25),
    },
    (g, p) => {
      demand(p.snapshots <= p.tokens, 'it has more snapshots than tokens');
      const heads = p.heads * p.nr;
      g.spend(0, 16 * product([p.head, p.head, heads, p.tokens + p.pending, p.sequences]));
      const unitLength = between(-(p.head ** -0.5), p.head ** -0.5);
      const key = (tokens: number, layout = p.q) =>
        g.input('f32', [p.head, p.heads, tokens, p.sequences], unitLength, layout);
      const perHead = (length: number, tokens: number, range: ValueRange, layout = PLAIN) =>
        g.input('f32', [length, heads, tokens, p.sequences], range, layout);
      const gates = p.gate_per_element ? p.head : 1;
      const inputs = [
        key(p.tokens),
        key(p.tokens),
        perHead(p.head, p.tokens, VALUES.unit, p.v),
        perHead(gates, p.tokens, between(-1, -1e-4)),
        perHead(1, p.tokens, between(0, 1)),
        g.input('f32', [p.head, p.head, heads, p.sequences]),
      ];
      const replay = (): GraphTensor[] => [
        key(p.pending, PLAIN),
        perHead(p.head, p.pending, VALUES.unit),
        perHead(gates, 2 * p.pending, between(-0.5, 0.5)),
        g.input('i32', [p.sequences], indexesBelow(p.pending + 1)),
      ];
      const result =
        p.pending > 0
          ? g.op('gated_delta_net_ext', ...inputs, ...replay(), p.keep)
          : g.op('gated_delta_net', ...inputs, p.snapshots);
      // Long sequences go through products of 16 bits.
      g.check(result, p.tokens < 16 ? FUNCTION : { nmse: 1e-4, floor: 1e-4, jitter: 2e-3 });
    },
  ),
  DSV4_HC_COMB: generator(
    { tokens: size(3000), iterations: count(1, 4, 20), eps: real(1e-6, 0.01), a: view(0.2) },
    (g, p) => {
      const mixes = g.input('f32', [24, p.tokens], VALUES.halves, p.a);
      g.check(
        g.op(
          'dsv4_hc_comb',
          mixes,
          g.input('f32', [3]),
          g.input('f32', [24]),
          float(p.eps),
          p.iterations,
        ),
        FUNCTION,
      );
    },
  ),
  DSV4_HC_PRE: generator({ ...STREAMS, gated: flag() }, (g, p) => {
    const x = g.input('f32', [p.n, 4, p.tokens], VALUES.unit, p.a);
    const weights = g.input('f32', [...(p.gated ? [p.n] : []), 4, p.tokens], VALUES.unit, p.b);
    g.check(
      p.gated
        ? g.op('dsv4_hc_pre_gated', x, weights, float(0.25))
        : g.op('dsv4_hc_pre', x, weights),
      FUNCTION,
    );
  }),
  DSV4_HC_POST: generator({ ...STREAMS, gated: flag(), mixed: flag() }, (g, p) => {
    const x = g.input('f32', [p.n, p.tokens], VALUES.unit, p.a);
    const residual = g.input('f32', [p.n, 4, p.tokens], VALUES.unit, p.b);
    const mix = p.mixed ? g.input('f32', [4, 4, p.tokens]) : null;
    let post = g.input('f32', [4, p.tokens]);
    if (p.gated) post = g.op('scale', g.op('sigmoid', g.op('scale', post, float(0.25))), float(2));
    g.check(g.op('dsv4_hc_post', x, residual, post, mix), FUNCTION);
  }),
};
