import { createWriteStream, existsSync } from 'node:fs';
import { readdir, readFile, readlink, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expect, test } from 'vitest';
import { fetchBundle, sendBuild } from '../../../../agent/bundles/sharing/transfer.ts';
import { dropOldest } from '../../../../agent/cache/lru-folders.ts';
import { DEFAULT_CONFIG } from '../../../../core/config/config.ts';
import { LabError } from '../../../../core/errors.ts';
import { archiveOf, checksumOf } from '../../../support/archives.ts';
import { scratchFolder } from '../../../support/vklab.ts';

const tree = 'a'.repeat(40);
const facts = { compiler: 'c++', glslc: null, glslcExtensions: [], cmakeFlags: [] };
const MANIFEST = {
  tree,
  platform: 'linux-x64',
  cpu: 'x86-64-v3',
  seconds: 3,
  libraryBytes: 4,
  facts,
};

function elf(machine) {
  const header = Buffer.alloc(64, '\x7fELF');
  header.writeUInt16LE(machine, 18);
  return header;
}

function bundleWith({ manifest = {}, program = elf(62), more = [] } = {}) {
  return archiveOf([
    { path: 'bundle.json', content: JSON.stringify({ ...MANIFEST, ...manifest }) },
    { path: 'shaders.json', content: '[]' },
    { path: 'bin/test-backend-ops', content: program, mode: 0o4777 },
    { path: 'bin/libggml.so.1.1', content: 'ggml' },
    { path: 'bin/libggml.so.1', type: 'SymbolicLink', linkpath: 'libggml.so.1.1' },
    { path: 'bin/libggml.so', type: 'SymbolicLink', linkpath: 'libggml.so.1' },
    ...more,
  ]);
}

async function fetching({ bytes, sha256 }, save = (file) => writeFile(file, bytes)) {
  const folder = await scratchFolder();
  const dropped = [];
  const routes = {
    'GET /api/leases/:id/builds/:build/bundle': ({ saveTo }) => save(saveTo),
    'POST /api/leases/:id/builds/:build/drop': async ({ build }) => void dropped.push(build),
  };
  const exchange = {
    supply: { platform: 'linux-x64', recipe: DEFAULT_CONFIG.build },
    lab: { call: (route, input) => routes[route](input) },
    staging: join(folder, 'transfers'),
  };
  const share = { id: 'b1', builder: 'rack-1', archive: { sha256 } };
  const place = join(folder, 'bundles', 'one');
  const outcome = await fetchBundle(exchange, share, { tree, place }).catch((error) => error);
  return { outcome, dropped, folder, place, exchange };
}

test('a bundle comes through packing and unpacking with its links, and without setuid', async () => {
  const first = await fetching(bundleWith());
  let sent: unknown;
  const call = async (_route, { body, query }) => {
    sent = { bytes: Buffer.from(await body.arrayBuffer()), sha256: query.sha256 };
  };
  await sendBuild({ ...first.exchange, lab: { call } }, 'b1', { bundle: first.outcome });

  const { outcome, place, dropped } = await fetching(sent);
  expect(outcome).toEqual({ ...MANIFEST, bin: join(place, 'bin') });
  expect(await readlink(join(place, 'bin/libggml.so'))).toBe('libggml.so.1');
  expect(await readFile(join(place, 'bin/libggml.so'), 'utf8')).toBe('ggml');
  expect((await stat(join(first.place, 'bin/test-backend-ops'))).mode & 0o7777).toBe(0o755);
  expect(dropped).toEqual([]);
});

test("a bundle that is on its way outlasts another task's trimming of the caches", async () => {
  const archive = bundleWith();
  const { outcome } = await fetching(archive, async (file) => {
    await writeFile(file, archive.bytes);
    await dropOldest([dirname(dirname(file))], (all) => all);
  });
  expect(outcome).toMatchObject(MANIFEST);
});

const withEntry = (entry) => bundleWith({ more: [entry] });
const link = (type, linkpath) => withEntry({ path: 'bin/way', type, linkpath });
const honest = (bytes) => ({ bytes, sha256: checksumOf(bytes) });

test.each([
  ['a wrong checksum', { ...bundleWith(), sha256: '0'.repeat(64) }, /it is corrupt/],
  ['half of an archive', honest(bundleWith().bytes.subarray(0, 150)), /it is no archive/],
  ['no archive', honest(Buffer.from('<html>'.repeat(200))), /it is no archive/],
  ['a path upwards', withEntry({ path: '../../escaped' }), /a path outside its folder/],
  ['a path with backslashes', withEntry({ path: '..\\escaped' }), /a path outside its folder/],
  ['an absolute path', withEntry({ path: '/escaped' }), /a path outside its folder/],
  ['a link upwards', link('SymbolicLink', '../../..'), /link "bin\/way" may lead outside/],
  ['an absolute link', link('SymbolicLink', '/escaped'), /may lead outside/],
  ['a hard link outside', link('Link', '../archive'), /may lead outside/],
  ['a pipe', withEntry({ path: 'bin/pipe', type: 'FIFO' }), /is no file, folder or link/],
  ['a huge file', withEntry({ path: 'bin/huge', size: 3 * 2 ** 30 }), /more than 2 GiB/],
  ['no manifest', archiveOf([{ path: 'bin/test-backend-ops' }]), /a part of it is missing/],
  ['another tree', bundleWith({ manifest: { tree: 'b'.repeat(40) } }), /it is of tree b+, not a+/],
  [
    'another platform',
    bundleWith({ manifest: { platform: 'linux-arm64', cpu: 'armv8-a' } }),
    /it is for linux-arm64 \(armv8-a\), and this host needs linux-x64 \(x86-64-v3\)/,
  ],
  ['a mislabelled program', bundleWith({ program: elf(183) }), /it holds ELF code for arm64/],
])('%s is a fault of the lab, which is told to drop it', async (_name, archive, cause) => {
  const { outcome, dropped, folder } = await fetching(archive);
  expect(outcome).toBeInstanceOf(LabError);
  expect(outcome.message).toMatch(/^The bundle that rack-1 built can't be used: /);
  expect(outcome.message).toMatch(cause);
  expect(dropped).toEqual(['b1']);
  expect(await readdir(folder, { recursive: true })).toEqual(['transfers']);
});

test("a full disk is this machine's fault, and the bundle stays in the lab", async () => {
  const archive = bundleWith();
  const toFullDisk = () => pipeline([archive.bytes], createWriteStream('/dev/full'));
  const { outcome, dropped, place } = await fetching(archive, toFullDisk);
  expect(outcome).toBeInstanceOf(LabError);
  expect(outcome.message).toMatch(/This machine's disk is full/);
  expect({ dropped, isKept: existsSync(place) }).toEqual({ dropped: [], isKept: false });
});
