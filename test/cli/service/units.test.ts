import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { variablesToKeep } from '../../../cli/service/files.ts';
import { rcUnit } from '../../../cli/service/systems/freebsd-rc.ts';
import { launchdUnit } from '../../../cli/service/systems/launchd.ts';
import { systemdUnit } from '../../../cli/service/systems/systemd.ts';
import { scheduledTask } from '../../../cli/service/systems/task-scheduler.ts';

const AWKWARD = `/home/Ana O'Neil/100% <$HOME> & "more"/settings.json`;

const service = (scope: string, command = ['/usr/bin/node', AWKWARD]) => ({
  name: 'vklab-agent',
  scope,
  account: { name: 'ana', uid: 501, home: '/home/ana' },
  command,
  stagedUnit: '/staged',
});

const lines = (steps) => steps.map(({ command }) => command.join(' '));

describe('systemd', () => {
  it('keeps specifiers and variables out of paths', () => {
    expect(systemdUnit(service('user')).text).toContain(
      `ExecStart="/usr/bin/node" "/home/Ana O'Neil/100%% <$$HOME> & \\"more\\"/settings.json"\n`,
    );
  });

  it('lets the agent make cgroups for its sandbox', () => {
    expect(systemdUnit(service('user')).text).toContain('\nDelegate=memory pids\n');
  });

  it("runs the system's service as the user who installs it", () => {
    const { text, install } = systemdUnit(service('system'));
    expect(text).toContain('\nUser=ana\n');
    expect(lines(install)[0]).toMatch(/ \/etc\/systemd\/system\/vklab-agent\.service$/);
  });
});

describe('launchd', () => {
  it('escapes paths', () => {
    expect(launchdUnit(service('user')).text).toContain('100% &lt;$HOME&gt; &amp; &quot;more');
  });

  it.each([
    ['user', 'gui/501', '/home/ana/Library/LaunchAgents', false],
    ['system', 'system', '/Library/LaunchDaemons', true],
  ])('loads a %s service in %s', (scope, domain, folder, namesUser) => {
    const { text, install, stop } = launchdUnit(service(scope));
    expect(lines(install).at(-1)).toBe(`launchctl bootstrap ${domain} ${folder}/vklab-agent.plist`);
    expect(lines(stop)).toEqual([`launchctl bootout ${domain}/vklab-agent`]);
    expect(text.includes('<key>UserName</key><string>ana</string>')).toBe(namesUser);
  });
});

it("hands each word of FreeBSD's script to daemon as it is", async () => {
  // rc.subr puts the command and its arguments into one line, which it evaluates.
  const library = `load_rc_config() { :; }; run_rc_command() { eval "printf '%s\\n' $rcvar $command_args"; }`;
  const script = rcUnit(service('system')).text.replace('. /etc/rc.subr', () => library);
  const { stdout } = await execa('sh', { input: script, lines: true });
  expect(stdout[0]).toBe('vklab_agent_enable');
  expect(stdout.slice(-4)).toEqual(['-u', 'ana', '/usr/bin/node', AWKWARD]);
});

it("starts Windows' task at sign-in with no window, or else at boot", () => {
  const command = ['C:\\Program Files\\nodejs\\node.exe', 'C:\\R&D\\a.mjs'];
  const [user, system] = ['user', 'system'].map((it) => scheduledTask(service(it, command)).text);
  expect(user).toMatch(/<LogonTrigger>\s*<UserId>ana</);
  expect(user).toContain(
    '--headless &quot;C:\\Program Files\\nodejs\\node.exe&quot; &quot;C:\\R&amp;D\\a.mjs&quot;',
  );
  expect(system).toMatch(/<BootTrigger>[\s\S]*S4U/);
});

it("keeps the agent's variables, and no secret", () => {
  const kept = { PATH: '/bin', VK_DRIVER_FILES: '/d', VKLAB_LAYER: 'off', VKLAB_DATA_DIR: '/data' };
  const secrets = [
    'VKLAB_JOIN_TOKEN',
    'VKLAB_TOKEN',
    'VKLAB_GITHUB_PRIVATE_KEY',
    'VKLAB_S3_SECRET_KEY',
    'DATABASE_URL',
  ];
  const env = { ...kept, ...Object.fromEntries(secrets.map((name) => [name, 'secret'])) };
  expect(variablesToKeep(env)).toEqual(kept);
});
