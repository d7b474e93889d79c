import { Option } from 'commander';
import { PURPOSES } from './requirements.ts';

export function purposeOption(): Option {
  return new Option('--for <purpose>', "a whole lab, an agent alone, or vklab's own tests")
    .choices(PURPOSES)
    .default('lab');
}
