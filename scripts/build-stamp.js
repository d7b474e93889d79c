import { createHash } from 'node:crypto';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * Builds a folder, unless the one in place is of these sources and these packages. So one suite
 * can start while another runs the programs in it.
 * @param {string} folder
 * @param {string[]} sources
 * @param {() => Promise<void>} build
 */
export async function unlessCurrent(folder, sources, build) {
  const stamp = join(folder, '.made-from');
  const inputs = await digestOf(sources);
  if (inputs === (await readFile(stamp, 'utf8').catch(() => ''))) return;
  await rm(stamp, { force: true });
  await build();
  await writeFile(stamp, inputs);
}

/** @param {string[]} sources */
async function digestOf(sources) {
  const listings = await Promise.all(
    sources.map((folder) => readdir(folder, { recursive: true, withFileTypes: true })),
  );
  const files = listings
    .flat()
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const hash = createHash('sha256');
  for (const path of ['package.json', 'package-lock.json', ...files.sort()]) {
    hash.update(`${path}\0`).update(await readFile(path));
  }
  return hash.digest('hex');
}
