import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AGENT_FILE } from '../core/join-command.ts';
import { temporaryPrefix } from '../filesystem/temporary-folders.ts';

/** Defined only in the agent's one file, which has no package around it. */
declare const PACKED: { version: string; native: Record<string, string> };
const packed = typeof PACKED === 'undefined' ? null : PACKED;

// This file and its built form in dist/ both lie one folder below the package's root.
const root = fileURLToPath(new URL('..', import.meta.url));

/** The files that ship with vklab. */
export const installation = {
  manifest: join(root, 'package.json'),
  binary: join(root, 'dist', 'vklab.js'),
  dashboard: join(root, 'dist', 'dashboard'),
  isAgentFile: packed !== null,
  agentFile: packed ? fileURLToPath(import.meta.url) : join(root, 'dist', AGENT_FILE),
  get native(): string {
    if (!packed) return join(root, 'native');
    return unpack(packed.native, join(dataFolder(process.env), 'agent', 'native'));
  },
  migrations: join(root, 'prisma', 'migrations'),
};

/** The folder that holds all that vklab keeps on this machine. */
export function dataFolder(env: NodeJS.ProcessEnv): string {
  const shared = env.XDG_DATA_HOME || join(homedir(), '.local', 'share');
  return resolve(env.VKLAB_DATA_DIR || join(shared, 'vklab'));
}

export function version(): string {
  if (packed) return packed.version;
  const manifest: { version: string } = JSON.parse(readFileSync(installation.manifest, 'utf8'));
  return manifest.version;
}

/** Gives a folder under `parent` that holds these files. Several processes may ask at once. */
function unpack(files: Record<string, string>, parent: string): string {
  const key = createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 16);
  const folder = join(parent, key);
  if (existsSync(folder)) return folder;
  mkdirSync(parent, { recursive: true });
  const staging = mkdtempSync(temporaryPrefix('unpacking', parent));
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(staging, path)), { recursive: true });
      writeFileSync(join(staging, path), text);
    }
    renameSync(staging, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}
