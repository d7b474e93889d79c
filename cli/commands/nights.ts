import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { renderNights } from '../../core/reports/nightly-list.ts';
import { requireLab } from '../client/environment.ts';
import { repositoryName } from '../source/repository-names.ts';

const EXAMPLES = `
Works on the lab at VKLAB_URL, with a token in VKLAB_TOKEN, or else on the lab that serves from this
machine's data folder. A repository that the lab's GitHub App is installed on is followed already.
"vklab run --nightly" starts a night now.

Examples:
  vklab nights follow https://github.com/ggml-org/llama.cpp
  vklab nights follow /srv/git/ggml.git --branch release --name ggml-release
  vklab nights list ggml-org/llama.cpp
  vklab nights unfollow ggml-release`;

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  command
    .command('list')
    .description('Show the schedule and the latest nights, those that did not run included')
    .argument('<repository>', 'its name in the lab')
    .option('--json', 'print JSON')
    .action(list);
  command
    .command('follow')
    .description("Have the lab fetch a branch, and run nights as that branch's vklab.yml says")
    .argument('<url>', "a git URL, or a folder on the lab's machine")
    .option('--branch <name>', "the branch (default: the remote's default branch)")
    .option('--name <name>', 'what the lab calls the repository (default: from the URL)')
    .action(follow);
  command
    .command('unfollow')
    .description('Stop that, and keep the nights that have run')
    .argument('<repository>', 'its name in the lab')
    .action(unfollow);
}

async function list(repository: string, { json }: { json?: boolean }): Promise<void> {
  const lab = await requireLab(process.env);
  const nights = await lab.call('GET /api/repositories/:name/nights', { name: repository.trim() });
  console.log(json ? JSON.stringify(nights, null, 2) : renderNights(nights, 'terminal'));
}

async function follow(
  location: string,
  { branch, name }: { branch?: string; name?: string },
): Promise<void> {
  const lab = await requireLab(process.env);
  const url = existsSync(location) ? resolve(location) : location.trim();
  const repository = name?.trim() ?? repositoryName(url);
  const remote = await lab.call('PUT /api/repositories/:name/remote', {
    name: repository,
    body: { url, branch },
  });
  console.log(`The nights of ${repository} follow ${remote.branch} at ${remote.url}.`);
}

async function unfollow(repository: string): Promise<void> {
  const lab = await requireLab(process.env);
  await lab.call('DELETE /api/repositories/:name/remote', { name: repository.trim() });
  console.log(`The lab no longer fetches ${repository} from a remote of its own.`);
}
