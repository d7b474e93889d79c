import { join, quote } from 'shlex';
import { DESCRIPTION, type Service, type ServiceStep, type ServiceUnit } from './service-unit.ts';

function rcScript(name: string, { account, command }: Service): string {
  const pidFile = `/var/run/${name}.pid`;
  // daemon(8) starts the agent again when it ends, and passes SIGTERM on to it.
  const daemonArgs = ['-f', '-R', '30', '-P', pidFile, '-u', account.name, ...command];
  return [
    '#!/bin/sh',
    '',
    `# PROVIDE: ${name}`,
    '# REQUIRE: LOGIN',
    '# KEYWORD: shutdown',
    '',
    '. /etc/rc.subr',
    '',
    `name=${name}`,
    `desc=${quote(DESCRIPTION)}`,
    `rcvar=${name}_enable`,
    `pidfile=${pidFile}`,
    'command=/usr/sbin/daemon',
    // rc.subr evaluates this once more.
    `command_args=${quote(join(daemonArgs))}`,
    '',
    'load_rc_config "$name"',
    'run_rc_command "$1"',
    '',
  ].join('\n');
}

/** FreeBSD has only the `system` scope. */
export function rcUnit(service: Service): ServiceUnit {
  // It becomes part of a shell variable's name.
  const name = service.name.replaceAll('-', '_');
  const path = `/usr/local/etc/rc.d/${name}`;
  const control = (verb: string): ServiceStep => ({ command: ['/usr/sbin/service', name, verb] });
  return {
    text: rcScript(name, service),
    install: [
      { command: ['mkdir', '-p', '/usr/local/etc/rc.d'] },
      { command: ['install', '-m', '555', service.stagedUnit, path] },
      control('enable'),
      control('start'),
    ],
    start: [control('start')],
    stop: [control('stop')],
    remove: [control('delete'), { command: ['rm', '-f', path] }],
  };
}
