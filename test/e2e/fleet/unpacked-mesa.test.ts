import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { recoverAndCheck } from '../../../agent/devices/recovery.ts';
import { createMachineContext } from '../../../cli/machine/machine-context.ts';
import { COMPILE_ONLY_GPUS } from '../../../core/devices/compile-only.ts';
import { addCompileDevices } from '../../support/compile-devices.ts';
import { startEmptyLab } from '../../support/empty-lab.ts';
import { onlyLavapipe } from '../../support/lavapipe.ts';
import { sharedNativeParts } from '../../support/native.ts';
import { createTestLab, expectPlantedBug, expectRefusal, reportOf } from '../lab/test-lab.ts';
import { packageWithToySuite } from '../suites/toy-package.ts';

/** The toy suite, which executes nothing, with a judge that claims a shader ran. */
const SUITE = `{ ...censusSuite, executesNothing: true, async loadLogic() {
  const { plan, judge } = await censusSuite.loadLogic();
  const changed = { ran: ['scale_f32'], untested: [], unsure: [] };
  const counts = { built: 1, dispatched: 1, unidentified: 0 };
  const shaders = { ...counts, changed, noLongerDispatched: [], slowestCompiles: [] };
  return { plan, judge: (...given) => {
    const judged = judge(...given);
    return { ...judged, result: { ...judged.result, shaders } };
  } };
} }`;

const testLab = await createTestLab(await packageWithToySuite(SUITE));
const { folder, repo, start } = testLab;
const data = join(folder, 'lab');
const build = join(folder, 'build');

/** A system whose only driver is a lavapipe that says it is as old as Debian 12's. */
const OLD_SYSTEM = {
  XDG_DATA_DIRS: join(folder, 'share'),
  VK_DRIVER_FILES: undefined,
  VK_ICD_FILENAMES: undefined,
};

beforeAll(async () => {
  await addCompileDevices(data);
  const manifest = JSON.parse(await readFile((await onlyLavapipe(folder)).VK_DRIVER_FILES, 'utf8'));
  manifest.ICD.api_version = '1.3.230';
  await mkdir(join(folder, 'share/vulkan/icd.d'), { recursive: true });
  await writeFile(join(folder, 'share/vulkan/icd.d/lvp_icd.json'), JSON.stringify(manifest));
  await execa('cmake', ['-GNinja', '-S', repo.folder, '-B', build, '-DGGML_VULKAN=ON']);
  await execa('ninja', ['-C', build]);
}, 600_000);

async function listDevices(env) {
  return JSON.parse((await start('lab', ['devices', '--json'], env).ending).stdout).devices;
}

test('every compile-only device starts, with its real limits', async () => {
  const [lavapipe, ...faked] = await listDevices(OLD_SYSTEM);

  expect(lavapipe).toMatchObject({ id: 'mesa/lavapipe', software: true });
  expect(faked.map(({ compileOnly }) => compileOnly)).toEqual(
    COMPILE_ONLY_GPUS.map(({ name }) => name),
  );
  expect(faked.filter(({ pci, name }) => pci || !name.endsWith('(compiled, not run)'))).toEqual([]);
  const facts = faked.map((it) => `${it.vendor} ${it.limits.maxComputeSharedMemorySize}`);
  expect(facts).toEqual(expect.arrayContaining(['qualcomm 32768', 'amd 65536', 'apple 32768']));
  const intel = faked.filter(({ vendor }) => vendor === 'intel');
  expect(new Set(intel.map(({ deviceId }) => deviceId)).size).toBe(5);
});

test('whoever names a driver keeps it', async () => {
  const [lavapipe] = await listDevices({ XDG_DATA_DIRS: OLD_SYSTEM.XDG_DATA_DIRS });
  expect(lavapipe.id).not.toBe('mesa/lavapipe');
});

test('a check computes on lavapipe, only starts a compile-only device, and resets neither', async () => {
  const { signal } = new AbortController();
  const env = { ...process.env, ...(await sharedNativeParts(folder)), ...OLD_SYSTEM };
  const context = await createMachineContext({ ...env, VKLAB_DATA_DIR: data }, folder, signal);
  const owner = { ...context.owner, hooks: { reset: ['false'] } };
  const check = (deviceId) =>
    recoverAndCheck({ ...context, owner }, { deviceId, recovery: 'reset' }, signal);

  expect(await Promise.all(['mesa/lavapipe', 'mesa/rdna3'].map(check))).toEqual([
    { outcome: 'passed', detail: 'It computed and copied correctly.' },
    { outcome: 'passed', detail: 'Its driver starts. A compile-only device computes nothing.' },
  ]);
});

test('the sandbox, the printed command and `vklab ops` all use the current lavapipe', async () => {
  const command = ['run', '--head', 'planted', '--untrusted', '-o', 'SCALE', '--json'];
  const run = await reportOf(start('lab', command, OLD_SYSTEM), 1);

  expectPlantedBug(run);
  expect(run.jobs).toHaveLength(1);
  const [{ result }] = run.jobs;
  const driver = result.environments.head['driver.version'];
  expect(Number(/^Mesa (\d+)/.exec(driver)[1])).toBeGreaterThanOrEqual(26);

  // The commands before it build head. No bundle of the agent's may take that build's place.
  const line = result.explanations[0].command.split('\n').at(-1);
  expect(line).toContain(`LD_LIBRARY_PATH=${data}/tools/mesa`);
  expect(line).not.toContain('bundles');

  const byHand = await execa('sh', ['-c', line], { cwd: folder, all: true });
  expect(byHand.all).toContain(result.device.name);

  const flags = ['-o', 'SCALE', '--env', 'GGML_VK_VISIBLE_DEVICES=0', '--json'];
  // Someone who has never started a lab has no probe yet.
  const env = { ...OLD_SYSTEM, VKLAB_PROBE: undefined };
  const { stdout } = await start('lab', ['ops', build, ...flags], env).ending;
  expect(JSON.parse(stdout)).toMatchObject({
    verdict: 'pass',
    environments: { head: { 'driver.version': driver, 'env.GGML_VK_DISABLE_COOPMAT': '1' } },
  });
});

const DEFAULT_SET = ['AMD RDNA 3', 'Adreno 750', 'Intel Arc A770'].map(
  (title) => `${title} (compiled, not run)`,
);

test('`vklab compare` judges on each default device, or on those that it is told', async () => {
  const compare = (...flags) =>
    start('lab', ['compare', build, build, '--suite', 'census', ...flags]);
  const junit = join(folder, 'junit.xml');

  const { verdict, devices } = JSON.parse(
    (await compare('--json', '--junit', junit).ending).stdout,
  );
  expect(verdict).toBe('pass');
  expect(devices.map(({ device }) => device.name).sort()).toEqual(DEFAULT_SET);
  expect(await readFile(junit, 'utf8')).toContain('<testsuites');

  const { stdout } = await compare('--device', 'apple').ending;
  expect(stdout).toMatch(/Apple M1 \(compiled, not run\).*Honeykrisp.*No shader\s+ran/s);
  await expectRefusal(compare('--device', 'mali'), /No device matches "mali".*Adreno 750/);
});

test('devices that are set up beside an agent serve a waiting suite in its sandbox, and no other', async () => {
  const lab = await startEmptyLab(testLab);
  const flags = ['--head', 'planted', '--untrusted', '--suite', 'ops,census', '-o', 'ADD'];
  const command = lab.command('run', ...flags);
  await command.says(/no enrolled device fits/);
  const agentData = join(folder, 'late-agent');
  const agent = lab.startAgent([], { VKLAB_DATA_DIR: agentData });
  await agent.says(/task started/);
  await addCompileDevices(agentData);

  const run = await reportOf(command, 0);

  expect(run.jobs.map(({ suite, result }) => `${suite} ${result.device.name}`).sort()).toEqual([
    ...DEFAULT_SET.map((name) => `census ${name}`),
    expect.stringMatching(/^ops llvmpipe/),
  ]);
  expect(run.shaders).toMatchObject({ ran: [], untested: [expect.stringContaining('scale')] });
});
