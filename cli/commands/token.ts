import { type Command, Option } from 'commander';
import { InputError } from '../../core/errors.ts';
import {
  isListed,
  type Token,
  type TokenRequest,
  tokenRequestSchema,
} from '../../core/protocol/token.ts';
import { requireLab } from '../client/environment.ts';
import type { LabClient } from '../client/lab-client.ts';
import { addJoinLimitOptions, type JoinLimitFlags, joinLimitsOf } from '../options/join-limits.ts';
import { tableOf } from '../output/table.ts';
import { describeLimits, describeRemainingAccess, isActive } from '../output/tokens.ts';

const EXAMPLES = `
Works on the lab at VKLAB_URL, with an admin token in VKLAB_TOKEN, or else on the lab that serves
from this machine's data folder.

Examples:
  vklab token create ci                   a token that submits, cancels and reads runs
  vklab token create rack-2 --kind join   a token that enrols one agent within a day
  vklab token create rack --kind join --uses 8 --hours unlimited
  vklab token create mon --kind metrics   a token for Prometheus
  vklab token list
  vklab token revoke ci                   by name or id; an agent's name revokes that agent`;

export function define(command: Command): void {
  const kind = new Option('--kind <kind>', 'what the token may do')
    .choices(tokenRequestSchema.shape.kind.options)
    .default('submit');
  command.addHelpText('after', EXAMPLES);
  addJoinLimitOptions(command.command('create'))
    .description('Make a token and print it, this once')
    .argument('<name>', 'who or what it is for')
    .addOption(kind)
    .option('--json', 'print the token with its id as JSON')
    .action(create);
  command
    .command('list')
    .description('List the tokens and invites, those of agents included')
    .option('--json', 'print JSON')
    .action(list);
  command
    .command('revoke')
    .description('Stop a token, or an agent, from working')
    .argument('<name>', 'its name or id')
    .action(revoke);
}

async function create(
  name: string,
  { kind, json, ...limits }: JoinLimitFlags & { kind: TokenRequest['kind']; json?: boolean },
): Promise<void> {
  const lab = await requireLab(process.env);
  const created = await lab.callWithRetries('POST /api/tokens', {
    body: { name, kind, ...joinLimitsOf(limits) },
  });
  if (kind === 'join') console.error(`It enrols ${describeLimits(created)}.`);
  console.log(json ? JSON.stringify(created, null, 2) : created.token);
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const lab = await requireLab(process.env);
  const tokens = (await allTokens(lab)).filter(isListed);
  const head = ['Name', 'Kind', 'Created', 'Id', 'Enrols'];
  const rows = tokens.map((token) => [
    token.name.replace(/\p{Cc}/gu, ' '),
    token.kind,
    token.createdAt.slice(0, 10),
    token.id,
    describeLimits(token),
  ]);
  console.log(json ? JSON.stringify({ tokens }, null, 2) : tableOf(head, rows));
}

async function revoke(wanted: string): Promise<void> {
  const lab = await requireLab(process.env);
  const token = findToken(await allTokens(lab), wanted);
  await lab.call('DELETE /api/tokens/:id', { id: token.id });
  const remaining = describeRemainingAccess(token, await allTokens(lab));
  console.log([`Revoked ${wanted}.`, ...remaining].join('\n'));
}

/** An invite that is used up is found too, since its agent is what the person is after. */
function findToken(tokens: Token[], wanted: string): Token {
  const named = tokens.filter(
    ({ id, name, agentId, state }) => state !== 'revoked' && [id, name, agentId].includes(wanted),
  );
  const active = named.filter(isActive);
  const fitting = active.length > 0 ? active : named;
  const [token, other] = fitting;
  if (!token)
    throw new InputError(`No token or agent is called "${wanted}". See "vklab token list".`);
  if (!other) return token;
  const ids = fitting.map(({ id }) => id).join(', ');
  throw new InputError(`Several tokens are called "${wanted}". Give one id: ${ids}.`);
}

/** Those that no longer work too. */
async function allTokens(lab: LabClient): Promise<Token[]> {
  const { tokens } = await lab.call('GET /api/tokens', { query: { all: true } });
  return tokens;
}
