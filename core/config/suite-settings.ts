import type { Suite } from '../engine/suite.ts';
import { isGroup, type OptionValues, prevailing } from '../options/option.ts';
import { type SuiteName, suiteNamed } from '../suites/registry.ts';
/** A config or a target, as far as it has a section for each suite. */
export type SuiteSections = Record<SuiteName, OptionValues>;

/** The values of a suite's options: the run's win over the target's, and those over the config's. */
export function settingsOf(
  suite: Suite,
  config: SuiteSections,
  target: SuiteSections,
  asked: OptionValues,
): OptionValues {
  const values = Object.entries(suite.options).map(([field, entry]) => {
    const inherited = isGroup(entry) ? undefined : entry.inheritsFrom;
    const sections = [inherited ?? [], suite.name].flat().map((name) => suiteNamed(name).name);
    const layers = [...sections.flatMap((name) => [config[name], target[name]]), asked];
    const given = layers.map((layer) => layer[field]);
    return [field, prevailing(entry, given)];
  });
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}
