import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

// This file and its built form in dist/ both lie one folder below the package's root.
const root = fileURLToPath(new URL('..', import.meta.url));

/** The files that ship with vklab. */
export const installation = {
  manifest: join(root, 'package.json'),
  binary: join(root, 'dist', 'vklab.js'),
  dashboard: join(root, 'dist', 'dashboard'),
  native: join(root, 'native'),
  migrations: join(root, 'prisma', 'migrations'),
};

/** The folder that holds all that vklab keeps on this machine. */
export function dataFolder(env: NodeJS.ProcessEnv): string {
  const shared = env.XDG_DATA_HOME || join(homedir(), '.local', 'share');
  return resolve(env.VKLAB_DATA_DIR || join(shared, 'vklab'));
}

export function version(): string {
  const manifest: { version: string } = JSON.parse(readFileSync(installation.manifest, 'utf8'));
  return manifest.version;
}
