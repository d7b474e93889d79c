import { readFile, writeFile } from 'node:fs/promises';
import { execa } from 'execa';

const STAMP = 'orchestrator/store/generated/made-from.txt';

/** Generates the Prisma client, unless the one in place is of this schema and this Prisma. */
export async function generateClient() {
  const { version } = JSON.parse(await readFile('node_modules/prisma/package.json', 'utf8'));
  const inputs = `${version}\n${await readFile('prisma/schema.prisma', 'utf8')}`;
  if (inputs === (await readFile(STAMP, 'utf8').catch(() => ''))) return;
  await execa('prisma', ['generate'], {
    preferLocal: true,
    // Generating needs no schema engine, but Prisma downloads one unless it is pointed at a program.
    env: { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' },
  });
  await writeFile(STAMP, inputs);
}
