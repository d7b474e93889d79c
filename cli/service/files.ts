import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { InputError } from '../../core/errors.ts';
import { AGENT_FILE } from '../../core/join-command.ts';
import type { Variables } from '../../core/variables.ts';
import { decodeText } from '../../filesystem/text-decoding.ts';
import { dataFolder } from '../installation.ts';
import { SCOPES } from './systems/service-unit.ts';

export interface ServiceFiles {
  name: string;
  /** Only the agent's user may enter it. */
  folder: string;
  /** The service's own copy of the agent. */
  program: string;
  settings: string;
  stagedUnit: string;
  log: string;
}

const settingsSchema = z.object({
  scope: z.enum(SCOPES),
  url: z.string(),
  /** The other options of `vklab agent`. */
  args: z.array(z.string()),
  env: z.record(z.string(), z.string()),
  /** Null where the system keeps the log. */
  log: z.string().nullable(),
});
export type ServiceSettings = z.infer<typeof settingsSchema>;

/** What the agent itself reads, beyond what it hands to tested code. */
const AGENT_SETTING = /^(VKLAB_\w+|ADB_\w+|ANDROID_\w+|NODE_EXTRA_CA_CERTS)$/;

/** The agent needs none once it has enrolled, and the others are a lab's. */
const SECRET = /^VKLAB_(\w*TOKEN|GITHUB_\w+|S3_\w+|DIGEST_URL)$/;

export function serviceFiles(name: string, env: NodeJS.ProcessEnv): ServiceFiles {
  const folder = join(dataFolder(env), 'services', name);
  return {
    name,
    folder,
    program: join(folder, AGENT_FILE),
    settings: join(folder, 'settings.json'),
    stagedUnit: join(folder, 'unit'),
    log: join(folder, 'agent.log'),
  };
}

/** A service starts with almost no variables, so it keeps those of the shell that installs it. */
export function variablesToKeep(env: NodeJS.ProcessEnv): Variables {
  const own = Object.entries(env).filter(
    ([name]) => AGENT_SETTING.test(name) && !SECRET.test(name),
  );
  return { ...hostVariables(env), ...Object.fromEntries(own), VKLAB_DATA_DIR: dataFolder(env) };
}

export async function readSettings(file: string): Promise<ServiceSettings | null> {
  if (!existsSync(file)) return null;
  const text = decodeText(await readFile(file));
  try {
    return settingsSchema.parse(JSON.parse(text));
  } catch {
    throw new InputError(`${file} is damaged. Delete it, and install the service again.`);
  }
}

export async function writeSettings(file: string, settings: ServiceSettings): Promise<void> {
  await writeFile(`${file}.new`, JSON.stringify(settings, null, 2), { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
}
