import { randomBytes } from 'node:crypto';
import { join, posix } from 'node:path';
import { execa } from 'execa';
import type { Host } from '../../core/devices/device.ts';
import { InputError } from '../../core/errors.ts';
import { systemTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { shellVariables } from '../platforms/host-variables.ts';
import { describeRemoteHost, readRemoteVariables } from './remote/host-info.ts';
import {
  type RemoteHost,
  type RemoteOptions,
  reachableCheck,
  rebootHost,
  remoteDiskCheck,
} from './remote/remote-host.ts';
import { RemoteShell } from './remote/shell.ts';
import { type ConnectionProblem, TIMEOUT_SECONDS } from './remote/shell-client.ts';
import { remoteTransport } from './remote/transport.ts';

export interface SshAddress {
  user?: string;
  host: string;
  port?: number;
}

/** No part may begin with a dash, which ssh would take for an option. */
const ADDRESS = /^(?:(\w[\w.@-]*)@)?(?:(\w[\w.-]*)|\[([\da-f:][\w:.%]*)\])(?::(\d+))?$/i;
const MAX_PORT = 65_535;

/** Reads `[USER@]HOST[:PORT]`. HOST may be a name from ssh's config, or `[IPv6]`. */
export function parseSshAddress(text: string): SshAddress {
  const [, user, name, ipv6, digits] = ADDRESS.exec(text.trim().replace(/^ssh:\/\//i, '')) ?? [];
  const host = name ?? ipv6;
  const port = digits ? Number(digits) : undefined;
  if (host && (port === undefined || (port >= 1 && port <= MAX_PORT))) return { user, host, port };
  throw new InputError(`\`${text}\` is no ssh address. Write [USER@]HOST[:PORT].`);
}

const PROBLEMS: ConnectionProblem[] = [
  {
    pattern: /HOST IDENTIFICATION HAS CHANGED/,
    reason: 'its ssh host key has changed',
    remedy: 'If you know why, remove the old key with `ssh-keygen -R`, and log in once with `ssh`.',
  },
  {
    pattern: /Host key verification failed/,
    reason: 'its ssh host key is unknown',
    remedy: "Log in once with `ssh` as the agent's user, and check the fingerprint that it shows.",
  },
  {
    pattern: /Permission denied|Too many authentication failures/,
    reason: "it does not accept the agent's ssh key",
    remedy: 'Add a key that needs no passphrase, as `ssh-copy-id` does.',
  },
  { pattern: /Could not resolve hostname/, reason: 'its name is not known' },
  { pattern: /Connection refused/, reason: 'it refuses ssh connections' },
  { pattern: /timed out|No route to host|is unreachable|is down/, reason: 'it does not answer' },
  { pattern: /Connection (closed|reset)|Broken pipe/, reason: 'it closes ssh connections' },
];

/** These come before the user's config, and so outrank it. */
const OPTIONS = {
  BatchMode: 'yes',
  StrictHostKeyChecking: 'yes',
  // Tested code must get no use of the agent's keys, ports or screen.
  ForwardAgent: 'no',
  ForwardX11: 'no',
  ClearAllForwardings: 'yes',
  RemoteCommand: 'none',
  RequestTTY: 'no',
  LogLevel: 'ERROR',
  ConnectTimeout: 15,
  ServerAliveInterval: 5,
  ServerAliveCountMax: 3,
};

/** Keeps one connection for all commands, which then start in milliseconds. Windows' ssh can't. */
function sharedConnection(): Record<string, string | number> {
  if (process.platform === 'win32') return {};
  const socket = join(systemTemporaryFolder(), `vklab-${randomBytes(8).toString('hex')}`);
  return { ControlMaster: 'auto', ControlPath: `"${socket}"`, ControlPersist: 60 };
}

const REBOOT = `PATH=$PATH:/sbin:/usr/sbin
shutdown -r now 2>/dev/null || sudo -n shutdown -r now`;

/** Reaches a host with the system's `ssh`. `config` is a file to read in place of the user's. */
export async function reachBySsh(
  { user, host: name, port, config }: SshAddress & { config?: string },
  { tenant, freeBytes, signal, timeoutSeconds = TIMEOUT_SECONDS, ...remote }: RemoteOptions,
): Promise<RemoteHost> {
  const options = Object.entries({ ...OPTIONS, ...sharedConnection() });
  const flags = Object.entries({ '-F': config, '-l': user, '-p': port });
  const args = [
    ...options.flatMap(([option, value]) => ['-o', `${option}=${value}`]),
    ...flags.flatMap(([flag, value]) => (value ? [flag, String(value)] : [])),
  ];
  const client = { file: 'ssh', env: shellVariables(remote.env), problems: PROBLEMS };
  const shell = new RemoteShell({ ...client, args: [...args, name, 'exec sh'], timeoutSeconds });

  const describe = (): Promise<Host> => describeRemoteHost(shell);
  const host = await describe();
  const env = await readRemoteVariables(shell);
  const root = posix.join(env.XDG_CACHE_HOME ?? `${env.HOME}/.cache`, 'vklab', tenant);
  return {
    host,
    transport: {
      ...remoteTransport({ shell, host, env, root, signal }),
      reboot: (stop) => rebootHost(host, describe, () => shell.bytes('reboot', REBOOT), stop),
    },
    pauseChecks: [
      reachableCheck(host, describe, remote.powerCycle),
      remoteDiskCheck(shell, root, freeBytes),
    ],
    async close() {
      await execa('ssh', [...args, '-O', 'exit', name], { env: client.env, reject: false });
    },
  };
}
