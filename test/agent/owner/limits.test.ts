import { once } from 'node:events';
import { mkdir, readdir, utimes, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withHolds } from '../../../agent/cache/lru-folders.ts';
import { buildVariables, withinCores } from '../../../agent/owner/cpu-limit.ts';
import { diskCheck, trimCaches } from '../../../agent/owner/disk-limit.ts';
import { withResourceMonitor } from '../../../agent/owner/resource-monitor.ts';
import { HandBack } from '../../../agent/pause-checks.ts';
import { runProcess } from '../../../agent/platforms/process.ts';
import { obtainModel } from '../../../agent/suites/model-files.ts';
import { LabError } from '../../../core/errors.ts';
import { parseOwnerSettings } from '../../../core/owner/settings.ts';
import { scratchFolder } from '../../support/vklab.ts';

const never = AbortSignal.any([]);
const settings = (yaml) => parseOwnerSettings('owner.yml', yaml);

describe.concurrent('a running program is ended', () => {
  const HOG = 'globalThis.kept = Buffer.alloc(80 * 2 ** 20, 1); setInterval(() => {}, 1000)';
  const hog = async (signal) => {
    await runProcess({ file: process.execPath, args: ['-e', HOG], env: {}, onLine() {}, signal });
    throw new Error('The program was killed.');
  };

  test.for([
    ['for its owner', '', [async () => 'its owner is using it'], HandBack, /owner is using/],
    ['over the memory', 'memory: 64 MiB', [], LabError, /more than the 64 MiB of memory/],
    ['on a full disk', 'disk: { free: 900 TiB }', [], LabError, /less than 900 TiB free/],
  ])('%s', async ([, yaml, ownerChecks, kind, message], { expect }) => {
    const context = { owner: settings(yaml), ownerChecks, site: { folder: tmpdir() } };
    const reason = await withResourceMonitor(context, never, hog).catch((error) => error);
    expect(reason).toBeInstanceOf(kind);
    expect(reason.message).toMatch(message);
  });
});

test('a disk with room is no reason to pause', async () => {
  expect(await diskCheck(tmpdir(), { freeBytes: 1 })(never)).toBeNull();
});

test('what was used longest ago goes first, unless a task holds it', async () => {
  const folder = await scratchFolder();
  const oldestFirst = ['bundles/held', 'models/a', 'workspaces/b', 'bundles/c', 'sources/d'];
  for (const [age, name] of oldestFirst.entries()) {
    await mkdir(join(folder, name, 'deep'), { recursive: true });
    await writeFile(join(folder, name, 'deep/file'), Buffer.alloc(2 ** 20));
    await utimes(join(folder, name), age, age);
  }
  const site = { folder, bundles: join(folder, 'bundles') };
  const leftUnder = async (yaml) => {
    await trimCaches({ site, modelsFolder: join(folder, 'models'), owner: settings(yaml) }, never);
    const paths = await readdir(folder, { recursive: true });
    return oldestFirst.filter((name) => paths.includes(name));
  };

  expect(await leftUnder('disk: { free: 1 MiB }')).toEqual(oldestFirst);
  await withHolds(async (hold) => {
    hold(join(folder, 'bundles/held'));
    expect(await leftUnder('disk: { keep: 3.5 MiB }')).not.toContain('workspaces/b');
  });
  expect(await leftUnder('disk: { keep: 2.5 MiB }')).toEqual(['bundles/c', 'sources/d']);
  expect(await leftUnder('disk: { free: 900 TiB }')).toEqual([]);
});

test.each([
  ['cores: 2', 16, 2],
  ['cores: 2', null, 2],
  ['cores: 6', 3, 3],
  ['', 16, 16],
])('under %j a job that asks for %s workers gets %i', (yaml, asked, workers) => {
  const spec = withinCores({ policy: { workers: asked } }, settings(yaml), { cores: 8 });
  expect(spec.policy.workers).toBe(workers);
});

test('a build gets no more jobs than fit in the memory', () => {
  expect(buildVariables(settings('memory: 3 GiB'), 8)).toEqual({ CMAKE_BUILD_PARALLEL_LEVEL: '1' });
  expect(buildVariables(settings('cores: 3'), 8)).toEqual({ CMAKE_BUILD_PARALLEL_LEVEL: '3' });
  expect(buildVariables(settings('cores: 12'), 8)).toEqual({});
});

test('with downloads off, a model serves only if it is already kept', async () => {
  const folder = await scratchFolder();
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const model = { source: `http://127.0.0.1:${server.address().port}/m`, sha256: 'a'.repeat(64) };
  const obtain = () => obtainModel(model, folder, never, { mayDownload: false });

  expect(await obtain()).toMatchObject({ detail: expect.stringContaining('`downloads.models`') });
  const kept = join(folder, `${model.sha256}.gguf`);
  await writeFile(kept, '');
  expect(await obtain()).toBe(kept);
  expect(requests).toBe(0);
});
