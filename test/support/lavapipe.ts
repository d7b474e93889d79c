import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const MANIFESTS = '/usr/share/vulkan/icd.d';

/** Variables under which Vulkan lists lavapipe that many times, and no other device. */
export async function onlyLavapipe(folder: string, copies = 1) {
  const name = (await readdir(MANIFESTS)).find((entry) => entry.startsWith('lvp_icd'));
  const manifest = await readFile(join(MANIFESTS, name), 'utf8');
  const files = Array.from({ length: copies }, (_, copy) => join(folder, `lavapipe-${copy}.json`));
  await Promise.all(files.map((file) => writeFile(file, manifest)));
  return { VK_ICD_FILENAMES: files.join(':'), VK_DRIVER_FILES: files.join(':') };
}

/** Variables under which Vulkan finds no driver. */
export const NO_DRIVER = { VK_ICD_FILENAMES: '/nonexistent', VK_DRIVER_FILES: '/nonexistent' };
