// Times `vklab ops` beside the plain program, and measures its memory under endless output.
//   npm run bench:ops [-- TEST_BACKEND_OPS] [--rounds 3] [--cold] [-o OPS] [-j N]
// The sample's build runs a subset unless told otherwise, and any other program its whole suite.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { median } from 'simple-statistics';
import { installation } from '../../cli/installation.ts';
import { FIRST_DEVICE, withSampleBuild } from './sample-build.js';

const VKLAB = installation.binary;
/** On a GPU. A software device does its work on the cores that the harness would save. */
const TARGETS = { filledCache: 3, emptyCache: 2, memory: 1.2 };
const TARGET_MB = 200;
const SMALL_CASE = 'OPT_STEP_SGD(type=f32,ne=[10,5,4,3])';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    cold: { type: 'boolean', default: false },
    ops: { type: 'string', short: 'o' },
    jobs: { type: 'string', short: 'j', default: String(availableParallelism()) },
  },
});

/** The most memory that any running test program has held, in megabytes. */
function programsPeak() {
  const peaks = readdirSync('/proc').map((pid) => {
    try {
      const status = readFileSync(`/proc/${pid}/status`, 'utf8');
      return Number(/^Name:\ttest-backend.*^VmHWM:\s*(\d+)/ms.exec(status)?.[1] ?? 0);
    } catch {
      return 0;
    }
  });
  return Math.max(...peaks) / 1024;
}

async function timed(command, env) {
  const cache = mkdtempSync(join(tmpdir(), 'vklab-bench-'));
  const empty = options.cold && {
    __GL_SHADER_DISK_CACHE_PATH: cache,
    MESA_SHADER_CACHE_DIR: cache,
  };
  let megabytes = 0;
  const watch = setInterval(() => {
    megabytes = Math.max(megabytes, programsPeak());
  }, 200);
  const { durationMs } = await execa(command[0], command.slice(1), { env: { ...env, ...empty } });
  clearInterval(watch);
  rmSync(cache, { recursive: true });
  return { seconds: durationMs / 1000, megabytes };
}

/** The medians of both, which take turns at going first. */
async function race({ binary, env }, ops) {
  const flags = [...(ops ? ['-o', ops] : []), '-j', options.jobs];
  const commands = {
    plain: [binary, 'test', '-b', 'Vulkan0', ...flags],
    vklab: [process.execPath, VKLAB, 'ops', binary, ...flags],
  };
  const runs = { plain: [], vklab: [] };
  // It fills the driver's shader cache, which would otherwise count against whoever goes first.
  if (!options.cold) await timed(commands.vklab, env);
  for (let round = 0; round < Number(options.rounds); round++) {
    for (const name of round % 2 ? ['plain', 'vklab'] : ['vklab', 'plain'])
      runs[name].push(await timed(commands[name], env));
  }
  return Object.entries(runs).map(([name, all]) => {
    const each = all.map(({ seconds }) => seconds.toFixed(2)).join(', ');
    const [seconds, megabytes] = ['seconds', 'megabytes'].map((key) =>
      median(all.map((it) => it[key])),
    );
    console.log(`${ops ?? 'the whole suite'}, ${name}: ${each} s, ${Math.round(megabytes)} MB`);
    return { seconds, megabytes };
  });
}

/** The peak memory of vklab over a program that lists as the real one does, then does this. */
async function peakMegabytes({ binary, env }, behaviour) {
  const folder = mkdtempSync(join(tmpdir(), 'vklab-bench-'));
  const [program, peak] = [join(folder, 'program'), join(folder, 'peak')];
  const listing = '[ -n "$GGML_VK_FORCE_MAX_BUFFER_SIZE" ] && exec "$REAL" "$@"';
  writeFileSync(program, `#!/bin/sh\n${listing}\n${behaviour}\n`, { mode: 0o755 });
  const report = `import fs from 'fs'; process.on('exit', () => fs.writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS)))`;
  const args = [VKLAB, 'ops', program, '-o', 'SCALE', '--budget', '10'];
  const preload = ['--import', `data:text/javascript,${encodeURIComponent(report)}`];
  await execa(process.execPath, [...preload, ...args], {
    env: { ...env, REAL: binary },
    reject: false,
  });
  const kilobytes = Number(readFileSync(peak, 'utf8'));
  rmSync(folder, { recursive: true });
  return Math.round(kilobytes / 1024);
}

const BEHAVIOURS = {
  'the real program': 'exec "$REAL" "$@"',
  'endless lines': 'exec yes "ggml_vulkan: some noise that goes on and on"',
  'one endless line': 'exec cat /dev/zero',
  'endless new cases': 'exec seq -f "  NEW(type=f32,ne=[4096,4096,1,1],n=%.0f): OK" 1e15',
};

async function measure(program, ops) {
  const [alone, wrapped] = await race(program, SMALL_CASE);
  console.log(
    `vklab adds ${(wrapped.seconds - alone.seconds).toFixed(2)} s to a run of one small case`,
  );

  const [plain, vklab] = await race(program, ops);
  const [speed, memory] = [plain.seconds / vklab.seconds, vklab.megabytes / plain.megabytes];
  const target = TARGETS[options.cold ? 'emptyCache' : 'filledCache'];
  console.log(
    `vklab is ${speed.toFixed(2)} times as fast, target ${target} for a GPU's whole suite`,
  );
  console.log(`it takes ${memory.toFixed(2)} times the memory, target ${TARGETS.memory}`);
  if (!ops && (speed < target || memory > TARGETS.memory)) process.exitCode = 1;

  for (const [name, behaviour] of Object.entries(BEHAVIOURS)) {
    const megabytes = await peakMegabytes(program, behaviour);
    console.log(`peak memory with ${name}: ${megabytes} MB, target ${TARGET_MB} MB`);
    if (megabytes > TARGET_MB) process.exitCode = 1;
  }
}

if (positionals[0]) await measure({ binary: positionals[0], env: {} }, options.ops);
else {
  await withSampleBuild(({ binary }) =>
    measure({ binary, env: FIRST_DEVICE }, options.ops ?? 'CONCAT,MUL,DIV'),
  );
}
