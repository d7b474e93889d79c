import { type Command, Option } from 'commander';
import { InputError } from '../../core/errors.ts';
import {
  addressForOthers,
  JOINING_NEEDS,
  JOINING_SYSTEMS,
  type JoiningSystem,
  joinCommand,
} from '../../core/join-command.ts';
import { requireLab } from '../client/environment.ts';
import { readLabUrl } from '../lab-address.ts';
import { addJoinLimitOptions, type JoinLimitFlags, joinLimitsOf } from '../options/join-limits.ts';
import { describeLimits } from '../output/tokens.ts';

interface InviteOptions extends JoinLimitFlags {
  os?: JoiningSystem;
  url?: string;
  update?: true;
  json?: true;
}

const EXAMPLES = `
Makes a join token called NAME, which enrols one machine within a day. "vklab token revoke NAME"
ends it sooner. Works on the lab at VKLAB_URL, with an admin token in VKLAB_TOKEN, or else on the
lab that serves from this machine's data folder.

Examples:
  vklab invite ana                  a command for each system
  vklab invite ana --os windows --url https://lab.example.org
  vklab invite rack --uses 8 --hours 72
  vklab invite --update --os linux  for a machine that has joined before`;

const SYSTEMS = Object.keys(JOINING_SYSTEMS) as JoiningSystem[];

export function define(command: Command): void {
  addJoinLimitOptions(command)
    .argument('[name]', 'who or what is invited')
    .addOption(new Option('--os <system>', "only this system's command").choices(SYSTEMS))
    .option('--url <url>', "the lab's address as that machine sees it")
    .option('--update', "make no token: the command gives an agent the lab's version")
    .option('--json', 'print one JSON document')
    .addHelpText('after', EXAMPLES)
    .action(invite);
}

async function invite(name: string | undefined, options: InviteOptions): Promise<void> {
  if (Boolean(name) === Boolean(options.update)) {
    throw new InputError('Give either a name for the new join token, or --update.');
  }
  const given = readLabUrl(options.url, '--url');
  const lab = await requireLab(process.env);
  const url = given ?? addressForOthers(lab.url);
  const { sha256 } = await lab.call('GET /api/agent-file');
  const limits = joinLimitsOf(options);
  const created = name
    ? await lab.callWithRetries('POST /api/tokens', { body: { name, kind: 'join', ...limits } })
    : null;
  const token = created?.token;
  const commandFor = (system: JoiningSystem): string => joinCommand(system, { url, sha256, token });
  const systems = options.os ? [options.os] : SYSTEMS;

  if (options.json) {
    const commands = Object.fromEntries(systems.map((system) => [system, commandFor(system)]));
    return console.log(JSON.stringify({ commands }, null, 2));
  }
  console.error('Paste this on the machine, as the user who will run the agent.');
  console.error(JOINING_NEEDS);
  if (created) console.error(`It enrols ${describeLimits(created)}.`);
  if (!given && url !== lab.url) {
    console.error("Put this machine's name for LAB_HOST, and start the lab with --host 0.0.0.0.");
  }
  if (options.os) return console.log(commandFor(options.os));
  for (const system of systems)
    console.log(`\n# ${JOINING_SYSTEMS[system]}\n${commandFor(system)}`);
}
