import { AGENT_COMMANDS } from './agent-command-list.ts';
import type { CommandGroups } from './command-line.ts';

export const COMMANDS: CommandGroups = {
  'For a developer with a change to judge': {
    start: {
      summary: 'Set up this machine, start a lab and catch a planted bug in real ggml',
      load: () => import('./commands/start.ts'),
    },
    run: {
      summary: 'Judge a change in a lab, and print the report',
      load: () => import('./commands/run.ts'),
    },
    runs: {
      summary: "List a lab's runs",
      load: () => import('./commands/runs.ts'),
    },
    show: {
      summary: "Print a run's report again",
      load: () => import('./commands/show.ts'),
    },
    log: {
      summary: "Print what a run's builds and test programs said",
      load: () => import('./commands/log.ts'),
    },
    cancel: {
      summary: 'Stop a run, and keep what it has found',
      load: () => import('./commands/cancel.ts'),
    },
    rerun: {
      summary: 'Repeat a run, and print the report',
      load: () => import('./commands/rerun.ts'),
    },
    bisect: {
      summary: 'Find the commit to blame for a failure or a slowdown',
      load: () => import('./commands/bisect.ts'),
    },
    repro: {
      summary: 'Repeat a result on this machine',
      load: () => import('./commands/repro.ts'),
    },
    dashboard: {
      summary: "Print a link that signs you in to a lab's dashboard",
      load: () => import('./commands/dashboard.ts'),
    },
    config: {
      summary: 'Check a vklab.yml, or print its JSON Schema',
      load: () => import('./commands/config.ts'),
    },
  },
  'For a developer with a build or a log, and no lab': {
    ops: {
      summary: 'Run one test-backend-ops to the end, through crashes and hangs',
      load: () => import('./commands/ops.ts'),
    },
    fuzz: {
      summary: 'Look for bugs in one build with random graphs',
      load: () => import('./commands/fuzz.ts'),
    },
    compare: {
      summary: 'Judge two builds on one device',
      load: () => import('./commands/compare.ts'),
    },
    diagnose: {
      summary: 'Explain a log',
      load: () => import('./commands/diagnose.ts'),
    },
  },
  ...AGENT_COMMANDS,
  'For the operator of a lab': {
    up: {
      summary: 'Run a whole lab on this machine: an orchestrator and one agent',
      load: () => import('./commands/up.ts'),
    },
    serve: {
      summary: 'Run the orchestrator alone',
      load: () => import('./commands/serve.ts'),
    },
    invite: {
      summary: 'Print the command that adds a machine to a lab',
      load: () => import('./commands/invite.ts'),
    },
    token: {
      summary: "Create, list and revoke a lab's tokens",
      load: () => import('./commands/token.ts'),
    },
    github: {
      summary: 'Connect a lab to GitHub',
      load: () => import('./commands/github.ts'),
    },
    nights: {
      summary: "Choose the branch that a lab's nights follow, and list them",
      load: () => import('./commands/nights.ts'),
    },
    builders: {
      summary: 'Choose the agents that build for all the others',
      load: () => import('./commands/builders.ts'),
    },
    drain: {
      summary: 'Let a device finish its task, and give it no other',
      load: () => import('./commands/drain.ts'),
    },
    resume: {
      summary: 'Put a drained or quarantined device back to work',
      load: () => import('./commands/resume.ts'),
    },
    skips: {
      summary: 'List the cases that took a machine down, and lift their skips',
      load: () => import('./commands/skips.ts'),
    },
    backup: {
      summary: "Write a lab's database and files to one archive",
      load: () => import('./commands/backup.ts'),
    },
    restore: {
      summary: 'Make a lab from a backup',
      load: () => import('./commands/restore.ts'),
    },
  },
};
