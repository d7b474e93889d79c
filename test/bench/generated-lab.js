import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { readLocalLab } from '../../orchestrator/local-lab-discovery.ts';
import { startPrivatePostgres } from '../../orchestrator/store/private-postgres.ts';
import { generateLab, PATIENCE } from '../support/generated-lab/lab.ts';

/** Serves a lab of this extent for as long as `work` takes. It stays in `keep`, if that is given. */
export async function withGeneratedLab(extent, keep, work) {
  const dataFolder = keep ? resolve(keep) : await mkdtemp(join(tmpdir(), 'vklab-bench-'));
  await mkdir(dataFolder, { recursive: true });
  const postgres = await startPrivatePostgres(join(dataFolder, 'postgres'));
  try {
    const generated = await generateOnce(postgres.url, dataFolder, extent);
    return await withLab(postgres.url, dataFolder, (lab) => work(lab, generated));
  } finally {
    await postgres.stop();
    if (!keep) await rm(dataFolder, { recursive: true });
  }
}

async function generateOnce(databaseUrl, dataFolder, extent) {
  const file = join(dataFolder, 'generated.json');
  if (!existsSync(file)) {
    const began = performance.now();
    const generated = await generateLab({ databaseUrl, dataFolder, ...extent });
    await writeFile(file, JSON.stringify(generated));
    const seconds = Math.round((performance.now() - began) / 1000);
    console.log(`Generated ${extent.runs} runs in ${seconds} s`);
  }
  return JSON.parse(await readFile(file, 'utf8'));
}

/** The lab is a process of its own. */
async function withLab(databaseUrl, dataFolder, work) {
  const env = {
    ...PATIENCE,
    DATABASE_URL: databaseUrl,
    VKLAB_DATA_DIR: dataFolder,
    VKLAB_LOG_LEVEL: 'warn',
  };
  const vklab = execa({ env: { ...env, VKLAB_URL: '', VKLAB_TOKEN: '' }, reject: false });
  const began = performance.now();
  const server = vklab({ stdout: 'inherit' })`node dist/vklab.js serve --port 0`;
  try {
    const found = async () =>
      (await readLocalLab(dataFolder)) ?? Promise.reject(new Error('The lab is not up.'));
    const { url, adminToken } = await pRetry(found, { retries: 6000, minTimeout: 20, factor: 1 });
    return await work({ url, adminToken, vklab, env, startMs: performance.now() - began });
  } finally {
    server.kill();
    await server;
  }
}
