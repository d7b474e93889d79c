import type * as z from 'zod';
import { section, within } from '../yaml/values.ts';
import { isGroup, limitsOf, type OptionTable, type OptionValues, optionsIn } from './option.ts';

/** Reads a section of `vklab.yml` into the settings of these options. */
export function sectionOf(table: OptionTable): z.ZodType<OptionValues> {
  const entries = Object.entries(optionsIn('vklab.yml', table));
  const keys = entries.map(([, entry]) => {
    const read = isGroup(entry) ? sectionOf(entry.members) : entry.syntax.yaml;
    return [entry.name, within(read, limitsOf(entry))] as const;
  });
  return section(Object.fromEntries(keys)).transform((given) =>
    Object.fromEntries(entries.map(([field, { name }]) => [field, given[name]])),
  );
}
