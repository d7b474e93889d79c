import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startPrivatePostgres } from '../../orchestrator/store/private-postgres.ts';
import { query } from '../support/services.ts';
import { scratchFolder } from '../support/vklab.ts';

async function start(home) {
  const server = await startPrivatePostgres(home);
  onTestFinished(() => server.stop().catch(() => {}));
  return server;
}

test('a cluster serves from any private folder, and survives every way of stopping', async () => {
  const parent = await scratchFolder();
  const home = join(parent, `it's "$(odd)" é`);
  const pidFile = join(home, 'cluster', 'postmaster.pid');
  const first = await start(home);
  await query(first.url, 'CREATE TABLE kept AS SELECT 1 AS one');
  const read = ({ url }) => query(url, 'SELECT * FROM kept');

  expect((await stat(parent)).mode & 0o777).toBe(0o700);
  expect(await query(first.url, 'SHOW listen_addresses')).toEqual([
    { listen_addresses: '127.0.0.1' },
  ]);
  expect(await query(first.url, 'SHOW unix_socket_directories')).toEqual([
    { unix_socket_directories: '' },
  ]);
  const guessed = Object.assign(new URL(first.url), { password: 'guess' });
  await expect(query(guessed.href, 'SELECT')).rejects.toThrow(/password authentication failed/);

  // A server that was left running is replaced by one that ends with its starter.
  const second = await start(home);
  await first.ended;

  // A copy of the folder gets a server of its own, or none, but never the original's.
  const copy = join(parent, 'copy');
  await execa('cp', ['-a', home, copy], { reject: false });
  const copied = await start(copy);
  expect(copied.url).not.toBe(second.url);
  expect(await read(second)).toEqual([{ one: 1 }]);

  // After a reboot, the server's number belongs to another process.
  const leftOver = await readFile(pidFile, 'utf8');
  await second.stop();
  await expect(read(second)).rejects.toThrow(/ECONNREFUSED/);
  await writeFile(pidFile, leftOver.replace(/^\d+/, String(process.pid)));
  expect(await read(await start(home))).toEqual([{ one: 1 }]);
});
