import * as z from 'zod';
import { packedSchema } from '../cases/packing.ts';

const number = z.string().max(32);

/** Where a result differs from the CPU's. */
export const wrongElementsSchema = z.object({
  /** Its op, or the name of a sentinel. */
  tensor: z.string().max(64),
  /** Columns, rows, and the two outer dimensions. */
  shape: z.array(z.int().positive()).length(4),
  count: z.int(),
  /** For each dimension, the indexes that have a wrong element. A last comma means "and more". */
  indexes: z.array(packedSchema.max(256)).length(4),
  /** The values are text, since either may be a NaN. */
  first: z.object({ index: z.int(), got: number, expected: number }),
  /** A grid over the columns and all rows. Each digit is the share that is wrong, in ninths. */
  picture: z.array(z.string().regex(/^\d{1,64}$/)).max(32),
});
export type WrongElements = z.infer<typeof wrongElementsSchema>;

/** One failure of a case, whose inputs follow from a seed. */
export const replaySchema = z.object({
  case: z.string(),
  /** Null where the program's inputs could not be seeded. */
  seed: z.int().nullable(),
  wrong: wrongElementsSchema.nullable(),
  /** Runs the case on the same inputs. */
  command: z.string().nullable(),
});
export type Replay = z.infer<typeof replaySchema>;
