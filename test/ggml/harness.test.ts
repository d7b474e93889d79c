import { cp, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { sampleProgram } from '../support/sample-programs.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

let base: string;
let planted: string;

beforeAll(async () => {
  base = await sampleProgram('base');
  planted = await sampleProgram('planted');
});

const ON_LAVAPIPE = ['GGML_VK_VISIBLE_DEVICES=0', 'GGML_VK_DISABLE_COOPMAT=1'].flatMap((it) => [
  '--env',
  it,
]);

async function report(exitCode: number, ...args: string[]) {
  const ending = await vklab([...args, ...ON_LAVAPIPE, '--json']);
  expect(ending.exitCode, `${ending.stderr}\n${ending.stdout}`).toBe(exitCode);
  return JSON.parse(String(ending.stdout));
}

const failing = ({ cases }) =>
  cases.filter(({ outcome }) => outcome === 'failed').map(({ name }) => name);

test('equal builds have equal traces, also where ggml pushes addresses', async () => {
  const ops = 'IM2COL_3D,CONV_1D_DW,MUL_MAT,FLASH_ATTN_EXT,RMS_NORM_MUL_ROPE,TOP_K';
  const { impact, notes } = await report(3, 'compare', base, base, '-o', ops, '--budget', '0.001');
  expect(notes).toEqual([]);
  expect(impact).toEqual({
    ops: [],
    wideningReason: null,
    pipelines: { ran: [], untested: [], dropped: [] },
  });
});

test('the fast runner fails the cases that the plain program fails, and a seed repeats their inputs', async () => {
  const selection = ['-o', 'SCALE,SOFTCAP,ARGMAX,ROLL,ARANGE'];
  const fast = await report(1, 'ops', planted, ...selection);
  const plain = await report(1, 'ops', planted, ...selection, '--runner', 'plain');
  expect(fast.counts).toEqual(plain.counts);
  expect(failing(fast)).toEqual(failing(plain));
  expect([fast.withoutHarness, fast.notes, plain.notes]).toEqual([undefined, [], []]);

  const { replay } = fast.explanations[0];
  expect(replay.wrong).toMatchObject({
    tensor: 'SCALE',
    picture: expect.arrayContaining([expect.stringContaining('9')]),
  });
  const firstWrongWith = async (seed: number) => {
    const { explanations } = await report(
      1,
      'ops',
      planted,
      '-o',
      replay.case,
      '--seed',
      String(seed),
    );
    return explanations[0].replay.wrong.first;
  };
  expect(await firstWrongWith(replay.seed)).toEqual(replay.wrong.first);
  expect(await firstWrongWith(replay.seed ^ 1)).not.toEqual(replay.wrong.first);
});

test('quantised inputs, masks and indexes pass under the fast runner', async () => {
  const params =
    'type=(q4_0|q6_K|bf16),n=256,m=5,r=4,be1=1,be2=1,v=0|type_a=q8_0,type_b=f32,m=16,n=1,k=256,bs=.1,1.';
  const { counts, notes, withoutHarness } = await report(
    0,
    'ops',
    base,
    '-o',
    'GET_ROWS,MUL_MAT',
    '-p',
    params,
  );
  expect(counts.passed).toBeGreaterThan(3);
  expect([notes, withoutHarness]).toEqual([[], undefined]);
});

async function copyOf(program: string) {
  const bin = join(await scratchFolder(), 'a folder with spaces');
  await cp(dirname(program), bin, { recursive: true, verbatimSymlinks: true });
  return join(bin, 'test-backend-ops');
}

test('a stripped program is run without a seed', async () => {
  const program = await copyOf(planted);
  await execa('strip', [program]);
  const { explanations, notes } = await report(1, 'ops', program, '-o', 'SOFTCAP');
  expect(explanations[0].replay).toMatchObject({
    seed: null,
    command: null,
    wrong: { tensor: 'SCALE' },
  });
  expect(notes).toEqual([]);
});

test('a ggml that lacks a function of the harness gets the same verdict from the plain program', async () => {
  const program = await copyOf(planted);
  const library = join(dirname(program), 'libggml-base.so');
  const bytes = await readFile(library, 'latin1');
  // Nothing else in this build calls it from outside the library.
  await writeFile(
    library,
    bytes.replace('\0ggml_backend_tensor_get_async\0', '\0ggml_backend_tensor_got_async\0'),
    'latin1',
  );
  const { withoutHarness } = await report(1, 'ops', program, '-o', 'SOFTCAP');
  expect(withoutHarness).toBe('its ggml has no ggml_backend_tensor_get_async');
});
