#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { InputError, LabError } from '../core/errors.ts';
import { COMMANDS } from './commands.ts';
import { EXIT_CODES } from './exit-codes.ts';
import { version } from './installation.ts';

async function main(args: string[]): Promise<void> {
  const program = new Command('vklab')
    .description('A CI device lab for the Vulkan backend of ggml and llama.cpp.')
    .version(version())
    .enablePositionalOptions()
    .exitOverride();
  const called = args[0] === 'help' ? args[1] : args[0];
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (name === called) (await load()).define(command);
  }
  await program.parseAsync(args, { from: 'user' });
}

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_CODES.badInput;
  if (error instanceof InputError || error instanceof LabError) {
    console.error(`vklab: ${error.message}`);
    return error instanceof InputError ? EXIT_CODES.badInput : EXIT_CODES.unjudged;
  }
  // A fault of vklab's own keeps its stack, and must not look like a regression.
  console.error(error);
  return EXIT_CODES.unjudged;
}

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

main(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = explain(error);
});
