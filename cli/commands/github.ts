import type { Command } from 'commander';
import { type AppRepository, allowCommand } from '../../core/protocol/github.ts';
import { requireLab } from '../client/environment.ts';
import { tableOf } from '../output/table.ts';

const EXAMPLES = `
Works on the lab at VKLAB_URL, with an admin token in VKLAB_TOKEN, or else on the lab that serves
from this machine's data folder. For webhooks, start that lab with VKLAB_PUBLIC_URL first.

Examples:
  vklab github setup                  an App of your own account
  vklab github setup --org ggml-org   an App of an organisation
  vklab github allow ggml-org/ggml    serve a repository that the App is installed on
  vklab github list                   see which are served`;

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
  command
    .command('list')
    .description("List the App's repositories, and say which the lab serves")
    .option('--json', 'print JSON')
    .action(list);
  command
    .command('allow')
    .description("Serve repositories. Their writers can then run code on the lab's machines")
    .argument('<repositories...>', 'each as OWNER/NAME')
    .action(allow);
  command
    .command('deny')
    .description('Stop serving repositories, and keep their data')
    .argument('<repositories...>', 'each as OWNER/NAME')
    .action(deny);
}

async function list({ json }: Flags): Promise<void> {
  const lab = await requireLab(process.env);
  const { repositories } = await lab.call('GET /api/github/repositories');
  if (json) return console.log(JSON.stringify({ repositories }, null, 2));
  if (repositories.length === 0) return console.log('The App is installed on no repository.');
  const rows = repositories.map((repository) => [repository.name, describeServing(repository)]);
  console.log(tableOf(['Repository', 'Served'], rows));
}

function describeServing({ name, installed, served }: AppRepository): string {
  if (served) return 'yes';
  return installed
    ? `no. To serve it: ${allowCommand(name)}`
    : 'no. The App is not installed on it';
}

async function allow(names: string[]): Promise<void> {
  const lab = await requireLab(process.env);
  for (const name of names) {
    const served = await lab.call('PUT /api/github/repositories/:name', { name });
    console.log(`The lab serves ${served.name}.`);
  }
}

async function deny(names: string[]): Promise<void> {
  const lab = await requireLab(process.env);
  for (const name of names) {
    await lab.call('DELETE /api/github/repositories/:name', { name });
    console.log(`The lab no longer serves ${name}. Its data is kept.`);
  }
}

async function setup({ org, replace = false, json }: Flags): Promise<void> {
  const lab = await requireLab(process.env);
  const { path, publicUrl, expiresAt } = await lab.call('POST /api/github/setup', {
    body: { organisation: org, replace },
  });
  const url = (publicUrl ?? lab.url) + path;
  if (!publicUrl) console.error('The lab has no VKLAB_PUBLIC_URL, so it will poll GitHub.');
  console.error('Open this link in a browser within an hour. It makes one App.');
  console.error(`Once it is installed, name each repository: ${allowCommand('OWNER/NAME')}`);
  console.log(json ? JSON.stringify({ url, expiresAt }, null, 2) : url);
}
