import type { Command } from 'commander';
import { lockFolder } from '../folder-lock.ts';
import { interruption } from '../interruption.ts';
import { startupMessage, untilAborted, withOrchestrator } from '../lab/run-orchestrator.ts';
import { addListenOptions, type ListenFlags, labSettings } from '../options/listen.ts';

const EXAMPLES = `
The log goes to stdout, a line of JSON at a time. Without DATABASE_URL a private PostgreSQL runs in
the data folder, and without REDIS_URL the queues live in PostgreSQL.

Examples:
  vklab serve
  vklab serve --host 0.0.0.0 --port 8000     let agents on other machines join
  DATABASE_URL=postgresql://lab@db/lab REDIS_URL=redis://cache vklab serve`;

export function define(command: Command): void {
  addListenOptions(command);
  command.addHelpText('after', EXAMPLES).action(serve);
}

async function serve(flags: ListenFlags): Promise<void> {
  const options = { ...labSettings(flags, process.env), logTo: process.stdout };
  const signal = interruption();
  await lockFolder(options.dataFolder, 'lab');
  await withOrchestrator(options, async ({ url, failure }) => {
    console.error(startupMessage(url, options));
    await untilAborted(AbortSignal.any([signal, failure]));
    failure.throwIfAborted();
  });
}
