import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findToolchain } from '../../../cli/machine/toolchain.ts';
import { standInMachine, writeHeaders } from '../../support/stand-in-machine.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const MICROMAMBA = `
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && cp "$BIN/git" "$2/bin/glslc"
cp -r "$VKLAB_DATA_DIR/tools/headers/usr/include" "$2"`;

/** A machine whose one device has bfloat16, and whose glslc does not know it. */
async function machineWith(type, options = {}) {
  const standIn = await standInMachine(options);
  const device = {
    ...{ id: 'one', index: 0, name: 'Some GPU', type, vendorId: 1, deviceId: 1, subgroupSize: 32 },
    ...{ apiVersion: '1.4.0', driver: { name: 'some', info: '1', version: 1 } },
    ...{ limits: {}, extensions: [], heaps: [] },
    features: { shaderBFloat16Type: true, cooperativeMatrix: true },
  };
  const report = { loader: { version: '1.4.0', layers: [] }, devices: [device] };
  await standIn.script('probe', `echo '${JSON.stringify(report, null, 2)}'`);
  await standIn.script('glslc', 'echo "warning: extension not supported: GL_EXT_bfloat16" >&2');
  const env = {
    ...standIn.machine.env,
    VKLAB_PROBE: join(standIn.bin, 'probe'),
    VKLAB_LAYER: standIn.bin,
  };
  return { ...standIn, run: (...args) => vklab(args, { env, extendEnv: false }) };
}

describe('vklab doctor', () => {
  it('lists the real devices and leaves the data folder empty', async () => {
    const folder = await scratchFolder();
    const { stdout } = await vklab(['doctor', '--json'], { env: { VKLAB_DATA_DIR: folder } });
    expect(JSON.parse(stdout).devices).toContainEqual({
      name: expect.stringContaining('llvmpipe'),
      type: 'cpu',
      untested: [],
    });
    expect(JSON.parse(stdout).sandbox).toEqual({
      limits: expect.stringMatching(/^(cgroup-v[12]|measured)$/),
      seccomp: true,
    });
    expect(await readdir(folder)).toEqual([]);
  });

  it('names what is missing or outdated, and exits with 1', async () => {
    const { run, dataFolder, calls } = await machineWith('cpu', { without: ['ninja'] });
    await writeHeaders(dataFolder, 239);
    const { stdout, exitCode } = await run('doctor');
    expect(stdout).toMatch(/^missing +Ninja +install apt package ninja-build$/m);
    expect(stdout).toMatch(/^outdated +Vulkan headers +revision 239/m);
    expect(exitCode).toBe(1);
    expect(await calls('apt-get')).toEqual([]);
  });

  it('gives a build by hand the way to the headers in the data folder', async () => {
    const { run, dataFolder } = await machineWith('cpu');
    const headers = `-DVulkan_INCLUDE_DIR=${join(dataFolder, 'tools/headers/usr/include')}`;
    expect((await run('doctor')).stdout).toContain(
      `To build ggml yourself, give CMake: ${headers}`,
    );
    expect(JSON.parse((await run('doctor', '--json')).stdout).cmakeArgs).toContain(headers);
  });

  it('says what an old glslc leaves untested', async () => {
    const { run } = await machineWith('discrete');
    const { stdout, exitCode } = await run('doctor');
    expect(stdout).toContain('glslc is too old for Some GPU. Untested: bfloat16.');
    expect(stdout).toContain('once micromamba is on the PATH');
    expect(exitCode).toBe(0);
  });

  it('is not ready when the driver crashes', async () => {
    const { run, script } = await machineWith('discrete');
    await script('probe', 'kill -SEGV $$');
    expect(JSON.parse((await run('doctor', '--json')).stdout)).toMatchObject({
      ready: false,
      deviceProblem: expect.stringContaining('SIGSEGV'),
    });
  });
});

describe('vklab setup', () => {
  it('changes nothing on a dry run', async () => {
    const { run, calls, script } = await machineWith('cpu', { without: ['cmake'] });
    await script('micromamba', MICROMAMBA);
    const { stderr, exitCode } = await run('setup', '--dry-run', '--current-glslc');
    expect(stderr).toMatch(/apt package cmake\n.*conda-forge/);
    expect(exitCode).toBe(0);
    expect([...(await calls('apt-get')), ...(await calls('micromamba'))]).toEqual([]);
  });

  it.each([
    ['discrete', [], true],
    ['discrete', ['--for', 'tests'], false],
    ['cpu', [], false],
    ['cpu', ['--current-glslc'], true],
  ])('on a %s device with %j, takes a current glslc: %s', async (type, flags, taken) => {
    const { run, script, calls, dataFolder } = await machineWith(type);
    await script('micromamba', MICROMAMBA);
    expect((await run('setup', ...flags)).exitCode).toBe(0);
    expect((await run('setup', ...flags)).stderr).toBe('Nothing is missing.');

    const onlyCondaForge = expect.stringContaining('-c conda-forge --override-channels');
    expect(await calls('micromamba')).toEqual(taken ? [onlyCondaForge, onlyCondaForge] : []);
    const glslc = `-DVulkan_GLSLC_EXECUTABLE=${dataFolder}/tools/current/vulkan/bin/glslc`;
    expect((await findToolchain(dataFolder)).cmakeArgs.includes(glslc)).toBe(taken);
  });

  it('leaves nothing of a download that fails half way', async () => {
    const { run, script, dataFolder } = await machineWith('discrete');
    await script('micromamba', `${MICROMAMBA}\necho "connection reset" >&2; exit 1`);
    const { stderr, exitCode } = await run('setup');
    expect(stderr).toContain('connection reset');
    expect(exitCode).toBe(3);
    expect(await readdir(join(dataFolder, 'tools'))).toEqual(['headers']);
  });

  it('asks for micromamba when told to use it', async () => {
    const { run } = await machineWith('cpu');
    const { stderr, exitCode } = await run('setup', '--current-glslc');
    expect(stderr).toBe(
      'vklab: A current glslc comes from conda-forge: put micromamba on the PATH.',
    );
    expect(exitCode).toBe(2);
  });

  it('names a data folder that cannot be made', async () => {
    const { bin, script } = await machineWith('cpu');
    await script('micromamba', MICROMAMBA);
    const file = join(await scratchFolder(), 'file');
    await writeFile(file, '');
    const env = { PATH: bin, VKLAB_DATA_DIR: file };
    const { stderr, exitCode } = await vklab(['setup', '--current-glslc'], { env });
    expect(stderr).toContain(`vklab: Cannot write to ${file}`);
    expect(exitCode).toBe(2);
  });
});
