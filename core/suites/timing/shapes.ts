import { InputError } from '../../errors.ts';
import { graphOf } from '../../graphs/cases.ts';

/** Why no graph can be made of this name, in a sentence. Null if one can. */
export function shapeProblemOf(name: string): string | null {
  try {
    graphOf(name);
    return null;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}
