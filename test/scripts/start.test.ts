import { once } from 'node:events';
import { cp, mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import which from 'which';
import { installation } from '../../cli/installation.ts';
import { scratchFolder } from '../support/vklab.ts';

const COMMAND = `
if (process.argv.includes('--wait')) {
  process.on('SIGTERM', () => process.exit(42));
  setTimeout(() => {}, 20_000);
}
console.log(JSON.stringify({ args: process.argv.slice(2), cwd: process.cwd() }));`;

/** The real scripts in a checkout whose `npm ci`, build and command are stand-ins. */
async function checkout(engines = {}) {
  const root = await realpath(await scratchFolder());
  const write = async (path, text) => {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { mode: 0o755 });
  };
  const lock = (version) => {
    const packages = { '': {}, 'node_modules/a': { version } };
    return write('package-lock.json', JSON.stringify({ packages }));
  };
  const manifest = JSON.parse(await readFile(installation.manifest, 'utf8'));
  await cp(join(dirname(installation.manifest), 'scripts'), join(root, 'scripts'), {
    recursive: true,
  });
  await write('package.json', JSON.stringify({ ...manifest, ...engines }));
  await lock('1.0.0');
  await write('scripts/build.js', 'console.log("built");');
  await write('dist/vklab.js', COMMAND);
  const install = 'mkdir -p node_modules; cp package-lock.json node_modules/.package-lock.json';
  await write('bin/npm', `#!/bin/sh\necho "npm $*"; ${install}`);

  const npm = await which('npm');
  const env = { PATH: `${join(root, 'bin')}:${process.env.PATH}` };
  const start = (...args) =>
    execa(npm, ['start', '--silent', '--', ...args], {
      cwd: join(root, 'bin'),
      env,
      reject: false,
    });
  return { root, write, lock, start, env };
}

it.each([
  [['dashboard', '--serve'], 'lab'],
  [['scale'], 'tests'],
])('the benchmark %s sets the machine up for no more than %s', async (args, purpose) => {
  const { root, env } = await checkout();
  const script = join(root, 'scripts', 'bench.js');
  const { stderr } = await execa(process.execPath, [script, ...args], { env, reject: false });
  expect(stderr).toContain(JSON.stringify(['setup', '--for', purpose]));
});

describe('npm start', () => {
  it("passes on the user's arguments and folder, and keeps stdout for the command", async () => {
    const { root, start } = await checkout();
    const { stdout, stderr } = await start('--repo', 'my repo', '--json');
    expect(JSON.parse(stdout)).toEqual({
      args: ['start', '--repo', 'my repo', '--json'],
      cwd: join(root, 'bin'),
    });
    expect(stderr).toMatch(/npm ci --include=dev .*\nbuilt$/);
  });

  it('installs again only when the lock file asks for other packages', async () => {
    const { start, lock } = await checkout();
    await start();
    await lock('1.0.0');
    expect((await start()).stderr).toBe('built');
    await lock('1.0.1');
    expect((await start()).stderr).toContain('npm ci');
  });

  it('stops when the packages cannot be installed', async () => {
    const { start, write } = await checkout();
    await write('bin/npm', '#!/bin/sh\nexit 1');
    expect(await start()).toMatchObject({
      exitCode: 3,
      stdout: '',
      stderr: expect.stringMatching(/vklab: `npm ci .*` failed\.$/),
    });
  });

  it('names the Node that it needs', async () => {
    const { start } = await checkout({ engines: { node: '>=100.2' } });
    expect(await start()).toMatchObject({
      exitCode: 2,
      stderr: `vklab: Node 100.2 or later is needed, and this is ${process.versions.node}.`,
    });
  });

  it('lets a signal sent to npm reach the command', async () => {
    const running = (await checkout()).start('--wait');
    await once(running.stdout, 'data');
    running.kill('SIGTERM');
    expect((await running).exitCode).toBe(42);
  });
});
