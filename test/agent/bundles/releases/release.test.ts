import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { access, constants, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { openRelease } from '../../../../agent/bundles/releases/release.ts';
import { scratchFolder } from '../../../support/vklab.ts';

const { signal } = new AbortController();

/** Laid out as llama.cpp's releases are. */
async function release(format: 'tar.gz' | 'zip') {
  const folder = await scratchFolder();
  const bin = join(folder, 'llama-b1', 'bin');
  await mkdir(bin, { recursive: true });
  await writeFile(join(bin, 'llama-server'), 'server', { mode: 0o755 });
  await writeFile(join(bin, 'libggml.so.0.1'), 'ggml');
  if (format === 'tar.gz') {
    await symlink('libggml.so.0.1', join(bin, 'libggml.so.0'));
    await symlink('libggml.so.0', join(bin, 'libggml.so'));
  }
  const file = join(folder, `release.${format}`);
  const how = format === 'zip' ? ['cf', file, '--format=zip'] : ['czf', file];
  await execa('cmake', ['-E', 'tar', ...how, 'llama-b1'], { cwd: folder });
  const bytes = await readFile(file);
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  return { file, bytes, sha256, place: { kept: join(folder, 'kept'), os: 'linux', signal } };
}

async function serve(answer) {
  const server = createServer((_, response) => answer(response)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}/release`;
}

test.each(['tar.gz', 'zip'] as const)(
  'a %s is fetched once, and its tools are found',
  async (format) => {
    const { bytes, sha256, place } = await release(format);
    let requests = 0;
    const source = await serve((response) => response.end(bytes, () => requests++));
    const opened = await openRelease({ source, sha256 }, place);
    expect(opened).toMatchObject({ bin: ['llama-b1', 'bin'], tools: ['llama-server'] });
    await access(join(opened.folder, ...opened.bin, 'llama-server'), constants.X_OK);
    expect(await openRelease({ source, sha256 }, place)).toEqual(opened);
    expect(requests).toBe(1);
  },
);

test.each(['tar.gz', 'zip'] as const)(
  'a %s that is cut off leaves nothing behind',
  async (format) => {
    const { file, bytes, place } = await release(format);
    await writeFile(file, bytes.subarray(0, 100));
    const { problem } = await openRelease({ source: file }, place);
    expect(problem).toMatch(/can't be used: it is no archive/);
    expect(await readdir(place.kept)).toEqual([]);
  },
);

test('what keeps an archive from being used is named', async () => {
  const { file, bytes, sha256, place } = await release('tar.gz');
  const cut = await serve((response) =>
    response.write(bytes.subarray(0, 9), () => response.destroy()),
  );
  const problems = [
    await openRelease({ source: file, sha256: '0'.repeat(64) }, place),
    await openRelease({ source: cut, sha256 }, place),
    await openRelease({ source: file }, { ...place, ownBuildsOnly: true }),
    await openRelease({ source: file }, { ...place, os: 'win32' }),
  ];
  expect(problems.map(({ problem }) => problem)).toEqual([
    expect.stringContaining(`its SHA-256 is ${sha256}, not 000`),
    expect.stringContaining('its download was cut off'),
    expect.stringContaining('`downloads.bundles` off'),
    expect.stringContaining('has no llama-completion.exe'),
  ]);
});
