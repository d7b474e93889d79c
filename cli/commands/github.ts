import type { Command } from 'commander';
import { requireLab } from '../client/environment.ts';

const EXAMPLES = `
Works on the lab at VKLAB_URL, with an admin token in VKLAB_TOKEN, or else on the lab that serves
from this machine's data folder. For webhooks, start that lab with VKLAB_PUBLIC_URL first.

Examples:
  vklab github setup                  an App of your own account
  vklab github setup --org ggml-org   an App of an organisation`;

interface Flags {
  org?: string;
  replace?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  command
    .command('setup')
    .description("Print a link that makes the lab's GitHub App")
    .option('--org <name>', 'the organisation that owns the repositories')
    .option('--replace', 'make a new App although the lab has one')
    .option('--json', 'print JSON')
    .action(setup);
}

async function setup({ org, replace = false, json }: Flags): Promise<void> {
  const lab = await requireLab(process.env);
  const { path, publicUrl, expiresAt } = await lab.githubSetupLink({ organisation: org, replace });
  const url = (publicUrl ?? lab.url) + path;
  if (!publicUrl) console.error('The lab has no VKLAB_PUBLIC_URL, so it will poll GitHub.');
  console.error('Open this link in a browser within an hour. It makes one App.');
  console.log(json ? JSON.stringify({ url, expiresAt }, null, 2) : url);
}
