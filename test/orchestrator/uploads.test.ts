import { appendFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_LOG_BYTES } from '../../core/api/lease.ts';
import { GGML, gitFolder, startLab, treeOf } from './test-lab.ts';

const objectsIn = (pack: Buffer) => pack.readUInt32BE(8);

test('an agent gets both trees, less what it has', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const trees = () => lab.call('GET /api/repositories/org%2Fggml/trees');
  expect((await trees()).body).toEqual({ trees: [] });
  const { base, head } = await lab.submit();
  expect((await trees()).body).toEqual({ trees: [head.tree, base.tree] });

  const lease = await agent.lease();
  const { bytes } = await lease.source();
  const { git } = await gitFolder();
  await git({ input: bytes })`git index-pack --stdin --strict`;
  expect((await git`git diff-tree --name-only ${base.tree} ${head.tree}`).stdout).toBe('changed');
  expect((await lab.call(`GET /api/jobs/${lease.jobId}/source`)).bytes).toEqual(bytes);

  const unknown = 'f'.repeat(40);
  expect(objectsIn((await lease.source([base.tree, unknown])).bytes)).toBe(2);
  expect(objectsIn((await lease.source([base.tree, head.tree])).bytes)).toBe(0);
});

test('a broken or incomplete pack is refused, and leaves nothing to run', async () => {
  const lab = await startLab();
  const { tree, pack, packOf } = await treeOf(GGML);
  const withoutFiles = await packOf();
  for (const bad of [pack.subarray(0, -9), withoutFiles, Buffer.alloc(2 ** 22, 'x'), '']) {
    expect(await lab.upload(bad)).toMatchObject({
      status: 400,
      body: { message: expect.stringMatching(/pack/) },
    });
  }
  expect((await lab.call('POST /api/repositories/ggml/packs', {})).status).toBe(415);
  const mirror = join(lab.options.dataFolder, 'repositories', 'org%2Fggml.git');
  expect((await readdir(mirror)).filter((name) => name.includes('incoming'))).toEqual([]);

  const side = { tree, commit: null, label: 'main' };
  const request = { repository: 'org/ggml', base: side, head: side };
  const refused = await lab.call('POST /api/runs', request);
  expect(refused.status).toBe(400);
  expect(refused.body.message).toContain(`no tree ${tree} (base)`);

  const twice = await Promise.all([lab.upload(pack), lab.upload(pack)]);
  expect(twice.map(({ status }) => status)).toEqual([204, 204]);
  expect((await lab.call('POST /api/runs', request)).status).toBe(201);
});

test('a log takes each chunk once, is served as text, and has a limit', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.submit();
  const lease = await agent.lease();
  const read = () => lab.call(`GET /api/jobs/${lease.jobId}/log`);
  expect(await read()).toMatchObject({ status: 200, body: '' });

  await lease.log(0, '<html>é\n');
  await lease.log(0, '<html>é\n');
  await appendFile(join(lab.options.dataFolder, 'logs', `${lease.id}.log`), 'written, then killed');
  expect((await read()).body).toBe('<html>é\n');
  await lease.log(1, 'two\n');
  const { body, headers } = await read();
  expect(body).toBe('<html>é\ntwo\n');
  expect(headers.get('content-type')).toBe('text/plain; charset=utf-8');
  expect(headers.get('x-content-type-options')).toBe('nosniff');

  const tooLong = await lease.log(2, 'x'.repeat(7 * 2 ** 20));
  expect(tooLong.status).toBe(413);
  expect(tooLong.body.message).toContain('6 MiB');
  await lab.sql('UPDATE "Attempt" SET "logBytes" = $1', [MAX_LOG_BYTES - 3]);
  await lease.log(2, 'abcdef');
  expect((await lease.log(3, 'more')).status).toBe(204);
  expect((await read()).bytes.toString('utf8', MAX_LOG_BYTES - 3)).toMatch(
    /^abc\n.*cut at 128 MiB.\n$/,
  );
});
