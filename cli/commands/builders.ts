import type { Command } from 'commander';
import { InputError } from '../../core/errors.ts';
import type { SharedBuild } from '../../core/protocol/build.ts';
import type { Agent } from '../../core/protocol/fleet.ts';
import { printable } from '../../core/reports/document.ts';
import { listed } from '../../core/text-format.ts';
import { requireLab } from '../client/environment.ts';
import type { LabClient } from '../client/lab-client.ts';
import { tableOf } from '../output/table.ts';

const EXAMPLES = `
What an approved builder compiles runs on the other agents, so approve only machines that you trust.
Works on the lab at VKLAB_URL, with an admin token in VKLAB_TOKEN, or else on the lab that serves
from this machine's data folder.

Examples:
  vklab builders                     which agents can build, and which are approved
  vklab builders approve rack-1
  vklab builders builds              what they have built
  vklab builders dismiss rack-1      its bundles stop serving`;

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  command
    .command('list', { isDefault: true })
    .description('List the agents, and what each can build for')
    .option('--json', 'print JSON')
    .action(list);
  command
    .command('approve')
    .description('Let an agent build for the others')
    .argument('<agent>', 'its name or id')
    .action(approve);
  command
    .command('dismiss')
    .description('Take an approval back, and drop all that the agent has built')
    .argument('<agent>', 'its name or id')
    .action(dismiss);
  command
    .command('builds')
    .description('List the latest shared builds')
    .option('--json', 'print JSON')
    .action(listBuilds);
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const lab = await requireLab(process.env);
  const fleet = await lab.call('GET /api/agents');
  const agents = fleet.agents.map(({ id, name, connected, buildsFor, builder }) => {
    return { id, name, connected, buildsFor, builder };
  });
  const rows = agents.map(({ name, connected, buildsFor, builder }) => [
    name,
    connected ? 'yes' : 'no',
    buildsFor.join(', ') || 'nothing',
    builder ? `by ${builder.by} on ${builder.at.slice(0, 10)}` : 'no',
  ]);
  const head = ['Agent', 'Connected', 'Can build for', 'Approved'];
  console.log(json ? JSON.stringify({ agents }, null, 2) : tableOf(head, rows));
}

async function approve(wanted: string): Promise<void> {
  const lab = await requireLab(process.env);
  const { id, name, buildsFor } = await findAgent(lab, wanted);
  await lab.call('PUT /api/agents/:id/builder', { id });
  console.log(`${printable(name)} now builds for the lab's ${listed(buildsFor)} hosts.`);
}

async function dismiss(wanted: string): Promise<void> {
  const lab = await requireLab(process.env);
  const { id, name, builder } = await findAgent(lab, wanted);
  if (!builder) throw new InputError(`Agent "${wanted}" is no builder. See "vklab builders".`);
  await lab.call('DELETE /api/agents/:id/builder', { id });
  console.log(`${printable(name)} is no builder any more, and its bundles no longer serve.`);
}

async function findAgent(lab: LabClient, wanted: string): Promise<Agent> {
  const { agents } = await lab.call('GET /api/agents');
  const found = agents.filter(({ id, name }) => id === wanted || name === wanted);
  const [agent] = found;
  if (!agent) throw new InputError(`No agent is called "${wanted}". See "vklab builders".`);
  if (found.length === 1) return agent;
  const ids = found.map(({ id }) => id).join(', ');
  throw new InputError(`Several agents are called "${wanted}". Give one id: ${ids}.`);
}

async function listBuilds({ json }: { json?: boolean }): Promise<void> {
  const lab = await requireLab(process.env);
  const { builds } = await lab.call('GET /api/builds');
  const rows = builds.map((build) => [
    build.repository,
    build.tree.slice(0, 10),
    `${build.platform} (${build.cpu})`,
    build.trust,
    build.builder,
    outcomeOf(build),
  ]);
  const head = ['Repository', 'Tree', 'For', 'Trust', 'Builder', 'Outcome'];
  console.log(json ? JSON.stringify({ builds }, null, 2) : tableOf(head, rows));
}

function outcomeOf({ state, archive, reason }: SharedBuild): string {
  if (state === 'dropped') return `dropped: ${reason}`;
  if (state === 'failed') return 'does not compile';
  return archive ? `${(archive.bytes / 1e6).toFixed(1)} MB` : state;
}
