// Times `vklab ops` beside the plain program, and measures its memory under endless output.
//   node test/bench/ops.js TEST_BACKEND_OPS [ROUNDS] [-o OPS] [-j N]
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { median } from 'simple-statistics';

const VKLAB = fileURLToPath(new URL('../../dist/vklab.js', import.meta.url));
const [binary, rounds = '3', ...given] = process.argv.slice(2);
const flags = given.includes('-j') ? given : [...given, '-j', String(availableParallelism())];

const contenders = {
  plain: () => execa(binary, ['test', '-b', 'Vulkan0', ...flags]),
  vklab: () => execa(process.execPath, [VKLAB, 'ops', binary, ...flags]),
};

async function compareTimes() {
  const seconds = { plain: [], vklab: [] };
  // It fills the driver's shader cache, which would otherwise count against whoever goes first.
  await contenders.plain();
  for (let round = 0; round < Number(rounds); round++) {
    for (const name of round % 2 ? ['plain', 'vklab'] : ['vklab', 'plain']) {
      seconds[name].push((await contenders[name]()).durationMs / 1000);
    }
  }
  for (const [name, times] of Object.entries(seconds)) {
    console.log(`${name}: ${times.map((time) => time.toFixed(1)).join(', ')} s`);
  }
  console.log(`ratio of medians: ${(median(seconds.vklab) / median(seconds.plain)).toFixed(3)}`);
}

/** The peak memory of vklab over a program that lists as the real one does, then does this. */
async function peakMegabytes(behaviour) {
  const folder = mkdtempSync(join(tmpdir(), 'vklab-bench-'));
  const [program, peak] = [join(folder, 'program'), join(folder, 'peak')];
  const listing = '[ -n "$GGML_VK_FORCE_MAX_BUFFER_SIZE" ] && exec "$REAL" "$@"';
  writeFileSync(program, `#!/bin/sh\n${listing}\n${behaviour}\n`, { mode: 0o755 });
  const report = `import fs from 'fs'; process.on('exit', () => fs.writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS)))`;
  const args = [VKLAB, 'ops', program, '-o', 'SCALE', '--budget', '15'];
  const preload = ['--import', `data:text/javascript,${encodeURIComponent(report)}`];
  await execa(process.execPath, [...preload, ...args], { env: { REAL: binary }, reject: false });
  const kilobytes = Number(readFileSync(peak, 'utf8'));
  rmSync(folder, { recursive: true });
  return Math.round(kilobytes / 1024);
}

if (Number(rounds) > 0) await compareTimes();
const behaviours = {
  'the real program': 'exec "$REAL" "$@"',
  'endless lines': 'exec yes "ggml_vulkan: some noise that goes on and on"',
  'one endless line': 'exec cat /dev/zero',
  'endless new cases': 'exec seq -f "  NEW(type=f32,ne=[4096,4096,1,1],n=%.0f): OK" 1e15',
};
for (const [name, behaviour] of Object.entries(behaviours)) {
  console.log(`peak memory with ${name}: ${await peakMegabytes(behaviour)} MB`);
}
