import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { create, extract } from 'tar';
import { expect, test } from 'vitest';
import { lockFolder } from '../../../cli/folder-lock.ts';
import { installation } from '../../../cli/installation.ts';
import { MANIFEST_FILE } from '../../../orchestrator/backup/manifest.ts';
import { restore } from '../../../orchestrator/backup/restore.ts';
import { Mirrors } from '../../../orchestrator/mirrors/mirrors.ts';
import { migrate, migrationsIn } from '../../../orchestrator/store/migrations.ts';
import { findPrivatePostgres } from '../../../orchestrator/store/private-postgres.ts';
import { diffDatabase } from '../../../prisma/diff.js';
import { readSchema } from '../../../prisma/generate.js';
import { startLab } from '../../orchestrator/test-lab.ts';
import { generateLab, PATIENCE } from '../../support/generated-lab/lab.ts';
import { freshDatabase, query } from '../../support/services.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const { migrations } = installation;

const run = (args: string[], { dataFolder, databaseUrl = '' }) =>
  vklab(args, { env: { VKLAB_DATA_DIR: dataFolder, DATABASE_URL: databaseUrl } });

async function succeed(args: string[], home) {
  const { exitCode, stdout, stderr } = await run(args, home);
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
  return stdout;
}

/** As a hosted PostgreSQL gives it: a database whose owner is no superuser. */
async function emptyHome() {
  const url = new URL(await freshDatabase());
  const name = url.pathname.slice(1);
  await query(url.href, `CREATE ROLE ${name} LOGIN PASSWORD '${url.password}'`);
  await query(url.href, `ALTER DATABASE ${name} OWNER TO ${name}`);
  url.username = name;
  return { dataFolder: await scratchFolder(), databaseUrl: url.href };
}

/** Every table's rows in brief, and the schema's constraints. */
async function contentsOf(url: string) {
  const tables = await query(
    url,
    `SELECT tablename AS name, query_to_xml(format(
       'SELECT count(*), md5(string_agg(t::text, '''' ORDER BY t::text)) FROM %I t', tablename
     ), false, true, '')::text AS digest
     FROM pg_tables WHERE schemaname = 'public' AND tablename <> '_prisma_migrations' ORDER BY 1`,
  );
  return { tables, drift: await diffDatabase(url, await readSchema()) };
}

test('an embedded lab is backed up in mid-task, and carries on with an external database', async () => {
  const old = await startLab({ env: { DATABASE_URL: '', ...PATIENCE } });
  const { dataFolder } = old.options;
  await lockFolder(dataFolder, 'lab');
  const agent = await old.enrol();
  const submitted = await old.submit();
  const lease = await agent.lease();
  await lease.log(0, 'before the backup\n');
  const bundle = join('bundles', 'f'.repeat(64));
  await mkdir(join(dataFolder, 'bundles'), { recursive: true });
  await writeFile(join(dataFolder, bundle), Buffer.alloc(3_000_001, 'binaries'));

  const file = join(await scratchFolder(), 'lab.tar.gz');
  expect(await succeed(['backup', file], { dataFolder })).toMatch(/: 1 run and 1 agent\.$/);
  expect((await old.call('GET /readyz')).status).toBe(200);
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(await readdir(dirname(file))).toEqual(['lab.tar.gz']);
  const [{ bytes: source }, { adminToken }] = [await lease.source(), old.server];

  const home = await emptyHome();
  expect(await succeed(['restore', file], home)).toContain('Restored 1 run and 1 agent');
  expect((await stat(join(home.dataFolder, bundle))).size).toBe(3_000_001);
  await old.restart(home);

  expect(old.server.adminToken).toBe(adminToken);
  expect((await lease.source()).bytes.subarray(0, 12)).toEqual(source.subarray(0, 12));
  expect((await lease.log(1, 'after the restore\n')).status).toBe(204);
  const [job] = (await old.run(submitted)).jobs;
  const log = await old.call(`GET /api/jobs/${job.id}/log`);
  expect(log.body).toBe('before the backup\nafter the restore\n');
});

test('every row comes back, by way of a private cluster that is down', async () => {
  const first = { dataFolder: await scratchFolder(), databaseUrl: await freshDatabase() };
  const last = await emptyHome();
  // Its logs stay out of the lab's folder, since there are hundreds of megabytes of them.
  const dataFolder = await scratchFolder();
  await generateLab({ ...first, dataFolder, repository: 'org/ggml', runs: 2, days: 1 });
  await new Mirrors(join(first.dataFolder, 'repositories')).open('org/ggml');
  const embedded = { dataFolder: await scratchFolder() };
  const [there, back] = ['there', 'back'].map((name) => join(embedded.dataFolder, name));

  await succeed(['backup', there], first);
  await succeed(['restore', there], embedded);
  await succeed(['backup', back], embedded);
  await succeed(['restore', back], last);

  expect(await contentsOf(last.databaseUrl)).toEqual(await contentsOf(first.databaseUrl));
  const next = `SELECT nextval(pg_get_serial_sequence('"Track"', 'id')) > max(id) AS free FROM "Track"`;
  expect(await query(last.databaseUrl, next)).toEqual([{ free: true }]);
  expect(await findPrivatePostgres(join(embedded.dataFolder, 'postgres'))).toBeNull();
});

test("what can't be restored changes nothing, and an older version's backup is migrated", async () => {
  const [older, home, folder] = [await emptyHome(), await emptyHome(), await scratchFolder()];
  await migrate(older.databaseUrl, migrations, (await migrationsIn(migrations)).slice(0, 2));
  await query(older.databaseUrl, `INSERT INTO "Repository" (name) VALUES ('ggml')`);
  const file = join(folder, 'lab.tar.gz');
  await succeed(['backup', file], older);
  const whole = await readFile(file);

  const attempt = async (archive: string, target = home) => {
    const [scratch, { signal }] = [await scratchFolder(), new AbortController()];
    return restore(archive, { ...target, migrations, scratch, signal });
  };
  const saved = async (bytes: Buffer | string) => {
    await writeFile(join(folder, 'saved'), bytes);
    return join(folder, 'saved');
  };
  const withManifest = async (changes: object) => {
    const cwd = await scratchFolder();
    await extract({ file, cwd });
    const manifest = JSON.parse(await readFile(join(cwd, MANIFEST_FILE), 'utf8'));
    await writeFile(join(cwd, MANIFEST_FILE), JSON.stringify({ ...manifest, ...changes }));
    return saved(await create({ cwd, gzip: true }, await readdir(cwd)).concat());
  };

  for (const length of [0, 5, whole.length >> 1, whole.length - 1]) {
    await expect(attempt(await saved(whole.subarray(0, length)))).rejects.toThrow('is cut off');
  }
  const flipped = Buffer.from(whole);
  flipped[whole.length - 6] ^= 1;
  await expect(attempt(await saved(flipped))).rejects.toThrow('is damaged');
  await expect(attempt(await saved('-- A dump of SQL'))).rejects.toThrow('not a backup');
  await expect(attempt(await withManifest({ tables: null }))).rejects.toThrow('not a backup');
  for (const news of [{ format: 2, tables: null }, { migrations: ['9999_later'] }]) {
    const archive = await withManifest({ ...news, version: '9.0.0' });
    await expect(attempt(archive)).rejects.toThrow('made by a newer vklab (9.0.0)');
  }
  await expect(attempt(file, older)).rejects.toThrow('its table Repository has rows');
  expect(await readdir(home.dataFolder)).toEqual([]);

  await attempt(file);
  expect(await diffDatabase(home.databaseUrl, await readSchema())).toBeNull();
  expect(await query(home.databaseUrl, 'SELECT name FROM "Repository"')).toEqual([
    { name: 'ggml' },
  ]);

  await mkdir(join(home.dataFolder, 'logs'));
  await writeFile(join(home.dataFolder, 'logs', 'a.log'), 'kept');
  for (const [args, target, cause] of [
    [['restore', file], home, /logs is not empty/],
    [['backup', file], older, /exists already/],
    [['backup', `${file}.2`], { dataFolder: folder }, /holds no database/],
  ]) {
    const refusal = { exitCode: 2, stderr: expect.stringMatching(cause) };
    expect(await run(args, target)).toMatchObject(refusal);
  }
});
