import * as z from 'zod';
import type { SideName } from '../protocol/job.ts';
import { type Variables, variablesSchema } from '../variables.ts';
import { readFlags } from './flags.ts';
import { type OptionPlace, type OptionTable, shapeOf } from './option.ts';
import { COMMANDS } from './shared.ts';
import { VARIABLES } from './syntaxes.ts';

const variables = { schema: variablesSchema.optional(), syntax: VARIABLES };
const TWO_SIDED = ['/vklab', 'run', 'compare'] as const;

/** The API takes these as each side's `env`. */
export const VARIABLE_OPTIONS = {
  env: {
    ...variables,
    name: 'env',
    help: 'set a variable for the test program; may be repeated',
    places: ['/vklab', ...COMMANDS],
  },
  base: {
    ...variables,
    name: 'base-env',
    help: 'set a variable for base alone',
    places: TWO_SIDED,
  },
  head: {
    ...variables,
    name: 'head-env',
    help: 'set a variable for head alone',
    places: TWO_SIDED,
  },
} satisfies OptionTable;

export function readSideVariables(place: OptionPlace, flags: object): Record<SideName, Variables> {
  const given = readFlags(place, VARIABLE_OPTIONS, flags);
  const { env, base, head } = z.object(shapeOf(VARIABLE_OPTIONS)).parse(given);
  return { base: { ...env, ...base }, head: { ...env, ...head } };
}
