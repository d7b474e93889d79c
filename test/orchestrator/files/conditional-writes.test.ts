import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { Bucket } from '../../../orchestrator/files/bucket.ts';
import { BucketStore } from '../../../orchestrator/files/bucket-store.ts';
import { readSettings } from '../../../orchestrator/settings.ts';
import { scratchFolder } from '../../support/vklab.ts';
import { startLab } from '../test-lab.ts';

/** Whether each kind of store lets a PUT through with this `If-Match`, for an object of this hash. */
const STORES = {
  standard: (given, hash) => given === `"${hash}"`,
  ceph: (given, hash) => given === hash,
  'always refusing': () => false,
  'never refusing': () => true,
};

/** As much of S3 as small objects need. It lists nothing. */
async function startStore(kind) {
  const objects = new Map();
  const hashOf = (key) => createHash('md5').update(objects.get(key)).digest('hex');
  const isMet = (key, { 'if-match': match, 'if-none-match': noneMatch }) =>
    match ? STORES[kind](match, hashOf(key)) : !(noneMatch && objects.has(key));
  const server = createServer(async (request, response) => {
    const { pathname: key, searchParams } = new URL(request.url, 'http://store');
    const bytes = await buffer(request);
    const refuse = (status, code) => response.writeHead(status).end(`<Code>${code}</Code>`);
    if (searchParams.has('list-type')) {
      return response.end('<ListBucketResult><KeyCount>0</KeyCount></ListBucketResult>');
    }
    if (request.method === 'DELETE') return objects.delete(key) && response.writeHead(204).end();
    if (request.method === 'PUT') {
      if (!isMet(key, request.headers)) return refuse(412, 'PreconditionFailed');
      objects.set(key, bytes);
    }
    if (!objects.has(key)) return refuse(404, 'NoSuchKey');
    response.writeHead(200, { etag: `"${hashOf(key)}"` }).end(objects.get(key));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const env = {
    VKLAB_TOKEN: 'admin-token-of-this-test-lab',
    VKLAB_JOIN_TOKEN: 'join-token-of-this-test-lab',
    VKLAB_S3_URL: `http://127.0.0.1:${server.address().port}/lab`,
    VKLAB_S3_ACCESS_KEY: 'access',
    VKLAB_S3_SECRET_KEY: 'secret',
  };
  return { env, objects };
}

test.each(['standard', 'ceph'])(
  'a log grows in a %s store, and no late write lands',
  async (kind) => {
    const { env, objects } = await startStore(kind);
    await startLab({ env });
    expect([...objects.keys()]).toEqual(['/lab/vklab-lab']);

    const bucket = new Bucket(readSettings(env).bucket);
    const files = new BucketStore(bucket, await scratchFolder());
    await files.writeRange('logs/a', 0, Buffer.from('one '));
    const stale = await bucket.read('logs/a/0');
    await files.writeRange('logs/a', 4, Buffer.from('two'));
    expect(await bucket.replace('logs/a/0', stale, Buffer.from('late'))).toBe(false);
    expect(await text(files.readRange('logs/a', 0, 7))).toBe('one two');
  },
);

test.each([
  ['always refusing', 'refuses a PUT whose If-Match is right'],
  ['never refusing', 'ignores If-Match'],
])('a lab does not start on a store that is %s', async (kind, cause) => {
  const { env } = await startStore(kind);
  await expect(startLab({ env })).rejects.toThrow(cause);
});
