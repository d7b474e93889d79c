import { existsSync } from 'node:fs';
import { cp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { dataFolder, installation } from '../../cli/installation.ts';
import { AGENT_FILE } from '../../core/join-command.ts';
import { runSchema } from '../../core/protocol/run.ts';
import { readLocalLab } from '../../orchestrator/local-lab-discovery.ts';
import { git } from '../support/git.ts';
import { scratchFolder } from '../support/vklab.ts';

// The sample's build of ggml comes from the data folder, where `npm start` has left it.

const BY_NPM = /^(npm_(package|lifecycle|config_(local_|global_)?prefix)|INIT_CWD|NODE_(ENV|PATH))/;

/** `npm run` puts this checkout's settings and packages within reach, and a user has neither. */
const user = execa({
  extendEnv: false,
  env: {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !BY_NPM.test(name))),
    PATH: process.env.PATH.split(':')
      .filter((it) => !it.includes('node_modules'))
      .join(':'),
  },
});

async function tarball() {
  const folder = await scratchFolder();
  await user('npm', ['pack', '--ignore-scripts', '--pack-destination', folder]);
  return join(folder, ...(await readdir(folder)));
}

/** A repository of the files as they are now, committed or not. */
async function gitUrl() {
  const folder = await scratchFolder();
  const { stdout } = await execa`git ls-files -z --cached --others --exclude-standard`;
  for (const file of stdout.split('\0').filter(existsSync)) await cp(file, join(folder, file));
  await git(folder, 'init');
  await git(folder, 'add', '--all');
  await git(folder, 'commit', '--message', 'vklab');
  return `git+${pathToFileURL(folder)}`;
}

const filesIn = async (folder: string) => (await readdir(folder, { recursive: true })).sort();

async function expectPagesServed(vklab: string, cwd: string) {
  const serving = user(vklab, ['serve', '--port', '0'], { cwd, forceKillAfterDelay: false });
  try {
    const found = () => readLocalLab(dataFolder(process.env));
    const { url } = await Promise.race([vi.waitUntil(found, { timeout: 120_000 }), serving]);
    const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
    const assets = page.match(/\/assets\/[^"]+/g);
    expect(assets.join()).toContain('.js');
    const others = ['/api/docs/static/swagger-ui.css', `/api/agent-file/${AGENT_FILE}`];
    for (const path of [...assets, ...others]) {
      const reply = await fetch(url + path);
      expect(reply.status, path).toBe(200);
      expect(await reply.text(), path).not.toBe(page);
    }
  } finally {
    serving.kill();
    await serving;
  }
}

test.each([
  ['a tarball', tarball],
  ['a git URL', gitUrl],
])('installed from %s, vklab judges the sample and serves its pages', async (_, source) => {
  const cwd = await scratchFolder();
  const flags = ['--prefix', cwd, '--prefer-offline', '--no-audit', '--no-fund'];
  await user('npm', ['install', ...flags, await source()], { cwd });
  const modules = join(cwd, 'node_modules');
  const vklab = join(modules, '.bin', 'vklab');

  // Any other package could come to ask for a newer Node, and npm would warn of it.
  expect((await readdir(modules)).filter((it) => !it.startsWith('.'))).toEqual(['vklab']);
  // The data folder keeps a build of these under their digest, so a missing file could go unseen.
  const native = await filesIn(join(modules, 'vklab', 'native'));
  expect(native).toEqual(await filesIn(installation.native));

  const { stdout } = await user(vklab, ['start', '--json'], { cwd });
  const { verdict, jobs } = runSchema.parse(JSON.parse(stdout));
  expect(verdict).toBe('regression');
  // Only the layer knows which shaders ran.
  expect(jobs[0].result.shaders).toBeTruthy();

  await expectPagesServed(vklab, cwd);
});
