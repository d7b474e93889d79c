// Times `vklab ops` beside the plain program, and measures its memory under endless output.
//   npm run bench:ops [-- TEST_BACKEND_OPS] [--rounds 15] [-o OPS] [-j N]
// The sample's build runs a subset unless told otherwise, and any other program its whole suite.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { median } from 'simple-statistics';
import { installation } from '../../cli/installation.ts';
import { describeRatios } from './pairs.js';
import { FIRST_DEVICE, withSampleBuild } from './sample-build.js';

const VKLAB = installation.binary;
const TARGET_RATIO = 1.05;
const TARGET_MB = 200;
const SMALL_CASE = 'OPT_STEP_SGD(type=f32,ne=[10,5,4,3])';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '15' },
    ops: { type: 'string', short: 'o' },
    jobs: { type: 'string', short: 'j', default: String(availableParallelism()) },
  },
});

/** The median seconds of both, which take turns at going first, and each round's ratio. */
async function race({ binary, env }, ops) {
  const flags = [...(ops ? ['-o', ops] : []), '-j', options.jobs];
  const contenders = {
    plain: () => execa(binary, ['test', '-b', 'Vulkan0', ...flags], { env }),
    vklab: () => execa(process.execPath, [VKLAB, 'ops', binary, ...flags], { env }),
  };
  const seconds = { plain: [], vklab: [] };
  // It fills the driver's shader cache, which would otherwise count against whoever goes first.
  await contenders.plain();
  for (let round = 0; round < Number(options.rounds); round++) {
    for (const name of round % 2 ? ['plain', 'vklab'] : ['vklab', 'plain']) {
      seconds[name].push((await contenders[name]()).durationMs / 1000);
    }
  }
  for (const [name, times] of Object.entries(seconds)) {
    const each = times.map((time) => time.toFixed(2)).join(', ');
    console.log(`${ops ?? 'the whole suite'}, ${name}: ${each} s`);
  }
  const ratios = seconds.vklab.map((time, round) => time / seconds.plain[round]);
  return { plain: median(seconds.plain), vklab: median(seconds.vklab), ratios };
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
  const tiny = await race(program, SMALL_CASE);
  console.log(`vklab adds ${(tiny.vklab - tiny.plain).toFixed(2)} s to a run of one small case`);

  const { plain, vklab, ratios } = await race(program, ops);
  console.log(describeRatios('vklab', ratios));
  console.log(`ratio of medians: ${(vklab / plain).toFixed(3)}, target ${TARGET_RATIO}`);
  if (vklab / plain > TARGET_RATIO) process.exitCode = 1;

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
