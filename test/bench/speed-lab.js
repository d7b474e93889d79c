// A whole lab on the sample of real ggml, and edits of a checkout that are timed through it.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { localLab } from '../../cli/client/environment.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { resolveSource } from '../../cli/source/source.ts';
import { uploadSource } from '../../cli/source/upload.ts';
import { describeRunProgress } from '../../core/reports/progress.ts';

/** Each look costs the lab a few queries, on the cores that the tests need. */
const POLL_MS = 100;

/** Time for an agent to hear that its run was cancelled, and to ask for the next. */
const REST_MS = 2000;

export async function withSampleLab(dataFolder, work) {
  const sample = await prepareSample(dataFolder);
  const checkout = await mkdtemp(join(tmpdir(), 'vklab-bench-'));
  const env = { VKLAB_DATA_DIR: dataFolder, VKLAB_URL: '', VKLAB_TOKEN: '' };
  const up = execa(process.execPath, ['dist/vklab.js', 'up', '--port', '0'], { env });
  try {
    // A clone has its origin's name, and so shares its builds.
    await execa('git', ['clone', '--quiet', '--branch', sample.base, sample.repo, checkout]);
    await Promise.race([up, untilReady(up)]);
    const place = { lab: await localLab(env), checkout, dataFolder, base: sample.base };
    return await work((change) => judge(place, change));
  } finally {
    up.kill();
    await up.catch(() => {});
    await rm(checkout, { recursive: true });
  }
}

/** It tells how to stop it once its agent has joined. */
function untilReady({ stderr }) {
  return new Promise((resolve) => {
    stderr.on('data', (text) => text.includes('Ctrl-C') && resolve());
  });
}

/** Times a change from its upload to its first red or its verdict, and cancels what is left. */
async function judge({ lab, checkout, dataFolder, base }, { path, edit, scope, onProgress }) {
  const { signal } = new AbortController();
  const file = join(checkout, path);
  const original = await readFile(file, 'utf8');
  await writeFile(file, edit(original));
  const source = await resolveSource({ base }, { cwd: checkout, dataFolder, signal });
  await writeFile(file, original);

  const began = performance.now();
  await uploadSource(lab, source, signal);
  const { repository, head } = source;
  const body = { repository, base: source.base, head, options: { scope } };
  let run = await lab.callWithRetries('POST /api/runs', { body });
  while (run.state !== 'done' && !run.jobs[0]?.result && !run.jobs[0]?.earlyResult) {
    onProgress?.(describeRunProgress(run));
    await delay(POLL_MS);
    run = await lab.call('GET /api/runs/:id', { id: run.id });
  }
  const seconds = (performance.now() - began) / 1000;

  await lab.call('POST /api/runs/:id/cancel', { id: run.id });
  await source.scratch.remove();
  await delay(REST_MS);
  const [{ id, result, earlyResult }] = run.jobs;
  const log = await lab.call('GET /api/jobs/:id/log', { id });
  return { seconds, tree: head.tree, result: result ?? earlyResult, log: await log.text() };
}
