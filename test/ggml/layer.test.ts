import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { localLab } from '../../cli/client/environment.ts';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { fingerprintOf } from '../../core/layer/spirv.ts';
import { runSchema } from '../../core/protocol/run.ts';
import { commit, git } from '../support/git.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

const SHADERS = 'src/ggml-vulkan/vulkan-shaders';
const ONE_ARGMAX = ['-o', 'ARGMAX', '-p', String.raw`\[32,1,`];

const sample = await prepareSample(dataFolder(process.env));
const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
const checkout = join(folder, 'mine');
const lab = vklab(['up', '--port', '0']);

async function isReady() {
  if (lab.exitCode !== null) throw new Error(String((await lab).stderr));
  const fleet = await (await localLab(process.env))?.call('GET /api/agents');
  return fleet?.agents.some(({ connected }) => connected);
}

beforeAll(async () => {
  await git(folder, 'clone', '--quiet', '--branch', sample.base, sample.repo, 'mine');
  await vi.waitUntil(isReady, { timeout: 120_000, interval: 200 });
});

afterAll(async () => {
  lab.kill();
  await lab;
  await rm(folder, { recursive: true, force: true });
});

async function judge(head: string, ...args: string[]) {
  const sides = ['--base', sample.base, '--head', head];
  const { stdout, stderr } = await vklab(['run', '--json', '--suite', 'ops', ...sides, ...args], {
    cwd: checkout,
  });
  expect(stdout, String(stderr)).not.toBe('');
  const run = runSchema.parse(JSON.parse(String(stdout)));
  return { ...run, result: run.jobs[0].result };
}

function inject(faults: string, ...args: string[]) {
  return judge(sample.base, ...ONE_ARGMAX, '--head-env', `VKLAB_LAYER_FAULTS=${faults}`, ...args);
}

describe('a fault that is injected into head', () => {
  test.each([
    ['create-device', 'init-failure', undefined],
    ['out-of-memory,from=1', 'out-of-memory', undefined],
    ['compile-error', 'pipeline-failure', 'argmax_f32'],
    ['device-lost', 'device-lost', 'argmax_f32'],
  ])('%s is found as %s', async (fault, kind, shader) => {
    const { verdict, result } = await inject(fault);
    expect(verdict).toBe('regression');
    const findings = result.explanations.map(({ finding }) => [finding.kind, finding.shader?.name]);
    expect(findings).toEqual([[kind, shader]]);
  });

  test('compile-crash names the shader and its constants, and its SPIR-V is saved', async () => {
    const saved = await scratchFolder();
    const { result } = await inject('compile-crash,shader=argmax_f32', '--save-shaders', saved);

    // ggml gives this shader the subgroup size as its one constant.
    const constant = result.environments.head['gpu.subgroupSize'];
    const [{ finding }] = result.explanations;
    expect(finding).toMatchObject({
      kind: 'driver-crash',
      summary: expect.stringContaining(`while compiling \`argmax_f32\`, constant ${constant}.`),
    });
    const module = (await readdir(saved)).find((name) => name.endsWith('.spv'));
    expect(fingerprintOf(await readFile(join(saved, module))).key).toBe(finding.shader.key);
  });

  test('hang names the last dispatch before the fence', async () => {
    const { result } = await inject('hang,shader=argmax_f32', '--hang-timeout', '3');
    expect(result.explanations).toMatchObject([
      {
        change: 'regressed',
        finding: {
          kind: 'gpu-hang',
          summary: expect.stringMatching(
            /^No fence signalled for \d+ s after dispatching `argmax_f32`/,
          ),
        },
      },
    ]);
  });

  test('compile-slow is no hang, though it outlasts all three hang timeouts of a case', async () => {
    const { verdict, result } = await inject('compile-slow,seconds=12', '--hang-timeout', '3');
    expect({ verdict, ...result }).toMatchObject({ verdict: 'pass', explanations: [] });
    expect(result.shaders.slowestCompiles[0].name).toBe('argmax_f32');
    expect(result.shaders.slowestCompiles[0].seconds).toBeGreaterThanOrEqual(12);
  });
});

describe('a change to two shaders', () => {
  async function edited(name: string, from: string, to: string) {
    const source = await readFile(join(checkout, SHADERS, name), 'utf8');
    expect(source).toContain(from);
    return { [`${SHADERS}/${name}`]: source.replace(from, to) };
  }

  beforeAll(async () => {
    await git(checkout, 'switch', '--quiet', '--create', 'greedy');
    await commit(checkout, {
      ...(await edited('argmax.comp', 'shared uint tmp[BLOCK_SIZE]', 'shared uint tmp[5120]')),
      ...(await edited(
        'mul_mat_vec_p021.comp',
        'data_d[idst] =',
        'data_d[min(idst, 0xFFFFFFFEu)] =',
      )),
    });
  });

  test('passes on the device, but for the variant that it never dispatches', async () => {
    const permuted = String.raw`type_a=f16,type_b=f32,m=1056,n=1,k=128,bs=\[2,1\],nr=\[4,1\],per=\[0,2,1,3\]`;
    const selection = ['-o', 'ARGMAX,MUL_MAT', '-p', String.raw`\[32,1,|${permuted}`];
    const { verdict, shaders } = await judge('greedy', ...selection);

    // ggml builds that shader with and without subgroup adds, and a device takes one of the two.
    const variant = expect.stringMatching(/^mul_mat_vec_p021_f16_f32/);
    expect(verdict).toBe('pass');
    expect(shaders).toEqual({ ran: ['argmax_f32', variant], untested: [variant], unsure: [] });
  });

  test('is red on the MTT X300 twin, since it needs 20 KiB of shared memory', async () => {
    const { verdict, result } = await judge('greedy', ...ONE_ARGMAX, '--twin', 'mtt-x300');
    expect(verdict).toBe('regression');
    expect(result.twin.notImitated).toContainEqual(expect.stringContaining('`subgroupSize`'));
    expect(result.explanations).toMatchObject([
      {
        base: { outcome: 'passed' },
        finding: { kind: 'device-limit', summary: expect.stringMatching(/`argmax_f32`.*16384/) },
      },
    ]);
  });
});
