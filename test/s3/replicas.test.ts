import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { InputError, LabError } from '../../core/errors.ts';
import { BucketStore } from '../../orchestrator/files/bucket-store.ts';
import { FolderStore } from '../../orchestrator/files/folder-store.ts';
import { MirrorJournal } from '../../orchestrator/mirrors/journal.ts';
import { Mirrors } from '../../orchestrator/mirrors/mirrors.ts';
import { startOrchestrator } from '../../orchestrator/orchestrator.ts';
import { readSettings } from '../../orchestrator/settings.ts';
import { openStorage } from '../../orchestrator/storage/open-storage.ts';
import { withDatabase } from '../../orchestrator/store/database.ts';
import { age, retain } from '../orchestrator/retention/ageing.ts';
import { script } from '../orchestrator/scripted-judge.ts';
import { eventually, GGML, startLab, treeOf } from '../orchestrator/test-lab.ts';
import { PATIENCE } from '../support/generated-lab/lab.ts';
import { git } from '../support/git.ts';
import { createMiniGgml, EDITS } from '../support/mini-ggml.ts';
import { freshDatabase } from '../support/services.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';
import { freshBucket } from './buckets.ts';

/** Another orchestrator of the lab, with an empty data folder. */
async function replicaOf(lab, changes = {}) {
  const dataFolder = await scratchFolder();
  const server = await startOrchestrator({ ...lab.options, dataFolder, ...changes });
  onTestFinished(server.close);
  return { ...server, dataFolder };
}

/** Has the lab's person and agents call a replica for a while. */
async function through(replica, lab, work) {
  const own = lab.server;
  lab.server = replica;
  return work().finally(() => {
    lab.server = own;
  });
}

const mirrorOf = ({ dataFolder }) => join(dataFolder, 'repositories', 'org%2Fggml.git');

async function pinsOf(replica) {
  await git(mirrorOf(replica), 'fsck', '--full');
  return (await git(mirrorOf(replica), 'for-each-ref', '--format=%(objectname)')).split('\n');
}

const openMirror = (replica, lab) =>
  through(replica, lab, () => lab.call('GET /api/repositories/org%2Fggml/commits'));

test('either replica takes any part of a run, and an outage of the bucket loses nothing', async () => {
  const { env, line } = await freshBucket();
  const lab = await startLab({ env });
  const other = await replicaOf(lab);
  const elsewhere = (work) => through(other, lab, work);
  const agent = await lab.enrol();
  const [base, head] = [await lab.side(GGML), await lab.side({ ...GGML, changed: 'yes' })];
  const request = { repository: 'org/ggml', base, head };
  const submitted = await elsewhere(() => lab.call('POST /api/runs', request));
  const lease = await agent.lease();

  const long = `${'x'.repeat(99)}\n`.repeat(3000);
  await lease.log(0, long);
  await elsewhere(() => lease.log(0, long));
  await elsewhere(() => lease.log(2, 'third\n'));
  await lease.log(1, 'too late\n');
  await Promise.all([lease.log(3, 'fourth\n'), elsewhere(() => lease.log(3, 'fourth\n'))]);

  const [job] = (await lab.run(submitted.body)).jobs;
  const logPath = `GET /api/jobs/${job.id}/logs/${lease.id}`;
  const { pack } = await treeOf({ ...GGML, later: 'yes' });
  line.unplug();
  const outage = { status: 503, body: { message: expect.stringContaining('does not answer') } };
  expect(await lease.log(4, 'fifth\n')).toMatchObject(outage);
  expect(await lab.upload(pack)).toMatchObject(outage);
  for (const route of ['GET /readyz', logPath, `GET /api/jobs/${job.id}/log`]) {
    expect(await lab.call(route), route).toMatchObject(outage);
  }
  expect((await lease.heartbeat()).status).toBe(204);
  line.plugIn();
  expect((await lab.call('GET /readyz')).status).toBe(200);
  expect((await lease.log(4, 'fifth\n')).status).toBe(204);

  const log = await elsewhere(() => lab.call(`GET /api/jobs/${job.id}/log`));
  expect(log.body).toBe(`${long}third\nfourth\nfifth\n`);
  expect((await lab.call(`${logPath}/find?text=fourth`)).body).toEqual({ offset: long.length + 6 });
  const { lines } = (await lab.call(`${logPath}?from=${long.length}`)).body;
  expect(lines.map(({ text }) => text)).toEqual(['third', 'fourth', 'fifth']);
  expect((await lease.source()).bytes.toString('latin1', 0, 4)).toBe('PACK');
  expect(await pinsOf(lab.options)).toEqual([base.tree, head.tree].sort());
  expect(await readdir(other.dataFolder)).toEqual(['address.json', 'repositories']);
});

test('a run that a replica must plan while the bucket is away waits for it', async () => {
  const { env, line } = await freshBucket();
  const lab = await startLab({ env });
  const agent = await lab.enrol();
  const run = await lab.submit();
  await eventually(async () => expect((await lab.run(run)).jobs).toHaveLength(1));
  // As a new replica would find it: unplanned, with all of the journal yet to take in.
  line.unplug();
  await rm(join(mirrorOf(lab.options), 'vklab-change'));
  await lab.sql('DELETE FROM "Job"');

  const failures = () => lab.logLines.filter((each) => each.includes('"queue":"planning"'));
  await eventually(() => expect(failures().length).toBeGreaterThan(3));
  expect(await lab.run(run)).toMatchObject({ state: 'queued' });
  line.plugIn();
  await (await agent.lease()).complete(script('pass'));
  expect(await lab.finished(run)).toMatchObject({ verdict: 'pass' });
});

test('retention empties the bucket, and a replica that was away or is new gets what stays', async () => {
  const { env, keys, bucket } = await freshBucket();
  const lab = await startLab({ env });
  const agent = await lab.enrol();
  async function perform(name) {
    const run = await lab.submit({ head: { ...GGML, name } });
    const lease = await agent.lease();
    await lease.log(0, `${name}\n`);
    await lease.complete(script('pass'));
    return { ...(await lab.finished(run)), attempt: lease.id };
  }
  const old = await perform('old');
  const away = await replicaOf(lab);
  await openMirror(away, lab);
  await away.close();
  const recent = await perform('recent');
  await age(lab, [old], 366);
  expect(await retain(lab)).toMatchObject({ runs: 1 });
  expect(await keys('logs/')).toEqual([`logs/${recent.attempt}.log/0`]);

  await lab.sql(`UPDATE "MirrorChange" SET at = at - interval '15 days'`);
  const unpinned = await lab.side({ ...GGML, name: 'just uploaded' });
  await lab.restart();
  const changes = () => lab.sql('SELECT pack, "isWhole" FROM "MirrorChange" ORDER BY number');
  await eventually(async () =>
    expect(await changes()).toMatchObject([{ isWhole: false }, { isWhole: true }]),
  );
  const files = new BucketStore(bucket, await scratchFolder());
  await withDatabase(lab.options.databaseUrl, pino({ enabled: false }), async (db) => {
    const [journal, before] = [new MirrorJournal(db, files), await keys('packs/')];
    await journal.removeUnnamedPacks(new Date());
    expect(await keys('packs/')).toEqual(before);
    await journal.removeUnnamedPacks(new Date(Date.now() + 2 * 3600_000));
  });
  expect(await keys('packs/')).toEqual((await changes()).map(({ pack }) => `packs/${pack}`).sort());

  const [back, fresh] = [
    await replicaOf(lab, { dataFolder: away.dataFolder }),
    await replicaOf(lab),
  ];
  for (const replica of [back, fresh]) await openMirror(replica, lab);
  for (const replica of [away, fresh]) {
    expect(await pinsOf(replica)).toEqual([recent.base.tree, recent.head.tree].sort());
    expect(await git(mirrorOf(replica), 'cat-file', '-t', unpinned.tree)).toBe('tree');
  }
  await expect(git(mirrorOf(fresh), 'cat-file', '-t', old.head.tree)).rejects.toThrow();
});

test('what one replica fetches and merges, another has without the remote', async () => {
  const { env, bucket } = await freshBucket();
  const lab = await startLab({ env });
  await lab.server.close();
  const upstream = await createMiniGgml(join(await scratchFolder(), 'upstream'));
  await upstream.branch('one', EDITS.breakScale);
  await upstream.branch('two', { 'NOTES.md': 'new\n' });
  const commits = (await git(upstream.folder, 'rev-parse', 'one', 'two')).split('\n');
  const remote = { url: upstream.folder, signal: new AbortController().signal };
  const log = pino({ enabled: false });

  await withDatabase(lab.options.databaseUrl, log, async (db) => {
    async function openAnew(before?) {
      const place = { ...lab.options, dataFolder: await scratchFolder() };
      await before?.(await new Mirrors(join(place.dataFolder, 'repositories')).open('org/ggml'));
      const { mirrors, close } = await openStorage(db, place, log);
      onTestFinished(close);
      return { ...place, mirrors, mirror: await mirrors.open('org/ggml') };
    }
    const withoutBucket = ({ history }) => history.fetch(remote, commits[0], { strict: true });
    const replicas = [await openAnew(withoutBucket), await openAnew()];
    await Promise.all(
      replicas.map(({ mirror }, at) => mirror.history.fetch(remote, commits[at], { strict: true })),
    );
    const mirror = await replicas[0].mirrors.open('org/ggml');
    const [merged, plain] = [
      await mirror.history.merge(...commits),
      await mirror.history.treeOf(commits[0]),
    ];
    for (const tree of [plain, merged]) await mirror.pin(tree);
    expect(await pinsOf(await openAnew())).toEqual([...commits.sort(), ...[merged, plain].sort()]);
  });
  // Only the first pack has the files that all of them share.
  const sizes = [...(await bucket.list('packs/')).values()].map(({ bytes }) => bytes);
  const [first, ...rest] = sizes.sort((a, b) => b - a);
  expect(rest.reduce((sum, bytes) => sum + bytes)).toBeLessThan(first / 2);
});

test('a lab moves into a bucket and out again by backup and restore, in mid-task', async () => {
  const lab = await startLab({ env: PATIENCE });
  const agent = await lab.enrol();
  const submitted = await lab.submit();
  const lease = await agent.lease();
  const long = `${'x'.repeat(99)}\n`.repeat(3000);
  await lease.log(0, long);
  const bundle = { key: `bundles/${'f'.repeat(64)}`, bytes: randomBytes(1_000_001) };
  await new FolderStore(lab.options.dataFolder).put(bundle.key, Readable.from(bundle.bytes));
  const { env, settings, bucket } = await freshBucket();
  await expect(replicaOf(lab, { ...lab.server, bucket: settings })).rejects.toThrow(
    '"vklab backup"',
  );

  const command = (args, { dataFolder, databaseUrl, bucket: given }) =>
    vklab(args, {
      env: { VKLAB_DATA_DIR: dataFolder, DATABASE_URL: databaseUrl, ...(given && env) },
    });
  const emptyHome = async () => ({
    dataFolder: await scratchFolder(),
    databaseUrl: await freshDatabase(),
  });
  async function move(from, to) {
    const file = join(await scratchFolder(), 'lab.tar.gz');
    expect(await command(['backup', file], from)).toMatchObject({ exitCode: 0, stderr: '' });
    expect(await command(['restore', file], to)).toMatchObject({ exitCode: 0, stderr: '' });
    return file;
  }
  const { adminToken, joinToken } = lab.server;
  const shared = { ...(await emptyHome()), bucket: settings, adminToken, joinToken };
  const file = await move(lab.options, shared);
  expect(await readdir(shared.dataFolder)).not.toContain('logs');
  expect((await bucket.read(bundle.key)).bytes.equals(bundle.bytes)).toBe(true);
  await lab.restart(shared);
  expect((await lease.log(1, 'in the bucket\n')).status).toBe(204);
  expect((await lease.source()).status).toBe(200);
  const again = await command(['restore', file], { ...shared, ...(await emptyHome()) });
  expect(again).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('holds a lab') });

  const alone = await emptyHome();
  await move({ ...shared, dataFolder: await scratchFolder() }, alone);
  await lab.restart({ ...alone, adminToken });
  await lease.log(2, 'in a folder\n');
  const [job] = (await lab.run(submitted)).jobs;
  const log = await lab.call(`GET /api/jobs/${job.id}/log`);
  expect(log.body).toBe(`${long}in the bucket\nin a folder\n`);
  expect((await readFile(join(alone.dataFolder, bundle.key))).equals(bundle.bytes)).toBe(true);
  expect(await pinsOf(alone)).toEqual([submitted.base.tree, submitted.head.tree].sort());
});

test('wrong settings stop the start with their name, and no secret is shown', async () => {
  const [{ env, settings, line }, spare] = [await freshBucket(), await freshBucket()];
  const lab = await startLab({ env });
  await lab.submit();
  const website = createServer((_, response) => response.writeHead(404).end('Not here'));
  await once(website.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void website.close());
  const bucketWith = (changes) => ({ bucket: { ...settings, ...changes } });

  for (const [changes, cause] of [
    [bucketWith({ url: `${settings.url}-not` }), 'no such bucket'],
    [bucketWith({ url: `http://127.0.0.1:${website.address().port}/lab` }), 'as an S3 store does'],
    [bucketWith({ accessKey: 'unknown' }), 'does not know VKLAB_S3_ACCESS_KEY'],
    [bucketWith({ secretKey: `${settings.secretKey}!` }), 'refuses VKLAB_S3_SECRET_KEY'],
    [{ bucket: spare.settings }, "does not hold this lab's files"],
    [{ bucket: undefined }, 'Set VKLAB_S3_URL'],
    [{ joinToken: undefined }, 'the same on every replica'],
    [{ databaseUrl: await freshDatabase() }, 'belongs to another lab'],
  ]) {
    const error = await replicaOf(lab, changes).catch((thrown) => thrown);
    expect(error.message).toContain(cause);
    expect(error).toBeInstanceOf(InputError);
    expect(inspect(error)).not.toContain(settings.secretKey);
  }
  line.unplug();
  await expect(replicaOf(lab)).rejects.toBeInstanceOf(LabError);
  expect(lab.logLines.join()).not.toContain(settings.secretKey);

  expect(() => readSettings({ ...env, VKLAB_S3_SECRET_KEY: '' })).toThrow('must be set together');
  for (const url of ['s3://lab', 'http://key:secret@127.0.0.1/lab', 'http://127.0.0.1/lab/deep']) {
    expect(() => readSettings({ ...env, VKLAB_S3_URL: url })).toThrow(
      /^VKLAB_S3_URL must look like https:\/\/HOST\/BUCKET or https:\/\/BUCKET.HOST\.$/,
    );
  }
});
