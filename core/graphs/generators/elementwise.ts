import { type CallArgument, float, product, times } from '../builder.ts';
import { family, type GraphGenerator, generator, type ValuesOf } from '../generator.ts';
import {
  choice,
  count,
  flag,
  type Parameter,
  rarely,
  real,
  repeats,
  shape,
  size,
  values,
} from '../parameters.ts';
import { FLOAT_TYPES } from '../tensor-types.ts';
import {
  ARITHMETIC,
  between,
  EXACT,
  FUNCTION,
  HALF,
  indexesBelow,
  type Precision,
  positive,
  SINE,
  VALUES,
} from '../values.ts';
import { offset, view } from '../views.ts';

export const floatType = (): Parameter<string> => choice('f32', ...FLOAT_TYPES);

/** What most ops on one tensor have. */
export const OPERAND = {
  type: floatType(),
  ne: shape(),
  a: view(),
  values: values(),
  inplace: flag(0.2),
};

/** The CPU looks GELU up in a table of 16-bit values. */
const UNARY = {
  abs: EXACT,
  sgn: EXACT,
  neg: EXACT,
  step: EXACT,
  relu: EXACT,
  floor: EXACT,
  ceil: EXACT,
  round: EXACT,
  trunc: EXACT,
  sqr: ARITHMETIC,
  sqrt: ARITHMETIC,
  log: FUNCTION,
  sin: SINE,
  cos: SINE,
  tanh: FUNCTION,
  elu: FUNCTION,
  sigmoid: FUNCTION,
  silu: FUNCTION,
  softplus: FUNCTION,
  exp: FUNCTION,
  expm1: FUNCTION,
  hardswish: FUNCTION,
  hardsigmoid: FUNCTION,
  gelu: HALF,
  gelu_quick: HALF,
  gelu_erf: FUNCTION,
};

function unary(name: string, precision: Precision): GraphGenerator {
  return generator(OPERAND, (g, p) => {
    const domain = name === 'sqrt' || name === 'log' ? positive(p.values) : p.values;
    const a = g.input(p.type, p.ne, domain, p.a);
    g.check(g.opOrInPlace(p.inplace && !name.startsWith('hard'), name, a), precision);
  });
}

/** An op on one tensor that takes more arguments. */
function unaryWith<Table extends Record<string, Parameter<number>>>(
  parameters: Table,
  precision: Precision,
  callOf: (p: ValuesOf<Table>, isInPlace: boolean) => [string, ...CallArgument[]],
): GraphGenerator {
  return generator({ ...parameters, ...OPERAND }, (g, p) => {
    const own = p as ValuesOf<typeof OPERAND>;
    const [name, ...args] = callOf(p, own.inplace);
    g.check(g.op(name, g.input(own.type, own.ne, own.values, own.a), ...args), precision);
  });
}

const suffix = (isInPlace: boolean): string => (isInPlace ? '_inplace' : '');

function binary(name: string): GraphGenerator {
  const parameters = {
    ...OPERAND,
    f32_b: flag(0.3),
    nr: repeats(),
    b: view(),
    same: flag(0.05),
  };
  return generator(parameters, (g, p) => {
    const domain = name === 'div' ? positive(p.values) : p.values;
    const a = g.input(p.type, times(p.ne, p.nr), p.same ? domain : p.values, p.a);
    const b = p.same ? a : g.input(p.f32_b ? 'f32' : p.type, p.ne, domain, p.b);
    g.check(g.opOrInPlace(p.inplace, name, a, b), ARITHMETIC);
  });
}

const GATED = {
  reglu: ARITHMETIC,
  swiglu: FUNCTION,
  geglu: HALF,
  geglu_quick: HALF,
  geglu_erf: FUNCTION,
};
const { inplace: _, ...GATE } = { ...OPERAND, b: view() };

function gated(name: string, precision: Precision): GraphGenerator {
  return generator({ ...GATE, form: choice('split', 'joined', 'swapped') }, (g, p) => {
    const a = g.input(p.type, times(p.ne, [p.form === 'split' ? 1 : 2]), p.values, p.a);
    const second = p.form === 'split' ? [g.input(p.type, p.ne, VALUES.unit, p.b)] : [];
    g.check(g.op(p.form === 'joined' ? name : `${name}_${p.form}`, a, ...second), precision);
  });
}

function limitedGate(name: string, takesAlpha: boolean): GraphGenerator {
  return generator({ ...GATE, limit: real(7, 2, 0.5), alpha: real(1.702, 0.5) }, (g, p) => {
    const [a, b] = [g.input(p.type, p.ne, p.values, p.a), g.input(p.type, p.ne, p.values, p.b)];
    g.check(g.op(name, a, b, ...(takesAlpha ? [float(p.alpha)] : []), float(p.limit)), FUNCTION);
  });
}

function optimiser(name: string, moments: number, settings: number): GraphGenerator {
  return generator({ ne: shape() }, (g, p) => {
    const a = g.input('f32', p.ne);
    g.call('set_param', a);
    const state = Array.from({ length: moments }, () => g.input('f32', p.ne, between(0.1, 1)));
    const given = g.input('f32', [settings], between(0.1, 0.9));
    const result = g.op(name, a, g.input('f32', p.ne), ...state, given);
    for (const tensor of [result, ...state]) g.check(tensor, ARITHMETIC);
  });
}

export const ELEMENTWISE: Record<string, GraphGenerator> = {
  ...family(UNARY, unary),
  ...family({ add: 0, sub: 0, mul: 0, div: 0 }, binary),
  ...family(GATED, gated),
  SWIGLU_OAI: limitedGate('swiglu_oai', true),
  SWIGLU_CLAMP: limitedGate('swiglu_clamp', false),
  SCALE: unaryWith(
    { scale: real(2, -0.3, 0, 1), bias: real(0, 1, -0.7) },
    ARITHMETIC,
    (p, isInPlace) => [`scale_bias${suffix(isInPlace)}`, float(p.scale), float(p.bias)],
  ),
  CLAMP: unaryWith({ min: real(-0.5, 0, -100), max: real(0.5, 0, 100) }, EXACT, (p) => [
    'clamp',
    float(p.min),
    float(p.max),
  ]),
  LEAKY_RELU: unaryWith({ slope: real(0.1, 0, 2, -1) }, ARITHMETIC, (p, isInPlace) => [
    'leaky_relu',
    float(p.slope),
    isInPlace,
  ]),
  XIELU: unaryWith(
    { alpha_n: real(4, 0.5), alpha_p: real(20, 0.8), eps: real(-1e-6, -0.5) },
    { ...FUNCTION, floor: 2e-5 },
    (p) => ['xielu', float(p.alpha_n), float(p.alpha_p), float(0.5), float(p.eps)],
  ),
  FILL: unaryWith({ value: real(2, 0, -152.5) }, EXACT, (p, isInPlace) => [
    `fill${suffix(isInPlace)}`,
    float(p.value),
  ]),
  SILU_BACK: generator({ ne: shape(), a: offset(), b: view(0.15), values: values() }, (g, p) => {
    const gradient = g.input('f32', p.ne, VALUES.unit, p.a);
    g.check(g.op('silu_back', gradient, g.input('f32', p.ne, p.values, p.b)), FUNCTION);
  }),
  ADD_ID: generator(
    { ne: shape(3), experts: size(64), a: view(0.2), b: view(0.2), ids: view() },
    (g, p) => {
      const a = g.input('f32', p.ne, VALUES.unit, p.a);
      const b = g.input('f32', [p.ne[0], p.experts], VALUES.unit, p.b);
      const ids = g.input('i32', p.ne.slice(1), indexesBelow(p.experts), p.ids);
      g.check(g.op('add_id', a, b, ids), ARITHMETIC);
    },
  ),
  ARANGE: generator(
    { n: size(300_000), start: real(0, -3, 0.5), step: real(1, 0.25, 3) },
    (g, p) => {
      g.spend(p.n);
      const stop = p.start + p.n * p.step;
      g.check(g.op('arange', float(p.start), float(stop), float(p.step)), EXACT);
    },
  ),
  TIMESTEP_EMBEDDING: generator(
    {
      n: size(300),
      dim: size(2100, 2),
      period: rarely(0.5, count(10, 10_000)),
      a: offset(),
      values: values('tens', 'halves'),
    },
    (g, p) => {
      g.spend(product([p.n, p.dim]));
      g.check(
        g.op('timestep_embedding', g.input('f32', [p.n], p.values, p.a), p.dim, p.period),
        SINE,
      );
    },
  ),
  OPT_STEP_ADAMW: optimiser('opt_step_adamw', 2, 7),
  OPT_STEP_SGD: optimiser('opt_step_sgd', 0, 2),
};
