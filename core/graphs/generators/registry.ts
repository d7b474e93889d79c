import type { GraphGenerator } from '../generator.ts';
import { CHAIN } from './chain.ts';
import { CONVOLUTIONS } from './convolutions.ts';
import { ELEMENTWISE } from './elementwise.ts';
import { FUSIONS } from './fusions.ts';
import { MOVEMENT } from './movement.ts';
import { PRODUCTS } from './products.ts';
import { ROWS } from './rows.ts';
import { SEQUENCE_OPS } from './sequences.ts';

/** By the name of an op or fusion. */
export const GENERATORS: Record<string, GraphGenerator> = {
  ...ELEMENTWISE,
  ...ROWS,
  ...MOVEMENT,
  ...PRODUCTS,
  ...CONVOLUTIONS,
  ...SEQUENCE_OPS,
  ...FUSIONS,
  CHAIN,
};
