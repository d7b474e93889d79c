import { usageOf } from '../options/flags.ts';
import type { Option, OptionTable } from '../options/option.ts';
import { defaultOf, isGroup } from '../options/option.ts';
import { VARIABLE_OPTIONS } from '../options/variables.ts';
import { SUITES } from '../suites/registry.ts';
import { RUN_OPTIONS } from '../suites/run-options.ts';
import { type Block, heading, literal, paragraph, table } from './document.ts';
import { writeMarkdown } from './markdown.ts';

/** The reference of every option, in Markdown. `docs/options.md` is a copy of it. */
export function renderOptionReference(): string {
  return writeMarkdown([
    heading(1, 'Options'),
    paragraph(
      "A run's options win over its target's section of `vklab.yml`, and those over the section " +
        "at the top. Skips add up, and a matrix is overridden line by line. The API's fields stand " +
        "in a run's `options`. `vklab config reference` prints this page.",
    ),
    heading(2, 'Any suite'),
    tableOf({ ...RUN_OPTIONS, ...VARIABLE_OPTIONS }, ''),
    ...SUITES.flatMap(({ name, options }) => {
      const own = Object.entries(options).filter(([field]) => !(field in RUN_OPTIONS));
      return [heading(2, literal(name)), tableOf(Object.fromEntries(own), name)];
    }),
  ]);
}

const HEADER = ['Flag', 'Commands', '`vklab.yml`', 'API', 'Default', 'Meaning'];

function tableOf(options: OptionTable, suite: string): Block {
  const rows = Object.entries(options).flatMap(([field, entry]) => {
    if (!isGroup(entry)) {
      const section = entry.places.includes('vklab.yml') ? suite : entry.inheritsFrom;
      const key = section && `${section}.${entry.name}`;
      return [rowOf(suite, entry, key, entry.isNestedInApi ? `${suite}.${field}` : field)];
    }
    return Object.entries(entry.members).map(([inner, member]) => {
      const key = member.places.includes('vklab.yml') && `${suite}.${entry.name}.${member.name}`;
      return rowOf(suite, member, key, `${field}.${inner}`);
    });
  });
  return table([HEADER, ...rows]);
}

function rowOf(
  suite: string,
  option: Option,
  key: string | false | undefined,
  field: string,
): string[] {
  const { places, help, inheritsFrom, name } = option;
  const quoted = (text: string | false | undefined): string => (text ? `\`${text}\`` : '');
  // `vklab ops` takes the flags that all suites share, and runs only its own.
  const isAnotherSuites = (place: string): boolean =>
    place !== suite && suite !== '' && SUITES.some(({ name }) => name === place);
  const commands = places.filter(
    (place) => !['vklab.yml', 'api'].includes(place) && !isAnotherSuites(place),
  );
  const isFallback = inheritsFrom && places.includes('vklab.yml');
  return [
    quoted(commands.length > 0 && usageOf(option)),
    commands.join(', '),
    quoted(key),
    quoted(places.includes('api') && field),
    quoted(isFallback ? `${inheritsFrom}.${name}` : defaultOf(option)),
    help,
  ];
}
