import { posix } from 'node:path';
import { DESCRIPTION, type Service, type ServiceStep, type ServiceUnit } from './service-unit.ts';

/** `%` starts a specifier, and in an argument `$` starts a variable. */
function quoted(word: string, index: number): string {
  return JSON.stringify(word).replace(index === 0 ? /%/g : /[%$]/g, '$&$&');
}

function unitText({ scope, account, command }: Service): string {
  return [
    '[Unit]',
    `Description=${DESCRIPTION}`,
    '',
    '[Service]',
    ...(scope === 'system' ? [`User=${account.name}`] : []),
    `ExecStart=${command.map(quoted).join(' ')}`,
    'Restart=always',
    'RestartSec=30',
    '# The lab has refused the agent, or a setting is wrong.',
    'RestartPreventExitStatus=2',
    '# The agent ends its own task first, so that the lab takes no case for crashed.',
    'KillMode=mixed',
    '# A build that runs out of memory must not take the agent with it.',
    'OOMPolicy=continue',
    '# The agent gives each sandboxed program a cgroup of its own.',
    'Delegate=memory pids',
    '',
    '[Install]',
    `WantedBy=${scope === 'system' ? 'multi-user' : 'default'}.target`,
    '',
  ].join('\n');
}

export function systemdUnit(service: Service): ServiceUnit {
  const { name, scope, account, stagedUnit } = service;
  const folder =
    scope === 'system' ? '/etc/systemd/system' : `${account.home}/.config/systemd/user`;
  const path = posix.join(folder, `${name}.service`);
  const systemctl = (...args: string[]): ServiceStep => ({
    command: ['systemctl', `--${scope}`, ...args],
  });
  const linger: ServiceStep = {
    command: ['loginctl', 'enable-linger', account.name],
    ifItFails: `The agent will run only while ${account.name} is signed in.`,
  };
  return {
    text: unitText(service),
    install: [
      { command: ['install', '-D', '-m', '644', stagedUnit, path] },
      systemctl('daemon-reload'),
      systemctl('enable', '--now', name),
      ...(scope === 'user' ? [linger] : []),
    ],
    start: [systemctl('start', name)],
    stop: [systemctl('stop', name)],
    remove: [
      systemctl('disable', name),
      { command: ['rm', '-f', path] },
      systemctl('daemon-reload'),
    ],
    journal: `journalctl --${scope} --unit ${name}`,
  };
}
