import { Command, Help } from 'commander';
import { COMMANDS } from '../../cli/command-list.ts';
import { addSuiteOptions } from '../../cli/options/suite.ts';
import { PLACES } from '../../core/options/option.ts';
import {
  code,
  heading,
  link,
  literal,
  paragraph,
  tableIfAny,
} from '../../core/reports/document.ts';
import { writeMarkdown } from '../../core/reports/markdown.ts';

const help = new Help();

/** docs/reference/options.md has these, with their keys and fields. */
const SUITE_FLAGS = new Set(
  PLACES.flatMap((place) => addSuiteOptions(new Command(), place).options)
    .map(({ flags }) => flags)
    .filter((flags) => !flags.startsWith('--save-shaders')),
);

/** docs/reference/commands.md, from what the commands tell `--help`. */
export async function renderCommandReference() {
  const blocks = [
    heading(1, 'Commands'),
    paragraph(
      'This page is generated from `vklab COMMAND --help`, which also has examples.',
      ' A flag that several commands take alike is explained at the first.',
    ),
  ];
  const told = new Set<string>();
  const isNew = (text: string) => !told.has(text) && told.add(text);
  for (const [audience, entries] of Object.entries(COMMANDS)) {
    blocks.push(heading(2, audience));
    for (const [name, { summary, load }] of Object.entries(entries)) {
      const command = new Command('vklab').command(name).description(summary);
      (await load()).define(command);
      blocks.push(...commandBlocks(command, isNew));
    }
  }
  return writeMarkdown(blocks);
}

function commandBlocks(command: Command, isNew: (text: string) => unknown) {
  const visible = command.options.filter(({ hidden }) => !hidden);
  const takesSuiteFlags = visible.some(({ long }) => long === '--ops');
  const own = visible.filter(({ flags }) => !(takesSuiteFlags && SUITE_FLAGS.has(flags)));
  const fresh = own.filter((it) => isNew(it.flags + help.optionDescription(it)));
  const others = [
    ...own.filter((it) => !fresh.includes(it)).map(({ long }) => literal(long)),
    ...(takesSuiteFlags ? [link('the options of suites', 'options.md')] : []),
  ];
  const subcommands = help
    .visibleCommands(command.helpCommand(false))
    .flatMap((it) => [
      [literal(usageOf(it)), it.description()],
      ...rowsOf(it, it.options, `${it.name()} `),
    ]);
  const notes = notesOf(command);
  return [
    heading(3, `vklab ${command.name()}`),
    paragraph(literal(`vklab ${usageOf(command)}`), `: ${command.description()}.`),
    ...tableIfAny(['Takes', 'Meaning'], [...rowsOf(command, fresh), ...subcommands]),
    ...(others.length > 0
      ? [paragraph(...others.flatMap((it, n) => [n === 0 ? 'Shared flags: ' : ', ', it]), '.')]
      : []),
    ...(notes ? [code([notes])] : []),
  ];
}

function usageOf(command: Command) {
  return `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim();
}

function rowsOf({ registeredArguments }: Command, options, prefix = '') {
  return [
    ...registeredArguments.map((it) => [literal(`<${it.name()}>`), help.argumentDescription(it)]),
    ...options.map((it) => [literal(prefix + it.flags), help.optionDescription(it)]),
  ];
}

/** What `--help` says between the options and the examples. */
function notesOf(command: Command) {
  let notes = '';
  command.emit('afterHelp', { command, error: false, write: (text) => (notes += text) });
  return notes.replace(/^Examples:.*/ms, '').trim();
}
