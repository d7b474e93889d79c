// A stand-in for the harness, inside the stand-in for test-backend-ops that script.js describes.
//
// script.harness   works, or one of these: unknown-ggml, not-loaded, dies-tracing, dies-running,
//                  fails-all, passes-all
// case: { trace?, pipelines?, words?, cost?, leftover?, onlyWithSeed? }
//   trace          stands for all that the case asks of the GPU
//   pipelines      the key of each that it dispatches, by name
//   leftover       gets into its trace when there are several workers
//   onlyWithSeed   it fails only under the harness, with this seed

import { createHash } from 'node:crypto';
import { unpack } from '../../core/cases/packing.ts';
import { ShaderIndex } from '../../core/layer/shader-index.ts';
import { play } from './script.js';

const digits = (text) => createHash('sha256').update(text).digest('hex').slice(0, 16);
const report = (fields) => ({ out: `vklab-harness ${JSON.stringify(fields)}` });

/** Yields and returns as `play` does. */
export function* playHarness(script, text, env, world) {
  const lines = text.split('\n').map((line) => line.split(' '));
  const rounds = lines.filter(([keyword]) => keyword === 'cases');
  const places = rounds.flatMap(([, ranges]) => unpack(ranges, script.cases.length));
  if (script.harness === 'not-loaded') {
    yield { out: 'Usage: test-backend-ops [mode] [options]' };
    return { code: 1 };
  }
  if (script.harness === 'unknown-ggml') {
    yield report({ type: 'problem', message: 'its ggml has no ggml_init' });
    return { code: 1 };
  }
  if (script.startsFail?.()) {
    yield report({ type: 'problem', message: 'createDevice: ErrorInitializationFailed' });
    return { code: 1 };
  }
  yield report({ type: 'device', description: script.device ?? 'Scripted GPU' });
  const isCrowded = lines.some(([keyword, count]) => keyword === 'workers' && count !== '1');
  const seed = Number(lines.find(([keyword]) => keyword === 'seed')?.[1]);
  const death =
    lines[0][0] === 'trace'
      ? yield* trace(script, places, isCrowded)
      : yield* run(script, places, seed, env, world);
  if (death) return death;
  yield report({ type: 'end' });
  return { code: 0 };
}

/** Each pipeline has a shader of its own. */
export function tracedShadersOf({ cases }) {
  const entries = cases.flatMap(({ pipelines = { any: '' } }) => Object.entries(pipelines));
  return new ShaderIndex(
    entries.map((entry) => ({ name: entry[0], hash: entry[1], key: digits(entry.join()) })),
  );
}

function* trace(script, places, isCrowded) {
  const numbers = new Map();
  for (const place of places) {
    const {
      name,
      does,
      trace = '',
      pipelines = { any: '' },
      cost = 1,
      words,
    } = script.cases[place];
    if (script.harness === 'dies-tracing') return { signal: 'SIGSEGV' };
    if (does === 'unsupported') {
      yield report({ type: 'trace', place, printed: `  ${name}: not supported [Vulkan0] \n` });
      continue;
    }
    const keys = Object.entries(pipelines).map((entry) => ({
      name: entry[0],
      key: digits(entry.join()),
    }));
    for (const { name, key } of keys.filter(({ key }) => !numbers.has(key))) {
      numbers.set(key, numbers.size);
      yield report({ type: 'pipeline', key, name, shader: key, constants: [], words });
    }
    const hash = digits(
      JSON.stringify([trace, pipelines, isCrowded && script.cases[place].leftover]),
    );
    const work = {
      hash,
      pipelines: keys.map(({ key }) => numbers.get(key)),
      commands: keys.length,
    };
    yield report({ type: 'trace', place, printed: `  ${name}: OK\n`, ...work, cost });
  }
}

const WRONG = {
  tensor: 'ADD',
  shape: [8, 64, 1, 1],
  count: 256,
  indexes: ['0-7', '32-63', '0', '0'],
  first: { index: 256, got: 'nan', expected: '0.5' },
  picture: ['00000000', '99999999'],
};

function* run(script, places, seed, env, world) {
  yield report({ type: 'inputs', areSeeded: true });
  for (const [index, place] of places.entries()) {
    yield report({ type: 'start', place });
    if (script.harness === 'dies-running' && index === 2) return { signal: 'SIGSEGV' };
    const alone = { device: script.device, cases: [asUnderHarness(script, place, seed)] };
    const { printed, ending } = yield* printedBy(play(alone, ['test'], env, world));
    if (ending.code === undefined) return ending;
    const wrong = printed.includes('FAIL') ? WRONG : undefined;
    yield report({ type: 'result', place, printed, microseconds: 1000, wrong });
  }
}

/** Passes on all but the program's own lines. */
function* printedBy(events) {
  let printed = '';
  let event = events.next();
  for (; !event.done; event = events.next()) {
    const { out } = event.value;
    if (out === undefined) yield event.value;
    else if (out.includes('): ')) printed = `${out}\n`;
  }
  return { printed, ending: event.value };
}

function asUnderHarness({ harness, cases }, place, seed) {
  const it = cases[place];
  if (harness === 'passes-all') return { ...it, does: undefined };
  return harness === 'fails-all' || it.onlyWithSeed === seed ? { ...it, does: 'fail' } : it;
}
