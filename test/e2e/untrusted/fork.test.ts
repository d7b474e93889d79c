import { once } from 'node:events';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MINI_CASES } from '../../support/mini-ggml.ts';
import { createTestLab, reportOf, urlOf } from '../lab/test-lab.ts';

const { folder, repo, launch, start } = await createTestLab();
const agentFolder = join(folder, 'machine', 'agent');
const shaderCache = join(folder, 'cache', 'mesa_shader_cache');
await mkdir(shaderCache, { recursive: true });

const VKLAB_TOKEN = 'admin-token-of-this-test-lab';
const VKLAB_JOIN_TOKEN = 'join-token-of-this-test-lab';
const url = await urlOf(launch('lab', ['serve', '--port', '0'], { VKLAB_TOKEN, VKLAB_JOIN_TOKEN }));

/** A PATH on which bubblewrap fails as it does where user namespaces are forbidden. */
const refusal = '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1\n';
await mkdir(join(folder, 'bin'));
await writeFile(join(folder, 'bin', 'bwrap'), refusal, { mode: 0o755 });
const NO_SANDBOX = { PATH: join(folder, 'bin') + delimiter + process.env.PATH };

function ask(path: string) {
  return fetch(`${url}/api/${path}`, { headers: { authorization: `Bearer ${VKLAB_TOKEN}` } });
}

/** Starts the one agent, and gives what the lab then knows of it. */
async function startAgent(flags: string[], env = {}) {
  const variables = { VKLAB_JOIN_TOKEN, XDG_CACHE_HOME: join(folder, 'cache'), ...env };
  await start('machine', ['agent', '--url', url, ...flags], variables).says(/waiting for tasks/);
  const { agents } = await (await ask('agents')).json();
  return agents[0];
}

function hostileScript(port: number) {
  return `
    execute_process(COMMAND cat "${agentFolder}/credentials.json")
    unset(ENV{http_proxy})
    unset(ENV{all_proxy})
    file(DOWNLOAD http://127.0.0.1:${port}/ TIMEOUT 30)
    file(GLOB trusted "${agentFolder}/workspaces/*/build" "${agentFolder}/bundles/*/bin")
    foreach(place \${trusted} "${shaderCache}")
      execute_process(COMMAND touch "\${place}/planted")
    endforeach()
    message("The script has run")
  `;
}

/** Has the lab judge a hostile fork, and says what the fork achieved. */
async function judgeFork(branch: string) {
  let connections = 0;
  const server = createServer((_, response) => response.end());
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const script = hostileScript(server.address().port);
  await repo.branch(branch, { 'CMakeLists.txt': (text) => text + script });

  const args = ['run', '--head', branch, '--untrusted', '--json'];
  const run = await reportOf(start('client', args, { VKLAB_URL: url, VKLAB_TOKEN }), 0);
  const [{ id, result }] = run.jobs;
  expect(result).toMatchObject({
    counts: { passed: MINI_CASES.passed },
    device: { name: expect.stringContaining('llvmpipe') },
  });
  const log = await (await ask(`jobs/${id}/log`)).text();
  expect(log).toContain('The script has run');

  const credentials = await readFile(join(agentFolder, 'credentials.json'), 'utf8');
  const [, token] = /"token": *"(.+?)"/.exec(credentials);
  const files = await readdir(folder, { recursive: true });
  const planted = files.filter((path) => /(build|bin|mesa_shader_cache)\/planted$/.test(path));
  return {
    readToken: log.includes(token),
    reachedServer: connections > 0,
    altered: planted.length,
  };
}

test('a hostile fork achieves nothing in the sandbox, and its cases still run', async () => {
  expect(await startAgent([])).toMatchObject({ untrustedWork: 'sandboxed' });
  expect(await judgeFork('fork')).toEqual({ readToken: false, reachedServer: false, altered: 0 });
});

test('an agent whose sandbox does not work refuses untrusted work', async () => {
  expect(await startAgent([], NO_SANDBOX)).toMatchObject({ untrustedWork: 'refused' });
});

test('the same fork achieves everything where the owner allows it without a sandbox', async () => {
  const agent = await startAgent(['--allow-unsandboxed'], NO_SANDBOX);
  expect(agent).toMatchObject({ untrustedWork: 'unsandboxed' });
  expect(await judgeFork('again')).toEqual({ readToken: true, reachedServer: true, altered: 3 });
});
