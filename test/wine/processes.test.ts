import { existsSync } from 'node:fs';
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { diagnoseLines } from '../../core/diagnosis/diagnose.ts';
import { describeExit } from '../../core/engine/process/execution.ts';
import { filterLimit } from '../../core/engine/process/launch.ts';
import { sleeper } from '../support/sleeper.ts';
import { onWindows, PLACES } from './places.ts';
import { NODE, runOnWindows, startOnWindows, userFolder } from './wine.ts';

const program = (name: string) => onWindows(join(PLACES.programs, name));

async function start(file: string, args: string[], options = {}, variables = {}) {
  const order = join(await userFolder(), 'order.json');
  await writeFile(
    order,
    JSON.stringify({ file, args, probe: onWindows(PLACES.probe), ...options }),
  );
  return startOnWindows([NODE, onWindows(PLACES.runProcess), onWindows(order)], variables);
}

async function run(...order: Parameters<typeof start>) {
  const { exitCode, stdout, stderr } = await (await start(...order)).ending();
  expect(exitCode, stderr).toBe(0);
  return JSON.parse(stdout);
}

describe.each([
  ['in a job object', {}],
  ['where the probe is not built', { probe: null }],
])('a program %s', (_, options) => {
  it('gets its arguments as they are, and gives its lines and its exit code', async () => {
    const longest = 'ADD(ne=[1,2]),'.repeat(filterLimit('win32') / 14);
    const args = ['a b', '"q" \\', '', '%PATH% & ^', 'x --keep y', 'Zoë 显卡'];
    const echo = `
      const [, longest, ...args] = process.argv;
      process.stdout.write([longest.length, ...args].join('\\r\\n'));
      process.exitCode = 7;`;
    expect(await run(NODE, ['-e', echo, longest, ...args], options)).toEqual({
      code: 7,
      signal: null,
      lines: [String(longest.length), ...args],
    });
  });

  it('can be stopped', async () => {
    const { command, gone } = sleeper();
    const script = 'console.log("ready"); setInterval(() => {}, 1000)';
    const exit = await run(NODE, ['-e', script, command], { ...options, stopAt: 'ready' });
    expect(exit.code).not.toBe(0);
    await gone();
  });
});

it("gives a program Windows' own variables in one letter case, and no token", async () => {
  const list = ['-p', 'Object.keys(process.env).join("\\n")'];
  const { lines } = await run(NODE, list, {}, { VKLAB_JOIN_TOKEN: 'x', ggml_vk_perf_logger: '1' });
  const wanted = ['LOCALAPPDATA', 'PROCESSOR_ARCHITECTURE', 'GGML_VK_PERF_LOGGER'];
  expect(lines).toEqual(expect.arrayContaining(wanted));
  expect(lines).not.toContain('VKLAB_JOIN_TOKEN');
});

describe('the Vulkan loader ignores its variables in an elevated process, so', () => {
  const LEVELS = { low: '4096', medium: '8192', high: '12288', system: '16384' };
  const probe = program('probe-with-stand-in-token.exe');
  const printLevel = (variables) =>
    run(NODE, ['-p', 'process.env.GGML_STAND_IN_INTEGRITY'], { probe }, variables);

  it.each([
    ['high', 'medium'],
    ['system', 'medium'],
    ['low', 'low'],
  ])('an agent of %s integrity runs a program at %s', async (agent, expected) => {
    expect(await printLevel({ GGML_STAND_IN_INTEGRITY: LEVELS[agent] })).toMatchObject({
      code: 0,
      lines: [LEVELS[expected]],
    });
  });

  it('where the level cannot be lowered, no program starts and no device is listed', async () => {
    const fixed = { GGML_STAND_IN_INTEGRITY: LEVELS.high, GGML_STAND_IN_INTEGRITY_IS_FIXED: '1' };
    const cause = expect.stringContaining('cannot give up elevation (Windows error 5)');
    expect(await printLevel(fixed)).toMatchObject({ code: 127, lines: [cause] });
    expect(await runOnWindows([probe], fixed)).toEqual({
      exitCode: 127,
      stdout: '',
      stderr: cause,
    });
  });
});

it.each(['is stopped', 'ends by itself', 'loses its agent'])(
  'leaves no descendant when a program %s, even one that was detached',
  async (event) => {
    const { command, gone } = sleeper();
    const started = join(await userFolder(), 'started');
    const stray = 'fs.writeFileSync(process.argv[1], ""); setInterval(() => {}, 1000)';
    const script = `
      const args = ['-e', ...process.argv.slice(1)];
      child_process.spawn(process.execPath, args, { detached: true, stdio: 'ignore' });
      setInterval(() => fs.existsSync(args[2]) && ${event === 'ends by itself' ? 'process.exit()' : 'console.log("ready")'}, 50);`;
    const stopAt = event === 'is stopped' ? 'ready' : null;
    const agent = await start(NODE, ['-e', script, stray, onWindows(started), command], { stopAt });
    await vi.waitUntil(() => existsSync(started), { timeout: 60_000 });
    if (event === 'loses its agent') agent.kill();
    else expect((await agent.ending()).exitCode).toBe(0);
    await gone();
  },
);

it.each([
  ['access', 'signal 11', '0xC0000005, an access violation'],
  ['instruction', 'signal 4', '0xC000001D, an instruction that this CPU lacks'],
  ['division', 'signal 8', '0xC0000094, an integer division by zero'],
])('names a real fault of %s, which the layer reports first', async (fault, signal, name) => {
  const report = join(await userFolder(), 'report');
  const exit = await run(program('faulty.exe'), [fault, onWindows(report)]);
  expect(diagnoseLines([describeExit(exit)]).summary).toContain(name);
  expect(await readFile(report, 'utf8')).toBe(`${signal}, thread 7`);
});

it('names a missing DLL, and says that a missing program did not start', async () => {
  const alone = join(await userFolder(), 'alone.exe');
  const missing = await run(onWindows(alone), []);
  expect(missing).toMatchObject({ code: 127, lines: [expect.stringContaining('cannot start')] });
  await copyFile(join(PLACES.ggml, 'bin', 'test-backend-ops.exe'), alone);
  expect(diagnoseLines([describeExit(await run(onWindows(alone), []))])).toMatchObject({
    kind: 'init-failure',
    summary: expect.stringContaining('a DLL that is missing'),
  });
});

it("loads the layer that its manifest names, with none of the compiler's DLLs", async () => {
  const { layer } = JSON.parse(await readFile(join(PLACES.layer, 'VkLayer_vklab.json'), 'utf8'));
  const library = `${onWindows(PLACES.layer)}\\${layer.library_path}`;
  const host = await runOnWindows([program('layer-host.exe'), library]);
  expect(host).toMatchObject({ exitCode: 0, stdout: 'hooked\r\n' });
});
