import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { obtainModel } from '../../../agent/suites/model-files.ts';
import { scratchFolder } from '../../support/vklab.ts';

const WEIGHTS = 'GGUF weights';
const sha256 = createHash('sha256').update(WEIGHTS).digest('hex');
const { signal } = new AbortController();

async function serve() {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    if (url === '/cut') response.writeHead(200).write('GGUF', () => response.destroy());
    else if (url === '/gone') response.writeHead(404).end();
    else response.end(url === '/good' ? WEIGHTS : 'other weights');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

test('a model is fetched once', async () => {
  const [{ requests, url }, folder] = [await serve(), await scratchFolder()];
  const file = await obtainModel({ source: `${url}/good`, sha256 }, folder, signal);
  expect(await obtainModel({ source: `${url}/good`, sha256 }, folder, signal)).toBe(file);
  expect(await readFile(file, 'utf8')).toBe(WEIGHTS);
  expect(requests).toHaveLength(1);
  const other = { source: file, sha256: '0'.repeat(64) };
  expect(await obtainModel(other, folder, signal)).toMatchObject({ kind: 'wrong-checksum' });
});

test.each([
  ['/other', 'wrong-checksum', /SHA-256 is \w{64}, not/],
  ['/cut', 'no-model', /download was cut off/],
  ['/gone', 'no-model', /answered 404/],
])('%s is %s, and leaves no file', async (path, kind, detail) => {
  const [{ url }, folder] = [await serve(), await scratchFolder()];
  expect(await obtainModel({ source: url + path, sha256 }, folder, signal)).toMatchObject({
    kind,
    detail: expect.stringMatching(detail),
  });
  expect(await readdir(folder)).toEqual([]);
});
