import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { pino } from 'pino';
import { extract } from 'tar';
import { expect, test } from 'vitest';
import { postgresIn, withPrivateDatabase } from '../../../cli/lab/backups.ts';
import { judgeJob } from '../../../core/suites/judge.ts';
import { jobSpecSchema } from '../../../core/suites/schemas.ts';
import { readLocalLab } from '../../../orchestrator/local-lab-discovery.ts';
import { withDatabase } from '../../../orchestrator/store/database.ts';
import { loadJobEvidence } from '../../../orchestrator/store/evidence.ts';
import { findPrivatePostgres } from '../../../orchestrator/store/private-postgres.ts';
import { query } from '../../support/services.ts';
import { createTestLab, expectPlantedBug, reportOf, urlOf } from '../lab/test-lab.ts';
import { readReplies } from './replies.js';

const fixture = (name: string) =>
  fileURLToPath(new URL(`../../fixtures/lab-0.2.0/${name}`, import.meta.url));
const unzipped = async (name: string) => String(gunzipSync(await readFile(fixture(name))));

/** The fixture only grows older. */
const KEEP_ALL = {
  VKLAB_KEEP_LOG_DAYS: 'forever',
  VKLAB_KEEP_RUN_DAYS: 'forever',
  VKLAB_KEEP_BUNDLE_DAYS: 'forever',
};

/** These fields tell of the moment of asking. */
const MOMENTARY = ['connected', 'lastUsedAt', 'load', 'health'];
const OF_THE_MOMENT = ['agents', 'fleet', 'tokens'];

const { tokens, replies } = JSON.parse(await unzipped('replies.json.gz'));
const testLab = await createTestLab();

function lastingPartOf(path: string) {
  if (!OF_THE_MOMENT.includes(path)) return replies[path];
  return JSON.parse(JSON.stringify(replies[path]), (key, value) =>
    MOMENTARY.includes(key) || value === 'idle' ? undefined : value,
  );
}

async function unpackDataFolder(name: string) {
  const cwd = join(testLab.folder, name);
  await mkdir(cwd);
  await extract({ file: fixture('data-folder.tar.gz'), cwd });
  const dump = await unzipped('database.sql.gz');
  await withPrivateDatabase(cwd, (url) => query(url, dump));
}

async function restoreBackup(name: string) {
  const ending = await testLab.start(name, ['restore', fixture('backup.tar.gz')]).ending;
  expect(ending).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('and 3 agents') });
}

const gistOf = ({ verdict, counts, changes, timings }) => ({
  verdict,
  counts,
  changes: changes.map(({ name, change }) => `${name} ${change}`),
  timings: timings.map(({ name, result }) => `${name} ${result}`).sort(),
});

async function expectSameJudgements(db) {
  const suites = new Set();
  for (const { id, spec } of await db.job.findMany()) {
    const evidence = await loadJobEvidence(db, id);
    if (evidence.length === 0 || !replies[`jobs/${id}`]) continue;
    const { result } = judgeJob(jobSpecSchema.parse(spec), evidence);
    const stored = replies[`jobs/${id}`].result;
    expect.soft(gistOf(result), `job ${id}: ${result.reason}`).toMatchObject(gistOf(stored));
    suites.add(spec.suite);
  }
  expect(suites).toEqual(new Set(['ops', 'timing', 'model']));
}

/** A run would wait for them where this machine's lavapipe is of another class. Gives their names. */
async function retireAbsentAgents(url: string, token: string) {
  const headers = { authorization: `Bearer ${token}` };
  const { agents } = await (await fetch(`${url}/api/agents`, { headers })).json();
  const recorded = replies.agents.agents.map(({ lastSeenAt }) => lastSeenAt);
  const absent = agents.filter(({ lastSeenAt }) => recorded.includes(lastSeenAt));
  for (const { id } of absent) {
    expect((await fetch(`${url}/api/agents/${id}`, { method: 'DELETE', headers })).ok).toBe(true);
  }
  return absent.map(({ name }) => name).sort();
}

test.each([
  // Only the data folder has the credential of its own agent.
  ['data-folder', unpackDataFolder, ['rack-1', 'rack-2']],
  ['backup', restoreBackup, ['rack-1', 'rack-2', 'vm']],
])('the %s of vklab 0.2.0 opens whole, and the lab works on', async (name, open, absent) => {
  await open(name);
  const dataFolder = join(testLab.folder, name);
  const url = await urlOf(testLab.start(name, ['serve', '--port', '0'], KEEP_ALL));
  const { adminToken, joinToken } = await readLocalLab(dataFolder);
  const statusOf = async (token: string) =>
    (await fetch(`${url}/api/runs`, { headers: { authorization: `Bearer ${token}` } })).status;

  // A reply may gain fields.
  const today = await readReplies(url, adminToken);
  for (const path of Object.keys(replies)) {
    expect.soft(today[path], path).toMatchObject(lastingPartOf(path));
  }
  expect([await statusOf(tokens.working), await statusOf(tokens.revoked)]).toEqual([200, 401]);

  const database = await findPrivatePostgres(postgresIn(dataFolder));
  await withDatabase(database, pino({ enabled: false }), expectSameJudgements);

  const agent = testLab.start(name, ['agent', '--url', url], { VKLAB_JOIN_TOKEN: joinToken });
  await agent.says(/waiting for tasks/);
  expect(await retireAbsentAgents(url, adminToken)).toEqual(absent);
  const sides = ['--base', 'main', '--head', 'planted', '-o', 'SCALE'];
  expectPlantedBug(await reportOf(testLab.start(name, ['run', ...sides, '--json']), 1));
});
