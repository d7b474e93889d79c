import { quote } from 'shlex';
import { tokenFile } from '../../orchestrator/local-lab.ts';
import type { ServingOptions } from './run-orchestrator.ts';

type Lab = Pick<ServingOptions, 'dataFolder' | 'host' | 'adminToken' | 'joinToken'>;

/**
 * How to use a lab that has just come up. It says where the tokens are, never what they are. A
 * server's output goes to a log that others read, so it is given no `signInLink`.
 */
export function startupMessage(url: string, lab: Lab, signInLink?: string): string {
  const admin = tokenFile(lab.dataFolder, 'admin');
  const join = tokenFile(lab.dataFolder, 'join');
  const joining = lab.joinToken ? '' : `VKLAB_JOIN_TOKEN=$(cat ${quote(join)}) `;
  const loopback = /^(127\.|::1$|localhost$)/i.test(lab.host);
  return [
    `The lab is up at ${url}${loopback ? ', for this machine only (see --host)' : ''}`,
    `  Dashboard     ${signInLink ?? `${url}, and "vklab dashboard" prints a link that signs in`}`,
    `  API           ${url}/api/openapi.json`,
    `  Admin token   ${lab.adminToken ? 'as in VKLAB_TOKEN' : admin}`,
    `  Join token    ${lab.joinToken ? 'as in VKLAB_JOIN_TOKEN' : join}`,
    '  Submit a run  vklab run, in a ggml or llama.cpp checkout',
    `  Add an agent  ${joining}vklab agent --url ${url}`,
    '  Add a machine vklab invite NAME, which prints a command to paste there',
  ].join('\n');
}
