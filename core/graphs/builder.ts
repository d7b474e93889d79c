import { InputError } from '../errors.ts';
import type { Quad } from './parameters.ts';
import { blockOf } from './tensor-types.ts';
import { type Precision, type Shuffle, VALUES, type ValueRange } from './values.ts';
import { PLAIN, stridesOf, type View } from './views.ts';

/** The result of the step at this place. */
export interface GraphTensor {
  step: number;
}

/** A plain number is an integer, a list is an array of them, and null is a null pointer. */
export type CallArgument =
  | GraphTensor
  | { float: number }
  | { type: string }
  | 'context'
  | 'graph'
  | number
  | number[]
  | boolean
  | null;

export const float = (value: number): CallArgument => ({ float: value });

/** The tensor holds indexes into the rows of `keys`, and any with the same keys are as right. */
export interface Ranking {
  keys: GraphTensor;
  isUnordered?: boolean;
}

export type GraphStep =
  | { kind: 'call'; name: string; args: CallArgument[] }
  | { kind: 'guard' }
  | { kind: 'view'; tensor: GraphTensor }
  | { kind: 'fill'; tensor: GraphTensor; values: ValueRange | Shuffle }
  | { kind: 'node'; tensor: GraphTensor; op: string; params: number[]; sources: CallArgument[] }
  | { kind: 'check'; tensor: GraphTensor; precision: Precision; ranking?: Ranking };

export const GUARD_BYTES = 2048;

export const product = (lengths: number[]): number => lengths.reduce((all, one) => all * one, 1);

export const quadOf = ([a = 1, b = 1, c = 1, d = 1]: number[]): Quad => [a, b, c, d];

/** Makes each length from the same axis of a shape and of a list. */
export function zip(ne: Quad, others: number[], join: (length: number, other: number) => number) {
  return quadOf(ne.map((length, axis) => join(length, others[axis] ?? 1)));
}

export const times = (ne: Quad, factors: number[]): Quad => zip(ne, factors, (a, b) => a * b);

export function demand(isPossible: boolean, problem: string): void {
  if (!isPossible) throw new InputError(problem);
}

/** Writes a graph down as calls to ggml, each named without its `ggml_`. `a|b` is b where ggml lacks a. */
export class GraphBuilder {
  readonly steps: GraphStep[] = [{ kind: 'guard' }];
  /** Of all tensors, roughly. */
  bytes = 0;
  /** About one for each element that is read or written, or for 16 multiply-adds. */
  work = 0;

  add(step: GraphStep): GraphTensor {
    return { step: this.steps.push(step) - 1 };
  }

  /** Calls a function that takes no context. */
  call(name: string, ...args: CallArgument[]): GraphTensor {
    return this.add({ kind: 'call', name, args });
  }

  /** Calls a constructor whose result needs no memory of its own. */
  alias(name: string, ...args: CallArgument[]): GraphTensor {
    return this.call(name, 'context', ...args);
  }

  /** Calls a constructor, and puts a guard after its result. */
  op(name: string, ...args: CallArgument[]): GraphTensor {
    const result = this.alias(name, ...args);
    this.add({ kind: 'guard' });
    return result;
  }

  /** Calls the op's `_inplace` form if that is wanted. */
  opOrInPlace(isInPlace: boolean, name: string, ...args: CallArgument[]): GraphTensor {
    return this.op(isInPlace ? `${name}_inplace` : name, ...args);
  }

  /** Puts a tensor into the graph now, after all that it needs. */
  expand(tensor: GraphTensor): GraphTensor {
    this.call('build_forward_expand', 'graph', tensor);
    return tensor;
  }

  /** Counts a result that is larger than the inputs, or work that is more than their elements. */
  spend(elements: number, multiplyAdds = 0): void {
    this.bytes += 4 * elements;
    this.work += elements + multiplyAdds / 16;
  }

  /** A tensor that nothing has written yet. */
  tensor(type: string, lengths: number[], view: View = PLAIN): GraphTensor {
    const ne = quadOf(lengths);
    const block = blockOf(type);
    const blocks = zip(ne, [block.elements], (length, elements) => length / elements);
    const isPlain = JSON.stringify(view) === JSON.stringify(PLAIN);
    if (!isPlain)
      return this.strided(type, ne, stridesOf(blocks, block.bytes, view), view.off * block.bytes);
    this.#count(type, ne, product(blocks) * block.bytes);
    return this.op('new_tensor_4d', { type }, ...ne);
  }

  /** A view with these strides and this offset, in bytes, of a tensor that is just long enough. */
  strided(type: string, ne: Quad, nb: Quad, offset: number): GraphTensor {
    const block = blockOf(type);
    const blocks = zip(ne, [block.elements], (length, elements) => length / elements);
    const axes = ne.map((length, axis) => ({ axis, length, stride: nb[axis] ?? 0 }));
    // ggml's views keep their rows' elements side by side, so that axis is moved first and back.
    const first =
      axes.find((it) => it.stride === block.bytes) ?? axes.find((it) => it.length === 1);
    demand(first !== undefined, `no axis of a ${type} tensor has a stride of one element`);
    demand(first?.axis === 0 || block.elements === 1, `the rows of ${type} can't be permuted`);
    const order = axes.toSorted((a, b) => Number(b === first) - Number(a === first));
    const span = axes.reduce((sum, it) => sum + ((blocks[it.axis] ?? 1) - 1) * it.stride, 0);
    const length = Math.max(Math.ceil(span / block.bytes) + 1, product(blocks));
    const whole = length + Math.ceil(offset / block.bytes);
    this.#count(type, ne, whole * block.bytes);
    const parent = this.op('new_tensor_1d', { type }, whole * block.elements);
    const strides = order.slice(1).map((it) => it.stride);
    const lengths = order.map((it) => it.length);
    let tensor = this.alias('view_4d', parent, ...lengths, ...strides, offset);
    if (first?.axis !== 0) tensor = this.alias('permute', tensor, ...order.map((it) => it.axis));
    // A view that came between two ops would keep them from being fused.
    return this.expand(this.add({ kind: 'view', tensor }));
  }

  #count(type: string, ne: Quad, bytes: number): void {
    const { elements } = blockOf(type);
    demand(Math.min(...ne) >= 1, `a tensor would have the shape [${ne}]`);
    demand(ne[0] % elements === 0, `a row of ${type} is a multiple of ${elements}, not ${ne[0]}`);
    demand(bytes < 2 ** 44, `a tensor of [${ne}] is too large for any device`);
    // Most ops give a result as large as their input.
    this.bytes += 2 * bytes;
    this.work += product(ne) / (elements > 1 ? 8 : 1);
  }

  fill(tensor: GraphTensor, values: ValueRange | Shuffle): GraphTensor {
    this.add({ kind: 'fill', tensor, values });
    return tensor;
  }

  /** A quantised tensor's values always lie between about -1 and 1. */
  input(type: string, ne: number[], values: ValueRange | Shuffle = VALUES.unit, view = PLAIN) {
    return this.fill(this.tensor(type, ne, view), values);
  }

  check(tensor: GraphTensor, precision: Precision, ranking?: Ranking): void {
    this.call('set_output', tensor);
    this.compare(tensor, precision, ranking);
  }

  /** Checks a tensor that a fusion writes without its being marked as an output. */
  compare(tensor: GraphTensor, precision: Precision, ranking?: Ranking): void {
    this.add({
      kind: 'check',
      tensor: this.expand(tensor),
      precision,
      ...(ranking && { ranking }),
    });
  }
}
