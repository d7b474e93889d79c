import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { localLab } from '../../cli/client/environment.ts';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { onlyLavapipe } from '../support/lavapipe.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';
import { plant, reportOf } from './staging.ts';

const sample = await prepareSample(dataFolder(process.env));
const HEADERS = `-I${join(sample.repo, 'include')}`;

// The lab's kernel log is a file, whose lines `dmesg` prints once.
const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
const kernelLog = join(folder, 'kernel.log');
await writeFile(kernelLog, '');
await writeFile(join(folder, 'dmesg'), `#!/bin/sh\ncat '${kernelLog}' && : > '${kernelLog}'\n`, {
  mode: 0o755,
});
const lab = vklab(['up', '--port', '0'], {
  env: { ...(await onlyLavapipe(folder)), PATH: folder + delimiter + process.env.PATH },
});

async function isReady() {
  if (lab.exitCode !== null) throw new Error(String((await lab).stderr));
  const fleet = await (await localLab(process.env))?.call('GET /api/agents');
  return fleet?.agents.some(({ connected }) => connected);
}

beforeAll(() => vi.waitUntil(isReady, { timeout: 120_000, interval: 200 }));

afterAll(async () => {
  lab.kill();
  await lab;
  await rm(folder, { recursive: true, force: true });
});

function run(...args: string[]) {
  return vklab(['run', '--suite', 'ops', '--base', sample.base, '--head', sample.base, ...args], {
    cwd: sample.repo,
  });
}

const SHAPE = String.raw`m=16,n=9,k=256,bs=\[1,1\],nr=\[1,1\],per=\[0,1,2,3\],k_v=0,o=1`;
const MATMUL = ['-o', 'MUL_MAT', '-p', `type_a=f32,type_b=f32,${SHAPE}`];

describe('NVIDIA GB10', () => {
  test('a hang under one switch is named by its case, its shader and that switch', async () => {
    const variants = [...MATMUL, '--target', 'default,default/no-fp16'];
    // Lavapipe compiles at the first dispatch, which a timeout this short would take for a hang.
    expect((await run(...variants)).exitCode).toBe(0);

    const faults = 'hang,shader=matmul_f32_f32_fp32;compile-slow,shader=matmul_f32_f32,seconds=5';
    const args = [
      ...variants,
      '--head-env',
      `VKLAB_LAYER_FAULTS=${faults}`,
      '--hang-timeout',
      '1.5',
    ];
    const report = await reportOf(run(...args), 1);
    expect(report).toMatch(/MUL_MAT regressed only on default\/no-fp16.*GGML_VK_DISABLE_F16 1/);
    expect(report).toMatch(/MUL_MAT\(.*n=9.*\n.*hung.*No fence signalled .* matmul_f32_f32_fp32/);
    expect(report).toMatch(/Slowest compiles: matmul_f32_f32 \d/);
    expect(report).toMatch(/vklab ops .*n=9.* --env GGML_VK_DISABLE_F16=1/);
  });

  test('a device that can be created only now and then is given with its rate', async () => {
    const turns = ['--head-env', `TURN_FILE=${join(await scratchFolder(), 'turn')}`];
    const args = ['-o', 'ARGMAX', '-p', String.raw`\[32,1,`, ...turns];
    const report = await reportOf(run(...args, ...(await plant('unsteady-device', HEADERS))), 1);
    const [, failures, runs] = /Head \w+ in (\d+) of (\d+) runs/.exec(report).map(Number);
    expect(failures / runs).toSatisfy((rate) => rate > 0.3 && rate < 0.7);
    expect(report).toContain('createDevice: ErrorInitializationFailed');
  });
});

describe('Intel UHD 630', () => {
  const CASES = [
    '-o',
    'MUL_MAT_ID',
    '-p',
    'type_a=f32,.*n_mats=4,n_used=2,b=0,m=(8|512),n=1,.*skip=0',
  ];

  test("damaged sentinels are tied to the kernel's fence timeout", async () => {
    const fault = [
      ...(await plant('fence-timeout', HEADERS)),
      '--head-env',
      `KERNEL_LOG=${kernelLog}`,
    ];
    const report = await reportOf(run(...CASES, ...fault), 1);
    expect(report).toMatch(
      /MUL_MAT_ID\(.*m=512.*sentinel mismatch.*Fence expiration time out i915/s,
    );
    expect(report).toMatch(/1 passed, 1 failed/);
  });

  test('the workaround is reported as lost support', async () => {
    const report = await reportOf(run(...CASES, ...(await plant('workaround', HEADERS))), 1);
    expect(report).toMatch(/Lost support\s+• MUL_MAT_ID\(.*m=512/);
  });
});

test('Adreno 750: a crash in the compiler names the shader and its constants', async () => {
  const fault = ['--head-env', 'VKLAB_LAYER_FAULTS=compile-crash,shader=matmul_f32_f32'];
  const report = await reportOf(
    run(...MATMUL, ...fault, '--save-shaders', await scratchFolder()),
    1,
  );
  expect(report).toMatch(/crashed in the driver while compiling matmul_f32_f32\b.*, constants \d+/);
});
