import { existsSync } from 'node:fs';
import { appendFile, mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { split } from 'shlex';
import { expect, onTestFinished, test } from 'vitest';
import { installation, version } from '../../../cli/installation.ts';
import { eventually, startLab } from '../../orchestrator/test-lab.ts';
import { onlyLavapipe } from '../../support/lavapipe.ts';
import { sharedNativeParts } from '../../support/native.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';
import { createTestLab, expectPlantedBug, reportOf } from '../lab/test-lab.ts';

const testLab = await createTestLab();

/** A home with no vklab in it, whose systemd only notes what it is told. */
async function volunteersMachine(variables = {}) {
  const home = join(await scratchFolder(), 'ana at 100% $HOME');
  const bin = join(home, 'bin');
  await mkdir(bin, { recursive: true });
  const noting = '#!/bin/sh\necho "$(basename "$0") $*" >>"$HOME/calls"\n[ -z "$BROKEN" ]\n';
  for (const name of ['systemctl', 'loginctl']) {
    await writeFile(join(bin, name), noting, { mode: 0o755 });
  }
  const data = await scratchFolder();
  const env = {
    HOME: home,
    PATH: `${bin}:${process.env.PATH}`,
    VKLAB_DATA_DIR: data,
    VKLAB_LAYER: 'off',
    ...(await onlyLavapipe(data)),
    ...variables,
  };
  return {
    home,
    data,
    unit: join(home, '.config/systemd/user/vklab-agent.service'),
    settings: join(data, 'services/vklab-agent/settings.json'),
    paste: (command: string) =>
      execa('sh', { input: command, cwd: home, env, extendEnv: false, reject: false }),
    async calls() {
      const text = await readFile(join(home, 'calls'), 'utf8');
      await writeFile(join(home, 'calls'), '');
      return text.trim().split('\n');
    },
  };
}

const clientOf = ({ server }) => ({ VKLAB_URL: server.url, VKLAB_TOKEN: server.adminToken });

async function invitation(lab, ...args: string[]) {
  const invite = ['invite', ...args, '--os', 'linux', '--url', lab.server.url];
  const { stdout } = await vklab(invite, { env: clientOf(lab) });
  // The tests may run as root, whose service would be the system's.
  return `${stdout} --scope user`;
}

/** Does as systemd would: the unit's command, with none of the installer's variables. */
async function startUnit(unit: string) {
  const [, line] = /^ExecStart=(.+)/m.exec(await readFile(unit, 'utf8'));
  const [file, ...args] = split(line);
  const service = execa(file, args, { cwd: '/', env: {}, extendEnv: false, reject: false });
  onTestFinished(async () => void (service.kill() && (await service)));
  return {
    stop: () => {
      service.kill('SIGTERM');
      return service;
    },
  };
}

test('one pasted command makes a machine a working agent, which is then updated and removed', async () => {
  const lab = await startLab();
  const agents = async () => (await lab.call('GET /api/agents')).body.agents;
  const machine = await volunteersMachine({ GGML_VK_DISABLE_F16: '1' });
  const command = await invitation(lab, 'ana');
  const [, token] = /VKLAB_JOIN_TOKEN=(\S+) node /.exec(command);

  const joined = await machine.paste(`${command} --name attic --refuse-untrusted`);
  expect(joined.exitCode, joined.stderr).toBe(0);
  expect(await machine.calls()).toEqual([
    'systemctl --user daemon-reload',
    'systemctl --user enable --now vklab-agent',
    expect.stringMatching(/^loginctl enable-linger /),
  ]);
  expect(await agents()).toMatchObject([{ name: 'attic', version: version() }]);
  expect(await readdir(join(machine.data, 'agent/probe'))).toHaveLength(1);
  const { stdout: holders } = await execa(
    'grep',
    ['-rlF', '-e', token, machine.home, machine.data],
    {
      reject: false,
    },
  );
  expect(holders).toBe('');
  expect((await stat(machine.settings)).mode & 0o077).toBe(0);

  const service = await startUnit(machine.unit);
  const args = ['run', '--base', 'main', '--head', 'planted', '--json'];
  const run = await reportOf(testLab.start('client', args, clientOf(lab)), 1);
  expectPlantedBug(run);
  expect(run.jobs[0].result.environments.head['env.GGML_VK_DISABLE_F16']).toBe('1');
  const stopped = await service.stop();
  expect(stopped.exitCode).toBe(0);
  // This lab calls itself 1.2.3.
  expect(stopped.stderr.match(/"lab":"1\.2\.3".*vklab invite --update/g)).toHaveLength(1);

  const update = await invitation(lab, '--update');
  expect((await machine.paste(`${update} --no-such-option`)).exitCode).toBe(2);
  expect(await machine.calls()).toEqual([
    'systemctl --user stop vklab-agent',
    'systemctl --user start vklab-agent',
  ]);
  const program = join(machine.data, 'services/vklab-agent/vklab-agent.mjs');
  await appendFile(program, '// An older version');
  expect((await machine.paste(update)).stderr).toContain('--name attic --refuse-untrusted');
  expect(await readFile(program, 'utf8')).toBe(await readFile(installation.agentFile, 'utf8'));
  await eventually(async () => expect(await agents()).toHaveLength(1));

  expect((await machine.paste(`node ${program} service uninstall`)).exitCode).toBe(0);
  expect(await machine.calls()).toContain('systemctl --user disable vklab-agent');
  expect([machine.unit, machine.settings].filter(existsSync)).toEqual([]);
});

test('a wrong checksum, a wrong token and a broken systemd each leave nothing installed', async () => {
  const lab = await startLab();
  const { VKLAB_PROBE } = await sharedNativeParts(testLab.folder);
  const machine = await volunteersMachine({ VKLAB_PROBE, BROKEN: '1' });
  const command = await invitation(lab, 'ana');

  const altered = await machine.paste(command.replace(/\b[0-9a-f]{64}\b/, '0'.repeat(64)));
  expect(altered).toMatchObject({ exitCode: 1, stdout: 'vklab-agent.mjs: FAILED' });
  const refused = await machine.paste(command.replace('TOKEN=', 'TOKEN=x'));
  expect(refused.exitCode).toBe(2);
  expect(refused.stderr).toMatch(/Check VKLAB_JOIN_TOKEN.*\n.*nothing was installed/);
  const broken = await machine.paste(command);
  expect(broken.exitCode).toBe(3);
  expect(broken.stderr).toMatch(/daemon-reload` failed.*\n.*is enrolled, and runs with/);
  expect([machine.unit, machine.settings].filter(existsSync)).toEqual([]);
});

test.each(['user', 'system'])(
  'systemd finds no fault in the %s unit that is printed',
  async (scope) => {
    const folder = await scratchFolder();
    const data = join(folder, 'at 100% "$HOME"');
    const env = { VKLAB_DATA_DIR: data };
    const { stdout } = await vklab(['service', 'print', '--scope', scope], { env });
    expect(stdout).toContain('ExecStart=');
    expect(existsSync(data)).toBe(false);
    const file = join(folder, 'vklab-agent.service');
    await writeFile(file, stdout);
    const { all } = await execa('systemd-analyze', ['verify', '--man=no', file], { all: true });
    expect(all).not.toContain('vklab-agent');
  },
);
