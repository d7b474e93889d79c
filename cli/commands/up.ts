import type { Command } from 'commander';
import { lockFolder } from '../folder-lock.ts';
import { interruption } from '../interruption.ts';
import { withEmbeddedLab } from '../lab/embedded.ts';
import { addListenOptions, type ListenFlags, labSettings } from '../options/listen.ts';

const EXAMPLES = `
Examples:
  vklab up                     then, in a ggml checkout: vklab run
  vklab up --port 0            take any free port
  vklab up --host 0.0.0.0      let agents on other machines join`;

export function define(command: Command): void {
  addListenOptions(command);
  command.option('--enrol', "let this machine's agent in again after it was revoked");
  command.addHelpText('after', EXAMPLES).action(up);
}

async function up({ enrol, ...flags }: ListenFlags & { enrol?: true }): Promise<void> {
  const options = { ...labSettings(flags, process.env), enrol };
  const signal = interruption();
  await lockFolder(options.dataFolder, 'lab');
  await withEmbeddedLab(options, signal, (lab) => lab.stayUp());
}
