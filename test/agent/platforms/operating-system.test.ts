import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { describeHost } from '../../../agent/devices/host.ts';
import {
  operatingSystem,
  type RunSystemTool,
  readBootId,
  readRelease,
  readSystemLog,
} from '../../../agent/platforms/operating-system.ts';
import { diagnoseLines } from '../../../core/diagnosis/diagnose.ts';

/** A host that has only these programs, which print this. */
function hostWith(outputs: Record<string, string>): RunSystemTool {
  return (file) => Promise.resolve(outputs[file]?.split('\n') ?? null);
}

function logOf(os: string, outputs: Record<string, string>) {
  return readSystemLog(os, hostWith(outputs), new Date());
}

function event(source: string, id: number, data: string[]) {
  return [
    "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System>",
    `<Provider Name='${source}'/><EventID Qualifiers='0'>${id}</EventID><Level>3</Level>`,
    "<TimeCreated SystemTime='2026-03-01T10:00:02.5Z'/><Channel>System</Channel></System>",
    `<EventData>${data.map((text) => `<Data>${text}</Data>`).join('')}</EventData></Event>`,
  ].join('');
}

describe('Linux', () => {
  it('describes this machine', async () => {
    const { id, release } = await describeHost();
    expect(`${id}\n`).toBe(await readFile('/proc/sys/kernel/random/boot_id', 'utf8'));
    expect(await readFile('/etc/os-release', 'utf8')).toContain(`PRETTY_NAME="${release}"`);
  });

  it('reads the journal where it may not read the ring, and nothing where it may read neither', async () => {
    const hang = 'kernel: amdgpu 0000:03:00.0: ring gfx_0.0.0 timeout';
    expect(await logOf('linux', { journalctl: `kernel: usb 1-2: new\n${hang}` })).toEqual([hang]);
    expect(await logOf('linux', {})).toEqual([]);
  });
});

describe('FreeBSD', () => {
  const hang = (time: string) => `${time} box kernel: drmn0: [drm] GPU HANG: ecode 12:1:85dffffb`;

  it('leaves out the hangs of earlier runs, and what is not from the kernel', async () => {
    const recent = [
      hang('Mar 10 00:00:05'),
      'Mar 10 00:00:06 box kernel: pid 81 (test-backend-ops), jid 0, uid 1001: exited on signal 6',
    ];
    const messages = [hang('Feb 28 23:59:59'), hang('Mar  9 23:00:00'), ...recent];
    const sh = ['Mar  9 23:59:58', ...messages, 'Mar 10 00:00:07 box sshd[3]: GPU'].join('\n');
    expect(await logOf('freebsd', { sh })).toEqual(recent);
  });

  it("does not take last December's hang for a new one", async () => {
    const sh = ['Jan  2 10:00:00', hang('Dec 30 12:00:00'), hang('Jan  2 10:00:01')].join('\n');
    expect(await logOf('freebsd', { sh })).toEqual([hang('Jan  2 10:00:01')]);
  });

  it('names a boot', async () => {
    const ask = hostWith({ '/sbin/sysctl': 'Format: Length:16 Dump:0x5c1e09aa' });
    expect(await readBootId('freebsd', ask)).toBe('5c1e09aa');
  });
});

describe('macOS', () => {
  it('reads the unified log without its headings', async () => {
    const line = '2026-03-01 10:00:02.5+0100  localhost kernel[0]: (IOGPUFamily) GPU hang';
    const output = `Filtering the log data using "sender == GPU"\nTimestamp  (process)[PID]\n${line}`;
    expect(await logOf('darwin', { '/usr/bin/log': output })).toEqual([line]);
  });

  it("finds its release and Metal's cache", async () => {
    expect(await readRelease('darwin', hostWith({ sw_vers: '15.3\n' }))).toBe('macOS 15.3');
    expect(operatingSystem('darwin').shaderCaches({ TMPDIR: '/var/folders/x/y/T/' })).toEqual([
      '/var/folders/x/y/C/com.apple.metal',
    ]);
  });
});

describe('Windows', () => {
  it.each([
    ['Display', 4101, ['amdwddmg', ''], 'gpu-hang', /Windows reset a GPU/],
    ['Display', 4101, ['igfxn', ''], 'gpu-hang', /Windows reset a GPU/],
    ['nvlddmkm', 153, ['\\Device\\Video3', 'Reset TDR occurred on GPUID:100'], 'gpu-hang', /reset/],
    ['nvlddmkm', 13, ['\\Device\\Video3', 'Graphics Exception'], 'device-lost', /NVIDIA/],
  ])('names event %s %i', async (source, id, data, kind, summary) => {
    const lines = await logOf('win32', { wevtutil: `${event(source, id, data)}\r\n` });
    expect(lines).toEqual([expect.stringContaining(`ID ${id} from source ${source}: ${data[0]}`)]);
    expect(diagnoseLines(lines)).toMatchObject({ kind, summary: expect.stringMatching(summary) });
  });

  it('reads events that share a line', async () => {
    const wevtutil = event('nvlddmkm', 14, []) + event('Display', 4101, ['nvlddmkm']);
    expect(await logOf('win32', { wevtutil })).toHaveLength(2);
  });

  it("writes its caches' paths as Windows does, wherever the agent runs", () => {
    const env = { LOCALAPPDATA: 'C:\\Users\\A B\\AppData\\Local' };
    expect(operatingSystem('win32').shaderCaches(env)).toContain(
      'C:\\Users\\A B\\AppData\\LocalLow\\Intel\\ShaderCache',
    );
  });
});
