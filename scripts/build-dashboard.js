import { createHash } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const SOURCES = ['dashboards', 'core'];
const STAMP = 'dist/dashboard/.made-from';

/** Builds dist/dashboard, unless the one in place is of these sources and these packages. */
export async function buildDashboard() {
  const inputs = await digestInputs();
  if (inputs === (await readFile(STAMP, 'utf8').catch(() => ''))) return;
  // Under any other value, such as a test runner's, Vite bundles React's slow development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({ root: 'dashboards' });
  await writeFile(STAMP, inputs);
}

async function digestInputs() {
  const listings = await Promise.all(
    SOURCES.map((folder) => readdir(folder, { recursive: true, withFileTypes: true })),
  );
  const files = listings
    .flat()
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const paths = ['package-lock.json', ...files.sort()];
  const contents = await Promise.all(paths.map((path) => readFile(path)));
  const hash = createHash('sha256').update(paths.join('\n'));
  for (const content of contents) hash.update(content);
  return hash.digest('hex');
}
