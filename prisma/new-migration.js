// Writes the migration that takes the existing ones to prisma/schema/:
//   node prisma/new-migration.js NAME
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { diffDatabase } from './diff.js';
import { generateClient, readSchema } from './generate.js';

const MIGRATIONS = 'prisma/migrations';

/** Node 20 can't load TypeScript by itself. */
async function loadStore() {
  await generateClient();
  await build({
    entryPoints: ['orchestrator/store/migrations.ts', 'orchestrator/store/private-postgres.ts'],
    outdir: '.cache/store',
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
  return {
    ...(await import('../.cache/store/migrations.js')),
    ...(await import('../.cache/store/private-postgres.js')),
  };
}

async function missingSql() {
  const { migrate, startPrivatePostgres } = await loadStore();
  const folder = await mkdtemp(join(tmpdir(), 'vklab-migration-'));
  const { url, stop } = await startPrivatePostgres(folder);
  try {
    await migrate(url, MIGRATIONS);
    return await diffDatabase(url, await readSchema());
  } finally {
    await stop();
    await rm(folder, { recursive: true });
  }
}

const [name = ''] = process.argv.slice(2);
if (!/^\w+$/.test(name)) {
  console.error('Usage: node prisma/new-migration.js NAME, such as add_timings');
  process.exit(2);
}
const sql = await missingSql();
if (sql) {
  const stamp = new Date().toISOString().replace(/\D/g, '').slice(0, 14);
  const folder = join(MIGRATIONS, `${stamp}_${name}`);
  await mkdir(folder);
  await writeFile(join(folder, 'migration.sql'), `${sql.trim()}\n`);
  console.log(`Wrote ${folder}/migration.sql`);
} else {
  console.log('The migrations already match the schema.');
}
