import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { InputError } from '../../core/errors.ts';

/** How an agent finds its lab, and proves the first time that it may join. */
export interface Invitation {
  url: string;
  joinToken: string | undefined;
}

const credentialSchema = z.object({
  url: z.string(),
  joinTokenHash: z.string(),
  token: z.string(),
});
type Credential = z.infer<typeof credentialSchema>;

function credentialsFile(folder: string): string {
  return join(folder, 'credentials.json');
}

/** The agent's own token for this lab. No other lab is ever shown it. */
export async function savedToken(folder: string, lab: Invitation): Promise<string | undefined> {
  return (await readCredentials(folder)).find((saved) => isFor(saved, lab))?.token;
}

export async function saveToken(folder: string, lab: Invitation, token: string): Promise<void> {
  const others = (await readCredentials(folder)).filter((saved) => !isFor(saved, lab));
  const credential = { url: lab.url, joinTokenHash: hashOf(lab.joinToken), token };
  await writeSecret(credentialsFile(folder), JSON.stringify([credential, ...others], null, 2));
}

/**
 * What the agent enrols with: its last token, by which the lab knows what became of it, or a secret
 * that outlasts a restart. A reply that was lost then costs no invite, and makes no second agent.
 */
export async function enrolmentKey(folder: string, lab: Invitation): Promise<string> {
  const token = await savedToken(folder, lab);
  if (token) return token;
  const file = join(folder, 'enrolment-key');
  if (!existsSync(file)) await writeSecret(file, randomUUID());
  // No two labs are shown the same.
  return hashOf(`${await readFile(file, 'utf8')} ${lab.joinToken}`);
}

async function writeSecret(file: string, text: string): Promise<void> {
  await writeFile(`${file}.new`, text, { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
}

/** A lab that came back on another port is known by its join token, and gains no second agent. */
function isFor(saved: Credential, { url, joinToken }: Invitation): boolean {
  return saved.url === url || saved.joinTokenHash === hashOf(joinToken);
}

function hashOf(joinToken = ''): string {
  return createHash('sha256').update(joinToken).digest('hex');
}

async function readCredentials(folder: string): Promise<Credential[]> {
  const file = credentialsFile(folder);
  if (!existsSync(file)) return [];
  const text = await readFile(file, 'utf8');
  try {
    return z.array(credentialSchema).parse(JSON.parse(text));
  } catch {
    throw new InputError(`${file} is damaged. Delete it, and the agent will enrol again.`);
  }
}
