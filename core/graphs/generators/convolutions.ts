import { demand, float, type GraphBuilder, product } from '../builder.ts';
import { type GraphGenerator, generator, type ValuesOf } from '../generator.ts';
import { choice, count, entry, flag, perAxis, rarely, size } from '../parameters.ts';
import { ARITHMETIC, EXACT, HALF, PRODUCT, VALUES } from '../values.ts';
import { offset, PLAIN, view } from '../views.ts';
import { floatType } from './elementwise.ts';

/** A window that slides over this many axes. Each axis has its own numbers. */
function windowOver(axes: number) {
  return {
    ne: perAxis(size([5000, 140, 20][axes - 1] ?? 1), axes),
    kernel: perAxis({ ...count(1, 2, 3, 3, 4, 5, 7, 16, 33), isSize: true }, axes),
    stride: rarely(0.6, perAxis(count(1, 1, 2, 3), axes)),
    padding: rarely(0.6, perAxis(count(0, 0, 1, 2, 3), axes)),
    dilation: rarely(0.4, perAxis(count(1, 2, 3), axes)),
    channels: size(300),
    batch: size(4),
  };
}

/** Counts the work, and gives the strides, paddings and dilations as ggml takes them. */
function slide(
  g: GraphBuilder,
  p: ValuesOf<ReturnType<typeof windowOver>>,
  axes: number,
  outputs = 0,
) {
  const places = p.ne.map((length, axis) => {
    const reach = (p.dilation[axis] ?? 1) * ((p.kernel[axis] ?? 1) - 1) + 1;
    return Math.floor((length + 2 * (p.padding[axis] ?? 0) - reach) / (p.stride[axis] ?? 1)) + 1;
  });
  demand(Math.min(...places) >= 1, 'the kernel is larger than the padded input');
  const columns = product([...places, ...p.kernel, p.channels, p.batch]);
  g.spend(outputs > 0 ? product([...places, outputs, p.batch]) : columns, 4 * columns * outputs);
  return [p.stride, p.padding, p.dilation].flatMap((numbers) => numbers.slice(0, axes));
}

const halfOrFloat = () => choice('f32', 'f16');
const FILTER = { type: halfOrFloat(), outputs: size(300), a: offset(), b: offset() };
const POOLS = entry({ max: 0, avg: 1 });

function pool(axes: number): GraphGenerator {
  const { dilation: _, ...window } = windowOver(axes);
  return generator({ ...window, kind: POOLS, a: offset() }, (g, p) => {
    demand(
      p.padding.every((padding, axis) => 2 * padding <= (p.kernel[axis] ?? 1)),
      'the padding is more than half of the kernel',
    );
    slide(g, { ...p, dilation: [1, 1, 1, 1] }, axes);
    const own = (numbers: number[]): number[] => numbers.slice(0, axes);
    const a = g.input('f32', [...own(p.ne), p.channels, p.batch], VALUES.unit, p.a);
    const padding = axes === 1 ? own(p.padding) : own(p.padding).map(float);
    g.check(
      g.op(`pool_${axes}d`, a, p.kind, ...own(p.kernel), ...own(p.stride), ...padding),
      ARITHMETIC,
    );
  });
}

export const CONVOLUTIONS: Record<string, GraphGenerator> = {
  POOL_1D: pool(1),
  POOL_2D: pool(2),
  IM2COL: generator(
    { type: halfOrFloat(), ...windowOver(2), one_axis: flag(0.25), b: offset() },
    (g, p) => {
      const axes = p.one_axis ? 1 : 2;
      const numbers = slide(g, p, 2);
      const kernel = g.tensor(p.type, [...p.kernel.slice(0, axes), p.channels]);
      const b = g.input('f32', [...p.ne.slice(0, axes), p.channels, p.batch], VALUES.unit, p.b);
      const own = numbers.map((number, place) => (p.one_axis && place % 2 === 1 ? 0 : number));
      g.check(g.op('im2col', kernel, b, ...own, !p.one_axis, { type: p.type }), EXACT);
    },
  ),
  IM2COL_3D: generator({ type: halfOrFloat(), ...windowOver(3), b: view() }, (g, p) => {
    const kernel = g.tensor(p.type, p.kernel.with(3, p.channels));
    const b = g.input('f32', p.ne.with(3, p.channels * p.batch), VALUES.unit, p.b);
    g.check(g.op('im2col_3d', kernel, b, p.channels, ...slide(g, p, 3), { type: p.type }), EXACT);
  }),
  CONV_2D: generator({ ...FILTER, ...windowOver(2) }, (g, p) => {
    const a = g.input(p.type, [p.kernel[0], p.kernel[1], p.channels, p.outputs], VALUES.unit, p.a);
    const b = g.input('f32', [p.ne[0], p.ne[1], p.channels, p.batch], VALUES.unit, p.b);
    g.check(g.op('conv_2d_direct', a, b, ...slide(g, p, 2, p.outputs)), PRODUCT);
  }),
  CONV_3D: generator({ ...FILTER, ...windowOver(3) }, (g, p) => {
    const a = g.input(p.type, p.kernel.with(3, p.channels * p.outputs), VALUES.unit, p.a);
    const b = g.input('f32', p.ne.with(3, p.channels * p.batch), VALUES.unit, p.b);
    const numbers = [...slide(g, p, 3, p.outputs), p.channels, p.batch, p.outputs];
    g.check(g.op('conv_3d_direct', a, b, ...numbers), PRODUCT);
  }),
  CONV_2D_DW: generator(
    { type: halfOrFloat(), ...windowOver(2), channels_first: flag() },
    (g, p) => {
      const a = g.input(
        p.type,
        [p.kernel[0], p.kernel[1], 1, p.channels],
        VALUES.unit,
        p.channels_first ? { ...PLAIN, order: [3, 2, 0, 1] } : PLAIN,
      );
      const b = g.input(
        'f32',
        [p.ne[0], p.ne[1], p.channels, p.batch],
        VALUES.unit,
        p.channels_first ? { ...PLAIN, order: [2, 0, 1, 3] } : PLAIN,
      );
      g.check(
        g.op('conv_2d_dw_direct', a, b, ...slide(g, p, 2)),
        p.type === 'f32' ? ARITHMETIC : HALF,
      );
    },
  ),
  CONV_TRANSPOSE_1D: generator(
    {
      length: size(3000),
      kernel: size(1400),
      stride: count(1, 2, 3, 8),
      channels: size(40),
      outputs: size(40),
      a: view(0.15),
      b: view(0.15),
    },
    (g, p) => {
      g.spend(
        (p.length * p.stride + p.kernel) * p.outputs,
        8 * product([p.length + 128, p.kernel, p.channels, p.outputs]),
      );
      const a = g.input('f32', [p.kernel, p.outputs, p.channels], VALUES.unit, p.a);
      const b = g.input('f32', [p.length, p.channels], VALUES.unit, p.b);
      g.check(g.op('conv_transpose_1d', a, b, p.stride, 0, 1), ARITHMETIC);
    },
  ),
  CONV_TRANSPOSE_2D: generator(
    {
      ...FILTER,
      ne: windowOver(2).ne,
      kernel: windowOver(2).kernel,
      stride: count(1, 2, 3),
      channels: size(140),
      batch: count(1, 1, 2),
    },
    (g, p) => {
      const results = product([
        ...p.ne.slice(0, 2).map((length) => length * p.stride + 7),
        p.outputs,
        p.batch,
      ]);
      g.spend(results, 4 * product([results, ...p.kernel, p.channels]));
      const a = g.input(
        p.type,
        [p.kernel[0], p.kernel[1], p.outputs, p.channels],
        VALUES.unit,
        p.a,
      );
      const b = g.input('f32', [p.ne[0], p.ne[1], p.channels, p.batch], VALUES.unit, p.b);
      g.check(g.op('conv_transpose_2d_p0', a, b, p.stride), PRODUCT);
    },
  ),
  COL2IM_1D: generator(
    {
      type: floatType(),
      kernel: size(40),
      outputs: size(300),
      length: size(3000),
      stride: count(1, 2, 3, 8),
      padding: count(0, 0, 1, 4),
      a: offset(),
    },
    (g, p) => {
      const length = (p.length - 1) * p.stride + p.kernel - 2 * p.padding;
      demand(length > 0, 'the padding leaves no result');
      g.spend(length * p.outputs);
      const a = g.input(p.type, [p.kernel * p.outputs, p.length], VALUES.unit, p.a);
      g.check(g.op('col2im_1d', a, p.stride, p.outputs, p.padding), ARITHMETIC);
    },
  ),
};
