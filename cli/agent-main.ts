import { AGENT_FILE } from '../core/join-command.ts';
import { AGENT_COMMANDS } from './agent-command-list.ts';
import { runCommandLine } from './command-line.ts';

runCommandLine({
  name: `node ${AGENT_FILE}`,
  description: "vklab's agent, in one file. Where a message says `vklab`, run this file.",
  commands: AGENT_COMMANDS,
});
