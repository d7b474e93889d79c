import { appendFile, cp, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeEnvironment } from '../../../agent/devices/environment.ts';
import { describeHost } from '../../../agent/devices/host.ts';
import { firstDevices } from '../../../agent/devices/inventory.ts';
import { pinDevice } from '../../../agent/devices/pin.ts';
import { runProbe } from '../../../agent/devices/probe.ts';
import { hostVariables } from '../../../agent/platforms/host-variables.ts';
import { ensureNative, findNative } from '../../../agent/toolchains/build-probe-and-layer.ts';
import { localTransport } from '../../../agent/transports/local.ts';
import { installation } from '../../../cli/installation.ts';
import { InputError } from '../../../core/errors.ts';
import { NO_DRIVER, onlyLavapipe } from '../../support/lavapipe.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const { signal } = new AbortController();
const env = hostVariables(process.env);
const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
const probe = join(folder, 'bin', 'vklab-probe');
const transport = localTransport({ ...env, ...(await onlyLavapipe(folder)) });

beforeAll(async () => {
  // Built as a developer would, so that a compiler warning fails here.
  await execa('cmake', ['-S', installation.native, '-B', folder, '-G', 'Ninja']);
  await execa('cmake', ['--build', folder, '--target', 'vklab-probe']);
});
afterAll(() => rm(folder, { recursive: true, force: true }));

async function script(text) {
  const file = join(await scratchFolder(), 'probe');
  await writeFile(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return file;
}

describe('the probe', () => {
  test('describes lavapipe', async () => {
    const { loader, devices } = await runProbe(probe, transport);
    expect(loader.version).toMatch(/^1\.\d+\.\d+$/);
    expect(devices).toMatchObject([
      {
        index: 0,
        id: expect.stringMatching(/^[0-9a-f]{32}-13$/),
        name: expect.stringContaining('llvmpipe'),
        type: 'cpu',
        vendorId: 0x10005,
        driver: { name: 'llvmpipe', info: expect.stringContaining('Mesa') },
        limits: { maxComputeWorkGroupSize: [1024, 1024, 1024] },
        features: { storageBuffer16BitAccess: true, shaderInt8: true, shaderFloat4: false },
        extensions: expect.arrayContaining(['VK_KHR_16bit_storage']),
      },
    ]);
    expect(devices[0].subgroupSize).toBe(devices[0].limits.maxSubgroupSize);
  });

  test('lists nothing when there is no driver', async () => {
    expect((await runProbe(probe, transport, { env: NO_DRIVER })).devices).toEqual([]);
  });

  test('is understood through what a driver prints around it', async () => {
    const noisy = await script(`echo 'WARNING: {not conformant}'; ${probe}; echo 'unloading }'`);
    expect((await runProbe(noisy, transport)).devices).toHaveLength(1);
  });

  test('says how it died, and what it said', async () => {
    const crashing = await script('echo "in the driver" >&2; kill -SEGV $$');
    await expect(runProbe(crashing, transport)).rejects.toThrow(/SIGSEGV.*\nin the driver/);
  });

  test('is told from another program', async () => {
    await expect(runProbe(await script('echo hello'), transport)).rejects.toThrow(/did not print/);
  });
});

describe('an agent', () => {
  const warnings = [];
  const logger = { warn: (fields) => warnings.push(fields) };
  async function devicesWith(edit, env = {}) {
    const edited = await script(`${probe} | sed '${edit}'`);
    const context = { probe: edited, transport: localTransport({ ...transport.env, ...env }) };
    return firstDevices({ ...context, logger, signal });
  }
  const OLD_LOADER = '0,/"version": "[^"]*"/s//"version": "1.1.0"/';
  const TOO_OLD = '0,/"apiVersion": "[^"]*"/s//"apiVersion": "1.1.128"/';

  test.each([
    [OLD_LOADER, /loader is version 1\.1\.0.*needs 1\.2/],
    [TOO_OLD, /llvmpipe.* has Vulkan 1\.1\.128.*needs 1\.2/],
    ['s/"storageBuffer16BitAccess": true/"storageBuffer16BitAccess": false/', /16-bit storage/],
  ])('does not join with less than ggml needs: %s', async (edit, cause) => {
    await expect(devicesWith(edit)).rejects.toThrow(cause);
  });

  test('says from which version Android has a loader that will do', async () => {
    const old = await script(`${probe} | sed '${OLD_LOADER}'`);
    const phone = { ...transport, os: 'android' };
    await expect(firstDevices({ probe: old, transport: phone, logger, signal })).rejects.toThrow(
      /needs 1\.2\. Android has that from version 13/,
    );
  });

  test('offers only those of its devices that ggml can use, and says so', async () => {
    const twins = await onlyLavapipe(await scratchFolder(), 2);
    expect(await devicesWith(TOO_OLD, twins)).toHaveLength(1);
    expect(warnings).toEqual([{ reason: expect.stringContaining('1.1.128') }]);
  });
});

describe('a pin', () => {
  test("finds the second of two twins, and overrides the run's choice", async () => {
    const twins = await onlyLavapipe(await scratchFolder(), 2);
    const { devices } = await runProbe(probe, transport, { env: twins });
    expect(new Set(devices.map(({ id }) => id)).size).toBe(2);

    const given = { ...twins, GGML_VK_VISIBLE_DEVICES: '0' };
    const pin = await pinDevice({ probe, transport, deviceId: devices[1].id, env: given, signal });
    expect(pin).toMatchObject({ backend: 'Vulkan0', env: { GGML_VK_VISIBLE_DEVICES: '1' } });
  });

  test('never settles for another device', async () => {
    const pinning = pinDevice({ probe, transport, deviceId: 'gone', env: {}, signal });
    await expect(pinning).rejects.toThrow(/gone is not there: Vulkan now lists llvmpipe/);
  });
});

describe('building the probe', () => {
  const building = { toolchain: { cmakeArgs: [] }, env, signal };

  test('happens once for each version of the sources', async () => {
    const sources = join(await scratchFolder(), 'native');
    await cp(installation.native, sources, { recursive: true });
    const location = { part: 'probe', sources, folder: await scratchFolder(), prebuilt: undefined };
    expect(await findNative(location)).toBeNull();

    const built = await ensureNative(location, building);
    const { ino } = await stat(built);
    expect((await runProbe(built, transport)).devices).toHaveLength(1);
    expect((await stat(await ensureNative(location, building))).ino).toBe(ino);

    await appendFile(join(sources, 'probe', 'main.cpp'), '// newer\n');
    expect(await findNative(location)).toBeNull();
  });

  test('points to the doctor when a tool is missing', async () => {
    const location = { part: 'probe', sources: installation.native, folder: await scratchFolder() };
    const failing = ensureNative(location, { ...building, env: { PATH: '/nonexistent' } });
    await expect(failing).rejects.toThrow(/vklab doctor.*cmake: not found/s);
  });

  test('refuses a prebuilt probe that is not there', async () => {
    await expect(findNative({ part: 'probe', prebuilt: '/nonexistent' })).rejects.toThrow(
      InputError,
    );
  });
});

describe('an environment', () => {
  test('has the device, and of the variables only those that concern a GPU', async () => {
    const { loader, devices } = await runProbe(probe, transport);
    const environment = await describeEnvironment({
      transport: localTransport({ HOME: await scratchFolder(), MESA_A: 'host', GGML_B: 'host' }),
      host: await describeHost(),
      env: { GGML_B: 'run', PASSWORD: 'secret' },
      device: devices[0],
      loader,
    });
    expect(environment).toMatchObject({
      'gpu.vendor': 'mesa',
      'gpu.type': 'cpu',
      'driver.name': 'llvmpipe',
      'driver.shaderCache': 'empty',
      'loader.version': loader.version,
      'host.arch': process.arch,
    });
    expect(Object.entries(environment).filter(([key]) => key.startsWith('env.'))).toEqual([
      ['env.GGML_B', 'run'],
      ['env.MESA_A', 'host'],
    ]);
  });

  test('leaves out the parts that are not known', async () => {
    const environment = await describeEnvironment({
      transport,
      host: await describeHost(),
      env: {},
    });
    expect(environment['host.os']).toBe(process.platform);
    expect(Object.keys(environment).filter((key) => /^(gpu|loader|build)\./.test(key))).toEqual([]);
  });
});

describe('vklab devices', () => {
  async function devices(args, variables = {}) {
    const settings = { VKLAB_PROBE: probe, VKLAB_DATA_DIR: await scratchFolder(), VKLAB_URL: '' };
    return vklab(['devices', ...args], { env: { ...transport.env, ...settings, ...variables } });
  }

  test('marks a software device', async () => {
    expect((await devices([])).stdout).toMatch(/llvmpipe.*software/);
    expect(JSON.parse((await devices(['--json'])).stdout).devices).toMatchObject([
      { software: true, class: expect.stringContaining('llvmpipe') },
    ]);
  });

  test('says so when there is none', async () => {
    expect((await devices([], NO_DRIVER)).stdout).toContain('Vulkan lists no device');
  });

  test('needs a lab for --lab', async () => {
    const { exitCode, stderr } = await devices(['--lab']);
    expect({ exitCode, stderr }).toEqual({
      exitCode: 2,
      stderr: expect.stringContaining('No lab'),
    });
  });
});
