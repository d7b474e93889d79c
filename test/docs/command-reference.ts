import { Command, Help } from 'commander';
import { COMMANDS } from '../../cli/command-list.ts';
import { addSuiteOptions } from '../../cli/options/suite.ts';
import { groupBy } from '../../core/group-by.ts';
import { PLACES } from '../../core/options/option.ts';
import { heading, link, literal, paragraph, table } from '../../core/reports/document.ts';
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
  const commands = await loadCommands();
  const uses = commands.flatMap(({ command }) =>
    flagsOf(command).map((flag) => ({ command, flag })),
  );
  const shared = [...groupBy(uses, ({ flag }) => identityOf(flag))].filter(
    ([, those]) => those.length > 1,
  );
  const sharedFlags = new Set(shared.map(([identity]) => identity));
  const rowsOf = ({ command }) => [
    [literal(usageOf(command)), command.description()],
    ...flagsOf(command)
      .filter((flag) => !sharedFlags.has(identityOf(flag)))
      .map(cellsOf),
  ];

  return writeMarkdown([
    heading(1, 'Commands'),
    paragraph(
      'This page is generated. Each command is followed by the flags that only it takes. See also the ',
      link('shared flags', '#shared-flags'),
      ' and the ',
      link('options of suites', 'options.md'),
      '. `vklab COMMAND --help` adds notes, exit codes and examples.',
    ),
    ...[...groupBy(commands, ({ audience }) => audience)].flatMap(([audience, those]) => [
      heading(2, audience),
      table([['Command or flag', 'Meaning'], ...those.flatMap(rowsOf)]),
    ]),
    heading(2, 'Shared flags'),
    table([
      ['Flag', 'Meaning', 'Commands'],
      ...shared.map(([, those]) => [
        ...cellsOf(those[0].flag),
        those.map(({ command }) => nameOf(command)).join(', '),
      ]),
    ]),
  ]);
}

/** A command that has subcommands is represented by those. */
async function loadCommands() {
  const loaded = [];
  for (const [audience, entries] of Object.entries(COMMANDS)) {
    for (const [name, { summary, load }] of Object.entries(entries)) {
      const parent = new Command('vklab').command(name).description(summary);
      (await load()).define(parent);
      const subcommands = help.visibleCommands(parent.helpCommand(false));
      for (const command of subcommands.length > 0 ? subcommands : [parent]) {
        loaded.push({ audience, command });
      }
    }
  }
  return loaded;
}

function flagsOf(command: Command) {
  const visible = command.options.filter(({ hidden }) => !hidden);
  const takesSuiteFlags = visible.some(({ long }) => long === '--ops');
  return visible.filter(({ flags }) => !(takesSuiteFlags && SUITE_FLAGS.has(flags)));
}

/** Commands word `--json` differently, and mean the same by it. */
function meaningOf(flag) {
  return flag.long === '--json' ? 'print JSON' : help.optionDescription(flag);
}

function identityOf(flag) {
  return `${flag.flags} ${meaningOf(flag)}`;
}

function cellsOf(flag) {
  return [literal(flag.flags), meaningOf(flag)];
}

function nameOf(command: Command) {
  return command.parent.parent ? `${command.parent.name()} ${command.name()}` : command.name();
}

function usageOf(command: Command) {
  return `vklab ${nameOf(command)} ${command.usage().replace('[options]', '').trim()}`.trim();
}
