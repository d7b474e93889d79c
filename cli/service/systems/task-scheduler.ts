import XmlBuilder from 'fast-xml-builder';
import { DESCRIPTION, type Service, type ServiceStep, type ServiceUnit } from './service-unit.ts';

/** The scheduler restarts no program that fails, so it is told to start this one again and again. */
const AGAIN = { Repetition: { Interval: 'PT5M' }, StartBoundary: '2020-01-01T00:00:00' };

const SETTINGS = {
  MultipleInstancesPolicy: 'IgnoreNew',
  DisallowStartIfOnBatteries: false,
  StopIfGoingOnBatteries: false,
  // Else it is ended after three days.
  ExecutionTimeLimit: 'PT0S',
  // The default of 7 is below normal, which timings would show.
  Priority: 4,
};

/** No path on Windows holds a quote. */
const commandLine = (words: string[]): string => words.map((word) => `"${word}"`).join(' ');

function taskXml({ scope, account, command }: Service): string {
  const UserId = account.name;
  const [program, ...args] = command;
  const { trigger, LogonType, Exec } =
    scope === 'system'
      ? {
          trigger: { BootTrigger: '' },
          // As the user, without keeping a password.
          LogonType: 'S4U',
          Exec: { Command: commandLine([program]), Arguments: commandLine(args) },
        }
      : {
          trigger: { LogonTrigger: { UserId } },
          LogonType: 'InteractiveToken',
          // Node would open a console window on the user's desktop.
          Exec: { Command: 'conhost.exe', Arguments: `--headless ${commandLine(command)}` },
        };
  return new XmlBuilder({ format: true, ignoreAttributes: false }).build({
    '?xml': { '@_version': '1.0', '@_encoding': 'UTF-16' },
    Task: {
      '@_version': '1.2',
      '@_xmlns': 'http://schemas.microsoft.com/windows/2004/02/mit/task',
      RegistrationInfo: { Description: DESCRIPTION },
      Triggers: { ...trigger, TimeTrigger: AGAIN },
      Principals: { Principal: { UserId, LogonType } },
      Settings: SETTINGS,
      Actions: { Exec },
    },
  });
}

/** A Windows service must speak the service protocol, which Node can't. A scheduled task need not. */
export function scheduledTask(service: Service): ServiceUnit {
  const schtasks = (verb: string, ...args: string[]): ServiceStep => ({
    command: ['schtasks', verb, '/tn', service.name, ...args],
  });
  return {
    text: taskXml(service),
    encoding: 'utf16le',
    install: [schtasks('/create', '/xml', service.stagedUnit, '/f'), schtasks('/run')],
    start: [schtasks('/change', '/enable'), schtasks('/run')],
    stop: [schtasks('/change', '/disable'), schtasks('/end')],
    remove: [schtasks('/delete', '/f')],
  };
}
