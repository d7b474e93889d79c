import * as z from 'zod';
import { type Variables, variablesSchema } from '../variables.ts';
import * as yaml from '../yaml/values.ts';
import type { OptionSyntax } from './option.ts';

/** The items of a list that is typed with commas or spaces between. */
export function wordsOf(list: string): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
}

export const SWITCH: OptionSyntax = { yaml: yaml.flag };

export const SECONDS: OptionSyntax = { placeholder: 'seconds', yaml: yaml.seconds, flag: Number };

export const COUNT: OptionSyntax = { placeholder: 'n', yaml: yaml.count };

export function textSyntax(placeholder: string): OptionSyntax {
  return { placeholder, yaml: yaml.text, flag: (text) => text };
}

export function listSyntax(placeholder: string, item: z.ZodType): OptionSyntax {
  const list = yaml.list(item);
  return { placeholder, yaml: list, flag: (text) => list.parse(wordsOf(text)) };
}

/** A list of names, to which a repeated flag adds. */
export function namesSyntax(name: z.ZodType): OptionSyntax<string[]> {
  const list = yaml.list(name).refine((names) => names.length > 0, 'names nothing');
  return {
    placeholder: 'names',
    yaml: list,
    flag: (text, earlier = []) => [...earlier, ...list.parse(wordsOf(text))],
  };
}

const assignment = z
  .string()
  .regex(/^\s*[A-Za-z_]\w*\s*=/, 'must be NAME=VALUE')
  .transform((text) => ({
    [text.slice(0, text.indexOf('=')).trim()]: text.slice(text.indexOf('=') + 1),
  }));

export const VARIABLES: OptionSyntax<Variables> = {
  placeholder: 'name=value',
  yaml: yaml.namedEntries(variablesSchema.keyType, yaml.scalar.pipe(variablesSchema.valueType)),
  flag: (text, earlier) => ({ ...earlier, ...assignment.parse(text) }),
};
