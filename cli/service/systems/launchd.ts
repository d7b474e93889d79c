import { posix } from 'node:path';
import escapeXml from 'escape-html';
import type { Service, ServiceStep, ServiceUnit } from './service-unit.ts';

const string = (text: string): string => `<string>${escapeXml(text)}</string>`;

function propertyList({ name, scope, account, command }: Service): string {
  const entries = {
    Label: string(name),
    ...(scope === 'system' && { UserName: string(account.name) }),
    ProgramArguments: `<array>${command.map(string).join('')}</array>`,
    KeepAlive: '<true/>',
    ThrottleInterval: '<integer>30</integer>',
    // Any other type is throttled, which timings would show.
    ProcessType: string('Interactive'),
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<plist version="1.0"><dict>',
    ...Object.entries(entries).map(([key, value]) => `  <key>${key}</key>${value}`),
    '</dict></plist>',
    '',
  ].join('\n');
}

export function launchdUnit(service: Service): ServiceUnit {
  const { name, scope, account, stagedUnit } = service;
  const [domain, folder] =
    scope === 'system'
      ? ['system', '/Library/LaunchDaemons']
      : [`gui/${account.uid}`, posix.join(account.home, 'Library', 'LaunchAgents')];
  const path = posix.join(folder, `${name}.plist`);
  const start: ServiceStep[] = [{ command: ['launchctl', 'bootstrap', domain, path] }];
  return {
    text: propertyList(service),
    install: [
      { command: ['mkdir', '-p', folder] },
      { command: ['install', '-m', '644', stagedUnit, path] },
      ...start,
    ],
    start,
    stop: [{ command: ['launchctl', 'bootout', `${domain}/${name}`] }],
    remove: [{ command: ['rm', '-f', path] }],
  };
}
