import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { fingerprintOf } from '../../core/layer/spirv.ts';
import { onlyLavapipe } from '../support/lavapipe.ts';
import { scratchFolder } from '../support/vklab.ts';
import { BUILDS } from './build.ts';

export const VK = {
  TIMEOUT: 2,
  OUT_OF_DEVICE_MEMORY: -2,
  INITIALIZATION_FAILED: -3,
  DEVICE_LOST: -4,
  EXTENSION_NOT_PRESENT: -7,
  FEATURE_NOT_PRESENT: -8,
  UNKNOWN: -13,
};

function shader(name) {
  const file = join(BUILDS, `${name}.spv`);
  const bytes = readFileSync(file);
  return { file, bytes, ...fingerprintOf(bytes) };
}
export const [TILE, HALF] = [shader('tile'), shader('half')];

/** The step that compiles `tile.comp`, once for each list of constants. */
export const tile = (...constants) => ['compile', TILE.file, ...constants].join(':');
export const half = `compile:${HALF.file}`;

export const times = (count, ...steps) => Array.from({ length: count }, () => steps).flat();

/** A crash must end the program as it would a plain one. The leaks that are left are the driver's. */
const SANITIZERS = {
  ASAN_OPTIONS: 'handle_segv=0:use_sigaltstack=0:detect_leaks=0',
  UBSAN_OPTIONS: 'print_stacktrace=1',
};

/** Ways to run programs on lavapipe under one build of the layer. */
export function underLayer(flavour) {
  const build = join(BUILDS, flavour);

  async function start(program, args, { twin, faults, env = {} } = {}) {
    const folder = await scratchFolder();
    const recording = join(folder, 'recording');
    await mkdir(recording);
    if (twin) await writeFile(join(folder, 'twin'), twin);
    const child = execa(join(build, 'bin', program), args, {
      reject: false,
      env: {
        ...SANITIZERS,
        ...(await onlyLavapipe(folder)),
        VK_ADD_LAYER_PATH: join(build, 'layer'),
        VK_INSTANCE_LAYERS: 'VK_LAYER_VKLAB_lab',
        VKLAB_LAYER_RECORDING: recording,
        VKLAB_LAYER_TWIN: twin ? join(folder, 'twin') : '',
        VKLAB_LAYER_FAULTS: faults ?? '',
        ...env,
      },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const files = () => readdirSync(recording).sort();
    const read = (file) => readFileSync(join(recording, file));
    const tape = {
      read,
      suspects: () => files().filter((file) => file.endsWith('.spv')),
      events(...kinds) {
        const lines = files().length > 0 ? String(read('events.jsonl')).split('\n') : [];
        const all = lines.slice(0, -1).map((line) => JSON.parse(line));
        return all.filter(({ event }) => kinds.length === 0 || kinds.includes(event));
      },
    };
    async function ended() {
      const { stdout, stderr, signal, exitCode } = await child;
      expect(stderr).not.toMatch(/Sanitizer|runtime error/);
      const results = (step) =>
        [...stdout.matchAll(new RegExp(`^${step} (-?\\d+)$`, 'gm'))].map(([, code]) =>
          Number(code),
        );
      return { ...tape, stdout, stderr, ending: signal ?? exitCode, results };
    }
    return { ...tape, ended, kill: () => child.kill('SIGKILL') };
  }

  const begin = (steps, options) =>
    start('exerciser', [options?.open ?? 'open', ...steps], options);
  return {
    exercise: async (steps, options) => (await begin(steps, options)).ended(),

    /** Kills it once its recording satisfies the condition. */
    async exerciseUntil(steps, options, condition) {
      const running = await begin(steps, options);
      await expect.poll(() => condition(running), { timeout: 30_000 }).toBe(true);
      running.kill();
      return running.ended();
    },

    async probe(options) {
      const { stdout } = await (await start('vklab-probe', [], options)).ended();
      return JSON.parse(stdout).devices[0];
    },
  };
}
