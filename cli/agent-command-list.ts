import type { CommandGroups } from './command-line.ts';

/** All that the agent's one file can do. */
export const AGENT_COMMANDS: CommandGroups = {
  'For the owner of a machine with a GPU': {
    agent: {
      summary: "Offer this machine's GPUs to a lab",
      load: () => import('./commands/agent.ts'),
    },
    service: {
      summary: 'Keep the agent running as a service',
      load: () => import('./commands/service.ts'),
    },
    devices: {
      summary: "List this machine's GPUs, or a lab's",
      load: () => import('./commands/devices.ts'),
    },
    doctor: {
      summary: 'Say what this machine lacks',
      load: () => import('./commands/doctor.ts'),
    },
    setup: {
      summary: 'Install what this machine lacks',
      load: () => import('./commands/setup.ts'),
    },
  },
};
