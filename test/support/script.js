// A stand-in for test-backend-ops that misbehaves as a script tells it to. The simulations play it
// in memory, and scripted-program.js plays it as a real process.
//
// script: { cases, backend?, device?, flush?, atStart?, atExit?, inParallel?, noDevice? }
//   flush       'results' as from 0.27, 'names' as in 0.17, or how many lines a crash loses
//   atStart, atExit, inParallel   the chance that the program crashes there
//   startsFail  a function that says at each start whether the device can't be created
//   exitAfter, exitAs   the case that a crash at exit needs, and how it ends
//   startViolations, exitViolations   the rules that the validation layer says it breaks there
//   shaders     the hash of each of the build's shaders by its name, which turns the layer on
//   rewrite     a function that changes each line of stdout, given whether cases are only listed
// case: { name, does?, rate?, after?, curedBy?, otherwise?, seconds?, wholeGraph?, unlisted?, shader? }
//   shader      the one that it dispatches, of those in the script's `shaders`, where the layer records
//   does        fail, sentinel, no-memory, crash, over-limit, hang, kill-device, garble, misuse
//               or unsupported
//   after       it does so only once this case has run in the same process

const OK = '\x1b[1;32mOK\x1b[0m';
const FAIL = '\x1b[1;31mFAIL\x1b[0m';

/**
 * Yields `{ out }`, `{ err }`, `{ wait }` and `{ shader }`, and returns `{ code }`, `{ signal }` or
 * `{ hang }`.
 */
export function* play(script, args, env, world) {
  const { backend = 'Vulkan0', device = 'Scripted GPU' } = script;
  const flag = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
  if (script.noDevice) {
    yield { err: 'ggml_vulkan: No devices found.' };
    yield* ['Backend 1/1: CPU', '  Skipping CPU backend', '1/1 backends passed', OK].map(toOut);
    return { code: 0 };
  }
  if (backend === 'Vulkan0') {
    yield {
      err: `ggml_vulkan: 0 = ${device} (script) | fp16: 1 | warp size: 32 | matrix cores: none`,
    };
  }
  if (failsToStart(script, world)) {
    yield { err: "terminate called after throwing an instance of 'vk::InitializationFailedError'" };
    yield { err: '  what():  vk::PhysicalDevice::createDevice: ErrorInitializationFailed' };
    return { signal: 'SIGABRT' };
  }
  if ((flag('-b') ?? backend) !== backend) {
    yield { err: `error: no device named '${flag('-b')}' (devices: ${backend}, CPU)` };
    return { code: 1 };
  }
  const header = [`Backend 1/2: ${backend}`, `  Device description: ${device}`];
  yield* (script.startViolations ?? []).map(violation);
  const selected = selectorOf(flag('-o'), flag('-p'));
  const run = { script, env, world, backend, ran: new Set(), passes: 0, failing: [], held: header };
  if (args[0] === 'support') {
    const cases = script.cases.filter((it) => selected(it) && !it.wholeGraph);
    return yield* finish(
      run,
      cases.map(({ name, does }) => `  ${name}: ${does === 'unsupported' ? 'NOT ' : ''}SUPPORTED`),
    );
  }
  if (env.GGML_VK_FORCE_MAX_BUFFER_SIZE === '1' && backend === 'Vulkan0') {
    return yield* finish(
      run,
      script.cases.flatMap((it) => (it.unlisted ? [] : `  ${it.name}: not supported [Vulkan0] `)),
    );
  }
  const death = yield* runCases(run, selected, Number(flag('-j') ?? 1));
  if (death) return death;
  const { passes, failing } = run;
  const ending = yield* finish(run, [
    `  ${passes}/${passes + failing.length} tests passed`,
    ...(failing.length ? ['Failing tests:', ...failing] : []),
  ]);
  yield* (script.exitViolations ?? []).map(violation);
  return deathAtExit(run) ?? ending;
}

function failsToStart({ atStart = 0, startsFail }, world) {
  return world.random() < atStart || startsFail?.();
}

function deathAtExit({ script, world, ran }) {
  const { atExit = 0, exitAfter, exitAs = { signal: 'SIGSEGV' } } = script;
  return world.random() < atExit && (!exitAfter || ran.has(exitAfter)) ? exitAs : null;
}

const toOut = (out) => ({ out });

const violation = (rule) => ({ out: `Validation Error: [ ${rule} ] | MessageID = 0x1` });

/** Like ggml, it ends an entry of `-o` at the first comma after the first closing parenthesis. */
function selectorOf(ops, params) {
  const entries = new Set(ops?.match(/[^,(]+(\([^)]*\)[^,]*)?/g));
  const pattern = new RegExp(params ?? '');
  return ({ name }) => {
    const open = name.indexOf('(');
    const isNamed = !ops || entries.has(name.slice(0, open)) || entries.has(name);
    return isNamed && pattern.test(name.slice(open + 1, -1));
  };
}

function* finish({ held, failing }, lines) {
  yield* [...held, ...lines, `${failing.length ? 1 : 2}/2 backends passed`].map(toOut);
  return { code: failing.length ? 1 : 0 };
}

/** Workers take shrinking chunks of the whole suite, as ggml's do, and advance in a random order. */
function* runCases(run, selected, workers) {
  const { script, world } = run;
  const chunks = Array.from({ length: workers }, () => []);
  const racesAt = workers > 1 && world.random() < (script.inParallel ?? 0) ? 2 : -1;
  let next = 0;
  let hung = false;
  while (chunks.length > 0) {
    const worker = Math.floor(world.random() * chunks.length);
    if (chunks[worker].length === 0) {
      const size = Math.max(1, Math.min(100, Math.floor((script.cases.length - next) / workers)));
      if (next >= script.cases.length) chunks.splice(worker, 1);
      else chunks[worker] = script.cases.slice(next, next + size).filter(selected);
      next += size;
      continue;
    }
    if (run.ran.size === racesAt) return { signal: 'SIGSEGV' };
    const death = yield* runCase(run, chunks[worker].shift());
    if (death?.signal) return death;
    if (death) chunks.splice(worker, 1);
    hung ||= Boolean(death);
  }
  return hung ? { hang: true } : null;
}

function* runCase(run, { name, does, rate = 1, after, curedBy, otherwise, seconds, shader }) {
  const { world, env } = run;
  const strikes = world.random() < rate && (!after || run.ran.has(after)) && !(curedBy in env);
  const own = strikes ? does : otherwise;
  const deed = world.deviceIsDead() ? 'kill-device' : own;
  run.ran.add(name);
  if (deed !== 'unsupported') yield* work(seconds, shader);
  if (deed === 'hang') return { hang: true };
  if (deed === 'crash') return { signal: 'SIGSEGV' };
  if (deed === 'over-limit') {
    yield {
      err: 'GGML_ASSERT(wg0 <= device->properties.limits.maxComputeWorkGroupCount[0]) failed',
    };
    return { signal: 'SIGABRT' };
  }
  if (deed === 'kill-device') {
    world.killDevice();
    yield { err: '  what():  vk::Queue::submit: ErrorDeviceLost' };
    return { signal: 'SIGABRT' };
  }
  if (['fail', 'sentinel', 'no-memory'].includes(deed)) run.failing.push(`  ${name}`);
  if (deed === 'misuse') yield* print(run, violation('VUID-vkCmdDispatch-None-1').out);
  const lines = {
    fail: `[${name.split('(')[0]}] ERR = 0.250000000 > 0.000000100   ${name}: ${FAIL}`,
    sentinel: `sentinel mismatch: sent_1   ${name}: ${FAIL}`,
    'no-memory': `failed to allocate tensors [${run.backend}] `,
    garble: `  ${name.slice(0, 5)}\uFFFD\uFFFD`,
    unsupported: `  ${name}: not supported [${run.backend}] `,
  };
  if (!lines[deed] || deed === 'garble') run.passes += 1;
  yield* print(run, lines[deed] ?? `  ${name}: ${OK}`);
  return null;
}

function* work(seconds, shader) {
  if (seconds) yield { wait: seconds };
  if (shader) yield { shader };
}

function* print(run, line) {
  const { flush = 'results' } = run.script;
  run.held.push(line);
  if (flush === 'names' && line.includes('): ')) {
    const verdictAt = line.lastIndexOf('): ') + 3;
    yield* run.held.slice(0, -1).map(toOut);
    yield { out: line.slice(0, verdictAt), unfinished: true };
    run.held = [line.slice(verdictAt)];
  } else if (flush !== 'names') {
    yield* run.held.splice(0, Math.max(0, run.held.length - (Number(flush) || 0))).map(toOut);
  }
}

/** Such as `ADD(type=f32,n=3)`, for n from 0. */
export function casesOf(op, count, behaviour = () => ({})) {
  return Array.from({ length: count }, (_, n) => ({
    name: `${op}(type=f32,n=${n})`,
    ...behaviour(n),
  }));
}
