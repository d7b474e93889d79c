import * as z from 'zod';
import { readYaml } from '../yaml/read.ts';
import {
  bytes,
  commandArguments,
  count,
  flag,
  list,
  seconds,
  section,
  text,
  timeZone,
} from '../yaml/values.ts';
import { repositoriesSchema } from './repositories.ts';
import { parseHours, type WorkingPeriod } from './working-hours.ts';

/** A program and its arguments. */
export type HookCommand = string[];

/** What a host's owner allows. It overrides whatever the lab asks for. */
export interface OwnerSettings {
  /** With none, every repository is served. */
  repositories: string[];
  /** With none, all hours. */
  hours: WorkingPeriod[];
  /** Without it, the agent's own. */
  timeZone?: string;
  idleOnly: boolean;
  /** How long after the owner's last use the host counts as idle. */
  idleSeconds: number;
  /** How many may run at once. */
  tasks?: number;
  cores?: number;
  memoryBytes?: number;
  /** The most that the agent keeps for later tasks, and the least that it leaves free. */
  disk: { keepBytes?: number; freeBytes: number };
  downloads: { models: boolean; bundles: boolean };
  /** Each is off unless the owner turns it on. */
  allow: { reboots: boolean; idleBuilds: boolean; idleWarmUps: boolean; displayHangs: boolean };
  hooks: {
    busy?: HookCommand;
    reset?: HookCommand;
    reboot?: HookCommand;
    powerCycle?: HookCommand;
  };
}

/** A cold build of ggml writes about 400 MB. */
const FREE_BYTES = 2 ** 30;

const hours = text.transform((line, context) => {
  const periods = parseHours(line);
  if (periods) return periods;
  context.addIssue(
    `can't be \`${line}\`; expected days, times or both, as \`mon-fri 22:00-07:00\``,
  );
  return z.NEVER;
});

/** Left empty, such a key would allow everything, which is not what its writer meant. */
function some<Item>(items: z.ZodType<Item[]>): z.ZodType<Item[] | undefined> {
  return items.refine(({ length }) => length > 0, 'needs a value').optional();
}

const QUOTED = /'[^']*'|"(?:\\.|[^"\\])*"/g;
const SHELL_SIGN = /[|&;<>`$\\]|(?<!\S)~/;

/** `who | grep ana` would hand `who` three arguments, and so always say that nobody is there. */
function refuseShellSigns(line: unknown, context: z.RefinementCtx): unknown {
  const [sign] = (typeof line === 'string' && SHELL_SIGN.exec(line.replace(QUOTED, '_'))) || [];
  if (!sign) return line;
  const cure = "put that word in single quotes, or write `sh -c '...'`";
  context.addIssue(`has \`${sign}\`, but no shell reads a hook; ${cure}`);
  return z.NEVER;
}

const hook = some(z.preprocess(refuseShellSigns, commandArguments));

const settingsSchema = section({
  repositories: some(list(text).pipe(repositoriesSchema)),
  hours: some(list(hours)),
  timezone: timeZone.optional(),
  'idle-only': flag.default(false),
  'idle-after': seconds.default(300),
  tasks: count.optional(),
  cores: count.optional(),
  memory: bytes.optional(),
  disk: section({ keep: bytes.optional(), free: bytes.default(FREE_BYTES) }),
  downloads: section({ models: flag.default(true), bundles: flag.default(true) }),
  allow: section({
    reboots: flag.default(false),
    'idle-builds': flag.default(false),
    'idle-warm-ups': flag.default(false),
    'display-hangs': flag.default(false),
  }),
  hooks: section({ busy: hook, reset: hook, reboot: hook, 'power-cycle': hook }),
}).transform(
  ({ disk, allow, hooks, ...keys }): OwnerSettings => ({
    repositories: keys.repositories ?? [],
    hours: keys.hours?.flat() ?? [],
    timeZone: keys.timezone,
    idleOnly: keys['idle-only'],
    idleSeconds: keys['idle-after'],
    tasks: keys.tasks,
    cores: keys.cores,
    memoryBytes: keys.memory,
    disk: { keepBytes: disk.keep, freeBytes: disk.free },
    downloads: keys.downloads,
    allow: {
      reboots: allow.reboots,
      // A warm-up needs the build.
      idleBuilds: allow['idle-builds'] || allow['idle-warm-ups'],
      idleWarmUps: allow['idle-warm-ups'],
      displayHangs: allow['display-hangs'],
    },
    hooks: {
      busy: hooks.busy,
      reset: hooks.reset,
      reboot: hooks.reboot,
      powerCycle: hooks['power-cycle'],
    },
  }),
);

/** An empty text gives the defaults. */
export function parseOwnerSettings(fileName: string, yaml: string): OwnerSettings {
  return readYaml(fileName, yaml, settingsSchema);
}
