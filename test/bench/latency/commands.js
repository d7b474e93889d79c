import { cp, mkdtemp, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { installation } from '../../../cli/installation.ts';
import { logKey } from '../../../orchestrator/store/logs.ts';
import { onlyLavapipe } from '../../support/lavapipe.ts';
import { createMiniGgml, EDITS } from '../../support/mini-ggml.ts';
import { sharedNativeParts } from '../../support/native.ts';

const REPOSITORY = 'mini-ggml';
const ON_LAVAPIPE = '--suite ops --device llvmpipe';

/** A checkout of the tiny ggml, and a data folder in which both of its sides are built. */
export async function prepareMachine(folder) {
  const repo = await createMiniGgml(join(folder, REPOSITORY));
  await repo.branch('harmless', EDITS.harmless);
  await repo.branch('planted', EDITS.breakScale);
  await repo.branch('unbuildable', EDITS.shaderError);
  const env = {
    ...(await onlyLavapipe(folder)),
    ...(await sharedNativeParts(folder)),
    VKLAB_DATA_DIR: join(folder, 'data'),
    VKLAB_URL: '',
    VKLAB_TOKEN: '',
  };
  const machine = { folder, cwd: repo.folder, env };
  await time(machine, `run --head harmless ${ON_LAVAPIPE}`);
  const bundles = join(env.VKLAB_DATA_DIR, 'agent', 'bundles');
  const program = (await readdir(bundles, { recursive: true })).find((path) =>
    path.endsWith('bin/test-backend-ops'),
  );
  await cp(dirname(join(bundles, program)), join(folder, 'bin'), { recursive: true });
  return machine;
}

function start({ cwd, env }, line, values = {}, options = {}) {
  const args = line.split(' ').map((word) => values[word] ?? word);
  return execa('node', [installation.binary, ...args], { cwd, env, reject: false, ...options });
}

/** Exit code 1 is a command's finding. Any higher one means that it did not do its work. */
async function time(place, line, values) {
  const { exitCode, stderr, durationMs } = await start(place, line, values, { stdout: 'ignore' });
  if (exitCode !== 0 && exitCode !== 1) throw new Error(`vklab ${line}: ${exitCode}\n${stderr}`);
  return durationMs;
}

/** They change nothing that matters to the next round. A word in capitals stands for a value. */
const REPEATABLE = [
  ...['runs', 'runs -n 1000 --json', 'runs topic-10001', 'dashboard', 'devices --lab'],
  ...['show RUN', 'show NIGHT', 'show NIGHT --markdown', 'show NIGHT --json', 'cancel RUN'],
  ...['log JOB', 'log JOB --json', 'diagnose LOG', 'nights list GENERATED', 'skips'],
  ...['invite ana', 'token list', 'builders list', 'builders builds', 'github setup'],
  ...['drain HOST', 'resume HOST', 'config schema', 'config reference', 'service print'],
  ...['devices', 'doctor', 'setup --dry-run'],
];

const STANDALONE = ['ops PROGRAM', 'compare PROGRAM PROGRAM'];

/** These need an agent. The first round of each builds, so the median is of a warm one. */
const WITH_AGENT = [
  `run --head harmless ${ON_LAVAPIPE}`,
  `run --head planted ${ON_LAVAPIPE}`,
  `run --head unbuildable ${ON_LAVAPIPE}`,
  `bisect --good main --bad planted ${ON_LAVAPIPE}`,
];
const NIGHT = `run --nightly ${ON_LAVAPIPE}`;

export async function timeCommands({ lab, generated, machine, repeat, withBackup }) {
  const { longest, runs, repository } = generated;
  const scratch = await mkdtemp(join(machine.folder, 'scratch-'));
  const values = {
    RUN: longest.runId,
    NIGHT: runs.findLast(({ trigger }) => trigger === 'nightly').id,
    JOB: longest.id,
    LOG: join(lab.env.VKLAB_DATA_DIR, logKey({ id: longest.attemptId })),
    HOST: longest.machine.host.name,
    GENERATED: repository,
    PROGRAM: join(machine.folder, 'bin', 'test-backend-ops'),
    CHECKOUT: machine.cwd,
    ARCHIVE: join(scratch, 'lab.tar.gz'),
    AGENT: `agent-${Date.now()}`,
  };
  const withVariables = (more) => ({ ...machine, env: { ...machine.env, ...more } });
  const client = withVariables({ VKLAB_URL: lab.url, VKLAB_TOKEN: lab.adminToken });
  const times = { 'serve (until it answers)': lab.startMs };
  const once = async (line, place = client) => {
    times[line] = await time(place, line, values);
  };
  const often = async (line, place = client, name = line) => {
    times[name] = await repeat(() => time(place, line, values));
  };

  for (const line of REPEATABLE) await often(line);
  // ggml passes over a software device unless it is named.
  for (const line of STANDALONE) await often(line, withVariables({ GGML_VK_VISIBLE_DEVICES: '0' }));
  await often(WITH_AGENT[0], machine, `${WITH_AGENT[0]}, with no lab up`);
  await often('show', machine, 'show, with no lab up');

  const began = performance.now();
  const invite = await start(client, 'token create AGENT --kind join', values);
  const joining = withVariables({ VKLAB_URL: lab.url, VKLAB_JOIN_TOKEN: invite.stdout.trim() });
  const agent = start(joining, 'agent --name AGENT --refuse-untrusted', values);
  try {
    await pRetry(() => once('builders approve AGENT'), { retries: 50, factor: 1, minTimeout: 50 });
    times['agent (invited, enrolled and approved)'] = performance.now() - began;
    for (const line of WITH_AGENT) await often(line);
    // A first night is cut into many slices, since nothing is known of its length.
    await time(client, NIGHT);
    await often(NIGHT);
    const { stdout } = await start(client, `${WITH_AGENT[0]} --json`);
    values.SMALL_RUN = JSON.parse(stdout).id;
    for (const line of ['rerun SMALL_RUN', 'repro SMALL_RUN']) await often(line);
    await once('builders dismiss AGENT');
  } finally {
    agent.kill();
    await agent;
  }
  const { stdout } = await start(client, 'token list --json');
  values.TOKEN = JSON.parse(stdout).tokens.findLast(({ kind }) => kind === 'agent').id;
  await once('token revoke TOKEN');
  await once(`nights follow CHECKOUT --name ${REPOSITORY}`);
  await once(`nights unfollow ${REPOSITORY}`);
  if (!withBackup) return times;
  await once('backup ARCHIVE', withVariables(lab.env));
  await once('restore ARCHIVE', withVariables({ VKLAB_DATA_DIR: join(scratch, 'restored') }));
  return times;
}
