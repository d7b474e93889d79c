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

/** One option as one suite takes it. A cell that does not apply is empty. */
interface OptionRow {
  flag: string;
  commands: string;
  key: string;
  field: string;
  fallback: string;
  help: string;
}

/** The reference of every option, in Markdown. `docs/reference/options.md` is a copy of it. */
export function renderOptionReference(): string {
  const blocks: Block[] = [
    heading(1, 'Options'),
    paragraph(
      "A run's options win over its target's section of `vklab.yml`, and those over the section " +
        "at the top. Skips add up, and a matrix is overridden line by line. The API's fields stand " +
        "in a run's `options`. `vklab config reference` prints this page.",
    ),
    heading(2, 'Any suite'),
    tableOf(rowsOf({ ...RUN_OPTIONS, ...VARIABLE_OPTIONS })),
  ];
  const explained = new Set<string>();
  for (const { name, options } of SUITES) {
    const own = Object.entries(options).filter(([field]) => !(field in RUN_OPTIONS));
    const rows = rowsOf(Object.fromEntries(own), name);
    const repeated = rows.filter(({ help }) => explained.has(help));
    blocks.push(heading(2, literal(name)), tableOf(rows.filter((row) => !repeated.includes(row))));
    if (repeated.length > 0) {
      blocks.push(
        paragraph(`It also takes these from above: ${repeated.map(briefOf).join(', ')}.`),
      );
    }
    for (const { help } of rows) explained.add(help);
  }
  return writeMarkdown(blocks);
}

function tableOf(rows: OptionRow[]): Block {
  return table([
    ['Flag', 'Commands', '`vklab.yml`', 'API', 'Default', 'Meaning'],
    ...rows.map((row) => [row.flag, row.commands, row.key, row.field, row.fallback, row.help]),
  ]);
}

/** Only what can differ between the suites that share an option. */
function briefOf({ flag, key, fallback }: OptionRow): string {
  const names = [flag.replace(/ <.*>/, ''), key].filter(Boolean).join(' or ');
  return fallback ? `${names} (default ${fallback})` : names;
}

function rowsOf(options: OptionTable, suite?: string): OptionRow[] {
  return Object.entries(options).flatMap(([field, entry]) => {
    if (!isGroup(entry)) {
      return [rowOf(entry, suite, entry.name, entry.isNestedInApi ? `${suite}.${field}` : field)];
    }
    return Object.entries(entry.members).map(([inner, member]) =>
      rowOf(member, suite, `${entry.name}.${member.name}`, `${field}.${inner}`),
    );
  });
}

function rowOf(option: Option, suite: string | undefined, key: string, field: string): OptionRow {
  const { places, help, inheritsFrom } = option;
  const commands = places.filter((place) => isCommandFor(suite, place));
  const inherited = inheritsFrom && `${inheritsFrom}.${key}`;
  const hasOwnKey = places.includes('vklab.yml');
  return {
    flag: codeOf(commands.length > 0 && usageOf(option)),
    commands: commands.join(', '),
    key: codeOf(hasOwnKey ? `${suite}.${key}` : inherited),
    field: codeOf(places.includes('api') && field),
    fallback: codeOf((hasOwnKey && inherited) || defaultOf(option)),
    help,
  };
}

/** A command that is named after a suite, as `vklab ops` is, runs no other. */
function isCommandFor(suite: string | undefined, place: OptionPlace): boolean {
  if (place === 'vklab.yml' || place === 'api') return false;
  return !suite || place === suite || !SUITES.some(({ name }) => name === place);
}

function codeOf(text: string | false | undefined): string {
  return text ? `\`${text}\`` : '';
}
