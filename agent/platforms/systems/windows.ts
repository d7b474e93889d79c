import { win32 } from 'node:path';
import { capturing, type OperatingSystem, type SystemQuery } from './system.ts';

/** `Display` reports the reset of any vendor's driver. The others are drivers, but for the last. */
const SOURCES = [
  'Display',
  'nvlddmkm',
  'amdkmdag',
  'amdwddmg',
  'igfx',
  'igfxn',
  'igfxnd',
  'qcdxkm',
  'Microsoft-Windows-Resource-Exhaustion-Detector',
];

const BOOT_COUNTER =
  'HKLM\\SYSTEM\\CurrentControlSet\\Control\\Session Manager\\Memory Management\\PrefetchParameters';

function registryValue(key: string, name: string): SystemQuery {
  return { file: 'reg', args: ['query', key, '/v', name], read: capturing(/ REG_\w+ +(\S+)/) };
}

function eventQuery(lastSeconds: number): string {
  const sources = SOURCES.map((name) => `@Name='${name}'`).join(' or ');
  const recent = `TimeCreated[timediff(@SystemTime) <= ${lastSeconds * 1000}]`;
  return `*[System[Provider[${sources}] and Level <= 3 and ${recent}]]`;
}

/** An event's message is in the machine's language, but its source, number and data are not. */
function eventLines(xml: string[]): string[] {
  const events = xml.join(' ').split('</Event>').slice(0, -1);
  return events.flatMap((event) => {
    const [time, id, source] = [/SystemTime=.([^'"]+)/, />(\d+)<\/EventID>/, /Name=.([^'"]+)/].map(
      (pattern) => pattern.exec(event)?.[1],
    );
    if (!time || !id || !source) return [];
    const data = [...event.matchAll(/>([^<]+)<\/Data>/g)].map(([, text]) => text);
    return `${time} Event ID ${id} from source ${source}: ${data.join(', ')}`;
  });
}

export const windows: OperatingSystem = {
  boot: [
    registryValue('HKLM\\SOFTWARE\\Microsoft\\Cryptography', 'MachineGuid'),
    registryValue(BOOT_COUNTER, 'BootId'),
  ],
  release: { file: 'cmd', args: ['/d', '/c', 'ver'] },
  log: (lastSeconds) => [
    {
      file: 'wevtutil',
      args: ['query-events', 'System', `/q:${eventQuery(lastSeconds)}`, '/f:xml'],
      read: eventLines,
    },
  ],
  shaderCaches({ LOCALAPPDATA: local }) {
    const folders = ['NVIDIA\\GLCache', 'AMD\\VkCache', '..\\LocalLow\\Intel\\ShaderCache'];
    return local ? folders.map((folder) => win32.join(local, folder)) : [];
  },
};
