import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

const SCHEMA = 'prisma/schema';
const STAMP = 'orchestrator/store/generated/made-from.txt';

/** The schema's files as one text. */
export async function readSchema() {
  const names = (await readdir(SCHEMA)).sort();
  const texts = await Promise.all(names.map((name) => readFile(join(SCHEMA, name), 'utf8')));
  return texts.join('\n');
}

/** Generates the Prisma client, unless the one in place is of this schema and this Prisma. */
export async function generateClient() {
  const { version } = JSON.parse(await readFile('node_modules/prisma/package.json', 'utf8'));
  const inputs = `${version}\n${await readSchema()}`;
  if (inputs === (await readFile(STAMP, 'utf8').catch(() => ''))) return;
  await execa('prisma', ['generate', '--schema', SCHEMA], {
    preferLocal: true,
    // Generating needs no schema engine, but Prisma downloads one unless it is pointed at a program.
    env: { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' },
  });
  await writeFile(STAMP, inputs);
}
