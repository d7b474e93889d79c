import { usageOf } from '../options/flags.ts';
import {
  defaultOf,
  isGroup,
  type Option,
  type OptionPlace,
  type OptionTable,
} from '../options/option.ts';
import { VARIABLE_OPTIONS } from '../options/variables.ts';
import { SUITES } from '../suites/registry.ts';
import { RUN_OPTIONS } from '../suites/run-options.ts';
import { type Block, heading, literal, paragraph, table } from './document.ts';
import { writeMarkdown } from './markdown.ts';

/** The reference of every option, in Markdown. `docs/reference/options.md` is a copy of it. */
export function renderOptionReference(): string {
  return writeMarkdown([
    heading(1, 'Options'),
    paragraph(
      "A run's options win over its target's section of `vklab.yml`, and those over the section " +
        "at the top. Skips add up, and a matrix is overridden line by line. The API's fields stand " +
        "in a run's `options`. `vklab config reference` prints this page.",
    ),
    heading(2, 'Any suite'),
    tableOf({ ...RUN_OPTIONS, ...VARIABLE_OPTIONS }),
    ...SUITES.flatMap(({ name, options }) => {
      const own = Object.entries(options).filter(([field]) => !(field in RUN_OPTIONS));
      return [heading(2, literal(name)), tableOf(Object.fromEntries(own), name)];
    }),
  ]);
}

const HEADER = ['Flag', 'Commands', '`vklab.yml`', 'API', 'Default', 'Meaning'];

function tableOf(options: OptionTable, suite?: string): Block {
  const rows = Object.entries(options).flatMap(([field, entry]) => {
    if (!isGroup(entry)) {
      return [rowOf(entry, suite, entry.name, entry.isNestedInApi ? `${suite}.${field}` : field)];
    }
    return Object.entries(entry.members).map(([inner, member]) =>
      rowOf(member, suite, `${entry.name}.${member.name}`, `${field}.${inner}`),
    );
  });
  return table([HEADER, ...rows]);
}

function rowOf(option: Option, suite: string | undefined, key: string, field: string): string[] {
  const { places, help, inheritsFrom } = option;
  const commands = places.filter((place) => isCommandFor(suite, place));
  const inherited = inheritsFrom && `${inheritsFrom}.${key}`;
  const hasOwnKey = places.includes('vklab.yml');
  return [
    codeOf(commands.length > 0 && usageOf(option)),
    commands.join(', '),
    codeOf(hasOwnKey ? `${suite}.${key}` : inherited),
    codeOf(places.includes('api') && field),
    codeOf((hasOwnKey && inherited) || defaultOf(option)),
    help,
  ];
}

/** A command that is named after a suite, as `vklab ops` is, runs no other. */
function isCommandFor(suite: string | undefined, place: OptionPlace): boolean {
  if (place === 'vklab.yml' || place === 'api') return false;
  return !suite || place === suite || !SUITES.some(({ name }) => name === place);
}

function codeOf(text: string | false | undefined): string {
  return text ? `\`${text}\`` : '';
}
