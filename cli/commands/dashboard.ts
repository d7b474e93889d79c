import type { Command } from 'commander';
import { LINK_HOURS } from '../../core/protocol/sign-in.ts';
import { requireLab } from '../client/environment.ts';

const EXAMPLES = `
Works on the lab at VKLAB_URL, with the token in VKLAB_TOKEN, or else on the lab that serves from
this machine's data folder. The browser gets that token's rights, and never the token.

Examples:
  vklab dashboard
  xdg-open "$(vklab dashboard)"`;

export function define(command: Command): void {
  command.option('--json', 'print JSON').addHelpText('after', EXAMPLES).action(printLink);
}

async function printLink({ json }: { json?: boolean }): Promise<void> {
  const link = await (await requireLab(process.env)).signInLink();
  console.error(`This link signs one browser in, within ${LINK_HOURS} hours.`);
  console.log(json ? JSON.stringify(link, null, 2) : link.url);
}
