import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renderTuning } from '../../../core/reports/result.ts';
import { shellProgram } from '../../support/programs.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

/** Like another backend's: it ignores the Vulkan switch, and prints console lines alone. */
const PERF = `
while [ $# -gt 0 ]; do [ "$1" = -o ] && wanted=$2; shift; done
echo 'Backend 1/2: SYCL0'; echo '  Device description: Shell GPU'
for op in ADD ROLL; do
  case \${wanted:-$op} in *$op*) ;; *) continue;; esac
  time=10.00; [ $op = ROLL ] && time=\${ROLL:-10.00}
  [ $time = hang ] && exec sleep 600
  echo "  $op(type=f32,n=1):  8192 runs -  $time us/run -  32 kB/run -  8.19 GB/s"
done
echo '2/2 backends passed'`;

/** A gain counts only if the op's tests pass. */
const TESTED = `[ "$1" = test ] && { echo '  ROLL(type=f32,n=1): OK'; exit; }${PERF}`;

const LLAMA_BENCH = `
[ -n "$TOO_LARGE" ] && { echo 'vk::Device::allocateMemory: ErrorOutOfDeviceMemory' >&2; exit 1; }
[ -n "$GGML_VK_PERF_LOGGER" ] && printf 'ROPE: 2 x 5 us\\nGLU: 2 x %s us\\n' \${GLU:-5} >&2
echo "{\\"gpu_info\\": \\"\${GPU-Shell GPU}\\", \\"avg_ts\\": \${RATE:-100}}"`;

async function compare(script, ...args) {
  const program = await shellProgram(script);
  const folder = join(program, '..');
  await writeFile(join(folder, 'llama-bench'), `#!/bin/sh\n${LLAMA_BENCH}`, { mode: 0o755 });
  await writeFile(join(folder, 'tiny.gguf'), 'GGUF');
  const env = { VKLAB_DATA_DIR: await scratchFolder() };
  const run = await vklab(['compare', '.', '.', '--suite', 'timing', '--json', ...args], {
    cwd: folder,
    env,
  });
  return { ...run, folder, ...JSON.parse(run.stdout || '{}') };
}

test('a slowdown is confirmed, blocks when asked to, and goes to the CSV', async () => {
  const run = await compare(
    PERF,
    '--head-env',
    'ROLL=15.00',
    '--fail-over',
    '10%',
    '--csv',
    'out.csv',
  );
  expect(run).toMatchObject({ exitCode: 1, verdict: 'regression', device: { name: 'Shell GPU' } });
  expect(run.timings).toMatchObject([
    { name: 'ADD(type=f32,n=1)', result: 'same', ratio: 1 },
    { name: 'ROLL(type=f32,n=1)', result: 'slower', ratio: 1.5 },
  ]);
  expect(await readFile(join(run.folder, 'out.csv'), 'utf8')).toContain('n=1)",slower,1.5,');
});

test('several values of a variable share one table, with the best for each case', async () => {
  const tuned = ['--tune', 'ROLL=5.00,8.00,15.00'];
  const { best, heads, folder } = await compare(TESTED, ...tuned, '--csv', 'out.csv');
  expect(best).toEqual([
    { name: 'ADD(type=f32,n=1)', heads: [] },
    { name: 'ROLL(type=f32,n=1)', heads: ['ROLL=5.00'] },
  ]);
  expect(heads.map(({ policy }) => policy.alpha)).toEqual(Array(3).fill(0.01 / 3));
  expect(await readFile(join(folder, 'out.csv'), 'utf8')).toMatch(/^ROLL=15.00,.*,slower,1.5,/m);
  expect(renderTuning(heads, 'markdown')).toContain(
    '| `ROLL` f32, n=1 | 10.0 µs | **-50.0%** | **-20.0%** | **+50.0%** | `ROLL=5.00` |',
  );
});

test.each([
  ['an op', PERF, ['--head-env', 'ROLL=15.00']],
  ['a model', 'exit 9', ['--model', 'tiny.gguf', '--prompt', '0', '--head-env', 'RATE=80']],
  ['the one of several heads', PERF, ['--tune', 'ROLL=10.00,15.00']],
])(
  'repro times %s that was slower again, and tells when it no longer is',
  async (_, script, args) => {
    const { stdout, folder, ...json } = await compare(script, ...args, '--fail-over', '10');
    const { timings } = json.heads?.at(-1) ?? json;
    const { name } = timings.find(({ result }) => result === 'slower');
    const repro = async (recorded) => {
      await writeFile(join(folder, 'result.json'), recorded);
      const run = await vklab(['repro', join(folder, 'result.json'), '--json']);
      return { exitCode: run.exitCode, ...JSON.parse(run.stdout) };
    };
    expect(await repro(stdout)).toMatchObject({
      exitCode: 1,
      recurred: [name],
      result: { timings: [{ name }] },
    });
    const mended = stdout.replace(/"(ROLL|RATE)":/g, '"OTHER":');
    expect(await repro(mended)).toMatchObject({ exitCode: 0, reproduced: false, missing: [name] });
  },
);

test('a hang is ended and named, even while the cases are being listed', async () => {
  const run = await compare(PERF, '--head-env', 'ROLL=hang', '--hang-timeout', '1');
  expect(run.exitCode).toBe(1);
  expect(run.timings[1]).toMatchObject({ ratio: null, problem: { kind: 'hung', sides: ['head'] } });
});

test('a hang in the only case is the fault of head, not of the lab', async () => {
  const run = await compare(PERF, '-o', 'ROLL', '--head-env', 'ROLL=hang', '--hang-timeout', '1');
  expect(run).toMatchObject({ verdict: 'regression', timings: [{ problem: { kind: 'hung' } }] });
});

test('a build with no llama-bench is told of --model-ops', async () => {
  const program = await shellProgram(PERF);
  const model = ['--suite', 'timing', '--model', 'tiny-dense-f32'];
  const { exitCode, stderr } = await vklab([
    'compare',
    ...Array(2).fill(dirname(program)),
    ...model,
  ]);
  expect(stderr).toContain('--model-ops');
  expect(exitCode).toBe(2);
});

test('a program that finds no GPU is unjudged', async () => {
  const run = await compare("echo 'Backend 1/1: CPU'; echo '1/1 backends passed'");
  expect(run).toMatchObject({
    exitCode: 3,
    timings: [],
    reason: expect.stringContaining('no GPU'),
  });
});

describe('a model', () => {
  const model = (...args) => compare('exit 9', '--model', 'tiny.gguf', '--prompt', '0', ...args);

  test('that is slower is explained by the ops that grew', async () => {
    const { timings } = await model('--head-env', 'RATE=80', '--head-env', 'GLU=9');
    expect(timings).toMatchObject([
      {
        name: 'tiny.gguf(test=tg128,fa=1,depth=0,kv=f16,batch=512)',
        result: 'slower',
        ratio: expect.closeTo(1.25),
        grew: [{ op: 'GLU', base: 10, head: 18 }],
      },
    ]);
  });

  test.each([
    ['GPU=', 'not-on-gpu'],
    ['TOO_LARGE=1', 'model-too-large'],
    ['RATE=0', 'invalid-time'],
  ])('with %s is %s', async (setting, kind) => {
    const run = await model('--head-env', setting);
    expect(run).toMatchObject({ exitCode: 3, timings: [{ ratio: null, problem: { kind } }] });
  });
});

test.each([
  [['-o', 'SCALE'], 'No perf case matches -o SCALE'],
  [['--model', 'absent.gguf'], 'absent.gguf does not exist'],
  [['--model', 'https://example.invalid/m.gguf'], 'needs a SHA-256'],
  [['--model', 'tiny.gguf', '--prompt', '0', '--generate', '0'], 'leave no test'],
  [['--tune', 'ROLL'], 'must be NAME=VALUE,VALUE'],
  [['--suite', 'ops', '--tune', 'ROLL=1,2'], 'need --suite timing'],
  [['--fail-over', '-1'], 'a number of percent'],
  [['--suite', 'ops', '--fail-over', '5'], 'need --suite timing'],
  [['--suite', 'model', '--control-env', 'A=1'], 'needs an `archive` or a `device`'],
])('%j is refused', async (args, message) => {
  const { exitCode, stderr } = await compare(PERF, ...args);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(2);
});
