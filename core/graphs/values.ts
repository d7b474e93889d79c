/** Uniform values from `min` to `max`, and what then happens to them. */
export interface ValueRange {
  min: number;
  max: number;
  /** They are rounded to multiples of this. */
  step?: number;
  /** Each is divided by up to this many powers of ten. */
  decades?: number;
  /** This share becomes `hole`, in squares whose side is `tile`. */
  holes?: number;
  hole?: number;
  tile?: number;
}

/** No row has a value twice. Each is a whole number below `below`, times `scale`. */
export interface Shuffle {
  below: number;
  scale?: number;
}

export const between = (min: number, max: number): ValueRange => ({ min, max });
/** An integer tensor's values are rounded down. */
export const indexesBelow = (count: number): ValueRange => between(0, count - 0.5);

const UNIT = between(-1, 1);
const MASKED = { hole: Number.NEGATIVE_INFINITY, holes: 0.4 };

/** What a case's `values` can be. */
export const VALUES = {
  unit: UNIT,
  halves: { min: -4, max: 4, step: 0.5 },
  ties: { ...UNIT, step: 1 },
  zeros: between(0, 0),
  sparse: { ...UNIT, holes: 0.8 },
  tens: between(-12, 12),
  large: between(-150, 150),
  huge: between(-30_000, 30_000),
  tiny: between(-1e-3, 1e-3),
  wide: { min: -200, max: 200, decades: 6 },
  negative: between(-200, -100),
  positive: between(1, 3),
  masked: { ...UNIT, ...MASKED },
} satisfies Record<string, ValueRange>;

/** What a case's `mask` can be. Kernels skip tiles that are all zero or all masked. */
export const MASKS = {
  none: null,
  unit: UNIT,
  zeros: VALUES.zeros,
  scattered: VALUES.masked,
  tiles: { ...VALUES.zeros, ...MASKED, tile: 64 },
  patches: { ...UNIT, ...MASKED, holes: 0.7, tile: 16 },
} satisfies Record<string, ValueRange | null>;

/** The same sizes with no zero or negative value, for a divisor or a logarithm. */
export function positive(values: ValueRange): ValueRange {
  const max = Math.max(-values.min, values.max) || 1;
  return { ...values, min: values.step ?? max / 100, max, hole: max };
}

/** The byte that fills all memory around the inputs. It means much the same in every float type. */
export const POISONS = { none: 0x01, nan: 0xff, large: 0x7b, negative: 0xfb };

/** How far from the CPU's a right result can be. */
export interface Precision {
  /** The mean square error, as a share of the result's mean square. */
  nmse: number;
  /** A difference that never counts. */
  floor: number;
  /** The rounding that the inputs may meet. A result may move as far as that moves the CPU's. */
  jitter: number;
}

export const EXACT: Precision = { nmse: 0, floor: 0, jitter: 0 };
export const ARITHMETIC: Precision = { nmse: 1e-8, floor: 0, jitter: 1e-5 };
/** With an exponential or the like, whose formulas lose the digits of a result near zero. */
export const FUNCTION: Precision = { nmse: 1e-7, floor: 2e-6, jitter: 1e-5 };
/** Vulkan allows a sine to be off by 2^-11. */
export const SINE: Precision = { nmse: 1e-7, floor: 5e-4, jitter: 1e-5 };
/** One side rounds to 16 bits on the way. */
export const HALF: Precision = { nmse: 5e-6, floor: 1e-4, jitter: 2e-3 };
/** A side may quantise a factor to 8 bits, or add up in 16. */
export const PRODUCT: Precision = { nmse: 5e-4, floor: 1e-4, jitter: 1e-2 };
