import { type Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../../core/errors.ts';
import { interruption } from '../interruption.ts';
import { readLabUrl } from '../lab-address.ts';
import { readSettings, serviceFiles } from '../service/files.ts';
import { installService, uninstallService } from '../service/install.ts';
import { runService } from '../service/launch.ts';
import { SCOPES, type ServiceScope } from '../service/systems/service-unit.ts';
import { chooseScope, unitOf } from '../service/units.ts';
import { thisMachine } from '../setup/this-machine.ts';

interface ServiceOptions {
  service: string;
  scope?: ServiceScope;
  url?: string;
}

const EXAMPLES = `
The service runs as the user who installs it, under systemd, launchd, FreeBSD's rc.d or Windows'
Task Scheduler. Installing again updates it, and keeps its options unless new ones are given.

Examples:
  VKLAB_JOIN_TOKEN=... vklab service install --url https://lab.example.org
  vklab service install --name rack-3 --refuse-untrusted
  vklab service print --scope system
  vklab service uninstall`;

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  command
    .command('install')
    .description('Enrol the agent, and keep it running')
    .argument('[agent options...]', 'those of "vklab agent"')
    .option('--url <url>', "the lab's address (default: VKLAB_URL)")
    .addOption(scopeOption())
    .addOption(nameOption())
    .allowUnknownOption()
    .action(install);
  command
    .command('print')
    .description('Print the unit that would be installed, and change nothing')
    .addOption(scopeOption())
    .addOption(nameOption())
    .action(print);
  command
    .command('uninstall')
    .description('Stop the service and remove it')
    .addOption(nameOption())
    .action(({ service }: ServiceOptions) => {
      return uninstallService(serviceFiles(service, process.env), thisMachine());
    });
  command.command('run', { hidden: true }).argument('<settings>').action(run);
}

function scopeOption(): Option {
  const meaning = "from the user's sign-in, or from the boot (default: system for root, else user)";
  return new Option('--scope <scope>', meaning).choices(SCOPES);
}

function nameOption(): Option {
  return new Option('--service <name>', "the service's name, for a machine with several")
    .default('vklab-agent')
    .argParser((name) => {
      if (/^[a-z][a-z0-9-]{0,39}$/.test(name)) return name;
      throw new InvalidArgumentError('It must be a letter and up to 39 more of a-z, 0-9 and -.');
    });
}

async function install(args: string[], { service, scope, url }: ServiceOptions): Promise<void> {
  const machine = thisMachine();
  const lab = readLabUrl(url, '--url') ?? readLabUrl(machine.env.VKLAB_URL, 'VKLAB_URL');
  const files = serviceFiles(service, machine.env);
  await installService(files, { url: lab, scope, args }, machine, interruption());
}

function print({ service, scope }: ServiceOptions): void {
  const machine = thisMachine();
  const files = serviceFiles(service, machine.env);
  process.stdout.write(unitOf(files, chooseScope(scope, machine), machine).text);
}

async function run(file: string): Promise<void> {
  const settings = await readSettings(file);
  if (!settings) throw new InputError(`There is no ${file}. Install the service again.`);
  process.exitCode = await runService(settings, interruption());
}
