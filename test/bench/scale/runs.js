// Submits runs, has the fleet complete them, and makes copies of them in the database.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { PACK_TYPE } from '../../../core/protocol/run.ts';

const LOOK_MS = 20;

/** Base and head, each with its pack. */
export async function makeSides(folder) {
  await mkdir(join(folder, 'tests'), { recursive: true });
  const git = execa({ cwd: folder });
  await git`git init --quiet`;
  const sides = {};
  for (const label of ['base', 'head']) {
    await writeFile(join(folder, 'tests/test-backend-ops.cpp'), `// ${label}\n`);
    await git`git add --all`;
    const { stdout: tree } = await git`git write-tree`;
    const options = { input: `${tree}\n`, encoding: 'buffer', stripFinalNewline: false };
    const { stdout } = await git(options)`git pack-objects --stdout --revs`;
    sides[label] = { tree, commit: null, label, pack: Buffer.from(stdout) };
  }
  return sides;
}

/** Each suite has a repository of its own, since the lab remembers a repository's cases. */
export async function register({ call, adminToken }, sides, repository) {
  for (const { pack } of Object.values(sides)) {
    const type = { 'content-type': PACK_TYPE };
    await call(`POST /api/repositories/${repository}/packs`, pack, adminToken, type);
  }
  const [base, head] = Object.values(sides).map(({ pack: _, ...side }) => side);
  return async (rest) =>
    (
      await call('POST /api/runs', { repository, base, head, ...rest }, adminToken, {
        'idempotency-key': crypto.randomUUID(),
      })
    ).id;
}

export async function untilPassed({ sql }, id) {
  for (;;) {
    const [{ verdict }] = await sql('SELECT verdict FROM "Run" WHERE id = $1', [id]);
    if (verdict === 'pass') return;
    if (verdict) throw new Error(`Run ${id} ended as ${verdict}.`);
    await delay(LOOK_MS);
  }
}

const JOBS = 'SELECT id FROM "Job" WHERE "runId" = $1';
const TASKS = `SELECT id FROM "Task" WHERE "jobId" IN (${JOBS})`;
const PARTS = [
  ['Run', 'id = $1', ['id']],
  ['Job', '"runId" = $1', ['id', 'runId']],
  ['Task', `"jobId" IN (${JOBS})`, ['id', 'jobId']],
  ['Attempt', `"taskId" IN (${TASKS})`, ['id', 'taskId']],
];

/** Adds the copies of a run that are numbered from `first` to `last`. */
export async function copyRun({ sql }, id, first, last) {
  await sql('BEGIN');
  for (const [table, where, keys] of PARTS) {
    const renamed = keys.map((key) => `'${key}', t."${key}" || '-' || n`).join();
    const copy = `jsonb_populate_record(t, jsonb_build_object(${renamed}))`;
    const from = `"${table}" t, generate_series($2::int, $3::int) n, ${copy} AS copy`;
    const insert = `INSERT INTO "${table}" SELECT copy.* FROM ${from} WHERE t.${where}`;
    await sql(insert, [id, first, last]);
  }
  await sql('COMMIT');
  await sql('ANALYZE');
}
