import { Command, CommanderError } from 'commander';
import { diskFullLineOf, InputError, LabError, messageOf } from '../core/errors.ts';
import { EXIT_CODES } from './exit-codes.ts';
import { version } from './installation.ts';
import { handleWriteFailures } from './output/write-failures.ts';

interface CommandEntry {
  summary: string;
  /** Only the command that is called gets loaded. */
  load: () => Promise<{ define: (command: Command) => void }>;
}

/** By their heading in `--help`, then by name. */
export type CommandGroups = Record<string, Record<string, CommandEntry>>;

interface Program {
  name: string;
  description: string;
  commands: CommandGroups;
}

async function main(about: Program, args: string[]): Promise<void> {
  const program = new Command(about.name)
    .description(about.description)
    .version(version())
    .enablePositionalOptions()
    .commandsGroup('Help:')
    .exitOverride();
  const called = args[0] === 'help' ? args[1] : args[0];
  for (const [heading, commands] of Object.entries(about.commands)) {
    for (const [name, { summary, load }] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(`${heading}:`);
      if (name === called) (await load()).define(command);
    }
  }
  program.helpCommand('help [command]', "Show a command's options and examples");
  program.hook('preAction', async () => {
    const { removeAbandonedFolders } = await import('./machine/folders.ts');
    await removeAbandonedFolders(process.env);
  });
  await program.parseAsync(args, { from: 'user' });
}

/** Says what went wrong, and gives the exit code. That is never 1, which means a regression. */
function explain(error: unknown): number {
  if (error instanceof CommanderError) return EXIT_CODES.badInput;
  const message = messageOf(error);
  const diskFull = diskFullLineOf(error);
  if (error instanceof InputError || error instanceof LabError) console.error(`vklab: ${message}`);
  else if (diskFull || isSystemError(error)) console.error(`vklab: ${diskFull ?? message}`);
  // A fault of vklab's own keeps its stack.
  else console.error(error);
  return error instanceof InputError && !diskFull ? EXIT_CODES.badInput : EXIT_CODES.unjudged;
}

/** Such as a read-only disk, or too many open files. Its message names the call and the path. */
function isSystemError(error: unknown): boolean {
  return error instanceof Error && 'syscall' in error;
}

export function runCommandLine(program: Program): void {
  handleWriteFailures();
  // A rejection that nothing handles comes here too. Child processes end with this one.
  process.on('uncaughtException', (error) => process.exit(explain(error)));

  main(program, process.argv.slice(2)).catch((error: unknown) => {
    const isHelp = error instanceof CommanderError && error.exitCode === 0;
    if (!isHelp) process.exitCode = explain(error);
  });
}
