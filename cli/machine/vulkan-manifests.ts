import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const LAVAPIPE_MANIFEST = /lvp_icd[^/]*\.json$/;

/** A manifest names no release of Mesa, only a revision of Vulkan. This is that of Mesa 22.3. */
const NEWEST_BROKEN_LAVAPIPE = 230;

/** The files where the Vulkan loader looks on Linux, for `icd.d` or `explicit_layer.d`. */
export function installedManifests(env: NodeJS.ProcessEnv, kind: string): string[] {
  const shared = (env.XDG_DATA_DIRS || '/usr/local/share:/usr/share').split(':');
  return ['/etc', ...shared].flatMap((root) => entriesOf(join(root, 'vulkan', kind)));
}

/** Whether the system's lavapipe is one that corrupts the heap or crashes on unchanged ggml. */
export function hasOldLavapipe(env: NodeJS.ProcessEnv): boolean {
  const manifest = installedManifests(env, 'icd.d').find(
    (path) => LAVAPIPE_MANIFEST.test(path) && existsSync(path),
  );
  const text = manifest ? readFileSync(manifest, 'utf8') : '';
  return Number(/"api_version":\s*"1\.\d+\.(\d+)"/.exec(text)?.[1]) <= NEWEST_BROKEN_LAVAPIPE;
}

export function entriesOf(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}
