import type { Command } from 'commander';
import { lockFolder } from '../folder-lock.ts';
import { dataFolder } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { startupMessage } from '../lab/directions.ts';
import { untilAborted, withOrchestrator } from '../lab/run-orchestrator.ts';
import { addListenOptions, type ListenFlags, settingsWith } from '../options/listen.ts';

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
  const settings = settingsWith(flags, process.env);
  const options = { ...settings, dataFolder: dataFolder(process.env), logTo: process.stdout };
  const signal = interruption();
  await lockFolder(options.dataFolder, 'lab');
  await withOrchestrator(options, async ({ url, failure }) => {
    console.error(startupMessage(url, options));
    await untilAborted(AbortSignal.any([signal, failure]));
    failure.throwIfAborted();
  });
}
