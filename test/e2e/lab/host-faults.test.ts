import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findPrivatePostgres } from '../../../orchestrator/store/private-postgres.ts';
import { query } from '../../support/services.ts';
import { createTestLab, PATIENCE, processesOf, urlOf } from './test-lab.ts';

const { folder, start } = await createTestLab();
const data = join(folder, 'lab');
const cluster = join(data, 'postgres', 'cluster');

async function killPostgres() {
  const pid = Number.parseInt(await readFile(join(cluster, 'postmaster.pid'), 'utf8'), 10);
  process.kill(pid, 'SIGKILL');
}

test('a lab outlives a log that it cannot write and a dead database, and leaves nothing when killed', async () => {
  const up = start('lab', ['up', '--port', '0']);
  await urlOf(up);
  const log = join(data, 'orchestrator.log');
  const limitFiles = (bytes) => execa('prlimit', ['--pid', `${up.pid}`, `--fsize=${bytes}:`]);
  const listTokens = async () => (await start('lab', ['token', 'list']).ending).exitCode;

  // As on a full disk, the next line is cut short and those after it are refused.
  await limitFiles((await stat(log)).size + 10);
  // The lab logs the loss of its connections.
  await query(
    await findPrivatePostgres(join(data, 'postgres')),
    'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()',
  );
  await up.says(/vklab: Can't write .*orchestrator\.log/);
  await expect.poll(listTokens, PATIENCE).toBe(0);

  await limitFiles('unlimited');
  await killPostgres();
  await expect.poll(() => readFile(log, 'utf8'), PATIENCE).toMatch(/^\{"level.*serves again"\}$/m);
  await expect.poll(listTokens, PATIENCE).toBe(0);

  await up.stop('SIGKILL');
  await expect.poll(() => processesOf(data), PATIENCE).toEqual([]);
});

test('a lab whose database cannot come back says why, and ends', async () => {
  const up = start('lab', ['up', '--port', '0']);
  await urlOf(up);
  await rm(join(cluster, 'pg_hba.conf'));
  await killPostgres();

  const { exitCode, stderr } = await up.ending;
  expect(stderr.split('\n').at(-1)).toMatch(/^vklab: The lab's database ended.*pg_hba\.conf/);
  expect(exitCode).toBe(3);
  expect(await processesOf(data)).toEqual([]);
});
