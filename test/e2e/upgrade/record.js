// Uses a released vklab as a lab's people would, and saves what it leaves as a fixture:
//
//   npx tsx test/e2e/upgrade/record.js RELEASE/dist/vklab.js test/fixtures/lab-VERSION
//
// It takes some minutes, and needs what `npm test` installs.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { create } from 'tar';
import { LAB_FOLDERS } from '../../../orchestrator/backup/manifest.ts';
import { readLocalLab } from '../../../orchestrator/local-lab-discovery.ts';
import { findPrivatePostgres } from '../../../orchestrator/store/private-postgres.ts';
import { git } from '../../support/git.ts';
import { onlyLavapipe } from '../../support/lavapipe.ts';
import { readReplies } from './replies.js';

const [binary, fixture] = process.argv.slice(2).map((path) => resolve(path));
const folder = await mkdtemp(join(tmpdir(), 'vklab-'));
const data = join(folder, 'lab');
const machine = { PATH: '/usr/bin:/bin', HOME: folder, ...(await onlyLavapipe(folder)) };

const GGML_CONFIG = `
ops:
  skip:
    - { ops: ADD, params: f16, reason: Half precision is not ready }
nightly:
  variants: [no-fp16]
  slice: 1800
  timing: { ops: ROLL, budget: 3 }
`;
const LLAMA_CONFIG = `
model:
  models: [tiny-moe-q4_K]
  matrix: { fa: [1, 0], ngl: all, nkvo: 0, kv: f16, ctx: 64, batch: 64, ubatch: 64 }
  requests: 12
targets:
  models: { suites: [model] }
`;
/** Xorshift never reaches zero, which no compiler knows. */
const SLOW_ROLL = `uint s = i + 1;
    for (uint k = 0; k < 60000; ++k) { s ^= s << 13; s ^= s >> 17; s ^= s << 5; }
    D(i + uint(s == 0)) =`;

const until = (check) =>
  pRetry(async () => (await check()) || Promise.reject(new Error(`Never true: ${check}`)), {
    retries: 1200,
    factor: 1,
    minTimeout: 500,
  });

function start(args, { cwd = folder, env = {}, wrapper = [] } = {}) {
  console.error(`vklab ${args.join(' ')}`);
  const [file, ...rest] = [...wrapper, process.execPath, binary, ...args];
  return execa(file, rest, {
    cwd,
    env: { ...machine, VKLAB_DATA_DIR: data, ...env },
    extendEnv: false,
    reject: false,
  });
}

async function vklab(args, { exitCode = 0, ...options } = {}) {
  const ending = await start(args, options);
  if (ending.exitCode !== exitCode) throw new Error(`${ending.stderr}\n${ending.stdout}`);
  return ending.stdout;
}

async function stop(subprocess, signal = 'SIGTERM') {
  subprocess.kill(signal);
  await subprocess;
}

async function checkout(name, fixtures, files) {
  const cwd = join(folder, name);
  for (const it of fixtures) {
    await cp(new URL(`../../fixtures/${it}`, import.meta.url), cwd, { recursive: true });
  }
  await git(cwd, 'init', '--quiet', '--initial-branch=main');
  async function commit(message, contents) {
    for (const [path, text] of Object.entries(contents)) await writeFile(join(cwd, path), text);
    await git(cwd, 'add', '--all');
    await git(cwd, 'commit', '--quiet', '--message', message);
  }
  await commit('Begin', files);
  return {
    cwd,
    commit,
    run: (exitCode, ...args) => vklab(['run', ...args], { cwd, exitCode }),
    async editShader(name, from, to) {
      const path = `src/ggml-vulkan/vulkan-shaders/${name}.comp`;
      const text = await git(cwd, 'show', `HEAD:${path}`);
      await writeFile(join(cwd, path), `${text.replace(from, to)}\n`);
    },
    undo: () => git(cwd, 'restore', '.'),
  };
}

async function judgeChanges(ggml) {
  await ggml.editShader('scale', 'A(i) * p.x', 'p.x * A(i)');
  await ggml.run(0);
  await ggml.run(0, '--twin', 'vulkan-1.2-minimum', '--scope', 'affected');
  await ggml.editShader('scale', 'p.x', 'undeclared_factor');
  await ggml.run(1);
  await ggml.editShader('scale', '+ p.y;', '+ p.y + 0.25;');
  await ggml.run(1);
  await ggml.undo();
  await ggml.editShader('roll', 'D(i) =', SLOW_ROLL);
  await ggml.run(1, '--suite', 'timing', '--fail-over', '50');
  await ggml.undo();
  await ggml.run(3, '--suite', 'model', '--head-env', 'GGML_VK_DISABLE_F16=1');
}

async function runNights(ggml) {
  await ggml.run(0, '--nightly');
  await ggml.editShader('scale', '+ p.y;', '+ p.y + 0.25;');
  await ggml.commit('Add a quarter', {});
  await ggml.commit('Describe it', { 'README.md': 'Tiny.' });
  await ggml.run(1, '--nightly');
}

async function checkModels() {
  const [{ name }] = JSON.parse(await vklab(['devices', '--json'])).devices;
  const build = (...faults) => ({
    'build.json': JSON.stringify({ gpus: { Vulkan0: name }, faults }),
  });
  const files = { 'vklab.yml': LLAMA_CONFIG, ...build() };
  const llama = await checkout('mini-llama', ['mini-ggml', 'mini-llama'], files);
  await llama.commit('Describe it', { 'README.md': 'Tiny.' });
  await llama.run(0, '--base', 'HEAD~');
  await llama.commit('Skip the mask', build({ does: 'diverge', when: '-fa on' }));
  await llama.run(1, '--base', 'HEAD~');
}

/** An invited machine goes down in ARANGE, and comes back with another boot id. Two earn a skip. */
async function loseMachine(name, ggml, url) {
  const VKLAB_JOIN_TOKEN = await vklab(['token', 'create', `join-${name}`, '--kind', 'join']);
  const env = { VKLAB_JOIN_TOKEN, VKLAB_DATA_DIR: join(folder, name) };
  async function boot() {
    const id = join(folder, randomUUID());
    await writeFile(id, `${randomUUID()}\n`);
    const wrapper = ['bwrap', '--dev-bind', '/', '/', '--unshare-pid', '--die-with-parent'];
    wrapper.push('--proc', '/proc', '--ro-bind', id, '/proc/sys/kernel/random/boot_id');
    const args = ['agent', '--url', url, '--name', name, '--refuse-untrusted'];
    return { agent: start(args, { env, wrapper }) };
  }
  const first = await boot();
  await until(async () => (await vklab(['devices', '--lab', '--json'])).includes(`"${name}"`));
  const gate = join(folder, `${name}-gate`);
  await ggml.commit(`Greet ${name}`, { 'README.md': name });
  const run = ggml.run(3, '--base', 'HEAD~', '-o', 'ARANGE', '--env', `MINI_GGML_GATE=${gate}`);
  await until(() => existsSync(`${gate}.reached`));
  await stop(first.agent, 'SIGKILL');
  await rm(join(env.VKLAB_DATA_DIR, 'agent', 'lock'), { force: true });
  const second = await boot();
  await run;
  await vklab(['drain', name, '--reason', 'It needs a new power supply']);
  await stop(second.agent, 'SIGKILL');
}

async function save(tokens) {
  const lab = start(['serve', '--port', '0']);
  const { url, adminToken } = await until(() => readLocalLab(data));
  const replies = await readReplies(url, adminToken);
  // A cluster's files would fit one major version of PostgreSQL alone, and so would these settings.
  const database = await findPrivatePostgres(join(data, 'postgres'));
  const { stdout: dump } = await execa('pg_dump', ['--inserts', '--no-owner', database]);
  const sql = dump.replaceAll(/^(\\(un)?restrict|SET \w+_timeout) .*\n/gm, '');
  await stop(lab);

  await mkdir(fixture, { recursive: true });
  await rm(join(fixture, 'backup.tar.gz'), { force: true });
  await vklab(['backup', join(fixture, 'backup.tar.gz')]);
  const packing = { file: join(fixture, 'data-folder.tar.gz'), cwd: data, portable: true };
  await create({ ...packing, gzip: true }, [...LAB_FOLDERS, 'agent/credentials.json']);
  await writeFile(join(fixture, 'database.sql.gz'), gzipSync(sql));
  await writeFile(join(fixture, 'replies.json.gz'), gzipSync(JSON.stringify({ tokens, replies })));
}

await vklab(['setup', '--for', 'agent']);
const lab = start(['up', '--port', '0']);
const { url } = await until(() => readLocalLab(data));
const tokenFor = (name) => vklab(['token', 'create', name]);
const tokens = { working: await tokenFor('ci'), revoked: await tokenFor('leaked') };
await vklab(['token', 'revoke', 'leaked']);
await vklab(['invite', 'ana']);

const ggml = await checkout('mini-ggml', ['mini-ggml'], { 'vklab.yml': GGML_CONFIG });
await judgeChanges(ggml);
await runNights(ggml);
const [{ name: own }] = JSON.parse(await vklab(['devices', '--lab', '--json'])).agents;
await vklab(['builders', 'approve', own]);
await checkModels();
await vklab(['drain', own]);
for (const name of ['rack-1', 'rack-2']) await loseMachine(name, ggml, url);
await vklab(['resume', own]);
await stop(lab);

await save(tokens);
await rm(folder, { recursive: true });
